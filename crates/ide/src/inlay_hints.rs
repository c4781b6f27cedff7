//! Inlay hints: each implicit conversion, shown as the call that would make it explicit.

use std::cmp::Reverse;

use ladera_hir::{Db, File, TextRange, TextSize};
use ladera_typeck::{Conversion, infer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: &'static str,
    pub tooltip: &'static str,
}

/// The hints inside `range`, in the order in which they read.
pub fn inlay_hints(db: &dyn Db, file: File, range: TextRange) -> Vec<InlayHint> {
    let mut hints = Vec::new();
    for (item, start) in file.items_in(db, range) {
        let (body, types, chunk) = (item.body(db), infer(db, item), &item.syntax(db).chunk);
        for (expr, _) in body.exprs() {
            let (call, tooltip) = match types.conversion(expr) {
                Some(Conversion::IntToFloat) => ("int2float(", "This int is converted to a float."),
                Some(Conversion::FloatToInt) => (
                    "float2int(",
                    "This float is converted to an int, towards zero.",
                ),
                Some(Conversion::TruthToIndex) | None => continue,
            };
            let converted = body.expr_range(expr);
            if !chunk.is_damaged(converted.start()) {
                let ends = [(converted.start(), call), (converted.end(), ")")];
                hints.extend(ends.map(|(offset, label)| {
                    (
                        expr,
                        InlayHint {
                            offset: start + offset,
                            label,
                            tooltip,
                        },
                    )
                }));
            }
        }
    }
    hints.retain(|(_, hint)| range.contains_inclusive(hint.offset));
    // An outer expression has the later id, and its call opens first.
    hints.sort_by_key(|&(expr, ref hint)| (hint.offset, Reverse(expr)));
    hints.into_iter().map(|(_, hint)| hint).collect()
}
