//! Completion: variables, functions, fields, types, imports, keywords and snippets, with those of the
//! expected type first.

mod context;
mod definitions;
mod templates;

use ladera_hir::{
    Database, Db, Edit, File, Kind, Name, Namespace, TextRange, TextSize, method_name, names_from,
};
use ladera_syntax::SyntaxKind::{Eq, InKw, LBracket, LParen, Newline};
use ladera_typeck::{Callee, Intrinsic, Ty, infer};
use rustc_hash::FxHashSet;

use self::context::{Context, Place};
use self::templates::{Template, keywords, snippets};
use crate::builtins::Builtin;
use crate::docs::{Docs, docs};
use crate::imports::Catalog;
use crate::outline::Match;
use crate::symbol::Symbol;
use crate::words::{Role, Words};

/// Among equally good completions, earlier kinds come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CompletionKind {
    Field,
    Variable,
    Method,
    /// The name of an argument, with its `=`.
    Argument,
    TypeParameter,
    Keyword,
    Type,
    Constant,
    Class,
    Function,
    Module,
    Intrinsic,
    /// Of use only with its snippet.
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// A type, a signature, or the import that comes with it.
    pub detail: Option<String>,
    pub docs: Docs,
    /// What to insert instead of the label, with `$1`, `${2:text}` and `$0` as the cursor's stops.
    pub snippet: Option<String>,
    /// The edit elsewhere that imports the name.
    pub import: Option<Edit>,
}

impl Completion {
    fn new(label: &str, kind: CompletionKind) -> Self {
        Completion {
            label: label.into(),
            kind,
            detail: None,
            docs: Docs::default(),
            snippet: None,
            import: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completions {
    /// The word that a completion replaces.
    pub range: TextRange,
    /// The best first.
    pub items: Vec<Completion>,
    /// Whether typing more may bring names that were left out.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Near,
    Other,
}

struct Completer<'a> {
    words: &'a Words<'a>,
    context: &'a Context,
    catalog: &'a dyn Catalog,
    typed: &'a str,
    found: Vec<((bool, bool, Fit, CompletionKind), Completion)>,
    /// In the full dialect, the names that hide any that come later.
    seen: FxHashSet<Name>,
    is_incomplete: bool,
}

pub fn completions(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    catalog: &dyn Catalog,
) -> Option<Completions> {
    let Some(words) = Words::at(db, file, offset) else {
        // An empty file has no item to look at, and takes what a blank line does.
        let mut blank = Database::new();
        let file = File::with_dialect(&mut blank, "", "\n", file.dialect(db));
        return completions(&blank, file, offset, catalog);
    };
    let context = Context::at(&words, offset)?;
    let typed = TextRange::new(context.word.start(), offset) - words.start;
    let typed = ladera_hir::name(words.item.text(db, typed));
    let mut completer = Completer {
        words: &words,
        context: &context,
        catalog,
        typed: &typed,
        found: Vec::new(),
        seen: FxHashSet::default(),
        is_incomplete: false,
    };
    completer.fill();
    completer.found.sort_by_key(|&(rank, _)| rank);
    Some(Completions {
        range: context.word,
        items: completer.found.into_iter().map(|(_, it)| it).collect(),
        is_incomplete: completer.is_incomplete,
    })
}

impl Completer<'_> {
    fn fill(&mut self) {
        let (place, is_full) = (self.context.place, self.words.is_full());
        match place {
            Place::Decorator => self.builtins(Role::Decorator, CompletionKind::Keyword),
            Place::Transform => self.builtins(Role::Function, CompletionKind::Intrinsic),
            Place::MaxIter => self.builtins(Role::MaxIter, CompletionKind::Keyword),
            Place::TransformOperand if !is_full => self.globals(),
            Place::Direction if !is_full => self.builtins(Role::Type, CompletionKind::Type),
            Place::Bound => self.builtins(Role::Type, CompletionKind::Type),
            Place::Type | Place::Direction => {
                self.type_parameters();
                self.builtins(Role::Type, CompletionKind::Type);
                if is_full && self.is_in_type_arguments() {
                    self.variables();
                }
                self.globals();
            }
            Place::Field => self.fields(),
            Place::Wrt => self.differentiable_parameters(),
            Place::Module => self.modules(),
            Place::Member => self.members(),
            Place::Statement | Place::Operand | Place::TransformOperand => {
                self.variables();
                self.type_parameters();
                self.argument_names();
                self.globals();
            }
            Place::TopLevel
            | Place::Operator
            | Place::LoopIn
            | Place::ImportKeyword
            | Place::ClassBody => {}
        }
        self.templates(keywords(place, self.words.dialect), CompletionKind::Keyword);
        self.templates(snippets(place, self.words.dialect), CompletionKind::Snippet);
    }

    fn push(&mut self, label: &str, kind: CompletionKind, ty: &Ty) -> Option<&mut Completion> {
        Match::of(self.typed, label.trim_start_matches('@'))?;
        if self.words.is_full() && !self.seen.insert(label.into()) {
            return None;
        }
        let detail = (*ty != Ty::Error).then(|| ty.display_in(self.words.db, self.words.dialect));
        self.rank(
            Completion {
                detail,
                ..Completion::new(label, kind)
            },
            ty,
        )
    }

    fn rank(&mut self, completion: Completion, ty: &Ty) -> Option<&mut Completion> {
        let (label, kind) = (completion.label.trim_start_matches('@'), completion.kind);
        let is_scattered = Match::of(self.typed, label)? == Match::Scattered;
        let fit = match &self.context.expected {
            _ if kind == CompletionKind::Argument => Fit::Exact,
            expected if expected == ty && *ty != Ty::Error => Fit::Exact,
            expected if expected.is_number() && ty.is_number() => Fit::Near,
            // A field or an element of it may fit.
            _ if kind <= CompletionKind::Variable
                && (matches!(ty, Ty::Struct(_) | Ty::Array(_)) || self.words.is_full())
                && self.context.expected != Ty::Error =>
            {
                Fit::Near
            }
            _ => Fit::Other,
        };
        // The full dialect has so many functions of numbers that they would bury the variables.
        let fit = if self.words.is_full() && kind > CompletionKind::Argument {
            fit.max(Fit::Near)
        } else {
            fit
        };
        let is_iterable = || match kind {
            CompletionKind::Intrinsic => {
                Intrinsic::named(label, self.words.dialect).is_some_and(Intrinsic::is_iterable)
            }
            CompletionKind::Variable => ty.is_array() || matches!(ty, Ty::List(_)),
            _ => false,
        };
        let is_looped_over = self.words.kind_before(self.context.index) == InKw;
        let fit = if is_looped_over && is_iterable() {
            Fit::Exact
        } else {
            fit
        };
        self.found.push((
            (is_scattered, completion.import.is_some(), fit, kind),
            completion,
        ));
        self.found.last_mut().map(|(_, completion)| completion)
    }

    fn add(
        &mut self,
        label: &str,
        kind: CompletionKind,
        symbol: Symbol,
        ty: &Ty,
    ) -> Option<&mut Completion> {
        let db = self.words.db;
        let completion = self.push(label, kind, ty)?;
        completion.docs = docs(db, symbol);
        Some(completion)
    }

    /// The index of the word after the cursor's.
    fn next(&self) -> usize {
        self.context.index + usize::from(!self.context.word.is_empty())
    }

    fn ends_line(&self) -> bool {
        self.words.kind(self.next()) == Newline
    }

    fn has_brackets_already(&self) -> bool {
        matches!(self.words.kind(self.next()), LParen | LBracket)
    }

    /// Whether the cursor is inside a type's brackets, where a size may stand.
    fn is_in_type_arguments(&self) -> bool {
        let opener = self.words.enclosing(self.context.index);
        opener.is_some_and(|opener| self.words.list[opener].is_in_type)
    }

    fn templates(&mut self, templates: &[Template], kind: CompletionKind) {
        // With more on its line, a keyword is being mended rather than begun.
        let ends_line = self.ends_line() || self.context.word.is_empty();
        for &(label, snippet) in templates {
            if let Some(completion) = self.push(label, kind, &Ty::Error) {
                completion.snippet =
                    (ends_line || kind == CompletionKind::Snippet).then(|| snippet.into());
            }
        }
    }

    fn builtins(&mut self, role: Role, kind: CompletionKind) {
        let (place, has_brackets) = (self.context.place, self.has_brackets_already());
        for builtin in Builtin::all(role, self.words.dialect) {
            let name = builtin.name;
            let fits = match (matches!(name, "In" | "Out" | "InOut"), place) {
                (true, _) => place == Place::Direction,
                (_, Place::Direction) if !self.words.is_full() => false,
                _ => builtin.is_bound() == (place == Place::Bound),
            };
            if fits
                && let Some(completion) = self.add(name, kind, Symbol::Builtin(builtin), &Ty::Error)
            {
                completion.snippet = match role {
                    _ if has_brackets => None,
                    Role::Type if builtin.form.contains('[') => Some(format!("{name}[$1]")),
                    Role::MaxIter => Some(format!("{name} := ${{1:100}}")),
                    _ if builtin.form.contains("()") => Some(builtin.form.into()),
                    _ => builtin.form.contains('(').then(|| format!("{name}($1)")),
                };
            }
        }
    }

    fn fields(&mut self) {
        let (db, words, index) = (self.words.db, self.words, self.context.index);
        if let Some(module) = words.module_before(index) {
            return self.defined_in(module);
        }
        let (names, ty): (&[&str], _) = match words.type_before(index - 1) {
            Ty::Struct(owner) => {
                for (number, field) in owner.fields(db).into_iter().enumerate() {
                    let symbol = Symbol::Field(owner.class, number);
                    self.add(&field.name, CompletionKind::Field, symbol, &field.ty);
                }
                return self.methods(owner);
            }
            Ty::Array(array) => {
                let length = array.length.fixed().and_then(|it| usize::try_from(it).ok());
                (
                    length
                        .and_then(|it| ["x", "y", "z", "w"].get(..it))
                        .unwrap_or_default(),
                    &array.element,
                )
            }
            Ty::List(_) => (&["append", "pop"], &Ty::Error),
            _ => return,
        };
        for builtin in names
            .iter()
            .filter_map(|name| Builtin::named(name, Role::Field, words.dialect))
        {
            let (name, is_method) = (builtin.name, builtin.form.contains('('));
            let kind = if is_method {
                CompletionKind::Method
            } else {
                CompletionKind::Field
            };
            let needs_brackets = is_method && !self.has_brackets_already();
            if let Some(completion) = self.add(name, kind, Symbol::Builtin(builtin), ty) {
                completion.snippet = needs_brackets.then(|| builtin.form.replace("value", "$1"));
            }
        }
    }

    fn methods(&mut self, owner: &ladera_typeck::Struct) {
        let (db, Some(class)) = (self.words.db, owner.class) else {
            return;
        };
        let prefix = method_name(class.name(db), "");
        let methods = names_from(db, class.file(db), Namespace::Methods, &prefix);
        for (name, method) in
            methods.map_while(|(name, it)| Some((name.strip_prefix(prefix.as_str())?, it)))
        {
            // An operator's method is hardly ever called by its name.
            if (!name.starts_with("__") || self.typed.starts_with('_'))
                && let Some(signature) = self.words.bound(owner, name)
            {
                self.function(
                    name,
                    CompletionKind::Method,
                    Symbol::of_item(db, method),
                    &signature,
                );
            }
        }
    }

    fn type_parameters(&mut self) {
        let db = self.words.db;
        for (item, position, name) in self.words.generics().into_iter().rev() {
            let is_size = item.decl(db).generics()[position].kind == Kind::Size;
            let is_type_argument = self.words.kind_before(self.context.index) == LBracket;
            if self.context.is_in_type || is_size || is_type_argument {
                let ty = if is_size { Ty::Int } else { Ty::Error };
                self.add(
                    &name,
                    CompletionKind::TypeParameter,
                    Symbol::Generic(item, position),
                    &ty,
                );
            }
        }
    }

    /// The variables that earlier statements declare, the latest first.
    fn variables(&mut self) {
        let (
            words @ &Words {
                db, item, start, ..
            },
            index,
        ) = (self.words, self.context.index);
        let first = words
            .list
            .get(words.statement_start(index))
            .map(|word| word.range.start());
        let cursor = self.context.word.start();
        let limit = first.map_or(cursor, |first| first.min(cursor));
        let mut seen = FxHashSet::default();
        for (id, local) in item.body(db).locals().rev() {
            let (range, ty) = (local.ident.range + start, infer(db, item).local_ty(id));
            // A comprehension's variable comes after its uses, and a parameter's line may use it.
            let is_on_line = || {
                words.scope(id).is_some_and(|it| it.start() >= limit)
                    || local.kind == ladera_hir::LocalKind::Param
            };
            let is_bound = range.end() <= limit
                || words.is_full() && range != self.context.word && is_on_line();
            let fits = match self.context.place {
                Place::TransformOperand => matches!(ty, Ty::Function(_) | Ty::Struct(_)),
                _ => !self.context.is_in_type || *ty == Ty::Int,
            };
            if is_bound
                && fits
                && local.ident.name != "_"
                && words.is_in_scope(id, cursor)
                && seen.insert(&local.ident.name)
            {
                self.add(
                    &local.ident.name,
                    CompletionKind::Variable,
                    Symbol::Local(item, id),
                    ty,
                );
            }
        }
        for at in words
            .loose_variables()
            .into_iter()
            .filter(|&at| at != index)
        {
            self.push(
                words.list[at].text,
                CompletionKind::Variable,
                words.type_before(at + 1),
            );
        }
    }

    /// The parameters that the call around the cursor has not been given.
    fn argument_names(&mut self) {
        let (db, words, index) = (self.words.db, self.words, self.context.index);
        let Some(opener) = words
            .enclosing(index)
            .filter(|&at| words.is_full() && words.starts_argument(at, index))
        else {
            return;
        };
        let others = words.arguments(opener).filter(|&at| at != index);
        let (named, plain): (Vec<_>, Vec<_>) =
            others.partition(|&at| words.list[at].role == Role::Keyword);
        let builtin = |name: &str| {
            Some((
                Name::new(name),
                Builtin::named(name, Role::Keyword, words.dialect).map(Symbol::Builtin),
                Ty::Error,
            ))
        };
        let mut open = Vec::from_iter(
            builtin("wrt").filter(|_| words.is_transform(opener) && index > opener + 1),
        );
        let function = opener.checked_sub(1).and_then(|at| words.symbol(at));
        if function == Some(Symbol::Function(Callee::Intrinsic(Intrinsic::Print))) {
            open.extend(["sep", "end"].into_iter().filter_map(builtin));
        }
        if let Some(called) = words.called(opener) {
            let params = called
                .signature
                .params
                .iter()
                .skip(plain.partition_point(|&at| at < index));
            let params = params.filter(|param| param.origin.is_some());
            open.extend(
                params.map(|it| (it.name.clone(), Symbol::of_param(db, it), it.ty.clone())),
            );
            open.extend(builtin("work").filter(|_| called.signature.is_simd));
        }
        let sign = if words.kind(self.next()) == Eq {
            ""
        } else {
            "="
        };
        for (name, symbol, ty) in open {
            if !named.iter().any(|&at| words.list[at].name() == name)
                && let Some(completion) =
                    self.push(&format!("{name}{sign}"), CompletionKind::Argument, &ty)
            {
                completion.docs = symbol.map(|it| docs(db, it)).unwrap_or_default();
            }
        }
    }

    fn differentiable_parameters(&mut self) {
        let wrt = self.words.wrt_before(self.context.index);
        let Some(signature) = wrt.and_then(|wrt| self.words.differentiated(wrt)) else {
            return;
        };
        for param in signature.params.iter().filter(|it| it.ty.diff(1) != it.ty) {
            self.push(&param.name, CompletionKind::Variable, &param.ty);
        }
    }
}

#[cfg(test)]
mod tests;
