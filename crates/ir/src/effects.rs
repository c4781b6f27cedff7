//! What instructions and functions do to memory.

use std::ops::{BitOr, BitOrAssign};

use crate::{Function, Inst, Module, Op, Position, Role, ScalarType, Type, Value, Var};

/// A set of ways to touch memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access(u8);

impl Access {
    pub const NONE: Access = Access(0);
    pub const READ: Access = Access(1);
    pub const STORE: Access = Access(2);
    pub const ACCUMULATE: Access = Access(4);

    pub fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    pub fn accumulates(self) -> bool {
        self.0 & Self::ACCUMULATE.0 != 0
    }

    pub fn writes(self) -> bool {
        self.0 & !Self::READ.0 != 0
    }
}

impl BitOr for Access {
    type Output = Access;

    fn bitor(self, other: Access) -> Access {
        Access(self.0 | other.0)
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Access) {
        *self = *self | other;
    }
}

/// A summary of a function, its callees included.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub params: Vec<Access>,
    pub may_fail: bool,
    pub seeds: bool,
    pub prints: bool,
    /// Whether a parallel loop or a checkpoint is in it.
    pub replays: bool,
    /// Whether rules or a checkpoint are in it, which serve only derivatives.
    pub guides_derivatives: bool,
    /// Whether one of its own instructions may fail at [`Position::CALLER`].
    pub blames_caller: bool,
    /// Its own instructions only.
    pub size: usize,
    /// Those of them that are left if its small buffers become variables.
    pub work: usize,
}

impl Effects {
    pub(crate) fn of(module: &Module, function: &Function) -> Effects {
        let mut effects = Effects::default();
        function.body.walk(&mut |inst| {
            effects.size += 1;
            effects.may_fail |= module.may_fail(inst);
            effects.seeds |= module.seeds(inst);
            effects.prints |= module.prints(inst);
            effects.replays |= inst.is_replayed();
            effects.guides_derivatives |= inst.op == Op::Checkpoint;
            if let Op::Call(callee) = inst.op {
                effects.replays |= module.effects(callee).replays;
                effects.guides_derivatives |= module.effects(callee).guides_derivatives;
            }
            let is_sized = inst.op == Op::Alloc && !inst.args.is_empty();
            effects.blames_caller |=
                inst.at.line == Position::CALLER.line && (is_sized || module.may_fail(inst));
            effects.work += usize::from(!matches!(inst.op, Op::Index | Op::Load | Op::Store));
        });
        let accesses = Roots::of(function).accesses(module, &function.body.insts);
        let params = function.body.params.iter();
        effects.params = params.map(|param| accesses[param.index()]).collect();
        // A rule may use what the function itself ignores.
        if let Some(rules) = &function.rules {
            effects.guides_derivatives = true;
            let params = function.param_types().into_iter().zip(&*rules.roles);
            for (access, (ty, role)) in effects.params.iter_mut().zip(params) {
                if ty.scalar().is_none() {
                    *access |= if *role == Role::Output {
                        Access::STORE
                    } else {
                        Access::READ
                    };
                }
            }
        }
        effects
    }
}

impl Module {
    /// Each buffer, tape or overlay that `inst` itself touches, and how.
    pub fn accesses<'a>(&'a self, inst: &'a Inst) -> impl Iterator<Item = (Var, Access)> + 'a {
        let both = Access::READ | Access::STORE;
        let touched = move |(position, arg): (usize, &Value)| {
            let access = match (&inst.op, position) {
                (Op::Load, 0) | (Op::Copy, 1) => Access::READ,
                (Op::Store | Op::Copy | Op::Push, 0) => Access::STORE,
                (Op::Accumulate, 0) => Access::ACCUMULATE,
                (Op::Pop, 0) | (Op::Seed, 2) | (Op::Derive(..), _) => both,
                (Op::Call(callee), _) => self.effects(*callee).params[position],
                _ => Access::NONE,
            };
            (access != Access::NONE).then_some((arg.var()?, access))
        };
        inst.args.iter().enumerate().filter_map(touched)
    }

    /// Whether `inst` itself can end in a run-time error, other than for lack of memory.
    pub fn may_fail(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Check | Op::Assert(_) | Op::Derive(..) => true,
            Op::Call(callee) => self.effects(callee).may_fail,
            _ => false,
        }
    }

    pub fn prints(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Print(_) => true,
            Op::Call(callee) | Op::Derive(callee, _) => self.effects(callee).prints,
            _ => false,
        }
    }

    pub fn seeds(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Seed => true,
            Op::Call(callee) => self.effects(callee).seeds,
            _ => false,
        }
    }
}

/// The parameter or `alloc` that each view of a function looks into.
pub struct Roots {
    roots: Vec<Var>,
    /// For each root, one root that stands for all those that it may overlap.
    classes: Vec<Var>,
}

impl Roots {
    pub fn of(function: &Function) -> Roots {
        let mut roots: Vec<Var> = (0..function.vars.len() as u32).map(Var).collect();
        let mut classes = roots.clone();
        function.body.walk(&mut |inst| {
            if let (Op::Index | Op::Lookup, Some(Value::Var(base))) = (&inst.op, inst.args.first())
            {
                roots[inst.results[0].index()] = roots[base.index()];
            }
        });
        // A cell that was looked up can be passed beside its overlay, so these share a class too.
        let mut first_of_type = [None; ScalarType::ALL.len()];
        for &param in &function.body.params {
            if let Type::Buffer(element, _) | Type::Overlay(element) = function.ty(param) {
                classes[param.index()] = *first_of_type[element as usize].get_or_insert(param);
            }
        }
        for &param in &function.unique {
            classes[param.index()] = Var((function.vars.len() + param.index()) as u32);
        }
        Roots { roots, classes }
    }

    pub fn root(&self, view: Var) -> Var {
        self.roots[view.index()]
    }

    /// Two views may overlap only if their classes are equal.
    pub fn class(&self, view: Var) -> u32 {
        self.classes[self.root(view).index()].0
    }

    /// How `insts`, and those inside them, touch each root.
    pub fn accesses(&self, module: &Module, insts: &[Inst]) -> Vec<Access> {
        let mut accesses = vec![Access::NONE; self.roots.len()];
        for inst in insts {
            inst.walk(&mut |inst| {
                for (view, access) in module.accesses(inst) {
                    accesses[self.root(view).index()] |= access;
                }
            });
        }
        accesses
    }
}
