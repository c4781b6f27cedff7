//! What a caller does with its arguments: it finds the sizes and the defaults, converts, and protects values.

use std::rc::Rc;

use ladera_hir::Direction;
use ladera_ir::{Operator, Value};
use ladera_typeck::{Atom, Callee, Param};

use crate::closures::{Closure, Code};
use crate::emitter::Emitter;
use crate::form::{Element, Form, Length, Scope};
use crate::frame::Frame;
use crate::survey::atoms;
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

/// A function that knows all its sizes, and an argument for each parameter. A kernel has one more:
/// its number of work items, or a record with the number of one.
pub(crate) struct Call {
    pub(crate) closure: Rc<Closure>,
    pub(crate) args: Vec<Val>,
}

impl Call {
    pub(crate) fn params(&self) -> impl Iterator<Item = (&Param, &Val)> {
        self.closure.signature.params.iter().zip(&self.args)
    }

    pub(crate) fn views(&self, is_wanted: impl Fn(&Param) -> bool) -> Vec<&View> {
        let wanted = self.params().filter(|(param, _)| is_wanted(param));
        wanted.flat_map(|(_, arg)| arg.views()).collect()
    }

    pub(crate) fn to_val(&self) -> Val {
        Tree::record([self.closure.clone().into(), Tree::record(self.args.clone())])
    }

    pub(crate) fn from_val(val: &Val) -> Call {
        Call {
            closure: val.parts()[0].closure().clone(),
            args: val.parts()[1].parts().to_vec(),
        }
    }
}

impl Emitter<'_> {
    /// Finds what the sizes of a function are in this call, and its defaults. It writes no memory of the caller.
    pub(crate) fn bind(&mut self, closure: &Rc<Closure>, mut args: Vec<Val>) -> Call {
        if let Code::Bound = closure.code {
            args.insert(0, closure.held.parts()[1].clone());
            return self.bind(closure.held.parts()[0].closure(), args);
        }
        let params = &closure.signature.params;
        args.resize(args.len().max(params.len()), Val::MISSING);
        let mut scope = closure.scope.clone();
        self.fill_holes(&mut scope, params, &args);
        for (position, arg) in args
            .iter_mut()
            .enumerate()
            .filter(|(_, arg)| arg.is_missing())
        {
            *arg = self.default(closure, &scope, position);
        }
        if params.iter().any(|param| param.as_size.is_some()) {
            let named: Vec<Atom> = closure.signature.types().flat_map(atoms).collect();
            for (param, arg) in params
                .iter()
                .zip(&args)
                .filter(|(_, arg)| !arg.is_missing())
            {
                if let Some(atom) = param.as_size.as_ref().filter(|atom| named.contains(atom)) {
                    let size = self.read(arg.leaf());
                    scope
                        .sizes
                        .push((atom.clone(), self.cast(size, ladera_ir::ScalarType::I32)));
                }
            }
        }
        let closure = match scope == closure.scope {
            true => closure.clone(),
            false => Rc::new(Closure {
                scope,
                ..(**closure).clone()
            }),
        };
        Call { closure, args }
    }

    /// Reads from the arguments the lengths that the checker left to run time.
    fn fill_holes(&mut self, scope: &mut Scope, params: &[Param], args: &[Val]) {
        let mut found: Vec<Option<Value>> = Vec::new();
        for arg in &mut scope.type_args {
            arg.form = arg.form.map_lengths(|length| match length {
                Length::Known(_) => length,
                _ => {
                    found.push(None);
                    Length::Hole(found.len() - 1)
                }
            });
        }
        let given = params
            .iter()
            .zip(args)
            .filter(|(_, arg)| !found.is_empty() && !arg.is_missing());
        for (param, arg) in Vec::from_iter(given) {
            let (form, arg) = (self.form(&param.ty, scope), self.as_array(arg));
            let form = match form.first_leaf().map(|shape| &shape.element) {
                Some(Element::List(items)) => items,
                _ => &form,
            };
            for (shape, part) in form.pairs(&arg) {
                for (axis, &length) in shape.lengths.iter().enumerate() {
                    if let (Length::Hole(hole), Some(view)) = (length, part.view()) {
                        found[hole].get_or_insert_with(|| self.known_length(view, axis));
                    }
                }
            }
        }
        for arg in &mut scope.type_args {
            arg.form = arg.form.map_lengths(|length| match length {
                Length::Hole(hole) => found[hole].map_or(Length::Unknown, Length::Known),
                _ => length,
            });
        }
    }

    /// A derivative leaves it to the function that it is of.
    pub(crate) fn default(&mut self, closure: &Closure, scope: &Scope, position: usize) -> Val {
        match closure.code {
            Code::Named(Callee::Function(item) | Callee::Class(item)) => {
                let Some(&Some(default)) = item.body(self.db).defaults().get(position) else {
                    return Val::MISSING;
                };
                self.inlined(|this| Frame::new(this, item, scope.clone()).value(default))
            }
            Code::Nested(..) => closure.held.parts()[1].parts()[position].clone(),
            _ => Val::MISSING,
        }
    }

    /// Makes the arguments fit their parameters.
    pub(crate) fn pass(&mut self, Call { closure, mut args }: Call) -> Call {
        let (signature, scope) = (&closure.signature, &closure.scope);
        for constraint in &signature.constraints {
            if let Some(slack) = self.size(constraint, scope) {
                let holds = self.math(Operator::Le, &[0.into(), slack]);
                let text = format!(
                    "`{}` needs `{}`",
                    self.name_of(&closure),
                    constraint.as_constraint()
                );
                self.require(holds, &text, &[]);
            }
        }
        for (param, arg) in signature
            .params
            .iter()
            .zip(&mut args)
            .filter(|(_, arg)| !arg.is_missing())
        {
            let form = self.form(&param.ty, scope);
            *arg = match param.direction {
                Direction::In => self.convert(arg, &form),
                _ => self.fitted_place(arg, &form),
            };
        }
        if let Some(work) = args.get_mut(signature.params.len()) {
            *work = work.map(|part| {
                let work = self.read(part);
                Part::Scalar(self.cast(work, ladera_ir::ScalarType::I32))
            });
        }
        self.protect(Call { closure, args })
    }

    fn fitted_place(&mut self, place: &Val, form: &Form) -> Val {
        form.map_with(place, |shape, part| match part {
            Part::View(view) => Part::View(self.fitted(view, shape)),
            _ => part.clone(),
        })
    }

    /// Copies the values that the call itself may write. An array that is written `In[...]` is no value.
    fn protect(&mut self, call: Call) -> Call {
        let is_classic = self.is_classic;
        let written = call
            .views(|param| param.direction != Direction::In || is_classic && !param.is_by_value());
        if written.is_empty() {
            return call;
        }
        let is_changed =
            |out: &Self, view: &View| written.iter().any(|target| out.clobbers(target, view));
        let mut args = call.args.clone();
        for ((param, arg), protected) in call.params().zip(&mut args) {
            if param.direction == Direction::In {
                *protected = self.detach(arg, &|out, view| match is_own_copy(param, view) {
                    true => written.iter().any(|target| out.may_overlap(target, view)),
                    false => !param.is_reference && is_changed(out, view),
                });
            }
        }
        let closure = self
            .detach(&call.closure.clone().into(), &is_changed)
            .closure()
            .clone();
        Call { closure, args }
    }
}

/// Whether it is a fixed-size array in a struct that is passed by value, which nothing changes during the call.
pub(crate) fn is_own_copy(param: &Param, view: &View) -> bool {
    param.is_by_value() && view.extents.is_none() && view.cells().is_some()
}
