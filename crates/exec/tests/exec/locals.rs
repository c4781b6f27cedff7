//! Locals of run-time size, and lists.

use crate::*;

/// `measure` fills an `n` by `m` by 2 array with 1, 2, ... and gives their sum, by its own lengths.
const MEASURE: &str = "
fn total(a: i32[?, ?, 2]) {
    n: i32 = length a; m: i32 = length [1] a
    sum: i32 = for n, 0 (i: i32, s: i32) {
        plane: i32[?, 2] = index a, i
        inner: i32 = for m, s (j: i32, t: i32) {
            row: i32[2] = index plane, j; cell: i32[] = index row, 1
            v: i32 = load cell; u: i32 = add t, v; yield u
        }
        yield inner
    }
    yield sum
}
fn measure(n: i32, m: i32) {
    a: i32[?, ?, 2] = alloc n, m
    for n (i: i32) {
        plane: i32[?, 2] = index a, i; before: i32 = mul i, m
        for m (j: i32) {
            row: i32[2] = index plane, j; cell: i32[] = index row, 1
            k: i32 = add before, j; accumulate cell, k; accumulate cell, 1
        }
    }
    sum: i32 = call total a
    yield sum
}";

#[test]
fn arrays_have_their_lengths_and_start_at_zero() {
    let ir = format!(
        "{MEASURE}
        fn f(count: i32, m: i32, uniform: i32[], varying: i32[], constant: i32[]) {{
            parallel count (i: i32) {{
                n: i32 = rem i, 5; k: i32 = rem i, 3
                few: i32 = rem m, 7
                own: i32[?, ?, 2] = alloc few, m
                cell: i32[?, 2] = index own, 1; row: i32[2] = index cell, k; last: i32[] = index row, 1
                store last, i; a: i32 = call total own; accumulate uniform, a
                b: i32 = call measure n, k; accumulate varying, b
            }}
            small: i32[?, ?, 2] = alloc 2, 3
            plane: i32[?, 2] = index small, 1; row2: i32[2] = index plane, 2; end: i32[] = index row2, 1
            store end, 7; c: i32 = call total small; store constant, c
        }}"
    );
    let outputs = [("uniform", INT), ("varying", INT), ("constant", INT)];
    let f = Targets::new(&ir, function(&[("count", INT), ("m", INT)], &outputs));
    let varying: i32 = (0..37).map(|i| (1..=i % 5 * (i % 3)).sum::<i32>()).sum();
    assert_eq!(
        f.run(&["count=37", "m=3"]),
        format!(r#"{{"uniform": 666, "varying": {varying}, "constant": 7}}"#)
    );
}

#[test]
fn a_loop_reuses_its_memory_and_a_huge_array_is_an_error() {
    let ir = "fn f(trips: i32, n: i32, m: i32, k: i32, seen: f64[]) {
        for trips (i: i32) {
            a: f64[?, ?, ?] = alloc n, m, k @ 4:5
            is_used: bool = lt 0, n
            if is_used {
                p: f64[?, ?] = index a, 0; q: f64[?] = index p, 0; cell: f64[] = index q, 0
                accumulate cell, 1.0d; v: f64 = load cell; accumulate seen, v
            } {}
        }
    }";
    let inputs = ["trips", "n", "m", "k"].map(|name| (name, INT));
    let f = Targets::new(ir, function(&inputs, &[("seen", DOUBLE)]));
    assert_eq!(
        f.run(&["trips=100", "n=3", "m=4", "k=5"]),
        r#"{"seen": 100.0}"#
    );
    // The first product wraps to 0 in 64 bits.
    for n in ["n=1073741824", "n=1"] {
        assert!(
            f.run(&["trips=1", n, "m=1073741824", "k=536870912"])
                .ends_with(":4:5: out of memory")
        );
    }
    assert_eq!(
        f.native(&["trips=1", "n=0", "m=2147483647", "k=2147483647"]),
        [r#"{"seen": 0.0}"#; 3]
    );
}

#[test]
fn each_item_has_its_own_list() {
    let ir = "
    fn append(list: overlay i32, at: i32, v: i32) { cell: i32[] = lookup list, at; accumulate cell, v }
    fn f(count: i32, total: i32[]) {
        parallel count (i: i32) {
            list: overlay i32 = alloc; flags: overlay bool = alloc
            first: i32[] = lookup list, 0
            n: i32 = mul i, 9
            for n (j: i32) { call append list, j, i; k: i32 = add j, i; flag: bool[] = lookup flags, k; store flag, true }
            for n (j2: i32) {
                back: i32 = sub n, j2; cell: i32[] = lookup list, back; v: i32 = load cell; accumulate total, v
                seen: bool[] = lookup flags, j2; b: bool = load seen; one: i32 = i32 b; accumulate total, one
            }
            kept: i32 = load first; accumulate total, kept
        }
    }";
    let f = Targets::new(ir, function(&[("count", INT)], &[("total", INT)]));
    let total: i32 = (0..40).map(|i| 9 * i * i + 8 * i).sum();
    assert_eq!(f.run(&["count=40"]), format!(r#"{{"total": {total}}}"#));
}

#[test]
fn items_share_a_list_from_outside() {
    let ir = "fn f(count: i32, total: i32[]) {
        doubled: overlay i32 = alloc; sums: overlay i32 = alloc
        parallel count (i: i32) {
            cell: i32[] = lookup doubled, i; v: i32 = add i, i; store cell, v
            k: i32 = rem i, 100; bin: i32[] = lookup sums, k; accumulate bin, 1
            last: i32[] = lookup sums, 100; accumulate last, 2
        }
        parallel count (j: i32) {
            own: i32[] = lookup doubled, j; a: i32 = load own; b: i32 = sub a, j; c: i32 = sub b, j; accumulate total, c
            third: i32[] = lookup doubled, 3; d: i32 = load third; accumulate total, d
        }
        for 101 (m: i32) { sum: i32[] = lookup sums, m; s: i32 = load sum; accumulate total, s }
    }";
    let f = Targets::new(ir, function(&[("count", INT)], &[("total", INT)]));
    assert_eq!(f.run(&["count=70"]), r#"{"total": 630}"#);
    assert_eq!(f.native(&["count=300000"]), [r#"{"total": 2700000}"#; 3]);
}

#[test]
fn items_share_an_overlay_and_a_tape_from_outside() {
    let ir = "fn f(x: i32[?], total: i32[]) {
        n: i32 = length x; shadow: overlay i32 = alloc; log: tape = alloc
        parallel n (i: i32) { key: i32[] = index x, i; cell: i32[] = lookup shadow, key; v: i32 = load key; store cell, v }
        parallel n (j: i32) { key2: i32[] = index x, j; cell2: i32[] = lookup shadow, key2; w: i32 = load cell2; push log, w }
        for n (k: i32) { u: i32 = pop log; accumulate total, u }
    }";
    let f = Targets::new(ir, function(&[("x", list(INT))], &[("total", INT)]));
    assert_eq!(
        f.run(&["x=[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18]"]),
        r#"{"total": 171}"#
    );
}
