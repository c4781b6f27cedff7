//! Warnings about functions that have no errors.

mod influence;
mod outputs;
mod singular;
mod trace;
mod trip_count;

use ladera_hir::{
    BinaryOp, Body, Code, Db, Diagnostic, Dialect, Direction, Expr, ExprId, Help, Item, LocalKind,
    Stmt, TextRange,
};

pub(crate) use influence::{weak_params, zero_gradients};
pub(crate) use outputs::{data_races, output_reads};
pub(crate) use singular::singularities;

pub(crate) use self::trip_count::trip_counts;
use crate::{Conversion, Inference, Signature, Ty, infer, signature};

pub(crate) fn check(db: &dyn Db, item: Item, diagnostics: &mut Vec<Diagnostic>) {
    let (body, types, signature) = (item.body(db), infer(db, item), signature(db, item));
    let assigned = || {
        body.stmts().filter_map(|(_, stmt)| match *stmt {
            Stmt::Assign { target, .. } | Stmt::Update { target, .. } => Some(target),
            _ => None,
        })
    };
    if item.file(db).dialect(db) == Dialect::Classic {
        diagnostics.extend(
            body.exprs()
                .filter_map(|(expr, _)| lossy_conversion(body, types, expr)),
        );
        let arguments = types
            .written_arguments()
            .iter()
            .map(|&(arg, _)| (arg, true));
        let writes = assigned().map(|target| (target, false)).chain(arguments);
        diagnostics.extend(writes.filter_map(|(place, is_argument)| {
            write_to_input(body, types, signature, place, is_argument)
        }));
    }
    unused_variables(
        body,
        assigned().flat_map(|target| body.targets(target)),
        diagnostics,
    );
    trip_count::check(db, body, types, diagnostics);
}

fn lossy_conversion(body: &Body, types: &Inference, expr: ExprId) -> Option<Diagnostic> {
    match types.conversion(expr)? {
        Conversion::FloatToInt if !types.is_whole(expr) => {
            let range = body.expr_range(expr);
            let help = Help::new("if that is meant, say so").wrap(range, "float2int(", ")");
            Some(
                Diagnostic::new(
                    Code::ImplicitNarrowing,
                    range,
                    "this `float` becomes an `int`, and loses its fraction",
                )
                .help(help),
            )
        }
        Conversion::IntToFloat => {
            let quotient = body
                .spine(expr)
                .find(|&part| !matches!(body[part], Expr::Unary { .. }))?;
            let Expr::Binary {
                op: BinaryOp::Div,
                lhs,
                rhs,
            } = body[quotient]
            else {
                return None;
            };
            if types
                .constant(lhs)
                .zip(types.constant(rhs))
                .is_some_and(|(a, b)| a.checked_rem(b) == Some(0))
            {
                return None;
            }
            let help = Help::new("to keep the fraction, make one operand a float");
            let help = match body[rhs] {
                Expr::Int(value) => help.replace(body.expr_range(rhs), format!("{value}.0")),
                _ => help.wrap(body.expr_range(rhs), "int2float(", ")"),
            };
            let message =
                "this division of ints drops its fraction before the result becomes a `float`";
            Some(Diagnostic::new(Code::IntDivision, body.expr_range(quotient), message).help(help))
        }
        Conversion::FloatToInt => None,
    }
}

fn write_to_input(
    body: &Body,
    types: &Inference,
    signature: &Signature,
    place: ExprId,
    is_argument: bool,
) -> Option<Diagnostic> {
    let param = signature
        .params
        .get(body.place_root(place)?.index())
        .filter(|param| param.direction == Direction::In)?;
    // A fixed-size array in a struct is part of the function's own copy, and assigning a whole array only rebinds it.
    let is_shared = |part: ExprId| match types.ty(part) {
        Ty::Array(array) => {
            array.length == crate::Size::Unknown || matches!(body[part], Expr::Local(_))
        }
        _ => false,
    };
    body.spine(place)
        .skip(usize::from(!is_argument))
        .any(is_shared)
        .then(|| {
            let message = format!(
                "this changes the caller's array, although `{}` is marked `In`",
                param.name
            );
            let declared = param
                .origin
                .map_or(TextRange::default(), |(_, range)| range);
            Diagnostic::new(Code::WriteToInput, body.expr_range(place), message)
                .note(declared, "declared here")
                .help("mark it `Out`, or work on a local copy")
        })
}

/// An `Out` argument counts as a use: the call needs the variable, and may read it.
fn unused_variables(
    body: &Body,
    assigned: impl Iterator<Item = ExprId>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut reads = vec![0u32; body.locals().len()];
    for (_, expr) in body.exprs() {
        if let Expr::Local(local) = expr {
            reads[local.index()] += 1;
        }
    }
    let mut is_own: Vec<bool> = body
        .locals()
        .map(|(_, local)| matches!(local.kind, LocalKind::Declared(_)))
        .collect();
    for target in assigned {
        if let Some(local) = body.place_root(target) {
            reads[local.index()] -= 1;
            is_own[local.index()] |= body[local].ident.range == body.expr_range(target);
        }
    }
    for (id, local) in body.locals() {
        let name = &local.ident.name;
        if reads[id.index()] == 0 && is_own[id.index()] && !name.starts_with('_') {
            let unused = Diagnostic::new(
                Code::UnusedVariable,
                local.ident.range,
                format!("`{name}` is never read"),
            );
            diagnostics
                .push(unused.help(format!("remove it, or call it `_{name}` if that is meant")));
        }
    }
}
