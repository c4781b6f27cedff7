//! Files that import one another.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::editor::{Editor, at};
use super::workspace::{PUBLISH, expect_pushed, pull_all, start, uri};
use crate::support::Project;

const SHAPES: &str = "def area(r: float):\n    return pi * r * r\n";
const BROKEN: &str = "def area(r: float):\n    return tau * r\n";
const RENAMED: &str = "def surface(r: float):\n    return pi * r * r\n";
const MAIN: &str = "from shapes import area\ndef f(r: float) -> float:\n    return area(r)\n";

fn set_text(editor: &mut Editor, uri: &str, text: &str) {
    let params =
        json!({"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": text}]});
    editor.notify("textDocument/didChange", params);
}

fn tell_of(editor: &mut Editor, uri: &str) {
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": uri, "type": 2}]}),
    );
}

/// `file:line code related-file:line`
fn served(editor: &mut Editor) -> BTreeSet<String> {
    let place = |uri: &Value, range: &Value| {
        let name = uri.as_str().unwrap().rsplit('/').next().unwrap();
        format!("{name}:{}", range["start"]["line"].as_u64().unwrap() + 1)
    };
    let mut all = BTreeSet::new();
    for file in pull_all(editor, json!([])) {
        for it in file["items"].as_array().unwrap() {
            let related = it["relatedInformation"].as_array().into_iter().flatten();
            let related = related.map(|it| {
                format!(
                    " {}",
                    place(&it["location"]["uri"], &it["location"]["range"])
                )
            });
            all.insert(format!(
                "{} {}{}",
                place(&file["uri"], &it["range"]),
                it["code"],
                String::from_iter(related)
            ));
        }
    }
    all
}

/// As [`served`].
fn checked(project: &Project) -> BTreeSet<String> {
    let place = |it: &Value| {
        format!(
            "{}:{}",
            it["file"].as_str().unwrap().rsplit('/').next().unwrap(),
            it["line"]
        )
    };
    let describe = |it: &Value| {
        let related = it["related"].as_array().into_iter().flatten();
        format!(
            "{} {}{}",
            place(it),
            it["code"],
            String::from_iter(related.map(|it| format!(" {}", place(it))))
        )
    };
    let report = project.run(&["check", "--format", "json"]).json();
    report.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn an_edit_reaches_open_and_closed_importers_until_it_is_discarded() {
    let project = Project::new(&[
        ("shapes.loma", SHAPES),
        ("open.loma", MAIN),
        ("closed.loma", MAIN),
    ]);
    let [shapes, open, closed] =
        ["shapes.loma", "open.loma", "closed.loma"].map(|it| uri(&project, it));
    let mut editor = start(&project, json!({}));
    editor.open(&open, "loma", MAIN);
    expect_pushed(&mut editor, &open, &[]);
    editor.open(&shapes, "loma", SHAPES);
    set_text(&mut editor, &shapes, RENAMED);
    for importer in [&open, &closed] {
        assert_eq!(
            expect_pushed(&mut editor, importer, &[1])[0]["code"],
            "import-not-found"
        );
    }
    editor.close(&shapes);
    for importer in [&open, &closed] {
        expect_pushed(&mut editor, importer, &[]);
    }
    editor.exit();
}

#[test]
fn an_edit_in_a_body_sends_nothing_about_importers() {
    let wrong = format!("{MAIN}X = nothing\n");
    let project = Project::new(&[
        ("shapes.loma", SHAPES),
        ("open.loma", &wrong),
        ("closed.loma", &wrong),
    ]);
    let [shapes, open, closed] =
        ["shapes.loma", "open.loma", "closed.loma"].map(|it| uri(&project, it));
    let mut editor = start(&project, json!({}));
    editor.open(&open, "loma", &wrong);
    editor.open(&shapes, "loma", SHAPES);
    expect_pushed(&mut editor, &open, &[1]);
    expect_pushed(&mut editor, &closed, &[1]);
    set_text(&mut editor, &shapes, &SHAPES.replace("pi", "3.0"));
    editor.request("workspace/symbol", json!({"query": ""}));
    editor.request("shutdown", Value::Null);
    let is_news = |it: &&Value| it["method"] == PUBLISH && it["params"]["uri"] != shapes;
    assert_eq!(editor.notifications.iter().find(is_news), None);
    editor.exit();
}

#[test]
fn a_client_that_pulls_is_told_to_pull_an_importer_again() {
    let project = Project::new(&[]);
    let [shapes, main] = ["shapes.loma", "main.loma"].map(|it| uri(&project, it));
    let pulls = json!({"textDocument": {"diagnostic": {}}, "workspace": {"diagnostic": {"refreshSupport": true}}});
    let mut editor = start(&project, pulls);
    let count = |editor: &mut Editor| {
        let answer = editor.request(
            "textDocument/diagnostic",
            json!({"textDocument": {"uri": main}}),
        );
        answer["result"]["items"].as_array().unwrap().len()
    };
    editor.open(&main, "loma", MAIN);
    assert_eq!(count(&mut editor), 1);
    editor.open(&shapes, "loma", SHAPES);
    assert_eq!(count(&mut editor), 0, "a module need not be saved");
    editor.wait_for("workspace/diagnostic/refresh", |_| true);
    editor.exit();
}

#[test]
fn a_module_outside_the_workspace_is_followed_without_the_client() {
    let project = Project::new(&[("shapes.loma", BROKEN)]);
    let (mut editor, main) = (Editor::start(json!({})).0, uri(&project, "main.loma"));
    editor.open(&main, "loma", MAIN);
    let found = expect_pushed(&mut editor, &main, &[1]);
    assert_eq!(found[0]["code"], "module-has-errors");
    let place = &found[0]["relatedInformation"][0]["location"];
    assert_eq!(place["uri"], uri(&project, "shapes.loma"));
    assert_eq!(place["range"]["start"], at(1, 11)["position"]);
    project.write("shapes.loma", SHAPES);
    expect_pushed(&mut editor, &main, &[]);
    fs::rename(
        project.path().join("shapes.loma"),
        project.path().join("forms.loma"),
    )
    .unwrap();
    assert_eq!(
        expect_pushed(&mut editor, &main, &[1])[0]["code"],
        "module-not-found"
    );
    editor.exit();
}

#[test]
fn names_of_closed_modules_are_offered_with_their_import() {
    let project = Project::new(&[
        ("loma.toml", "roots = ['lib']"),
        ("lib/geo/shapes.loma", SHAPES),
        ("far/hidden.loma", SHAPES),
    ]);
    let (mut editor, main) = (start(&project, json!({})), uri(&project, "app/main.loma"));
    editor.open(&main, "loma", "def f(r: float):\n    return are\nfrom ge");
    editor.request("workspace/symbol", json!({"query": ""}));
    let mut offers = |line, column, label: &str| {
        let mut params = at(line, column);
        params["textDocument"] = json!({"uri": main});
        let answer = editor.request("textDocument/completion", params);
        let items = answer["result"]["items"].as_array().unwrap().iter();
        Vec::from_iter(
            items
                .filter(|it| it["label"] == label)
                .map(|it| it["detail"].clone()),
        )
    };
    assert_eq!(offers(1, 14, "area"), ["from geo.shapes import area"]);
    assert_eq!(offers(2, 7, "geo.shapes").len(), 1);
    editor.exit();
}

/// The server's workspace is edited in buffers and on disk, and its twin holds what the user sees.
#[test]
fn after_any_changes_the_workspace_has_the_diagnostics_of_check() {
    const NAMES: [&str; 6] = [
        "a.loma",
        "b.loma",
        "c.loma",
        "d.loma",
        "lib/c.loma",
        "lib/e.loma",
    ];
    const IMPORTS: [&str; 5] = ["a", "b", "c", "d", "e"];
    const CONFIGS: [&str; 2] = ["roots = ['lib']", ""];
    const FUNCTIONS: [&str; 7] = [
        "def f(x: int):\n    return x\n",
        "def f(x: int):\n    return x + 0.5\n",
        "def f(x: int):\n    return m.f(x)\n",
        "def f(x: int) -> int:\n    return m.f(x)\n",
        "def e():\n    pass\ndef f(x: int) -> int:\n    return m.f(x, x)\n",
        "def f(x: int, y: int) -> int:\n    return oops\n",
        "",
    ];
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let files = [("lib/keep.loma", ""), ("loma.toml", CONFIGS[0])];
        let (project, twin) = (Project::new(&files), Project::new(&files));
        let mut editor = start(&project, json!({"textDocument": {"diagnostic": {}}}));
        let (mut open, mut steps) = (BTreeSet::new(), String::new());
        for _ in 0..40 {
            let name = random.choice(NAMES).unwrap();
            let (address, path) = (uri(&project, name), project.path().join(name));
            let (import, function) = (
                random.choice(IMPORTS).unwrap(),
                random.choice(FUNCTIONS).unwrap(),
            );
            let text = match function.contains("m.") || random.bool() {
                true => format!("import {import} as m\n{function}"),
                false => function.to_owned(),
            };
            let action = random.usize(..10);
            steps += &format!("{action} {name} {text:?}\n");
            match (action, open.contains(name)) {
                (0, _) => {
                    let config = random.choice(CONFIGS).unwrap();
                    [&project, &twin]
                        .iter()
                        .for_each(|it| it.write("loma.toml", config));
                    tell_of(&mut editor, &uri(&project, "loma.toml"));
                }
                (1..=3, true) => {
                    open.remove(name);
                    editor.close(&address);
                    match fs::read(&path) {
                        Ok(saved) => twin.write(name, saved),
                        Err(_) => fs::remove_file(twin.path().join(name)).unwrap(),
                    }
                }
                (_, true) => {
                    set_text(&mut editor, &address, &text);
                    twin.write(name, &text);
                }
                (1..=2, false) => {
                    let text = fs::read_to_string(&path).unwrap_or(text);
                    open.insert(name);
                    editor.open(&address, "loma", &text);
                    twin.write(name, &text);
                }
                (3, false) => {
                    _ = [path, twin.path().join(name)].map(fs::remove_file);
                    tell_of(&mut editor, &address);
                }
                (_, false) => {
                    [&project, &twin]
                        .iter()
                        .for_each(|it| it.write(name, &text));
                    tell_of(&mut editor, &address);
                }
            }
            if random.bool() {
                assert_eq!(served(&mut editor), checked(&twin), "after\n{steps}");
            }
        }
        editor.exit();
    }
}
