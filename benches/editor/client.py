"""A language client that edits one document and times the answers."""

import json
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

TOKEN_TYPES = ["function", "class", "struct", "type", "parameter", "variable", "property"]
CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "textDocument": {
        "diagnostic": {},
        "hover": {"contentFormat": ["markdown"]},
        "completion": {"completionItem": {"snippetSupport": True}},
        "semanticTokens": {
            "requests": {"full": {"delta": True}},
            "tokenTypes": [*TOKEN_TYPES, "decorator", "keyword"],
            "tokenModifiers": ["declaration", "defaultLibrary"],
            "formats": ["relative"],
        },
    },
}
PATIENCE_SECONDS = 60


class Session:
    """A server with one open document."""

    def __init__(self, command: Sequence[str], root: Path, path: Path) -> None:
        self.command = command
        self.uri = path.as_uri()
        self.lines = path.read_text().split("\n")
        self.version = 1
        self.last_id = 0
        text = "\n".join(self.lines)
        self.started = self.answered = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        folder = {"uri": root.as_uri(), "name": root.name}
        self.request(
            "initialize",
            {
                "processId": None,
                "rootUri": folder["uri"],
                "workspaceFolders": [folder],
                "capabilities": CAPABILITIES,
            },
        )
        self.send({"method": "initialized", "params": {}})
        document = {"uri": self.uri, "languageId": "python", "version": 1, "text": text}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin is not None
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout is not None
        length = 0
        while (header := self.process.stdout.readline()) != b"\r\n":
            if not header:
                raise RuntimeError(f"{self.command[0]} has stopped")
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        body = self.process.stdout.read(length)
        # Decoding is the client's work, so it is not timed.
        self.answered = time.perf_counter()
        return json.loads(body)

    def request(self, method: str, params: dict[str, Any]) -> Any:
        """The result, or None after an error."""
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        signal.alarm(PATIENCE_SECONDS)
        while "method" in (message := self.receive()) or message["id"] != self.last_id:
            if "method" in message and "id" in message:
                self.send({"id": message["id"], "result": None})
        signal.alarm(0)
        return message.get("result")

    def ask(self, method: str, params: dict[str, Any], is_right: Callable[[Any], bool]) -> Any:
        """Repeats a request until its answer is right, since a busy server may refuse it."""
        params = {"textDocument": {"uri": self.uri}, **params}
        deadline = time.perf_counter() + PATIENCE_SECONDS / 4
        while not ((result := self.request(f"textDocument/{method}", params)) and is_right(result)):
            if time.perf_counter() > deadline:
                raise RuntimeError(f"{self.command[0]} gives a wrong {method}: {result!s:.500}")
            time.sleep(0.001)
        return result

    def find(self, text: str, start: int = 0) -> int:
        """The first line from `start` on that holds `text`."""
        return next(n for n in range(start, len(self.lines)) if text in self.lines[n])

    def position(self, line: int, after: str) -> dict[str, Any]:
        column = self.lines[line].index(after) + len(after)
        return {"position": {"line": line, "character": column}}

    def replace(self, line: int, old: str, new: str) -> None:
        """Edits one line, and starts the clock."""
        column = self.lines[line].index(old)
        self.lines[line : line + 1] = self.lines[line].replace(old, new, 1).split("\n")
        self.version += 1
        ends = [{"line": line, "character": at} for at in (column, column + len(old))]
        params = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": ends[0], "end": ends[1]}, "text": new}],
        }
        self.started = time.perf_counter()
        self.send({"method": "textDocument/didChange", "params": params})

    def milliseconds(self) -> float:
        """From the last edit, or from the start, to the last answer."""
        return 1000 * (self.answered - self.started)

    def megabytes(self) -> float:
        """The server's resident memory."""
        command = ["ps", "-o", "rss=", "-p", str(self.process.pid)]
        return int(subprocess.check_output(command)) * 1024 / 1e6
