//! Trees, errors, and edits against fresh parses.

use std::fmt::Write;

use expect_test::{Expect, expect};
use ladera_syntax::{
    Document, Encoding, MAX_FILE_SIZE, Position, STACK_SIZE, Splice, TextRange, TextSize,
};

fn errors(text: &str) -> Vec<String> {
    let document = Document::parse(text);
    let mut found = Vec::new();
    for (index, chunk) in document.chunks().iter().enumerate() {
        for error in chunk.errors() {
            let at = document.position(
                document.chunk_start(index) + error.range.start(),
                Encoding::Characters,
            );
            found.push(format!(
                "{}:{}: {}",
                at.line + 1,
                at.column + 1,
                error.message
            ));
        }
    }
    found
}

fn check_tree(text: &str, expected: Expect) {
    let mut printed = String::new();
    for chunk in Document::parse(text).chunks() {
        chunk
            .root()
            .children()
            .for_each(|node| writeln!(printed, "{node:?}").unwrap());
    }
    errors(text)
        .iter()
        .for_each(|error| writeln!(printed, "{error}").unwrap());
    expected.assert_eq(&printed);
}

#[test]
fn operators_follow_python_precedence_in_flat_chains() {
    check_tree(
        "a + b - c * d / e\n--a ** -b\nnot a < b <= c or d and e\na.b[i](x, k=1).c\na if b else c if d else e\n",
        expect![[r#"
            ExprStmt{BinaryExpr{a + b - BinaryExpr{c * d / e}}}
            ExprStmt{PrefixExpr{- - BinaryExpr{a ** PrefixExpr{- b}}}}
            ExprStmt{BinaryExpr{PrefixExpr{not BinaryExpr{a < b <= c}} or BinaryExpr{d and e}}}
            ExprStmt{PostfixExpr{a Field{. b} Subscript{[ i ]} ArgList{( x , KeywordArg{k = 1} )} Field{. c}}}
            ExprStmt{ConditionalExpr{a if b else c if d else e}}
        "#]],
    );
}

#[test]
fn definitions_and_blocks() {
    check_tree(
        "@simd\ndef f(x : In[float]) -> int:\n    if a: b = 1; c : int\n    elif d:\n        return\n    else:\n        g()\n\
         class P:\n  x : float\nwhile (i < n, max_iter := 3): i += 1\n",
        expect![[r#"
            FunctionDef{Decorator{@ simd} def f ParamList{( Param{x Annotation{: PostfixExpr{In Subscript{[ float ]}}}} )} Annotation{-> int} : Block{IfStmt{Clause{if a : Block{AssignStmt{b = 1} ; DeclareStmt{c Annotation{: int}}}} Clause{elif d : Block{ReturnStmt{return}}} Clause{else : Block{ExprStmt{PostfixExpr{g ArgList{( )}}}}}}}}
            ClassDef{class P : Block{DeclareStmt{x Annotation{: float}}}}
            WhileStmt{while TupleExpr{( BinaryExpr{i < n} , NamedExpr{max_iter := 3} )} : Block{AugAssignStmt{i += 1}}}
        "#]],
    );
}

#[test]
fn a_broken_line_keeps_what_came_before_the_error() {
    check_tree(
        "def f():\n    y = p.\n    z = g(1,\n    return y ? z\n",
        expect![[r#"
        FunctionDef{def f ParamList{( )} : Block{AssignStmt{y = PostfixExpr{p Field{.}}} Error{} AssignStmt{z = PostfixExpr{g ArgList{( 1 ,}}} Error{} ReturnStmt{return y} Error{? z}}}
        2:11: expected a name before the end of the line
        3:10: this `(` is never closed
        4:14: `?` is not an operator
    "#]],
    );
}

const ALL_OF_PYTHON: &str = r#"
"""Docs
def inside(): a string"""
import a.b as c, d
from ..e import (f as g, h,)
from . import *
type Pair[T] = tuple[T, T]
@a.b(c)
async def f[T: (int, str), *S, **P](a, /, b: int = 1, *args: *S, c, **rest) -> None:
    global x, y
    async with a as b, (c) as d: pass
    with (a as b, c as d,):
        del a[0], b.c
    async for i, *j in a, b:
        yield
        x = yield from await y
    else:
        raise A from b
    try: assert a, "b"
    except* (A, B) as e: continue
    except: break
    else: ...
    finally: nonlocal z
    match a, b:
        case {"k": [1, *_]} | P(x=0) if x > 0:
            match = case = type = 1
    x = [i for i in a if i for j in i], {k: v for k, v in a}, {*a, 1}, {**a, 1: 2}, (), (1,)
    x = lambda a, b=1, *c: (y := a[1:2, ::3, ...]) is not b not in c
    x @= f(*a, **b)(i for i in a) >> 1 & ~2 | 3 ^ 4 // 5 % 6
    x = rb'\'' f"{a["k"]!r:>{w}} {{" + 0x_F + 1_0.e-3j + .5 + 0_0 + (1if a else 2)
    é = \
1
class A(B, metaclass=C): x : int = 1
"#;

#[test]
fn all_of_python_parses_however_its_lines_end() {
    let text = ALL_OF_PYTHON;
    for ending in ["\n", "\r\n", "\r", "\n\x0c\n", "  # note\n"] {
        let text = format!(
            "\u{feff}{}",
            text.replace("\\\n", "")
                .replace('\n', ending)
                .replace("    ", "\t")
        );
        assert_eq!(errors(&text), [""; 0], "with {ending:?}");
    }
    assert_eq!(errors(text), [""; 0]);
}

#[test]
fn one_typo_gives_one_error() {
    let typos = [
        "if x > 0\n        y = 1",
        "if x = 0:\n        y = 1",
        "if x:\n        y = 1\n    else if y:\n        y = 2\n    else:\n        y = 3",
        "if x:\n    y = 1",
        "if x && y:\n        y = 1",
        "else:\n        y = 1",
        "whlie (x, max_iter := 1):\n        y = 1",
        "while (x, max_iter = 1):\n        y = 1",
        "while x, max_iter := 1:\n        y = 1",
        "while (x, max_iter := 1:\n        y = 1",
        "y = (x + g(1,\n         2)",
        "y = x)",
        "y = a[1)",
        "y = g(a b)",
        "y = 1 +",
        "y = 1.0f",
        "y = 012",
        "y = 'text",
        "y = \"\"\"text",
        "y = a\u{a0}+ b",
        "y = a \\ \n",
        "  y = 1\n      y = 2",
        "float y = 1",
        "lambda = 1",
        "\ty = 1",
    ];
    let mut printed = String::new();
    for typo in typos {
        let found = errors(&format!(
            "def f():\n    a = 0\n    {typo}\n    b = (1)\n    return b\ndef g():\n    h()\n"
        ));
        assert_eq!(found.len(), 1, "{typo}: {found:?}");
        writeln!(printed, "{}", found[0]).unwrap();
    }
    expect![[r#"
        3:13: expected `:` before the end of the line
        3:10: expected `:`, found `=`
        5:5: `else if` is spelled `elif`
        3:10: expected an indented block after this `:`
        3:10: `&&` is not an operator
        3:5: this `else` lines up with no statement that it can continue
        3:30: expected an expression before the end of the line
        3:24: expected `:=`, found `=`
        3:12: a condition and its `max_iter` go in parentheses: `while (condition, max_iter := N):`
        3:28: expected `)`, found `:`
        3:9: this `(` is never closed
        3:10: expected the end of the line, found `)`
        3:12: expected `]`, found `)`
        3:13: expected `,` or an operator, found `b`
        3:12: expected an expression before the end of the line
        3:9: `1.0f` is not a valid number
        3:9: `012` is not a valid number
        3:9: this string is never closed
        3:9: this string is never closed
        3:10: the character U+00A0 can appear only in a comment or a string
        3:11: a `\` must be the last character of its line
        3:7: this line's indentation matches no block around it
        3:11: expected the end of the line, found `y`
        3:12: expected a name, found `=`
        3:6: this line's indentation matches no block around it
    "#]]
    .assert_eq(&printed);
}

#[test]
fn an_edit_decides_anew_whether_a_line_strayed_from_its_definition() {
    let text = "def f() -> int:\n    a = 1\nb = 2\n\nc = 3\nif a:\n        d = 4\nreturn a\n";
    for at in 0..text.len() {
        for (length, new) in [(0, "    "), (0, "\n"), (0, "("), (0, ":"), (1, "")] {
            let range = TextRange::at(TextSize::new(at as u32), TextSize::new(length));
            let mut document = Document::parse(text);
            document.edit(range, new);
            assert_eq!(document, Document::parse(&document.to_string()));
            document.edit(
                TextRange::at(range.start(), TextSize::of(new)),
                &text[range],
            );
            assert_eq!(document, Document::parse(text));
        }
    }
}

#[test]
fn nesting_is_limited_to_200_levels() {
    let brackets = |depth| format!("x = {}1{}\n", "(".repeat(depth), ")".repeat(depth));
    let blocks = |depth: usize| {
        let headers: String = (0..depth)
            .map(|level| format!("{}if x:\n", " ".repeat(level)))
            .collect();
        format!("{headers}{}y = 1\n", " ".repeat(depth))
    };
    let test = move || {
        assert_eq!(errors(&(brackets(200) + &blocks(200))), [""; 0]);
        assert_eq!(
            errors(&brackets(100_000)),
            ["1:205: brackets and expressions are nested more than 200 deep"]
        );
        assert_eq!(
            errors(&blocks(300)),
            ["202:202: blocks are nested more than 200 deep"]
        );
    };
    std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_file_past_the_size_limit_is_not_parsed() {
    assert_eq!(
        errors(&"(".repeat(MAX_FILE_SIZE + 1)),
        ["1:1: the file is larger than 64 MiB"]
    );
}

#[test]
fn columns_count_the_units_of_each_encoding() {
    let document = Document::parse("a = 1\r\nb = 'é😀' + c\rd");
    let c = TextSize::of("a = 1\r\nb = 'é😀' + ");
    for (encoding, column) in [
        (Encoding::Utf8, 15),
        (Encoding::Utf16, 12),
        (Encoding::Characters, 11),
    ] {
        assert_eq!(document.position(c, encoding), Position { line: 1, column });
        assert_eq!(document.offset(Position { line: 1, column }, encoding), c);
        assert_eq!(
            document.offset(
                Position {
                    line: 0,
                    column: 99
                },
                encoding
            ),
            5.into()
        );
        assert_eq!(
            document.offset(Position { line: 9, column: 0 }, encoding),
            document.range().end()
        );
    }
}

#[test]
fn an_edit_replaces_only_the_chunk_that_it_touches() {
    let text = "def f():\n    a()\n\ndef g():\n    b()\n\ndef h():\n    c()\n";
    for place in ["b()", "g()"] {
        let at = TextSize::new(text.find(place).unwrap() as u32);
        let splice = Document::parse(text).edit(TextRange::empty(at), "x(");
        assert_eq!(
            splice,
            Splice {
                removed: 1..2,
                inserted: 1
            }
        );
    }
}

#[test]
fn any_edits_give_the_lossless_tree_of_a_fresh_parse() {
    let pieces = [
        "",
        "",
        "\n",
        "\n",
        "\r",
        "\r\n",
        " ",
        "    ",
        "\t",
        "\x0c",
        "(",
        ")",
        "[",
        "]",
        ":",
        ";",
        ",",
        "#",
        "\\",
        "\\\n",
        "\"",
        "\"\"\"",
        "@",
        "\n@d\n",
        "\nelse:",
        "else",
        "\ndef f():\n",
        "def ",
        "\nx = 1\n",
        "return ",
        "é",
        "\u{feff}",
        "1",
    ];
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = if seed % 5 == 0 {
            ALL_OF_PYTHON.into()
        } else {
            "def f(x):\n    y = g(x)\n\nd = r(f)\n".repeat(3)
        };
        let mut document = Document::parse(&text);
        for _ in 0..40 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let longest = if random.u8(..8) == 0 { 40 } else { 3 };
            let end = text.floor_char_boundary(start + random.usize(..longest));
            let piece = pieces[random.usize(..pieces.len())];
            document.edit(
                TextRange::new((start as u32).into(), (end as u32).into()),
                piece,
            );
            let before = text.clone();
            text.replace_range(start..end, piece);
            assert!(
                document == Document::parse(&text),
                "seed {seed}: {before:?} to {text:?}"
            );
            assert_eq!(
                document
                    .chunks()
                    .iter()
                    .map(|chunk| chunk.root().to_string())
                    .collect::<String>(),
                text
            );
        }
    }
}
