//! What the editor shows about derivatives, and the commands of the lenses.

use serde_json::{Value, json};

use super::editor::Editor;
use super::workspace::{start, uri};
use crate::support::Project;

const PROGRAM: &str = "\
def swing(start: float, drag: float, gain: float, steps: int) -> float:
    angle = start
    speed = 0.0
    level = gain * 2
    for t in range(steps):
        push = angle * angle
        speed -= sin(push) + drag * speed
        angle += speed if level > 1 else 0.5 * speed
    return angle

def spread[N: Size](x: Array[float, N], links: Array[int, N]) -> float:
    total = 0.0
    for i in parallel(N):
        total += x[links[i]] ** 2
    return total

d_swing = grad(swing, wrt=(start, drag, gain))
d_spread = grad(spread)

def main(count: int = 3):
    print(d_swing(0.0, 0.0, 1.0, count))

def endless():
    n = 0
    while True:
        n += 1
        assert random(n, 0) < 1

def greedy(rows: int = 2000000000) -> float:
    cells: Array[double, rows]
    cells[rows // 2] = 1
    return float(sum(cells))
";

struct Session {
    editor: Editor,
    uri: String,
    project: Project,
}

impl Session {
    fn start() -> Session {
        let project = Project::new(&[("main.loma", "")]);
        let mut editor = start(
            &project,
            json!({"window": {"showDocument": {"support": true}}, "workspace": {"semanticTokens": {"refreshSupport": true}}}),
        );
        let uri = uri(&project, "main.loma");
        editor.open(&uri, "loma", PROGRAM);
        Session {
            editor,
            uri,
            project,
        }
    }

    fn hover(&mut self, text: &str) -> String {
        self.hover_in(PROGRAM, text)
    }

    /// At the start of the first `text`.
    fn hover_in(&mut self, program: &str, text: &str) -> String {
        let before = &program[..program.find(text).unwrap()];
        let position = json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len()});
        let answer = self.editor.request(
            "textDocument/hover",
            json!({"textDocument": {"uri": self.uri}, "position": position}),
        );
        answer["result"]["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn execution(&self, command: &str, words: &[&str]) -> Value {
        json!({"command": command, "arguments": ([&[self.uri.as_str()], words].concat())})
    }

    fn execute(&mut self, command: &str, words: &[&str]) -> Value {
        self.editor
            .request("workspace/executeCommand", self.execution(command, words))
    }

    fn replace_text(&mut self, text: &str) {
        let params = json!({"textDocument": {"uri": self.uri, "version": 2}, "contentChanges": [{"text": text}]});
        self.editor.notify("textDocument/didChange", params);
    }
}

fn read(uri: &Value) -> String {
    std::fs::read_to_string(uri.as_str().unwrap().strip_prefix("file://").unwrap()).unwrap()
}

#[test]
fn hover_tells_a_variables_part_in_the_derivative() {
    let mut session = Session::start();
    for (variable, note) in [
        (
            "angle = start",
            "it varies with `drag` and `start`, and affects the outputs. Reverse mode stores it.",
        ),
        (
            "push =",
            "it varies with `drag` and `start`, and affects the outputs. Reverse mode recomputes it.",
        ),
        (
            "level =",
            "it varies with `gain`, but no derivative flows from it to the outputs. The backward sweep does not need it.",
        ),
        (
            "drag: float",
            "it varies with `drag`, and affects the outputs. The backward sweep still has it, so it is not stored.",
        ),
    ] {
        let shown = session.hover(variable);
        assert!(shown.ends_with(&format!("In `d_swing`: {note}")), "{shown}");
    }
    assert_eq!(session.hover("steps: int"), "steps: int");
}

#[test]
fn tokens_come_to_mark_what_carries_a_derivative() {
    let mut session = Session::start();
    let marked = |session: &mut Session, text: &str| {
        let params = json!({"textDocument": {"uri": session.uri}});
        session
            .editor
            .request("textDocument/semanticTokens/full", params.clone());
        session
            .editor
            .wait_for("workspace/semanticTokens/refresh", |_| true);
        let tokens = session
            .editor
            .request("textDocument/semanticTokens/full", params);
        let numbers: Vec<usize> = serde_json::from_value(tokens["result"]["data"].clone()).unwrap();
        let (mut line, mut column, mut names) = (0, 0, std::collections::BTreeSet::new());
        for &[lines, columns, length, _, modifiers] in numbers.as_chunks().0 {
            (line, column) = (
                line + lines,
                if lines == 0 {
                    column + columns
                } else {
                    columns
                },
            );
            names.extend(
                (modifiers & 16 != 0)
                    .then(|| text.lines().nth(line).unwrap()[column..][..length].to_owned()),
            );
        }
        Vec::from_iter(names).join(" ")
    };
    assert_eq!(
        marked(&mut session, PROGRAM),
        "angle drag push speed start total x"
    );
    let edited = PROGRAM.replace("0.5 * speed", "level * speed");
    session.replace_text(&edited);
    assert_eq!(
        marked(&mut session, &edited),
        "angle drag gain level push speed start total x"
    );
}

#[test]
fn hover_tells_what_a_loop_costs() {
    let mut session = Session::start();
    assert_eq!(
        session.hover("for t"),
        "In `d_swing`: reverse mode stores 8 bytes an iteration, for `angle` and `speed`."
    );
    let shown = session.hover("for i");
    assert!(
        shown.starts_with("In `spread`: it is vectorised. It gathers on line 14."),
        "{shown}"
    );
    assert!(
        shown.contains("In `d_spread`: reverse mode stores nothing")
            && shown.contains("It adds to scattered cells on line 14."),
        "{shown}"
    );
}

#[test]
fn hover_tells_a_copy_of_an_array_from_a_loops_iterations() {
    let program = "\
def relax[N: Size](start: Array[float, N], steps: int) -> float:
    x = start
    for step in checkpoint(range(steps)):
        for i in parallel(N):
            x[i] = sin(x[i])
    return sum(x)

d_relax = grad(relax)
";
    let mut session = Session::start();
    session.replace_text(program);
    for header in ["for step", "for i"] {
        let shown = session.hover_in(program, header);
        assert!(shown.contains("a copy of `x`."), "{shown}");
        assert!(!shown.contains("an iteration, for `x`"), "{shown}");
    }
}

#[test]
fn lenses_stand_on_derivatives_and_on_functions_without_arguments() {
    let mut session = Session::start();
    let lenses = session.editor.request(
        "textDocument/codeLens",
        json!({"textDocument": {"uri": session.uri}}),
    );
    let describe = |lens: &Value| {
        format!(
            "{} {}",
            lens["range"]["start"]["line"],
            lens["command"]["title"].as_str().unwrap()
        )
    };
    let found = Vec::from_iter(lenses["result"].as_array().unwrap().iter().map(describe));
    let derivative = |line| {
        ["Show derivative", "Check gradient", "Show generated C"]
            .map(|title| format!("{line} {title}"))
    };
    assert_eq!(
        found,
        [
            &derivative(16)[..],
            &derivative(17),
            &["19 Run", "22 Run", "28 Run"].map(String::from)
        ]
        .concat()
    );
}

#[test]
fn a_shown_derivative_follows_edits_and_outlasts_errors() {
    let mut session = Session::start();
    let shown = session.execute("loma.showDerivative", &["d_swing"])["result"].take();
    session
        .editor
        .wait_for("window/showDocument", |it| it["uri"] == shown);
    assert!(read(&shown).contains("d_angle") && read(&shown).contains("cos(push"));
    assert!(
        read(&session.execute("loma.showGenerated", &["d_spread"])["result"])
            .contains("lm_gather_f32")
    );

    session.replace_text(&PROGRAM.replace("sin(push)", "tanh(push)"));
    let follows = (0..12_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        read(&shown).contains("tanh(push")
    });
    assert!(follows, "{}", read(&shown));

    session.replace_text(&PROGRAM.replace("sin(push)", "sin(pish)"));
    let refused = session.execute("loma.showDerivative", &["d_swing"]);
    assert_eq!(
        refused["error"]["message"],
        "Show derivative: `d_swing`, or something that it uses, has errors"
    );
    assert!(read(&shown).contains("tanh(push"));
    assert!(session.execute("loma.showDerivative", &["d_spread"])["result"].is_string());
    assert!(session.execute("loma.showDerivative", &["../d_swing"])["error"].is_object());
}

#[test]
fn the_unsaved_text_is_run_and_checked() {
    let mut session = Session::start();
    let ran = session.execute("loma.run", &["main", "count=0"])["result"].take();
    assert_eq!(
        (&ran["status"], &ran["output"]),
        (&json!(0), &json!("(1.0, 0.0, 0.0)\n{}\n"))
    );
    assert!(read(&ran["uri"]).starts_with("$ lsp-cli run main count=0\n"));
    let checked = session.execute("loma.checkGradient", &["d_swing", "steps=2"])["result"].take();
    assert_eq!(checked["status"], 0, "{checked}");
}

#[test]
fn hover_says_what_a_gradient_is_by() {
    let shown = Session::start().hover("d_swing =");
    assert!(
        shown.ends_with("The gradient of `swing` by `start`, `drag` and `gain`."),
        "{shown}"
    );
}

#[test]
fn a_variable_that_a_parallel_loop_sums_is_followed_afterwards() {
    let mut session = Session::start();
    session.replace_text(&PROGRAM.replace("return total", "return sin(total)"));
    let shown = session.hover("total = 0");
    assert!(
        shown.ends_with("The backward sweep still has it, so it is not stored."),
        "{shown}"
    );
}

#[test]
fn an_imported_line_is_shown_with_its_modules_short_name() {
    let mut session = Session::start();
    session.project.write(
        "waves.loma",
        "def wave(x: float) -> float:\n    return sin(x)\n",
    );
    session.replace_text("from waves import wave\n\nslope = grad(wave)\n");
    let shown = read(&session.execute("loma.showDerivative", &["slope"])["result"]);
    assert!(
        shown.contains("# waves.loma, line 2: return sin(x)"),
        "{shown}"
    );
}

#[test]
fn a_command_takes_the_function_at_the_cursor() {
    let mut session = Session::start();
    let mut at = |command: &str, line: u32, character: u32, words: &[&str]| {
        let mut params = session.execution(command, &[&[""], words].concat());
        params["arguments"][1] = json!({"line": line, "character": character});
        session.editor.request("workspace/executeCommand", params)
    };
    for (line, character, file) in [
        (0, 0, "/d_swing.loma"),
        (8, 16, "/d_swing.loma"),
        (10, 0, "/d_spread.loma"),
        (17, 0, "/d_spread.loma"),
    ] {
        let shown = at("loma.showDerivative", line, character, &[]);
        assert!(
            shown["result"]
                .as_str()
                .is_some_and(|uri| uri.ends_with(file)),
            "{line}: {shown}"
        );
    }
    assert_eq!(
        at("loma.showDerivative", 24, 4, &[])["error"]["message"],
        "Show derivative: nothing in this file takes a derivative of `endless`"
    );
    let words = [
        "x=[1,", "2]", "links=[", "1,", "1", "]", "--target", "interp",
    ];
    let ran = at("loma.run", 12, 4, &words)["result"].take();
    assert_eq!(
        (&ran["function"], &ran["output"]),
        (&json!("spread"), &json!("{\"return\": 8.0}\n"))
    );
}

#[test]
fn a_run_is_bounded_and_leaves_the_server_answering() {
    let mut session = Session::start();
    let greedy = session.execute("loma.run", &["greedy"])["result"].take();
    assert!(
        greedy["output"].as_str().unwrap().contains("memory"),
        "{greedy}"
    );

    let endless = session.execution("loma.run", &["endless"]);
    session.editor.send(&json!({"jsonrpc": "2.0", "id": 7, "method": "workspace/executeCommand", "params": endless}).to_string());
    assert_eq!(session.hover("steps: int"), "steps: int");
    session.editor.notify("$/cancelRequest", json!({"id": 7}));
    assert_eq!(session.editor.answer()["error"]["code"], -32800);

    session.editor.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"loma": {"run": {"seconds": 0.5}}}}),
    );
    let stopped = session.execute("loma.run", &["endless"])["result"].take();
    assert!(
        stopped["output"]
            .as_str()
            .unwrap()
            .starts_with("Stopped after 0.5 seconds"),
        "{stopped}"
    );
    session.editor.exit();
}
