//! Gives each name its role. Roles depend on nothing outside the item's chunk of text.

use ladera_hir::{Decl, Expr, Item, LocalId, Stmt, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{self, *};
use rustc_hash::FxHashMap;

use super::{Role, Words, class_of};

/// How many variables of one name are tried for a word that lowering did not reach.
const MAX_NAMESAKES: usize = 16;

impl Words<'_> {
    pub(super) fn assign_roles(&mut self) {
        self.mark_declarations();
        let is_global = self.mark_variables();
        let generics = self.generics();
        let mut variables = FxHashMap::<&str, Vec<LocalId>>::default();
        for (id, local) in self.item.body(self.db).locals() {
            variables.entry(&local.ident.name).or_default().push(id);
        }
        for index in 0..self.list.len() {
            self.list[index].is_in_type |= match self.kind(index) {
                LBracket | Dot if self.kind_before(index) == Ident => {
                    self.list[index - 1].is_in_type
                }
                Ident | LBracket => self.is_type_position(index),
                _ => false,
            };
            self.unquote_wrt(index);
            let word = self.list[index];
            if word.kind != Ident || word.role != Role::Unknown {
                continue;
            }
            let name = word.name();
            let local = || {
                let namesakes = variables.get(name.as_str()).filter(|_| !is_global(index))?;
                self.visible_among(namesakes, word.range.start())
                    .map(Role::Local)
            };
            let generic = || {
                let found = generics.iter().rfind(|(.., known)| *known == name);
                found.map(|&(item, position, _)| Role::Generic(item, position))
            };
            let is_argument = |opener| {
                self.kind(opener) == LParen
                    && self.starts_argument(opener, index)
                    && !self.is_parameter_list(opener)
            };
            self.list[index].role = match (self.kind_before(index), self.kind(index + 1)) {
                (Dot, _) => Role::Field,
                (At, _) if self.starts_statement(index - 1) => Role::Decorator,
                (_, Walrus) if word.text == "max_iter" => Role::MaxIter,
                (_, Eq) if word.opener.is_some_and(is_argument) => Role::Keyword,
                (_, Ident) if index == 0 && word.text == "type" => Role::Unknown,
                _ if self.is_full() && self.wrt_before(index).is_some() => Role::Wrt,
                _ if word.is_in_type => {
                    let size = || local().filter(|_| self.may_be_size(index));
                    generic().or_else(size).unwrap_or(Role::Type)
                }
                (_, next) if next == LParen || self.is_transform_operand(index) => {
                    let variable = self.is_full().then(local).flatten();
                    variable.unwrap_or(Role::Function)
                }
                _ => local().or_else(generic).unwrap_or(Role::Unknown),
            };
        }
    }

    fn mark(&mut self, start: TextSize, role: Role, is_declaration: bool) {
        if let Some(index) = self.starting_at(start).filter(|&at| self.kind(at) == Ident) {
            let word = &mut self.list[index];
            word.role = role;
            word.is_declaration |= is_declaration;
        }
    }

    fn mark_declarations(&mut self) {
        let (item, decl) = (self.item, self.item.decl(self.db));
        for (id, local) in item.body(self.db).locals() {
            self.mark(local.ident.range.start(), Role::Local(id), true);
        }
        for (position, generic) in decl.generics().iter().enumerate() {
            self.mark(
                generic.ident.range.start(),
                Role::Generic(item, position),
                true,
            );
        }
        let mut own = Role::Function;
        match decl {
            Decl::Class(class) => {
                own = Role::Type;
                for field in &class.fields {
                    self.mark(field.ident.range.start(), Role::Field, true);
                }
            }
            Decl::Alias(_) => own = Role::Type,
            Decl::Import(imports) => {
                for (position, import) in imports.iter().enumerate() {
                    let named = import.member.as_ref().unwrap_or(&import.module);
                    let is_renamed = import.ident.range != named.range;
                    self.mark(
                        import.ident.range.start(),
                        Role::Imported(position),
                        is_renamed,
                    );
                    self.mark(named.range.start(), Role::Imported(position), false);
                    let path = import.module.range + self.start;
                    for index in self.count_before(path.start())..self.count_before(path.end()) {
                        let start = self.list[index].range.start() - self.start;
                        self.mark(start, Role::Module(position), false);
                    }
                }
            }
            _ => {}
        }
        if let Some(ident) = decl.ident() {
            self.mark(ident.range.start(), own, true);
        }
    }

    /// Marks the variables that lowering found, and tells which names it found to be none.
    fn mark_variables(&mut self) -> impl Fn(usize) -> bool + use<> {
        let (body, mut globals) = (self.item.body(self.db), Vec::new());
        if self.is_full() {
            globals.resize(self.list.len(), false);
            for (id, expr) in body.exprs() {
                let start = body.expr_range(id).start();
                match *expr {
                    Expr::Local(local) => self.mark(start, Role::Local(local), false),
                    Expr::Name(_) => self
                        .starting_at(start)
                        .into_iter()
                        .for_each(|at| globals[at] = true),
                    _ => {}
                }
            }
            for (id, stmt) in body.stmts() {
                if let Stmt::Declare { local, .. } = *stmt {
                    self.mark(body.stmt_range(id).start(), Role::Local(local), false);
                }
            }
        }
        move |index| globals.get(index) == Some(&true)
    }

    /// The type parameters in force, those of a method's class first.
    pub(crate) fn generics(&self) -> Vec<(Item, usize, ladera_hir::Name)> {
        let owners = class_of(self.db, self.item).into_iter().chain([self.item]);
        let own = |item: Item| {
            let generics = item.decl(self.db).generics().iter().enumerate();
            generics.map(move |(position, generic)| (item, position, generic.ident.name.clone()))
        };
        owners.flat_map(own).collect()
    }

    /// A name means its latest declaration or, above them all, its first.
    fn visible_among(&self, namesakes: &[LocalId], offset: TextSize) -> Option<LocalId> {
        let body = self.item.body(self.db);
        let earlier =
            namesakes.partition_point(|&id| body[id].ident.range.start() + self.start < offset);
        let (before, after) = namesakes.split_at(earlier);
        let candidates = before.iter().rev().chain(after).take(MAX_NAMESAKES);
        candidates.copied().find(|&id| self.is_in_scope(id, offset))
    }

    /// Whether the name at `index`, in a type, stands where an int may.
    fn may_be_size(&self, index: usize) -> bool {
        const OF_TYPES: [&str; 7] = ["Array", "In", "Out", "InOut", "Diff", "list", "tuple"];
        self.is_full()
            && self.list[index].opener.is_some_and(|opener| {
                let takes_type = self
                    .before(opener)
                    .is_some_and(|it| OF_TYPES.contains(&it.text));
                self.list[opener].is_in_type && !(takes_type && index == opener + 1)
            })
    }

    /// Reads `wrt="x"` as `wrt=x`.
    fn unquote_wrt(&mut self, index: usize) {
        let word = self.list[index];
        if word.kind == Str
            && self.wrt_before(index).is_some()
            && let Some(text) = word.text.strip_circumfix(['"', '\''], ['"', '\''])
            && SyntaxKind::of_word(text) == Some(Ident)
        {
            let range = TextRange::at(word.range.start() + TextSize::new(1), TextSize::of(text));
            self.list[index] = super::Word {
                kind: Ident,
                text,
                range,
                ..word
            };
        }
    }
}
