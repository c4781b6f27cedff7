//! Rebuilds int sums in which a term cancels, such as `row * w + (i - row * w)`. Kernels index
//! pictures that way, and the vectoriser then sees that neighbours use neighbouring cells.

use crate::{Builder, Function, Inst, Op, Operator, Polynomial, Polynomials, Type, Value};

pub(super) fn run(mut function: Function) -> Function {
    let (polynomials, mut builder) = (Polynomials::of(&function), Builder::extending(&function));
    function.body.edit_blocks(&mut |block| {
        builder.open();
        for mut inst in std::mem::take(&mut block.insts) {
            if let Some(sum) = cancelled(&inst, &builder, &polynomials) {
                builder.at = inst.at;
                inst.args = [sum.emit(&mut builder, Value::Var), 0.into()].into();
            }
            builder.append([inst]);
        }
        block.insts = builder.close(Vec::new(), Vec::new()).insts;
    });
    Function {
        vars: builder.into_vars(),
        ..function
    }
}

fn cancelled(inst: &Inst, builder: &Builder, polynomials: &Polynomials) -> Option<Polynomial> {
    let (Op::Math(Operator::Add | Operator::Sub), &[result]) = (&inst.op, &inst.results[..]) else {
        return None;
    };
    let sum = (builder.ty(result) == Type::I32).then(|| polynomials.get(Value::Var(result)))?;
    let is_gone = |var| sum.vars().all(|kept| kept != var && kept != result);
    inst.args
        .iter()
        .any(|&arg| polynomials.get(arg).vars().any(is_gone))
        .then_some(sum)
}
