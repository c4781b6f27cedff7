//! What the benchmarks of generated code share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const TIME_PER_ROW: Duration = Duration::from_secs(3);
const FEWEST_ROUNDS: usize = 7;

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// Runs a command on a file of the repository, from the repository's root.
pub(crate) fn lsp_cli(cache: &Path, command: &str, file: &str, args: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_lsp-cli"))
        .env("LADERA_CACHE_DIR", cache)
        .current_dir(in_repository(""))
        .args([command, file])
        .args(args)
        .output()
        .expect("lsp-cli starts");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Builds a shared library in `folder`, and gives its path.
pub(crate) fn build(folder: &Path, file: &str, target: &str) -> PathBuf {
    let name = format!("{}-{target}", file.replace(['/', '.'], "-"));
    let path = folder
        .join(name)
        .with_extension(std::env::consts::DLL_EXTENSION);
    lsp_cli(
        folder,
        "build",
        file,
        &["--target", target, "-o", &path.to_string_lossy()],
    );
    path
}

/// Runs two rivals in turn, so that noise hits both alike, and prints their median times and the ratio.
pub(crate) fn compare(label: &str, calls_per_round: u32, mut call: impl FnMut(usize)) {
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while start.elapsed() < TIME_PER_ROW || times[0].len() < FEWEST_ROUNDS {
        for (rival, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            (0..calls_per_round).for_each(|_| call(rival));
            times.push(start.elapsed() / calls_per_round);
        }
    }
    let [first, second] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    println!(
        "| {label} | {first:.1?} | {second:.1?} | {:.2} |",
        first.div_duration_f64(second)
    );
}
