//! Each request, in the form that the client's capabilities ask for.

use serde_json::{Value, json};

use super::editor::{Editor, URI, at, range};

const PROGRAM: &str = "\
class P:
    x : float  # In *metres*.

def é(p : In[P]) -> float:
    return p.x*p.x

d = rev_diff(é)

def g(p : In[P], q : Out[P]):
    d(p, q, Sqrt(1))
";

fn opened(capabilities: Value) -> Editor {
    let (mut editor, _) = Editor::start(capabilities);
    editor.open(URI, "loma", PROGRAM);
    editor
}

fn with(mut params: Value, key: &str, value: Value) -> Value {
    params[key] = value;
    params
}

#[test]
fn a_plain_client_gets_plain_answers() {
    let mut editor = opened(json!({}));
    assert_eq!(editor.hover(URI, 4, 13), "x : float\n\nIn *metres*.");
    let completion = &editor.ask("completion", at(9, 14))["items"][0];
    assert_eq!(
        completion["textEdit"],
        json!({"range": range(9, 12, 16), "newText": "sqrt"})
    );
    let keyword = &editor.ask("completion", at(10, 0))["items"][0];
    assert_eq!(
        (
            &keyword["textEdit"]["newText"],
            &keyword["insertTextFormat"]
        ),
        (&json!("def"), &Value::Null)
    );
    let help = editor.ask("signatureHelp", at(9, 9));
    assert_eq!(help["activeParameter"], 1);
    assert_eq!(
        help["signatures"][0]["parameters"][1]["label"],
        "_dp : Out[P]"
    );

    let location = |range| json!({"uri": URI, "range": range});
    assert_eq!(
        editor.ask("definition", at(6, 13)),
        json!([location(range(3, 4, 5))])
    );
    assert_eq!(
        editor.ask("typeDefinition", at(9, 9)),
        json!([location(range(0, 6, 7))])
    );
    let uses = with(at(1, 4), "context", json!({"includeDeclaration": false}));
    assert_eq!(
        editor.ask("references", uses),
        json!([location(range(4, 13, 14)), location(range(4, 17, 18))])
    );
    assert_eq!(
        editor.ask("documentHighlight", at(9, 9))[1],
        json!({"range": range(9, 9, 10), "kind": 3})
    );
    assert_eq!(
        editor.ask("documentSymbol", json!({}))[1]["containerName"],
        "P"
    );

    let renamed = editor.ask("rename", with(at(6, 0), "newName", json!("slope")));
    assert_eq!(
        renamed["changes"][URI][1],
        json!({"range": range(9, 4, 5), "newText": "slope"})
    );
    assert_eq!(
        editor.ask("rename", with(at(6, 0), "newName", json!("g"))),
        json!({"code": -32803, "message": "line 9 already has a function `g`"})
    );
    assert_eq!(
        editor.ask(
            "formatting",
            json!({"options": {"tabSize": 4, "insertSpaces": true}})
        )[0],
        json!({"range": range(4, 14, 14), "newText": " "})
    );
    assert_eq!(
        editor.ask("foldingRange", json!({}))[1],
        json!({"startLine": 3, "endLine": 4})
    );
    let selection = editor.ask(
        "selectionRange",
        json!({"positions": [at(4, 13)["position"]]}),
    );
    assert_eq!(selection[0]["range"], range(4, 13, 14));

    let item = editor.ask("prepareCallHierarchy", at(6, 0))[0].clone();
    let incoming = editor.request("callHierarchy/incomingCalls", json!({"item": item}));
    assert_eq!(incoming["result"][0]["fromRanges"], json!([range(9, 4, 5)]));
    let outgoing = editor.request("callHierarchy/outgoingCalls", json!({"item": item}));
    assert_eq!(outgoing["result"][0]["to"]["name"], "é");
    editor.exit();
}

#[test]
fn a_rich_client_gets_rich_answers() {
    let mut editor = opened(json!({
        "workspace": {"workspaceEdit": {"documentChanges": true}},
        "textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "completion": {"completionItem": {"snippetSupport": true, "insertReplaceSupport": true, "documentationFormat": ["markdown"]}},
            "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}},
            "definition": {"linkSupport": true},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "rename": {"prepareSupport": true},
        },
    }));
    assert_eq!(
        editor.hover(URI, 4, 13),
        "```loma\nx : float\n```\n\nIn \\*metres\\*."
    );
    let field = &editor.ask("completion", at(4, 13))["items"][0];
    assert_eq!(field["documentation"]["value"], "In \\*metres\\*.");
    assert_eq!(field["textEdit"]["insert"], range(4, 13, 13));
    assert_eq!(
        editor.ask("completion", at(10, 0))["items"][0]["insertTextFormat"],
        2
    );
    assert_eq!(
        editor.ask("signatureHelp", at(9, 6))["signatures"][0]["parameters"][0]["label"],
        json!([2, 11])
    );
    assert_eq!(
        editor.ask("definition", at(6, 13))[0]["targetSelectionRange"],
        range(3, 4, 5)
    );
    assert_eq!(
        editor.ask("documentSymbol", json!({}))[0]["children"][0]["detail"],
        "float"
    );
    assert_eq!(editor.ask("prepareRename", at(6, 13)), range(6, 13, 14));

    let change = json!({"textDocument": {"uri": URI, "version": 1}, "edits": [{"range": range(9, 12, 16), "newText": "sqrt"}]});
    for (only, title) in [
        ("quickfix", "Change to `sqrt`"),
        ("source", "Apply all safe fixes"),
    ] {
        let context = json!({"diagnostics": [], "only": [only]});
        let actions = editor.ask(
            "codeAction",
            json!({"range": range(9, 13, 13), "context": context}),
        );
        assert_eq!(actions[0]["title"], title);
        assert_eq!(actions[0]["edit"]["documentChanges"], json!([change]));
        assert_eq!(actions[1], Value::Null);
    }
    editor.exit();
}

#[test]
fn a_setting_hides_one_kind_of_hint() {
    let mut editor = opened(json!({}));
    let line = json!({"range": range(9, 0, 99)});
    assert_eq!(editor.ask("inlayHint", line.clone())[0]["label"], "_dp:");
    let settings = json!({"loma": {"inlayHints": {"parameterNames": false}}});
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": settings}),
    );
    assert_eq!(editor.ask("inlayHint", line), json!([]));
    editor.exit();
}

#[test]
fn token_deltas_add_up_to_the_full_tokens() {
    let mut editor = opened(json!({}));
    let full = editor.ask("semanticTokens/full", json!({}));
    let (mut data, mut id) = (
        full["data"].as_array().unwrap().clone(),
        full["resultId"].clone(),
    );
    assert_eq!(json!(data[..10]), json!([0, 6, 1, 1, 1, 1, 4, 1, 5, 1]));
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "",
        "\n",
        "# 𝑥\n",
        "p.x ",
        "\ndef 𝑥(y : Out[P]):\n    y",
        "\n1\n",
        "(",
        "\"\"\"",
    ];
    for version in 2..150 {
        let mut changed = range(random.usize(..14), random.usize(..3), random.usize(3..9));
        changed["end"]["line"] =
            json!(changed["start"]["line"].as_u64().unwrap() + random.u64(..2));
        editor.change(
            version,
            json!([{"range": changed, "text": random.choice(pieces)}]),
        );
        let delta = editor.ask("semanticTokens/full/delta", json!({"previousResultId": id}));
        for edit in delta["edits"].as_array().unwrap() {
            let [start, count] =
                ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
            data.splice(
                start..start + count,
                edit["data"].as_array().cloned().unwrap_or_default(),
            );
        }
        id = delta["resultId"].clone();
        let everything = json!({"start": at(0, 0)["position"], "end": at(9999, 0)["position"]});
        assert_eq!(
            json!(data),
            editor.ask("semanticTokens/range", json!({"range": everything}))["data"]
        );
    }
    let unknown = editor.ask(
        "semanticTokens/full/delta",
        json!({"previousResultId": "other"}),
    );
    assert_eq!(unknown["data"], json!(data));
    editor.exit();
}

#[test]
fn a_cancelled_request_is_answered_once() {
    let (mut editor, _) = Editor::start(json!({"textDocument": {"diagnostic": {}}}));
    editor.open(URI, "loma", &PROGRAM.repeat(500));
    let params = json!({"textDocument": {"uri": URI}});
    editor.send(
        &json!({"jsonrpc": "2.0", "id": 7, "method": "textDocument/diagnostic", "params": params})
            .to_string(),
    );
    editor.notify("$/cancelRequest", json!({"id": 7}));
    // The answer may have been on its way already.
    let answer = editor.answer();
    assert!(answer["error"]["code"] == -32800 || answer["result"]["kind"] == "full");
    assert_eq!(editor.hover(URI, 0, 6), "class P:\n    x : float");
    editor.exit();
}

#[test]
fn typing_on_does_not_lose_a_completion() {
    let (mut editor, _) = Editor::start(json!({}));
    let text = |typed| format!("def f(radius: float):\n    return {typed}");
    editor.open(URI, "loma", &text(""));
    let mut params = at(1, 12);
    params["textDocument"] = json!({"uri": URI});
    let question =
        json!({"jsonrpc": "2.0", "id": 1, "method": "textDocument/completion", "params": params});
    for round in 1..=50 {
        editor.change(2 * round, json!([{"text": text("r")}]));
        editor.send(&question.to_string());
        editor.change(2 * round + 1, json!([{"text": text("ra")}]));
        let answer = editor.answer();
        let items = answer["result"]["items"].as_array();
        let radius = items.and_then(|items| items.iter().find(|it| it["label"] == "radius"));
        let radius = radius.unwrap_or_else(|| panic!("{answer}"));
        assert_eq!(radius["textEdit"]["range"], range(1, 11, 12));
    }
    editor.exit();
}
