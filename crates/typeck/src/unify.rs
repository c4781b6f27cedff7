//! Inference variables, and making two types agree.

use std::sync::Arc;

use ena::unify::{InPlaceUnificationTable, NoError, UnifyKey, UnifyValue};
use ladera_hir::{Direction, Kind, LocalId};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Atom, Generic, Signature, Size, Ty, Var};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Key(u32);

#[derive(Clone, Debug)]
enum State {
    /// The flag says that the variable stood for the length of an array that alone knows it.
    Free(Kind, bool),
    Bound(Ty),
}

impl UnifyKey for Key {
    type Value = State;

    fn index(&self) -> u32 {
        self.0
    }

    fn from_index(index: u32) -> Key {
        Key(index)
    }

    fn tag() -> &'static str {
        "Key"
    }
}

impl UnifyValue for State {
    type Error = NoError;

    fn unify_values(a: &State, b: &State) -> Result<State, NoError> {
        Ok(match (a, b) {
            (State::Free(a, first), State::Free(b, second)) => {
                State::Free(*a.max(b), *first || *second)
            }
            (bound @ State::Bound(_), _) | (_, bound) => bound.clone(),
        })
    }
}

/// Why a value does not fit.
#[derive(Clone, Debug)]
pub(crate) enum Clash {
    Type,
    /// The size that was found, and the one that was wanted.
    Size(Size, Size),
    /// A type parameter of this kind cannot be this type.
    Kind(Kind, Ty),
    Narrowing,
}

#[derive(Default)]
pub(crate) struct Table {
    keys: InPlaceUnificationTable<Key>,
    /// What has been learnt about each [`Ty::Pending`].
    pub(crate) learnt: Vec<(LocalId, Ty)>,
    /// The pending types that were passed as doubles, which they need not be.
    pub(crate) widened: Vec<(LocalId, Ty)>,
    /// What a pending type is if no use says more.
    pub(crate) guessed: Vec<(LocalId, Ty)>,
    /// The pending parameters that a call has passed something to.
    pub(crate) called: FxHashSet<LocalId>,
    /// The type parameters that variables stand for, by their ids.
    names: FxHashMap<u32, Arc<Generic>>,
    /// Equations that had too many unknowns: what was found, and what was wanted.
    pub(crate) postponed: Vec<(Size, Size)>,
}

impl Table {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.len() == 0
    }

    pub(crate) fn fresh(&mut self, kind: Kind) -> Ty {
        let id = self.keys.new_key(State::Free(kind, false)).0;
        as_type(Var { id, kind })
    }

    pub(crate) fn fresh_for(&mut self, generic: &Arc<Generic>) -> Ty {
        self.names.insert(self.keys.len() as u32, generic.clone());
        self.fresh(generic.kind)
    }

    /// For a message: with the name of its type parameter for each variable that is still open.
    pub(crate) fn named(&mut self, ty: &Ty) -> Ty {
        self.resolve(ty).rewrite(&mut |atom| match atom {
            Atom::Var(var) if var.kind != Kind::Real => self.names.get(&var.id).map(Ty::of_generic),
            _ => None,
        })
    }

    /// With all that is known about its variables.
    pub(crate) fn resolve(&mut self, ty: &Ty) -> Ty {
        match self.is_empty() {
            true => ty.clone(),
            false => self.resolve_with(ty, &mut |_| None),
        }
    }

    /// Like [`Table::resolve`], with `free` to stand in for the variables that are not bound.
    pub(crate) fn resolve_with(&mut self, ty: &Ty, free: &mut dyn FnMut(Var) -> Option<Ty>) -> Ty {
        match ty {
            Ty::Var(var) => self.resolve_var(*var, free),
            _ if !ty.has(|atom| matches!(atom, Atom::Var(_))) => ty.clone(),
            _ => ty.rewrite(&mut |atom| match atom {
                Atom::Var(var) => Some(self.resolve_var(*var, free)),
                _ => None,
            }),
        }
    }

    fn resolve_var(&mut self, var: Var, free: &mut dyn FnMut(Var) -> Option<Ty>) -> Ty {
        let root = self.keys.find(Key(var.id));
        match self.keys.probe_value(root) {
            State::Bound(ty) => self.resolve_with(&ty, free),
            State::Free(kind, _) => {
                let var = Var { id: root.0, kind };
                free(var).unwrap_or_else(|| as_type(var))
            }
        }
    }

    pub(crate) fn resolve_size(&mut self, size: &Size) -> Size {
        match self.resolve(&Ty::Size(size.clone())) {
            Ty::Size(size) => size,
            _ => Size::Unknown,
        }
    }

    /// Gives up on a size that only arrays of unknown length have met.
    pub(crate) fn leave_to_run_time(&mut self, ty: &Ty) {
        if let Ty::Size(size) = self.resolve(ty)
            && let Some(Atom::Var(var)) = size.as_atom()
            && let State::Free(_, true) = self.keys.probe_value(Key(var.id))
        {
            self.set(*var, Ty::Size(Size::Unknown));
        }
    }

    pub(crate) fn set(&mut self, var: Var, ty: Ty) {
        self.keys.union_value(Key(var.id), State::Bound(ty));
    }

    fn bind(&mut self, var: Var, ty: &Ty) -> Result<(), Clash> {
        if let Ty::Var(other) = ty {
            self.keys.union(Key(var.id), Key(other.id));
        } else if !has_kind(ty, var.kind) {
            return Err(Clash::Kind(var.kind, ty.clone()));
        } else if ty.has(|atom| *atom == Atom::Var(var)) {
            return Err(Clash::Type);
        } else {
            self.set(var, ty.clone());
        }
        Ok(())
    }

    /// The narrowest type that two numbers widen to.
    pub(crate) fn join(&mut self, a: &Ty, b: &Ty) -> Ty {
        let (a, b) = (self.resolve(a), self.resolve(b));
        match (&a, &b) {
            _ if a == b => a,
            (Ty::Bool, _) => b,
            (_, Ty::Bool) => a,
            (Ty::Int, _) => b,
            (_, Ty::Int) => a,
            (Ty::Var(var), other) | (other, Ty::Var(var)) => {
                if self.bind(*var, other).is_err() {
                    self.set(*var, Ty::Double);
                }
                self.resolve(&Ty::Var(*var))
            }
            (Ty::Float, real) | (real, Ty::Float) if real.is_real() => real.clone(),
            _ => Ty::Double,
        }
    }

    /// `a`, with each number in it as wide as the one in that place of `b`.
    pub(crate) fn widest(&mut self, a: &Ty, b: &Ty) -> Ty {
        match (a, b) {
            _ if a.is_number() && b.is_number() => self.join(a, b),
            _ if a.is_array() && b.is_array() => a.with_core(self.widest(a.core(), b.core())),
            (Ty::Tuple(left), Ty::Tuple(right)) if left.len() == right.len() => Ty::Tuple(
                left.iter()
                    .zip(&**right)
                    .map(|(a, b)| self.widest(a, b))
                    .collect(),
            ),
            (Ty::List(left), Ty::List(right)) => Ty::List(self.widest(left, right).into()),
            _ => a.clone(),
        }
    }

    /// Makes two types the same.
    pub(crate) fn unify(&mut self, found: &Ty, wanted: &Ty) -> Result<(), Clash> {
        self.relate(found, wanted, false)
    }

    /// Like [`Table::unify`], but the numbers in `found` may widen.
    pub(crate) fn widen(&mut self, found: &Ty, wanted: &Ty) -> Result<(), Clash> {
        self.relate(found, wanted, true)
    }

    fn relate(&mut self, found: &Ty, wanted: &Ty, widens: bool) -> Result<(), Clash> {
        let (found, wanted) = (&self.resolve(found), &self.resolve(wanted));
        if let Ty::Pending(local) = *wanted {
            self.called.insert(local);
        }
        let depth = |ty: &Ty| ty.layers().count() - 1;
        match (found, wanted) {
            _ if found == wanted => Ok(()),
            (Ty::Error, _) | (_, Ty::Error) => Ok(()),
            (&Ty::Pending(local), Ty::Var(var))
                if widens && matches!(var.kind, Kind::Real | Kind::Number) =>
            {
                self.guessed.push((local, Ty::Float));
                Ok(())
            }
            (&Ty::Pending(local), other) if widens && *other.core() == Ty::Double => {
                self.widened.push((local, other.clone()));
                Ok(())
            }
            (&Ty::Pending(local), other) | (other, &Ty::Pending(local)) => {
                self.learnt.push((local, other.clone()));
                Ok(())
            }
            (Ty::Bool | Ty::Int, Ty::Var(var)) if widens && var.kind == Kind::Real => Ok(()),
            (Ty::Bool, Ty::Var(var)) if widens && var.kind == Kind::Number => {
                self.bind(*var, &Ty::Int)
            }
            (other, Ty::Var(var)) => self.bind(*var, other),
            _ if widens && found.is_number() && wanted.is_number() => {
                match self.join(found, wanted) == *wanted {
                    true => Ok(()),
                    false => Err(Clash::Narrowing),
                }
            }
            (Ty::Var(var), other) => self.bind(*var, other).map_err(|_| Clash::Type),
            (Ty::Size(found), Ty::Size(wanted)) => self.equate(found, wanted),
            (Ty::List(element), Ty::Shaped(_)) if widens => {
                self.widen(&Ty::array((**element).clone(), Size::Unknown), wanted)
            }
            (other, Ty::Shaped(parts)) | (Ty::Shaped(parts), other)
                if matches!(parts[1], Ty::Var(_)) =>
            {
                let layers = depth(other)
                    .checked_sub(depth(&parts[0]))
                    .ok_or(Clash::Type)?;
                self.unify(&other.outer_axes(layers, Ty::Void), &parts[1])?;
                self.relate(found, wanted, widens)
            }
            (Ty::Shaped(found), Ty::Shaped(wanted)) if found[1] == wanted[1] => {
                self.relate(&found[0], &wanted[0], widens)
            }
            (Ty::List(element), Ty::Array(wanted)) if widens => {
                self.equate(&Size::Unknown, &wanted.length)?;
                self.widen(element, &wanted.element)
            }
            (Ty::Array(found), Ty::List(element)) if widens => self.widen(&found.element, element),
            (Ty::Array(found), Ty::Array(wanted)) => {
                self.relate(&found.element, &wanted.element, widens)?;
                self.equate(&found.length, &wanted.length)
            }
            (Ty::List(found), Ty::List(wanted)) => self.relate(found, wanted, widens),
            (Ty::Tuple(found), Ty::Tuple(wanted)) if found.len() == wanted.len() => {
                (found.iter().zip(&**wanted))
                    .try_for_each(|(found, wanted)| self.relate(found, wanted, widens))
            }
            (other, Ty::Struct(dual)) | (Ty::Struct(dual), other)
                if dual.class.is_none() && matches!(dual.number(), Ty::Var(_) | Ty::Pending(_)) =>
            {
                self.unify(&other.primal(dual.order).ok_or(Clash::Type)?, dual.number())
            }
            (Ty::Struct(found), Ty::Struct(wanted))
                if (found.class, found.order, found.args.len())
                    == (wanted.class, wanted.order, wanted.args.len()) =>
            {
                (found.args.iter().zip(&*wanted.args))
                    .try_for_each(|(found, wanted)| self.unify(found, wanted))
            }
            (Ty::Function(found), Ty::Function(wanted)) => self.functions(found, wanted, widens),
            _ => Err(Clash::Type),
        }
    }

    fn functions(
        &mut self,
        found: &Signature,
        wanted: &Signature,
        widens: bool,
    ) -> Result<(), Clash> {
        if !found.is_complete || !wanted.is_complete {
            return Ok(());
        }
        let kinds = |signature: &Signature| {
            signature
                .generics
                .iter()
                .map(|generic| generic.kind)
                .collect::<Vec<_>>()
        };
        let extra = found.params.get(wanted.params.len()..).ok_or(Clash::Type)?;
        if kinds(found) != kinds(wanted)
            || found.is_simd != wanted.is_simd
            || !extra.iter().all(|it| widens && it.has_default)
        {
            return Err(Clash::Type);
        }
        // The names of type parameters, and of the ints that sizes mention, make no difference.
        let own: Vec<Ty> = wanted.generics.iter().map(Ty::of_generic).collect();
        let renamed = found.instantiate(&own).with_arguments(|position| {
            let name = wanted
                .params
                .get(position)
                .and_then(|param| param.as_size.clone());
            name.map_or(Size::Unknown, Size::from)
        });
        if !own.is_empty()
            && !renamed
                .constraints
                .iter()
                .all(|it| it.is_provably_natural(&wanted.constraints))
        {
            return Err(Clash::Type);
        }
        for (own, given) in renamed.params.iter().zip(&wanted.params) {
            if own.direction != given.direction {
                return Err(Clash::Type);
            }
            let is_open = matches!(self.resolve(&given.ty), Ty::Var(_));
            self.relate(
                &given.ty,
                &own.ty,
                widens && own.direction == Direction::In && !is_open,
            )
            .map_err(|clash| match clash {
                Clash::Size(wanted, found) => Clash::Size(found, wanted),
                _ => Clash::Type,
            })?;
        }
        self.relate(&renamed.result, &wanted.result, widens)
            .map_err(|clash| match clash {
                Clash::Size(..) => clash,
                _ => Clash::Type,
            })
    }

    /// Makes two sizes equal, unless only run time can tell.
    pub(crate) fn equate(&mut self, found: &Size, wanted: &Size) -> Result<(), Clash> {
        let (found, wanted) = (self.resolve_size(found), self.resolve_size(wanted));
        let is_var = |atom: &Atom| matches!(atom, Atom::Var(_));
        for (open, other) in [(&wanted, &found), (&found, &wanted)] {
            if let (Some(Atom::Var(var)), true) = (open.as_atom(), other.is_dynamic()) {
                self.keys
                    .union_value(Key(var.id), State::Free(Kind::Size, true));
            }
        }
        if found == wanted || found.is_dynamic() || wanted.is_dynamic() {
            return Ok(());
        }
        let difference = wanted.minus(&found);
        let mut variables = Vec::new();
        for (coefficient, factors) in difference.terms().unwrap_or_default() {
            let [Atom::Var(var)] = factors[..] else {
                continue;
            };
            let rest = Size::sum([(coefficient, factors)]).minus(&difference);
            if let Some(solution) = rest
                .divided(coefficient)
                .filter(|it| !it.has(|atom| *atom == Atom::Var(var)))
            {
                variables.push((var, solution));
            }
        }
        match variables.pop() {
            Some((_, Size::Fixed(..0))) => return Err(Clash::Size(found, wanted)),
            Some((var, solution)) => self.set(var, Ty::Size(solution)),
            None if has_no_whole_root(&difference) => return Err(Clash::Size(found, wanted)),
            None if difference.has(is_var) => self.postponed.push((found, wanted)),
            None if difference == Size::Unknown => {}
            None => return Err(Clash::Size(found, wanted)),
        }
        Ok(())
    }
}

/// Whether `size` is a multiple of one unknown, plus a number that is no such multiple.
fn has_no_whole_root(size: &Size) -> bool {
    matches!(size.terms().as_deref(), Some([(factor, unknown), (rest, none)]) if matches!(unknown[..], [Atom::Var(_)]) && none.is_empty() && rest.wrapping_rem(*factor) != 0)
}

fn as_type(var: Var) -> Ty {
    match var.kind {
        Kind::Size => Ty::Size(Atom::Var(var).into()),
        _ => Ty::Var(var),
    }
}

/// Whether `ty` may stand for a type parameter of this kind, leaving aside the functions in it.
pub(crate) fn has_kind(ty: &Ty, kind: Kind) -> bool {
    let is_shape =
        |core: &Ty| *core == Ty::Void || matches!(core, Ty::Param(it) if it.kind == Kind::Shape);
    ty.is_unknown()
        || match kind {
            Kind::Real => ty.is_real(),
            Kind::Number => ty.is_number() && *ty != Ty::Bool,
            Kind::Size => matches!(ty, Ty::Size(_)),
            Kind::Shape => is_shape(ty.core()),
            Kind::Type => !matches!(ty, Ty::Size(_)) && !is_shape(ty.core()),
        }
}

/// What a type parameter of this kind can be, as the object of a sentence.
pub(crate) fn describe_kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Type => "a type of data",
        Kind::Number => "`int`, `float` or `double`",
        Kind::Real => "`float` or `double`",
        Kind::Size => "a size",
        Kind::Shape => "a shape",
    }
}
