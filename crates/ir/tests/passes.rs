//! IR in, IR out. `UPDATE_EXPECT=1 cargo test` rewrites the expectations.

use expect_test::{Expect, expect};
use ladera_ir::opt::Pass::{self, *};
use ladera_ir::parse;

/// Runs `passes` on the last function. The result must also read back as it was printed.
fn check(passes: &[Pass], text: &str, expected: Expect) {
    let mut module = parse(text).unwrap();
    let last = module[module.ids().next_back().unwrap()].clone();
    let result = module.add(
        passes
            .iter()
            .fold(last, |function, pass| pass.run(&module, function)),
    );
    let printed = module.print(&[result]);
    expected.assert_eq(&printed);
    let again = parse(&printed).unwrap();
    assert_eq!(again.print(&Vec::from_iter(again.ids())), printed);
}

#[test]
fn identities_keep_nan_and_signed_zeros() {
    check(
        &[Simplify],
        "fn f(x: f32, n: i32) {
            a: f32 = add x, 0.0; b: f32 = mul x, 0.0; c: f32 = sub x, 0.0; d: f32 = scale x, 0.0
            e: f32 = div x, 4.0; g: f32 = div x, 3.0; h: i32 = mul n, 0; k: f32 = add 0.0, x
            yield a, b, c, d, e, g, h, k
        }",
        expect![[r#"
            fn f(v0: f32, v1: i32) {
                v2: f32 = add v0, 0.0
                v3: f32 = mul v0, 0.0
                v4: f32 = mul v0, 0.25
                v5: f32 = div v0, 3.0
                yield v2, v3, v0, 0.0, v4, v5, 0, v2
            }
        "#]],
    );
}

#[test]
fn a_store_hides_only_the_loads_that_it_may_overlap() {
    check(
        &[Simplify],
        "fn f(a: f32[], b: f32[], own: unique f32[], n: i32[]) {
            a1: f32 = load a; own1: f32 = load own; n1: i32 = load n
            store b, 1.0
            a2: f32 = load a; own2: f32 = load own; n2: i32 = load n; b2: f32 = load b
            yield a2, own2, n2, b2
        }",
        expect![[r#"
            fn f(v0: f32[], v1: f32[], v2: unique f32[], v3: i32[]) {
                v4: f32 = load v0
                v5: f32 = load v2
                v6: i32 = load v3
                store v1, 1.0
                v7: f32 = load v0
                yield v7, v5, v6, 1.0
            }
        "#]],
    );
}

#[test]
fn inlining_twice_renames_each_copy() {
    check(
        &[Inline],
        "fn square(x: f32) { y: f32 = mul x, x; yield y }
         fn f(y: f32) { x: f32 = call square y; z: f32 = call square x; yield z }",
        expect![[r#"
            fn f(v0: f32) {
                v1: f32 = mul v0, v0
                v2: f32 = mul v1, v1
                yield v2
            }
        "#]],
    );
}

#[test]
fn cells_become_values_through_loops_and_branches() {
    check(
        &[Promote],
        "fn f(n: i32, c: bool) {
            pair: f32[2] = alloc
            first: f32[] = index pair, 0
            for n (i: i32) { if c { accumulate first, 1.0 } {} }
            x: f32 = load first
            yield x
        }",
        expect![[r#"
            fn f(v0: i32, v1: bool) {
                v2: f32 = for v0, 0.0 (v3: i32, v4: f32) {
                    v5: f32 = if v1 {
                        v6: f32 = add v4, 1.0
                        yield v6
                    } {
                        yield v4
                    }
                    yield v5
                }
                yield v2
            }
        "#]],
    );
}

#[test]
fn a_while_with_a_counter_becomes_a_for() {
    check(
        &[Loops, Simplify, DeadCode],
        "fn f(n: i32, y: f32[?], x: f32) {
            enters: bool = lt 2, n
            trips: i32, last: i32 = while enters, 2 (trip: i32, i: i32) {
                cell: f32[] = index y, i
                wave: f32 = sin x
                store cell, wave
                next: i32 = add i, 1
                again: bool = lt next, n
                yield again, next
            }
            yield last
        }",
        expect![[r#"
            fn f(v0: i32, v1: f32[?], v2: f32) {
                v3: bool = lt 2, v0
                v4: f32 = sin v2
                v5: i32 = add v0, -2
                v6: i32 = select v3, v5, 0
                for v6 (v7: i32) {
                    v8: i32 = add v7, 2
                    v9: f32[] = index v1, v8
                    store v9, v4
                }
                v10: i32 = add v6, 2
                yield v10
            }
        "#]],
    );
}

#[test]
fn a_counter_that_could_wrap_past_its_bound_is_not_counted() {
    check(
        &[Loops, Simplify, DeadCode],
        "fn f(n: i32) {
            enters: bool = lt 0, n
            trips: i32, last: i32 = while enters, 0 (trip: i32, i: i32) {
                next: i32 = add i, 2
                again: bool = lt next, n
                yield again, next
            }
            yield last
        }",
        expect![[r#"
            fn f(v0: i32) {
                v1: bool = lt 0, v0
                v2: i32 = while v1 (v3: i32) {
                    v4: i32 = mul v3, 2
                    v5: i32 = add v4, 2
                    v6: bool = lt v5, v0
                    yield v6
                }
                v7: i32 = mul v2, 2
                yield v7
            }
        "#]],
    );
}

#[test]
fn terms_that_cancel_go() {
    check(
        &[Cancel, Simplify, DeadCode],
        "fn f(i: i32, w: i32) {
            row: i32 = div i, w; start: i32 = mul row, w; column: i32 = sub i, start
            above: i32 = sub row, 1; start_above: i32 = mul w, above; index: i32 = add start_above, column
            yield index
        }",
        expect![[r#"
            fn f(v0: i32, v1: i32) {
                v2: i32 = sub v0, v1
                yield v2
            }
        "#]],
    );
}

#[test]
fn dead_code_goes_but_its_checks_stay() {
    check(
        &[DeadCode],
        "fn f(v: f32[3], n: i32) {
            unread: f32[] = alloc
            sum: f32 = for n, 0.0 (i: i32, s: f32) {
                check i, 3 @ 4:9
                cell: f32[] = index v, i
                x: f32 = load cell
                next: f32 = add s, x
                store unread, next
                yield next
            }
        }",
        expect![[r#"
            fn f(v0: f32[3], v1: i32) {
                for v1 (v2: i32) {
                    check v2, 3 @ 4:9
                }
            }
        "#]],
    );
}

#[test]
fn a_copy_stays_only_if_its_source_may_change() {
    check(
        &[Copies],
        "fn g(v: unique f32[20], out: f32[]) { cell: f32[] = index v, 1; store out, 1.0; x: f32 = load cell; yield x }
         fn f(own: unique f32[20], shared: f32[20], out: f32[]) {
            a: f32[20] = alloc; copy a, own; x: f32 = call g a, out
            b: f32[20] = alloc; copy b, shared; y: f32 = call g b, out
        }",
        expect![[r#"
            fn g(v0: unique f32[20], v1: f32[]) {
                v2: f32[] = index v0, 1
                store v1, 1.0
                v3: f32 = load v2
                yield v3
            }

            fn f(v0: unique f32[20], v1: f32[20], v2: f32[]) {
                v3: f32 = call g v0, v2
                v4: f32[20] = alloc
                for 20 (v5: i32) {
                    v6: f32[] = index v4, v5
                    v7: f32[] = index v1, v5
                    v8: f32 = load v7
                    store v6, v8
                }
                v9: f32 = call g v4, v2
            }
        "#]],
    );
}
