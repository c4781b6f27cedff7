//! The walks of `docs/debugging.md`, whose pictures the editors' tests take of the same files.

use crate::support::Project;

const PAGE: &str = include_str!("../../docs/debugging.md");
/// In the page's order, each with the code of its warning.
const PROGRAMS: [(&str, &str, Option<&str>); 2] = [
    (
        "dead.loma",
        include_str!("../editors/workspace/dead.loma"),
        Some("[zero-gradient]"),
    ),
    (
        "pull.loma",
        include_str!("../editors/workspace/pull.loma"),
        None,
    ),
];

#[test]
fn each_command_prints_what_the_page_shows() {
    let walks = Vec::from_iter(PAGE.split("\n## ").skip(1));
    assert_eq!(walks.len(), PROGRAMS.len());
    for (walk, (file, program, warning)) in walks.into_iter().zip(PROGRAMS) {
        let project = Project::new(&[(file, program)]);
        let check = |part: &str| {
            let checked = project.run(&["check", file]);
            let printed = checked.stdout + &checked.stderr;
            assert!(printed.contains(part), "no `{part}` in {printed}");
        };
        check(warning.unwrap_or("0 warnings"));
        for block in walk.split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("python", shown) => assert_eq!(shown, program),
                ("diff", change) => {
                    let (old, new) = change[1..].trim_end().split_once("\n+").unwrap();
                    assert!(program.contains(old), "{old}");
                    project.write(file, program.replace(old, new));
                    check("0 warnings");
                }
                (_, session) => {
                    let (command, shown) = session.split_once('\n').unwrap();
                    let outcome = project.run(&Vec::from_iter(command.split(' ').skip(2)));
                    assert_eq!(outcome.stderr + &outcome.stdout, shown, "{command}");
                }
            }
        }
    }
}
