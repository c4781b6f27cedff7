//! What is left, after all the passes, of the code that lowering emits.

use ladera_ir::interp::{self, Argument};
use ladera_ir::{FuncId, Module, Op, Scalar, opt, parse};

/// Optimises each function in turn, and gives the last.
fn optimise(text: &str) -> (Module, FuncId) {
    let (source, mut module, mut ids) = (parse(text).unwrap(), Module::default(), Vec::new());
    module.files = source.files.clone();
    for id in source.ids() {
        let mut function = source[id].clone();
        function.body.edit_blocks(&mut |block| {
            for inst in &mut block.insts {
                if let Op::Call(callee) = &mut inst.op {
                    *callee = ids[callee.0 as usize];
                }
            }
        });
        ids.push(opt::add_optimized(&mut module, function));
    }
    (module, ids[ids.len() - 1])
}

/// How often instructions of these names are left in the last function.
fn count(text: &str, names: &[&str]) -> usize {
    let ((module, last), mut count) = (optimise(text), 0);
    module[last]
        .body
        .walk(&mut |inst| count += usize::from(names.contains(&inst.op.name())));
    count
}

fn run((module, function): &(Module, FuncId), args: &[i32]) -> Result<Vec<Scalar>, String> {
    let args: Vec<_> = args
        .iter()
        .map(|&n| Argument::Scalar(Scalar::I32(n)))
        .collect();
    interp::run(module, *function, &args, &mut Vec::new())
}

const TRIPS: &str = "fn trips(n: i32) { is_negative: bool = lt n, 0; t: i32 = select is_negative, 0, n; yield t }\n";

#[test]
fn checks_go_where_a_loop_keeps_its_index_in_range() {
    for (body, left) in [
        ("t: i32 = call trips n; for t (i: i32) { check i, n }", 0),
        (
            "t: i32 = call trips n; parallel t (i: i32) { check i, m }",
            1,
        ),
        (
            "e: i32 = sub n, 2; t: i32 = call trips e; for t (i: i32) { j: i32 = add i, 2; check i, n; check j, n }",
            0,
        ),
        (
            "e: i32 = sub n, 1; t: i32 = call trips e; for t (i: i32) { j: i32 = add i, 2; check j, n }",
            1,
        ),
        (
            "t: i32 = call trips n; for t (i: i32) { j: i32 = sub i, 1; check j, n }",
            1,
        ),
        (
            "t: i32 = call trips n; for t (i: i32) { e: i32 = sub n, 1; j: i32 = sub e, i; check j, n }",
            0,
        ),
        (
            "t: i32 = call trips n; for t (i: i32) { j: i32 = sub n, i; check j, n }",
            1,
        ),
        (
            "t: i32 = call trips n; for t (i: i32) { u: i32 = call trips i; for u (j: i32) { check j, n } }",
            0,
        ),
        (
            "t: i32 = call trips n; for t (i: i32) {
                a: i32 = add i, 1; any: bool = lt a, n; e: i32 = sub n, a; u: i32 = select any, e, 0
                for u (k: i32) { j: i32 = add a, k; check j, n }
             }",
            0,
        ),
        (
            "t: i32 = call trips m; for t (i: i32) { is_in: bool = lt i, n; if is_in { check i, n } {} }",
            0,
        ),
        (
            "t: i32 = call trips m; for t (i: i32) { is_in: bool = lt i, n; if is_in {} { check i, n } }",
            1,
        ),
        (
            "same: bool = eq n, m; assert [\"\"] same; t: i32 = call trips m; for t (i: i32) { check i, n }",
            0,
        ),
        ("e: i32 = sub n, 1; for e (i: i32) { check i, n }", 1),
    ] {
        assert_eq!(
            count(
                &format!("{TRIPS}fn f(n: i32, m: i32) {{ {body} }}"),
                &["check"]
            ),
            left,
            "{body}"
        );
    }
}

#[test]
fn a_check_that_goes_could_not_have_failed() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let mut sum = |name: &str, vars: &[&str]| {
            let mut term = || {
                if rng.u8(..3) == 0 {
                    "0"
                } else {
                    vars[rng.usize(..vars.len())]
                }
            };
            let (a, b, c) = (term(), term(), rng.i32(-2..3));
            format!(
                "part: i32 = {} {a}, {b}; {name}: i32 = add part, {c}",
                ["add", "sub"][rng.usize(..2)]
            )
        };
        let (outer, inner) = (sum("e", &["n"]), sum("g", &["n", "i"]));
        let (index, length) = (sum("at", &["n", "i", "j"]), sum("length", &["n"]));
        let text = format!(
            "{TRIPS}fn f(n: i32) {{
                {outer}; t: i32 = call trips e
                for t (i: i32) {{ {inner}; u: i32 = call trips g; for u (j: i32) {{ {index}; {length}; check at, length }} }}
             }}"
        );
        let (plain, optimised) = ((parse(&text).unwrap(), FuncId(1)), optimise(&text));
        for n in -3..6 {
            assert_eq!(run(&optimised, &[n]), run(&plain, &[n]), "{n} in {text}");
        }
    }
}

#[test]
fn lengths_that_are_equal_need_no_assert() {
    let text = r#"fn f(n: i32, m: i32) {
        a: i32 = add n, 1; b: i32 = sub a, 1; same: bool = eq b, n; assert ["lengths differ"] same
        v: f32[?, ?] = alloc n, m; row: f32[?] = index v, 0; l: i32 = length row; also: bool = eq l, m; assert [""] also
    }"#;
    assert_eq!(count(text, &["assert", "alloc"]), 0);
}

const PRODUCT: &str = "
    fn product(a: f32[4, 4], b: f32[4, 4], c: f32[4, 4]) {
        for 4 (i: i32) { for 4 (j: i32) {
            sum: f32[] = alloc
            for 4 (k: i32) {
                check i, 4; p: f32[4] = index a, i; check k, 4; q: f32[] = index p, k; x: f32 = load q
                check k, 4; r: f32[4] = index b, k; check j, 4; s: f32[] = index r, j; y: f32 = load s
                xy: f32 = mul x, y; old: f32 = load sum; new: f32 = add old, xy; store sum, new
            }
            row: f32[4] = index c, i; cell: f32[] = index row, j; v: f32 = load sum; store cell, v
        } }
    }
    fn f(x: f32, n: i32) {
        a: f32[4, 4] = alloc
        for 4 (i: i32) { up: i32 = add i, 1; for up (j: i32) { row: f32[4] = index a, i; cell: f32[] = index row, j; store cell, x } }
        for n (t: i32) { b: f32[4, 4] = alloc; c: f32[4, 4] = alloc; call product a, a, b; call product b, a, c; copy a, c }
        row: f32[4] = index a, 3; cell: f32[] = index row, 0; y: f32 = load cell; yield y
    }";

#[test]
fn small_matrices_live_in_variables() {
    assert_eq!(count(PRODUCT, &["alloc", "call", "check", "load"]), 0);
    assert_eq!(count(PRODUCT, &["for"]), 1);
}

#[test]
fn a_length_that_becomes_a_small_constant_needs_no_memory() {
    let text = "
        fn squares(x: f32, n: i32) {
            v: f32[?] = alloc n
            for n (i: i32) { t: f32 = f32 i; p: f32 = mul t, x; cell: f32[] = index v, i; store cell, p }
            y: f32 = for n, 0.0 (i: i32, s: f32) { cell: f32[] = index v, i; p: f32 = load cell; next: f32 = add s, p; yield next }
            yield y
        }
        fn f(x: f32) { y: f32 = call squares x, 3; yield y }";
    assert_eq!(count(text, &["alloc", "for"]), 0);
}

#[test]
fn a_loop_with_a_break_tests_only_what_it_must() {
    let text = "fn f(x: f32[?], n: i32) {
        i: i32[] = alloc; left: bool[] = alloc; any: bool = lt 0, n
        trips: i32 = while any (trip: i32) {
            at: i32 = load i; check at, n; cell: f32[] = index x, at; v: f32 = load cell; is_large: bool = lt 9.0, v
            if is_large { store left, true } {}
            has_left: bool = load left; stays: bool = not has_left
            if stays { again: bool = load left; if again { store cell, 1.0 } { store cell, 2.0 } } {}
            next: i32 = add at, 1; store i, next; more: bool = lt next, n; goes_on: bool = and stays, more; yield goes_on
        }
    }";
    assert_eq!(count(text, &["check", "or", "select", "alloc"]), 0);
    assert_eq!(count(text, &["if", "store"]), 2);
}

#[test]
fn an_error_in_a_library_names_the_line_of_the_call() {
    let large = "q: i32 = mul p, p; p: i32 = add q, n\n".repeat(300);
    let program = optimise(&format!(
        "fn inner(n: i32) {{ p: i32 = add n, 1\n{large} check n, 3 @ 0:0; yield p }}
         fn outer(n: i32) {{ p: i32 = call inner n @ 0:0; yield p }}
         fn f(n: i32) {{ p: i32 = call outer n @ 7:5; yield p }}"
    ));
    assert_eq!(
        run(&program, &[3]),
        Err("text:7:5: index 3 is out of range for length 3".into())
    );
}

#[test]
fn a_long_block_is_cut_around_its_sized_locals() {
    let step = "m: i32 = add n, 1; v: i32[?] = alloc m; cell: i32[] = index v, n; store cell, p\n"
        .to_owned()
        + &"q: i32 = mul p, p; p: i32 = add q, n\n".repeat(200)
        + "old: i32 = load cell; q: i32 = add p, old; p: i32 = add q, 1; n: i32 = bitand p, 7; accumulate cell, n\n";
    let text = format!(
        "fn f(n: i32) {{ p: i32 = add n, 1\n{} yield p }}",
        step.repeat(9)
    );
    assert!(count(&text, &["call"]) > 0);
    assert_eq!(
        run(&optimise(&text), &[2]),
        run(&(parse(&text).unwrap(), FuncId(0)), &[2])
    );
}

#[test]
fn text_and_rules_read_back_as_they_are_printed() {
    let text = r##"fn back(x: f32, c: dense f32[?, ?], d: f32) { print ["a \"#b\" \\ \u{7}é", "\n"] x; n: i32 = length [1] c; yield d }
        fn f(x: f32, c: f32[?, ?]) { y: f32 = checkpoint { yield x }; yield y } rules [] [1] back"##;
    let module = parse(text).unwrap();
    let again = parse(&module.print(&[FuncId(1)])).unwrap();
    assert!(module.ids().all(|id| module[id] == again[id]));
}

#[test]
fn a_sum_inside_a_work_item_is_a_variable() {
    let text = "fn f(n: i32, y: i32[?]) {
        parallel n (i: i32) {
            sum: i32[] = alloc; parallel n (j: i32) { accumulate sum, j }
            cell: i32[] = index y, i; total: i32 = load sum; store cell, total
        }
    }";
    assert_eq!(
        [count(text, &["alloc"]), count(text, &["parallel"])],
        [0, 1]
    );
}
