//! Every operator on every target, at ordinary and at special values.

use ladera_ir::Operator;

use crate::*;

/// For all pairs of `values`, each operator that gives their type: `y[pair][operator]`.
fn check(ty: ScalarType, values: &[&str], is_close: impl Fn(f64, f64) -> bool) {
    let mut operators = Vec::new();
    for (count, operands) in [(1, "a"), (2, "a, b")] {
        let takes = |operator: &Operator| operator.result_type(&vec![ty; count]) == Some(ty);
        let plain = Operator::all().filter(|operator| {
            !matches!(
                operator,
                Operator::Convert(_) | Operator::Div | Operator::Scale
            )
        });
        operators.extend(
            plain
                .filter(takes)
                .map(|operator| format!("{} {operands}", operator.name())),
        );
    }
    if ty == ScalarType::I32 {
        operators.extend(["div a, 7", "rem a, 7", "rem a, -1"].map(String::from));
    }
    let apply = |(k, operator)| {
        format!("r{k}: {ty} = {operator}; c{k}: {ty}[] = index row, {k}; store c{k}, r{k}\n")
    };
    let (count, body): (_, String) = (
        operators.len(),
        operators.iter().enumerate().map(apply).collect(),
    );
    let ir = format!(
        "fn f(x: {ty}[?, 2], y: {ty}[?, {count}], n: i32) {{
            parallel n (i: i32) {{
                pair: {ty}[2] = index x, i; row: {ty}[{count}] = index y, i
                first: {ty}[] = index pair, 0; a: {ty} = load first
                second: {ty}[] = index pair, 1; b: {ty} = load second
                {body}
            }}
        }}"
    );
    let rows = |length| tensor(HostType::Scalar(ty), &[Size::Param(0), Size::Fixed(length)]);
    let signature = Signature {
        sizes: vec!["N".to_owned()],
        ..function(&[("x", rows(2))], &[("y", rows(count as i32))])
    };
    let pairs: Vec<_> = values
        .iter()
        .flat_map(|a| values.iter().map(move |b| format!("[{a},{b}]")))
        .collect();
    let (f, x) = (
        Targets::new(&ir, signature),
        format!("x=[{}]", pairs.join(",")),
    );
    let numbers = |text: String| -> Vec<f64> {
        text.split(|c| "[], }".contains(c))
            .filter_map(|word| word.parse().ok())
            .collect()
    };
    let expected = numbers(f.interpreted(&[&x]));
    assert_eq!(expected.len(), pairs.len() * count);
    for found in f.native(&[&x]).map(numbers) {
        assert_eq!(found.len(), expected.len());
        for (k, (&found, &expected)) in found.iter().zip(&expected).enumerate() {
            let is_same = found.to_bits() == expected.to_bits();
            let (operator, pair) = (&operators[k % count], &pairs[k / count]);
            assert!(
                is_same || expected.is_normal() && is_close(found, expected),
                "{operator} at {pair}: {found}, not {expected}"
            );
        }
    }
}

const REALS: [&str; 15] = [
    "0",
    "-0.0",
    "1",
    "-1",
    "0.3",
    "-0.99999",
    "2.5",
    "-7.75",
    "1e-20",
    "41",
    "-3e9",
    "1e30",
    "Infinity",
    "-Infinity",
    "NaN",
];

#[test]
fn floats_are_within_four_ulp() {
    let bits = |x: f64| (x as f32).to_bits();
    check(ScalarType::F32, &REALS, |a, b| {
        bits(a).abs_diff(bits(b)) <= 4
    });
}

#[test]
fn doubles_are_within_four_ulp() {
    check(ScalarType::F64, &REALS, |a, b| {
        a.to_bits().abs_diff(b.to_bits()) <= 4
    });
}

#[test]
fn ints_are_exact() {
    let values = [
        "0",
        "1",
        "-1",
        "5",
        "-13",
        "31",
        "32",
        "2147483647",
        "-2147483648",
    ];
    check(ScalarType::I32, &values, |_, _| false);
}
