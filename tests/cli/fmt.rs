//! `lsp-cli fmt`

use std::fs;

use crate::support::{Project, cli, deepest_program, finish};

const MESSY: &str = "def f(x:In[float])->float:\n  return x*2\n";
const CLASSIC: &str = "def f(x : In[float]) -> float:\n    return x * 2\n";
const FULL: &str = "def f(x: In[float]) -> float:\n    return x * 2\n";

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path().join(name)).unwrap()
}

#[test]
fn a_folder_is_formatted_in_each_files_dialect() {
    let names = ["a.loma", "loma_code/b.py", "host.py"];
    let project = Project::new(&names.map(|name| (name, MESSY)));
    let outcome = project.run(&["fmt", "--check"]);
    let report = "Would format a.loma\nWould format loma_code/b.py\n2 of 2 files would change\n";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, report));
    assert_eq!(names.map(|name| read(&project, name)), [MESSY; 3]);

    assert_eq!(project.run(&["fmt"]).status, 0);
    assert_eq!(
        names.map(|name| read(&project, name)),
        [FULL, CLASSIC, MESSY]
    );
    assert_eq!(project.run(&["fmt", "--check"]).status, 0);
}

#[test]
fn a_file_with_a_syntax_error_is_left_alone() {
    let broken = "a=1\ndef f(:\n";
    let project = Project::new(&[("a.loma", broken), ("b.loma", MESSY)]);
    let outcome = project.run(&["fmt"]);
    assert_eq!(outcome.status, 1);
    assert!(
        outcome.stderr.contains("a.loma:2:7: expected"),
        "{outcome:?}"
    );
    assert_eq!(
        [read(&project, "a.loma"), read(&project, "b.loma")],
        [broken, FULL]
    );

    let outcome = finish(cli().args(["fmt", "-"]), broken);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, broken));
}

#[test]
fn standard_input_goes_to_standard_output() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let filter = |options: &[&str]| finish(cli().args(["fmt", "-"]).args(options), &saved(MESSY));
    assert_eq!(filter(&[]).stdout, saved(CLASSIC));
    assert_eq!(filter(&["--dialect", "full"]).stdout, saved(FULL));
    assert_eq!(filter(&["--stdin-filename", "a.loma"]).stdout, saved(FULL));
    assert_eq!(filter(&["--check"]).status, 1);
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let project = Project::new(&[("deep.loma", &deepest_program())]);
    assert_eq!(
        project.run(&["fmt"]).stdout,
        "Formatted deep.loma\n1 of 1 file changed\n"
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay_and_a_formatted_file_is_not_replaced() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let project = Project::new(&[
        ("real.txt", MESSY),
        ("done.loma", FULL),
        ("locked.loma", MESSY),
    ]);
    let path = |name| project.path().join(name);
    symlink("real.txt", path("link.loma")).unwrap();
    fs::set_permissions(path("real.txt"), PermissionsExt::from_mode(0o750)).unwrap();
    fs::set_permissions(path("locked.loma"), PermissionsExt::from_mode(0o444)).unwrap();
    let inode = path("done.loma").metadata().unwrap().ino();

    let outcome = project.run(&["fmt"]);
    let refusal = "error: cannot write locked.loma: it is read-only\n";
    assert_eq!((outcome.status, outcome.stderr.as_str()), (2, refusal));
    assert_eq!(
        [read(&project, "real.txt"), read(&project, "locked.loma")],
        [FULL, MESSY]
    );
    assert!(path("link.loma").is_symlink());
    assert_eq!(path("real.txt").metadata().unwrap().mode() & 0o777, 0o750);
    assert_eq!(path("done.loma").metadata().unwrap().ino(), inode);
}
