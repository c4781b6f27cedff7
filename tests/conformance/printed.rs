//! Each case, printed by `show --as loma`, checks clean and gives the case's results.

use std::path::Path;

use libtest_mimic::Trial;
use serde_json::{Map, Value};

use crate::{agrees, lsp_cli};

pub(super) fn trial(name: &str, case: &Path) -> Option<Trial> {
    let (text, case) = (std::fs::read_to_string(case).unwrap(), case.to_owned());
    (text.contains("#! check: ok") && name != "lints/data_race.py").then(|| {
        Trial::test(format!("{name} printed"), move || {
            run(&case, &text);
            Ok(())
        })
    })
}

fn run(case: &Path, text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let printed = folder.path().join("printed.loma");
    std::fs::write(&printed, lsp_cli("show", case, &["--as", "loma"], 0).stdout).unwrap();
    lsp_cli("check", &printed, &["--deny-warnings"], 0);
    for (call, expected) in text
        .lines()
        .filter_map(|line| line.strip_prefix("#! run: ")?.split_once(" -> "))
    {
        let args: Vec<&str> = call
            .split_whitespace()
            .chain(["--target", "interp"])
            .collect();
        let Ok(expected) = serde_json::from_str::<Map<_, _>>(expected) else {
            lsp_cli("run", &printed, &args, 1);
            continue;
        };
        let mut found: Map<_, _> =
            serde_json::from_slice(&lsp_cli("run", &printed, &args, 0).stdout).unwrap();
        // An `In` array that classic loma writes has become `InOut`, and is printed too.
        found.retain(|name, _| {
            expected.contains_key(name) || !text.contains(&format!("{name} : In[Array"))
        });
        let [expected, found] = [expected, found].map(Value::Object);
        assert!(
            agrees(&expected, &found),
            "{args:?}\nexpected {expected}\n   found {found}"
        );
    }
}
