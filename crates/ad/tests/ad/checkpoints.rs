//! A checkpoint changes what is stored, never the result.

use ladera_ir::Op;

use crate::support::*;

/// Makes `n` times `n` steps.
const PENDULUM: &str = "
    fn swing(start: f64, k: f64, n: i32) {
        LARGE
        angle: f64[] = alloc; speed: f64[] = alloc; store angle, start
        for n (outer: i32) { checkpoint { for n (inner: i32) {
            a: f64 = load angle; v: f64 = load speed; s: f64 = sin a; drag: f64 = mul k, v; force: f64 = add s, drag
            dv: f64 = mul force, -0.1d; w: f64 = add v, dv; store speed, w; da: f64 = mul w, 0.1d; accumulate angle, da
        } } }
        end: f64 = load angle; yield end
    }";

fn pendulum(calling: &str) -> String {
    format!("{PENDULUM}\nfn f SUBJECT {{ {calling}; yield y }}")
}

#[test]
fn scalar_state_is_kept_once_for_each_checkpoint() {
    let text = pendulum("y: f64 = call swing k, k, n");
    for text in [&text, &text.replace("LARGE", "")] {
        check(text);
        for modes in ["r", "rf", "rr"] {
            assert!(growth(&slope(text, modes), [16, 64]) < 4.5, "{modes}");
        }
    }
    assert!(
        growth(
            &slope(&text.replace("checkpoint", "for 1 (once: i32)"), "r"),
            [16, 64]
        ) > 4.5
    );
    assert_eq!(count(&slope(&text, "rr"), |op| *op == Op::Checkpoint), 0);
}

#[test]
fn each_work_item_has_its_own_checkpoints() {
    let text = pendulum(
        "sum: f64[] = alloc
         parallel n (i: i32) { v: f64 = call get x, i; end: f64 = call swing v, k, n; accumulate sum, end }
         y: f64 = load sum",
    );
    check(&text);
    assert_eq!(parallel_loops(&slope(&text, "r")), 2);
}

/// `steps` holds `STEP`, which moves an array of 24 cells.
fn diffusion(steps: &str) -> String {
    let step = "new: f64[?] = alloc 24
        parallel 23 (i: i32) {
            j: i32 = add i, 1; a: f64 = call get u, i; b: f64 = call get u, j; ab: f64 = mul a, b; s: f64 = add ab, k
            v: f64 = sin s; call set new, j, v
        }
        call assign u, new, 24";
    format!(
        "fn run(u: f64[?], n: i32, k: f64) {{ LARGE; {} }}
         fn f SUBJECT {{
            u: f64[?] = alloc 24; for n (i: i32) {{ v: f64 = call get x, i; call set u, i, v }}
            call run u, n, k; e: f64 = call energy u, 24; yield e
         }}",
        steps.replace("STEP", step)
    )
}

#[test]
fn array_state_is_kept_once_for_each_checkpoint() {
    let steps = "for n (outer: i32) { checkpoint { for n (inner: i32) { STEP } } }";
    let text = diffusion(steps);
    check_against(&text, &text, &["r", "rf", "rr"]);
    assert!(growth(&slope(&text, "r"), [6, 24]) < 4.5);
    assert!(
        growth(
            &slope(&text.replace("checkpoint", "for 1 (once: i32)"), "r"),
            [6, 24]
        ) > 4.5
    );
}

#[test]
fn checkpoints_nest() {
    let text = diffusion(
        "two: i32 = div n, 2; for two (a: i32) { checkpoint { for two (b: i32) { checkpoint { for two (c: i32) { STEP } } } } }",
    );
    check_against(&text, &text, &["r", "fr", "rr"]);
    assert!(growth(&slope(&text, "r"), [4, 16]) < 4.5);
}
