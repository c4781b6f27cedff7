//! Functions as values. Each exists only at compile time, with the run-time values that it holds.

use std::rc::Rc;
use std::sync::Arc;

use ladera_hir::{Decl, Item, NestedId, TextRange};
use ladera_typeck::{Callee, Derivation, Form, Signature, derivative_operand, signature};

use crate::emitter::Emitter;
use crate::form::{Scope, TypeArg};
use crate::frame::Frame;
use crate::tree::Tree;
use crate::value::{Part, Val};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Closure {
    pub(crate) code: Code,
    pub(crate) signature: Arc<Signature>,
    /// For the types of `signature`, and of the code.
    pub(crate) scope: Scope,
    pub(crate) held: Val,
    /// How many leaves it holds, with those of the closures among them.
    pub(crate) weight: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Code {
    Named(Callee),
    /// Holds its captures, and its defaults.
    Nested(Item, NestedId),
    /// Holds a method, and its object.
    Bound,
    /// Holds the function that it is a derivative of.
    Derived(Rc<Derived>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Derived {
    pub(crate) derivation: Derivation,
    /// The type that the function has where the derivative is taken.
    pub(crate) of: Arc<Signature>,
    pub(crate) site: Option<(Item, TextRange)>,
}

impl Closure {
    /// With `args` for the next of its type parameters. A gradient reads the lengths that it adds from its arguments.
    pub(crate) fn instantiated(self: &Rc<Self>, args: &[TypeArg]) -> Rc<Closure> {
        let open = self
            .signature
            .generics
            .len()
            .saturating_sub(self.scope.type_args.len());
        let args = &args[..args.len().min(open)];
        if args.is_empty() || self.code == Code::Bound {
            return self.clone();
        }
        let mut instance = (**self).clone();
        instance.scope.type_args.extend_from_slice(args);
        if let Code::Derived(_) = self.code {
            instance.held = self.held.closure().instantiated(args).into();
        }
        Rc::new(instance)
    }

    pub(crate) fn derived(&self) -> Option<&Derived> {
        match &self.code {
            Code::Derived(derived) => Some(derived),
            _ => None,
        }
    }

    /// The item whose text it comes from.
    pub(crate) fn item(&self) -> Option<Item> {
        match self.code {
            Code::Named(Callee::Function(item)) | Code::Nested(item, _) => Some(item),
            _ => None,
        }
    }
}

impl Emitter<'_> {
    pub(crate) fn closure(
        &self,
        code: Code,
        signature: Arc<Signature>,
        scope: Scope,
        held: Val,
    ) -> Rc<Closure> {
        let weight = |part: &&Part| match part {
            Part::Function(inner) => 1 + inner.weight,
            _ => 1,
        };
        let weight = held.leaves().iter().map(weight).sum();
        self.limit_leaves(weight);
        Rc::new(Closure {
            code,
            signature,
            scope,
            held,
            weight,
        })
    }

    /// A `def`, a constructor or a built-in function; or a function that gives a constant.
    pub(crate) fn plain(&self, callee: Callee) -> Rc<Closure> {
        let signature = callee.signature(self.db, self.files[0].dialect(self.db));
        self.closure(
            Code::Named(callee),
            signature.clone(),
            Scope::default(),
            Tree::nothing(),
        )
    }

    /// What the name of a function, a derivative or a constant that is a function means.
    pub(crate) fn function_value(&mut self, item: Item) -> Rc<Closure> {
        let db = self.db;
        match (item.decl(db), derivative_operand(db, item)) {
            (Decl::Derivative(decl), Some(operand)) => self.inlined(|this| {
                let (of, operand) = (signature(db, operand), this.function_value(operand));
                let derivation = Derivation::new(db, Form::Plain(decl.mode), of);
                this.point_at(item, decl.ident.range);
                this.derived(
                    &operand,
                    &Arc::new(of.clone()),
                    derivation,
                    Scope::default(),
                )
            }),
            (Decl::Constant(_), _) => self.inlined(|this| {
                let mut frame = Frame::new(this, item, Scope::default());
                frame.result_form = crate::form::Form::of(crate::form::Element::Function, []);
                frame.function_block(item.body(db).top()).closure().clone()
            }),
            _ => self.plain(Callee::Function(item)),
        }
    }

    /// `scope` is that of `of`, unless that has type parameters of its own.
    pub(crate) fn derived(
        &self,
        operand: &Rc<Closure>,
        of: &Arc<Signature>,
        derivation: Derivation,
        scope: Scope,
    ) -> Rc<Closure> {
        let scope = if of.generics.is_empty() {
            scope
        } else {
            Scope::default()
        };
        let (signature, of, site) = (derivation.signature(of).into(), of.clone(), self.blamed);
        let code = Code::Derived(
            Derived {
                derivation,
                of,
                site,
            }
            .into(),
        );
        self.closure(code, signature, scope, operand.clone().into())
    }

    /// What the IR calls its code.
    pub(crate) fn name_of(&self, closure: &Closure) -> String {
        match &closure.code {
            Code::Named(callee) => callee.name(self.db).into(),
            &Code::Nested(item, id) => format!(
                "{}.{}",
                item.name(self.db),
                item.body(self.db)[id].ident.name
            ),
            Code::Bound => self.name_of(closure.held.parts()[0].closure()),
            Code::Derived(derived) => match derived.site {
                Some((item, _)) if !matches!(item.decl(self.db), Decl::Function(_)) => {
                    item.name(self.db).into()
                }
                _ => format!("d_{}", self.name_of(closure.held.closure())),
            },
        }
    }
}
