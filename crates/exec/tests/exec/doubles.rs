//! The IR's doubles and stored bools on every target.

use crate::*;

const IR: &str = "
fn f(x: f64[?], work: i32, total: f64[], positive: bool[?], pairs: f64[2]) {
    parallel work (item: i32) {
        cell: f64[] = index x, item; value: f64 = load cell
        is_positive: bool = lt 0.0d, value
        flag: bool[] = index positive, item; store flag, is_positive
        term: f64 = if is_positive { root: f64 = sqrt value; yield root } {
            narrow: f32 = f32 value; wide: f64 = f64 narrow; square: f64 = scale wide, value; yield square
        }
        accumulate total, term
        side: i32 = i32 is_positive; pair: f64[] = index pairs, side; accumulate pair, value
    }
}";

#[test]
fn all_targets_agree() {
    let outputs = [
        ("total", DOUBLE),
        ("positive", list(BOOL)),
        ("pairs", fixed(DOUBLE, 2)),
    ];
    let f = Targets::new(
        IR,
        function(&[("x", list(DOUBLE)), ("work", INT)], &outputs),
    );
    let words = [
        "x=[4,-3,0.25,-1,9]",
        "work=5",
        "total=1e10",
        "positive=[false,true,false,true,false]",
    ];
    assert_eq!(
        f.run(&words),
        r#"{"total": 10000000015.5, "positive": [true, false, true, false, true], "pairs": [-4.0, 13.25]}"#
    );
}
