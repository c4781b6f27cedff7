use ladera_codegen::abi::{Field, Layout, Lengths, Shape, Step};
use ladera_codegen::{BuildOptions, CInterface, Flavour, Product, Toolchain, files};
use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Mode, Signature};

use crate::signatures::*;

fn mixed() -> HostType {
    let pair = class("_dfloat", &[("val", FLOAT), ("dval", FLOAT)]);
    class(
        "Mixed",
        &[
            ("flag", HostType::Scalar(ScalarType::Bool)),
            ("grid", array(array(FLOAT, Some(3)), Some(2))),
            ("rows", array(array(FLOAT, None), Some(2))),
            ("table", array(array(FLOAT, Some(3)), None)),
            ("wide", HostType::Scalar(ScalarType::F64)),
            ("pair", pair),
            ("count", HostType::Scalar(ScalarType::I32)),
        ],
    )
}

#[test]
fn paths_follow_pointers_and_inline_arrays() {
    let index = |stride| Step::Index(Some(stride));
    let (deref, offset) = (Step::Deref, Step::Offset);
    let layout = Layout::of(&array(mixed(), Some(5)), Lengths::Known);
    let paths: Vec<_> = layout.paths().into_iter().map(|path| path.steps).collect();
    assert!(paths.iter().all(|path| path[..2] == [deref, index(104)]));
    assert_eq!(
        paths
            .iter()
            .map(|path| path[2..].to_vec())
            .collect::<Vec<_>>(),
        [
            vec![],
            vec![offset(4), index(12), index(4)],
            vec![offset(32), index(16), deref, index(4)],
            vec![offset(64), deref, index(8), deref, index(4)],
            vec![offset(80)],
            vec![offset(88)],
            vec![offset(92)],
            vec![offset(96)],
        ]
    );
}

#[test]
fn layouts_are_those_of_the_header_in_c() {
    let layout = Layout::of(&mixed(), Lengths::Unknown);
    let (Shape::Struct(fields), HostType::Struct(class)) = (&layout.shape, mixed()) else {
        panic!()
    };
    let header = CInterface::new(&[function("f", &[("x", Mode::In, mixed())])]).header();
    let mut source =
        format!("#include <stddef.h>\n#include <stdio.h>\n{header}int main(void) {{\n");
    let mut expected = String::new();
    for ((name, _), Field { offset, .. }) in class.fields.iter().zip(fields) {
        source += &format!("printf(\"%zu \", offsetof(Mixed, {name}));\n");
        expected += &format!("{offset} ");
    }
    source += "printf(\"%zu %zu\", sizeof(Mixed), _Alignof(Mixed)); }\n";
    expected += &format!("{} {}", layout.size, layout.align);
    assert_eq!(
        crate::run_c(tempfile::tempdir().unwrap().path(), &source, &[]),
        expected
    );
}

#[test]
fn prototypes_follow_the_course_abi() {
    let table = array(array(FLOAT, Some(3)), Some(2));
    let params = [
        ("work", Mode::In, table),
        ("y", Mode::Out, mixed()),
        ("z", Mode::Out, array(FLOAT, None)),
    ];
    let signatures = [Signature {
        result: None,
        is_kernel: true,
        ..function("f", &params)
    }];
    let interface = CInterface::new(&signatures);
    assert!(
        interface
            .header()
            .contains("\nvoid f(float **work, Mixed *y, float *z, int loma_work);\n")
    );
    let export = &interface.exports()[0];
    assert_eq!(
        export.prototype,
        "void lm_export_0(float **p0, lm_struct_1 *p1, float *p2, int work)"
    );
    assert_eq!(export.result_type, "void");
}

#[test]
fn awkward_names_give_a_library_that_c_can_call() {
    let kept = [
        "step",
        "_dfoo",
        "énergie",
        "loma_floor",
        "new",
        "lerp",
        "Point",
        "rax",
    ];
    let renamed = [
        "main",
        "double",
        "sinf",
        "sinf32",
        "y0",
        "index",
        "free",
        "EOF",
        "lm_entry",
        "loma_last_error",
        "__x",
    ];
    let mut names: Vec<_> = kept.iter().map(|name| (*name, name.to_string())).collect();
    names.extend(renamed.map(|name| (name, format!("loma_{name}"))));
    names.push(("floor", "loma_loma_floor".to_owned()));

    let inner = class(
        "FILE",
        &[
            ("int", FLOAT),
            ("loma_int", FLOAT),
            ("NAN", FLOAT),
            ("this", FLOAT),
            ("y0", FLOAT),
        ],
    );
    let vector = class("Vec", &[("Vec", FLOAT)]);
    let point = class(
        "Point",
        &[
            ("Vec", vector.clone()),
            ("θ", vector.clone()),
            ("errno", inner),
        ],
    );
    let params = [
        ("Vec", Mode::In, vector.clone()),
        ("stdin", Mode::Out, vector),
        ("char", Mode::Out, point),
    ];
    let signatures: Vec<_> = names
        .iter()
        .map(|(name, _)| function(name, &params))
        .collect();
    let interface = CInterface::new(&signatures);

    let includes =
        "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
    let mut library = format!("{includes}{}", interface.library_declarations());
    let mut calls = String::new();
    for (index, (export, (_, symbol))) in interface.exports().iter().zip(&names).enumerate() {
        assert_eq!(&export.symbol, symbol);
        library += &format!(
            "{} {{ return p0.f0 + p2->f2.f4 + {index}; }}\n",
            export.prototype
        );
        calls += &format!("if ({symbol}(v, &v, &p) != {index} + 3) puts(\"{symbol}\");\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let toolchain = Toolchain {
        compiler: None,
        cache_root: folder.path().to_owned(),
    };
    let built = toolchain
        .build(
            &library,
            &BuildOptions {
                product: Product::SharedLibrary,
                flavour: Flavour::Portable,
                cpu: None,
            },
        )
        .unwrap();
    files::install(
        &built.path,
        Product::SharedLibrary,
        &interface.header(),
        &folder.path().join("f.so"),
    )
    .unwrap();

    let other = CInterface::new(&[function("other", &params[..1])]).header();
    let host = format!(
        "#define _GNU_SOURCE\n{includes}#include \"f.h\"\n#include \"f.h\"\n{other}\
         int main(void) {{ Vec v = {{1}}; loma_Point p; p.loma_errno.y0 = 2;\n{calls}}}\n"
    );
    assert_eq!(crate::run_c(folder.path(), &host, &["./f.so"]), "");
}
