//! The IR's doubles and stored bools, which classic loma cannot spell, on every target.

use ladera_codegen::{BuildOptions, Flavour, Toolchain, entry_source};
use ladera_exec::{NativeLibrary, Runner, call};

use crate::*;

const IR: &str = "
fn f(x: f64[?], total: f64[], positive: bool[?], pairs: f64[2], work: i32) {
    parallel work (item: i32) {
        cell: f64[] = index x, item; value: f64 = load cell
        is_positive: bool = lt 0.0d, value
        flag: bool[] = index positive, item; store flag, is_positive
        term: f64 = if is_positive { root: f64 = sqrt value; yield root } {
            narrow: f32 = f32 value; wide: f64 = f64 narrow; square: f64 = scale wide, value; yield square
        }
        accumulate total, term
        side: i32 = i32 is_positive; pair: f64[] = index pairs, side; accumulate pair, value
    }
}";

#[test]
fn all_targets_agree() {
    let module = ladera_ir::parse(IR).unwrap();
    let id = module.find("f").unwrap();
    let outputs = [
        ("total", DOUBLE),
        ("positive", list(BOOL)),
        ("pairs", fixed(DOUBLE, 2)),
    ];
    let signature = Signature {
        is_kernel: true,
        ..function(&[("x", list(DOUBLE))], &outputs)
    };
    let run = |runner: Runner| {
        let words = [
            "x=[4,-3,0.25,-1,9]",
            "total=1e10",
            "positive=[false,true,false,true,false]",
        ];
        shown(call(
            &signature,
            parse_arguments(&signature, &words).unwrap(),
            5,
            runner,
        ))
    };
    let expected = r#"{"total": 10000000015.5, "positive": [true, false, true, false, true], "pairs": [-4.0, 13.25]}"#;
    assert_eq!(
        run(Runner::Interpreter {
            module: &module,
            function: id
        }),
        expected
    );

    let toolchain = Toolchain {
        cache_root: env!("CARGO_TARGET_TMPDIR").into(),
        ..Toolchain::from_env()
    };
    for flavour in [Flavour::Portable, Flavour::Vectorised] {
        let source = entry_source(&module, &signature, id, flavour);
        let built = toolchain
            .build(&source.text, &BuildOptions { flavour, cpu: None })
            .unwrap();
        // SAFETY: it was generated for this signature.
        let library = unsafe { NativeLibrary::load(&built.path) }.unwrap();
        assert_eq!(
            run(Runner::Native {
                library: &library,
                threads: 0
            }),
            expected,
            "{flavour:?}"
        );
    }
}
