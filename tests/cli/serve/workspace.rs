//! The files on disk, and `loma.toml`.

use serde_json::{Value, json};

use super::editor::Editor;
use crate::support::Project;

const WRONG: &str = "def f(x : Out[int]):\n    x = y\n";
const UNUSED: &str = "def unused_local():\n    x : int\n";
pub(super) const PUBLISH: &str = "textDocument/publishDiagnostics";

pub(super) fn uri(project: &Project, name: &str) -> String {
    format!("file://{}", project.path().join(name).display())
}

pub(super) fn start(project: &Project, capabilities: Value) -> Editor {
    let folders = json!([{"uri": uri(project, ""), "name": "p"}]);
    Editor::initialize(json!({"capabilities": capabilities, "workspaceFolders": folders})).0
}

/// Waits until the diagnostics that are pushed for a file have these severities.
pub(super) fn expect_pushed(editor: &mut Editor, uri: &str, severities: &[u8]) -> Value {
    let pushed = editor.wait_for(PUBLISH, |params| {
        let found = params["diagnostics"].as_array().unwrap().iter();
        params["uri"] == uri
            && found.map(|it| &it["severity"]).eq(severities
                .iter()
                .copied()
                .map(Value::from)
                .collect::<Vec<_>>()
                .iter())
    });
    pushed["diagnostics"].clone()
}

pub(super) fn pull_all(editor: &mut Editor, previous: Value) -> Vec<Value> {
    let answer = editor.request(
        "workspace/diagnostic",
        json!({"previousResultIds": previous}),
    );
    answer["result"]["items"].as_array().unwrap().clone()
}

#[test]
fn the_workspace_has_the_diagnostics_of_check() {
    let project = Project::new(&[
        (
            "loma.toml",
            "include = [\"kernels\"]\nexclude = [\"old\"]\n[lints]\nunused-variable = \"error\"",
        ),
        (".gitignore", "ignored.py"),
        ("kernels/a b.py", "\u{feff}def f(x):\r\n    z : int\r\n"),
        ("loma_code/b.py", UNUSED),
        ("loma_code/ignored.py", WRONG),
        ("old/c.loma", WRONG),
        ("d.loma", WRONG),
        ("host.py", WRONG),
    ]);
    let mut editor = start(&project, json!({"textDocument": {"diagnostic": {}}}));
    let mut served = Vec::new();
    for file in pull_all(&mut editor, json!([])) {
        let name = file["uri"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
            .replace("%20", " ");
        for it in file["items"].as_array().unwrap() {
            let [line, column] =
                ["line", "character"].map(|key| it["range"]["start"][key].as_u64().unwrap() + 1);
            served.push(format!(
                "{name}:{line}:{column} {} {}",
                it["code"],
                it["severity"] == 1
            ));
        }
    }
    let checked = project.run(&["check", "--format", "json"]).json();
    let checked = checked.as_array().unwrap().iter().map(|it| {
        let name = it["file"].as_str().unwrap().rsplit('/').next().unwrap();
        format!(
            "{name}:{}:{} {} {}",
            it["line"],
            it["column"],
            it["code"],
            it["severity"] == "error"
        )
    });
    assert_eq!(served, checked.collect::<Vec<_>>());
    assert_eq!(served.len(), 3);

    let found = editor.request("workspace/symbol", json!({"query": "unuloc"}));
    assert_eq!(
        found["result"][0]["location"]["uri"],
        uri(&project, "loma_code/b.py")
    );
    assert_eq!(
        editor.hover(&uri(&project, "loma_code/b.py"), 1, 4),
        "x : int"
    );
    editor.exit();
}

#[test]
fn changes_on_disk_are_followed_without_a_watcher() {
    let project = Project::new(&[("loma_code/a.py", WRONG), ("loma_code/b.py", UNUSED)]);
    let [a, b, c, config] =
        ["loma_code/a.py", "loma_code/b.py", "c.py", "loma.toml"].map(|name| uri(&project, name));
    let mut editor = start(&project, json!({}));
    editor.open(&c, "python", UNUSED);
    expect_pushed(&mut editor, &a, &[1]);
    expect_pushed(&mut editor, &b, &[2]);

    std::fs::remove_file(project.path().join("loma_code/a.py")).unwrap();
    project.write(
        "loma.toml",
        "include = [\"c.py\"]\n[lints]\nunused-variable = \"error\"",
    );
    expect_pushed(&mut editor, &a, &[]);
    expect_pushed(&mut editor, &b, &[1]);
    expect_pushed(&mut editor, &c, &[1]);

    project.write("loma.toml", "\ninclud = []");
    let broken = expect_pushed(&mut editor, &config, &[1]);
    assert_eq!(
        broken[0]["message"],
        "unknown key `includ`; did you mean `include`?"
    );
    assert_eq!(broken[0]["range"]["start"]["line"], 1);
    expect_pushed(&mut editor, &c, &[]);
    editor.exit();
}

#[test]
fn an_open_document_stands_in_for_its_file() {
    let project = Project::new(&[("loma_code/a.py", WRONG)]);
    let (mut editor, a) = (start(&project, json!({})), uri(&project, "loma_code/a.py"));
    expect_pushed(&mut editor, &a, &[1]);
    editor.open(&a, "python", UNUSED);
    expect_pushed(&mut editor, &a, &[2]);
    editor.close(&a);
    expect_pushed(&mut editor, &a, &[1]);
    editor.exit();
}

#[test]
fn no_file_is_both_pushed_and_pulled() {
    let project = Project::new(&[("a.loma", WRONG), ("b.loma", WRONG)]);
    let [a, b] = ["a.loma", "b.loma"].map(|name| uri(&project, name));
    let workspace = json!({"diagnostics": {"refreshSupport": true}, "didChangeWatchedFiles": {"dynamicRegistration": true}});
    let mut editor = start(
        &project,
        json!({"textDocument": {"diagnostic": {}}, "workspace": workspace}),
    );
    editor.wait_for("client/registerCapability", |_| true);
    expect_pushed(&mut editor, &a, &[1]);
    expect_pushed(&mut editor, &b, &[1]);
    editor.wait_for("workspace/diagnostic/refresh", |_| true);

    editor.open(&a, "loma", UNUSED);
    expect_pushed(&mut editor, &a, &[]);
    let mut params = json!({"textDocument": {"uri": a}});
    let report = editor.request("textDocument/diagnostic", params.clone())["result"].clone();
    assert_eq!(report["items"][0]["code"], "unused-variable");
    params["previousResultId"] = report["resultId"].clone();
    assert_eq!(
        editor.request("textDocument/diagnostic", params)["result"]["kind"],
        "unchanged"
    );

    let all = pull_all(&mut editor, json!([]));
    expect_pushed(&mut editor, &b, &[]);
    let known = json!(Vec::from_iter(
        all.iter()
            .map(|it| json!({"uri": it["uri"], "value": it["resultId"]}))
    ));
    project.write("b.loma", WRONG.replace('y', "1"));
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": b, "type": 2}]}),
    );
    let all = pull_all(&mut editor, known);
    assert_eq!(
        (&all[0]["kind"], &all[1]["items"]),
        (&json!("unchanged"), &json!([]))
    );
    editor.wait_for("workspace/diagnostic/refresh", |_| true);
    assert_eq!(editor.notifications, [Value::Null; 0]);
    editor.exit();
}

#[test]
fn a_new_folder_of_many_files_shows_progress() {
    let project = Project::new(&[]);
    (0..60).for_each(|number| project.write(&format!("{number}.loma"), ""));
    project.write("latin1.loma", b"# \xe9");
    let (mut editor, _) = Editor::start(json!({"window": {"workDoneProgress": true}}));
    let folders = json!([{"uri": uri(&project, ""), "name": "p"}]);
    editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": folders, "removed": []}}),
    );
    let token = editor.wait_for("window/workDoneProgress/create", |_| true)["token"].clone();
    for kind in ["begin", "report", "end"] {
        editor.wait_for("$/progress", |it| {
            it["token"] == token && it["value"]["kind"] == kind
        });
    }
    let unreadable = uri(&project, "latin1.loma");
    let message = expect_pushed(&mut editor, &unreadable, &[1])[0]["message"].to_string();
    assert!(message.contains("line 1 is not UTF-8"), "{message}");
    editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": [], "removed": folders}}),
    );
    expect_pushed(&mut editor, &unreadable, &[]);
    editor.exit();
}

#[test]
fn an_id_from_before_a_file_was_opened_gets_a_full_report() {
    let project = Project::new(&[("a.loma", WRONG)]);
    let a = uri(&project, "a.loma");
    let mut editor = start(&project, json!({"textDocument": {"diagnostic": {}}}));
    let mut id = pull_all(&mut editor, json!([]))[0]["resultId"].clone();
    for _ in 0..2 {
        editor.open(&a, "loma", WRONG);
        let params = json!({"textDocument": {"uri": a}, "previousResultId": id});
        let report = editor.request("textDocument/diagnostic", params)["result"].clone();
        assert_eq!(report["items"][0]["code"], "undeclared-variable");
        id = report["resultId"].clone();
        editor.close(&a);
    }
    let all = pull_all(&mut editor, json!([{"uri": a, "value": id}]));
    assert_eq!(all[0]["items"][0]["code"], "undeclared-variable");
    editor.exit();
}

#[test]
fn python_is_served_only_if_check_selects_it() {
    let project = Project::new(&[
        ("loma.toml", "exclude = ['old']"),
        (".gitignore", "ignored.py"),
    ]);
    let [old, ignored] =
        ["old/loma_code/a.py", "loma_code/ignored.py"].map(|name| uri(&project, name));
    let mut editors = [start(&project, json!({})), Editor::start(json!({})).0];
    for editor in &mut editors {
        for uri in [&old, &ignored] {
            editor.open(uri, "python", UNUSED);
            assert_eq!(editor.hover(uri, 1, 4), Value::Null);
        }
        editor.close(&old);
        editor.open(&old, "loma", UNUSED);
        assert_eq!(editor.hover(&old, 1, 4), "x : int");
    }
    project.write(".gitignore", "");
    for mut editor in editors {
        expect_pushed(&mut editor, &ignored, &[2]);
        editor.exit();
    }
}

#[cfg(unix)]
#[test]
fn a_file_is_the_same_through_a_link() {
    let project = Project::new(&[("real/a.loma", WRONG)]);
    let link = project.path().join("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    let [linked, real] = ["link/a.loma", "real/a.loma"].map(|name| uri(&project, name));
    let (mut editor, _) = Editor::initialize(json!({"capabilities": {}, "rootPath": link}));
    expect_pushed(&mut editor, &linked, &[1]);
    editor.open(&real, "loma", UNUSED);
    expect_pushed(&mut editor, &linked, &[]);
    expect_pushed(&mut editor, &real, &[2]);
    editor.close(&real);
    expect_pushed(&mut editor, &real, &[]);
    expect_pushed(&mut editor, &linked, &[1]);
    editor.exit();
}
