use std::assert_matches;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ladera_codegen::files::install;
use ladera_codegen::{BuildError, BuildOptions, CInterface, Flavour, Product, Toolchain};
use tempfile::tempdir;

const SOURCE: &str = "int answer(void) { return 42; }";
const PORTABLE: BuildOptions = BuildOptions {
    product: Product::SharedLibrary,
    flavour: Flavour::Portable,
    cpu: None,
};
const VECTORISED: BuildOptions = BuildOptions {
    product: Product::SharedLibrary,
    flavour: Flavour::Vectorised,
    cpu: None,
};

fn system(folder: &Path) -> Toolchain {
    Toolchain {
        compiler: None,
        cache_root: folder.to_owned(),
    }
}

/// A compiler that logs its arguments, runs `script`, and hands over to the real one.
fn wrapped(folder: &Path, script: &str) -> Toolchain {
    let path = folder.join("my cc");
    let text = format!("#!/bin/sh\necho \"$@\" >> \"$0.log\"\n{script}\nexec ${{CC:-cc}} \"$@\"\n");
    // A child writes it: a file that this process had open while another test forks cannot be run.
    let write = ["-c", "printf %s \"$1\" > \"$0\" && chmod +x \"$0\""];
    crate::succeed(
        std::process::Command::new("sh")
            .args(write)
            .arg(&path)
            .arg(text),
    );
    Toolchain {
        compiler: Some(path),
        cache_root: folder.to_owned(),
    }
}

fn take_log(folder: &Path) -> Option<String> {
    let path = folder.join("my cc.log");
    let log = fs::read_to_string(&path).ok()?;
    fs::remove_file(path).unwrap();
    Some(log)
}

#[test]
fn a_hit_starts_no_process_and_any_change_misses() {
    let folder = tempdir().unwrap();
    let toolchain = wrapped(folder.path(), "");
    let first = toolchain.build(SOURCE, &PORTABLE).unwrap();
    let log = take_log(folder.path()).unwrap();
    assert!(
        !first.lacks_openmp && !log.contains("native") && !log.contains("openmp"),
        "{log}"
    );
    assert_eq!(toolchain.build(SOURCE, &PORTABLE).unwrap(), first);
    assert_eq!(take_log(folder.path()), None);

    assert_ne!(
        toolchain.build("int other;", &PORTABLE).unwrap().path,
        first.path
    );
    assert_ne!(
        toolchain.build(SOURCE, &VECTORISED).unwrap().path,
        first.path
    );
    assert!(take_log(folder.path()).unwrap().contains("=native"));
    let upgraded = wrapped(folder.path(), "# version 2");
    assert_ne!(upgraded.build(SOURCE, &PORTABLE).unwrap().path, first.path);
}

#[test]
fn a_compiler_without_openmp_builds_and_says_so_on_hits_too() {
    let folder = tempdir().unwrap();
    let toolchain = wrapped(folder.path(), "case \"$*\" in *-fopenmp*) exit 1;; esac");
    let library = toolchain.build(SOURCE, &VECTORISED).unwrap();
    assert!(library.lacks_openmp && library.path.is_file());
    take_log(folder.path());
    assert_eq!(toolchain.build(SOURCE, &VECTORISED).unwrap(), library);
    assert_eq!(take_log(folder.path()), None);
}

#[test]
fn concurrent_builds_share_one_file() {
    let folder = tempdir().unwrap();
    let build = || system(folder.path()).build(SOURCE, &PORTABLE).unwrap().path;
    let paths = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(build))
            .map(|job| job.join().unwrap())
    });
    let files = fs::read_dir(paths[0].parent().unwrap()).unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(
        paths.iter().all(|path| files == [path.clone()]),
        "{files:?}"
    );
}

#[test]
fn each_failure_names_its_cause() {
    let folder = tempdir().unwrap();
    let fails = |toolchain: Toolchain, source, options: &BuildOptions, culprit| {
        let error = toolchain.build(source, options).unwrap_err();
        assert!(error.to_string().contains(culprit), "{error}");
        error
    };
    let missing = Toolchain {
        compiler: Some("no-such-cc".into()),
        ..system(folder.path())
    };
    let error = fails(missing, SOURCE, &VECTORISED, "no-such-cc");
    assert_matches!(error, BuildError::NoCompiler { .. });

    let broken = wrapped(folder.path(), "echo no linker >&2; exit 1");
    let error = fails(broken, SOURCE, &VECTORISED, "no linker");
    assert_matches!(error, BuildError::BrokenCompiler { .. });

    let abacus = BuildOptions {
        cpu: Some("abacus".to_owned()),
        ..VECTORISED
    };
    let error = fails(system(folder.path()), SOURCE, &abacus, "`abacus`");
    assert_matches!(error, BuildError::UnknownCpu { .. });

    let error = fails(
        system(folder.path()),
        "#error no good",
        &VECTORISED,
        "no good",
    );
    assert_matches!(error, BuildError::Failed { .. });

    let error = fails(
        system(&folder.path().join("my cc")),
        SOURCE,
        &PORTABLE,
        "LADERA_CACHE_DIR",
    );
    assert_matches!(error, BuildError::Cache { .. });
}

#[test]
fn install_replaces_only_its_own_header() {
    let folder = tempdir().unwrap();
    let (built, out) = (
        folder.path().join("built"),
        folder.path().join("new/libf.so"),
    );
    let header = CInterface::new(&[]).header();
    fs::write(&built, "first").unwrap();
    let header_path = install(&built, Product::SharedLibrary, &header, &out).unwrap();
    assert_eq!(header_path, folder.path().join("new/libf.h"));

    fs::set_permissions(&out, PermissionsExt::from_mode(0o700)).unwrap();
    fs::write(&built, "second").unwrap();
    install(&built, Product::SharedLibrary, &header, &out).unwrap();
    assert_eq!(
        fs::metadata(&out).unwrap().permissions().mode() & 0o777,
        0o700
    );

    fs::write(&header_path, "int mine;").unwrap();
    fs::write(&built, "third").unwrap();
    assert!(
        install(&built, Product::SharedLibrary, &header, &out)
            .unwrap_err()
            .to_string()
            .contains("did not generate")
    );
    assert_eq!(
        [&out, &header_path].map(|path| fs::read_to_string(path).unwrap()),
        ["second", "int mine;"]
    );
    assert!(
        install(
            &built,
            Product::SharedLibrary,
            &header,
            &folder.path().join("new")
        )
        .unwrap_err()
        .to_string()
        .contains("folder")
    );
    assert!(
        install(
            &built,
            Product::SharedLibrary,
            &header,
            &folder.path().join("f.h")
        )
        .is_err()
    );
}
