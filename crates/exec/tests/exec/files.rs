use std::fs;

use ladera_exec::Save;
use tempfile::tempdir;

use crate::*;

#[track_caller]
fn check_file(ty: HostType, name: &str, bytes: &[u8], expected: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    check_value(
        ty,
        &format!("@{}", folder.path().join(name).display()),
        expected,
    );
}

fn npy(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {dtype}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn json_files_may_have_a_byte_order_mark() {
    check_file(
        list(INT),
        "x.JSON",
        "\u{feff}[1,\r\n\t2]\r\n".as_bytes(),
        "[1, 2]",
    );
    check_file(
        list(INT),
        "x.json",
        b"[1,\n0.5]",
        "x.json: `x[1]` must be an int, but is 0.5 at line 2",
    );
    check_file(list(INT), "x.json", b"\xff\xfe[\0]\0", "UTF-8");
    check_file(list(INT), "x.txt", b"[]", "must be a .json or .npy file");
    check_value(INT, "@missing.json", "cannot read `x` from missing.json");
}

#[test]
fn npy_files_have_any_order_and_number_type() {
    let data: Vec<u8> = (1..=6i16).flat_map(i16::to_be_bytes).collect();
    let check = |ty, fortran, expected| {
        check_file(
            ty,
            "x.npy",
            &npy("'>i2'", fortran, "(2, 3)", &data),
            expected,
        )
    };
    check(list(list(INT)), "False", "[[1, 2, 3], [4, 5, 6]]");
    check(
        list(fixed(FLOAT, 3)),
        "True",
        "[[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]",
    );
    let triple = class([("a", INT), ("b", INT), ("c", INT)]);
    check(
        list(triple),
        "False",
        r#"[{"a": 1, "b": 2, "c": 3}, {"a": 4, "b": 5, "c": 6}]"#,
    );
    check(
        list(INT),
        "False",
        "`x[0]` must be an int, but is an array of length 3",
    );
    check(
        fixed(list(INT), 3),
        "False",
        "`x` must have length 3, but has length 2",
    );
}

#[test]
fn bad_npy_files_are_refused() {
    for (dtype, shape, expected) in [
        ("'<f8'", "(2, 1)", "cut short"),
        ("'<f8'", "(1099511627776, 1099511627776)", "cut short"),
        ("'<f8'", "(2000000000, 0)", "hold no data"),
        ("'<f8'", "(1, 1)", "`x[0][0]` must be an int, but is 0.5"),
        ("'<c8'", "(1, 1)", "has the dtype '<c8'"),
        ("'|O'", "(1, 1)", "Python objects"),
        ("'<f8'", "(-1,)", "not valid .npy"),
    ] {
        check_file(
            list(list(INT)),
            "x.npy",
            &npy(dtype, "False", shape, &0.5f64.to_le_bytes()),
            expected,
        );
    }
}

#[test]
fn what_is_saved_reads_back() {
    let outputs = [
        ("a", DOUBLE),
        ("b", list(list(FLOAT))),
        ("c", list(ball())),
        ("d", list(ball())),
        ("e", class([("θ", list(BOOL))])),
    ];
    let f = function(&[], &outputs);
    let words = [
        "a=0.1",
        "b=[[NaN,0.1],[-0.0,2]]",
        "c=[{mass:1,cell:[2,3]},{mass:4,cell:[5,6]}]",
        "d=[]",
        "e={θ:[true,false]}",
    ];
    let values = echo(&f, &words).unwrap();
    let folder = tempdir().unwrap();
    for extension in ["json", "npy"] {
        let words = |sign| {
            outputs.each_ref().map(|(name, _)| {
                format!("{name}{sign}{}/{name}.{extension}", folder.path().display())
            })
        };
        Save::write_all(&Save::parse_all(&f, &words("=")).unwrap(), &values).unwrap();
        assert_eq!(
            echo(&f, &words("=@").each_ref().map(String::as_str)).unwrap(),
            values
        );
    }
}

#[test]
fn a_failed_save_replaces_nothing() {
    let f = function(&[], &[("n", INT), ("rows", list(list(INT)))]);
    let folder = tempdir().unwrap();
    let old = folder.path().join("n.json");
    fs::write(&old, "7").unwrap();
    let words = [
        format!("n={}", old.display()),
        format!("rows={}", old.with_extension("npy").display()),
    ];
    let values = echo(&f, &["rows=[[1],[]]"]).unwrap();
    let error = Save::write_all(&Save::parse_all(&f, &words).unwrap(), &values).unwrap_err();
    assert!(error.to_string().contains("differ in length"), "{error}");
    assert_eq!(fs::read_to_string(old).unwrap(), "7");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_wrong_save_shows_before_the_run() {
    let f = function(&[("x", INT)], &[("y", INT), ("z", INT)]);
    for (words, expected) in [
        (&["x=a.json"][..], "`f` has no output `x`; it has `y`, `z`"),
        (&["return=a.json"], "`f` has no output `return`"),
        (&["y=a.csv"], "must end in .json or .npy"),
        (&["y"], "NAME=PATH"),
        (&["y=a.npy", "z=a.npy"], "`y` is saved to that file too"),
    ] {
        let error = Save::parse_all(&f, words).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
