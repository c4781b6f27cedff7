//! Which forward rules can serve reverse mode.

use crate::support::parse;

/// The line at which a rule that ends by giving `y` and `dy` goes wrong.
fn fault(body: &str) -> Option<u32> {
    let (module, rule) = parse(&format!(
        "fn product(a: f64, b: f64, n: i32) {{ LARGE; c: f64 = mul a, b @ 0:0; yield c }}
         fn rule(x: f64, dx: f64, a: f64[?], da: f64[?], n: i32, out: f64[?], dout: f64[?]) {{
            y: f64 = sin x; {body}; yield y, dy
         }}"
    ));
    let tangents = [false, true, false, true, false, false, true];
    ladera_ad::nonlinearity(&module, rule, &tangents, &[false, true]).map(|at| at.line)
}

#[test]
fn ordinary_rules_are_linear() {
    for body in [
        "dy: f64 = add 0.0d, 0.0d",
        "c: f64 = cos x; p: f64 = mul c, dx; q: f64 = div p, x; r: f32 = f32 q; s: f64 = f64 r; dy: f64 = sub s, dx",
        "is_up: bool = lt 0.0d, x; dy: f64 = select is_up, dx, 0.0d",
        "t: f64[] = alloc; store t, x; c: f64 = load t; p: f64 = mul c, dx; store t, p; dy: f64 = load t",
        "p: f64 = call product x, x, n; dy: f64 = call product p, dx, n",
        "t: f64[?] = alloc n; call assign t, da, n; call assign dout, t, n; call assign out, a, n; dy: f64 = call get t, 0",
        "dy: f64 = for n, 0.0d (i: i32, s: f64) {
            v: f64 = call get a, i; d: f64 = call get da, i; p: f64 = mul s, v; next: f64 = add p, d; yield next
         }",
        "e: f64, dy: f64 = forward energy a, da, n",
        "e: f64 = reverse energy [] a, dout, n, dx; dy: f64 = neg dx; print [\"\", \"\"] dy",
    ] {
        assert_eq!(fault(body), None, "{body}");
    }
}

#[test]
fn anything_else_is_named() {
    for body in [
        "p: f64 = mul x, dx; q: f64 = mul p, dx @ 9:1; dy: f64 = neg q",
        "p: f64 = add dx, 1.0d @ 9:1; dy: f64 = neg p",
        "dy: f64 = cos x @ 9:1",
        "p: f64 = div x, dx @ 9:1; dy: f64 = neg p",
        "p: f64 = stop_gradient dx @ 9:1; dy: f64 = neg p",
        "is_up: bool = lt 0.0d, dx @ 9:1; dy: f64 = select is_up, dx, 0.0d",
        "i: i32 = i32 dx @ 9:1; dy: f64 = call get da, i",
        "p: f64 = call product dx, dx, n @ 9:1; dy: f64 = neg p",
        "cell: f64[] = index out, 0; store cell, dx @ 9:1; dy: f64 = neg dx",
        "cell: f64[] = index dout, 0; store cell, x @ 9:1; dy: f64 = neg dx",
        "y: f64 = add x, dx @ 9:1; dy: f64 = neg dx",
        "dy: f64 = for n, dx (i: i32, s: f64) { next: f64 = mul s, dx @ 9:1; yield next }",
    ] {
        assert_eq!(fault(body), Some(9), "{body}");
    }
}
