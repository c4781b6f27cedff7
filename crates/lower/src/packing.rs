//! Turns the run-time values inside an argument into the parameters of an IR function.
//!
//! What is left is the same for all calls that can share that function.

use std::rc::Rc;

use ladera_ir::{Builder, Type, Value, Var};
use rustc_hash::FxHashMap;

use crate::closures::Closure;
use crate::emitter::{Emitter, Routine};
use crate::form::{Length, Scope, TypeArg};
use crate::value::{List, Part, Val};
use crate::views::{Axis, View};

/// A constant size up to this gets code of its own, in which its arrays can live in registers.
const LARGEST_SPECIALISED: i32 = 16;

/// The parameters of a function, whose variables are numbered by position.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Params {
    pub(crate) types: Vec<Type>,
    naturals: Vec<Var>,
    dense: Vec<Var>,
}

impl Params {
    pub(crate) fn vars(&self) -> Vec<Var> {
        (0..self.types.len() as u32).map(Var).collect()
    }

    /// The state in which such a function starts.
    pub(crate) fn routine(&self) -> Routine {
        let mut builder = Builder::default();
        self.types.iter().for_each(|ty| _ = builder.var(ty.clone()));
        Routine {
            builder,
            naturals: self.naturals.iter().copied().map(Value::Var).collect(),
            dense: self.dense.clone(),
            ..Routine::default()
        }
    }
}

pub(crate) struct Packer<'a, 'db> {
    out: &'a mut Emitter<'db>,
    pub(crate) params: Params,
    pub(crate) args: Vec<Value>,
    /// Equal sizes share a parameter, so the callee knows that they are equal.
    sizes: FxHashMap<Value, Value>,
}

impl<'a, 'db> Packer<'a, 'db> {
    pub(crate) fn new(out: &'a mut Emitter<'db>) -> Self {
        Packer {
            out,
            params: Params::default(),
            args: Vec::new(),
            sizes: FxHashMap::default(),
        }
    }

    fn param(&mut self, arg: Value) -> Value {
        self.params.types.push(self.out.builder.ty(arg));
        self.args.push(arg);
        Var(self.args.len() as u32 - 1).into()
    }

    fn size(&mut self, size: Value) -> Value {
        if size
            .int()
            .is_some_and(|size| (0..=LARGEST_SPECIALISED).contains(&size))
        {
            return size;
        }
        let param = self
            .sizes
            .get(&size)
            .copied()
            .unwrap_or_else(|| self.param(size));
        self.sizes.insert(size, param);
        param
    }

    fn length(&mut self, length: Value) -> Value {
        let param = self.size(length);
        let is_new = |var: &Var| !self.params.naturals.contains(var);
        let natural = param.var().filter(is_new);
        self.params.naturals.extend(natural);
        param
    }

    pub(crate) fn val(&mut self, val: &Val) -> Val {
        val.map(|part| match part {
            Part::Scalar(value) => Part::Scalar(self.param(*value)),
            Part::View(view) => Part::View(self.view(view)),
            Part::List(list) => Part::List(Rc::new(List {
                length: self.param(list.length),
                items: self.val(&list.items),
            })),
            Part::Function(closure) => Part::Function(Rc::new(Closure {
                scope: self.scope(&closure.scope),
                held: self.val(&closure.held),
                ..(**closure).clone()
            })),
            Part::Missing => Part::Missing,
        })
    }

    /// The numbers in the room for a result only show their types.
    pub(crate) fn room(&mut self, room: &Val) -> Val {
        room.map(|part| match part {
            Part::View(view) => Part::View(self.view(view)),
            _ => Part::Scalar(
                self.out
                    .element_type(part)
                    .expect("a result is data")
                    .zero()
                    .into(),
            ),
        })
    }

    fn scope(&mut self, scope: &Scope) -> Scope {
        let type_arg = |arg: &TypeArg| TypeArg {
            ty: arg.ty.clone(),
            form: arg
                .form
                .map_lengths(|it| it.known().map_or(it, |it| Length::Known(self.length(it)))),
        };
        Scope {
            type_args: scope.type_args.iter().map(type_arg).collect(),
            sizes: scope
                .sizes
                .iter()
                .map(|(atom, size)| (atom.clone(), self.size(*size)))
                .collect(),
        }
    }

    fn view(&mut self, view: &View) -> View {
        let (buffer, ty) = (self.out.buffer(view), self.out.buffer_type(view));
        let root = self.param(buffer);
        let is_dense = view.is_dense || view.extents.is_none() && ty.cells().is_some();
        self.params
            .dense
            .extend(root.var().filter(|_| is_dense && ty.cells().is_none()));
        let axis = |(position, axis): (usize, &Axis)| match *axis {
            Axis::At(index) => Axis::At(self.param(index)),
            Axis::Whole(length) => Axis::Whole(match ty.axes().get(position) {
                Some(&Some(fixed)) if !length.is_some_and(|it| self.sizes.contains_key(&it)) => {
                    Some((fixed as i32).into())
                }
                _ => length.map(|length| self.length(length)),
            }),
            Axis::Span { start, length } => Axis::Span {
                start: self.param(start),
                length: self.length(length),
            },
        };
        View {
            root,
            axes: view.inner_axes().iter().enumerate().map(axis).collect(),
            extents: view
                .extents
                .as_ref()
                .map(|all| all.iter().map(|&it| self.length(it)).collect()),
            is_dense,
        }
    }
}
