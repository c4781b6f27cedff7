//! Shared machines often limit a process's address space.
#![cfg(target_os = "linux")]

use std::process::Command;

#[test]
fn check_and_run_fit_in_600_megabytes() {
    let script = r#"
        ulimit -v 600000
        program='def f() -> int: return 6 * 7'
        echo "$program" | "$0" check - && echo "$program" | "$0" run - f
    "#;
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_lsp-cli")];
    let output = Command::new("sh").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("42"));
}
