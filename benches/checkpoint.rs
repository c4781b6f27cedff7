//! Measures the time and the peak memory of a long simulation's gradient, with and without
//! `checkpoint`. Run it with `cargo bench --bench checkpoint`, on Linux.

mod support;

use std::process::Command;

use libloading::Library;
use support::{build, compare};
use tempfile::TempDir;

const FUNCTIONS: [&str; 2] = ["d_checkpointed", "d_stored"];
const STEPS: [i32; 2] = [10_000, 1_000_000];

fn call(library: &Library, name: &str, steps: i32) -> f32 {
    // SAFETY: the type is that of the library's header.
    unsafe {
        library
            .get::<unsafe extern "C" fn(f32, i32) -> f32>(name)
            .unwrap()(0.5, steps)
    }
}

fn load(path: impl AsRef<std::path::Path>) -> Library {
    // SAFETY: loading the library runs nothing.
    unsafe { Library::new(path.as_ref()) }.expect("the library loads")
}

fn peak_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let number = line.and_then(|line| line.split_whitespace().next()?.parse().ok());
    number.expect("the status has the peak")
}

fn main() {
    // A peak only grows, so each is measured in a process of its own.
    if let [_, path, name, steps] = &Vec::from_iter(std::env::args())[..] {
        let (library, before) = (load(path), peak_kibibytes());
        call(&library, name, steps.parse().expect("a count"));
        return print!("{:.1} MiB", (peak_kibibytes() - before) as f64 / 1024.0);
    }
    let folder = TempDir::new().expect("a temporary folder");
    let path = build(folder.path(), "benches/chain.loma", "simd");
    let library = load(&path);
    println!("| work | `checkpoint(range(n))` | `range(n)` | ratio |\n| --- | --- | --- | --- |");
    for steps in STEPS {
        let [with, without] = FUNCTIONS.map(|name| {
            let mut child =
                Command::new(std::env::current_exe().expect("the benchmark has a path"));
            let output = child.arg(&path).args([name, &steps.to_string()]).output();
            String::from_utf8(output.expect("the benchmark starts").stdout).expect("text")
        });
        println!("| {steps} steps, memory | {with} | {without} | |");
        let mut slopes = [0.0; 2];
        compare(&format!("{steps} steps, time"), 1, |rival| {
            slopes[rival] = call(&library, FUNCTIONS[rival], steps)
        });
        assert!(
            (slopes[0] - slopes[1]).abs() <= 1e-3 * slopes[1].abs(),
            "the gradients differ: {slopes:?}"
        );
    }
}
