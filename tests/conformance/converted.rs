//! Each classic case again, after the editor's conversion to the full dialect.

use std::path::Path;

use ladera_ide::{Database, File, convert};
use libtest_mimic::Trial;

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
    text.contains("#! check: ok").then(|| {
        Trial::test(format!("{name} converted"), move || {
            run(&stem, &text);
            Ok(())
        })
    })
}

fn run(stem: &str, classic: &str) {
    let mut db = Database::new();
    let file = File::new(&mut db, "case.py", classic);
    let converted = convert(&db, file);
    if let Some((_, reason)) = REFUSED.iter().find(|(name, _)| *name == stem) {
        return assert!(converted.unwrap_err().contains(reason));
    }
    let (folder, full) = (tempfile::tempdir().unwrap(), converted.unwrap());
    for (_, comment) in classic.lines().filter_map(|line| line.split_once('#')) {
        assert!(full.contains(comment.trim_end()), "lost: {comment}");
    }
    let case = folder.path().join("case.loma");
    std::fs::write(&case, &full).unwrap();
    super::lsp_cli("check", &case, &[], 0);
}
