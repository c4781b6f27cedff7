//! What holds whenever a `while` goes round again, such as that no `break` has set its flag.

use rustc_hash::FxHashMap;

use crate::Operator::*;
use crate::{Block, Inst, Op, Value};

const MOST_TRUTHS: usize = 16;

pub(super) struct Continuation {
    /// Bools of the body, with their values.
    pub(super) truths: Vec<(Value, bool)>,
    /// An invariant that the next trip number is below.
    pub(super) bound: Option<Value>,
}

impl Continuation {
    pub(super) fn of(body: &Block) -> Continuation {
        let mut definitions: FxHashMap<Value, Option<&Inst>> =
            body.params.iter().map(|&p| (p.into(), None)).collect();
        for inst in &body.insts {
            definitions.extend(inst.results.iter().map(|&r| (r.into(), Some(inst))));
        }
        let definition = |value: Value| match definitions.get(&value)? {
            Some(Inst {
                op: Op::Math(operator),
                args,
                ..
            }) => Some((*operator, &args[..])),
            _ => None,
        };
        let next_trip = [body.params[0].into(), 1.into()];
        let (mut pending, mut truths, mut bound) = (vec![(body.yields[0], true)], Vec::new(), None);
        while let Some((value, holds)) = pending.pop().filter(|_| truths.len() < MOST_TRUTHS) {
            truths.push((value, holds));
            match (definition(value), holds) {
                (Some((Not, args)), _) => pending.push((args[0], !holds)),
                (Some((And, args)), true) | (Some((Or, args)), false) => {
                    pending.extend(args.iter().map(|&arg| (arg, holds)));
                }
                (Some((Lt, &[next, end])), true)
                    if definition(next) == Some((Add, &next_trip))
                        && !definitions.contains_key(&end) =>
                {
                    bound = Some(end);
                }
                _ => {}
            }
        }
        Continuation { truths, bound }
    }
}
