//! What a build depends on besides its source and flags, learnt without starting a process.

use std::env;
use std::fs;
use std::path::Path;

/// The variables by which the `cc` crate picks a compiler, and those by which that finds its files.
fn steers_the_compiler(variable: &str) -> bool {
    variable.starts_with("CC_")
        || matches!(
            variable,
            "CC" | "HOST_CC" | "CPATH" | "LIBRARY_PATH" | "SDKROOT"
        )
}

/// Changes when another compiler is chosen, or the chosen one is replaced.
pub(crate) fn compiler(chosen: Option<&Path>) -> String {
    let mut settings: Vec<(String, String)> = env::vars_os()
        .map(|(name, value)| {
            (
                name.to_string_lossy().into(),
                value.to_string_lossy().into(),
            )
        })
        .filter(|(name, _): &(String, String)| steers_the_compiler(name))
        .collect();
    settings.sort();
    let mut programs = vec![chosen.unwrap_or(Path::new("cc"))];
    for (_, value) in &settings {
        // Either a path with spaces, or a command such as `ccache gcc -m64`.
        programs.extend(
            value
                .split_whitespace()
                .chain([value.trim()])
                .map(Path::new),
        );
    }
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut stamps = Vec::new();
    for program in programs {
        if program.components().count() > 1 {
            stamps.extend(stamp(program));
        } else {
            // The first match may only forward to a later one, as ccache's links do.
            stamps.extend(
                env::split_paths(&search_path).filter_map(|folder| stamp(&folder.join(program))),
            );
        }
    }
    stamps.dedup();
    format!("{settings:?} {stamps:?}")
}

/// Changes when a shared library, such as a missing OpenMP runtime, is installed.
pub(crate) fn system_libraries() -> Option<String> {
    stamp(Path::new("/etc/ld.so.cache"))
}

fn stamp(file: &Path) -> Option<String> {
    let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    let real_path = fs::canonicalize(file).ok()?;
    Some(format!(
        "{real_path:?} {} {:?}",
        metadata.len(),
        metadata.modified().ok()
    ))
}

/// The CPU's model and features, since machines may share a home folder.
#[cfg(target_arch = "x86_64")]
pub(crate) fn cpu() -> String {
    use std::arch::x86_64::__cpuid_count as cpuid;

    let (basic, extended, more) = (cpuid(1, 0), cpuid(7, 0), cpuid(0x8000_0001, 0));
    let words = [
        basic.eax,
        basic.ecx,
        basic.edx,
        extended.ebx,
        extended.ecx,
        extended.edx,
        cpuid(7, 1).eax,
        more.ecx,
    ];
    let enabled_by_system = [
        is_x86_feature_detected!("avx"),
        is_x86_feature_detected!("avx512f"),
    ];
    format!("{words:x?} {enabled_by_system:?}")
}

/// The CPU's model and features, since machines may share a home folder.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn cpu() -> String {
    let keys = ["Features", "CPU implementer", "CPU part", "flags", "isa"];
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    info.lines()
        .filter(|line| keys.iter().any(|key| line.starts_with(key)))
        .collect()
}
