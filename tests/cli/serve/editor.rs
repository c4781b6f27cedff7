//! A small LSP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::cli;

pub(super) const URI: &str = "file:///project/loma_code/a.py";

pub(super) struct Editor {
    server: Child,
    input: ChildStdin,
    output: mpsc::Receiver<Value>,
    /// The server's notifications and requests that nothing has waited for yet.
    pub(super) notifications: Vec<Value>,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output
            .read_line(&mut header)
            .ok()
            .filter(|&read| read > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap();
    serde_json::from_reader(output.take(length.parse().unwrap())).ok()
}

impl Editor {
    /// Also gives the server's capabilities.
    pub(super) fn start(capabilities: Value) -> (Editor, Value) {
        Editor::initialize(json!({"capabilities": capabilities}))
    }

    pub(super) fn initialize(params: Value) -> (Editor, Value) {
        let mut server = cli().args(["serve", "--stdio"]).spawn().unwrap();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let mut editor = Editor {
            input: server.stdin.take().unwrap(),
            server,
            output,
            notifications: Vec::new(),
        };
        let answer = editor.request("initialize", params);
        editor.notify("initialized", json!({}));
        (editor, answer["result"]["capabilities"].clone())
    }

    pub(super) fn send(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.input.write_all(message.as_bytes()).unwrap();
    }

    /// Agrees to whatever the server asks.
    fn receive(&mut self) -> Value {
        let message = self.output.recv_timeout(Duration::from_secs(120));
        let message =
            message.unwrap_or_else(|_| panic!("no message after {:?}", self.notifications));
        if let (Some(id), Some(_)) = (message.get("id"), message.get("method")) {
            self.send(&json!({"jsonrpc": "2.0", "id": id, "result": null}).to_string());
        }
        message
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub(super) fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        self.answer()
    }

    pub(super) fn answer(&mut self) -> Value {
        loop {
            match self.receive() {
                message if message.get("method").is_some() => self.notifications.push(message),
                answer => return answer,
            }
        }
    }

    /// The result of `textDocument/<method>` for [`URI`], or its error.
    pub(super) fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": URI});
        let answer = self.request(&format!("textDocument/{method}"), params);
        answer.get("error").unwrap_or(&answer["result"]).clone()
    }

    /// The parameters of the first message of that method which `is_wanted`.
    pub(super) fn wait_for(&mut self, method: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut messages = self.notifications.iter();
            match messages.position(|it| it["method"] == method && is_wanted(&it["params"])) {
                Some(index) => return self.notifications.remove(index)["params"].clone(),
                None => {
                    let message = self.receive();
                    self.notifications.push(message);
                }
            }
        }
    }

    pub(super) fn open(&mut self, uri: &str, language: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub(super) fn close(&mut self, uri: &str) {
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": uri}}),
        );
    }

    pub(super) fn change(&mut self, version: usize, changes: Value) {
        let params =
            json!({"textDocument": {"uri": URI, "version": version}, "contentChanges": changes});
        self.notify("textDocument/didChange", params);
    }

    /// The diagnostics of that version; `null` is the version of a closed document.
    pub(super) fn diagnostics(&mut self, version: Value) -> Value {
        let is_wanted = |params: &Value| params["version"] == version;
        self.wait_for("textDocument/publishDiagnostics", is_wanted)["diagnostics"].clone()
    }

    pub(super) fn hover(&mut self, uri: &str, line: u32, character: u32) -> Value {
        let mut params = at(line, character);
        params["textDocument"] = json!({"uri": uri});
        self.request("textDocument/hover", params)["result"]["contents"]["value"].clone()
    }

    /// The exit status. Standard input stays open.
    pub(super) fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

pub(super) fn at(line: u32, character: u32) -> Value {
    json!({"position": {"line": line, "character": character}})
}

pub(super) fn range(line: usize, start: usize, end: usize) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}
