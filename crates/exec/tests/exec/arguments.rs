use crate::*;

#[test]
fn numbers_print_in_their_own_precision() {
    check_value(
        list(FLOAT),
        "[1,0.1,-0.0,16777217,1e-7,3e38,NaN,Infinity,-Infinity]",
        "[1.0, 0.1, -0.0, 16777216.0, 1e-7, 3e38, NaN, Infinity, -Infinity]",
    );
    check_value(
        list(DOUBLE),
        "[0.1234567890123,1e300,100000000000000000000]",
        "[0.1234567890123, 1e300, 1e20]",
    );
    check_value(
        list(INT),
        "[-2147483648,2.0,1e3,-0]",
        "[-2147483648, 2, 1000, 0]",
    );
    check_value(list(BOOL), "[true,false,1]", "[true, false, true]");
}

#[test]
fn fields_come_in_any_order_and_need_no_quotes() {
    check_value(
        ball(),
        r#"{"cell":[1,2],mass:3}"#,
        r#"{"x": {"mass": 3.0, "cell": [1, 2]}}"#,
    );
    check_value(class([("θ", INT)]), r#"{"\u03b8":1}"#, r#"{"θ": 1}"#);
}

#[test]
fn a_wrong_value_is_named_by_its_path() {
    for (second, expected) in [
        (
            "{mass:1,cell:[1,2.5]}",
            "`x[1].cell[1]` must be an int, but is 2.5",
        ),
        (
            "{mass:1,cell:[1,NaN]}",
            "`x[1].cell[1]` must be an int, but is NaN",
        ),
        (
            "{mass:1,cell:[2147483648,0]}",
            "`x[1].cell[0]` is 2147483648.0, which is out of range for an int",
        ),
        (
            "{mass:1e39,cell:[1,2]}",
            "`x[1].mass` is 1e39, which is out of range for a float",
        ),
        ("{mass:true}", "`x[1].mass` must be a float, but is true"),
        ("{mass:null}", "`x[1].mass` must be a float, but is null"),
        (
            "{mass:\"1\"}",
            "`x[1].mass` must be a float, but is a string",
        ),
        ("{mass:{}}", "`x[1].mass` must be a float, but is an object"),
        (
            "{mass:1,cell:[1,2,3]}",
            "`x[1].cell` must have length 2, but has length 3",
        ),
        ("{mass:1}", "`x[1].cell` is missing"),
        ("{mass:1,mass:2}", "`x[1].mass` is given twice"),
        ("{mas:1}", "`x[1]` has no field `mas`; did you mean `mass`?"),
        (
            "[1]",
            r#"`x[1]` must be an object {"mass": ..., "cell": ...}, but is a list"#,
        ),
    ] {
        check_value(
            list(ball()),
            &format!("[{{mass:1,cell:[1,2]}},{second}]"),
            expected,
        );
    }
}

#[test]
fn malformed_json_is_refused() {
    let deep = "[".repeat(1_000_000);
    for text in [
        "",
        "[1,",
        "[1 2]",
        "one",
        "[1]]",
        "[1],2",
        "[1] [",
        &format!("[]{deep}"),
    ] {
        check_value(list(FLOAT), text, "`x` is not valid JSON");
    }
    check_value(list(FLOAT), &deep, "`x[0]` must be a float");
}

#[test]
fn wrong_words_are_refused() {
    let f = function(&[("speed", FLOAT), ("n", INT)], &[]);
    let check = |words: &[&str], expected: &str| assert_eq!(shown(echo(&f, words)), expected);
    check(
        &["sped=1"],
        "`f` has no parameter `sped`; did you mean `speed`?",
    );
    check(&["q=1"], "`f` has no parameter `q`; it has `speed`, `n`");
    check(&["n=1", "n=2"], "`n` is given twice");
    check(&[], "`f` needs a value for `speed` (a float), `n` (an int)");
    check(
        &["3"],
        "`3` is not of the form NAME=VALUE; quote a value that holds spaces",
    );
}

#[test]
fn an_omitted_output_starts_at_zero() {
    let rows = list(list(FLOAT));
    let f = function(&[("x", rows.clone())], &[("_dx", rows), ("y", ball())]);
    assert_eq!(
        shown(echo(&f, &["x=[[1,2],[3]]"])),
        r#"{"x": [[1.0, 2.0], [3.0]], "_dx": [[0.0, 0.0], [0.0]], "y": {"mass": 0.0, "cell": [0, 0]}}"#
    );
    let omitted = |ty| shown(echo(&function(&[], &[("y", ty)]), &[]));
    assert!(omitted(class([("a", list(INT))])).contains("give its starting value"));
    assert!(omitted(fixed(fixed(INT, 1 << 30), 1 << 30)).contains("too large"));
}
