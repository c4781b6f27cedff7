//! Roles, sized locals, lists and text.

use ladera_ir::interp::{self, Argument};
use ladera_ir::{Op, Scalar};

use crate::support::*;

#[test]
fn constants_have_no_tangent_and_no_adjoint() {
    let (module, both) = resolve(
        "fn g(a: f64, b: f64, v: f64[?]) { c: f64 = call get v, 0; p: f64 = mul a, b; y: f64 = mul p, c; yield 7, y }
         fn both(v: f64[?]) {
            m: i32, y: f64, db: f64 = reverse g [] [0, 2] 2.0d, 3.0d, v, 1.0d
            l: i32, z: f64, dz: f64 = forward g [0] 2.0d, 1.0d, 3.0d, v
            yield m, y, db, l, z, dz
         }",
    );
    let results = interp::run(
        &module,
        both,
        &[Argument::Buffer(array(&[5.0]))],
        &mut Vec::new(),
    )
    .unwrap();
    assert_eq!(
        Vec::from_iter(results.into_iter().map(Scalar::to_f64)),
        [7.0, 30.0, 10.0, 7.0, 30.0, 15.0]
    );
}

#[test]
fn a_constant_is_active_to_an_outer_derivative() {
    check(
        "fn g(x: f64[?], n: i32, k: f64, t: f64) { e: f64 = call energy x, n; p: f64 = mul e, t; q: f64 = add p, k; y: f64 = sin q; yield y }
         fn f SUBJECT {
            last: f64 = for 12, k (i: i32, t: f64) { y: f64, dt: f64 = reverse g [] [0, 2] x, n, k, t, 0.2d; yield dt }
            yield last
         }",
    );
}

const LOCALS: &str = "
    fn smooth(u: f64[?], n: i32, t: i32, k: f64) {
        LARGE
        rows: i32 = add t, 1; history: f64[?, ?] = alloc rows, n; row: f64[?] = index history, t
        for n (i: i32) { v: f64 = call get u, i; s: f64 = sin v; call set row, i, s }
        e: f64 = call energy row, n; ke: f64 = mul k, e
        for n (i: i32) { v: f64 = call get row, i; w: f64 = mul v, ke; call set u, i, w }
    }
    fn f SUBJECT {
        u: f64[?] = alloc n; call assign u, x, n
        for 2 (t: i32) { v: f64[?] = alloc n; call assign v, u, n; call smooth v, n, t, k; call assign u, v, n }
        e: f64 = call energy u, n; yield e
    }";

#[test]
fn sized_locals_work_in_loops_and_callees() {
    check(LOCALS);
    check(&LOCALS.replace("LARGE", ""));
    assert!(growth(&slope(LOCALS, "r"), [200, 800]) < 5.0);
}

#[test]
fn a_list_grows_shrinks_and_is_passed() {
    check(
        "fn fold(list: overlay f64, n: i32, k: f64) {
            LARGE
            for n (i: i32) {
                cell: f64[] = lookup list, i; v: f64 = load cell; j: i32 = div i, 2; half: f64[] = lookup list, j
                h: f64 = load half; vh: f64 = mul v, h; w: f64 = add vh, k; store cell, w
            }
         }
         fn f SUBJECT {
            list: overlay f64 = alloc
            for n (i: i32) { v: f64 = call get x, i; cell: f64[] = lookup list, i; store cell, v }
            checkpoint { call fold list, n, k }
            parallel n (i: i32) { cell: f64[] = lookup list, i; v: f64 = load cell; s: f64 = sin v; store cell, s }
            y: f64 = for n, k (i: i32, p: f64) { cell: f64[] = lookup list, i; v: f64 = load cell; next: f64 = mul p, v; yield next }
            yield y
         }",
    );
}

#[test]
fn text_is_printed_once_under_any_derivative() {
    let text = r#"fn say(v: f64, n: i32) { LARGE; print ["v is ", " # of ", "\n"] v, n; s: f64 = sin v; yield s }
           fn f SUBJECT {
              u: f64[?] = alloc n
              parallel n (i: i32) { v: f64 = call get x, i; s: f64 = call say v, n; call set u, i, s }
              y: f64 = checkpoint { e: f64 = call energy u, n; s: f64 = call say e, n; print ["done\n"]; yield s }
              z: f64 = mul y, k; unused: f64 = call say z, n; yield z
           }"#;
    check(text);
    let printed = evaluate(&resolve(&slope(text, "r")), 0, 0.0).1;
    assert_eq!(printed, "v is 0.0 # of 0\ndone\nv is 0.0 # of 0\n");
}

#[test]
fn an_assert_fails_with_its_values_under_a_derivative() {
    let (module, d) = resolve(
        r#"fn g(x: f64) { holds: bool = le 0.0d, x; assert ["", " is negative"] holds, x @ 3:4; y: f64 = sqrt x; yield y }
           fn d() { y: f64, dx: f64 = reverse g [] -2.0d, 1.0d; yield dx }"#,
    );
    assert_eq!(
        interp::run(&module, d, &[], &mut Vec::new()),
        Err("text:3:4: -2.0 is negative".into())
    );
}

#[test]
fn a_dense_output_that_is_read_back_needs_no_overlay() {
    let text = "
        fn g(x: f64[?], n: i32, k: f64, y: dense f64[?]) {
            call assign y, x, n
            parallel n (i: i32) { v: f64 = call get y, i; w: f64 = mul v, k; s: f64 = sin w; call set y, i, s }
        }
        fn f SUBJECT {
            dx: f64[?] = alloc n; dk: f64 = reverse g [3] x, dx, n, k, x
            e: f64 = call energy dx, n; y: f64 = add e, dk; yield y
        }";
    let sparse = text.replace("y: dense", "y:");
    check_against(text, &sparse, ORDERS);
    check_against(&sparse, text, &["r"]);
    assert_eq!(count(text, |op| *op == Op::Lookup), 0);
    assert_eq!([parallel_loops(text), parallel_loops(&sparse)], [2, 0]);
}
