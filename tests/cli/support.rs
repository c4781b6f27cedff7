//! Running `lsp-cli` in a temporary folder.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

/// A finished command.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// `lsp-cli`, with all three standard streams piped.
pub(crate) fn cli() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lsp-cli"));
    command
        .env("LADERA_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Runs `command` to its end, with `input` on its standard input.
pub(crate) fn finish(command: &mut Command, input: &str) -> Outcome {
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let (stdout, stderr) = (text(output.stdout), text(output.stderr));
    Outcome {
        status: output
            .status
            .code()
            .unwrap_or_else(|| panic!("killed by a signal: {stderr}")),
        stdout,
        stderr,
    }
}

/// A temporary folder of files.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Project(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    /// Runs `lsp-cli` in this folder.
    pub(crate) fn run(&self, args: &[&str]) -> Outcome {
        finish(cli().current_dir(self.path()).args(args), "")
    }
}

/// A running `check --watch`, which ends when this is dropped.
pub(crate) struct Watching(Child, mpsc::Receiver<io::Result<String>>);

impl Watching {
    pub(crate) fn start(project: &Project, path: &str) -> Self {
        let mut command = cli();
        command.current_dir(project.path()).stderr(Stdio::null());
        let mut child = command.args(["check", path, "--watch"]).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line)));
        Watching(child, lines)
    }

    pub(crate) fn wait_for(&self, summary: &str) {
        let next = || {
            self.1
                .recv_timeout(Duration::from_secs(120))
                .expect(summary)
        };
        while next().unwrap() != format!("Checked {summary}") {}
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A function with blocks and brackets both nested as deep as loma allows.
pub(crate) fn deepest_program() -> String {
    let blocks: String = (1..200)
        .map(|level| format!("{}if x:\n", " ".repeat(level)))
        .collect();
    let value = format!(
        "{}x{}",
        "x or x and x < x + x * -sin(".repeat(200),
        ")".repeat(200)
    );
    format!(
        "def f(x : In[float], y : Out[float]):\n{blocks}{}y = {value}\n",
        " ".repeat(200)
    )
}
