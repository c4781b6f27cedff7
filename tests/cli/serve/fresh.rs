//! After any edits, the server answers as a new process does when given the same text.

use serde_json::{Value, json};

use super::editor::{Editor, URI};

const PROGRAM: &str = include_str!("../../../examples/loma_code/pendulum.py");
const PIECES: [&str; 12] = [
    "",
    "\n",
    "    ",
    "(",
    ".",
    "state",
    "# 𝑥",
    "\"\"\"",
    "swing(",
    " : In[State]",
    "\nclass State:\n    é : int\n",
    "\nstep = fwd_diff(miss)\n",
];
const ON_THE_FILE: [&str; 4] = [
    "diagnostic",
    "documentSymbol",
    "foldingRange",
    "semanticTokens/full",
];
const AT_THE_CURSOR: [&str; 6] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
];

fn opened(text: &str) -> Editor {
    let (mut editor, _) = Editor::start(json!({"textDocument": {"diagnostic": {}}}));
    editor.open(URI, "loma", text);
    editor
}

fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

fn answer(editor: &mut Editor, method: &str, cursor: &Value) -> Value {
    let mut params = json!({"position": cursor});
    if method == "references" {
        params["context"] = json!({"includeDeclaration": true});
    }
    let mut answer = editor.ask(method, params);
    assert!(answer.get("code").is_none(), "{method}: {answer}");
    if let Some(fields) = answer.as_object_mut() {
        fields.remove("resultId");
    }
    answer
}

#[test]
fn an_edited_server_answers_as_a_fresh_one() {
    for seed in 0..4 {
        let (mut random, mut text) = (fastrand::Rng::with_seed(seed), PROGRAM.to_owned());
        let mut edited = opened(&text);
        for version in 2..22 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            let piece = random.choice(PIECES).unwrap();
            let range = json!({"start": position(&text, start), "end": position(&text, end)});
            edited.change(version, json!([{"range": range, "text": piece}]));
            text.replace_range(start..end, piece);

            let mut fresh = opened(&text);
            let elsewhere = text.floor_char_boundary(random.usize(..=text.len()));
            let cursors = [start + piece.len(), elsewhere].map(|offset| position(&text, offset));
            let local = cursors
                .iter()
                .flat_map(|cursor| AT_THE_CURSOR.map(|method| (method, cursor)));
            for (method, cursor) in local.chain(ON_THE_FILE.map(|method| (method, &cursors[0]))) {
                let answers =
                    [&mut edited, &mut fresh].map(|editor| answer(editor, method, cursor));
                assert_eq!(answers[0], answers[1], "{method} at {cursor} in\n{text}");
            }
            fresh.exit();
        }
        edited.exit();
    }
}
