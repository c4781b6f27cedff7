//! Inference of one item's body. It fills side tables, and carries on after an error.
//!
//! A local has the widest type assigned to it, and a lambda's parameters follow from its use. Either
//! may show only after the first read, so the body is inferred again until a round learns nothing.

mod access;
mod arguments;
mod builtins;
mod calls;
mod coercion;
mod derivatives;
mod exprs;
mod instances;
mod loops;
mod names;
mod nested;
mod operators;
mod sizes;
mod stmts;
mod tables;
mod variables;

use std::sync::Arc;

use ladera_hir::{
    Body, Code, Db, Decl, Diagnostic, Dialect, ExprId, File, Item, Kind, LocalId, TextRange,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub use names::find_callee;
pub(crate) use operators::fold;
pub use tables::{Callee, Conversion, Inference, Meaning, Method, Plan, Site};

use crate::interface::header;
use crate::recursion::may_infer_in_circle;
use crate::resolve::Resolve;
use crate::unify::Table;
use crate::{Atom, Generic, Signature, Size, Ty, generics};

/// Infers the body of a function or a constant, or the defaults of a class. Other items have none.
#[salsa::tracked]
pub fn infer(db: &dyn Db, item: Item) -> Inference {
    run(db, item)
}

/// Through [`infer`] only where that is safe: only interfaces can form a cycle of queries.
pub(crate) fn infer_result(db: &dyn Db, item: Item) -> Ty {
    match may_infer_in_circle(db, item.file(db)) {
        true => run(db, item).result,
        false => infer(db, item).result.clone(),
    }
}

/// Each round takes as long as the first, so their number has a limit.
const MAX_ROUNDS: u32 = 100;

/// What earlier rounds have learnt.
#[derive(Default)]
struct Lessons {
    /// The least that a variable's type is.
    floors: FxHashMap<LocalId, Ty>,
    /// Variables that a call writes.
    written: FxHashSet<LocalId>,
    /// The least that an argument counts as, when it chooses a type parameter.
    seeds: FxHashMap<ExprId, Ty>,
    has_news: bool,
    /// The variable whose type has grown last.
    latest: Option<LocalId>,
}

fn run(db: &dyn Db, item: Item) -> Inference {
    let (file, body, mut lessons) = (item.file(db), item.body(db), Lessons::default());
    let (is_full, signature) = (
        file.dialect(db) == Dialect::Full,
        &header(db, item).signature,
    );
    let (generics, assignments) = (generics(db, item), variables::count_assignments(body));
    for round in 1.. {
        let mut context = Context {
            db,
            item,
            file,
            body,
            is_full,
            signature,
            generics: &generics,
            assignments: &assignments,
            lessons: &mut lessons,
            result: Inference::new(body),
            table: Table::default(),
            function: nested::Function::default(),
            is_typed: vec![false; body.locals().len()],
            borrowed: FxHashSet::default(),
            sizes: FxHashMap::default(),
            instances: Vec::new(),
            holes: Vec::new(),
            equations: Vec::new(),
            spines: Vec::with_capacity(16),
            allows_out_calls: false,
            lambda_params: FxHashMap::default(),
            expected: FxHashMap::default(),
        };
        context.item();
        context.learn();
        let has_news = std::mem::take(&mut context.lessons.has_news);
        if has_news && round == MAX_ROUNDS {
            context.give_up();
        }
        if !has_news || round == MAX_ROUNDS {
            return context.finish();
        }
    }
    unreachable!("the last round returns")
}

struct Context<'db> {
    db: &'db dyn Db,
    item: Item,
    file: File,
    body: &'db Body,
    /// Also true in a classic file, inside a construct that it has refused.
    is_full: bool,
    signature: &'db Signature,
    generics: &'db [Arc<Generic>],
    /// How many statements set each variable, or a part of it. A loop counts as many.
    assignments: &'db [u32],
    lessons: &'db mut Lessons,
    result: Inference,
    table: Table,
    /// The innermost function.
    function: nested::Function,
    is_typed: Vec<bool>,
    /// The variables of loops over arrays.
    borrowed: FxHashSet<LocalId>,
    /// What the int variables that have been asked about are, as sizes.
    sizes: FxHashMap<LocalId, Size>,
    instances: Vec<instances::Instance>,
    holes: Vec<(TextRange, Ty)>,
    /// The sizes that could not be compared yet: where, what was found and what was wanted.
    equations: Vec<(TextRange, Size, Size)>,
    /// The chains being inferred, one after another.
    spines: Vec<ExprId>,
    allows_out_calls: bool,
    /// The parameters that have no annotation, by their ranges.
    lambda_params: FxHashMap<TextRange, LocalId>,
    /// The instances of generic classes that calls are to give.
    expected: FxHashMap<ExprId, crate::Struct>,
}

impl Context<'_> {
    fn item(&mut self) {
        let (body, signature) = (self.body, self.signature);
        let (mut defaults, decl) = (signature, self.item.decl(self.db));
        let is_inferred = decl.is_inferred();
        for (position, param) in signature.params.iter().enumerate() {
            self.set_type(LocalId::param(position), param.ty.clone());
        }
        let (written, name) = match decl {
            Decl::Function(decl) if is_inferred => (decl.result.clone(), &decl.ident),
            Decl::Function(decl) => {
                self.function.result = Some(signature.result.clone());
                self.function.written = decl.result.as_ref().map(|written| written.range);
                (None, &decl.ident)
            }
            Decl::Constant(decl) => (decl.ty.clone(), &decl.ident),
            Decl::Class(decl) => {
                defaults = crate::constructor(self.db, self.item);
                (None, &decl.ident)
            }
            _ => return,
        };
        self.defaults(body.defaults(), &defaults.params);
        self.function.name = Some(name.clone());
        self.annotate_result(written.as_ref());
        if !self.is_full {
            self.declare_classic_locals();
        }
        self.block(body.top());
        self.result.result = match is_inferred {
            true => self.inferred_result(),
            false => signature.result.clone(),
        };
        if let (Decl::Constant(decl), Ty::Void) = (decl, &self.result.result) {
            let error = Diagnostic::new(
                Code::AssignTypeMismatch,
                decl.ident.range,
                "this constant is given no value",
            );
            self.result.result = self.fail(error);
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.result.diagnostics.push(diagnostic);
    }

    fn error_at(&self, code: Code, expr: ExprId, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, self.body.expr_range(expr), message)
    }

    /// Reports an error, and gives the type of what has one.
    fn fail(&mut self, diagnostic: Diagnostic) -> Ty {
        self.report(diagnostic);
        Ty::Error
    }

    fn dialect(&self) -> Dialect {
        if self.is_full {
            Dialect::Full
        } else {
            Dialect::Classic
        }
    }

    /// Whether this is part of a construct that a classic file has refused.
    fn is_refused(&self) -> bool {
        self.is_full && self.file.dialect(self.db) == Dialect::Classic
    }

    /// Infers a construct of the full dialect. In a classic file it has its error, so only wrong names add any.
    fn extended<T>(&mut self, infer: impl FnOnce(&mut Self) -> T) -> T {
        let (was_full, before) = (
            std::mem::replace(&mut self.is_full, true),
            self.result.diagnostics.len(),
        );
        let result = infer(self);
        self.is_full = was_full;
        if !was_full {
            self.keep_wrong_names(before);
        }
        result
    }

    fn keep_wrong_names(&mut self, first: usize) {
        let mut new = self.result.diagnostics.split_off(first);
        new.retain(|it| {
            matches!(
                it.code,
                Code::UndeclaredVariable
                    | Code::CallIdNotFound
                    | Code::StructMemberNotFound
                    | Code::StructAccessTypeMismatch
            )
        });
        self.result.diagnostics.extend(new);
    }

    /// The type of an expression that is done, as far as it is known.
    fn type_of(&mut self, expr: ExprId) -> Ty {
        self.table.resolve(self.result.ty(expr))
    }

    /// A type as a sentence's object.
    fn describe(&mut self, ty: &Ty) -> String {
        match self.table.named(ty) {
            Ty::Void => "no value".into(),
            ty => format!("`{}`", ty.display_in(self.db, self.dialect())),
        }
    }

    /// Reports that the types have not settled, in place of the errors that follow from that.
    fn give_up(&mut self) {
        let ident = self
            .lessons
            .latest
            .map(|local| &self.body[local].ident)
            .or(self.function.name.as_ref());
        let message = format!("this type depends on a chain of more than {MAX_ROUNDS} later uses");
        let error = Diagnostic::new(
            Code::LimitExceeded,
            ident.map(|ident| ident.range).unwrap_or_default(),
            message,
        );
        self.result.diagnostics =
            vec![error.help("annotate it, or some of the variables that it comes from")];
    }

    /// Checks what had to wait, and leaves no variable in the tables.
    fn finish(mut self) -> Inference {
        let is_data = |ty: &Ty| ty.all(&mut |part| !matches!(part, Ty::Function(_)));
        if matches!(self.item.decl(self.db), Decl::Constant(_)) && is_data(&self.result.result) {
            let (kind, name) = (Kind::Real, "Precision".into());
            let precision = Ty::Param(
                Generic {
                    index: 0,
                    kind,
                    name,
                }
                .into(),
            );
            self.default_reals(&self.result.result.clone(), &precision);
        }
        let before = self.result.diagnostics.len();
        self.check_postponed();
        if !self.is_full {
            self.keep_wrong_names(before);
        }
        let Context {
            mut table,
            mut result,
            ..
        } = self;
        if !table.is_empty() {
            let mut default = |var: crate::Var| match var.kind {
                Kind::Real => Some(Ty::Float),
                Kind::Size => Some(Ty::Size(Size::Unknown)),
                _ => Some(Ty::Error),
            };
            for ty in result
                .types_mut()
                .filter(|ty| ty.has(|atom| matches!(atom, Atom::Var(_))))
            {
                *ty = table.resolve_with(ty, &mut default);
            }
        }
        result
    }

    /// Gives the literals in `ty` that still await a precision this one.
    fn default_reals(&mut self, ty: &Ty, precision: &Ty) {
        self.table.resolve(ty).rewrite(&mut |atom| {
            if let Atom::Var(
                var @ crate::Var {
                    kind: Kind::Real, ..
                },
            ) = atom
            {
                self.table.set(*var, precision.clone());
            }
            None
        });
    }
}

impl<'db> Resolve<'db> for Context<'db> {
    fn place(&self) -> (&'db dyn Db, File) {
        (self.db, self.file)
    }

    fn generics(&self) -> &[Arc<Generic>] {
        self.generics
    }

    fn params(&self) -> &[crate::Param] {
        &self.signature.params
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
    }

    fn hole(&mut self, kind: Kind, range: TextRange) -> Ty {
        let ty = self.table.fresh(kind);
        self.holes.push((range, ty.clone()));
        ty
    }

    fn value(&mut self, expr: ExprId) -> Size {
        self.size_argument(expr)
    }
}
