//! Each classic case again, after the editor's conversion to the full dialect.

use std::path::Path;

use ladera_ide::{Database, File, convert};
use libtest_mimic::Trial;
use serde_json::Map;

use crate::{lsp_cli, random_classic};

/// The cases that have no equal in the full dialect, each with a part of the reason.
const REFUSED: &[(&str, &str)] = &[
    ("aliasing/arrays_trade_places", "`In` array that is written"),
    (
        "aliasing/written_input_passed_twice",
        "`In` array that is written",
    ),
    ("reverse/in_array_written", "`In` array that is written"),
    ("calls/large_callee_in_kernel", "needs the starting value"),
    ("lints/reads_output", "needs the starting value"),
    ("reverse/out_read_back", "needs the starting value"),
    ("lints/data_race", "writes the same cell"),
];

pub(super) fn trial(name: &str, case: &Path) -> Option<Trial> {
    let text = std::fs::read_to_string(case).unwrap();
    let stem = name.strip_suffix(".py")?.replace('\\', "/");
    // In the full dialect `-x` can be a negative zero.
    (text.contains("#! check: ok") && stem != "accept/negated_zero").then(|| {
        Trial::test(format!("{name} converted"), move || {
            run(&stem, &text);
            Ok(())
        })
    })
}

fn converted(classic: &str) -> Result<String, String> {
    let mut db = Database::new();
    let file = File::new(&mut db, "case.py", classic);
    convert(&db, file)
}

fn run(stem: &str, classic: &str) {
    if let Some((_, reason)) = REFUSED.iter().find(|(name, _)| *name == stem) {
        return assert!(converted(classic).unwrap_err().contains(reason));
    }
    let full = converted(classic).unwrap();
    for (_, comment) in classic.lines().filter_map(|line| line.split_once('#')) {
        assert!(full.contains(comment.trim_end()), "lost: {comment}");
    }
    let runs = classic
        .lines()
        .filter_map(|line| line.strip_prefix("#! run: ")?.split_once(" -> "));
    let calls = runs.map(|(call, expected)| {
        let status = i32::from(expected.starts_with("error"));
        (call.split_whitespace().collect(), status)
    });
    compare(classic, &full, calls);
}

pub(super) fn random_trial(seed: u64) -> Trial {
    Trial::test(format!("random program {seed} converted"), move || {
        let classic = random_classic::program(seed);
        let full = converted(&classic).unwrap_or_else(|reason| panic!("{reason}\n{classic}"));
        compare(&classic, &full, [(random_classic::CALL.into(), 0)]);
        Ok(())
    })
}

/// Each call, with its exit status, must give the very same numbers in the interpreter.
fn compare<'a>(classic: &str, full: &str, calls: impl IntoIterator<Item = (Vec<&'a str>, i32)>) {
    let folder = tempfile::tempdir().unwrap();
    let cases = [("case.py", classic), ("case.loma", full)].map(|(name, text)| {
        let case = folder.path().join(name);
        std::fs::write(&case, text).unwrap();
        case
    });
    lsp_cli("check", &cases[1], &[], 0);
    for (mut args, status) in calls {
        args.extend(["--target", "interp"]);
        let [before, mut after] = cases.each_ref().map(|case| {
            let printed = lsp_cli("run", case, &args, status).stdout;
            serde_json::from_slice::<Map<_, _>>(&printed).unwrap_or_default()
        });
        // An array that has become `InOut` is printed too.
        after.retain(|name, _| {
            before.contains_key(name) || !full.contains(&format!("{name}: InOut"))
        });
        assert!(
            before == after,
            "{args:?}\n{before:?}\n{after:?}\n{classic}\n{full}"
        );
        assert!(status != 0 || !before.is_empty());
    }
}
