//! Messages on standard input and output. A bad message costs only itself.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::lsp_types::notification::Notification;

/// A request or notification, or the answer that a malformed message gets instead.
pub(crate) type Incoming = Result<Request, Response>;

/// The next message for the server; `None` at the end of the input.
pub(crate) fn receive(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    while let Some(frame) = read_frame(input)? {
        let text = String::from_utf8(frame).unwrap_or_else(|error| error.into_utf8_lossy());
        let parsed = serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
        let Ok::<Value, _>(mut message) = parsed else {
            return Ok(Some(Err(Response::from_error(
                Id::Null,
                Error::parse_error(),
            ))));
        };
        if message.get("result").is_some() || message.get("error").is_some() {
            if let Some(id) = message["id"].as_i64() {
                crate::client::answered(id, message["error"].is_null());
            }
            continue;
        }
        // lsp-types reads this capability under a wrong name.
        if let Some(Value::Object(workspace)) =
            message.pointer_mut("/params/capabilities/workspace")
            && let Some(diagnostics) = workspace.remove("diagnostics")
        {
            workspace.insert("diagnostic".into(), diagnostics);
        }
        // tower-lsp refuses any `params` for a method that takes none, but clients send `null` and `{}`.
        if matches!(message["method"].as_str(), Some("shutdown" | "exit"))
            && let Some(fields) = message.as_object_mut()
        {
            fields.remove("params");
        }
        let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
        // tower-lsp ignores these even if they are requests.
        if id != Id::Null && (message["method"].as_str()).is_some_and(|it| it.starts_with("$/")) {
            return Ok(Some(Err(Response::from_error(
                id,
                Error::method_not_found(),
            ))));
        }
        let request = serde_json::from_value(message)
            .ok()
            .filter(|request: &Request| !request.method().is_empty());
        return Ok(Some(request.ok_or_else(|| {
            Response::from_error(id, Error::invalid_request())
        })));
    }
    Ok(None)
}

/// The body after the next block of headers, which is empty if they give no length.
fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut has_headers, mut line) = (0, false, Vec::new());
    loop {
        line.clear();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let header = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if header.is_empty() && has_headers {
            break;
        }
        has_headers |= !header.is_empty();
        // After a wrong length, the rest of that body precedes the header on its line.
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse().unwrap_or(0);
        }
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(body))
}

/// JSON with U+FFFD for each half of a surrogate pair that stands alone. Editors can hold such text,
/// and the replacement is as long in UTF-16, so positions stay right.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\u0000".len();
    let unit =
        |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while at < json.len() {
        at += match (json.as_bytes()[at], unit(at), unit(at + ESCAPE)) {
            (_, Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE,
            (_, Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(at..at + ESCAPE, r"\ufffd");
                ESCAPE
            }
            (b'\\', ..) => 2,
            _ => 1,
        };
    }
    mended
}

/// Writes one whole message, from any thread.
pub(crate) fn send(message: &impl Serialize) {
    let body = serde_json::to_string(message).expect("protocol messages have only string keys");
    let mut stdout = io::stdout().lock();
    // If the client has gone, the input ends too, and that stops the server.
    _ = stdout.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    _ = stdout.flush();
}

/// Sends a result without the `Value` that a `Response` holds, which takes 72 bytes a number.
pub(crate) fn answer(id: Id, result: Result<impl Serialize, Error>) {
    #[derive(Serialize)]
    struct Answer<T> {
        jsonrpc: &'static str,
        id: Id,
        result: T,
    }
    match result {
        Ok(result) => send(&Answer {
            jsonrpc: "2.0",
            id,
            result,
        }),
        Err(error) => send(&Response::from_error(id, error)),
    }
}

pub(crate) fn notify<N: Notification>(params: N::Params) {
    send(&json!({"jsonrpc": "2.0", "method": N::METHOD, "params": params}));
}
