//! `lsp-cli check`

use expect_test::expect;
use serde_json::json;

use crate::support::{Outcome, Project, cli, deepest_program, finish};

const CLEAN: &str = "def f(x : In[float]) -> float:\n    return x\n";
const BROKEN: &str = "def f(größe : In[float]) -> float:\n    return größe * grösse.x + f()\n";
const WARNED: &str = "def f(x : In[float]) -> int:\n    return x\n";

fn reported_files(outcome: &Outcome) -> Vec<String> {
    outcome
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["file"].as_str().unwrap().into())
        .collect()
}

#[test]
fn shows_the_place_the_related_place_and_the_repair() {
    let source = "class P:\n    mass : float\n\ndef f(p : In[P]) -> float:\n    return p.mas\n";
    let outcome = Project::new(&[("a.py", source)]).run(&["check", "a.py"]);
    assert_eq!(outcome.status, 1);
    expect![[r#"
        error[struct-member-not-found]: `P` has no field `mas`
         --> a.py:5:14
          |
        1 | class P:
          |       - `P` is defined here
        ...
        5 |     return p.mas
          |              ^^^
          |
        help: did you mean `mass`?
          |
        5 |     return p.mass
          |                 +

        Checked 1 file: 1 error, 0 warnings
    "#]]
    .assert_eq(&outcome.stdout);
}

#[test]
fn json_columns_count_characters() {
    let source = "def f(é : In[float]):\n    é = é + é[0]\n";
    let outcome = finish(cli().args(["check", "-", "--format", "json"]), source);
    let related = json!({"file": "<stdin>", "line": 1, "column": 7, "end_line": 1, "end_column": 8, "message": "`é` is declared as `float`"});
    let expected = json!([{
        "file": "<stdin>", "line": 2, "column": 13, "end_line": 2, "end_column": 14, "severity": "error",
        "code": "array-access-type-mismatch", "message": "only an array can be indexed, but this is `float`", "related": [related],
    }]);
    assert_eq!((outcome.status, outcome.json()), (1, expected));
}

#[test]
fn a_byte_order_mark_and_line_endings_change_nothing() {
    for format in ["human", "json"] {
        let check = |text: &str| {
            Project::new(&[("a.py", text)])
                .run(&["check", "a.py", "--format", format])
                .stdout
        };
        for ending in ["\r\n", "\r"] {
            assert_eq!(
                check(&format!("\u{feff}{}", BROKEN.replace('\n', ending))),
                check(BROKEN)
            );
        }
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let project = Project::new(&[("warned.py", WARNED), ("clean.py", CLEAN), ("empty.py", "")]);
    assert_eq!(project.run(&["check", "warned.py"]).status, 0);
    assert_eq!(
        project
            .run(&["check", "warned.py", "--deny-warnings"])
            .status,
        1
    );
    assert_eq!(
        project
            .run(&["check", "clean.py", "empty.py", "--deny-warnings"])
            .status,
        0
    );
}

#[test]
fn a_folder_means_its_loma_files_in_order() {
    let names = [
        "z.loma",
        "a/loma_code/deep/b.py",
        "a/loma_code/a.py",
        "host.py",
        "out/c.loma",
        "a/loma_code/notes.txt",
    ];
    let project = Project::new(&names.map(|name| (name, WARNED)));
    project.write(".gitignore", "out/\n");
    let check = |paths: &[&str]| {
        reported_files(&project.run(&[&["check", "--format", "json"], paths].concat()))
    };
    assert_eq!(
        check(&[]),
        ["a/loma_code/a.py", "a/loma_code/deep/b.py", "z.loma"]
    );
    assert_eq!(
        check(&["host.py", "a/loma_code/deep", "./host.py"]),
        ["host.py", "a/loma_code/deep/b.py"]
    );
    let inside = finish(
        cli()
            .current_dir(project.path().join("a/loma_code/deep"))
            .args(["check", "--format", "json"]),
        "",
    );
    assert_eq!(reported_files(&inside), ["b.py"]);
}

#[test]
fn unreadable_input_is_named_and_the_rest_is_checked() {
    let project = Project::new(&[("warned.py", WARNED)]);
    project.write("latin1.py", b"\n# caf\xe9\n");
    let outcome = project.run(&[
        "check",
        "missing.py",
        "latin1.py",
        "warned.py",
        "--format",
        "json",
    ]);
    assert_eq!(
        (outcome.status, reported_files(&outcome)),
        (2, vec!["warned.py".into()])
    );
    assert!(
        outcome.stderr.contains("cannot read missing.py"),
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("latin1.py: line 2 is not UTF-8"),
        "{outcome:?}"
    );

    let outcome = project.run(&["check"]);
    assert!(
        outcome.status == 2 && outcome.stderr.contains("no loma file in ."),
        "{outcome:?}"
    );
}

#[test]
fn a_huge_file_is_refused() {
    let project = Project::new(&[]);
    std::fs::File::create(project.path().join("huge.py"))
        .unwrap()
        .set_len((64 << 20) + 1)
        .unwrap();
    let outcome = project.run(&["check", "huge.py"]);
    assert!(
        outcome.status == 1 && outcome.stdout.contains("error[limit-exceeded]"),
        "{outcome:?}"
    );
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let outcome = Project::new(&[("deep.loma", &deepest_program())]).run(&["check"]);
    assert_eq!(outcome.status, 0, "{outcome:?}");
}

#[test]
fn a_very_long_line_is_not_quoted() {
    let source = format!("def f(x : In[float]):\n    x = {}y\n", "x + ".repeat(1000));
    expect![[r#"
        error[undeclared-variable]: there is no variable `y`
        --> <stdin>:2:4009

        Checked 1 file: 1 error, 0 warnings
    "#]]
    .assert_eq(&finish(cli().args(["check", "-"]), &source).stdout);
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = finish(cli().args(["check", "-"]).stdout(writer), BROKEN);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (1, ""));
}

#[test]
fn a_zero_gradient_shows_where_the_slope_is_lost() {
    let program = "\
def cell(t : In[float]) -> int:
    return float2int(t * 4.0)
def f(x : In[float], y : In[float], a : In[Array[float]]) -> float:
    wide : float = 2.0 * x
    return a[cell(wide)] * (y > 0.0)
d_f = rev_diff(f)
";
    let found = Project::new(&[("a.py", program)])
        .run(&["check", "a.py", "--format", "json"])
        .json();
    let note = |note: &serde_json::Value| {
        format!("{}: {}", note["line"], note["message"].as_str().unwrap())
    };
    assert_eq!(
        Vec::from_iter(found[0]["related"].as_array().unwrap().iter().map(note)),
        [
            "3: the parameter is declared here",
            "4: `x` flows into `wide` here",
            "5: `x` is passed to `cell` here",
            "2: `x` reaches the result only through `float2int` here",
            "5: `y` reaches the result only through a comparison here",
        ]
    );
}
