//! Custom rules. The ruled functions hide their own derivatives, so only a rule can give the right one.

use ladera_ir::Op;

use crate::support::*;

/// `wave` is `y[i] = sin(k * a[i] * b[i])`, and returns `k * k`.
const PLAIN: &str = "
    fn plain(a: f64[?], b: f64[?], n: i32, k: f64, y: f64[?]) {
        for n (i: i32) { u: f64 = call get a, i; v: f64 = call get b, i; uv: f64 = mul u, v; p: f64 = mul uv, k; s: f64 = sin p; call set y, i, s }
        square: f64 = mul k, k; yield square
    }";

const RULED: &str = "
    fn tangents(a: f64[?], da: f64[?], b: f64[?], db: f64[?], n: i32, k: f64, dk: f64, y: f64[?], dy: f64[?]) {
        LARGE
        r: f64, dr: f64 = forward plain a, da, b, db, n, k, dk, y, dy; yield r, dr
    }
    fn adjoints(a: f64[?], da: f64[?], b: f64[?], db: f64[?], n: i32, k: f64, dy: f64[?], dr: f64) {
        LARGE
        r: f64, dk: f64 = reverse plain [4] a, da, b, db, n, k, dy, dr; yield dk
    }
    fn wave(a: f64[?], b: f64[?], n: i32, k: f64, y: f64[?]) {
        r: f64 = call plain a, b, n, k, y
        for n (i: i32) { v: f64 = call get y, i; w: f64 = stop_gradient v; call set y, i, w }
        frozen: f64 = stop_gradient r; yield frozen
    } rules [4] adjoints, tangents
";

fn check_wave(text: &str) {
    let [ruled, plain] = [
        format!("{PLAIN}{RULED}{text}"),
        format!("{PLAIN}\n{}", text.replace("wave", "plain")),
    ];
    check_against(&ruled, &plain, &["f", "r", "rf", "fr", "rr", "rrr"]);
}

#[test]
fn a_rule_sees_its_inputs_as_they_were() {
    check_wave(
        "fn f SUBJECT {
            u: f64[?] = alloc n; call assign u, x, n; fixed: f64[?] = alloc n
            for n (i: i32) { call set fixed, i, 1.5d }
            r: f64 = for n, k (t: i32, s: f64) {
                y: f64[?] = alloc n; a: f64 = call wave u, fixed, n, s, y; z: f64[?] = alloc n; b: f64 = call wave y, x, n, 2.0d, z
                call assign u, z, n; call set fixed, t, 2.0d; next: f64 = add a, 0.6d; yield next
            }
            e: f64 = call energy u, n; total: f64 = add e, r; yield total
         }",
    );
}

#[test]
fn rules_apply_in_work_items_and_checkpoints() {
    check_wave(
        "fn f SUBJECT {
            sum: f64[] = alloc
            checkpoint { parallel n (i: i32) {
                v: f64 = call get x, i; y: f64[?] = alloc n; r: f64 = call wave x, x, n, v, y; e: f64 = call energy y, n; accumulate sum, e
            } }
            total: f64 = load sum; yield total
         }",
    );
}

#[test]
fn a_ruled_function_is_differentiated_directly() {
    check_wave(
        "fn f SUBJECT {
            dx: f64[?] = alloc n; r: f64, dk: f64 = reverse wave [4] [1] x, dx, x, n, k, x, 1.0d
            y: f64[?] = alloc n; dy: f64[?] = alloc n; s: f64, ds: f64 = forward wave [0, 4] x, dx, x, n, k, y, dy
            e: f64 = call energy dy, n; total: f64 = add e, dk; yield total
         }",
    );
}

#[test]
fn a_rule_reads_an_output_of_its_caller() {
    check_wave(
        "fn g(x: f64[?], n: i32, k: f64, out: f64[?]) {
            call assign out, x, n; y: f64[?] = alloc n; r: f64 = call wave out, x, n, k, y; call assign out, y, n
         }
         fn f SUBJECT { dx: f64[?] = alloc n; dk: f64 = reverse g [3] x, dx, n, k, x; e: f64 = call energy dx, n; y: f64 = add e, dk; yield y }",
    );
}

#[test]
fn a_rule_costs_no_call_in_the_end() {
    let text = "
        fn clip(x: f64, d: f64) { is_large: bool = lt 1.0d, d; dx: f64 = select is_large, 1.0d, d; yield dx }
        fn clipped(x: f64) { yield x } rules [] clip
        fn f SUBJECT { a: f64 = mul k, 3.0d; b: f64 = call clipped a; y: f64 = mul b, b; yield y }";
    assert_eq!(evaluate(&resolve(&slope(text, "r")), 0, 0.0).0, 0.5 * 3.0);
    assert_eq!(count(&slope(text, "r"), |op| matches!(op, Op::Call(_))), 0);
}
