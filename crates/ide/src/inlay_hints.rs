//! Inlay hints: what inference found, implicit conversions, parameter names at calls of derivatives,
//! and the signature of each derivative.

mod inferred;

use std::cmp::Reverse;

use ladera_hir::{Db, Decl, Expr, File, Item, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{Comma, LParen, Newline};
use ladera_typeck::{Conversion, infer, signature};

use crate::signature_help::parameter_meanings;
use crate::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlayKind {
    /// Half of the call that would make a conversion explicit.
    Conversion,
    ParameterName,
    DerivativeSignature,
    /// Of a variable, a constant or a result that has no annotation, or one with holes.
    Type,
    TypeArguments,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub kind: InlayKind,
    pub label: String,
    pub tooltip: Option<String>,
}

/// The hints inside `range`, in the order in which they read.
pub fn inlay_hints(db: &dyn Db, file: File, range: TextRange) -> Vec<InlayHint> {
    let mut hints = Vec::new();
    for (item, start) in file.items_in(db, range) {
        if matches!(item.decl(db), Decl::Derivative(_)) && signature(db, item).derivative.is_some()
        {
            hints.push(InlayHint {
                offset: start + item.syntax(db).range().end(),
                kind: InlayKind::DerivativeSignature,
                label: signature(db, item).display(db, "", file.dialect(db)),
                tooltip: None,
            });
        }
        let is_shown = (item.syntax(db).range() + start).intersect(range).is_some();
        if is_shown && file.dialect(db) == ladera_hir::Dialect::Full {
            inferred::add(db, item, &mut hints);
        }
        parameter_names(db, item, &mut hints);
        conversions(db, item, start, &mut hints);
    }
    hints.retain(|hint| range.contains_inclusive(hint.offset));
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn parameter_names(db: &dyn Db, item: Item, hints: &mut Vec<InlayHint>) {
    let (body, types) = (item.body(db), infer(db, item));
    let calls_derivative = body.exprs().any(|(id, expr)| {
        matches!(expr, Expr::Call { .. })
            && (types.callee(id)).is_some_and(|callee| {
                callee
                    .signature(db, item.file(db).dialect(db))
                    .derivative
                    .is_some()
            })
    });
    if !calls_derivative {
        return;
    }
    let words = Words::of(db, item);
    for opener in (0..words.list.len()).filter(|&index| words.kind(index) == LParen) {
        let Some(signature) = words
            .callee(opener)
            .map(|callee| callee.signature(db, item.file(db).dialect(db)))
        else {
            continue;
        };
        let ends = |index: usize| {
            let is_inside = words
                .list
                .get(index)
                .is_some_and(|word| word.opener == Some(opener));
            words.kind(index) == Newline || (is_inside && words.kind(index).closes_bracket())
        };
        let inside = (opener + 1..).take_while(|&index| !ends(index));
        let starts = inside.filter(|&index| {
            let previous = &words.list[index - 1];
            index == opener + 1 || (previous.kind == Comma && previous.opener == Some(opener))
        });
        let params = signature
            .params
            .iter()
            .zip(parameter_meanings(db, signature));
        for ((param, meaning), index) in params.zip(starts) {
            let is_alone = words.kind(index + 1) == Comma || ends(index + 1);
            if !(is_alone && words.list[index].text == param.name) {
                hints.push(InlayHint {
                    offset: words.list[index].range.start(),
                    kind: InlayKind::ParameterName,
                    label: format!("{}:", param.name),
                    tooltip: Some(meaning),
                });
            }
        }
    }
}

fn conversions(db: &dyn Db, item: Item, start: TextSize, hints: &mut Vec<InlayHint>) {
    let (body, types, chunk) = (item.body(db), infer(db, item), &item.syntax(db).chunk);
    let mut exprs: Vec<_> = (body.exprs().map(|(id, _)| id))
        .filter(|&id| types.conversion(id).is_some())
        .collect();
    // An outer expression has the later id, and its call opens first.
    exprs.sort_by_key(|&id| Reverse(id));
    for expr in exprs {
        let (call, tooltip) = match types.conversion(expr) {
            Some(Conversion::IntToFloat) => ("int2float(", "This int is converted to a float."),
            Some(Conversion::FloatToInt) => (
                "float2int(",
                "This float is converted to an int, towards zero.",
            ),
            None => continue,
        };
        let converted = body.expr_range(expr);
        if !chunk.is_damaged(converted.start()) {
            let ends = [(converted.start(), call), (converted.end(), ")")];
            hints.extend(ends.map(|(offset, label)| InlayHint {
                offset: start + offset,
                kind: InlayKind::Conversion,
                label: label.into(),
                tooltip: Some(tooltip.into()),
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture::Fixture;

    fn check(text: &str, expected: Expect) {
        let (f, mut text) = (Fixture::new(text), text.to_owned());
        for hint in inlay_hints(&f.db, f.file, f.whole()).iter().rev() {
            text.insert_str(hint.offset.into(), &format!("‹{}›", hint.label));
        }
        expected.assert_eq(&text);
        assert_eq!(inlay_hints(&f.db, f.file, TextRange::up_to(20.into())), []);
    }

    #[test]
    fn conversions_are_spelled_out() {
        check(
            "def f(n : In[int], x : In[float], a : In[Array[float]]) -> int:\n    x = n + 1 + x * 2\n    x = a[x > 0.0]\n    return n * x\n",
            expect![[r#"
                def f(n : In[int], x : In[float], a : In[Array[float]]) -> int:
                    x = ‹int2float(›n + 1‹)› + x * ‹int2float(›2‹)›
                    x = a[x > 0.0]
                    return ‹float2int(›‹int2float(›n‹)› * x‹)›
            "#]],
        );
    }

    #[test]
    fn a_derivative_shows_its_parameters() {
        check(
            "def f(x : In[float]) -> float:\n    return x\nd_f = rev_diff(f)  # Why.\ndef g(x : In[float], y : Out[float]):\n    d_f(x, y, (1))\n    d_f(f(x), y,\n",
            expect![[r#"
                def f(x : In[float]) -> float:
                    return x
                d_f = rev_diff(f)‹(x : In[float], _dx : Out[float], _dreturn : In[float])›  # Why.
                def g(x : In[float], y : Out[float]):
                    d_f(x, ‹_dx:›y, ‹_dreturn:›(‹int2float(›1‹)›))
                    d_f(‹x:›f(x), ‹_dx:›y,
            "#]],
        );
    }
}
