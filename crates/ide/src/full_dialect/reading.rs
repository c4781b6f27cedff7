use expect_test::expect;
use ladera_hir::{Dialect, Namespace, names_from};
use ladera_typeck::Intrinsic;

use super::check;
use crate::fixture::Fixture;
use crate::*;

fn hovered(f: &Fixture) -> String {
    hover(&f.db, f.file, f.cursor).map_or("nothing".into(), |it| {
        format!("{}\n{}", it.code, it.docs.plain_text())
    })
}

#[test]
fn hover_explains_each_kind_of_name() {
    check(
        &[
            "import geo$0metry",
            "as si$0ze",
            "GRAV$0ITY *",
            "Poi$0nts[4]",
            "range(N$0 -",
            "by: T$0)",
            "def ener$0gy",
            "return ener$0gy(",
            "damp$0ing=h",
            "wrt=x$0",
            "w$0rt=",
            "for$0ces",
            "Pa$0ir(1.0)",
            ".sca$0led(by",
            "rate) $0+ Pair",
            "def shr$0ink",
            "lambda u$0",
            "(p$0.y for",
            "(p.y$0 for",
            "for i$0 in",
            "geometry.Spr$0ing",
            "(k$0=2.0",
            "no$0rm(x",
            "ran$0ge(N",
            "su$0m(p.y",
            "def f(v: Vec[3]):\n    return gr$0ad(size)(v)",
            "sel$0f.first * by",
            "def f(p: Pair[double]):\n    y = = p.scaled(1).fir$0st",
            "def f(a: Array[Spring, 2]):\n    for s in a if:\n        print(s.k$0",
        ],
        hovered,
        expect![[r#"
            import geo$0metry
                import geometry
                Shapes.
            as si$0ze
                def length(v: Array[float, 3]) -> float
            GRAV$0ITY *
                GRAVITY: T = 9.81
                Metres a second squared.
            Poi$0nts[4]
                type Points[N: Size] = Array[float, N, 3]
            range(N$0 -
                N: Size
                A size parameter, which is an `int` in the body.
            by: T$0)
                T: Real
                A type parameter: `float` or `double`.
            def ener$0gy
                def energy[T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T
                Of the whole chain.
            return ener$0gy(
                def energy(x: Array[float, 4, 3], s: Spring, damping: float = 0.5) -> float
                Of the whole chain.

                Here with `T = float`, `N = 4`.
            damp$0ing=h
                damping: T = 0.5
            wrt=x$0
                x: Array[T, N, 3]
            w$0rt=
                wrt=x
                The parameters to differentiate by: a name, a position from 0, or a tuple of those.
            for$0ces
                def forces[T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> Array[T, N, 3]
                The gradient of `energy` by `x`.
            Pa$0ir(1.0)
                class Pair[T: Real]:
                    first: T
                    second: T
                Two numbers.

                Here with `T = float`.
            .sca$0led(by
                def Pair.scaled(self: Pair[float], by: float) -> Pair[float]
                Both, times `by`.

                Here with `T = float`.
            rate) $0+ Pair
                Pair[float]
                Calls `Pair.__add__`.
            def shr$0ink
                def shrink(v: float) -> float
            lambda u$0
                u: float
            (p$0.y for
                p: Array[T, 3]
            (p.y$0 for
                y: T
                Element 1 of a short vector.
            for i$0 in
                i: int
            geometry.Spr$0ing
                class Spring:
                    k: float
                    rest: float
            (k$0=2.0
                k: float
                Newtons a metre.
            no$0rm(x
                def norm(a: Array[T, 3]) -> T
                The length of a vector, or the Frobenius norm of a matrix. Its derivative at 0 is 0.

                Here with `S = 3`.
            ran$0ge(N
                def range(start: int = 0, stop: int, step: int = 1)
                The ints from `start` up to `stop`, without it. `range(n)` starts at 0.
            su$0m(p.y
                def sum(values) -> T
                The sum of an array, a list or a generator.
            def f(v: Vec[3]):⏎    return gr$0ad(size)(v)
                def grad(f, wrt=0) -> (v: Array[float, 3]) -> Array[float, 3]
                A function that takes the arguments of `f` and gives its gradient, by the first parameter unless `wrt` says otherwise.
            sel$0f.first * by
                self: Pair[T]
            def f(p: Pair[double]):⏎    y = = p.scaled(1).fir$0st
                first: double
            def f(a: Array[Spring, 2]):⏎    for s in a if:⏎        print(s.k$0
                k: float
                Newtons a metre.
        "#]],
    );
}

#[test]
fn every_built_in_name_has_documentation() {
    let f = Fixture::full("");
    let prelude = f.file.prelude(&f.db).unwrap();
    let defined =
        [Namespace::Functions, Namespace::Classes].map(|it| names_from(&f.db, prelude, it, ""));
    let public = defined
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
        .filter(|name| !name.starts_with('_'));
    for name in public.chain(Intrinsic::all(Dialect::Full).iter().map(|it| it.name())) {
        let f = Fixture::full(&format!("def f():\n    y = $0{name}(1.0)"));
        let shown = hover(&f.db, f.file, f.cursor).unwrap_or_else(|| panic!("{name}"));
        assert!(
            shown.code.contains(name) && !shown.docs.is_empty(),
            "{name}: {shown:?}"
        );
    }
}

#[test]
fn hints_show_what_inference_found() {
    let f = Fixture::full_at(
        "\ndef rest[N: Size](x: Vec[N]):\n    a, b = x[1:], 2 * len(x)\n    m: Mat[_, 2] = [[y, y] for y in a]\n    s = 0\n    s += m[0, 0] * b\n    return a * s\n",
    );
    let mut text = f.text.clone();
    for hint in inlay_hints(&f.db, f.file, f.whole()).iter().rev() {
        text.insert_str(hint.offset.into(), &format!("‹{}›", hint.label));
    }
    let hinted = text.split_inclusive('\n').filter(|line| line.contains('‹'));
    expect![[r#"
            total‹: T› = 0.0
            return total * damping + GRAVITY * sum(p.y for p‹: Array[T, 3]› in x)
        forces = grad(energy, wrt=x)‹[T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> Array[T, N, 3]›
        def settle(points: Points[4], rate: float)‹ -> float›:
            def shrink(v: float)‹ -> float›:
            twice = lambda u‹: float›: shrink(shrink(u))
            pair‹: Pair[float]› = Pair‹[float]›(1.0).scaled(by=rate) + Pair‹[float]›(rate)
            heights‹: Array[float, 4]› = [twice(p.y) for p‹: Array[float, 3]› in points]
            return energy‹[float, 4]›(points, spring, damping=heights[0] + pair.first)
        def rest[N: Size](x: Vec[N])‹ -> Array[float, N - 1]›:
            a‹: Array[float, N - 1]›, b‹: int› = x[1:], 2 * len(x)
            m: Mat[_, 2]‹ = Array[float, N - 1, 2]› = [[y, y] for y‹: float› in a]
            s‹: float› = 0
    "#]].assert_eq(&hinted.collect::<String>());
}

#[test]
fn signature_help_follows_names_and_methods() {
    check(
        &[
            "damping=$0h",
            "scaled($0by",
            "Pair(1.0$0)",
            "k=2.0, $0rest",
            "twice($0p.y)",
            "range($0N",
            "wrt=$0x",
            "def f(x: Points[2]):\n    forces(x, $0",
            "def f(x: Points[2]):\n    energy[double](s=1, $0",
            "def f():\n    a = [1.0]\n    a.append($0",
        ],
        |f| match signature_help(&f.db, f.file, f.cursor) {
            Some(help) => {
                let active = help
                    .parameters
                    .get(help.active)
                    .map_or(0..0, |it| it.0.clone());
                format!(
                    "{}‹{}›{}",
                    &help.label[..active.start],
                    &help.label[active.clone()],
                    &help.label[active.end..]
                )
            }
            None => "nothing".into(),
        },
        expect![[r#"
            damping=$0h
                energy[T: Real, N: Size](x: Array[T, N, 3], s: Spring, ‹damping: T = 0.5›) -> T
            scaled($0by
                scaled(‹by: float›) -> Pair[float]
            Pair(1.0$0)
                Pair[T: Real](‹first: T›, second: T = 0.0) -> Pair[T]
            k=2.0, $0rest
                Spring(k: float, ‹rest: float›) -> Spring
            twice($0p.y)
                twice(‹u: float›) -> float
            range($0N
                range(start: int = 0, ‹stop: int›, step: int = 1)
            wrt=$0x
                grad(f, ‹wrt=0›)
            def f(x: Points[2]):⏎    forces(x, $0
                forces[T: Real, N: Size](x: Array[T, N, 3], ‹s: Spring›, damping: T = 0.5) -> Array[T, N, 3]
            def f(x: Points[2]):⏎    energy[double](s=1, $0
                energy[T: Real, N: Size](‹x: Array[T, N, 3]›, s: Spring, damping: T = 0.5) -> T
            def f():⏎    a = [1.0]⏎    a.append($0
                append(‹value›)
        "#]],
    );
}

#[test]
fn the_outline_nests_methods_and_inner_functions() {
    let (f, mut lines) = (Fixture::full_at(""), String::new());
    for entry in outline(&f.db, f.file) {
        lines += &format!("{:?} {} {}\n", entry.kind, entry.name, entry.detail);
        for child in &entry.children {
            assert!(entry.extent.contains_range(child.extent));
            lines += &format!("    {:?} {} {}\n", child.kind, child.name, child.detail);
        }
    }
    expect![[r#"
        Constant GRAVITY float
        Alias Points Array[float, N, 3]
        Class Pair
            Field first T
            Field second T
            Method scaled [T: Real](self: Pair[T], by: T) -> Pair[T]
            Method __add__ [T: Real](self: Pair[T], other: Pair[T]) -> Pair[T]
        Function energy [T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T
        Function forces [T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> Array[T, N, 3]
        Function settle (points: Array[float, 4, 3], rate: float) -> float
            Function shrink (v: float) -> float
    "#]].assert_eq(&lines.replace(" \n", "\n"));
}

#[test]
fn every_name_has_a_token_of_its_kind() {
    let (f, mut kinds) = (
        Fixture::full_at(""),
        std::collections::BTreeMap::<_, Vec<_>>::new(),
    );
    let chunks = 0..f.file.document(&f.db).chunks().len();
    for token in chunks.flat_map(|chunk| semantic_tokens(&f.db, f.file, chunk, &Default::default()))
    {
        let flags = [
            (token.is_builtin, " builtin"),
            (token.is_constant, " constant"),
        ];
        let flags = flags
            .map(|(is_set, flag)| if is_set { flag } else { "" })
            .concat();
        let names = kinds.entry(format!("{:?}{flags}", token.kind)).or_default();
        names.extend(Some(&f.text[token.range]).filter(|name| !names.contains(name)));
    }
    let lines = kinds
        .iter()
        .map(|(kind, names)| format!("{kind}: {}\n", names.join(" ")));
    expect![[r#"
        Field: first second k rest y
        Function: length size energy forces settle shrink
        Function builtin: range norm sum grad
        Keyword: type
        Method: scaled __add__
        Module: geometry
        Parameter: self by second other x s damping wrt points rate k rest v u
        Struct: Spring Pair
        Type: Points
        Type builtin: Size Array float Real
        TypeParameter: N T
        Variable: total i p spring twice pair heights
        Variable constant: GRAVITY
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn methods_comprehensions_and_imports_fold() {
    let f = Fixture::full(
        "from a import (b,\n    c)\nimport d\nclass C:\n    def f(self,\n          x: int):\n        return [x\n            for _ in y]\n",
    );
    let folds = folds(&f.db, f.file)
        .into_iter()
        .map(|it| (it.first_line, it.last_line));
    assert_eq!(Vec::from_iter(folds), [(0, 1), (3, 7), (4, 7), (6, 7)]);
}
