//! The notes and quick fixes of the full dialect's errors.

use ladera_hir::{Database, Diagnostic, File};
use ladera_typeck::diagnostics;

fn check(text: &str) -> Vec<Diagnostic> {
    let mut db = Database::new();
    let file = File::new(&mut db, "test.loma", text);
    diagnostics(&db, file)
}

/// The only error's message, and the text that each of its notes marks.
fn explained(text: &str) -> (String, Vec<&str>) {
    let [error] = &check(text)[..] else {
        panic!("not one error in {text}")
    };
    let own = error.related.iter().filter(|note| note.file.is_none());
    (
        error.message.clone(),
        own.map(|note| &text[note.range]).collect(),
    )
}

#[test]
fn a_mismatch_shows_both_sides_and_their_origins() {
    for (body, message, notes) in [
        (
            "return v + w",
            "`+` needs equal shapes, but is given `Array[float, 3]` and `Array[float, N]`",
            &["v", "v", "w"][..],
        ),
        (
            "return m @ w",
            "`@` needs equal inner sizes, but is given `Array[float, 2, 3]` and `Array[float, N]`: the size `3` is not `N`",
            &["m", "w"],
        ),
        (
            "return dot(v, w)",
            "the parameter `b` of `dot` is `Array[float, 3]`, but this is `Array[float, N]`: the size `N` is not `3`",
            &["w", "v"],
        ),
        (
            "_u: Vec[N + 1] = w",
            "`_u` is `Array[float, N + 1]`, but this is `Array[float, N]`: the size `N` is not `N + 1`",
            &["w", "Vec[N + 1]"],
        ),
        (
            "return transpose(v)",
            "the parameter `m` of `transpose` is `Array[T, R, C]`, but this is `Array[float, 3]`",
            &["v"],
        ),
    ] {
        let text = format!("def f[N: Size](m: Mat[2, 3], v: Vec[3], w: Vec[N]):\n    {body}\n");
        assert_eq!(explained(&text), (message.into(), notes.into()));
    }
}

#[test]
fn a_quick_fix_leaves_a_clean_program() {
    let header = "def f(n: int, x: float, d: double, a: Vec[3], b: In[Array[float]]):\n    ";
    for (body, old, new) in [
        ("print(n / 2)", "n / 2", "n / 2.0"),
        ("print(1 / n)", "1 / n", "1 / float(n)"),
        ("n /= 2", "n /= 2", "n //= 2"),
        ("n = x + 1", "x + 1", "int(x + 1)"),
        ("x = d", "= d", "= float(d)"),
        ("n *= x + 1", "n *= x + 1", "n = int(n * (x + 1))"),
        ("a[0] = x", "Vec[3]", "InOut[Vec[3]]"),
        ("b[0] += x", "In[", "InOut["),
        (
            "for i in parallel(range(1, n)): print(i)",
            "range(1, n)",
            "1, n",
        ),
    ] {
        let mut text = format!("{header}{body}\n");
        let (wanted, found) = (text.replace(old, new), check(&text));
        assert!(found.len() == 1 && found[0].is_error(), "{body}");
        for edit in found[0].help.iter().flat_map(|help| &help.edits).rev() {
            text.replace_range(std::ops::Range::<usize>::from(edit.range), &edit.text);
        }
        assert_eq!((check(&text), text), (Vec::new(), wanted));
    }
}

#[test]
fn a_comment_cannot_silence_a_lint_that_is_an_error() {
    for (code, line) in [
        ("int-division", "n = n / 2"),
        ("implicit-narrowing", "n = x[0]"),
        ("write-to-input", "x[0] = 1"),
        ("data-race", "for i in parallel(n): y = i"),
        ("reads-output", "y *= x[0]"),
    ] {
        let text = format!(
            "def f(x: Vec[3], n: int, y: Out[float]):\n    {line}  # loma: ignore[{code}]\nd = rev_diff(f)\n"
        );
        let errors = check(&text).into_iter().filter(Diagnostic::is_error);
        assert_eq!(
            Vec::from_iter(errors.map(|error| error.code.as_str())),
            [code]
        );
    }
}
