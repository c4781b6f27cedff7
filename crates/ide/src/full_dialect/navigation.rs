use expect_test::expect;

use super::check;
use crate::fixture::Fixture;
use crate::*;

#[test]
fn a_definition_may_be_in_another_file() {
    check(
        &[
            "import geo$0metry",
            "=si$0ze(",
            "s.k$0 *",
            "(k$0=2.0",
            "no$0rm(x",
            "wrt=x$0",
            "range(N$0 -",
            "by: T$0)",
            "rate) $0+ Pair",
            ".sca$0led(by",
            "(b$0y=",
            "(p$0.y for",
            "twice(p$0.y)",
            "v * ra$0te",
            "shr$0ink(u)",
            "g = grad(energy, wrt=(\"x\", \"damp$0ing\"))",
        ],
        |f| {
            definition(&f.db, f.file, f.cursor)
                .map_or("nothing".into(), |it| f.show(it.file, it.name))
        },
        expect![[r#"
            import geo$0metry
                geometry.loma: ‹›"""Shapes."""
            =si$0ze(
                geometry.loma: def ‹length›(v: Vec[3]) -> float:
            s.k$0 *
                geometry.loma: ‹k›: float  # Newtons a metre.
            (k$0=2.0
                geometry.loma: ‹k›: float  # Newtons a metre.
            no$0rm(x
                std/prelude.loma: def ‹norm›[T: Real, *S](a: Array[T, *S]) -> T:
            wrt=x$0
                def energy[T: Real, N: Size](‹x›: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T:
            range(N$0 -
                def energy[T: Real, ‹N›: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T:
            by: T$0)
                class Pair[‹T›: Real]:
            rate) $0+ Pair
                def ‹__add__›(self, other: Pair[T]) -> Pair[T]:
            .sca$0led(by
                def ‹scaled›(self, by: T) -> Pair[T]:
            (b$0y=
                def scaled(self, ‹by›: T) -> Pair[T]:
            (p$0.y for
                return total * damping + GRAVITY * sum(p.y for ‹p› in x)
            twice(p$0.y)
                heights = [twice(p.y) for ‹p› in points]
            v * ra$0te
                def settle(points: Points[4], ‹rate›: float):
            shr$0ink(u)
                def ‹shrink›(v: float):
            g = grad(energy, wrt=("x", "damp$0ing"))
                def energy[T: Real, N: Size](x: Array[T, N, 3], s: Spring, ‹damping›: T = 0.5) -> T:
        "#]],
    );
}

#[test]
fn references_reach_the_importers() {
    check(
        &[
            "def ener$0gy",
            "damp$0ing: T",
            "(x$0: Array[T",
            "s.k$0 *",
            "=si$0ze(",
            "sec$0ond: T",
            "Pair[T$0: Real]",
            "(p$0.y for",
            "import geo$0metry",
        ],
        |f| {
            let found = references(&f.db, f.file, f.cursor, &|_| f.files());
            found
                .iter()
                .map(|it| f.show(it.file, it.range) + "\n")
                .collect()
        },
        expect![[r#"
            def ener$0gy
                def ‹energy›[T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T:
                forces = grad(‹energy›, wrt=x)
                return ‹energy›(points, spring, damping=heights[0] + pair.first)
                user.loma: from test import ‹energy› as cost
                user.loma: from test import energy as ‹cost›
                user.loma: return ‹cost›(x, s=s, damping=1.0) + test.energy(x, s) * s.k
                user.loma: return cost(x, s=s, damping=1.0) + test.‹energy›(x, s) * s.k
            damp$0ing: T
                def energy[T: Real, N: Size](x: Array[T, N, 3], s: Spring, ‹damping›: T = 0.5) -> T:
                return total * ‹damping› + GRAVITY * sum(p.y for p in x)
                return energy(points, spring, ‹damping›=heights[0] + pair.first)
                user.loma: return cost(x, s=s, ‹damping›=1.0) + test.energy(x, s) * s.k
            (x$0: Array[T
                def energy[T: Real, N: Size](‹x›: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T:
                total += s.k * (norm(‹x›[i + 1] - x[i]) - s.rest) ** 2
                total += s.k * (norm(x[i + 1] - ‹x›[i]) - s.rest) ** 2
                return total * damping + GRAVITY * sum(p.y for p in ‹x›)
                forces = grad(energy, wrt=‹x›)
            s.k$0 *
                geometry.loma: ‹k›: float  # Newtons a metre.
                total += s.‹k› * (norm(x[i + 1] - x[i]) - s.rest) ** 2
                spring = geometry.Spring(‹k›=2.0, rest=size(points[0]))
                user.loma: return cost(x, s=s, damping=1.0) + test.energy(x, s) * s.‹k›
            =si$0ze(
                geometry.loma: def ‹length›(v: Vec[3]) -> float:
                from geometry import Spring, ‹length› as size
                from geometry import Spring, length as ‹size›
                spring = geometry.Spring(k=2.0, rest=‹size›(points[0]))
            sec$0ond: T
                ‹second›: T = 0.0
                return Pair(self.first * by, ‹second›=self.second * by)
                return Pair(self.first * by, second=self.‹second› * by)
                return Pair(self.first + other.first, self.‹second› + other.second)
                return Pair(self.first + other.first, self.second + other.‹second›)
            Pair[T$0: Real]
                class Pair[‹T›: Real]:
                first: ‹T›
                second: ‹T› = 0.0
                def scaled(self, by: ‹T›) -> Pair[T]:
                def scaled(self, by: T) -> Pair[‹T›]:
                def __add__(self, other: Pair[‹T›]) -> Pair[T]:
                def __add__(self, other: Pair[T]) -> Pair[‹T›]:
            (p$0.y for
                return total * damping + GRAVITY * sum(‹p›.y for p in x)
                return total * damping + GRAVITY * sum(p.y for ‹p› in x)
            import geo$0metry
                import ‹geometry›
                from ‹geometry› import Spring, length as size
                spring = ‹geometry›.Spring(k=2.0, rest=size(points[0]))
                user.loma: from ‹geometry› import Spring
        "#]],
    );
}

#[test]
fn calls_cross_files_and_include_methods() {
    let f = Fixture::full_at("");
    let names = |calls: Calls| {
        Vec::from_iter(
            calls
                .iter()
                .map(|(it, at)| format!("{} {}", it.name, at.len())),
        )
        .join(", ")
    };
    let incoming = |name| names(incoming_calls(&f.db, f.file, name, &|_| f.files()));
    assert_eq!(incoming("energy"), "forces 1, settle 1, both 2");
    assert_eq!(incoming("Pair.__add__"), "settle 1");
    assert_eq!(
        names(outgoing_calls(&f.db, f.file, "settle")),
        "length 1, Pair.scaled 1, energy 1, Pair.__add__ 1"
    );
}
