//! `lsp-cli build` and `lsp-cli show`.

use std::process::{Command, Stdio};

use crate::support::{Project, finish};

const SHAPES: &str = include_str!("../abi/shapes.py");
const SQUARE: &str =
    "def square(x : In[float]) -> float:\n    return x * x\n\nd = rev_diff(square)\n";

/// Compiles with the host's own C compiler, and gives what the program prints.
fn run_c(project: &Project, args: &[&str]) -> String {
    let compiler = Command::new("cc")
        .current_dir(project.path())
        .args(["-o", "host"])
        .args(args)
        .output();
    let compiler = compiler.unwrap();
    assert!(
        compiler.status.success(),
        "{}",
        String::from_utf8_lossy(&compiler.stderr)
    );
    let host = Command::new(project.path().join("host"))
        .current_dir(project.path())
        .env("OMP_NUM_THREADS", "3")
        .output();
    String::from_utf8(host.unwrap().stdout).unwrap()
}

#[test]
fn a_c_host_calls_the_library_through_its_header() {
    let project = Project::new(&[
        ("shapes.py", SHAPES),
        ("host.c", include_str!("../abi/host.c")),
    ]);
    for target in ["c", "simd"] {
        let built = project.run(&[
            "build",
            "shapes.py",
            "-o",
            "libshapes.so",
            "--target",
            target,
        ]);
        assert!(
            built.status == 0 && built.stderr.contains("exported as `loma_floor`"),
            "{built:?}"
        );
        let printed = run_c(&project, &["-Wall", "-Werror", "host.c", "./libshapes.so"]);
        assert_eq!(printed, "0 failed\n", "on {target}");
    }
}

#[test]
fn a_static_library_links_as_its_note_says() {
    let project = Project::new(&[
        ("shapes.py", SHAPES),
        ("main.c", include_str!("../abi/host.c")),
    ]);
    let built = project.run(&[
        "build",
        "shapes.py",
        "-o",
        "libshapes.a",
        "--emit",
        "static",
        "--target",
        "c",
    ]);
    let (_, command) = built.stderr.split_once("link it as in `cc ").unwrap();
    let args: Vec<_> = command.trim_end_matches(['`', '\n']).split(' ').collect();
    assert_eq!(run_c(&project, &args), "0 failed\n");
}

#[test]
fn main_becomes_a_program() {
    let main = "def main(parts : In[int]) -> int:\n    return 100 / parts\n";
    let project = Project::new(&[
        ("share.py", main),
        ("f.py", SQUARE),
        ("share", ""),
        ("notes", "mine"),
    ]);
    let build = |file, output| project.run(&["build", file, "-o", output, "--emit", "exe"]);
    assert_eq!(build("share.py", "share").status, 0);
    let share = |word| {
        finish(
            Command::new(project.path().join("share"))
                .arg(word)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
            "",
        )
    };
    assert_eq!(share("parts=7").stdout, "14\n");
    let failed = share("parts=0");
    assert!(
        failed.status == 1 && failed.stderr.contains("share.py:2:"),
        "{failed:?}"
    );
    assert!(!project.path().join("share.h").exists());

    for (outcome, message) in [
        (build("f.py", "f"), "has no function `main`"),
        (build("share.py", "notes"), "is not a program"),
    ] {
        assert!(
            outcome.status == 2 && outcome.stderr.contains(message),
            "{outcome:?}"
        );
    }
}

#[test]
fn the_c_that_is_shown_stands_alone_and_keeps_odd_paths_as_text() {
    let name = "é \"%s\" ??) *\\.py";
    let main = "#include <stdio.h>\nint f(int);\nconst char *loma_last_error(void);\n\
                int main(void) { f(0); puts(loma_last_error()); }\n";
    let project = Project::new(&[
        (name, "def f(n : In[int]) -> int:\n    return 1 / n\n"),
        ("main.c", main),
    ]);
    project.write("f.c", project.run(&["show", name, "--as", "c"]).stdout);
    let printed = run_c(&project, &["main.c", "f.c", "-lm"]);
    assert_eq!(printed, format!("{name}:2:16: integer division by zero\n"));
}

#[test]
fn the_ir_of_a_derivative_is_shown() {
    let shown = Project::new(&[("f.py", SQUARE)]).run(&["show", "f.py", "d", "--as", "ir"]);
    expect_test::expect![[r#"
        fn d(v0: f32, v1: f32[], v2: f32) {
            v3: f32 = scale v0, v2
            v4: f32 = add v3, v3
            accumulate v1, v4
        }
    "#]]
    .assert_eq(&shown.stdout);
}

#[test]
fn a_reduction_stays_parallel_when_its_term_writes_other_variables() {
    let source = "\
def next(state: InOut[int]) -> float:
    state += 1
    return state
def f(n: int) -> float:
    total = 0.0
    for i in parallel(n):
        state = i
        total += sum(sin(i * j) for j in range(n)) + next(state)
    return total
";
    let shown = Project::new(&[("f.loma", source)]).run(&["show", "f.loma", "f", "--as", "ir"]);
    assert!(shown.stdout.contains("parallel "), "{shown:?}");
}

#[test]
fn a_negative_size_from_the_host_is_an_error() {
    let main = "#include <stdio.h>\n#include \"libf.h\"\n\
                int main(void) { float a[1] = {0}; f(a, a, -1); puts(loma_last_error()); }\n";
    let source = "def f[N: Size](a: Vec[N]) -> Vec[N]:\n    return a * 2\n";
    let project = Project::new(&[("f.loma", source), ("main.c", main)]);
    project.run(&["build", "f.loma", "-o", "libf.so"]);
    let printed = run_c(&project, &["main.c", "./libf.so"]);
    assert_eq!(
        printed,
        "f.loma:1:5: the size `N` is -1, which is negative\n"
    );
}

#[test]
fn a_failed_build_leaves_every_file_alone() {
    let project = Project::new(&[
        ("f.py", SQUARE),
        ("bad.py", "def f(:\n"),
        ("f.so", "old"),
        ("notes.txt", "mine"),
    ]);
    for (args, status, message) in [
        (&["bad.py", "-o", "f.so"][..], 1, "syntax-error"),
        (&["f.py", "-o", "f.py"], 2, "is no name for a library"),
        (&["f.py", "-o", "notes.txt"], 2, "is not a library"),
        (
            &["f.py", "-o", "f.so", "--target", "interp"],
            2,
            "has no native code",
        ),
        (
            &["f.py", "-o", "f.so", "--cpu", "abacus"],
            2,
            "does not know the CPU `abacus`",
        ),
    ] {
        let outcome = project.run(&[&["build"], args].concat());
        assert!(
            outcome.status == status && outcome.stderr.contains(message),
            "{outcome:?}"
        );
    }
    let read = |name| std::fs::read_to_string(project.path().join(name)).unwrap();
    assert_eq!(
        [read("f.py"), read("f.so"), read("notes.txt")],
        [SQUARE, "old", "mine"]
    );
}
