//! `lsp-cli check` with loma.toml, the formats for CI, `--fix` and `--watch`.

use std::fs;

use expect_test::expect;
use serde_json::json;

use crate::support::{Project, Watching, cli, finish};

const CLEAN: &str = "def f(x : In[float]) -> float:\n    return x\n";
const WARNED: &str = "def f(x : In[float]) -> int:\n    return x\n";
const UNUSED: &str = "def f():\n    x : int = 1\n";
const MISSPELT: &str =
    "class P:\n    mass : float\n\ndef f(é : In[P]) -> float:\n    return é.mas\n";

#[test]
fn loma_toml_selects_files_and_sets_levels() {
    let project = Project::new(&[
        (
            "loma.toml",
            "include = ['k']\nexclude = ['old']\n[lints]\nimplicit-narrowing = 'error'",
        ),
        ("k/a.py", WARNED),
        ("old/b.loma", WARNED),
        ("quiet/loma.toml", "lints.unused-variable = 'allow'"),
        ("quiet/c.loma", UNUSED),
        ("host.py", "import os\nfor"),
    ]);
    let summary = |paths: &[&str]| {
        let outcome = project.run(&[&["check"], paths].concat());
        (
            outcome.status,
            outcome.stdout.lines().last().unwrap_or_default().to_owned(),
        )
    };
    assert_eq!(
        summary(&[]),
        (1, "Checked 2 files: 1 error, 0 warnings".into())
    );
    let one_error = (1, "Checked 1 file: 1 error, 0 warnings".into());
    assert_eq!(summary(&["old/b.loma", "--target", "interp"]), one_error);
    assert_eq!(
        summary(&["--only-selected", "host.py", "old/b.loma", "k/a.py"]),
        one_error
    );
    assert_eq!(summary(&["--only-selected", "host.py"]), (0, String::new()));
}

#[test]
fn the_dialect_comes_from_the_option_then_loma_toml_then_the_extension() {
    let source = "def f(n : Out[int]):\n    n += 1\n";
    let project = Project::new(&[
        ("a.py", source),
        ("p/a.loma", source),
        ("p/loma.toml", "dialect = 'classic'"),
    ]);
    let is_classic = |args: &[&str]| {
        let outcome = project.run(args);
        (outcome.stdout + &outcome.stderr).contains("is not part of classic loma")
    };
    assert!(is_classic(&["check", "a.py"]));
    assert!(!is_classic(&["check", "a.py", "--dialect", "full"]));
    assert!(is_classic(&["check", "p"]));
    assert!(is_classic(&["run", "p/a.loma", "f"]));
    assert!(!is_classic(&["check", "p", "--dialect", "full"]));
}

#[test]
fn a_broken_loma_toml_is_named_once_and_stops_only_its_own_files() {
    let project = Project::new(&["a.loma", "p/b.loma", "p/q/c.loma"].map(|name| (name, CLEAN)));
    project.write("p/loma.toml", "\ndialekt = 'full'");
    let outcome = project.run(&["check"]);
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (2, 1));
    assert!(
        outcome
            .stderr
            .contains("loma.toml:2:1: unknown key `dialekt`")
    );
    assert!(outcome.stdout.starts_with("Checked 1 file"));
    assert_eq!(project.run(&["run", "p/b.loma", "f", "x=1"]).status, 2);

    let mut command = cli();
    command
        .current_dir(project.path())
        .env_remove("GITHUB_WORKSPACE");
    let annotated = finish(command.args(["check", "--format", "github"]), "").stdout;
    let place = "::error file=p/loma.toml,line=2,endLine=2,col=1,endColumn=8,";
    assert_eq!(annotated.matches(place).count(), 1, "{annotated}");
}

#[cfg(unix)]
#[test]
fn github_annotations_are_escaped_and_count_from_the_workspace() {
    let project = Project::new(&[("src/a,b:\n::c%.loma", MISSPELT), ("src/w.py", WARNED)]);
    let args = [
        "check",
        ".",
        "w.py",
        "no\n::file",
        "--format",
        "github",
        "--dialect",
        "classic",
    ];
    let mut command = cli();
    command.current_dir(project.path().join("src")).args(args);
    let outcome = finish(command.env("GITHUB_WORKSPACE", project.path()), "");
    assert_eq!(outcome.status, 2);
    expect![[r#"
        ::error file=src/a%2Cb%3A%0A%3A%3Ac%25.loma,line=5,endLine=5,col=14,endColumn=17,title=struct-member-not-found::src/a,b:%0A::c%25.loma:5:14: `P` has no field `mas`%0Ahelp: did you mean `mass`?
        ::warning file=src/w.py,line=2,endLine=2,col=12,endColumn=13,title=implicit-narrowing::src/w.py:2:12: this `float` becomes an `int`, and loses its fraction%0Ahelp: if that is meant, say so
        Checked 2 files: 1 error, 1 warning
        ::error::cannot read no%0A::file: No such file or directory (os error 2)
        error: not every file could be checked
    "#]].assert_eq(&(outcome.stdout + &outcome.stderr));
}

#[test]
fn sarif_has_the_rule_the_places_and_the_fix() {
    let project = Project::new(&[("my code/é#1.py", MISSPELT), ("clean.py", CLEAN)]);
    let outcome = project.run(&["check", "my code/é#1.py", "{gone}", "--format", "sarif"]);
    let run = &outcome.json()["runs"][0];
    let result = &run["results"][0];
    let region = json!({"startLine": 5, "startColumn": 14, "endLine": 5, "endColumn": 17});
    let place = json!({"artifactLocation": {"uri": "my%20code/%C3%A9%231.py"}, "region": region});
    assert_eq!(result["locations"], json!([{"physicalLocation": place}]));
    assert_eq!(
        result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"],
        1
    );
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"],
        json!([{"deletedRegion": region, "insertedContent": {"text": "mass"}}])
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
    let invocation = &run["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert!(invocation.to_string().contains("cannot read {{gone}}"));

    let clean = project.run(&["check", "clean.py", "--format", "sarif"]);
    assert_eq!(
        (clean.status, &clean.json()["runs"][0]["results"]),
        (0, &json!([]))
    );
}

#[test]
fn fix_goes_on_until_only_guesses_are_left() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let before = "def f(speed : In[float]) -> float\n    if speed > 0.0:\n        y : float = Speed\n    return tan(speed)\n";
    let project = Project::new(&[("a.py", &saved(before))]);
    let outcome = project.run(&["check", "a.py", "--fix"]);
    let after = fs::read_to_string(project.path().join("a.py")).unwrap();
    let plain = after[3..].replace("\r\n", "\n");
    assert_eq!((outcome.status, &after), (1, &saved(&plain)));
    expect![[r#"
        def f(speed : In[float]) -> float:
            y : float
            if speed > 0.0:
                y = speed
            return tan(speed)
        Checked 1 file: 1 error, 0 warnings left after 3 repairs"#]]
    .assert_eq(&(plain + outcome.stdout.lines().last().unwrap()));
    expect![[r#"
        a.py:1:34: fixed: Add `:`
        a.py:2:5: fixed: Declare it before the outermost `if` or `while`, and only assign to it here
        a.py:4:13: fixed: Change to `speed`
    "#]]
    .assert_eq(&outcome.stderr);

    let again = project.run(&["check", "a.py", "--fix"]);
    assert_eq!(again.stdout, project.run(&["check", "a.py"]).stdout);
    assert_eq!(project.run(&["check", "-", "--fix"]).status, 2);
}

#[test]
fn watch_follows_files_folders_and_settings() {
    let project = Project::new(&[("src/a.loma", CLEAN)]);
    let watching = Watching::start(&project, "src");
    let wait_for = |summary| watching.wait_for(summary);
    wait_for("1 file: 0 errors, 0 warnings");
    project.write("src/a.loma", UNUSED);
    wait_for("1 file: 0 errors, 1 warning");
    project.write("src/new/loma_code/b.py", UNUSED);
    wait_for("2 files: 0 errors, 2 warnings");
    project.write("loma.toml", "lints.unused-variable = 'error'");
    wait_for("2 files: 2 errors, 0 warnings");
    fs::remove_dir_all(project.path().join("src/new")).unwrap();
    wait_for("1 file: 1 error, 0 warnings");
    fs::remove_dir_all(project.path().join("src")).unwrap();
    project.write("src/c.loma", CLEAN);
    wait_for("1 file: 0 errors, 0 warnings");
}

#[test]
fn an_ignore_comment_may_have_spaces() {
    let source = "def f():\n    x : int  # loma: ignore [ unused-variable ]\n";
    let outcome = Project::new(&[("a.loma", source)]).run(&["check", "--deny-warnings"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stdout);
}
