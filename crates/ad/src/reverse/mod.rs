//! Reverse mode: a forward sweep that stores what cannot be had again, and a backward sweep.
//!
//! [`private`] first rewrites the function so that it writes no parameter, and hands each output
//! to a `seed`. Memory is never restored: a load that could not be repeated is stored instead.
//! The function asked for gets both sweeps in one body. A callee is split into two functions that
//! share the caller's tape, so code and time stay linear in the depth of the calls.

mod backward;
mod private;
mod storage;
mod writes;

use ladera_ir::{
    Block, Builder, FuncId, Function, Op, Operator, Order, Role, Text, Value, Var, opt,
};

use crate::Differentiator;
use crate::activity::Mask;
use backward::Backward;
pub(crate) use private::RedirectKey;

/// A callee, its activity, and which of its buffers keep their contents until the backward sweep.
pub(crate) type SweepKey = (FuncId, Mask, Vec<bool>);

#[derive(Clone)]
pub(crate) struct Sweeps {
    /// Takes the callee's parameters and the tape.
    forward: FuncId,
    /// Takes the parameters that it `needs`, the shadows of the active buffers, the adjoints of
    /// the active results, and the tape. Returns the adjoints of the active scalar parameters.
    backward: FuncId,
    needs: Vec<usize>,
}

/// See [`ladera_ir::Derivative::Reverse`] for the signature.
pub(crate) fn differentiate(
    ad: &mut Differentiator,
    primal: &Function,
    roles: &[Role],
    overlap: bool,
) -> Function {
    let function = private::privatise(ad, primal, roles);
    let function = opt::optimize(&ad.module, function);
    let params = &function.body.params;
    let is_input = |k: usize| roles.get(k) == Some(&Role::Input);
    let mut mask = Mask::floats(&function);
    mask.results.fill(false);
    mask.params
        .iter_mut()
        .enumerate()
        .for_each(|(k, active)| *active &= is_input(k));
    let is_safe = |p: &Var| function.unique.contains(p) || !function.ty(*p).may_hold_floats();
    let stable: Vec<bool> = params
        .iter()
        .map(|param| !overlap || is_safe(param))
        .collect();

    let mut pass = Backward::new(ad, &function, &mask, &stable, true);
    let (mut new_params, mut scalars) = (Vec::new(), Vec::new());
    for (&param, &active) in params.iter().zip(&mask.params) {
        new_params.push(param);
        if active && function.ty(param).scalar().is_some() {
            scalars.push(param);
        } else if active {
            new_params.push(pass.shadow(param));
        }
    }
    let (backward, adjoints) = pass.body(&[], &scalars);
    let tape = pass.tape;
    let forward = forward_sweep(&mut pass);
    let mut builder = pass.builder;
    builder.at = forward
        .insts
        .first()
        .map(|inst| inst.at)
        .unwrap_or_default();
    builder.define(Op::Alloc, &[], &[tape], Vec::new());
    builder.append(forward.insts.into_iter().chain(backward));
    let results = [forward.yields, adjoints].concat();
    builder.finish(format!("{}.rev", function.name), new_params, results)
}

fn split(ad: &mut Differentiator, key: SweepKey) -> Sweeps {
    if let Some(sweeps) = ad.sweeps.get(&key) {
        return sweeps.clone();
    }
    let (function, mask) = (ad.module.share(key.0), &key.1);
    let params = &function.body.params;
    let mut pass = Backward::new(ad, &function, mask, &key.2, false);
    let active = params
        .iter()
        .zip(&mask.params)
        .filter_map(|(&p, &active)| active.then_some(p));
    let (scalars, buffers): (Vec<_>, Vec<_>) =
        active.partition(|&param| function.ty(param).scalar().is_some());
    let results = function
        .body
        .yields
        .iter()
        .zip(&mask.results)
        .filter(|(_, active)| **active);
    let seeds: Vec<_> = results
        .map(|(&result, _)| (result, pass.builder.var_like(result)))
        .collect();
    let (backward, adjoints) = pass.body(&seeds, &scalars);

    let needs: Vec<usize> = (0..params.len())
        .filter(|&k| pass.is_needed(params[k]))
        .collect();
    let mut new_params: Vec<Var> = needs.iter().map(|&k| pass.again(params[k])).collect();
    new_params.extend(buffers.iter().map(|&buffer| pass.shadow(buffer)));
    new_params.extend(seeds.iter().map(|&(_, seed)| seed).chain([pass.tape]));
    let mut forward = forward_sweep(&mut pass);
    forward.params.push(pass.tape);

    pass.builder.append(backward);
    let backward = pass
        .builder
        .finish(format!("{}.backward", function.name), new_params, adjoints);
    let forward = Function {
        name: format!("{}.forward", function.name),
        vars: backward.vars.clone(),
        body: forward,
        unique: function.unique.clone(),
        ..Function::default()
    };
    let sweeps = Sweeps {
        forward: opt::add_optimized(&mut ad.module, forward),
        backward: opt::add_optimized(&mut ad.module, backward),
        needs,
    };
    ad.sweeps.insert(key, sweeps.clone());
    sweeps
}

/// The original body, made to store what the finished backward sweep asked for.
fn forward_sweep(pass: &mut Backward) -> Block {
    let mut body = pass.function.body.clone();
    record(pass, &mut body, true);
    body
}

fn record(pass: &mut Backward, block: &mut Block, is_outermost: bool) {
    let stored = pass.stored_in(block);
    pass.builder.open();
    for (time, mut inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
        if is_outermost {
            pass.time = time;
        }
        pass.builder.at = inst.at;
        if let Some((sweeps, _)) = pass.sweeps_of(&inst) {
            inst.op = Op::Call(sweeps.forward);
            inst.args.push(pass.tape.into());
        }
        for inner in &mut inst.blocks {
            record(pass, inner, false);
        }
        match inst.op {
            Op::Seed => continue,
            // One tape serves all trips, so they need an order.
            Op::For(Order::Parallel) => inst.op = Op::For(Order::Up),
            Op::While if pass.is_needed(inst.results[0]) => {
                limit_trips(&mut pass.builder, &mut inst.blocks[0]);
            }
            _ => {}
        }
        pass.builder.append([inst]);
    }
    if !stored.is_empty() {
        let args: Vec<Value> = [pass.tape]
            .into_iter()
            .chain(stored)
            .map(Value::Var)
            .collect();
        pass.builder.effect(Op::Push, &args);
    }
    block.insts = pass.builder.close(Vec::new(), Vec::new()).insts;
}

/// A count of trips that wrapped would reverse too few of them.
fn limit_trips(builder: &mut Builder, body: &mut Block) {
    builder.open();
    let has_room = builder.math(Operator::Ne, &[body.params[0].into(), (-1).into()]);
    builder.effect(
        Op::Assert(Text::plain(
            "a reversed loop made more than 4294967295 trips",
        )),
        &[has_room],
    );
    body.insts
        .extend(builder.close(Vec::new(), Vec::new()).insts);
}
