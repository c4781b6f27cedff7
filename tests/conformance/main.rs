//! Runs each case of this folder as a test. README.md describes the format.

mod converted;
mod printed;
mod random_classic;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

const TARGETS: [&str; 3] = ["interp", "c", "simd"];

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance");
    let mut trials = Vec::from_iter((0..20).map(converted::random_trial));
    for group in entries(&root).into_iter().filter(|path| path.is_dir()) {
        for case in entries(&group) {
            let name = case.strip_prefix(&root).unwrap().display().to_string();
            trials.extend(converted::trial(&name, &case));
            trials.extend(printed::trial(&name, &case));
            trials.push(Trial::test(name, move || {
                run_case(&case);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

fn lsp_cli(command: &str, case: &Path, args: &[&str], status: i32) -> Output {
    let output = Command::new(env!("CARGO_BIN_EXE_lsp-cli"))
        .env("LADERA_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
        .arg(command)
        .arg(case)
        .args(args)
        .output()
        .unwrap();
    let said = [&output.stderr, &output.stdout]
        .map(|bytes| String::from_utf8_lossy(bytes))
        .concat();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command} {args:?}: {said}"
    );
    output
}

fn run_case(case: &Path) {
    let text = std::fs::read_to_string(case).unwrap();
    let (mut errors, mut warnings, mut is_checked, mut is_quiet) = (vec![], vec![], false, false);
    for directive in text.lines().filter_map(|line| line.strip_prefix("#!")) {
        match directive.trim().split_once(": ") {
            Some(("check", expected)) => {
                is_checked = true;
                errors.extend((expected != "ok").then(|| Expected::parse(expected)));
            }
            Some(("warn", expected)) => warnings.push(Expected::parse(expected)),
            Some(("run", call)) => TARGETS
                .iter()
                .for_each(|target| check_call(case, call, target)),
            None if directive.trim() == "quiet" => is_quiet = true,
            _ => panic!("unknown directive: {directive}"),
        }
    }
    assert!(is_checked, "the case has no `#! check:` line");

    let output = lsp_cli(
        "check",
        case,
        &["--format", "json"],
        i32::from(!errors.is_empty()),
    );
    let diagnostics: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let found = |severity: &str| -> Vec<(u64, &str)> {
        let alike = diagnostics
            .iter()
            .filter(|found| found["severity"] == severity);
        alike
            .map(|found| {
                (
                    found["line"].as_u64().unwrap(),
                    found["code"].as_str().unwrap(),
                )
            })
            .collect()
    };
    for (expected, found) in [(&errors, found("error")), (&warnings, found("warning"))] {
        for expected in expected {
            assert!(
                found.iter().any(|&found| expected.is(found)),
                "no {expected:?} in {found:?}"
            );
        }
    }
    if let Some(&(first, code)) = found("error").iter().min() {
        assert!(
            errors.iter().any(|error| error.lines.contains(&first)),
            "{code} on line {first}"
        );
    }
    assert!(
        !is_quiet || found("warning").is_empty(),
        "{:?}",
        found("warning")
    );
}

#[derive(Debug)]
struct Expected<'a> {
    code: &'a str,
    lines: RangeInclusive<u64>,
}

impl<'a> Expected<'a> {
    fn parse(text: &'a str) -> Self {
        let (code, lines) = text.split_once(" @ ").expect("CODE @ LINE");
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let lines = first.parse().unwrap()..=last.parse().unwrap();
        Expected { code, lines }
    }

    fn is(&self, (line, code): (u64, &str)) -> bool {
        self.lines.contains(&line) && [code, "any"].contains(&self.code)
    }
}

fn check_call(case: &Path, directive: &str, target: &str) {
    let (call, expected) = directive.split_once(" -> ").expect("CALL -> RESULT");
    let args: Vec<&str> = call
        .split_whitespace()
        .chain(["--target", target])
        .collect();
    if let Some(line) = expected.strip_prefix("error @ ") {
        let message = String::from_utf8(lsp_cli("run", case, &args, 1).stderr).unwrap();
        let place = format!("{}:{line}:", case.file_name().unwrap().display());
        assert!(
            message.contains(&place),
            "{args:?}: no {place} in {message}"
        );
    } else {
        let output = String::from_utf8(lsp_cli("run", case, &args, 0).stdout).unwrap();
        let found = serde_json::from_str(&output).unwrap_or(Value::Null);
        let is_close = agrees(&serde_json::from_str(expected).unwrap(), &found);
        assert!(is_close, "{args:?}\nexpected {expected}\n   found {output}");
    }
}

fn agrees(expected: &Value, found: &Value) -> bool {
    match (expected, found) {
        (Value::Object(expected), Value::Object(found)) => {
            let has = |(key, value)| {
                found
                    .get::<String>(key)
                    .is_some_and(|found| agrees(value, found))
            };
            expected.len() == found.len() && expected.iter().all(has)
        }
        (Value::Array(expected), Value::Array(found)) => {
            expected.len() == found.len() && expected.iter().zip(found).all(|(e, f)| agrees(e, f))
        }
        (Value::Bool(_), _) => expected == found,
        _ => expected
            .as_f64()
            .zip(found.as_f64())
            .is_some_and(|(number, found)| {
                let slack = if expected.is_f64() {
                    1e-5 + 1e-4 * number.abs()
                } else {
                    0.0
                };
                (found - number).abs() <= slack
            }),
    }
}
