//! The action that converts a classic file.

use std::fs;

use serde_json::{Value, json};

use super::editor::{Editor, range};
use super::workspace::{start, uri};
use crate::support::Project;

const NAME: &str = "loma_code/twice.py";
const CLASSIC: &str = "def twice(x : In[float]) -> float:\n    x = x * 2  # Exact.\n    return x\n";

fn offered(editor: &mut Editor, uri: &str, mut context: Value) -> Option<Value> {
    context["diagnostics"] = json!([]);
    let params = json!({"textDocument": {"uri": uri}, "range": range(1, 0, 0), "context": context});
    let actions = editor.request("textDocument/codeAction", params);
    let mut actions = actions["result"].as_array().unwrap().iter();
    let action = actions.find(|it| it["title"] == "Convert to the full dialect")?;
    Some(action["command"].clone())
}

#[test]
fn the_open_text_is_written_beside_its_file_once() {
    let project = Project::new(&[(NAME, "")]);
    let mut editor = start(
        &project,
        json!({"window": {"showDocument": {"support": true}}}),
    );
    let (classic, full) = (
        uri(&project, NAME),
        project.path().join("loma_code/twice.loma"),
    );
    editor.open(&classic, "loma", CLASSIC);
    let command = offered(&mut editor, &classic, json!({"triggerKind": 1})).unwrap();
    assert!(!full.exists());

    let created = editor.request("workspace/executeCommand", command.clone());
    assert_eq!(created["result"], uri(&project, "loma_code/twice.loma"));
    editor.wait_for("window/showDocument", |it| it["uri"] == created["result"]);
    assert_eq!(
        fs::read_to_string(&full).unwrap(),
        "def twice(x: float) -> float:\n    x *= 2  # Exact.\n    return x\n"
    );

    fs::write(&full, "# Mine.\n").unwrap();
    assert_eq!(
        offered(&mut editor, &classic, json!({"triggerKind": 1})),
        None
    );
    let refused = editor.request("workspace/executeCommand", command);
    assert!(
        refused["error"]["message"]
            .as_str()
            .unwrap()
            .ends_with("twice.loma exists already")
    );
    assert_eq!(fs::read_to_string(&full).unwrap(), "# Mine.\n");
    editor.exit();
}

#[test]
fn it_is_offered_only_on_request_and_if_it_works() {
    let project = Project::new(&[]);
    let (mut editor, classic) = (start(&project, json!({})), uri(&project, NAME));
    let large = CLASSIC.to_owned() + &"# A line.\n".repeat(2000);
    let racing = "@simd\ndef f(y : Out[int]):\n    y = thread_id()\n";
    for (text, context, is_offered) in [
        (CLASSIC, json!({}), true),
        (CLASSIC, json!({"triggerKind": 2}), false),
        (CLASSIC, json!({"only": ["quickfix"]}), false),
        (CLASSIC, json!({"only": ["source"]}), false),
        (&large, json!({}), false),
        (&large, json!({"only": ["refactor"]}), true),
        (&large, json!({"triggerKind": 1}), true),
        (racing, json!({}), false),
        ("def f() -> int:\n    return y\n", json!({}), false),
    ] {
        editor.open(&classic, "loma", text);
        assert_eq!(
            offered(&mut editor, &classic, context.clone()).is_some(),
            is_offered,
            "{context}"
        );
    }
    editor.exit();
}
