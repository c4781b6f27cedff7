//! The examples of `docs/language.md`, each of which is followed by what it prints.

use crate::support::Project;

/// The text of the fenced block that `rest` is inside of, and what follows the block.
fn block(rest: &str) -> (&str, &str) {
    rest.split_once("```\n").expect("the block is closed")
}

#[test]
fn each_example_checks_and_prints_what_the_page_says() {
    let page = include_str!("../../docs/language.md");
    let examples: Vec<&str> = page.split("```python\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (program, rest) = block(example);
        let printed = block(rest.strip_prefix("\n```text\n").expect(program)).0;
        let named = program.split("# file: ").skip(1);
        let mut files: Vec<_> = named.map(|file| file.split_once('\n').unwrap()).collect();
        if files.is_empty() {
            files.push(("main.loma", program));
        }
        let project = Project::new(&files);
        let checked = project.run(&["check", "--deny-warnings"]);
        assert_eq!(checked.status, 0, "{program}\n{checked:?}");
        for target in ["interp", "simd"] {
            let outcome = project.run(&["run", "main.loma", "main", "--target", target]);
            assert_eq!(outcome.stderr, printed, "on {target}:\n{program}");
        }
    }
}
