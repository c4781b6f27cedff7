//! Reverse mode: a forward sweep that stores what cannot be had again, and a backward sweep.
//!
//! [`private`] first rewrites the function so that it writes no parameter, and hands each output
//! to a `seed`. A load that could not be repeated is stored, except in the regions that [`replay`]
//! runs again.
//! The function asked for gets both sweeps in one body. A callee is split into two functions that
//! share the caller's tape, so code and time stay linear in the depth of the calls.

mod backward;
mod private;
mod replay;
mod rules;
mod storage;
mod windows;
mod writes;

use ladera_ir::{
    Block, Builder, FuncId, Function, Inst, Op, Operator, Order, Role, Text, Value, Var, opt,
};

use crate::Differentiator;
use crate::activity::Mask;
use crate::omit::Omitted;
use backward::Backward;
pub(crate) use private::RedirectKey;
use storage::Passed;

/// A callee, its activity, and what is known of its arguments.
pub(crate) type SweepKey = (FuncId, Mask, Vec<Passed>);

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
    let passed = |param| Passed {
        is_stable: !overlap || is_safe(param),
        is_dense: function.is_dense(*param),
        ..Passed::default()
    };
    let passed: Vec<Passed> = params.iter().map(passed).collect();

    let mut pass = Backward::new(ad, &function, &mask, &passed, true);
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
    let forward = forward_sweep(&mut pass);
    let results = [&forward.yields[..], &adjoints].concat();
    join(pass, forward, backward).finish(format!("{}.rev", function.name), new_params, results)
}

/// Both sweeps in one body, with a tape of its own.
fn join(pass: Backward, forward: Block, backward: Vec<Inst>) -> Builder {
    let mut builder = pass.builder;
    builder.at = forward
        .insts
        .first()
        .map(|inst| inst.at)
        .unwrap_or_default();
    builder.define(Op::Alloc, &[], &[pass.tape], Vec::new());
    builder.append(forward.insts.into_iter().chain(backward));
    builder
}

/// The backward sweep of a callee or a region.
struct Sweep {
    insts: Vec<Inst>,
    /// The shadows of the active buffers, and then the adjoints of the active results.
    params: Vec<Var>,
    /// Those of the active scalar parameters.
    adjoints: Vec<Value>,
}

fn sweep(pass: &mut Backward, mask: &Mask) -> Sweep {
    let function = pass.function;
    let active = function
        .body
        .params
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
    let (insts, adjoints) = pass.body(&seeds, &scalars);
    let shadows = buffers.iter().map(|&buffer| pass.shadow(buffer));
    let params = shadows.chain(seeds.iter().map(|&(_, seed)| seed)).collect();
    Sweep {
        insts,
        params,
        adjoints,
    }
}

fn with_unique(mut function: Function, passed: &[Passed]) -> Function {
    let params = function.body.params.iter().zip(passed);
    function
        .unique
        .extend(params.filter_map(|(&param, passed)| passed.is_alone.then_some(param)));
    function
}

fn split(ad: &mut Differentiator, key: SweepKey) -> Sweeps {
    if let Some(sweeps) = ad.sweeps.get(&key) {
        return sweeps.clone();
    }
    let (function, mask) = (with_unique(ad.module[key.0].clone(), &key.2), &key.1);
    let params = &function.body.params;
    let mut pass = Backward::new(ad, &function, mask, &key.2, false);
    let sweep = sweep(&mut pass, mask);

    let needs: Vec<usize> = (0..params.len())
        .filter(|&k| pass.is_needed(params[k]))
        .collect();
    let mut new_params: Vec<Var> = needs.iter().map(|&k| pass.again(params[k])).collect();
    new_params.extend(sweep.params.into_iter().chain([pass.tape]));
    let mut forward = forward_sweep(&mut pass);
    forward.params.push(pass.tape);

    pass.builder.append(sweep.insts);
    let backward = pass.builder.finish(
        format!("{}.backward", function.name),
        new_params,
        sweep.adjoints,
    );
    let forward = Function {
        name: format!("{}.forward", function.name),
        vars: backward.vars.clone(),
        labels: backward.labels.clone(),
        body: forward,
        unique: function.unique.clone(),
        dense: function.dense.clone(),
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
    record(pass, &pass.function.body)
}

fn record(pass: &mut Backward, block: &Block) -> Block {
    let stored = pass.stored_in(block);
    pass.builder.open();
    for (time, original) in block.insts.iter().enumerate() {
        pass.enter(block, time);
        if let Some(windows) = pass.saved.remove(&std::ptr::from_ref(original)) {
            let sweep = std::mem::replace(&mut pass.builder.at.sweep, ladera_ir::Sweep::Save);
            for window in windows {
                window.save(&mut pass.builder, pass.tape.into());
            }
            pass.builder.at.sweep = sweep;
            let mut kept = Block {
                insts: vec![original.clone()],
                ..Block::default()
            };
            pass.ad.omit(Omitted::Seeds, &mut kept);
            pass.builder.append(kept.insts);
            continue;
        }
        let mut inst = Inst {
            op: original.op.clone(),
            args: original.args.clone(),
            results: original.results.clone(),
            blocks: original
                .blocks
                .iter()
                .map(|inner| record(pass, inner))
                .collect(),
            at: original.at,
        };
        pass.builder.at = inst.at;
        if let Some((sweeps, _)) = pass.sweeps_of(&inst) {
            inst.op = Op::Call(sweeps.forward);
            inst.args.push(pass.tape.into());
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
    pass.builder
        .close(block.params.clone(), block.yields.clone())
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
