//! The fixes that can be applied without asking, because they cannot change what the user meant.

use std::collections::{BTreeMap, BTreeSet};

use ladera_hir::{Database, Db, Edit, File, Help, Safety, TextSize};

use crate::Diagnostic;

/// The safe fixes among those of the file's `diagnostics`. No two touch the same text, so a fix that
/// is left out, or that these uncover, may be safe in a later round.
pub fn safe_fixes<'a>(db: &dyn Db, file: File, diagnostics: &'a [Diagnostic]) -> Vec<&'a Help> {
    let mut taken = BTreeMap::<TextSize, TextSize>::new();
    let helps = diagnostics.iter().filter_map(|found| found.help.as_ref());
    let mut fixes: Vec<&Help> = helps.collect();
    fixes.retain(|help| {
        let replaced = || (help.edits.iter()).map(|edit| (edit.range.start(), edit.range.end()));
        // Insertions at one place keep their order, so they may share it.
        let overlaps = |(start, end)| {
            let before = taken.range(..end).next_back();
            before.is_some_and(|(_, &other_end)| other_end > start)
        };
        let fits = help.safety != Safety::Guess && !replaced().any(overlaps);
        for (start, end) in replaced().filter(|_| fits) {
            let known = taken.entry(start).or_insert(end);
            *known = end.max(*known);
        }
        fits
    });
    let is_tried = |help: &Help| help.safety == Safety::IfItChecks;
    if !fixes.iter().any(|help| is_tried(help)) {
        return fixes;
    }

    // These fixes add no line, so each one's line has the same number afterwards.
    let tried = fixes.iter().filter(|help| is_tried(help));
    let text = apply_fixes(&file.document(db).to_string(), tried.copied());
    let mut scratch = Database::new();
    let fixed = file.copy_with_text(db, &mut scratch, &text);
    let mut wrong_lines = BTreeSet::new();
    for error in crate::diagnostics(&scratch, fixed) {
        // A variable that only lacks its declaration says nothing against the rest of the line.
        let is_settled = (error.help.as_ref()).is_some_and(|help| help.safety == Safety::Safe);
        if error.is_error() && !is_settled {
            let line = |offset| fixed.line_column(&scratch, offset).line;
            wrong_lines.extend(line(error.range.start())..=line(error.range.end()));
        }
    }
    let line = |edit: &Edit| file.line_column(db, edit.range.start()).line;
    let checks = |help: &Help| (help.edits.iter()).all(|edit| !wrong_lines.contains(&line(edit)));
    fixes.retain(|help| !is_tried(help) || checks(help));
    fixes
}

/// `text` after `fixes`, which do not overlap. Insertions at one place keep their order.
pub fn apply_fixes<'a>(text: &str, fixes: impl IntoIterator<Item = &'a Help>) -> String {
    let mut edits: Vec<&Edit> = fixes.into_iter().flat_map(|help| &help.edits).collect();
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    crate::apply_edits(text, edits)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// Applies safe fixes until there are none, and shows the result with the codes that remain.
    fn check(text: &str, expected: Expect) {
        let (mut db, mut text) = (Database::new(), text.to_owned());
        let file = File::new(&mut db, "test.py", &text);
        loop {
            let diagnostics = crate::diagnostics(&db, file);
            let fixes = safe_fixes(&db, file, &diagnostics);
            if fixes.is_empty() {
                let left = diagnostics
                    .iter()
                    .map(|d| format!("! {}\n", d.code.as_str()));
                return expected.assert_eq(&(text + &left.collect::<String>()));
            }
            text = apply_fixes(&text, fixes);
            file.set_text(&mut db, &text);
        }
    }

    #[test]
    fn a_direction_is_safe_only_if_the_other_makes_no_sense() {
        check(
            "def f(a : float, b : float, c : Array[float], d : float, e : float):\n    b = a\n    c[0] = c[1]\n    d = d + 1.0\n    g(e)\n\ndef g(y : float):\n    atomic_add(y, 1.0)\n",
            expect![[r#"
                def f(a : In[float], b : Out[float], c : Out[Array[float]], d : float, e : Out[float]):
                    b = a
                    c[0] = c[1]
                    d = d + 1.0
                    g(e)

                def g(y : Out[float]):
                    atomic_add(y, 1.0)
                ! func-arg-not-annotated
            "#]],
        );
    }

    #[test]
    fn a_declaration_is_safe_only_if_its_type_is_certain() {
        check(
            "def f(x : In[float]) -> float:\n    a = x * x\n    s = 0\n    s = s + x\n    if x > 0:\n        b = 1\n    else:\n        b = 2\n    return a + s + b\n",
            expect![[r#"
                def f(x : In[float]) -> float:
                    a : float = x * x
                    s = 0
                    s = s + x
                    b : int
                    if x > 0:
                        b = 1
                    else:
                        b = 2
                    return a + s + b
                ! undeclared-variable
            "#]],
        );
    }

    #[test]
    fn an_int_that_a_call_fills_with_a_float_is_not_certain() {
        check(
            "def f(y : Out[float]):\n    s = 0\n    atomic_add(s, y)\n    y = s\n",
            expect![[r#"
                def f(y : Out[float]):
                    s = 0
                    atomic_add(s, y)
                    y = s
                ! undeclared-variable
            "#]],
        );
    }

    #[test]
    fn a_hoisted_variable_still_starts_at_zero_on_each_trip() {
        check(
            "class P:\n    x : float\n    v : Array[int, 2]\n\ndef f(n : In[int], y : Out[float]):\n    if n > 0:\n        t : float = (y + 1.0)\n        u : P\n        y = t + u.x\n    else:\n        t : float\n        y = t\n    while (n > 0, max_iter := 9):\n        p : P\n        p.x = p.x + 1.0\n        y = y + p.x\n        n = n - 1\n",
            expect![[r#"
                class P:
                    x : float
                    v : Array[int, 2]

                def f(n : In[int], y : Out[float]):
                    t : float
                    u : P
                    if n > 0:
                        t = (y + 1.0)
                        y = t + u.x
                    else:
                        t = 0.0
                        y = t
                    p : P
                    p_index : int
                    while (n > 0, max_iter := 9):
                        p.x = 0.0
                        p_index = 0
                        while (p_index < 2, max_iter := 2):
                            p.v[p_index] = 0
                            p_index = p_index + 1
                        p.x = p.x + 1.0
                        y = y + p.x
                        n = n - 1
            "#]],
        );
    }

    #[test]
    fn a_spelling_is_safe_only_if_it_differs_in_case_and_the_line_checks() {
        check(
            "def f(vel_x : In[float], width : In[Array[float]], ab : In[float], AB : In[float], y : Out[float]):\n    y = Sqrt(Vel_x)\n    y = sqr(ab)\n    y = vel_y\n    y = Width\n    y = Ab\n    Y = 1.0\n    y += 1.0\n",
            expect![[r#"
                def f(vel_x : In[float], width : In[Array[float]], ab : In[float], AB : In[float], y : Out[float]):
                    y = sqrt(vel_x)
                    y = sqr(ab)
                    y = vel_y
                    y = Width
                    y = Ab
                    Y = 1.0
                    y = y + 1.0
                ! call-id-not-found
                ! undeclared-variable
                ! undeclared-variable
                ! undeclared-variable
                ! undeclared-variable
            "#]],
        );
    }

    #[test]
    fn a_likely_slip_is_not_declared() {
        check(
            "def f(y : Out[float]):\n    totl = 1.0\n    total : float = totl\n    z = 1.0\n    z = total\n",
            expect![[r#"
                def f(y : Out[float]):
                    totl = 1.0
                    total : float = totl
                    z = 1.0
                    z = total
                ! undeclared-variable
                ! undeclared-variable
            "#]],
        );
    }

    #[test]
    fn no_fix_loses_a_comment() {
        check(
            "def f(y : Out[float]):\n    if y > 0:\n        t : Array[ # keep me\n            float, 2]\n        u : Array[float, 2]  # scratch\n        v : Diff[ # v = dual\n            float] = make__dfloat(y, y)  # stays\n        y = t[0] + u[0] + v.val\n    else:\n        w : float  # alone\n    y = w\n",
            expect![[r#"
                def f(y : Out[float]):
                    # keep me
                    t : Array[float, 2]
                    u : Array[float, 2]  # scratch
                    # v = dual
                    v : Diff[float]
                    w : float  # alone
                    if y > 0:
                        v = make__dfloat(y, y)  # stays
                        y = t[0] + u[0] + v.val
                    else:
                        w = 0.0
                    y = w
            "#]],
        );
    }
}
