//! The `cc` crate wants the target's triple, which only a build script is told.

fn main() {
    let target = std::env::var("TARGET").expect("Cargo sets TARGET");
    println!("cargo::rustc-env=TARGET_TRIPLE={target}");
    println!("cargo::rerun-if-changed=build.rs");
}
