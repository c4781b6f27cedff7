//! The functions that have no body in the source: derivatives, and the launch of a kernel.

use ladera_hir::{Direction, Item, Mode, TextRange};
use ladera_ir::{Builder, Derivative, FuncId, Function, Op, Operator, Order, Role, Value, Var};
use ladera_typeck::signature;

use crate::Lowerer;
use crate::types::Params;

fn wrapper(
    lowerer: &mut Lowerer,
    item: Item,
    body: impl FnOnce(&Lowerer, &mut Builder, &Params) -> Vec<Value>,
) -> Function {
    let mut builder = Builder::default();
    builder.at = lowerer.position(item, TextRange::default());
    let params = lowerer.types.params(lowerer.db, item, &mut builder);
    let yields = body(lowerer, &mut builder, &params);
    Function {
        unique: params.unique.clone(),
        ..builder.finish(item.name(lowerer.db).to_owned(), params.all(), yields)
    }
}

pub(crate) fn launch(lowerer: &mut Lowerer, item: Item) -> Function {
    wrapper(lowerer, item, |lowerer, builder, params| {
        let work = Value::Var(params.work.expect("a kernel has work items"));
        let has_work = builder.math(Operator::Lt, &[0.into(), work]);
        let work = builder.math(Operator::Select, &[has_work, work, 0.into()]);
        builder.for_each(Order::Parallel, work, |builder, number| {
            let own = |&param: &Var| match params.unique.contains(&param) {
                true => builder.copy_of(param.into()),
                false => param.into(),
            };
            let args: Vec<Value> = params
                .declared
                .iter()
                .flatten()
                .map(own)
                .chain([number])
                .collect();
            builder.effect(Op::Call(lowerer.lowered[&item].plain), &args);
        });
        Vec::new()
    })
}

pub(crate) fn derivative(
    lowerer: &mut Lowerer,
    item: Item,
    derivative: ladera_typeck::Derivative,
    overlap: bool,
) -> Function {
    let operand = lowerer.lowered[&derivative.operand];
    wrapper(lowerer, item, |lowerer, builder, params| {
        match derivative.mode {
            // The leaves of `Diff[T]` are those of `T`, each float followed by its tangent.
            Mode::Forward => {
                let of = if overlap {
                    operand.overlapping
                } else {
                    operand.plain
                };
                let args: Vec<Value> = params.all().into_iter().map(Value::Var).collect();
                let forward = Derivative::forward_of(&lowerer.module[of]);
                derive(lowerer, builder, of, forward, &args)
            }
            // The operand's outputs become private, so nothing overlaps them.
            Mode::Reverse => reverse(lowerer, builder, params, derivative.operand, overlap),
        }
    })
}

fn derive(
    lowerer: &Lowerer,
    builder: &mut Builder,
    of: FuncId,
    derivative: Derivative,
    args: &[Value],
) -> Vec<Value> {
    let (_, results) = derivative.signature(&lowerer.module[of]);
    builder.emit(Op::Derive(of, derivative), args, results, Vec::new())
}

/// Reorders the parameters of `rev_diff(operand)` as [`Derivative::Reverse`] takes them.
fn reverse(
    lowerer: &Lowerer,
    builder: &mut Builder,
    params: &Params,
    operand: Item,
    overlap: bool,
) -> Vec<Value> {
    let (mut args, mut outputs, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    let mut declared = params
        .declared
        .iter()
        .map(|leaves| leaves.iter().copied().map(Value::Var));
    for param in &signature(lowerer.db, operand).params {
        let is_output = param.direction == Direction::Out;
        let leaves = declared.next().into_iter().flatten();
        let mut adjoints = if is_output { None } else { declared.next() }
            .into_iter()
            .flatten();
        for leaf in leaves {
            let ty = builder.ty(leaf);
            outputs.push(is_output);
            args.push(if is_output && ty.scalar().is_some() {
                builder.cell_with(leaf)
            } else {
                leaf
            });
            let adjoint = adjoints.next().filter(|_| ty.may_hold_floats());
            if ty.scalar().is_some() {
                &mut sums
            } else {
                &mut args
            }
            .extend(adjoint);
        }
    }
    let result = declared.next().into_iter().flatten();
    let (seeds, arrays): (Vec<_>, Vec<_>) =
        result.partition(|&leaf| builder.ty(leaf).scalar().is_some());
    outputs.extend(
        arrays
            .iter()
            .map(|_| true)
            .chain(params.work.map(|_| false)),
    );
    args.extend(arrays.into_iter().chain(params.work.map(Value::Var)));
    args.extend(
        seeds
            .into_iter()
            .filter(|&seed| builder.ty(seed).may_hold_floats()),
    );

    let derivative = Derivative::Reverse {
        roles: outputs
            .into_iter()
            .map(|output| if output { Role::Output } else { Role::Input })
            .collect(),
        overlap,
    };
    let adjoints = derive(
        lowerer,
        builder,
        lowerer.lowered[&operand].plain,
        derivative,
        &args,
    );
    for (sum, adjoint) in sums.into_iter().rev().zip(adjoints.into_iter().rev()).rev() {
        builder.effect(Op::Accumulate, &[sum, adjoint]);
    }
    Vec::new()
}
