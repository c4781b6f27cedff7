//! `lsp-cli serve`, driven over standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use serde_json::{Value, json};

use crate::support::{cli, deepest_program};

const URI: &str = "file:///project/loma_code/a.py";

struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Notifications that came while an answer was awaited.
    notifications: Vec<Value>,
}

impl Editor {
    fn start(capabilities: Value) -> (Editor, Value) {
        let mut server = cli().args(["serve", "--stdio"]).spawn().unwrap();
        let (input, output) = (
            server.stdin.take().unwrap(),
            BufReader::new(server.stdout.take().unwrap()),
        );
        let mut editor = Editor {
            server,
            input,
            output,
            notifications: Vec::new(),
        };
        let answer = editor.request("initialize", json!({"capabilities": capabilities}));
        editor.notify("initialized", json!({}));
        (editor, answer["result"]["capabilities"].clone())
    }

    fn send(&mut self, body: &str) {
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(
                self.output.read_line(&mut header).unwrap(),
                0,
                "the server has stopped"
            );
        }
        let mut body = vec![
            0;
            header
                .trim()
                .strip_prefix("Content-Length: ")
                .unwrap()
                .parse()
                .unwrap()
        ];
        self.output.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        self.answer()
    }

    fn answer(&mut self) -> Value {
        loop {
            match self.receive() {
                message if message.get("method").is_some() => self.notifications.push(message),
                answer => return answer,
            }
        }
    }

    fn open(&mut self, uri: &str, language: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn change(&mut self, version: usize, changes: Value) {
        let params =
            json!({"textDocument": {"uri": URI, "version": version}, "contentChanges": changes});
        self.notify("textDocument/didChange", params);
    }

    /// The diagnostics of that version; `null` is the version of a closed document.
    fn diagnostics(&mut self, version: Value) -> Value {
        loop {
            let message = self.notifications.pop().unwrap_or_else(|| self.receive());
            assert_eq!(
                message["method"], "textDocument/publishDiagnostics",
                "{message}"
            );
            if message["params"]["version"] == version {
                return message["params"]["diagnostics"].clone();
            }
        }
    }

    fn hover(&mut self, uri: &str, line: u32, character: u32) -> Value {
        let params = json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", params)["result"]["contents"]["value"].clone()
    }

    /// The exit status. Standard input stays open.
    fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

fn range(line: usize, start: usize, end: usize) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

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
    assert_eq!(editor.hover(URI, 2, 13), "```loma\nfloat\n```");
    let signature = "def d_f(x : In[float], _dx : Out[float], _dreturn : In[float])";
    assert_eq!(
        editor.hover(URI, 4, 1),
        format!("```loma\n{signature}\n```\n\nReverse-mode derivative of `f`.")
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
    editor.notify(
        "textDocument/didClose",
        json!({"textDocument": {"uri": URI}}),
    );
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
    assert_eq!(
        editor.hover("file:///C:/a.loma", 1, 4),
        "```loma\nx : In[int]\n```"
    );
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
    assert_eq!(editor.hover(URI, 2, 4), "```loma\nx : In[int]\n```");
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
