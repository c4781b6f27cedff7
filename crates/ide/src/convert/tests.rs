use expect_test::{Expect, expect};

use crate::{Database, File, convert};

fn converted(classic: &str) -> Result<String, String> {
    let mut db = Database::new();
    let file = File::new(&mut db, "a.py", classic);
    convert(&db, file)
}

fn check(classic: &str, expected: Expect) {
    expected.assert_eq(&converted(classic).unwrap());
}

/// The programs that `tests/conformance` also runs in both dialects.
macro_rules! case {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/conformance/converting/", $name))
            .split("#!")
            .next()
            .unwrap()
    };
}

#[test]
fn loops_that_only_count_become_ranges() {
    check(
        case!("counting.py"),
        expect![[r##"
        # Loops that do nothing with their counter but count.
        def nested(a: Array[float], rows: int, columns: int) -> float:
            total = 0.0
            for i in range(rows):
                for j in range(columns):
                    total += a[i * columns + j]
                    # The next column.
            return total

        def strides(n: int) -> int:
            digits = 0
            for k in range(n - 1, -1, -2):
                digits = digits * 10 + k
            for _ in range(1, n):
                digits *= 2
            for _ in range(n):
                digits += 1
            return digits

        def resumed(first: int, sizes: Array[int], out: Out[Array[float]]):
            for first in range(first, sizes[0] + 1):
                out[first] = _trunc_div(first, 2)


        def _trunc_div(a: int, b: int) -> int:
            """`a / b` rounded towards zero, where `a // b` rounds down."""
            return a // b + (a % b != 0 and (a < 0) != (b < 0))
    "##]],
    );
}

#[test]
fn other_loops_stay() {
    check(
        case!("not_counting.py"),
        expect![[r#"
        # Loops that a `range` would change.
        def read_afterwards(n: int) -> int:
            k = 0
            s = 0
            while k < n:
                s += k
                k += 2
            return 100 * s + k

        def read_on_the_next_trip(n: int) -> int:
            k = 0
            s = 0
            for n in range(n, 0, -1):
                s = 10 * s + k
                k = 0
                while k < n:
                    s += 1
                    k += 1
            return s

        def moving_bound(n: int) -> int:
            k = 0
            while k < n:
                n -= 1
                k += 1
            return n

        def aliased_bound(sizes: In[Array[int]], out: Out[Array[int]]):
            k = 0
            while k < sizes[0]:
                out[k] = 2
                k += 1

        def shrink(v: Out[Array[int]]):
            aliased_bound(v, v)

        def float_bound(x: float) -> int:
            k = 0
            s = 0
            while k < x:
                s += 1
                k += 1
            return s
    "#]],
    );
}

#[test]
fn numbers_keep_their_types() {
    check(
        case!("numbers.py"),
        expect![[r##"
            # Conversions, quotients and comparisons.
            def quotients(a: int, b: int, out: Out[Array[int, 4]]):
                out[0] = _trunc_div(a + 1, b) * 2
                out[1] = a
                out[1] = _trunc_div(out[1], b)
                for k in range(4):
                    out[2] += k // 2
                out[3] = 7 // 2

            def mixed(x: float, n: int, cut: Out[int]) -> float:
                whole = int(x * 2)
                wide = float(n)
                flag: int = x > 0.0
                third: float = 1.0 / 3.0
                cut = n
                cut = int(cut + x)
                if flag:
                    cut = cut + int(x) + whole
                return wide / 2 + float(x > 0.0) / 2 + float(x > 0.0) * n * n / float(n) + third

            def band(x: float) -> int:
                if x < 0.0:
                    return 0
                elif x < 1.0:
                    # The first.
                    return 1
                elif (x < 2.0 or
                      x == 5.0):
                    return 2
                else:  # The rest.
                    if x < 3.0:
                        return 3
                    else:
                        return 4

            def slope(x: Diff[float]) -> Diff[float]:
                return Diff(x.dval, 1)


            def _trunc_div(a: int, b: int) -> int:
                """`a / b` rounded towards zero, where `a // b` rounds down."""
                return a // b + (a % b != 0 and (a < 0) != (b < 0))
        "##]],
    );
}

#[test]
fn declarations_go_unless_they_matter() {
    check(
        case!("declarations.py"),
        expect![[r#"
        # A declaration gives a type, and a zero.
        class Point:
            x: float
            y: float

        def point(x: float, y: float) -> Point:
            return Point(x, y)

        def fill(out: Out[float]):
            out += 1.0

        def f(x: float, n: int) -> float:
            one = 0.0
            earlier = 0.0
            filled = 0.0
            noted = 0.0  # In metres.
            q: Point
            q.x = 1
            q.y = q.x
            if x > 0.0:
                both = 1.0
                one = x
            else:
                both = 2.0
            widened = float(n)
            noted = widened / 2
            fill(filled)
            for _ in range(n):
                both = both + earlier + x
                earlier = x
            copy = point(both, one)
            return copy.x + copy.y + noted + filled + q.y
    "#]],
    );
}

#[test]
fn arrays_are_passed_as_before() {
    check(
        case!("arrays.py"),
        expect![[r#"
        # An In array may be written, and may be an Out array too.
        def clear(a: InOut[Array[float]]):
            a[0] = 0.0

        def clear_through(a: InOut[Array[float]], b: Array[float]) -> float:
            clear(a)
            return a[0] + b[0]

        def running(a: In[Array[float]], out: Out[Array[float]]):
            out[1] = a[0] + a[1]
            out[2] = a[1] + a[2]

        def pass_on(a: In[Array[float]], out: Out[Array[float]]):
            running(a, out)

        def in_place(v: Out[Array[float]], w: Array[float]) -> float:
            pass_on(v, v)
            return clear_through(v, w)
    "#]],
    );
}

#[test]
fn names_and_comments_survive() {
    check(
        case!("names.py"),
        expect![[r#"
        """Names of the full dialect are free in classic loma."""
        # Ignored.

        # @jit
        def range(n: int) -> int:
            return n + 1

        def f(n: int,  # How many.
              float: float) -> float:
            range: int = range(n)
            k = 0
            total = 0.0
            # Nor too large.
            while (k < range and  # Not too far.
                   total < 100.0):
                # So far.
                total += int2float(_trunc_div(k, n)) * float
                k += 1
            if n > 1: k = 2; total *= k
            return total


        def _trunc_div(a: int, b: int) -> int:
            """`a / b` rounded towards zero, where `a // b` rounds down."""
            return a // b + (a % b != 0 and (a < 0) != (b < 0))
    "#]],
    );
}

#[test]
fn a_file_keeps_the_way_that_it_is_saved() {
    for ending in ["\r\n", "\r"] {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', ending));
        for classic in [case!("counting.py"), case!("names.py")] {
            let tabs = classic.replace("    ", "\t");
            assert_eq!(
                converted(&saved(&tabs)),
                Ok(saved(&converted(classic).unwrap()))
            );
        }
    }
}

#[test]
fn long_chains_and_many_variables_are_converted() {
    let terms = 10_000;
    let lines: String = (0..terms).map(|n| format!("    v{n} : int\n")).collect();
    let sum: String = (0..terms).map(|n| format!(" + v{n} / 2")).collect();
    let text = converted(&format!(
        "def f(x : In[int]) -> int:\n{lines}    return x{sum}\n"
    ));
    assert_eq!(text.unwrap().matches(" // 2").count(), terms);
}

#[test]
fn what_would_change_its_meaning_is_refused() {
    let reasons = [
        "def f(x : In[float]) -> float:\n    return y",
        "def f(a : In[Array[float]], b : In[Array[float]]) -> float:\n    a = b\n    return a[0]",
        "def f(a : In[Array[float]]) -> float:\n    return a[1 - 2]",
        "def f(a : In[Array[float]]) -> float:\n    a[0] = 1.0\n    return a[1]\nd = rev_diff(f)",
        "def f(x : In[float], y : Out[float]):\n    y = y * x\nd = rev_diff(f)",
        "@simd\ndef f(y : Out[float]):\n    y = thread_id()",
        "def sin(x : In[float]) -> float:\n    return x",
        "class S:\n    a : Array[int]\ndef f(s : In[S]):\n    s.a[0] = 1",
    ];
    expect![[r#"
        mend line 2 first: there is no variable `y`
        line 2 gives an array another name, where the full dialect would copy it
        line 2 has a negative index, which the full dialect counts from the end
        line 1 has an `In` array that is written, `a`, and as `InOut` it would change `d`
        mend line 2 first: the derivative of `f` needs the starting value of `y`, but takes it to be zero
        mend line 3 first: every work item writes the same cell of `y`, so writes can be lost
        mend line 1 first: calls of `sin` go to the built-in function, never to this one
        the full dialect refuses it: this writes into `s`, which is an input
    "#]].assert_eq(&reasons.map(|text| converted(text).unwrap_err() + "\n").concat());
}

#[test]
fn the_manual_shows_what_comes_out() {
    let manual = include_str!("../../../../docs/converting.md");
    let mut examples = manual
        .split("```python\n")
        .skip(1)
        .map(|it| it.split("```").next().unwrap());
    let classic = examples.next().unwrap();
    assert_eq!(converted(classic).ok().as_deref(), examples.next());
}

#[test]
fn the_examples_are_converted() {
    let pendulum = converted(include_str!("../../../../examples/loma_code/pendulum.py")).unwrap();
    assert!(
        pendulum.contains("for _ in range(1000):") && !pendulum.contains("while"),
        "{pendulum}"
    );
    let tracer = converted(include_str!("../../../../examples/loma_code/raytrace.py")).unwrap();
    assert!(
        tracer.contains("return Vec(x, y, z)") && !tracer.contains("In["),
        "{tracer}"
    );
}
