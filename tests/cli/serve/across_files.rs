//! The features that reach from one file of the full dialect into others.

use std::fs;

use expect_test::expect;
use serde_json::{Value, json};

use super::editor::{Editor, at};
use super::workspace::{start, uri};
use crate::support::Project;

const MAIN: &str = "\
from shapes import area, Disc

def total[N: Size](radii: Vec[N]):
    return sum(area(Disc(r)) for r in radii) + norm(radii)

def two():
    size = total([1.0, 2.0])
    return size
";

fn opened(capabilities: Value) -> (Project, Editor) {
    let project = Project::new(&[
        ("loma.toml", "roots = [\".\"]"),
        ("main.loma", MAIN),
        (
            "shapes.loma",
            "class Disc:\n    r: float\n\ndef area(disc: Disc) -> float:\n    return pi * disc.r ** 2\n",
        ),
        (
            "relay.loma",
            "\u{feff}from shapes import area, Disc as Round\r\n",
        ),
        (
            "far/user.loma",
            "import relay\ndef é() -> float:\n    é2 = relay.Round(r=1); return relay.area(disc=é2) * é2.r\n",
        ),
        (
            "far/noise.loma",
            "def jitter(x: float) -> float:\n    return x\ndef area():\n    pass\n",
        ),
    ]);
    let mut editor = start(&project, capabilities);
    editor.open(&uri(&project, "main.loma"), "loma", MAIN);
    (project, editor)
}

fn ask(editor: &mut Editor, uri: &str, method: &str, mut params: Value) -> Value {
    params["textDocument"] = json!({"uri": uri});
    let answer = editor.request(&format!("textDocument/{method}"), params);
    answer.get("error").unwrap_or(&answer["result"]).clone()
}

fn place(uri: &Value, range: &Value) -> String {
    let (name, start) = (
        uri.as_str().unwrap().rsplit('/').next().unwrap(),
        &range["start"],
    );
    format!("{name}:{}:{}", start["line"], start["character"])
}

fn each(list: &Value, show: impl Fn(&Value) -> String) -> String {
    Vec::from_iter(list.as_array().unwrap().iter().map(show)).join(" ")
}

fn places(locations: &Value) -> String {
    each(locations, |it| place(&it["uri"], &it["range"]))
}

#[test]
fn references_and_rename_reach_closed_importers() {
    let (project, mut editor) =
        opened(json!({"workspace": {"workspaceEdit": {"documentChanges": true}}}));
    let (main, shapes) = (uri(&project, "main.loma"), uri(&project, "shapes.loma"));
    let mut params = at(3, 16);
    params["context"] = json!({"includeDeclaration": true});
    expect!["shapes.loma:3:4 user.loma:2:40 main.loma:0:19 main.loma:3:15 relay.loma:0:19"]
        .assert_eq(&places(&ask(&mut editor, &main, "references", params)));

    let mut renamed = |uri: &str, mut params: Value, name: &str| {
        params["newName"] = name.into();
        let answer = ask(&mut editor, uri, "rename", params);
        let Some(files) = answer.get("documentChanges") else {
            return answer["message"]
                .as_str()
                .unwrap()
                .replace(project.path().to_str().unwrap(), "");
        };
        each(files, |file| {
            let document = &file["textDocument"];
            let edits = each(&file["edits"], |it| place(&document["uri"], &it["range"]));
            format!("{edits} (version {})", document["version"])
        })
    };
    expect!["shapes.loma:0:6 shapes.loma:3:15 (version null) main.loma:0:25 main.loma:3:20 (version 1) relay.loma:0:25 (version null)"].assert_eq(&renamed(&main, at(3, 21), "Circle"));
    expect!["shapes.loma:1:4 shapes.loma:4:21 (version null) user.loma:2:21 user.loma:2:59 (version null)"].assert_eq(&renamed(&shapes, at(1, 4), "radius"));
    expect!["shapes.loma:3:9 shapes.loma:4:16 (version null) user.loma:2:45 (version null)"]
        .assert_eq(&renamed(&shapes, at(3, 9), "shape"));
    expect!["line 1 of /relay.loma already has an import `Round`"].assert_eq(&renamed(
        &main,
        at(3, 16),
        "Round",
    ));
    expect!["`norm` belongs to the standard library, and cannot be renamed"].assert_eq(&renamed(
        &main,
        at(3, 48),
        "length",
    ));
    editor.exit();
}

#[test]
fn the_call_hierarchy_crosses_files() {
    let (project, mut editor) = opened(json!({}));
    let main = uri(&project, "main.loma");
    let mut calls = |position, direction: &str, end: &str| {
        let item = ask(&mut editor, &main, "prepareCallHierarchy", position)[0].clone();
        let found = editor.request(
            &format!("callHierarchy/{direction}Calls"),
            json!({"item": item}),
        );
        each(&found["result"], |call| {
            let (other, at) = (&call[end], &call["fromRanges"][0]);
            let home = if end == "from" {
                &other["uri"]
            } else {
                &item["uri"]
            };
            let name = other["uri"].as_str().unwrap().rsplit('/').next().unwrap();
            format!("{} of {name} at {},", other["name"], place(home, at))
        })
    };
    expect![[r#""é" of user.loma at user.loma:2:40, "total" of main.loma at main.loma:3:15,"#]]
        .assert_eq(&calls(at(3, 16), "incoming", "from"));
    expect![[
        r#""area" of shapes.loma at main.loma:3:15, "norm" of prelude.loma at main.loma:3:47,"#
    ]]
    .assert_eq(&calls(at(2, 5), "outgoing", "to"));
    assert!(calls(at(3, 48), "incoming", "from").contains("\"total\" of main.loma"));
    editor.exit();
}

#[test]
fn a_definition_is_in_its_module_or_in_a_read_only_prelude() {
    let (project, mut editor) = opened(json!({}));
    let main = uri(&project, "main.loma");
    assert_eq!(
        places(&ask(&mut editor, &main, "definition", at(3, 16))),
        "shapes.loma:3:4"
    );
    assert_eq!(
        places(&ask(&mut editor, &main, "definition", at(0, 6))),
        "shapes.loma:0:0"
    );

    let target = ask(&mut editor, &main, "definition", at(3, 48))[0].clone();
    let prelude = target["uri"].as_str().unwrap();
    let path = percent_encoding::percent_decode_str(&prelude["file://".len()..])
        .decode_utf8()
        .unwrap();
    assert!(fs::metadata(&*path).unwrap().permissions().readonly());
    let (text, line) = (
        fs::read_to_string(&*path).unwrap(),
        target["range"]["start"]["line"].as_u64().unwrap(),
    );
    assert!(
        text.lines()
            .nth(line as usize)
            .unwrap()
            .starts_with("def norm[")
    );

    editor.open(prelude, "loma", &text);
    assert!(
        editor
            .hover(prelude, line as u32, 5)
            .as_str()
            .unwrap()
            .contains("Frobenius")
    );
    let mut params = at(line as u32, 5);
    params["newName"] = "length".into();
    let refused = ask(&mut editor, prelude, "rename", params);
    assert!(
        refused["message"]
            .as_str()
            .unwrap()
            .contains("standard library"),
        "{refused}"
    );
    editor.exit();
}

#[test]
fn hints_and_hover_show_what_is_inferred() {
    let (project, mut editor) = opened(json!({}));
    let main = uri(&project, "main.loma");
    let whole = json!({"range": {"start": at(0, 0)["position"], "end": at(9, 0)["position"]}});
    let hints = ask(&mut editor, &main, "inlayHint", whole);
    expect![[r#"2" -> float" 3": float" 5" -> float" 6": float" 6"[2]""#]]
        .assert_eq(&each(&hints, |it| {
            format!("{}{}", it["position"]["line"], it["label"])
        }));
    expect![[r#"
        def total(radii: Array[float, 2]) -> float

        Here with `N = 2`."#]]
    .assert_eq(editor.hover(&main, 6, 12).as_str().unwrap());
    editor.exit();
}

#[test]
fn imports_are_completed_and_added() {
    let (project, mut editor) = opened(json!({}));
    let new = uri(&project, "new.loma");
    editor.request("workspace/symbol", json!({"query": "wait for the scan"}));
    let mut completed = |text: &str| {
        editor.open(&new, "loma", text);
        let (line, last) = text.lines().enumerate().last().unwrap();
        let found = ask(
            &mut editor,
            &new,
            "completion",
            at(line as u32, last.len() as u32),
        );
        each(
            &found["items"],
            |it| match it["additionalTextEdits"][0]["newText"].as_str() {
                Some(import) => format!("{} with {import:?}", it["label"]),
                None => it["label"].to_string(),
            },
        )
    };
    expect![[r#""noise" "user""#]].assert_eq(&completed("import far."));
    expect![[r#""Disc" "area""#]].assert_eq(&completed("from shapes import "));
    expect![[r#""jitter" with "from far.noise import jitter\n\n""#]]
        .assert_eq(&completed("def f():\n    return jit"));
    expect![[r#""Disc" with ", Disc""#]]
        .assert_eq(&completed("from shapes import area\ndef f(d: Dis"));

    editor.open(&new, "loma", "def f():\n    return jitter(1.0)\n");
    let params = json!({"range": super::editor::range(1, 12, 12), "context": {"diagnostics": []}});
    let fix = ask(&mut editor, &new, "codeAction", params)[0].clone();
    assert_eq!(
        (&fix["title"], &fix["kind"]),
        (
            &json!("Add `from far.noise import jitter`"),
            &json!("quickfix")
        )
    );
    editor.exit();
}
