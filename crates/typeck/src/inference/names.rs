//! What a name means when it is no variable.

use ladera_hir::{
    Code, Db, Decl, Diagnostic, Dialect, ExprId, File, Help, Ident, Kind, LocalId, LocalKind,
    Namespace, Target, TextRange, names_near, resolve_member, resolve_value,
};

use super::exprs::Usage;
use super::{Callee, Context, Meaning};
use crate::intrinsic::is_in_full_prelude;
use crate::recursion::hides_user_function;
use crate::{Intrinsic, Ty, is_function};

/// How many variables a suggestion is chosen from.
pub(super) const MAX_SUGGESTED_LOCALS: usize = 2000;

/// What a call of `name` in `file` means.
pub fn find_callee(db: &dyn Db, file: File, name: &str) -> Option<Callee> {
    match find(db, file, &ladera_hir::name(name), file.dialect(db))? {
        Meaning::Callee(callee) => Some(callee),
        _ => None,
    }
}

/// [`Meaning::None`] if an error hides it.
fn find(db: &dyn Db, file: File, name: &str, dialect: Dialect) -> Option<Meaning> {
    let intrinsic =
        Intrinsic::named(name, dialect).map(|it| Meaning::Callee(Callee::Intrinsic(it)));
    if dialect == Dialect::Classic {
        let own = (!hides_user_function(name))
            .then(|| resolve_member(db, file, Namespace::Functions, name));
        return meaning(db, own.flatten()).or(intrinsic);
    }
    let own = resolve_value(db, file, name);
    let library = || meaning(db, resolve_value(db, file.prelude_for(db, name)?, name));
    meaning(db, own).or(intrinsic).or_else(library)
}

fn meaning(db: &dyn Db, target: Option<Target>) -> Option<Meaning> {
    Some(match target? {
        Target::Item(item) if item.decl(db).namespace() == Some(Namespace::Classes) => {
            Meaning::Callee(Callee::Class(item))
        }
        Target::Item(item) => Meaning::Callee(Callee::Function(item)),
        Target::Module(module) => Meaning::Module(module),
        Target::Unknown => Meaning::None,
    })
}

/// How loma says what Python or NumPy calls `name`.
fn spelling_in_loma(name: &str) -> Option<&'static str> {
    Some(match name {
        "math" | "np" | "numpy" | "jnp" => "the function's name alone, as in `sqrt(x)`",
        "array" | "asarray" => "the elements in square brackets: `[1.0, 2.0]`",
        "ones" | "full" | "arange" | "linspace" | "map" | "list" => {
            "a comprehension: `[f(i) for i in range(n)]`"
        }
        "eye" => "`identity[3]()`",
        "matmul" => "`a @ b`",
        "mean" => "`sum(a) / len(a)`",
        "divmod" => "`a // b, a % b`",
        "hypot" => "`norm([x, y])`",
        "log2" | "log10" => "`log(x) / log(base)`",
        "fabs" => "`abs(x)`",
        "maximum" | "minimum" => "`max(a, b)` or `min(a, b)`",
        "clip" => "`clamp(x, lo, hi)`",
        "where" => "`a if c else b`",
        "isinf" => "`abs(x) == inf`",
        _ => return None,
    })
}

impl Context<'_> {
    pub(super) fn find(&self, name: &str) -> Option<Meaning> {
        find(self.db, self.file, name, self.dialect())
    }

    pub(super) fn name(&mut self, id: ExprId, ident: &Ident, usage: Usage) -> Ty {
        let Ident { name, range } = ident;
        match self.generics.iter().rfind(|generic| generic.name == *name) {
            Some(generic) if generic.kind == Kind::Size => return Ty::Int,
            Some(_) => {
                let error = Diagnostic::new(
                    Code::KindMismatch,
                    *range,
                    format!("`{name}` is a type parameter, not a value"),
                );
                return self
                    .fail(error.help("a narrower number, or a literal, converts to it by itself"));
            }
            None => {}
        }
        let found = (self.is_full || usage == Usage::Called)
            .then(|| self.find(name))
            .flatten();
        let is_data = matches!(found, Some(Meaning::Callee(Callee::Function(item))) if !is_function(self.db, item));
        let may_be_variable = found.is_none() || usage != Usage::Called && is_data;
        if may_be_variable
            && !self.is_refused()
            && let Some(local) = self.later_variable(name)
        {
            let starts = self.body[local].ident.range;
            let (message, help) = match starts.start() < range.start() {
                true => (
                    format!("`{name}` is private to a `parallel` loop or a comprehension"),
                    "assign it before that, to share it",
                ),
                false => (
                    format!("`{name}` is read before it is assigned"),
                    "assign it above this line",
                ),
            };
            let error = Diagnostic::new(Code::UnassignedVariable, *range, message)
                .note(starts, "it is first assigned here");
            if found.is_none()
                || starts.start() > range.start() && self.body[local].kind == LocalKind::Assigned
            {
                return self.fail(error.help(help));
            }
        }
        let explained = (found.is_none() && self.is_full && !self.is_refused())
            .then(|| self.out_of_reach(ident));
        match found {
            None if let Some(Some(error)) = explained => self.fail(error),
            Some(meaning) => self.global_value(id, meaning, usage),
            // The call reports it, with its arguments at hand.
            None if usage == Usage::Called => Ty::Error,
            None if self.is_refused() && is_in_full_prelude(name) => Ty::Error,
            None => {
                let error = self.undeclared(name, *range);
                self.result.diagnostics.extend(error);
                Ty::Error
            }
        }
    }

    /// The error for a name that is a member of `self`, or a variable that a nested function comes too early for.
    pub(super) fn out_of_reach(&self, Ident { name, range }: &Ident) -> Option<Diagnostic> {
        let inner = self.function.nested.map(|nested| &self.body[nested].ident);
        let mut locals = self
            .body
            .locals()
            .take(MAX_SUGGESTED_LOCALS)
            .map(|(_, local)| &local.ident);
        if let Some(inner) = inner
            && let Some(later) = locals
                .find(|it| it.name == *name && (it.range.start() > range.start() || *it == inner))
        {
            return Some(match later == inner {
                true => Diagnostic::new(
                    Code::RecursiveCall,
                    *range,
                    format!("`{name}` uses itself, and loma has no recursion"),
                )
                .help("use a `while` loop instead"),
                false => Diagnostic::new(
                    Code::UnassignedVariable,
                    *range,
                    format!("`{name}` is captured before it is assigned"),
                )
                .note(later.range, "it is first assigned here")
                .help("a function captures by value where it is defined: assign it above that"),
            });
        }
        let own = self
            .signature
            .params
            .first()
            .filter(|_| crate::owning_class(self.db, self.item).is_some())?;
        let Ty::Struct(class) = &own.ty else {
            return None;
        };
        let is_member = class.field(self.db, name).is_some()
            || crate::find_method(self.db, class, name).is_some();
        is_member.then(|| {
            let error = Diagnostic::new(
                Code::UndeclaredVariable,
                *range,
                format!("there is no variable `{name}`"),
            );
            error.help(Help::did_you_mean(*range, &format!("{}.{name}", own.name)))
        })
    }

    /// A variable of this name that is not in scope, in the full dialect.
    fn later_variable(&self, name: &str) -> Option<LocalId> {
        let mut locals = self.body.locals().take(if self.is_full {
            MAX_SUGGESTED_LOCALS
        } else {
            0
        });
        let found = locals.find(|(_, local)| {
            local.ident.name == name
                && local.owner == self.function.nested
                && local.kind != LocalKind::Param
        });
        found.map(|(id, _)| id)
    }

    /// `module.member`
    pub(super) fn member(&mut self, id: ExprId, module: File, member: &Ident, usage: Usage) -> Ty {
        match meaning(self.db, resolve_value(self.db, module, &member.name)) {
            Some(meaning) => self.global_value(id, meaning, usage),
            None => self.fail(crate::imports::no_member(self.db, module, member)),
        }
    }

    /// The type of a top-level or built-in name.
    pub(super) fn global_value(&mut self, id: ExprId, meaning: Meaning, usage: Usage) -> Ty {
        let range = self.body.expr_range(id);
        self.mean(id, meaning);
        let callee = match meaning {
            Meaning::Callee(callee) => callee,
            Meaning::Module(_) if usage != Usage::Member => {
                return self.fail(Diagnostic::new(
                    Code::UndeclaredVariable,
                    range,
                    "this is a module, not a value",
                ));
            }
            _ => return Ty::Error,
        };
        let (signature, name) = (
            callee.signature(self.db, self.dialect()),
            callee.name(self.db),
        );
        match callee {
            Callee::Function(item) if !is_function(self.db, item) => {
                let (instance, args) =
                    self.instantiate(signature, Vec::new(), format!("`{name}`"), range);
                self.result.type_args.insert(id, args);
                instance.result
            }
            Callee::Class(item) if matches!(item.decl(self.db), Decl::Alias(_)) => {
                self.aliased_constructor(id, item)
            }
            Callee::Intrinsic(intrinsic) if usage != Usage::Called && !intrinsic.is_plain() => {
                let error = Diagnostic::new(
                    Code::FunctionValue,
                    range,
                    format!("the built-in `{name}` can only be called"),
                );
                self.fail(error.help("wrap the call in a `lambda`"))
            }
            _ => Ty::Function(signature.clone()),
        }
    }

    fn aliased_constructor(&mut self, id: ExprId, alias: ladera_hir::Item) -> Ty {
        let (range, name) = (self.body.expr_range(id), alias.name(self.db));
        match &crate::resolve::alias(self.db, alias).0 {
            Ty::Struct(crate::Struct {
                class: Some(class),
                args,
                order: 0,
            }) if alias.decl(self.db).generics().is_empty() => {
                let (instance, args) = self.instantiate(
                    crate::constructor(self.db, *class),
                    args.to_vec(),
                    format!("`{name}`"),
                    range,
                );
                self.mean(id, Meaning::Callee(Callee::Class(*class)));
                self.result.type_args.insert(id, args);
                Ty::Function(instance.into())
            }
            Ty::Error => Ty::Error,
            _ => {
                let error = Diagnostic::new(
                    Code::KindMismatch,
                    range,
                    format!("`{name}` is a type, not a value"),
                );
                self.fail(error.help("write an array as a list, `[1.0, 2.0]`; a declaration with no value, `v: Vec[2]`, gives zeros"))
            }
        }
    }

    /// The error for a name that is no variable, unless another error accounts for it.
    pub(super) fn undeclared(&self, name: &str, range: TextRange) -> Option<Diagnostic> {
        let error = Diagnostic::new(
            Code::UndeclaredVariable,
            range,
            format!("there is no variable `{name}`"),
        );
        let locals = || {
            self.body
                .locals()
                .take(MAX_SUGGESTED_LOCALS)
                .map(|(_, local)| local)
        };
        let mut declared = locals().filter(|local| matches!(local.kind, LocalKind::Declared(_)));
        if let Some(later) = declared.find(|local| local.ident.name == name) {
            let message = format!("`{name}` is used before its declaration");
            let error = Diagnostic { message, ..error }.note(later.ident.range, "declared here");
            return Some(error.help("move the declaration above this line"));
        }
        if let (Some(spelling), true) = (spelling_in_loma(name), self.is_full) {
            return Some(error.help(format!("write {spelling}")));
        }
        let only_called =
            format!("`{name}` is a function, which can only be called: `{name}(...)`");
        match Intrinsic::named(name, Dialect::Classic) {
            Some(Intrinsic::ThreadId) => {
                return Some(
                    error.help(
                        Help::new("it is a function: write `thread_id()`")
                            .replace(range, "thread_id()"),
                    ),
                );
            }
            Some(_) => return Some(error.help(only_called)),
            None => {}
        }
        let visible = locals().filter(|local| local.ident.range.end() < range.start());
        let visible = visible.map(|local| local.ident.name.as_str());
        let globals =
            names_near(self.db, self.file, Namespace::Functions, name).filter(|_| self.is_full);
        if let Some(meant) = Help::spelling(
            range,
            name,
            visible.chain(globals.take(if self.is_full { usize::MAX } else { 0 })),
        ) {
            return Some(error.help(meant));
        }
        match resolve_member(self.db, self.file, Namespace::Functions, name) {
            Some(Target::Unknown) => None,
            Some(_) => Some(error.help(only_called)),
            None => Some(error),
        }
    }

    /// Reports a call of something that is no function, and returns the type that it was meant to have.
    pub(super) fn unknown_function(
        &mut self,
        call: ExprId,
        ident @ Ident { name, range }: &Ident,
        args: &[ExprId],
    ) -> Ty {
        let is_classic = self.file.dialect(self.db) == Dialect::Classic;
        if let Some(Target::Item(class)) =
            resolve_member(self.db, self.file, Namespace::Classes, name)
        {
            let help = format!("declare a variable of type `{name}`, and assign its fields");
            self.report(
                Diagnostic::new(
                    Code::NotClassic,
                    *range,
                    "a constructor call is not part of classic loma",
                )
                .help(help),
            );
            return Ty::class(class);
        }
        let has_refused_argument = args
            .iter()
            .any(|&arg| matches!(self.body[arg], ladera_hir::Expr::Other(_)));
        let is_extension = is_classic && is_in_full_prelude(name);
        if is_extension && (self.is_full || has_refused_argument)
            || !is_classic
                && (self.later_variable(name).is_some() || self.out_of_reach(ident).is_some())
        {
            return Ty::Error;
        }
        let mut locals = self.body.locals().take(MAX_SUGGESTED_LOCALS);
        let is_array = locals.any(|(id, local)| {
            local.ident.name == *name && matches!(self.result.local_ty(id), Ty::Array(_))
        });
        let help = match name.as_str() {
            _ if is_array => Some(self.square_brackets(call, name, *range, args)),
            "int" => Some(Help::did_you_mean(*range, Intrinsic::FloatToInt.name())),
            "float" => Some(Help::did_you_mean(*range, Intrinsic::IntToFloat.name())),
            "Diff" | "_dfloat" => Some(Help::did_you_mean(*range, Intrinsic::MakeDual.name())),
            "fwd_diff" | "rev_diff" => {
                Some(format!("declare the derivative at the top level: `d_f = {name}(f)`").into())
            }
            "zeros" | "zeros_like" if !is_classic => {
                Some("a declaration with no value is zero: `a: Array[float, n]`".into())
            }
            _ if let Some(spelling) = spelling_in_loma(name).filter(|_| !is_classic) => {
                Some(format!("write {spelling}").into())
            }
            _ if is_extension => {
                Some(format!("the built-in `{name}` is not part of classic loma").into())
            }
            _ => {
                let intrinsics = Intrinsic::all(self.dialect())
                    .iter()
                    .map(|intrinsic| intrinsic.name());
                let files = self.file.prelude(self.db).into_iter().chain([self.file]);
                let namespaces = [Namespace::Imports, Namespace::Classes, Namespace::Functions];
                let namespaces = &namespaces[if is_classic { 2 } else { 0 }..];
                let db = self.db;
                let defined = files.flat_map(|file| {
                    namespaces
                        .iter()
                        .flat_map(move |&it| names_near(db, file, it, name))
                });
                Help::spelling(*range, name, intrinsics.chain(defined))
            }
        };
        self.fail(
            Diagnostic::new(
                Code::CallIdNotFound,
                *range,
                format!("there is no function `{name}`"),
            )
            .maybe_help(help),
        )
    }

    /// For a call of the array `name`, which stands at `range`.
    pub(super) fn square_brackets(
        &self,
        call: ExprId,
        name: &str,
        range: TextRange,
        args: &[ExprId],
    ) -> Help {
        let help = Help::new(format!(
            "`{name}` is an array: index it with square brackets, as in `{name}[i]`"
        ));
        let brackets = TextRange::new(range.end(), self.body.expr_range(call).end());
        let written = self.item.text(self.db, brackets).trim_start();
        match written.strip_circumfix('(', ')') {
            Some(index) if args.len() == 1 => help.replace(brackets, format!("[{index}]")),
            _ => help,
        }
    }
}
