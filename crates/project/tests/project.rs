use std::path::Path;

use expect_test::expect;
use ladera_hir::{Code, Diagnostic, Dialect, TextRange};
use ladera_project::Projects;
use tempfile::TempDir;

fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    root
}

fn listed(root: &Path) -> Vec<String> {
    let files = Projects::default().files_in(root).files;
    let relative = files.iter().map(|file| file.strip_prefix(root).unwrap());
    relative.map(|file| file.display().to_string()).collect()
}

#[test]
fn the_walk_and_the_test_of_one_path_agree() {
    let settings = "include = ['kernels', './top_*.py']\nexclude = ['vendor/', '*_old.*']";
    let selected = [
        "a.loma",
        "inner/keep.loma",
        "inner/own/b.py",
        "inner/x_old.loma",
        "kernels/deep/k.py",
        "repo/out/c.loma",
        "src/loma_code/deep/a.py",
        "top_a.py",
    ];
    let skipped = [
        "a_old.loma",
        "host.py",
        "inner/kernels/k.py",
        "kernels/notes.txt",
        "keep.loma",
        "out/c.loma",
        "src/top_a.py",
        "vendor/lib/v.loma",
        "repo/.git/d.loma",
    ];
    let mut files = vec![
        ("loma.toml", settings),
        (".gitignore", "out/\nkeep.loma\n"),
        ("inner/.gitignore", "!keep.loma"),
        ("inner/loma.toml", "include = ['own/*.py']"),
        ("vendor/lib/loma.toml", ""),
    ];
    files.extend(selected.iter().chain(&skipped).map(|name| (*name, "")));
    let root = tree(&files);
    let (root, projects) = (root.path(), Projects::default());
    assert_eq!(listed(root), selected);
    for (name, _) in files {
        let selects = projects.selects(root, &root.join(name));
        assert_eq!(selects, selected.contains(&name), "{name}");
    }
    assert!(projects.selects(root, &root.join("kernels/unsaved/new.py")));
    assert!(!projects.selects(&root.join("src"), &root.join("a.loma")));
    assert!(projects.is_loma(&root.join("kernels/k_old.py")));
    assert_eq!(listed(&root.join("out")), ["c.loma"]);
}

#[cfg(unix)]
#[test]
fn links_that_loop_are_harmless() {
    let root = tree(&[("a/x.loma", "")]);
    for (target, link) in [("..", "a/up"), ("o.loma", "o.loma"), ("a/x.loma", "y.loma")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    assert_eq!(listed(root.path()), ["a/x.loma", "y.loma"]);
}

#[test]
fn the_nearest_file_alone_sets_the_dialect_the_roots_and_the_levels() {
    let settings = "\u{feff}dialect = 'full'\r\nroots = ['inner']\r\n[lints]\r\n\
        unused-variable = 'allow'\r\nint-division = 'error'\r\nsyntax-error = 'error'\r\n";
    let root = tree(&[("loma.toml", settings), ("inner/loma.toml", "")]);
    let governing = |name: &str| {
        let file = root.path().join(name);
        let config = Projects::default().config_for(&file).unwrap();
        let codes = [Code::UnusedVariable, Code::IntDivision, Code::IgnoredCode];
        let mut found =
            Vec::from(codes.map(|code| Diagnostic::new(code, TextRange::default(), "")));
        config.apply_levels(&mut found);
        let errors: Vec<_> = found.iter().map(Diagnostic::is_error).collect();
        (config.dialect(&file), config.roots.clone(), errors)
    };
    let inner = root.path().join("inner").canonicalize().unwrap();
    assert_eq!(
        governing("deep/a.py"),
        (Dialect::Full, vec![inner], vec![true, false])
    );
    assert_eq!(
        governing("inner/a.py"),
        (Dialect::Classic, vec![], vec![false; 3])
    );
}

#[test]
fn each_mistake_is_named_with_its_place() {
    let mistakes = [
        "\nexclud = []",
        "command = 'make'",
        "unused-variable = 'allow'",
        "include = 'a.py'",
        "include = ['é', 3]",
        "exclude = ['a[']",
        "include = ['../a.py']",
        "roots = ['lib']",
        "dialect = 'modern'",
        "dialect = full",
        "lints = []",
        "[lints]\nunused_variable = 'allow'",
        "[lints]\nexclude = []",
        "[lints]\nint-division = 'off'",
        "[lints]\nmissing-return = 'warn'",
    ];
    let describe = |text| {
        let root = tree(&[("loma.toml", text), ("a/b.loma", "")]);
        let listing = Projects::default().files_in(root.path());
        assert_eq!((listing.files.len(), listing.errors.len()), (1, 1));
        let message = listing.errors[0].to_string();
        format!("{}\n", &message[message.find("loma.toml").unwrap()..])
    };
    expect![[r#"
        loma.toml:2:1: unknown key `exclud`; did you mean `exclude`?
        loma.toml:1:1: unknown key `command`; the keys are `include`, `exclude`, `roots`, `dialect`, `lints`
        loma.toml:1:1: unknown key `unused-variable`; a code's level goes under `[lints]`
        loma.toml:1:11: `include` takes a list of strings, as in `include = ["kernels"]`
        loma.toml:1:17: `include` takes a list of strings, as in `include = ["kernels"]`
        loma.toml:1:12: in `exclude`: error parsing glob 'a[': unclosed character class; missing ']'
        loma.toml:1:12: in `include`: `../a.py` leaves the folder that this file governs
        loma.toml:1:10: in `roots`: there is no folder `lib`
        loma.toml:1:11: `dialect` must be "classic" or "full"
        loma.toml:1:11: this is not TOML: invalid boolean, expected `false`
        loma.toml:1:9: `lints` is a table: write `[lints]`, then `unused-variable = "allow"`
        loma.toml:2:1: in `lints`: unknown code `unused_variable`; did you mean `unused-variable`?
        loma.toml:2:1: in `lints`: unknown code `exclude`; move this key above `[lints]`
        loma.toml:2:16: `int-division` must be "allow" or "warn" or "error"
        loma.toml:2:18: `missing-return` is an error that stops a build, so it cannot be lowered
    "#]].assert_eq(&mistakes.map(describe).concat());
}
