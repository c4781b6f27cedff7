//! `lsp-cli run`. What programs compute is tested in `tests/conformance`.

use crate::support::{Outcome, Project, cli, deepest_program, finish};

const PROGRAM: &str = "\
def pick(v : In[Array[float]], k : In[int]) -> float:
    return v[k]

@simd
def count(total : Out[int]):
    atomic_add(total, thread_id())

d_pick = rev_diff(pick)
";

fn run_in(project: &Project, words: &str, environment: &[(&str, &str)]) -> Outcome {
    let mut command = cli();
    command
        .current_dir(project.path())
        .envs(environment.iter().copied());
    finish(command.arg("run").args(words.split(' ')), "")
}

fn run(program: &str, words: &str) -> Outcome {
    run_in(&Project::new(&[("f.py", program)]), words, &[])
}

#[test]
fn bad_input_names_its_cause_and_sets_the_status() {
    for (words, status, message) in [
        ("g.py pick", 2, "cannot read g.py"),
        ("f.py pik", 2, "has no function `pik`; did you mean `pick`?"),
        ("f.py pick v=[1]", 2, "`k`"),
        ("f.py pick v=[1] k=0.5", 2, "`k`"),
        ("f.py pick v=[1] k=0 --work 3", 2, "takes no `--work`"),
        ("f.py count", 2, "`--work N`"),
        ("f.py count --work -1", 2, "--work"),
        (
            "f.py pick v=[1,2] k=2",
            1,
            "f.py:2:14: index 2 is out of range for length 2",
        ),
        (
            "f.py pick v=[1,2] k=-1 --target interp",
            1,
            "f.py:2:14: index -1 is out of range for length 2",
        ),
        (
            "f.py d_pick v=[1,2] _dv=[0] k=1 _dreturn=1",
            1,
            "f.py:2:14: index 1 is out of range for length 1",
        ),
    ] {
        let outcome = run(PROGRAM, words);
        let is_named = outcome.stderr.contains(message) && outcome.stdout.is_empty();
        assert!(outcome.status == status && is_named, "{words}: {outcome:?}");
    }
}

#[test]
fn a_file_with_errors_is_not_run() {
    let outcome = run("def f() -> int:\n    return x\n", "f.py f");
    assert!(
        outcome.status == 1 && outcome.stderr.contains("undeclared-variable"),
        "{outcome:?}"
    );
}

#[test]
fn every_item_runs_once_on_any_number_of_threads() {
    let sum = (0..1_000_003i32).fold(0, i32::wrapping_add);
    for threads in [1, 2, 7] {
        let outcome = run(
            PROGRAM,
            &format!("f.py count --work 1000003 --threads {threads}"),
        );
        assert_eq!(outcome.json()["total"], sum);
    }
}

#[test]
fn only_the_interpreter_runs_without_a_compiler() {
    let (project, missing) = (
        Project::new(&[("f.py", PROGRAM)]),
        [("CC", "no-such-compiler")],
    );
    let native = run_in(&project, "f.py count --work 4", &missing);
    assert!(
        native.status == 2 && native.stderr.contains("`no-such-compiler`"),
        "{native:?}"
    );
    assert_eq!(
        run_in(&project, "f.py count --work 4 --target interp", &missing).json()["total"],
        6
    );
}

#[cfg(unix)]
#[test]
fn a_compiler_without_openmp_gives_one_thread_and_a_warning_even_from_the_cache() {
    use std::os::unix::fs::PermissionsExt;
    let script =
        "#!/bin/sh\necho >> calls\ncase \"$*\" in *-fopenmp*) exit 1;; esac\nexec cc \"$@\"\n";
    let project = Project::new(&[("f.py", PROGRAM)]);
    let (compiler, calls) = (
        project.path().join("plain-cc"),
        project.path().join("calls"),
    );
    project.write(
        "plain-cc",
        script.replace("calls", &format!("'{}'", calls.display())),
    );
    std::fs::set_permissions(&compiler, PermissionsExt::from_mode(0o755)).unwrap();
    let calls_after_a_run = || {
        let outcome = run_in(
            &project,
            "f.py count --work 100",
            &[("CC", compiler.to_str().unwrap())],
        );
        assert!(
            outcome.stderr.contains("no OpenMP") && outcome.json()["total"] == 4950,
            "{outcome:?}"
        );
        std::fs::read(&calls).unwrap().len()
    };
    assert_eq!(calls_after_a_run(), calls_after_a_run());
}

#[test]
fn the_deepest_nesting_is_differentiated() {
    let program = deepest_program() + "d = rev_diff(f)\n";
    let outcome = run(&program, "f.py d x=0.5 y=1 --target interp");
    assert_eq!(outcome.json()["_dx"], 0.0);
}

#[test]
fn callees_are_not_specialised_on_every_subset_of_their_arguments() {
    let names = |range: std::ops::Range<usize>, after: &str, between: &str| {
        range
            .map(|k| format!("a{k}{after}"))
            .collect::<Vec<_>>()
            .join(between)
    };
    let (params, shifted) = (names(0..24, " : In[float]", ", "), names(1..24, "", ", "));
    let mut program = format!(
        "def f0({params}) -> float:\n    return {}\n",
        names(0..24, "", " * ")
    );
    for k in 0..48 {
        program += &format!(
            "def f{}({params}) -> float:\n    if a0 > 0.0:\n        return f{k}({shifted}, a0)\n    \
             else:\n        return f{k}({shifted}, 0.5)\n",
            k + 1
        );
    }
    let all = ["x"; 24].join(", ");
    program += &format!("def f(x : In[float]) -> float:\n    return f48({all})\nd = rev_diff(f)\n");
    assert_eq!(
        run(&program, "f.py d x=1 _dreturn=1 --target interp").json()["_dx"],
        24.0
    );
}

#[test]
fn a_very_long_body_is_compiled_in_pieces() {
    let step = |k: usize| format!("    pair[n] = pair[n] + v[{}]\n    s = s + x\n", k % 3);
    let steps: String = (0..1200).map(step).collect();
    let program = format!(
        "def f(x : In[float], n : In[int], v : In[Array[float]]) -> float:\n    \
         pair : Array[float, 2]\n    s : float\n{steps}    return pair[1] * s\nd = rev_diff(f)\n"
    );
    let project = Project::new(&[("f.py", &program)]);
    assert!(
        project
            .run(&["show", "f.py", "f", "--as", "ir"])
            .stdout
            .contains("fn f.part")
    );
    let found = run_in(
        &project,
        "f.py d x=0.5 n=1 v=[1,2,3] _dreturn=1 --target interp",
        &[],
    )
    .json();
    assert_eq!(
        (&found["_dx"], &found["_dv"][2]),
        (&2_880_000.0.into(), &240_000.0.into())
    );
}

#[test]
fn a_tree_of_calls_is_not_expanded() {
    let level = |k: usize| {
        let next = k + 1;
        format!(
            "def f{k}(x : In[float]) -> float:\n    if x > 0.0:\n        return f{next}(-x)\n    \
             else:\n        return 1.01 * f{next}(x - 1.0)\n"
        )
    };
    let mut program: String = (0..60).map(level).collect();
    program += "def f60(x : In[float]) -> float:\n    return x\nd = rev_diff(f0)\n";
    let slope = run(&program, "f.py d x=0.5 _dreturn=1 --target interp").json()["_dx"].as_f64();
    assert!(
        (slope.unwrap() + 1.01f64.powi(59)).abs() < 1e-4,
        "{slope:?}"
    );
}
