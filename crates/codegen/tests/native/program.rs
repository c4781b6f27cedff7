//! Stand-alone programs, and printing.

use std::path::Path;
use std::process::Command;

use ladera_codegen::{Flavour, Product, program_source};
use ladera_ir::Scalar;
use ladera_ir::host::{Mode, Signature, Size};

use crate::signatures::*;
use crate::{FLAVOURS, build};

fn program(ir: &str, signature: &Signature, flavour: Flavour) -> std::path::PathBuf {
    let module = ladera_ir::parse(ir).unwrap();
    let source = program_source(&module, signature, module.find("main").unwrap(), flavour);
    build(&source.unwrap(), Product::Program, flavour)
}

/// The status, the standard output and the standard error.
fn run(program: &Path, words: &[&str]) -> (i32, String, String) {
    let output = Command::new(program)
        .args(words)
        .env("OMP_NUM_THREADS", "3")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn procedure() -> Signature {
    Signature {
        result: None,
        ..function("main", &[])
    }
}

#[test]
fn a_program_reads_its_command_line_and_prints_its_result() {
    let ir = r#"fn main(steps: i32, rate: f32, loud: bool, start: f64, path: f64[?, 2]) {
        print ["going\n"]
        is_fine: bool = le 0, steps; assert ["", " steps"] is_fine, steps @ 3:5
        for steps (i: i32) { row: f64[2] = index path, i; cell: f64[] = index row, 1; store cell, start }
        yield rate, loud
    }"#;
    let options = class("Options", &[("rate", FLOAT), ("loud", BOOL)]);
    let params = [
        ("steps", Mode::In, INT),
        ("options", Mode::In, options.clone()),
        ("start", Mode::In, DOUBLE),
    ];
    let path = tensor(DOUBLE, &[Size::Argument(0), Size::Fixed(2)]);
    let mut signature = Signature {
        result: Some(tuple(&[options, path])),
        ..function("main", &params)
    };
    signature.params[0].default = Some(vec![Scalar::I32(2)]);
    signature.params[1].default = Some(vec![Scalar::F32(0.1), Scalar::Bool(false)]);
    let program = program(ir, &signature, Flavour::Portable);

    let printed = |words| run(&program, words).1;
    assert_eq!(
        printed(&["start=0.3"]),
        "going\n(Options(rate=0.1, loud=False), [[0.0, 0.3], [0.0, 0.3]])\n"
    );
    assert_eq!(
        printed(&[
            "options.loud=true",
            "steps=1",
            "start=-Infinity",
            "options.rate=1e-7"
        ]),
        "going\n(Options(rate=1e-07, loud=True), [[0.0, -inf]])\n"
    );
    assert!(printed(&["nonsense", "--help"]).ends_with(
        "  steps: int = 2\n  options.rate: float = 0.1\n  options.loud: bool = False\n  start: double (required)\n"
    ));
    assert_eq!(
        run(&program, &["start=0", "steps=-4"]),
        (
            1,
            "going\n".to_owned(),
            "error: text:3:5: -4 steps\n".to_owned()
        )
    );
    for (word, message) in [
        ("steps=1", "`start` needs a value of type double"),
        ("step=1", "there is no parameter `step`"),
        ("500", "`500` is not of the form NAME=VALUE"),
        ("steps=1.5", "`1.5` is not a valid int for `steps`"),
        ("steps=2147483648", "is not a valid int"),
        ("steps=", "is not a valid int"),
        ("start=1x", "is not a valid double"),
        ("options.rate=1e39", "is not a valid float"),
        ("options.loud=2", "is not a valid bool"),
        ("start=1 start=2", "`start` is given twice"),
    ] {
        let (status, stdout, stderr) = run(&program, &word.split(' ').collect::<Vec<_>>());
        assert!(
            status == 2 && stdout.is_empty() && stderr.contains(message),
            "{stderr}"
        );
    }
}

#[test]
fn what_a_command_line_cannot_give_is_refused() {
    let module = ladera_ir::parse("fn main() {}").unwrap();
    for (signature, reason) in [
        (
            function("main", &[("y", Mode::InOut, INT)]),
            "cannot take the output `y`",
        ),
        (
            function("main", &[("x", Mode::In, array(INT, Some(3)))]),
            "cannot give the array in `x`",
        ),
        (
            Signature {
                is_kernel: true,
                ..procedure()
            },
            "it is an `@simd` function",
        ),
    ] {
        let source = program_source(
            &module,
            &signature,
            module.find("main").unwrap(),
            Flavour::Portable,
        );
        assert!(source.is_err_and(|error| error.to_string().contains(reason)));
    }
}

#[test]
fn values_print_as_in_the_interpreter() {
    // Every power of two, and numbers of all lengths around each.
    let ir = r#"fn main() {
        print ["%s \"??/\\ é\0", " ", " ", " ", "\n"] true, -2147483648, -0.0, NaN
        a: f32, b: f64 = for 2100, 1e-45, 5e-324d (i: i32, x: f32, y: f64) {
            near: f32 = mul x, -1.37; far: f64 = mul y, 1.1d
            print ["", " ", " "] x, near; print ["", " ", "\n"] y, far
            twice: f32 = add x, x; double: f64 = add y, y; yield twice, double
        }
        c: f64 = for 30, 1e-8d (j: i32, z: f64) { narrow: f32 = f32 z; print ["", " ", "\n"] z, narrow; w: f64 = mul z, 10.0d; yield w }
    }"#;
    let (module, mut expected) = (ladera_ir::parse(ir).unwrap(), Vec::new());
    ladera_ir::interp::run(&module, module.find("main").unwrap(), &[], &mut expected).unwrap();
    let expected = String::from_utf8(expected).unwrap();
    let printed = run(&program(ir, &procedure(), Flavour::Portable), &[]).1;
    assert_eq!(printed.lines().count(), 2131);
    for (found, expected) in printed.lines().zip(expected.lines()) {
        assert_eq!(found, expected);
    }
}

#[test]
fn each_item_prints_whole_lines() {
    let ir = r#"
    fn greet() { print ["hello\n"] }
    fn main() {
        parallel 6000 (i: i32) {
            call greet
            print ["", ":"] i
            n: i32 = rem i, 4
            for n (j: i32) { x: f32 = f32 j; y: f32 = floor x; print [" ", ""] y }
            print ["\n"]
        }
    }"#;
    let line = |i: usize| format!("{i}:{}", [" 0.0", " 1.0", " 2.0"][..i % 4].concat());
    let mut expected: Vec<_> = (0..6000)
        .flat_map(|i| ["hello".to_owned(), line(i)])
        .collect();
    expected.sort_unstable();
    for flavour in FLAVOURS {
        let printed = run(&program(ir, &procedure(), flavour), &[]).1;
        let mut lines: Vec<_> = printed.lines().collect();
        lines.sort_unstable();
        assert!(lines == expected, "{flavour:?}");
    }
}
