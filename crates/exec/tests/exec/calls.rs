//! One kernel, written both in C and in the IR.

use ladera_codegen::{BuildOptions, Flavour, Product, Toolchain};
use ladera_exec::{NativeLibrary, Runner, call};

use crate::*;

const C: &str = r#"
#include <stdint.h>
typedef struct { float *start; int64_t length; } Floats;
typedef struct { _Bool seen; Floats samples; int cell[2]; } Probe;
typedef struct { Probe *start; int64_t length; } Probes;
typedef struct { int index; double weight; } Choice;
typedef struct { int work; float pair[2]; double weight; } Result;

__attribute__((visibility("default")))
const char *lm_entry(void **args, void *result, int32_t work, int32_t threads) {
    Choice *choice = args[0];
    float **table = *(float ***)args[1];
    Probes *probes = args[2];
    if (threads != 3) return "wrong threads";
    if (choice->index >= probes->length) return "index 2 is out of range for length 2";
    Probe *probe = &probes->start[choice->index];
    probe->seen = 1;
    probe->samples.start[1] = table[1][0];
    probe->cell[1] = probe->samples.length;
    *(int *)args[3] += work;
    *(Result *)result = (Result){work, {0, table[1][0]}, choice->weight};
    return 0;
}
"#;

const IR: &str = "
fn f(at: i32, weight: f64, table: f32[2, 1], seen: bool[?], samples: f32[?, ?], cells: i32[?, 2], count: i32[], pair: f32[2], work: i32) {
    n: i32 = length seen
    check at, n
    flag: bool[] = index seen, at
    store flag, true
    row: f32[1] = index table, 1
    entry: f32[] = index row, 0
    x: f32 = load entry
    own: f32[?] = index samples, at
    sample: f32[] = index own, 1
    store sample, x
    size: i32 = length own
    cell: i32[2] = index cells, at
    last: i32[] = index cell, 1
    store last, size
    accumulate count, work
    second: f32[] = index pair, 1
    store second, x
    yield work, weight
}";

fn check(runner: Runner) {
    let choice = class([("index", INT), ("weight", DOUBLE)]);
    let probe = class([
        ("seen", BOOL),
        ("samples", list(FLOAT)),
        ("cell", fixed(INT, 2)),
    ]);
    let signature = Signature {
        result: Some(class([
            ("work", INT),
            ("pair", fixed(FLOAT, 2)),
            ("weight", DOUBLE),
        ])),
        is_kernel: true,
        ..function(
            &[("choice", choice), ("table", fixed(fixed(FLOAT, 1), 2))],
            &[("probes", list(probe)), ("count", INT)],
        )
    };
    let run = |choice| {
        let probes =
            "probes=[{seen:false,samples:[],cell:[1,2]},{seen:false,samples:[4,5,6],cell:[7,8]}]";
        let arguments = parse_arguments(
            &signature,
            &[choice, "table=[[0.5],[1.5]]", probes, "count=100"],
        );
        shown(call(&signature, arguments.unwrap(), 9, runner))
    };
    assert_eq!(
        run("choice={index:1,weight:0.1}"),
        concat!(
            r#"{"return": {"work": 9, "pair": [0.0, 1.5], "weight": 0.1}, "probes": ["#,
            r#"{"seen": false, "samples": [], "cell": [1, 2]}, "#,
            r#"{"seen": true, "samples": [4.0, 1.5, 6.0], "cell": [7, 3]}], "count": 109}"#,
        )
    );
    assert!(run("choice={index:2,weight:0}").ends_with("index 2 is out of range for length 2"));
}

#[test]
fn the_interpreter_takes_leaves() {
    let module = &ladera_ir::parse(IR).unwrap();
    check(Runner::Interpreter {
        module,
        function: module.find("f").unwrap(),
    });
}

fn load(source: &str) -> Result<NativeLibrary, ladera_exec::LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let toolchain = Toolchain {
        compiler: None,
        cache_root: folder.path().to_owned(),
    };
    let built = toolchain.build(
        source,
        &BuildOptions {
            product: Product::SharedLibrary,
            flavour: Flavour::Portable,
            cpu: None,
        },
    );
    // SAFETY: the only entry is that of `C`, which is called with its own signature.
    unsafe { NativeLibrary::load(&built.unwrap().path) }
}

#[test]
fn native_code_takes_pointers_with_lengths() {
    check(Runner::Native {
        library: &load(C).unwrap(),
        threads: 3,
    });
}

#[test]
fn a_library_without_an_entry_is_an_error() {
    assert!(load("int nothing;").is_err_and(|error| error.to_string().contains("lm_entry")));
}
