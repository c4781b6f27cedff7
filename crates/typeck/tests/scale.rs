//! Chains have no length limit. These run on a test thread's small stack, so recursion would crash them.

use ladera_hir::{Database, File};
use ladera_typeck::diagnostics;

const LENGTH: usize = 10_000;

fn codes(text: &str) -> Vec<&'static str> {
    codes_in("test.py", text)
}

fn codes_in(path: &str, text: &str) -> Vec<&'static str> {
    let mut db = Database::new();
    let file = File::new(&mut db, path, text);
    diagnostics(&db, file)
        .iter()
        .map(|diagnostic| diagnostic.code.as_str())
        .collect()
}

fn each(line: impl Fn(usize, usize) -> String) -> String {
    (0..LENGTH).map(|number| line(number, number + 1)).collect()
}

#[test]
fn operators_and_elif_arms() {
    let (sum, signs) = (" + x * 2".repeat(LENGTH), "-".repeat(LENGTH));
    let arms = each(|number, _| format!("    elif x < {number}:\n        return x\n"));
    let text = format!(
        "def f(x : In[float]) -> float:\n    if x:\n        return x{sum}\n{arms}    else:\n        return {signs}x\n"
    );
    assert_eq!(codes(&text), [""; 0]);
}

#[test]
fn functions_that_each_call_the_next() {
    let chain = each(|this, next| format!("def f{this}():\n    f{next}()\n"));
    assert_eq!(
        codes(&format!("{chain}def f{LENGTH}():\n    sin(1.0)\n")),
        [""; 0]
    );
    assert_eq!(
        codes(&format!("{chain}def f{LENGTH}():\n    f0()\n")),
        ["recursive-call"]
    );
}

#[test]
fn a_cycle_of_inferred_results() {
    let chain = each(|this, next| format!("def f{this}(x: float):\n    return f{next}(x)\n"));
    let text = format!("{chain}def f{LENGTH}(x: float):\n    return f0(x) + f7(x)\n");
    assert_eq!(codes_in("test.loma", &text), ["recursive-call"]);
}

#[test]
fn structs_that_each_hold_the_next() {
    let chain = each(|this, next| format!("class S{this}:\n    a : S{next}\n"));
    let path = ".a".repeat(LENGTH + 1);
    let text =
        format!("{chain}class S{LENGTH}:\n    a : float\ndef f(s : Out[S0]):\n    s{path} = 1.0\n");
    assert_eq!(codes(&text), [""; 0]);
    let doubling = each(|this, next| format!("class S{this}:\n    a : S{next}\n    b : S{next}\n"));
    assert_eq!(
        codes(&format!("{doubling}class S{LENGTH}:\n    a : float\n")),
        ["limit-exceeded"]
    );
}

#[test]
fn derivatives_of_derivatives() {
    for (mode, parameter, expected) in [
        ("fwd_diff", "int", &[][..]),
        ("fwd_diff", "float", &["limit-exceeded"]),
        ("rev_diff", "float", &["limit-exceeded"]),
    ] {
        let chain = each(|this, next| format!("f{this} = {mode}(f{next})\n"));
        assert_eq!(
            codes(&format!(
                "{chain}def f{LENGTH}(x : In[{parameter}]):\n    x = 1\n"
            )),
            expected
        );
    }
}

#[test]
fn runaway_instantiation_is_refused() {
    let chain =
        |links: usize, line: &dyn Fn(usize) -> String| (1..=links).map(line).collect::<String>();
    let calls = |links, call: &str| {
        let link = |this| {
            format!(
                "def f{this}[T](x: T) -> int:\n    return {}\n",
                call.replace('@', &format!("f{}", this - 1))
            )
        };
        format!(
            "def f0[T](x: T) -> int:\n    return 1\n{}",
            chain(links, &link)
        )
    };
    let classes = chain(20, &|this| {
        format!("class C{this}[T]:\n    a: C{}[tuple[T, T]]\n", this - 1)
    });
    for (text, expected) in [
        (calls(20, "@((x, x))"), &["limit-exceeded"][..]),
        (calls(20, "@((x, 1)) + @((x, 1.0))"), &["limit-exceeded"]),
        (calls(40, "@(x) + @(x) + @(1)"), &[]),
        (
            format!("class C0[T]:\n    a: T\n{classes}"),
            &["limit-exceeded"],
        ),
    ] {
        assert_eq!(codes_in("test.loma", &text), expected);
    }
}

#[test]
fn types_that_follow_from_later_uses() {
    for (links, expected) in [(50, &[][..]), (150, &["limit-exceeded"])] {
        let chain: String = (0..links)
            .map(|this| format!("    g{} = lambda y: g{this}(y)\n", this + 1))
            .collect();
        let text =
            format!("def f(x: float):\n    g0 = lambda y: y\n{chain}    return g{links}(x)\n");
        assert_eq!(codes_in("test.loma", &text), expected);
    }
}
