//! Code actions: the fixes that diagnostics carry, missing imports, and two that write derivatives
//! and their calls.

mod declare_derivative;
mod import;
mod reverse_call;

use ladera_hir::{Db, Diagnostic, Edit, File, Safety, TextRange};

use crate::imports::Catalog;
use crate::words::Words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeAction {
    pub title: String,
    /// They do not overlap, and insertions at one place keep their order.
    pub edits: Vec<Edit>,
    /// The index of the diagnostic that this mends.
    pub fixes: Option<usize>,
    pub is_preferred: bool,
}

/// The actions at `range`, given the file's `diagnostics`.
pub fn code_actions(
    db: &dyn Db,
    file: File,
    range: TextRange,
    diagnostics: &[Diagnostic],
    catalog: &dyn Catalog,
) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    let in_range = diagnostics.iter().enumerate();
    let in_range: Vec<_> = in_range
        .filter(|(_, it)| it.range.intersect(range).is_some())
        .collect();
    if let Some(words) = Words::at(db, file, range.start()) {
        let mut written = import::actions(&words, range, catalog);
        written.extend(declare_derivative::actions(&words, range));
        written.extend(reverse_call::action(&words, range));
        for (name, title, edits) in written {
            let mut errors = in_range.iter().filter(|(_, it)| it.is_error());
            let fixes =
                errors.find(|(_, it)| name.is_some_and(|name| it.range.contains_range(name)));
            actions.push(CodeAction {
                title,
                edits,
                fixes: fixes.map(|&(index, _)| index),
                is_preferred: false,
            });
        }
    }
    for (index, diagnostic) in in_range {
        let helps = diagnostic.help.iter().chain(&diagnostic.alternatives);
        actions.extend(
            helps
                .filter(|help| !help.edits.is_empty())
                .map(|help| CodeAction {
                    title: fix_title(&help.message),
                    edits: help.edits.clone(),
                    fixes: Some(index),
                    is_preferred: help.safety != Safety::Guess,
                }),
        );
    }
    actions.sort_by_key(|action| (action.fixes.is_none(), !action.is_preferred));
    actions
}

/// An action that no diagnostic carries: the name whose error it may mend, its title and its edits.
type Written = (Option<TextRange>, String, Vec<Edit>);

/// A help's message as a command.
pub fn fix_title(help: &str) -> String {
    // What follows a semicolon is another way, which the fix does not take.
    let help = help.split("; ").next().unwrap_or(help);
    match (help.strip_prefix("did you mean "), help.split_at_checked(1)) {
        (Some(name), _) => format!("Change to {}", name.trim_end_matches('?')),
        (_, Some((first, rest))) => first.to_uppercase() + rest,
        _ => help.into(),
    }
}

/// `wanted`, or the first of `wanted2`, `wanted3` and so on that is not taken.
pub(crate) fn fresh_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture::{Fixture, check_each};
    use crate::{Help, apply_fixes, diagnostics};

    /// Shows the lines that each action writes, and requires that its result has no error.
    fn check(snippets: &[&str], expected: Expect) {
        let answer = |f: &Fixture| {
            let (cursor, mut shown) = (TextRange::empty(f.cursor), String::new());
            for action in code_actions(&f.db, f.file, cursor, &diagnostics(&f.db, f.file), f) {
                let help = Help {
                    edits: action.edits,
                    ..Help::new("")
                };
                let fixed = f.with_text(&apply_fixes(&f.text, [&help]));
                let mut errors = diagnostics(&fixed.db, fixed.file);
                errors.retain(Diagnostic::is_error);
                assert_eq!(errors, [], "{}:\n{}", action.title, fixed.text);
                let kind = if action.fixes.is_some() {
                    "fix"
                } else {
                    "refactor"
                };
                shown += &format!("{kind}: {}\n", action.title);
                let is_new = |line: &&str| !f.text.lines().any(|old| old == *line);
                shown.extend(
                    fixed
                        .text
                        .lines()
                        .filter(is_new)
                        .map(|line| format!("+ {line}\n")),
                );
            }
            shown
        };
        check_each(snippets, answer, expected);
    }

    #[test]
    fn diagnostics_carry_their_fixes() {
        check(
            &[
                "def f(s : Out[Spring]):\n    s.k = stifness$0(s, 1.0)",
                "def f(s : Out[Spring]):\n    s.end$0[0] = 1",
                "def f(s : Out[Sprnig$0]):\n    s.k = 1.0",
                "def f(x$0 : float):\n    x = x + 1.0",
                "def f(x$0):\n    sin(x)",
                "def f(total : Out[float]):\n    totals$0 = 1.0",
                "def f(x : Out[float]):\n    s$0 = 0\n    s = s + x",
                "def f(n : Out[int]):\n    while$0 n > 0:\n        n = n - 1",
                "def f(n : Out[int]):\n    while$0 (n > 0):\n        n = n - 1",
                "def f():\n    i : int\n    while$0 (i < 500):\n        i = i + 2",
                "def f(n : Out[int]):\r\n\twhile (n > 0, max_iter := 9):\r\n\t\tk$0 : int\r\n\t\tn = k\r\n",
                "def f(n : Out[int]):\n    n = n>0&$0&n<9",
            ],
            expect![[r#"
                def f(s : Out[Spring]):⏎    s.k = stifness$0(s, 1.0)
                    fix: Change to `stiffness`
                    +     s.k = stiffness(s, 1.0)
                def f(s : Out[Spring]):⏎    s.end$0[0] = 1
                    fix: Change to `ends`
                    +     s.ends[0] = 1
                def f(s : Out[Sprnig$0]):⏎    s.k = 1.0
                    fix: Change to `Spring`
                    + def f(s : Out[Spring]):
                def f(x$0 : float):⏎    x = x + 1.0
                    fix: The function writes it: mark it `Out`
                    + def f(x : Out[float]):
                    fix: Mark it `In`, so that the caller sees no change
                    + def f(x : In[float]):
                def f(x$0):⏎    sin(x)
                    fix: Give it a direction and a type, as in `x : In[float]`
                    + def f(x : In[float]):
                def f(total : Out[float]):⏎    totals$0 = 1.0
                    fix: Change to `total`
                    +     total = 1.0
                    fix: Declare it: `totals : float`
                    +     totals : float = 1.0
                def f(x : Out[float]):⏎    s$0 = 0⏎    s = s + x
                    fix: Declare it: `s : float`
                    +     s : float = 0
                def f(n : Out[int]):⏎    while$0 n > 0:⏎        n = n - 1
                    fix: Say how often it runs at most: `while (condition, max_iter := 100):`
                    +     while (n > 0, max_iter := 100):
                def f(n : Out[int]):⏎    while$0 (n > 0):⏎        n = n - 1
                    fix: Say how often it runs at most: `while (condition, max_iter := 100):`
                    +     while (n > 0, max_iter := 100):
                def f():⏎    i : int⏎    while$0 (i < 500):⏎        i = i + 2
                    fix: Say how often it runs at most: `while (condition, max_iter := 250):`
                    +     while (i < 500, max_iter := 250):
                def f(n : Out[int]):␍⏎	while (n > 0, max_iter := 9):␍⏎		k$0 : int␍⏎		n = k␍⏎
                    fix: Declare it before the outermost `if` or `while`, and only assign to it here
                    + 	k : int
                    + 		k = 0
                def f(n : Out[int]):⏎    n = n>0&$0&n<9
                    fix: Write `and`
                    +     n = n>0 and n<9
            "#]],
        );
    }

    /// The titles of the actions at `$0` in a file of that name.
    fn titles(path: &str, marked: &str) -> Vec<String> {
        let mut db = crate::Database::new();
        let file = File::new(&mut db, path, &marked.replace("$0", ""));
        let cursor = TextRange::empty((marked.find("$0").unwrap() as u32).into());
        let actions = code_actions(&db, file, cursor, &diagnostics(&db, file), &());
        actions.into_iter().map(|action| action.title).collect()
    }

    #[test]
    fn a_direction_follows_the_use() {
        for (text, direction) in [
            ("def f(x : int, a : Array$0[int]):\n    a[0] = x", "`Out`"),
            ("def f(c : int$0, x : int):\n    atomic_add(c, x)", "`Out`"),
            ("def f(c : int, x : $0int):\n    atomic_add(c, x)", "`In`"),
        ] {
            assert!(titles("a.py", text)[0].ends_with(direction), "{text}");
        }
    }

    #[test]
    fn a_fix_that_would_lose_a_comment_is_not_offered() {
        let call = |gap| format!("def f() -> float:\n    return (ma$0th{gap}\n        .sin(1.0))");
        assert_eq!(titles("a.py", &call("")).len(), 1);
        assert_eq!(titles("a.py", &call("  # Keep.")), [""; 0]);
    }

    #[test]
    fn a_derivative_is_declared_from_its_function_or_its_first_call() {
        check(
            &[
                "def stif$0fness",
                "def f$0(x : In[float]) -> float:\n    return x  # Last.",
                "def f(s : In[Spring], ds : Out[Spring], dx : Out[float]):\n    grad_stiffness$0(s, ds, 1.0, dx, 1.0)",
                "def f(s : In[Diff[Spring]], x : Out[Diff[float]]):\n    x = stiffness_$0fwd(s, x)",
            ],
            expect![[r#"
                def stif$0fness
                    refactor: Declare `rev_stiffness = rev_diff(stiffness)`
                    + rev_stiffness = rev_diff(stiffness)
                    refactor: Declare `fwd_stiffness = fwd_diff(stiffness)`
                    + fwd_stiffness = fwd_diff(stiffness)
                def f$0(x : In[float]) -> float:⏎    return x  # Last.
                    refactor: Declare `d_f = rev_diff(f)`
                    + d_f = rev_diff(f)
                    refactor: Declare `d_f = fwd_diff(f)`
                    + d_f = fwd_diff(f)
                def f(s : In[Spring], ds : Out[Spring], dx : Out[float]):⏎    grad_stiffness$0(s, ds, 1.0, dx, 1.0)
                    fix: Declare `grad_stiffness = rev_diff(stiffness)`
                    + grad_stiffness = rev_diff(stiffness)
                    fix: Change to `d_stiffness`
                    +     d_stiffness(s, ds, 1.0, dx, 1.0)
                def f(s : In[Diff[Spring]], x : Out[Diff[float]]):⏎    x = stiffness_$0fwd(s, x)
                    fix: Declare `stiffness_fwd = fwd_diff(stiffness)`
                    + stiffness_fwd = fwd_diff(stiffness)
            "#]],
        );
    }

    #[test]
    fn both_modes_are_offered_if_neither_fits_the_call() {
        let modes = |call: &str| {
            let f = Fixture::new(&format!(
                "def f(x : In[float]) -> float:\n    return x\ndef g(a : In[float], b : In[Diff[float]], c : Out[float]):\n    {call}"
            ));
            let actions = code_actions(&f.db, f.file, TextRange::empty(f.cursor), &[], &());
            let modes = actions.iter().filter_map(|it| it.title.split_once(" = "));
            Vec::from_iter(modes.map(|(_, mode)| &mode[..3])).join(" ")
        };
        assert_eq!(modes("grad$0_f(a)"), "rev fwd");
        assert_eq!(modes("c = grad$0_f(a)"), "rev fwd");
        assert_eq!(modes("fwd$0_f(a)"), "fwd rev");
        assert_eq!(modes("c = grad$0_f(b).dval"), "fwd");
        assert_eq!(modes("grad$0_f(a, c, 1)"), "rev");
    }

    #[test]
    fn a_reverse_call_gets_its_adjoints() {
        check(
            &[
                "def f(a : In[Spring], d_a : In[int]):\n    if 1:\n        d_stiffness$0(a, 2.0 * a.k)",
                "def f(s : In[Spring]):\n    d_stiffness($0)",
                "def f(s : In[Spring], d_s : In[Spring], x : In[float]):\n    d_x : float\n    d_stiffness$0(s, x, )",
                "def f(s : In[Spring], d_s : Out[Spring]):\n    d_stiffness$0(  # Both.\n        s,  # First.\n        2.0  # Second.\n    )",
                "def g(y : Out[float], x : In[float]):\n    y = x\nd_g = rev_diff(g)\ndef f(a : Out[float]):\n    d_g$0(2.0)",
                "def g(v : In[Array[float]], out : Out[Spring]):\n    out.k = v[0]\nd_g = rev_diff(g)\ndef f():\n    d_g$0",
            ],
            expect![[r#"
                def f(a : In[Spring], d_a : In[int]):⏎    if 1:⏎        d_stiffness$0(a, 2.0 * a.k)
                    fix: Call `d_stiffness` with its adjoint variables
                    +     d_a2 : Spring
                    +     d_scale : float
                    +         d_stiffness(a, d_a2, 2.0 * a.k, d_scale, 1.0)
                def f(s : In[Spring]):⏎    d_stiffness($0)
                    fix: Call `d_stiffness` with its adjoint variables
                    +     d_s : Spring
                    +     scale : float
                    +     d_scale : float
                    +     d_stiffness(s, d_s, scale, d_scale, 1.0)
                def f(s : In[Spring], d_s : In[Spring], x : In[float]):⏎    d_x : float⏎    d_stiffness$0(s, x, )
                    fix: Call `d_stiffness` with its adjoint variables
                    +     d_s2 : Spring
                    +     d_x2 : float
                    +     d_stiffness(s, d_s2, x, d_x2, 1.0)
                def f(s : In[Spring], d_s : Out[Spring]):⏎    d_stiffness$0(  # Both.⏎        s,  # First.⏎        2.0  # Second.⏎    )
                    fix: Call `d_stiffness` with its adjoint variables
                    +     d_scale : float
                    +         s, d_s,  # First.
                    +         2.0, d_scale, 1.0  # Second.
                def g(y : Out[float], x : In[float]):⏎    y = x⏎d_g = rev_diff(g)⏎def f(a : Out[float]):⏎    d_g$0(2.0)
                    fix: Call `d_g` with its adjoint variables
                    +     d_x : float
                    +     d_g(1.0, 2.0, d_x)
                def g(v : In[Array[float]], out : Out[Spring]):⏎    out.k = v[0]⏎d_g = rev_diff(g)⏎def f():⏎    d_g$0
                    fix: Call `d_g` with its adjoints, taking the arrays as new parameters
                    + def f(v : In[Array[float]], d_v : Out[Array[float]]):
                    +     d_out : Spring
                    +     d_g(v, d_v, d_out)
            "#]],
        );
    }
}
