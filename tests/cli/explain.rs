//! `lsp-cli explain` and `lsp-cli completions`

use ladera_ide::Code;

use crate::support::{Project, cli, finish};

#[test]
fn every_code_has_a_page_with_a_wrong_example_and_its_repair() {
    let list = finish(cli().arg("explain"), "").stdout;
    for code in Code::ALL.iter().map(|code| code.as_str()) {
        let page = finish(cli().args(["explain", code]), "").stdout;
        // A page's examples are folders, since some have several files.
        let reported = |block: &str| {
            let (options, example) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
            let named = example.split("# file: ").skip(1);
            let mut files: Vec<_> = named.map(|file| file.split_once('\n').unwrap()).collect();
            if files.is_empty() {
                files.push((
                    if options.contains("full") {
                        "main.loma"
                    } else {
                        "main.py"
                    },
                    example,
                ));
            }
            let found = Project::new(&files)
                .run(&["check", files[files.len() - 1].0, "--format", "json"])
                .json();
            let codes = found.as_array().unwrap().iter();
            codes.map(|found| found["code"].clone()).collect::<Vec<_>>()
        };
        let examples: Vec<_> = page.split("```loma").skip(1).map(reported).collect();
        assert_eq!(examples, [vec![code], vec![]], "{page}");

        let line = list
            .lines()
            .find(|line| line.starts_with(&format!("{code} ")));
        assert!(
            line.is_some_and(|line| line.ends_with('.') && !line.contains("```")),
            "{line:?}"
        );
    }
}

#[test]
fn a_misspelt_code_gets_a_suggestion() {
    let outcome = Project::new(&[]).run(&["explain", "int_division"]);
    assert_eq!(outcome.status, 2);
    assert!(
        outcome.stderr.contains("did you mean `int-division`?"),
        "{outcome:?}"
    );
}

#[test]
fn each_shell_learns_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = finish(cli().args(["completions", shell]), "").stdout;
        assert!(
            script.contains("lsp-cli") && script.contains("deny-warnings"),
            "{shell}"
        );
    }
}
