use ladera_codegen::VECTOR_RUNTIME;

fn check(flags: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let source = [VECTOR_RUNTIME, include_str!("vector_driver.c")].concat();
    let flags = [&["-O2", "-fno-math-errno", "-fno-strict-aliasing"], flags].concat();
    assert_eq!(crate::run_c(folder.path(), &source, &flags), "");
}

#[test]
fn four_lanes_without_fusing_agree_with_scalar_c() {
    check(&["-ffp-contract=off"]);
}

#[test]
fn this_cpu_agrees_with_scalar_c() {
    let native = if cfg!(target_arch = "x86_64") {
        "-march=native"
    } else {
        "-mcpu=native"
    };
    check(&[native, "-ffp-contract=fast"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn sixteen_lanes_compile() {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{VECTOR_RUNTIME}_Static_assert(LM_W == 16, \"AVX-512\");\n");
    std::fs::write(folder.path().join("wide.c"), source).unwrap();
    let flags = ["-mavx512f", "-Wall", "-Werror", "-c", "wide.c"];
    assert_eq!(
        crate::succeed(crate::compiler(folder.path()).args(flags)),
        ""
    );
}
