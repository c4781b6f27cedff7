use expect_test::{Expect, expect};

use super::completions;
use crate::fixture::{Fixture, check_each};

/// Shows the first few completions, as their snippets where they have one.
fn check(snippets: &[&str], expected: Expect) {
    let answer = |f: &Fixture| {
        let items = completions(&f.db, f.file, f.cursor, f).map_or_else(Vec::new, |it| it.items);
        let texts = items.into_iter().map(|it| it.snippet.unwrap_or(it.label));
        let texts = texts.map(|text| text.lines().next().unwrap().to_owned());
        texts.take(6).collect::<Vec<_>>().join(" | ")
    };
    check_each(snippets, answer, expected);
}

#[test]
fn fields_follow_any_chain() {
    check(
        &[
            "def f(a : In[Array[_dSpring]]):\n    a[0].$0",
            "def f(a : In[Array[_dSpring]]):\n    if sin((stiffer(a[0])).k.$0\n        a[0].k.val = 1.0",
            "def f(s : In[Spring]):\n    y = = s.e$0 + 1",
            "def f(s : In[Spring], a : Out[Array[int, 2]]):\n    a = s.$0",
            "def f(x : In[float]):\n    x = x.$0",
        ],
        expect![[r#"
            def f(a : In[Array[_dSpring]]):⏎    a[0].$0
                k | ends
            def f(a : In[Array[_dSpring]]):⏎    if sin((stiffer(a[0])).k.$0⏎        a[0].k.val = 1.0
                val | dval
            def f(s : In[Spring]):⏎    y = = s.e$0 + 1
                ends
            def f(s : In[Spring], a : Out[Array[int, 2]]):⏎    a = s.$0
                ends | k
            def f(x : In[float]):⏎    x = x.$0
        "#]],
    );
}

#[test]
fn the_expected_type_comes_first() {
    let header =
        "def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:\n    ";
    let lines = [
        "stiffness($0",
        "stiffness(s, $0)",
        "a[$0]",
        "return $0",
        "y : Diff[float] = $0",
        "x = x * s$0",
        "x = s$0in(x)",
    ];
    let snippets = lines.map(|line| format!("{header}{line}"));
    check(
        &snippets.each_ref().map(String::as_str),
        expect![[r#"
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    stiffness($0
                s | a | x | n | stiffer($1) | stiffness($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    stiffness(s, $0)
                x | stiffness($1) | sin($1) | cos($1) | sqrt($1) | exp($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    a[$0]
                n | float2int($1) | a | x | s | stiffness($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    return $0
                n | float2int($1) | a | x | s | stiffness($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    y : Diff[float] = $0
                make__dfloat($1) | a | s | x | n | stiffer($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    x = x * s$0
                stiffness($1) | sin($1) | sqrt($1) | s | stiffer($1) | cos($1)
            def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    x = s$0in(x)
                stiffness | sin | sqrt | s | stiffer | cos
        "#]],
    );
}

#[test]
fn each_place_has_its_own_words() {
    check(
        &[
            "\nde$0 ",
            "\n@$0",
            "g = $0",
            "g = rev_diff(e$0",
            "def f(x : $0",
            "def f(x : In[$0]",
            "def f() -> Sp$0",
            "class C:\n    x : Array[$0",
            "def f():\n    w$0",
            "def f(n : In[int]):\n    $0",
            "def f():\n    while (1, $0",
            "def f(x : In[int]):\n    if x a$0",
            "def f($0",
            "def f():\n    # s$0",
            "def f():\n    x = 1.$0",
            "def f():\n    if 1:$0",
        ],
        expect![[r#"
            ⏎de$0 
                def ${1:name}(${2:x} : In[${3:float}]) -> ${4:float}:
            ⏎@$0
                simd | openMpi
            g = $0
                fwd_diff($1) | rev_diff($1)
            g = rev_diff(e$0
                energy | d_energy | d_stiffness | stiffer | stiffness
            def f(x : $0
                In[$1] | Out[$1]
            def f(x : In[$0]
                float | int | Array[$1] | Diff[$1] | Spring
            def f() -> Sp$0
                Spring
            class C:⏎    x : Array[$0
                float | int | Array[$1] | Diff[$1] | Spring
            def f():⏎    w$0
                while (${1:condition}, max_iter := ${2:100}): | pow($1)
            def f(n : In[int]):⏎    $0
                n | return $0 | if ${1:condition}: | elif ${1:condition}: | else: | while (${1:condition}, max_iter := ${2:100}):
            def f():⏎    while (1, $0
                max_iter := ${1:100}
            def f(x : In[int]):⏎    if x a$0
                and $0
            def f($0
            def f():⏎    # s$0
            def f():⏎    x = 1.$0
            def f():⏎    if 1:$0
        "#]],
    );
}

#[test]
fn a_long_list_is_cut_short_and_says_so() {
    let functions: String = (0..300)
        .map(|n| format!("def f{n}():\n    sin(1.0)\n"))
        .collect();
    for (typed, count, is_incomplete) in [("f", 103, true), ("f299", 1, false)] {
        let f = Fixture::new(&format!("{functions}def g():\n    {typed}$0"));
        let found = completions(&f.db, f.file, f.cursor, &f).unwrap();
        assert_eq!(
            (found.items.len().min(103), found.is_incomplete),
            (count, is_incomplete)
        );
    }
}
