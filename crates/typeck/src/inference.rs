//! Inference of one function's body. It fills side tables, and carries on after an error.

mod calls;
mod exprs;
mod stmts;

use ladera_hir::{Body, Code, Db, Diagnostic, ExprId, File, Help, Item, LocalId, TextRange};

pub(crate) use exprs::fold;

use crate::recursion::hides_user_function;
use crate::{Intrinsic, Signature, Ty, find_function, signature};

/// What happens to an expression's value before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    IntToFloat,
    /// Towards zero.
    FloatToInt,
    /// Float to int, for an index that is made of comparisons and so is a whole number already.
    TruthToIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Intrinsic(Intrinsic),
    /// A function or a derivative.
    Function(Item),
}

/// What a call of `name` in `file` means.
pub fn find_callee(db: &dyn Db, file: File, name: &str) -> Option<Callee> {
    let defined = (!hides_user_function(name)).then(|| find_function(db, file, name));
    let defined = defined.flatten().map(Callee::Function);
    defined.or_else(|| Intrinsic::named(name).map(Callee::Intrinsic))
}

impl Callee {
    pub fn name(self, db: &dyn Db) -> &str {
        match self {
            Callee::Intrinsic(intrinsic) => intrinsic.name(),
            Callee::Function(item) => item.name(db),
        }
    }

    pub fn signature(self, db: &dyn Db) -> &Signature {
        match self {
            Callee::Intrinsic(intrinsic) => intrinsic.signature(),
            Callee::Function(item) => signature(db, item),
        }
    }
}

/// What inference found out about an expression, besides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fact {
    None,
    Callee(Callee),
    Field(u32),
    Constant(i32),
    /// A float made of comparisons and ints by `+`, `-` and `*`, which C would hold as an int.
    Truth,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Typed {
    ty: Ty,
    fact: Fact,
    conversion: Option<Conversion>,
}

/// The types in one body.
///
/// Both operands of a binary operator, once converted, have the operator's own type: a comparison
/// of floats is a float. A call may pass `Out` arguments even inside an expression, where the course
/// compiler allows it. An `Out` argument is never converted, and is a variable or a part of one,
/// except that an array may also be a part of a call's result.
///
/// An assignment never has a fixed-size array as its target. If the target is or holds an array
/// without a length, then it is a whole array parameter, or an `In` parameter or a field of one
/// reached without indexing, and the assignment rebinds it for the rest of this call.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Inference {
    exprs: Vec<Typed>,
    locals: Vec<Ty>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Inference {
    /// The type before any conversion.
    pub fn ty(&self, expr: ExprId) -> &Ty {
        &self.exprs[expr.index()].ty
    }

    pub fn conversion(&self, expr: ExprId) -> Option<Conversion> {
        self.exprs[expr.index()].conversion
    }

    pub fn local_ty(&self, local: LocalId) -> &Ty {
        &self.locals[local.index()]
    }

    /// What an `Expr::Call` calls.
    pub fn callee(&self, call: ExprId) -> Option<Callee> {
        if let Fact::Callee(callee) = self.exprs[call.index()].fact {
            Some(callee)
        } else {
            None
        }
    }

    /// Which of [`Struct::fields`](crate::Struct::fields) an `Expr::Field` names.
    pub fn field_number(&self, field: ExprId) -> Option<usize> {
        if let Fact::Field(number) = self.exprs[field.index()].fact {
            Some(number as usize)
        } else {
            None
        }
    }

    /// The value of int arithmetic on literals.
    pub(crate) fn constant(&self, expr: ExprId) -> Option<i32> {
        if let Fact::Constant(value) = self.exprs[expr.index()].fact {
            Some(value)
        } else {
            None
        }
    }

    /// Whether the value is an int, or a float that comparisons made.
    pub(crate) fn is_whole(&self, expr: ExprId) -> bool {
        *self.ty(expr) == Ty::Int || self.exprs[expr.index()].fact == Fact::Truth
    }
}

/// Infers the body of a function. Other items have an empty body.
#[salsa::tracked]
pub fn infer(db: &dyn Db, item: Item) -> Inference {
    let (body, signature) = (item.body(db), signature(db, item));
    let unknown = Typed {
        ty: Ty::Error,
        fact: Fact::None,
        conversion: None,
    };
    let mut locals = vec![Ty::Error; body.locals().len()];
    locals
        .iter_mut()
        .zip(&signature.params)
        .for_each(|(local, param)| *local = param.ty.clone());
    let mut context = Context {
        db,
        item,
        file: item.file(db),
        body,
        signature,
        result: Inference {
            exprs: vec![unknown; body.exprs().len()],
            locals,
            diagnostics: Vec::new(),
        },
        spines: Vec::new(),
        allows_out_calls: false,
        inside_refused: false,
    };
    context.declare_locals();
    context.block(body.top());
    context.result
}

struct Context<'db> {
    db: &'db dyn Db,
    item: Item,
    file: File,
    body: &'db Body,
    signature: &'db Signature,
    result: Inference,
    /// The chains being inferred, one after another.
    spines: Vec<ExprId>,
    allows_out_calls: bool,
    /// Whether this is part of a construct that is not classic, and so may use the full prelude.
    inside_refused: bool,
}

impl Context<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.result.diagnostics.push(diagnostic);
    }

    fn error_at(&self, code: Code, expr: ExprId, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, self.body.expr_range(expr), message)
    }

    /// A type as a sentence's object.
    fn describe(&self, ty: &Ty) -> String {
        if *ty == Ty::Void {
            "no value".into()
        } else {
            format!("`{}`", ty.display(self.db))
        }
    }

    fn convert(&mut self, expr: ExprId, conversion: Conversion) {
        self.result.exprs[expr.index()].conversion = Some(conversion);
    }

    /// Whether `expr` can stand where `wanted` is, recording the conversion that this takes.
    fn coerce(&mut self, expr: ExprId, wanted: &Ty) -> bool {
        match (self.result.ty(expr), wanted) {
            (Ty::Int, Ty::Float) => self.convert(expr, Conversion::IntToFloat),
            (Ty::Float, Ty::Int) => self.convert(expr, Conversion::FloatToInt),
            (found, _) => return fits(found, wanted),
        }
        true
    }

    /// The error for `expr` where `place`, of type `wanted`, needs something else.
    fn mismatch(&self, code: Code, expr: ExprId, wanted: &Ty, place: &str) -> Diagnostic {
        let found = self.result.ty(expr);
        let verb = if *found == Ty::Void {
            "this call gives"
        } else {
            "this is"
        };
        let message = format!(
            "{place} is {}, but {verb} {}",
            self.describe(wanted),
            self.describe(found)
        );
        self.error_at(code, expr, message)
            .maybe_help(self.bridge(expr, wanted))
    }

    /// The likely way from the type of `expr` to `wanted`.
    fn bridge(&self, expr: ExprId, wanted: &Ty) -> Option<Help> {
        let range = self.body.expr_range(expr);
        let append = |message: &str, text: &str| {
            Help::new(message).replace(TextRange::empty(range.end()), text)
        };
        Some(match (self.result.ty(expr), wanted) {
            (found, Ty::Float | Ty::Int) if *found == Ty::DUAL => append("take its value with `.val`, or its tangent with `.dval`", ".val"),
            (Ty::Float | Ty::Int, _) if *wanted == Ty::DUAL => {
                Help::new("pair the value with a tangent").wrap(range, "make__dfloat(", ", 0.0)")
            }
            (Ty::Array(found), Ty::Array(wanted)) if found.element == wanted.element => {
                "in classic loma the lengths must be written alike, or be left out on both sides".into()
            }
            (Ty::Array(found), _) if found.element == *wanted || (found.element.is_number() && wanted.is_number()) => {
                append("pick one element", "[0]")
            }
            (Ty::Struct(found), Ty::Struct(wanted)) if found.class != wanted.class => {
                "two structs are different types even if their fields are alike: copy field by field".into()
            }
            _ => return None,
        })
    }

    /// Points at the declaration of the variable that `expr` is, or is a part of.
    fn with_declaration(&self, diagnostic: Diagnostic, expr: ExprId) -> Diagnostic {
        let Some(local) = self.body.place_root(expr) else {
            return diagnostic;
        };
        let (ident, ty) = (
            &self.body[local].ident,
            self.result.local_ty(local).display(self.db),
        );
        diagnostic.note(
            ident.range,
            format!("`{}` is declared as `{ty}`", ident.name),
        )
    }
}

fn fits(found: &Ty, wanted: &Ty) -> bool {
    found == wanted || *found == Ty::Error || *wanted == Ty::Error
}
