//! What derivatives look like, above all what they store.

use expect_test::{Expect, expect};
use ladera_ir::Scalar;
use ladera_ir::interp::{self, Argument};

use crate::support::resolve;

fn check(text: &str, expected: Expect) {
    let (module, function) = resolve(text);
    expected.assert_eq(&module.print(&[function]));
}

#[test]
fn tangents_follow_their_values() {
    check(
        "fn wave(x: f32) { s: f32 = sin x; y: f32 = mul x, s; yield y }
         fn d(x: f32, dx: f32) { y: f32, dy: f32 = forward wave x, dx; yield y, dy }",
        expect![[r#"
            fn d(v0: f32, v1: f32) {
                v2: f32 = sin v0
                v3: f32 = cos v0
                v4: f32 = scale v1, v3
                v5: f32 = mul v0, v2
                v6: f32 = scale v1, v2
                v7: f32 = scale v0, v4
                v8: f32 = add v6, v7
                yield v5, v8
            }
        "#]],
    );
}

#[test]
fn a_sum_reverses_with_no_storage_and_no_forward_sweep() {
    check(
        "fn f(v: f32[100]) {
            sum: f32 = for 100, 0.0 (i: i32, s: f32) {
                cell: f32[] = index v, i; x: f32 = load cell; e: f32 = exp x; next: f32 = add s, e
                yield next
            }
            yield sum
         }
         fn d(v: f32[100], dv: f32[100], seed: f32) { y: f32 = reverse f [] v, dv, seed }",
        expect![[r#"
            fn d(v0: f32[100], v1: f32[100], v2: f32) {
                for.down 100 (v3: i32) {
                    v4: f32[] = index v0, v3
                    v5: f32[] = index v1, v3
                    v6: f32 = load v4
                    v7: f32 = exp v6
                    v8: f32 = scale v2, v7
                    accumulate v5, v8
                }
            }
        "#]],
    );
}

#[test]
fn a_recurrence_stores_its_state_and_nothing_else() {
    check(
        "fn f(x: f32, n: i32) {
            last: f32 = for n, x (i: i32, s: f32) {
                t: f32 = f32 i; u: f32 = add s, t; next: f32 = mul u, s
                yield next
            }
            yield last
         }
         fn d(x: f32, n: i32, seed: f32) { y: f32, dx: f32 = reverse f [] x, n, seed; yield dx }",
        expect![[r#"
            fn d(v0: f32, v1: i32, v2: f32) {
                v3: tape = alloc
                v4: f32 = for v1, v0 (v5: i32, v6: f32) {
                    v7: f32 = f32 v5
                    v8: f32 = add v6, v7
                    v9: f32 = mul v6, v8
                    push v3, v6
                    yield v9
                }
                v10: f32 = for.down v1, v2 (v11: i32, v12: f32) {
                    v13: f32 = pop v3
                    v14: f32 = f32 v11
                    v15: f32 = add v13, v14
                    v16: f32 = scale v12, v15
                    v17: f32 = scale v12, v13
                    v18: f32 = add v16, v17
                    yield v18
                }
                yield v10
            }
        "#]],
    );
}

/// Whether reversing a grid of writes, `n` by `n`, to that index needs private memory.
#[test]
fn a_stencil_stores_its_sum_and_not_its_terms() {
    let (module, function) = resolve(
        "fn f(k: f32, n: i32) {
            u: f32[100] = alloc
            for n (i: i32) {
                j: i32 = add i, 1; l: i32 = add i, 2
                left: f32[] = index u, i; middle: f32[] = index u, j; right: f32[] = index u, l
                a: f32 = load left; b: f32 = load middle; c: f32 = load right
                twice: f32 = mul b, 2.0; ends: f32 = add a, c; bend: f32 = sub ends, twice
                step: f32 = mul k, bend; new: f32 = add step, k
                store right, new
            }
            last: f32[] = index u, n; y: f32 = load last
            yield y
         }
         fn d(k: f32, n: i32) { y: f32, dk: f32 = reverse f [] k, n, 1.0; yield dk }",
    );
    let text = module.print(&[function]);
    let pushes = text.lines().filter(|line| line.contains("push "));
    let stored: usize = pushes.map(|line| line.matches(',').count()).sum();
    assert_eq!(stored, 1, "{text}");
}

fn needs_overlay(index: &str) -> bool {
    let (module, function) = resolve(&format!(
        "fn f(x: f32, n: i32, y: f32[?]) {{
            for n (row: i32) {{ for n (column: i32) {{ {index}; cell: f32[] = index y, i; store cell, x }} }}
         }}
         fn d(x: f32, n: i32, y: f32[?]) {{ dx: f32 = reverse f [2] x, n, y; yield dx }}"
    ));
    module.print(&[function]).contains("overlay")
}

#[test]
fn an_output_needs_private_memory_only_if_a_cell_may_be_written_twice() {
    assert!(!needs_overlay(
        "start: i32 = mul row, n; i: i32 = add start, column"
    ));
    assert!(!needs_overlay(
        "start: i32 = mul column, n; i: i32 = sub start, row"
    ));
    assert!(needs_overlay("i: i32 = add row, column"));
    assert!(needs_overlay(
        "start: i32 = mul row, 100; i: i32 = add start, column"
    ));
    assert!(needs_overlay("i: i32 = add column, 1"));
}

#[test]
fn tapes_differentiate_again_in_double() {
    let (module, third) = resolve(
        "fn f(x: f64, n: i32) {
            power: f64 = for n, 1.0d (i: i32, p: f64) { next: f64 = mul p, x; yield next }
            yield power
         }
         fn d1(x: f64, n: i32) { y: f64, dx: f64 = reverse f [] x, n, 1.0d; yield dx }
         fn d2(x: f64, n: i32) { y: f64, dx: f64 = reverse d1 [] x, n, 1.0d; yield dx }
         fn d3(x: f64, n: i32) { y: f64, dy: f64 = forward d2 x, 1.0d, n; yield y, dy }",
    );
    let args = [Scalar::F64(2.0), Scalar::I32(5)].map(Argument::Scalar);
    assert_eq!(
        interp::run(&module, third, &args, &mut Vec::new()),
        Ok(vec![Scalar::F64(160.0), Scalar::F64(240.0)])
    );
}
