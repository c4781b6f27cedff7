//! A parallel loop reverses as one.

use ladera_ir::Op;

use crate::support::*;

const HEAT: &str = "
    fn step(u: f64[?], new: f64[?], n: i32, k: f64) {
        LARGE
        last: i32 = sub n, 2; any: bool = lt 0, last; inner: i32 = select any, last, 0
        parallel inner (i: i32) {
            j: i32 = add i, 1; l: i32 = add i, 2; a: f64 = call get u, i; b: f64 = call get u, j; c: f64 = call get u, l
            ac: f64 = add a, c; bend: f64 = sub ac, b; t: f64 = tanh bend; kt: f64 = mul k, t; v: f64 = add b, kt
            call set new, j, v
        }
    }
    fn f SUBJECT {
        u: f64[?] = alloc n; call assign u, x, n
        for n (t: i32) { new: f64[?] = alloc n; call assign new, u, n; call step u, new, n, k; call assign u, new, n }
        sum: f64[] = alloc
        parallel n (i: i32) { v: f64 = call get u, i; square: f64 = mul v, v; accumulate sum, square }
        y: f64 = load sum; yield y
    }";

#[test]
fn time_steps_stay_parallel() {
    for text in [HEAT, &HEAT.replace("LARGE", "")] {
        check(text);
        // Both steps, and the sum's reverse: nothing asks for its value.
        assert_eq!(parallel_loops(&slope(text, "r")), 3);
    }
}

#[test]
fn a_linear_step_saves_nothing() {
    let text = HEAT
        .replace("tanh bend", "neg bend")
        .replace("mul k, t", "mul 0.1d, t");
    assert_eq!(count(&slope(&text, "r"), |op| *op == Op::Push), 0);
}

#[test]
fn items_update_their_own_cells_and_share_the_rest() {
    let text = "
        fn f SUBJECT {
            u: f64[?] = alloc n; v: f64[?] = alloc n; call assign u, x, n
            for n (t: i32) {
                parallel n (i: i32) {
                    own: f64 = call get u, i
                    for n (j: i32) {
                        other: f64 = call get u, j; gap: f64 = sub other, own; pull: f64 = sin gap
                        old: f64 = call get v, i; damped: f64 = mul old, k; new: f64 = add damped, pull; call set v, i, new
                    }
                }
                parallel n (i: i32) { w: f64 = call get v, i; kw: f64 = mul k, w; j: i32 = div i, 2; call add_to u, j, kw }
            }
            e: f64 = call energy u, n; yield e
        }";
    check(text);
    assert_eq!(parallel_loops(&slope(text, "r")), 4);
}

#[test]
fn a_step_saves_only_the_part_of_a_history_that_it_reads() {
    let rows = "history: f64[?, ?] = alloc count, n; u: f64[?] = index history, 0; call assign u, x, n
        for n (t: i32) { parallel n (i: i32) {
            later: i32 = add t, 1; old: f64[?] = index history, t; new: f64[?] = index history, later
            a: f64 = call get old, i; j: i32 = div i, 2; b: f64 = call get old, j; ab: f64 = add a, b; v: f64 = sin ab
            call set new, i, v
        } }
        end: f64[?] = index history, n; y: f64 = call energy end, n";
    let flat = "cells: i32 = mul count, n; history: f64[?] = alloc cells; call assign history, x, n
        for n (t: i32) { parallel n (i: i32) {
            start: i32 = mul t, n; old: i32 = add start, i; new: i32 = add old, n
            a: f64 = call get history, old; ak: f64 = add a, k; v: f64 = sin ak; call set history, new, v
        } }
        y: f64 = call energy history, cells";
    for body in [rows, flat] {
        let text = format!("fn f SUBJECT {{ count: i32 = add n, 1; {body}; yield y }}");
        check(&text);
        assert_eq!(parallel_loops(&slope(&text, "r")), 2);
        assert!(growth(&slope(&text, "r"), [16, 32]) < 4.5);
    }
}

#[test]
fn arguments_that_overlap_are_reversed_in_order() {
    let text = "
        fn twice(a: f64[?], b: f64[?], n: i32) {
            LARGE
            parallel n (i: i32) { v: f64 = call get a, i; s: f64 = sin v; call set b, i, s; w: f64 = call get a, i; t: f64 = mul w, v; call set b, i, t }
        }
        fn f SUBJECT { u: f64[?] = alloc n; call assign u, x, n; call twice u, u, n; e: f64 = call energy u, n; yield e }";
    check(text);
    assert_eq!(parallel_loops(&slope(text, "r")), 0);
}

#[test]
fn both_loops_over_a_grid_stay_parallel() {
    let text = "
        fn f SUBJECT {
            u: f64[?, ?] = alloc n, n; sum: f64[] = alloc
            for n (i: i32) { row: f64[?] = index u, i; call assign row, x, n }
            for n (t: i32) {
                new: f64[?, ?] = alloc n, n
                parallel n (i: i32) { parallel n (j: i32) {
                    own: f64[?] = index u, i; a: f64 = call get own, j; other: f64[?] = index u, j; b: f64 = call get other, i
                    ab: f64 = mul a, b; v: f64 = cos ab; row: f64[?] = index new, i; call set row, j, v; accumulate sum, v
                } }
                for n (i: i32) { to: f64[?] = index u, i; from: f64[?] = index new, i; call assign to, from, n }
            }
            y: f64 = load sum; yield y
        }";
    check(text);
    assert_eq!(parallel_loops(&slope(text, "r")), 4);
}
