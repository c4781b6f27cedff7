use ladera_hir::Dialect::{self, Classic, Full};
use ladera_syntax::{Document, SyntaxKind};

use super::{apply_edits, format, words};

const SAMPLE: &str = include_str!("sample.txt");

fn formatted(text: &str, dialect: Dialect) -> String {
    let edits = format(&Document::parse(text), dialect);
    apply_edits(
        text,
        &edits.unwrap_or_else(|error| panic!("{error:?} in\n{text}")),
    )
}

/// The tree with its tokens, and the comments.
fn meaning(text: &str) -> (Vec<String>, Vec<String>) {
    let document = Document::parse(text);
    let statements = document
        .chunks()
        .iter()
        .flat_map(|chunk| chunk.root().children());
    let trees = statements.map(|statement| format!("{statement:?}"));
    let comments = text
        .split(['\r', '\n'])
        .filter_map(|line| line.split_once('#'));
    let comments = comments.map(|(_, comment)| comment.trim_end().into());
    let without_trivia = |tree: String| tree.replace([' ', '\t', '\x0c', '\\', '\n'], "");
    let mut trees: Vec<_> = trees.map(without_trivia).collect();
    trees.extend(words::of(&document).iter().map(|word| word.text.into()));
    (trees, comments.collect())
}

#[track_caller]
fn check(dialect: Dialect, before: &str, after: &str) {
    assert_eq!(formatted(before, dialect), after);
    assert_eq!(formatted(after, dialect), after);
    assert_eq!(meaning(before), meaning(after));
}

#[test]
fn formatted_files_stay_as_they_are() {
    check(Full, SAMPLE, SAMPLE);
    for example in [
        include_str!("../../../../examples/loma_code/raytrace.py"),
        include_str!("../../../../examples/loma_code/pendulum.py"),
    ] {
        check(Classic, example, example);
    }
}

#[test]
fn the_dialect_decides_the_space_before_an_annotation() {
    let source = "def f(x:In [float])->float :\n\ty  :float=-x*2#c \n\treturn(y)";
    let classic = "def f(x : In[float]) -> float:\n    y : float = -x * 2  #c\n    return (y)\n";
    check(Classic, source, classic);
    check(Full, source, &classic.replace(" :", ":"));
}

#[test]
fn blank_lines_set_definitions_apart() {
    check(
        Full,
        "\n\nimport a\n# f\n@simd\n\ndef f():\n\n  a\n\n\n  b\n  # b\ng = 1\n\n\n\nh = 2\n\n\n",
        "import a\n\n# f\n@simd\ndef f():\n    a\n\n    b\n    # b\n\ng = 1\n\n\nh = 2\n",
    );
}

#[test]
fn line_endings_and_the_byte_order_mark_stay() {
    for ending in ["\r\n", "\r"] {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', ending));
        check(
            Full,
            &saved("if a :\n b\ndef f():c"),
            &saved("if a:\n    b\n\ndef f(): c\n"),
        );
    }
}

#[test]
fn files_without_code() {
    check(Full, "", "");
    check(Full, " \n\n", "");
    check(Full, "\n  # a\n\n\n\n# b", "# a\n\n\n# b\n");
}

#[test]
fn a_syntax_error_is_returned_with_its_place() {
    let error = format(&Document::parse("a=1\nb = (\n"), Full).unwrap_err();
    assert_eq!(u32::from(error.range.start()), 8);
}

#[test]
fn a_far_bracket_does_not_multiply_the_size() {
    let source = format!("{}f(a,\n{})\n", "x + ".repeat(5000), "b,\n".repeat(5000));
    assert!(formatted(&source, Full).len() < 2 * source.len());
}

/// `SAMPLE` with other blanks between its tokens, and with new line breaks if `breaks_lines`.
fn mutated(random: &mut fastrand::Rng, breaks_lines: bool) -> String {
    let indent = random.choice(["\t", " ", "  ", "        "]).unwrap();
    let document = Document::parse(SAMPLE);
    let (mut text, mut end, mut depth) = (String::new(), 0, 0);
    for word in words::of(&document) {
        let gap = &SAMPLE[end..word.range.start().into()];
        if gap.contains('\n') || word.line.is_some() {
            let line_end = match breaks_lines && word.line.is_some() {
                true => random.choice(["\n", "\n\n\n\n", " # a\n", "\n      # b\n", "\n\n#\n"]),
                false => Some("\n"),
            };
            text += &gap.replace("    ", indent).replace('\n', line_end.unwrap());
        } else if breaks_lines && random.u8(..8) == 0 {
            text += match depth {
                0 => " \\\n",
                _ => random
                    .choice(["\n", " # a\n\n\n\t", "\\\n ", "\n # b\n"])
                    .unwrap(),
            };
        } else if !gap.is_empty() || word.parent != SyntaxKind::Pattern {
            text += gap;
            text += random.choice(["", "", " ", "\t", "  \x0c"]).unwrap();
        }
        depth += i32::from(word.opens()) - i32::from(word.closes());
        text += word.text;
        end = word.range.end().into();
    }
    text + &SAMPLE[end..]
}

#[test]
fn other_blanks_come_to_the_same_text() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        check(Full, &mutated(&mut random, false), SAMPLE);
    }
}

#[test]
fn any_line_breaks_keep_the_meaning_and_settle_in_one_pass() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let source = mutated(&mut random, true);
        check(Classic, &source, &formatted(&source, Classic));
    }
}
