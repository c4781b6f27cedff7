//! Imports, on the command line.

use expect_test::expect;

use crate::support::{Outcome, Project, Watching, cli, finish};

const SHAPES: &str = "def area(r: float) -> float:\n    return pi * r * r\n";
const BROKEN: &str = "def area(r: float) -> float:\n    return tau * r\n";
const MAIN: &str = "from shapes import area\n\ndef f(r: float) -> float:\n    return area(r)\n";

fn lines(outcome: &Outcome) -> String {
    let line = |it: &serde_json::Value| {
        let [file, code, message] =
            ["file", "code", "message"].map(|key| it[key].as_str().unwrap());
        format!(
            "{file}:{} {code}: {}\n",
            it["line"],
            message.replace('\n', " | ")
        )
    };
    outcome
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn check(project: &Project, path: &str) -> String {
    lines(&project.run(&["check", "--format", "json", path]))
}

#[test]
fn a_module_is_beside_the_file_or_else_under_a_root() {
    let project = Project::new(&[
        ("loma.toml", "roots = ['lib']"),
        ("lib/shapes.loma", "OTHER = 1\n"),
        ("lib/deep/units.loma", "\u{feff}METRE = 1.0\r\n"),
        ("app/shapes.loma", SHAPES),
        (
            "app/main.loma",
            &format!("from deep.units import METRE\n{MAIN}"),
        ),
    ]);
    assert_eq!(check(&project, "app/main.loma"), "");
    assert_eq!(check(&project, "."), "");
}

#[test]
fn an_import_that_fails_names_the_cause_once() {
    let project = Project::new(&[
        (
            "main.loma",
            "import shaeps\nimport latin\nfrom shapes import aera\nimport a\nX = shaeps.area(aera(latin.y))\n",
        ),
        ("shapes.loma", SHAPES),
        ("a.loma", "import b\n"),
        ("b.loma", "import a\n"),
    ]);
    project.write("latin.loma", b"# caf\xe9\n");
    expect![[r#"
        a.loma:1 import-cycle: this import leads back to this file: a -> b -> a | help: move what these modules share into one that imports none of them
        b.loma:1 import-cycle: this import leads back to this file: b -> a -> b | help: move what these modules share into one that imports none of them
        main.loma:1 module-not-found: there is no module `shaeps`: no `shaeps.loma` is beside this file or in the standard library | help: did you mean `shapes`?
        main.loma:2 module-not-found: cannot use the module `latin`: cannot read the file: line 1 is not UTF-8; save the file in that encoding
        main.loma:3 import-not-found: `shapes.loma` defines no `aera` | help: did you mean `area`?
    "#]].assert_eq(&check(&project, "."));
}

#[test]
fn a_broken_module_is_blamed_on_the_import_only_if_it_is_not_checked_itself() {
    let project = Project::new(&[
        ("shapes.loma", BROKEN),
        ("main.loma", MAIN),
        ("top.loma", "import main\n"),
    ]);
    let all = [".", "main.loma", "top.loma"].map(|path| check(&project, path));
    expect![[r#"
        shapes.loma:2 undeclared-variable: there is no variable `tau`

        main.loma:1 module-has-errors: the module `shapes` has errors

        top.loma:1 module-has-errors: the module `main` needs `shapes.loma`, which has errors
    "#]]
    .assert_eq(&all.join("\n"));
    for command in [
        &["run", "top.loma", "f"][..],
        &["show", "top.loma", "--as", "ir"],
        &["build", "top.loma", "-o", "top.so"],
    ] {
        let outcome = project.run(command);
        assert_eq!(outcome.status, 1);
        assert!(
            outcome.stderr.ends_with("error: shapes.loma has 1 error\n"),
            "{outcome:?}"
        );
    }
}

#[test]
fn every_format_shows_a_place_in_another_file() {
    let project = Project::new(&[("shapes.loma", BROKEN), ("main.loma", MAIN)]);
    let report = |format| project.run(&["check", "main.loma", "--format", format]);
    expect![[r#"
        error[module-has-errors]: the module `shapes` has errors
         --> main.loma:1:6
          |
        1 | from shapes import area
          |      ^^^^^^
          |
         ::: shapes.loma:2:12
          |
        2 |     return tau * r
          |            --- there is no variable `tau`

        Checked 1 file: 1 error, 0 warnings
    "#]]
    .assert_eq(&report("human").stdout);
    assert!(report("github").stdout.contains("%0Ashapes.loma:2:12: "));
    let related = &report("json").json()[0]["related"][0];
    assert_eq!(
        (&related["file"], &related["line"]),
        (&"shapes.loma".into(), &2.into())
    );
    let log = report("sarif").json();
    let place = &log["runs"][0]["results"][0]["relatedLocations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "shapes.loma");
    assert_eq!(place["region"]["startLine"], 2);
}

#[test]
fn standard_input_imports_from_where_its_name_says() {
    let project = Project::new(&[("lib/shapes.loma", SHAPES)]);
    let status = |folder: &str, option: &str| {
        let mut command = cli();
        command.current_dir(project.path().join(folder));
        finish(command.args(["check", "-", option]), MAIN).status
    };
    assert_eq!(status("", "--stdin-filename=lib/new.loma"), 0);
    assert_eq!(status("lib", "--dialect=full"), 0);
    assert_eq!(status("", "--dialect=full"), 1);
}

#[test]
fn fix_knows_the_imports_and_changes_only_the_named_files() {
    let slip = SHAPES.replace("pi * r", "pi * R");
    let main =
        MAIN.replace("area(r)", "area(R)") + "def g(r: float) -> float:\n    return area(R, r)\n";
    let project = Project::new(&[("shapes.loma", &slip), ("main.loma", &main)]);
    let text = |name| std::fs::read_to_string(project.path().join(name)).unwrap();
    assert_eq!(project.run(&["check", "--fix", "main.loma"]).status, 1);
    assert_eq!(text("main.loma"), main.replace("area(R)", "area(r)"));
    assert_eq!(text("shapes.loma"), slip);
    project.run(&["check", "--fix"]);
    assert_eq!(text("shapes.loma"), SHAPES);
}

#[test]
fn watch_follows_modules_that_it_was_not_given() {
    let project = Project::new(&[
        ("loma.toml", "roots = ['lib']"),
        ("lib/other.loma", ""),
        ("app/main.loma", MAIN),
    ]);
    let watching = Watching::start(&project, "app/main.loma");
    watching.wait_for("1 file: 1 error, 0 warnings");
    project.write("lib/shapes.loma", SHAPES);
    watching.wait_for("1 file: 0 errors, 0 warnings");
    project.write("lib/shapes.loma", BROKEN);
    watching.wait_for("1 file: 1 error, 0 warnings");
    project.write("app/shapes.loma", SHAPES);
    watching.wait_for("1 file: 0 errors, 0 warnings");
}

#[test]
fn a_type_is_inferred_through_a_long_chain_of_modules() {
    let project = Project::new(&[("m0.loma", "def f(x: float):\n    return x\n")]);
    for n in 1..=600 {
        project.write(
            &format!("m{n}.loma"),
            format!(
                "import m{} as m\ndef f(x: float):\n    return m.f(x)\n",
                n - 1
            ),
        );
    }
    project.write(
        "main.loma",
        "from m600 import f\ndef g() -> int:\n    return f(1.0)\n",
    );
    assert!(check(&project, "main.loma").starts_with("main.loma:3 implicit-narrowing"));
}
