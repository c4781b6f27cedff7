//! Parallel loops inside ordinary code.

use crate::*;

#[test]
fn regions_nest_in_loops_branches_calls_and_each_other() {
    let ir = "
    fn triangle(n: i32) {
        sum: i32[] = alloc
        parallel n (i: i32) { accumulate sum, i }
        v: i32 = load sum; yield v
    }
    fn f(steps: i32, n: i32, m: i32) {
        total: i32[] = alloc
        for steps (t: i32) {
            odd: i32 = bitand t, 1; is_even: bool = eq odd, 0
            if is_even {
                local: i32[] = alloc
                parallel n (i: i32) {
                    shared: i32 = call triangle m
                    k: i32 = rem i, 4; own: i32 = call triangle k
                    both: i32 = checkpoint { s: i32 = add shared, own; yield s }
                    accumulate local, both
                    parallel k (j: i32) { accumulate local, 1 }
                }
                v: i32 = load local; accumulate total, v
            } {}
        }
        result: i32 = load total; yield result
    }";
    let inputs = ["steps", "n", "m"].map(|name| (name, INT));
    let f = Targets::new(
        ir,
        Signature {
            result: Some(INT),
            ..function(&inputs, &[])
        },
    );
    assert_eq!(f.run(&["steps=5", "n=20", "m=5"]), r#"{"return": 750}"#);
    assert_eq!(f.run(&["steps=5", "n=0", "m=5"]), r#"{"return": 0}"#);
    assert_eq!(
        f.native(&["steps=3", "n=2000", "m=200"]),
        [r#"{"return": 79610000}"#; 3]
    );
}

#[test]
fn rows_of_run_time_length_are_added_to_in_place_and_columns_apart() {
    let ir = "fn f(n: i32, m: i32) {
        rows: i32[?, ?] = alloc n, m; columns: i32[?] = alloc m; flat: i32[?] = alloc n; total: i32[] = alloc
        parallel n (i: i32) {
            row: i32[?] = index rows, i
            back: i32 = sub n, i; k: i32 = sub back, 1; own: i32[] = index flat, k; store own, 1
            for m (j: i32) {
                cell: i32[] = index row, j; accumulate cell, j; v: i32 = load cell
                column: i32[] = index columns, j; accumulate column, v
                accumulate own, 1
            }
        }
        parallel m (j2: i32) {
            c: i32[] = index columns, j2; w: i32 = load c; accumulate total, w
            for n (i2: i32) { r: i32[?] = index rows, i2; d: i32[] = index r, j2; u: i32 = load d; accumulate total, u }
        }
        parallel n (i3: i32) { e: i32[] = index flat, i3; x: i32 = load e; accumulate total, x }
        result: i32 = load total; yield result
    }";
    let f = Targets::new(
        ir,
        Signature {
            result: Some(INT),
            ..function(&[("n", INT), ("m", INT)], &[])
        },
    );
    assert_eq!(f.run(&["n=19", "m=3"]), r#"{"return": 190}"#);
    assert_eq!(
        f.native(&["n=1000", "m=700"]),
        [r#"{"return": 490001000}"#; 3]
    );
}

#[test]
fn a_grid_gives_its_rows_to_threads_and_its_columns_to_lanes() {
    let ir = "
    fn count(cell: i32[], m: i32) { parallel m (j: i32) { accumulate cell, 1 } }
    fn f(n: i32, m: i32) {
        grid: i32[?, ?] = alloc n, m; columns: i32[?] = alloc m; rows: i32[?] = alloc n
        bins: i32[3] = alloc; total: i32[] = alloc
        parallel n (i: i32) {
            row: i32[?] = index grid, i; own: i32[] = alloc; sum: i32[] = index rows, i
            parallel m (j: i32) {
                cell: i32[] = index row, j; store cell, j
                column: i32[] = index columns, j; accumulate column, 1
                accumulate own, 1; accumulate sum, 1; accumulate total, 1
            }
            v: i32 = load own; accumulate total, v
            k: i32 = rem i, 3; bin: i32[] = index bins, k; accumulate bin, v
        }
        parallel n (i2: i32) { r: i32[?] = index grid, i2; for m (j2: i32) { c: i32[] = index r, j2; u: i32 = load c; accumulate total, u } }
        parallel n (i3: i32) { e: i32[] = index rows, i3; x: i32 = load e; accumulate total, x }
        parallel m (j3: i32) { d: i32[] = index columns, j3; w: i32 = load d; call count total, w }
        for 3 (b: i32) { h: i32[] = index bins, b; y: i32 = load h; accumulate total, y }
        result: i32 = load total; yield result
    }";
    let f = Targets::new(
        ir,
        Signature {
            result: Some(INT),
            ..function(&[("n", INT), ("m", INT)], &[])
        },
    );
    let expected = |n: i32, m: i32| format!(r#"{{"return": {}}}"#, n * m * (m - 1) / 2 + 5 * n * m);
    assert_eq!(f.run(&["n=5", "m=19"]), expected(5, 19));
    assert_eq!(
        f.native(&["n=701", "m=1001"]),
        [expected(701, 1001).as_str(); 3]
    );
}

#[test]
fn sums_repeat_bit_for_bit_and_small_ones_use_one_thread() {
    let ir = "
    fn term(i: i32, depth: i32) {
        x: f32 = f32 i
        y: f32 = for depth, x (j: i32, a: f32) { b: f32 = sin a; c: f32 = add b, x; yield c }
        yield y
    }
    fn f(n: i32, depth: i32) {
        sum: f32[] = alloc
        parallel n (i: i32) { y: f32 = call term i, depth; z: f32 = tan y; accumulate sum, z }
        v: f32 = load sum; yield v
    }";
    let f = Targets::new(
        ir,
        Signature {
            result: Some(FLOAT),
            ..function(&[("n", INT), ("depth", INT)], &[])
        },
    );
    let large = ["n=3000", "depth=30"];
    assert!((0..5).all(|_| f.on_threads(3, &large) == f.on_threads(3, &large)));
    for n in ["n=300", "n=700", "n=1000"] {
        assert_eq!(
            f.on_threads(3, &[n, "depth=2"]),
            f.on_threads(1, &[n, "depth=2"])
        );
    }
}

#[test]
fn an_error_in_a_region_has_its_line_and_values() {
    let ir = r#"fn f(n: i32, bad: i32, limit: f64) {
        parallel n (i: i32) {
            x: f32 = f32 i; half: f32 = mul x, 0.5; holds: bool = ne i, bad
            assert ["item ", " \"%s\" ", " ", " over ", ""] holds, i, half, holds, limit @ 7:9
        }
    }"#;
    let f = Targets::new(
        ir,
        function(&[("n", INT), ("bad", INT), ("limit", DOUBLE)], &[]),
    );
    let message = f.run(&["n=40", "bad=21", "limit=1e-7"]);
    assert!(
        message.ends_with(r#":7:9: item 21 "%s" 10.5 False over 1e-07"#),
        "{message}"
    );
    for message in f.native(&["n=1000000", "bad=777777", "limit=2"]) {
        assert!(
            message.ends_with(r#":7:9: item 777777 "%s" 388888.5 False over 2.0"#),
            "{message}"
        );
    }
    assert_eq!(f.native(&["n=1000000", "bad=-1", "limit=2"]), ["{}"; 3]);
}

#[test]
fn a_sum_that_no_item_reaches_touches_no_memory() {
    let ir = "fn f(n: i32, y: f32[?]) {
        length: i32 = length y
        parallel n (i: i32) {
            exists: bool = lt 2000000000, length
            if exists { cell: f32[] = index y, 2000000000; accumulate cell, 1.0 } {}
        }
    }";
    let f = Targets::new(ir, function(&[("n", INT)], &[("y", list(FLOAT))]));
    assert_eq!(f.run(&["n=5", "y=[]"]), r#"{"y": []}"#);
}
