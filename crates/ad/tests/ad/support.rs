//! Runs programs, and holds their derivatives against finite differences.
//!
//! A *subject* is a function `(x: f64[?], n: i32, k: f64) -> f64`, where `x` has `n` cells. Its slope
//! along a fixed direction is a subject again, so modes nest in any order.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ladera_ir::interp::{self, Argument, Buffer, Shape};
use ladera_ir::{FuncId, Module, Op, Order, Scalar, ScalarType};

pub(crate) const SUBJECT: &str = "(x: dense f64[?], n: i32, k: f64)";

const PRELUDE: &str = "
    fn get(a: f64[?], i: i32) {
        n: i32 = length a; check i, n; cell: f64[] = index a, i; v: f64 = load cell; yield v
    }
    fn set(a: f64[?], i: i32, v: f64) { n: i32 = length a; check i, n; cell: f64[] = index a, i; store cell, v }
    fn add_to(a: f64[?], i: i32, v: f64) { n: i32 = length a; check i, n; cell: f64[] = index a, i; accumulate cell, v }
    fn assign(to: f64[?], from: f64[?], n: i32) { for n (i: i32) { v: f64 = call get from, i; call set to, i, v } }
    fn weight(i: i32) { t: f64 = f64 i; w: f64 = cos t; yield w }
    fn energy(a: f64[?], n: i32) {
        total: f64 = for n, 0.0d (i: i32, s: f64) {
            v: f64 = call get a, i; w: f64 = call weight i; u: f64 = add v, w; e: f64 = sin u; next: f64 = add s, e
            yield next
        }
        yield total
    }
";

/// `SUBJECT` stands for a subject's parameters, and `LARGE` for enough idle code to stop inlining.
pub(crate) fn parse(text: &str) -> (Module, FuncId) {
    let work = "print [\"never\"]\n".repeat(401);
    let large = format!("is_negative: bool = lt n, 0; if is_negative {{ {work} }} {{}}");
    let text = text.replace("SUBJECT", SUBJECT).replace("LARGE", &large);
    let module = ladera_ir::parse(&format!("{PRELUDE}{text}")).unwrap();
    let last = module.ids().next_back().unwrap();
    (module, last)
}

/// Resolves the last function.
pub(crate) fn resolve(text: &str) -> (Module, FuncId) {
    let (source, last) = parse(text);
    let (module, entries) = ladera_ad::resolve(&source, &[last]);
    assert_eq!(ladera_ir::verify_module(&module), Ok(()));
    (module, entries[0])
}

/// `text` and then the slope of its subject `f`, in forward or reverse mode for each `f` or `r`.
pub(crate) fn slope(text: &str, modes: &str) -> String {
    let step = |mode| {
        match mode {
        'f' => "\nfn f SUBJECT {
                dx: f64[?] = alloc n; for n (i: i32) { w: f64 = call weight i; call set dx, i, w }
                y: f64, dy: f64 = forward f x, dx, n, k, 0.5d; yield dy
            }",
        _ => "\nfn f SUBJECT {
                dx: f64[?] = alloc n; y: f64, dk: f64 = reverse f [] x, dx, n, k, 1.0d; by_k: f64 = mul dk, 0.5d
                dy: f64 = for n, by_k (i: i32, s: f64) {
                    w: f64 = call weight i; d: f64 = call get dx, i; term: f64 = mul w, d; next: f64 = add s, term
                    yield next
                }
                yield dy
            }",
    }
    };
    [text].into_iter().chain(modes.chars().map(step)).collect()
}

pub(crate) fn array(cells: &[f64]) -> Buffer {
    Buffer::new(
        ScalarType::F64,
        Shape::array(cells.len(), Shape::cell()),
        cells.iter().copied().map(Scalar::F64),
    )
}

/// A subject's result and what it prints, that far along the direction.
pub(crate) fn evaluate((module, subject): &(Module, FuncId), n: i32, along: f64) -> (f64, String) {
    let x: Vec<f64> = (0..n)
        .map(f64::from)
        .map(|i| (1.0 + 2.0 * i).sin() + along * i.cos())
        .collect();
    let args = [
        Argument::Buffer(array(&x)),
        Argument::Scalar(Scalar::I32(n)),
        Argument::Scalar(Scalar::F64(0.3 + 0.5 * along)),
    ];
    let mut printed = Vec::new();
    let results = interp::run(module, *subject, &args, &mut printed).unwrap();
    (results[0].to_f64(), String::from_utf8(printed).unwrap())
}

pub(crate) fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-6 * expected.abs().max(1.0)
}

/// Each of `orders` must be the slope of `reference`, and print what `text` does.
pub(crate) fn check_against(text: &str, reference: &str, orders: &[&str]) {
    const STEP: f64 = 1e-5;
    let primal = resolve(text);
    for modes in orders {
        let (lower, derivative) = (
            resolve(&slope(reference, &"f".repeat(modes.len() - 1))),
            resolve(&slope(text, modes)),
        );
        for n in [0, 5] {
            let expected =
                (evaluate(&lower, n, STEP).0 - evaluate(&lower, n, -STEP).0) / (2.0 * STEP);
            let (found, printed) = evaluate(&derivative, n, 0.0);
            assert!(
                is_close(found, expected),
                "`{modes}` at {n} gives {found}, not {expected}"
            );
            assert!(n == 0 || expected != 0.0, "`{modes}` tests nothing");
            assert_eq!(printed, evaluate(&primal, n, 0.0).1, "`{modes}` at {n}");
        }
    }
}

pub(crate) const ORDERS: &[&str] = &["f", "r", "rf", "fr", "rr", "rfr", "rrr"];

pub(crate) fn check(text: &str) {
    check_against(text, text, ORDERS);
}

/// How many instructions of the resolved program are such.
pub(crate) fn count(text: &str, is_counted: impl Fn(&Op) -> bool) -> usize {
    let ((module, entry), mut count) = (resolve(text), 0);
    for id in module.reachable(&[entry]) {
        module[id]
            .body
            .walk(&mut |inst| count += usize::from(is_counted(&inst.op)));
    }
    count
}

pub(crate) fn parallel_loops(text: &str) -> usize {
    count(text, |op| *op == Op::For(Order::Parallel))
}

/// How many times more memory a subject takes for the larger `n`.
pub(crate) fn growth(text: &str, sizes: [i32; 2]) -> f64 {
    let subject = resolve(text);
    let [less, more] = sizes.map(|n| {
        BYTES.set((0, 0));
        evaluate(&subject, n, 0.0);
        BYTES.get().1 as f64
    });
    more / less
}

thread_local! {
    /// Now, and at most.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn take(bytes: isize) {
    let (now, most) = BYTES.get();
    BYTES.set((now + bytes, most.max(now + bytes)));
}

// SAFETY: all memory is the system's.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        take(-(layout.size() as isize));
        unsafe { System.dealloc(memory, layout) }
    }
}
