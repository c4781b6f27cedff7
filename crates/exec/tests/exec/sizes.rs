//! Sizes, tuples, defaults and `InOut`, on their way in and out.

use ladera_ir::Scalar;

use crate::*;

const N: Size = Size::Param(0);
const M: Size = Size::Param(1);

fn sized(inputs: &[(&str, HostType)], outputs: &[(&str, HostType)]) -> Signature {
    Signature {
        sizes: vec!["N".to_owned(), "M".to_owned()],
        ..function(inputs, outputs)
    }
}

fn plus(size: Size, term: i32) -> Size {
    Size::Add(size.into(), Size::Fixed(term).into())
}

#[test]
fn arrays_of_run_time_size_go_in_and_out() {
    // Transposes `grid.cells` into the result, and adds its last column to `sums`.
    let ir = "fn f(scale: f64, cells: f64[?, ?], sums: f64[?], short: bool[?], turned: f64[?, ?], none: i32[0], n: i32, m: i32) {
        parallel n (i: i32) {
            row: f64[?] = index cells, i
            for m (j: i32) {
                from: f64[] = index row, j; v: f64 = load from; w: f64 = mul v, scale
                column: f64[?] = index turned, j; to: f64[] = index column, i; store to, w
                sum: f64[] = index sums, i; accumulate sum, v
            }
        }
        width: i32 = length [1] turned; count: i32 = length short
        yield width, count
    }";
    let grid = class([("scale", DOUBLE), ("cells", tensor(DOUBLE, &[N, M]))]);
    let outputs = [
        ("sums", tensor(DOUBLE, &[N])),
        ("short", tensor(BOOL, &[plus(N, -1)])),
    ];
    let result = tuple([INT, tensor(DOUBLE, &[M, N]), fixed(INT, 0), INT]);
    let mut signature = Signature {
        result: Some(result),
        ..sized(&[("grid", grid)], &outputs)
    };
    signature.params[1].mode = Mode::InOut;
    let f = Targets::new(ir, signature);
    assert_eq!(
        f.run(&["grid={scale:2,cells:[[1,2,3],[4,5,6]]}", "sums=[10,20]"]),
        r#"{"return": [2, [[2.0, 8.0], [4.0, 10.0], [6.0, 12.0]], [], 1], "sums": [16.0, 35.0], "short": [false]}"#
    );
    let empty = "grid={scale:2,cells:[]}";
    assert_eq!(
        f.run(&[empty, "sums=[]"]),
        r#"{"return": [0, [], [], 0], "sums": [], "short": []}"#
    );
    assert_eq!(
        f.run(&[empty, "sums=[]", "M=2"]),
        r#"{"return": [0, [[], []], [], 0], "sums": [], "short": []}"#
    );
    assert_eq!(
        f.run(&[empty, "sums=[]", "M=2147483647"]),
        "the result of `f` is too large to allocate"
    );
    assert_eq!(f.run(&[empty]), "`f` needs a value for `sums` (a list)");
}

#[test]
fn unequal_lengths_name_both_sides() {
    let inputs = [
        ("a", tensor(INT, &[N, M])),
        ("pair", tuple([INT, tensor(INT, &[N])])),
    ];
    let f = sized(&inputs, &[("y", tensor(INT, &[plus(M, 1)]))]);
    for (words, expected) in [
        (
            &["a=[[1,2],[3]]", "pair=[0,[]]"][..],
            "`a[1]` has length 1, but `a[0]` has length 2, and both must be `M`",
        ),
        (
            &["a=[[1]]", "pair=[0,[1,2]]"],
            "`pair[1]` has length 2, but `a` has length 1, and both must be `N`",
        ),
        (
            &["a=[[1]]", "pair=[0,[1]]", "y=[0]"],
            "`y` has length 1, but must have length `M + 1`, which is 2",
        ),
        (
            &["a=[[1]]", "pair=[0,[1]]", "N=3"],
            "`a` has length 1, but must have length `N`, which is 3",
        ),
        (
            &["a=[]", "pair=[0,[]]", "M=-1"],
            "the size `M` must be an int from 0 on, but is `-1`",
        ),
        (
            &["a=[]", "pair=[0,[]]", "M=2147483647"],
            "the length `M + 1` is too large for an int, or divides by zero",
        ),
        (
            &["a=[]", "pair=[0]"],
            "`pair` must be a list of length 2, but is a list of length 1",
        ),
        (
            &["a=[]", "pair=[0,[],1]"],
            "`pair` must be a list of length 2, but is a longer list",
        ),
        (
            &["a=[]", "pair={_0:1}"],
            "`pair` must be a list of length 2, but is an object",
        ),
    ] {
        assert_eq!(shown(echo(&f, words)), expected);
    }
    assert_eq!(
        shown(echo(&sized(&[], &[("y", tensor(INT, &[N]))]), &["M=1"])),
        "the size `N` does not follow from the arguments; give it, as in `N=3`"
    );
}

#[test]
fn lengths_follow_int_arguments_and_their_defaults_with_pythons_signs() {
    let (a, b) = (
        || Box::new(Size::Argument(0)),
        || Box::new(Size::Argument(1)),
    );
    let negated = |size: Size| Size::Mul(size.into(), Size::Fixed(-1).into());
    let sizes = [
        negated(Size::FloorDiv(a(), b())),
        Size::Mod(a(), b()),
        Size::Min(a(), b()),
        Size::Max(a(), b()),
    ];
    let outputs = sizes.map(|size| ("y", tensor(BOOL, &[size])));
    let mut signature = Signature {
        result: Some(tuple([INT; 4])),
        ..function(&[("a", INT), ("b", INT)], &outputs)
    };
    signature.params[1].default = Some(vec![Scalar::I32(3)]);
    let ir = "fn f(a: i32, b: i32, p: bool[?], q: bool[?], r: bool[?], s: bool[?]) {
        w: i32 = length p; x: i32 = length q; y: i32 = length r; z: i32 = length s; yield w, x, y, z
    }";
    let f = Targets::new(ir, signature);
    assert!(f.run(&["a=-7"]).starts_with(r#"{"return": [3, 2, 0, 3]"#));
    assert!(
        f.run(&["a=7", "b=-2"])
            .starts_with(r#"{"return": [4, 0, 0, 7]"#)
    );
    assert!(
        f.run(&["a=7", "b=0"])
            .starts_with("the length `a // b * -1` is")
    );
}

#[test]
fn an_empty_npy_file_keeps_its_shape() {
    let (folder, matrix) = (tempfile::tempdir().unwrap(), tensor(FLOAT, &[N, M]));
    let path = folder.path().join("y.npy").display().to_string();
    let ty = tensor(FLOAT, &[Size::Fixed(0), Size::Fixed(5)]);
    let writer = function(&[], &[("y", ty)]);
    let saves = ladera_exec::Save::parse_all(&writer, &[format!("y={path}")]).unwrap();
    ladera_exec::Save::write_all(&saves, &echo(&writer, &[]).unwrap()).unwrap();
    let arguments = parse_arguments(&sized(&[("x", matrix)], &[]), &[format!("x=@{path}")]);
    assert_eq!(arguments.unwrap().sizes, [0, 5]);
}
