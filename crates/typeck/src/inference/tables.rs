//! What inference found out about a body.

use std::sync::Arc;

use ladera_hir::{Body, Db, Diagnostic, Dialect, ExprId, File, Item, LocalId, StmtId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Derivation, Intrinsic, Signature, Ty, constructor};

/// What classic loma does to a number before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    IntToFloat,
    /// Towards zero.
    FloatToInt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Intrinsic(Intrinsic),
    /// A function, a derivative or a constant.
    Function(Item),
    /// The constructor of a class.
    Class(Item),
}

impl Callee {
    pub fn name(self, db: &dyn Db) -> &str {
        match self {
            Callee::Intrinsic(intrinsic) => intrinsic.name(),
            Callee::Function(item) | Callee::Class(item) => item.name(db),
        }
    }

    /// As a file of `dialect` sees it.
    pub fn signature(self, db: &dyn Db, dialect: Dialect) -> &Arc<Signature> {
        match self {
            Callee::Intrinsic(intrinsic) => intrinsic.signature(dialect),
            Callee::Function(item) => &crate::interface::interface(db, item).signature,
            Callee::Class(class) => constructor(db, class),
        }
    }
}

/// What an expression is, besides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    None,
    /// A name or `module.name`; the same with type arguments; or a call of one of those.
    Callee(Callee),
    Module(File),
    /// A field of a struct, or a part of a tuple.
    Field(u32),
    /// `.x`, `.y`, `.z` or `.w`
    Component(u32),
    /// Int arithmetic on literals, or a constant index.
    Constant(i32),
    /// A float made of comparisons and ints by `+`, `-` and `*`, which C would hold as an int.
    Truth,
}

/// How a call differs from passing each argument to the parameter in its position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Plan {
    /// For each parameter, and then a kernel's `work`, the position of its argument if it has one.
    Named(Vec<Option<usize>>),
    /// A function of numbers is applied to each element.
    Mapped,
    /// `min` or `max` of an iterable, or of more than two numbers.
    Fold,
    Derive(Derivation),
    /// On the list whose field is called.
    Append,
    Pop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Expr(ExprId),
    /// The operator of `+=` or its kin.
    Update(StmtId),
}

impl Site {
    pub(crate) fn range(self, body: &Body) -> ladera_hir::TextRange {
        match self {
            Site::Expr(expr) => body.expr_range(expr),
            Site::Update(stmt) => body.stmt_range(stmt),
        }
    }
}

/// The function behind `value.method`, an operator, or a call or an index of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    pub item: Item,
    pub type_args: Vec<Ty>,
    /// Whether it takes the right operand first.
    pub is_reflected: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Typed {
    pub(super) ty: Ty,
    pub(super) meaning: Meaning,
    pub(super) conversion: Option<Conversion>,
}

/// The types in one body.
///
/// A value is converted to the type of the place that it goes to, and an operand of arithmetic to that
/// of the result. An argument that is written is never converted.
///
/// In classic loma an assignment never has a fixed-size array as its target. If the target is or holds
/// an array without a length, then it is a whole array parameter, or an `In` parameter or a field of one
/// reached without indexing, and the assignment rebinds it for the rest of this call.
#[derive(Debug, PartialEq, Eq)]
pub struct Inference {
    pub(super) exprs: Vec<Typed>,
    pub(super) locals: Vec<Ty>,
    pub(super) result: Ty,
    pub(super) type_args: FxHashMap<ExprId, Vec<Ty>>,
    pub(super) methods: FxHashMap<Site, Method>,
    pub(super) plans: FxHashMap<ExprId, Plan>,
    pub(super) written: Vec<(ExprId, ExprId)>,
    pub(super) literals: FxHashSet<LocalId>,
    /// The `for` loops that make at least one trip.
    pub(crate) never_empty: FxHashSet<StmtId>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Inference {
    pub(super) fn new(body: &Body) -> Self {
        let unknown = Typed {
            ty: Ty::Error,
            meaning: Meaning::None,
            conversion: None,
        };
        Inference {
            exprs: vec![unknown; body.exprs().len()],
            locals: vec![Ty::Error; body.locals().len()],
            result: Ty::Error,
            type_args: FxHashMap::default(),
            methods: FxHashMap::default(),
            plans: FxHashMap::default(),
            written: Vec::new(),
            literals: FxHashSet::default(),
            never_empty: FxHashSet::default(),
            diagnostics: Vec::new(),
        }
    }

    pub(super) fn types_mut(&mut self) -> impl Iterator<Item = &mut Ty> {
        let methods = self
            .methods
            .values_mut()
            .map(|method| &mut method.type_args);
        (self.exprs.iter_mut().map(|typed| &mut typed.ty))
            .chain(&mut self.locals)
            .chain([&mut self.result])
            .chain(self.type_args.values_mut().chain(methods).flatten())
    }

    /// The type before any conversion. That of a generic function has its type arguments filled in
    /// where it is called or passed.
    pub fn ty(&self, expr: ExprId) -> &Ty {
        &self.exprs[expr.index()].ty
    }

    pub fn meaning(&self, expr: ExprId) -> Meaning {
        self.exprs[expr.index()].meaning
    }

    pub fn conversion(&self, expr: ExprId) -> Option<Conversion> {
        self.exprs[expr.index()].conversion
    }

    pub fn local_ty(&self, local: LocalId) -> &Ty {
        &self.locals[local.index()]
    }

    /// What an `Expr::Call` calls by name, or what a name means.
    pub fn callee(&self, expr: ExprId) -> Option<Callee> {
        match self.meaning(expr) {
            Meaning::Callee(callee) => Some(callee),
            _ => None,
        }
    }

    /// Which of [`Struct::fields`](crate::Struct::fields) an `Expr::Field` names.
    pub fn field_number(&self, field: ExprId) -> Option<usize> {
        match self.meaning(field) {
            Meaning::Field(number) => Some(number as usize),
            _ => None,
        }
    }

    /// The arguments that a generic function or constant gets here, for the first of its open parameters.
    pub fn type_args(&self, expr: ExprId) -> &[Ty] {
        self.type_args.get(&expr).map_or(&[], Vec::as_slice)
    }

    pub fn method(&self, site: Site) -> Option<&Method> {
        self.methods.get(&site)
    }

    pub fn plan(&self, call: ExprId) -> Option<&Plan> {
        self.plans.get(&call)
    }

    /// Whether it asks for a derivative.
    pub(crate) fn derives(&self) -> bool {
        (self.plans.values()).any(|plan| matches!(plan, Plan::Derive(_)))
    }

    pub(crate) fn has_type_args(&self) -> bool {
        !self.type_args.is_empty() || self.methods.values().any(|it| !it.type_args.is_empty())
    }

    /// For each parameter of `call`, its argument among `args` if it has one.
    pub(crate) fn arguments(
        &self,
        call: ExprId,
        args: &[ExprId],
    ) -> impl Iterator<Item = Option<ExprId>> {
        let (order, in_order) = match self.plan(call) {
            Some(Plan::Named(order)) => (&order[..], &[][..]),
            _ => (&[][..], args),
        };
        let named = order.iter().map(|position| Some(args[(*position)?]));
        named.chain(in_order.iter().copied().map(Some))
    }

    /// The places that calls may write, each with its call.
    pub fn written_arguments(&self) -> &[(ExprId, ExprId)] {
        &self.written
    }

    /// Whether a variable only names a float literal, and so has the precision of each use.
    pub fn is_literal(&self, local: LocalId) -> bool {
        self.literals.contains(&local)
    }

    /// The items that it calls or uses as values, each with the expression that does, if one does.
    pub(crate) fn uses(&self, body: &Body) -> Vec<(Item, Site)> {
        let named = body
            .exprs()
            .filter_map(|(id, expr)| match (self.callee(id)?, expr) {
                (_, ladera_hir::Expr::Call { .. }) | (Callee::Intrinsic(_), _) => None,
                (Callee::Function(item) | Callee::Class(item), _) => Some((item, Site::Expr(id))),
            });
        named
            .chain(
                self.methods
                    .iter()
                    .map(|(&site, method)| (method.item, site)),
            )
            .collect()
    }

    /// The value of int arithmetic on literals.
    pub fn constant(&self, expr: ExprId) -> Option<i32> {
        match self.meaning(expr) {
            Meaning::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the value is an int, or a float that comparisons made.
    pub(crate) fn is_whole(&self, expr: ExprId) -> bool {
        self.ty(expr).is_whole() || self.meaning(expr) == Meaning::Truth
    }
}
