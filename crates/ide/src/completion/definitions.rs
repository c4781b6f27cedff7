//! Top-level names: the file's own, its imports, the prelude's, and those that it could import.

use ladera_hir::{File, Link, Name, Namespace, names_from};
use ladera_syntax::SyntaxKind::{Dot, FromKw, Ident, ImportKw};
use ladera_typeck::{Callee, Intrinsic, Ty, find_callee, is_function, signature};

use super::context::Place;
use super::templates::SIZE_FUNCTIONS;
use super::{Completer, Completion, CompletionKind};
use crate::imports::{Export, import_edit, import_line};
use crate::label::{self, Label};
use crate::outline::{Match, OutlineKind};
use crate::symbol::Symbol;

/// The most names of one kind in a list. The editor asks again as the user types.
const MAX_DEFINITIONS: usize = 100;
/// The most names in a list that need a new import.
const MAX_UNIMPORTED: usize = 30;
/// How many names are searched for scattered letters. Prefixes are found among any number.
const MAX_SEARCHED: usize = 2000;

impl From<OutlineKind> for CompletionKind {
    fn from(kind: OutlineKind) -> Self {
        match kind {
            OutlineKind::Function => CompletionKind::Function,
            OutlineKind::Method => CompletionKind::Method,
            OutlineKind::Constant => CompletionKind::Constant,
            OutlineKind::Class | OutlineKind::Alias => CompletionKind::Class,
            OutlineKind::Field => CompletionKind::Field,
        }
    }
}

impl Completer<'_> {
    /// All the top-level and built-in names that may stand at the cursor.
    pub(super) fn globals(&mut self) {
        let (db, file, dialect) = (self.words.db, self.words.file(), self.words.dialect);
        self.defined_in(file);
        if let Some(prelude) = file.prelude(db) {
            self.defined_in(prelude);
        }
        let is_kernel = || signature(db, self.words.item).is_simd;
        let mut intrinsics = Intrinsic::all(dialect).to_vec();
        intrinsics.retain(|&it| match self.context.place {
            Place::Type | Place::Direction => false,
            Place::TransformOperand => {
                self.words.is_full() && (it.is_plain() || it.form().is_some())
            }
            _ => it != Intrinsic::ThreadId || is_kernel(),
        });
        for intrinsic in intrinsics {
            self.definition(
                intrinsic.name(),
                Symbol::Function(Callee::Intrinsic(intrinsic)),
            );
        }
        if self.words.is_full() && self.context.is_in_type && self.is_in_type_arguments() {
            self.templates(SIZE_FUNCTIONS, CompletionKind::Intrinsic);
        }
        if self.words.is_full() {
            self.unimported();
        }
    }

    /// What `module` defines or imports.
    pub(super) fn defined_in(&mut self, module: File) {
        let (db, is_own) = (self.words.db, module == self.words.file());
        let namespaces: &[_] = match (self.words.is_full(), self.context.place) {
            (true, _) => &[Namespace::Functions, Namespace::Classes, Namespace::Imports],
            (false, Place::Type) => &[Namespace::Classes],
            (false, _) => &[Namespace::Functions],
        };
        for &namespace in namespaces {
            for (name, item) in self.matching(module, namespace) {
                let symbol = match namespace {
                    _ if item == self.words.item => None,
                    _ if !is_own && name.starts_with('_') => None,
                    Namespace::Imports if is_own => Symbol::member(db, module, &name),
                    Namespace::Imports => None,
                    _ => Some(Symbol::of_item(db, item)),
                };
                if let Some(symbol) = symbol {
                    self.definition(&name, symbol);
                }
            }
        }
    }

    /// The definitions that match what is typed, those that start with it first.
    fn matching(&mut self, file: File, namespace: Namespace) -> Vec<(Name, ladera_hir::Item)> {
        let (db, typed) = (self.words.db, self.typed);
        let from = |start| names_from(db, file, namespace, start);
        let prefixed = from(typed).take_while(|(name, _)| name.starts_with(typed));
        let scattered = (from("").take(if typed.is_empty() { 0 } else { MAX_SEARCHED }))
            .filter(|(name, _)| Match::of(typed, name) == Some(Match::Scattered));
        let mut matches = prefixed.chain(scattered);
        let found = matches.by_ref().take(MAX_DEFINITIONS);
        let found = found.map(|(name, item)| (name.into(), item)).collect();
        self.is_incomplete |= matches.next().is_some() || from("").nth(MAX_SEARCHED).is_some();
        found
    }

    fn takes(&self, kind: CompletionKind) -> bool {
        use CompletionKind::*;
        match self.context.place {
            Place::Member => true,
            _ if self.context.is_in_type => {
                matches!(kind, Class | Module) || kind == Constant && self.is_in_type_arguments()
            }
            Place::TransformOperand => matches!(kind, Function | Intrinsic | Module),
            _ => true,
        }
    }

    fn definition(&mut self, name: &str, symbol: Symbol) {
        let (db, dialect) = (self.words.db, self.words.dialect);
        let kind = match symbol {
            Symbol::Function(Callee::Function(item)) | Symbol::Class(item) => {
                OutlineKind::of(db, item).into()
            }
            Symbol::Function(_) => CompletionKind::Intrinsic,
            _ => CompletionKind::Module,
        };
        if !self.takes(kind) {
            return;
        }
        match symbol {
            Symbol::Function(Callee::Function(constant)) if !is_function(db, constant) => {
                let ty = label::constant_type(db, constant);
                if !self.context.is_in_type || ty == Ty::Int {
                    self.add(name, kind, symbol, &ty);
                }
            }
            Symbol::Function(callee) => {
                let signature = callee.signature(db, dialect);
                let is_hidden = || {
                    signature.is_simd || find_callee(db, self.words.file(), name) != Some(callee)
                };
                if self.words.is_full() || !self.is_call() || !is_hidden() {
                    self.function(name, kind, symbol, signature);
                }
            }
            Symbol::Class(class) if self.is_call() => {
                if OutlineKind::of(db, class) == OutlineKind::Class {
                    self.function(
                        name,
                        kind,
                        symbol,
                        Callee::Class(class).signature(db, dialect),
                    );
                }
            }
            Symbol::Class(class) => {
                let needs_brackets = self.context.is_in_type
                    && !class.decl(db).generics().is_empty()
                    && !self.has_brackets_already();
                if let Some(completion) = self.add(name, kind, symbol, &Ty::Error) {
                    completion.snippet = needs_brackets.then(|| format!("{name}[$1]"));
                }
            }
            _ => _ = self.add(name, kind, symbol, &Ty::Error),
        }
    }

    /// Whether a function that is named at the cursor is most likely called there.
    fn is_call(&self) -> bool {
        !self.context.is_in_type
            && !matches!(self.context.place, Place::TransformOperand | Place::Member)
            && !matches!(self.context.expected, Ty::Function(_))
    }

    pub(super) fn function(
        &mut self,
        name: &str,
        kind: CompletionKind,
        symbol: Symbol,
        signature: &ladera_typeck::Signature,
    ) {
        let (db, dialect, is_call) = (self.words.db, self.words.dialect, self.is_call());
        if is_call && self.context.place == Place::Operand && signature.result == Ty::Void {
            return;
        }
        let needs_brackets = is_call && !self.has_brackets_already();
        // A result that follows from the arguments is most often a float.
        let ty = match &signature.result {
            _ if matches!(self.context.expected, Ty::Function(_)) => self.context.expected.clone(),
            Ty::Param(_) => Ty::Float,
            result => result.clone(),
        };
        if let Some(completion) = self.add(name, kind, symbol, &ty) {
            let form = match symbol {
                Symbol::Function(Callee::Intrinsic(it)) => crate::builtins::intrinsic_form(it),
                _ => None,
            };
            let inside = if signature.params.is_empty() && form.is_none() {
                ""
            } else {
                "$1"
            };
            completion.detail = Some(match form {
                Some(form) => form.trim_start_matches(name).into(),
                None => Label::new(db, "", signature, dialect).text,
            });
            completion.snippet = needs_brackets.then(|| format!("{name}({inside})"));
        }
    }

    /// Names from modules, each with the edit that imports it.
    fn unimported(&mut self) {
        let (db, file) = (self.words.db, self.words.file());
        // With nothing typed they would bury the rest.
        self.is_incomplete |= self.typed.is_empty();
        if self.typed.is_empty() {
            return;
        }
        let found = self.catalog.search(self.typed, MAX_UNIMPORTED + 1);
        self.is_incomplete |= found.len() > MAX_UNIMPORTED;
        for Export { module, name, kind } in found.into_iter().take(MAX_UNIMPORTED) {
            let is_taken = self.seen.contains(&name) || Symbol::member(db, file, &name).is_some();
            if is_taken || name.starts_with('_') || !self.takes(kind.into()) {
                continue;
            }
            let is_called =
                kind == OutlineKind::Function && self.is_call() && !self.has_brackets_already();
            self.rank(
                Completion {
                    detail: Some(import_line(&module, Some(&name))),
                    snippet: is_called.then(|| format!("{name}($1)")),
                    import: Some(import_edit(db, file, &module, Some(&name))),
                    ..Completion::new(&name, kind.into())
                },
                &Ty::Error,
            );
        }
    }

    /// The names and dots of an import's words in this range.
    fn path(&self, words: std::ops::Range<usize>) -> Name {
        let path: String = self.words.list[words]
            .iter()
            .map(|word| word.text)
            .collect();
        ladera_hir::name(path.trim_start_matches('.'))
    }

    /// The rest of each module's name, after the folders that are typed.
    pub(super) fn modules(&mut self) {
        let index = self.context.index;
        let first = (0..=index).rfind(|&at| !matches!(self.words.kind_before(at), Ident | Dot));
        let (first, folders) = (first.unwrap_or(0), self.path(first.unwrap_or(0)..index));
        let needs_alias = self.words.kind_before(first) != FromKw && self.ends_line();
        let mut count = 0;
        for module in self.catalog.modules() {
            let Some(rest) = module.strip_prefix(folders.as_str()) else {
                continue;
            };
            if count == MAX_DEFINITIONS {
                self.is_incomplete = true;
                break;
            } else if let Some(completion) = self.push(rest, CompletionKind::Module, &Ty::Error) {
                let last = module.rsplit_once('.').filter(|_| needs_alias);
                completion.snippet = last.map(|(_, last)| format!("{rest} as ${{1:{last}}}"));
                count += 1;
            }
        }
    }

    /// What the module of `from module import ...` has, but for the names on that line.
    pub(super) fn members(&mut self) {
        let (db, words) = (self.words.db, self.words);
        let keyword = (0..self.context.index).find(|&at| words.kind(at) == ImportKw);
        let module = self.path(1..keyword.unwrap_or(1));
        let listed = words.list[keyword.unwrap_or(0)..].iter();
        let others = listed.filter(|it| it.kind == Ident && it.range != self.context.word);
        self.seen.extend(others.map(|it| it.name()));
        if let Some(&Link::File(loaded)) = words.file().link_of(db, &module) {
            return self.defined_in(loaded);
        }
        let mut members = self.catalog.members(&module);
        members.retain(|it| !it.name.starts_with('_') && Match::of(self.typed, &it.name).is_some());
        self.is_incomplete |= members.len() > MAX_DEFINITIONS;
        for member in members.into_iter().take(MAX_DEFINITIONS) {
            self.push(&member.name, member.kind.into(), &Ty::Error);
        }
    }
}
