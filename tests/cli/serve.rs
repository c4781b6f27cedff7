//! `lsp-cli serve`, driven over standard input and output.

mod across_files;
mod converting;
mod derivatives;
mod editor;
mod features;
mod fresh;
mod modules;
mod workspace;

use serde_json::{Value, json};

use self::editor::{Editor, URI, range};
use crate::support::deepest_program;

#[test]
fn an_editing_session() {
    let (mut editor, capabilities) = Editor::start(json!({}));
    assert_eq!(capabilities["textDocumentSync"]["change"], 2);
    editor.open(
        URI,
        "python",
        "def f(x : In[float]) -> float:\n    return x[0] * 2\n\nd_f = rev_diff(f)\n",
    );
    let related = json!({"location": {"uri": URI, "range": range(0, 6, 7)}, "message": "`x` is declared as `float`"});
    let error = json!({
        "range": range(1, 11, 12), "severity": 1, "code": "array-access-type-mismatch", "source": "loma",
        "message": "only an array can be indexed, but this is `float`", "relatedInformation": [related],
    });
    assert_eq!(editor.diagnostics(json!(1)), json!([error]));

    editor.change(
        2,
        json!([{"range": range(1, 12, 15), "text": ""}, {"range": range(0, 0, 0), "text": "\n"}]),
    );
    assert_eq!(editor.diagnostics(json!(2)), json!([]));
    assert_eq!(editor.hover(URI, 2, 13), "float");
    let signature = "def d_f(x : In[float], _dx : Out[float], _dreturn : In[float])";
    assert_eq!(
        editor.hover(URI, 4, 1),
        format!("{signature}\n\nReverse-mode derivative of `f`.")
    );
    let hints = editor.request(
        "textDocument/inlayHint",
        json!({"textDocument": {"uri": URI}, "range": range(2, 0, 99)}),
    );
    assert_eq!(hints["result"][0]["label"], "int2float(");
    assert_eq!(
        hints["result"][0]["position"],
        json!({"line": 2, "character": 15})
    );

    editor.change(3, json!([{"text": "def f(:\n"}]));
    assert_eq!(editor.diagnostics(json!(3))[0]["code"], "syntax-error");
    editor.close(URI);
    assert_eq!(editor.diagnostics(Value::Null), json!([]));
    assert_eq!(
        editor.request("shutdown", json!({})),
        json!({"jsonrpc": "2.0", "result": null, "id": 1})
    );
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn positions_follow_the_negotiated_encoding() {
    for (encoding, start) in [("utf-8", 11), ("utf-16", 9)] {
        let (mut editor, capabilities) =
            Editor::start(json!({"general": {"positionEncodings": [encoding]}}));
        assert_eq!(capabilities["positionEncoding"], encoding);
        editor.open(URI, "loma", "def f(𝑥 : Out[int]):\r\n    𝑥 = y\r\n");
        assert_eq!(
            editor.diagnostics(json!(1))[0]["range"],
            range(1, start, start + 1)
        );
        editor.change(
            2,
            json!([{"range": range(1, start, start + 1), "text": "1"}]),
        );
        assert_eq!(editor.diagnostics(json!(2)), json!([]));
        assert_eq!(editor.exit(), Some(1), "`exit` came without `shutdown`");
    }
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let (mut editor, _) = Editor::start(json!({}));
    editor.open(URI, "loma", "def f() -> int:\n    return v\n");
    let digits: String = (0..500).map(|number| number.to_string()).collect();
    for (position, digit) in digits.chars().enumerate() {
        editor.change(
            position + 2,
            json!([{"range": range(1, 12 + position, 12 + position), "text": digit}]),
        );
    }
    assert_eq!(
        editor.diagnostics(json!(digits.len() + 1))[0]["message"],
        format!("there is no variable `v{digits}`")
    );
    editor.exit();
}

#[test]
fn other_python_is_left_alone() {
    let (mut editor, _) = Editor::start(json!({}));
    let text = "def f(x : In[int]):\n    x = 1\n";
    let documents = [
        ("file:///p/host.py", "python"),
        ("file:///c%3A/a.loma", "plaintext"),
        ("untitled:1", "loma"),
    ];
    documents
        .iter()
        .for_each(|(uri, language)| editor.open(uri, language, text));
    assert_eq!(editor.hover("file:///p/host.py", 1, 4), Value::Null);
    assert_eq!(editor.hover("file:///C:/a.loma", 1, 4), "x: int");
    editor.request("shutdown", Value::Null);
    let mut published: Vec<_> = editor
        .notifications
        .iter()
        .map(|message| message["params"]["uri"].as_str().unwrap())
        .collect();
    published.sort_unstable();
    assert_eq!(published, ["file:///c%3A/a.loma", "untitled:1"]);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn a_bad_message_costs_only_itself() {
    let (mut editor, _) = Editor::start(json!({}));
    editor.send("{not json");
    assert_eq!(editor.answer()["error"]["code"], -32700);
    editor.send("[1]");
    assert_eq!(editor.answer()["error"]["code"], -32600);
    assert_eq!(
        editor.request("no/such/method", json!({}))["error"]["code"],
        -32601
    );
    assert_eq!(
        editor.request("textDocument/hover", json!({}))["error"]["code"],
        -32602
    );

    let text = r"# \ud83d \ud83d\ude00 \\ud83d\ndef f(x : In[int]):\n    x = 1\n";
    let document =
        format!(r#"{{"uri": "{URI}", "languageId": "loma", "version": 1, "text": "{text}"}}"#);
    editor.send(&format!(r#"{{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {{"textDocument": {document}}}}}"#));
    assert_eq!(editor.hover(URI, 2, 4), "x : In[int]");
    assert_eq!(editor.hover(URI, 999, 999), Value::Null);
    editor.exit();
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let (mut editor, _) = Editor::start(json!({}));
    editor.open(URI, "loma", &deepest_program());
    assert_eq!(editor.diagnostics(json!(1)), json!([]));
    editor.exit();
}

#[test]
fn an_unknown_dollar_request_is_answered() {
    let (mut editor, _) = Editor::start(json!({}));
    editor.notify("$/foo", json!({}));
    assert_eq!(editor.request("$/foo", json!({}))["error"]["code"], -32601);
    editor.exit();
}
