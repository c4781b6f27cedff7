//! What a name means.

use ladera_hir::{
    Db, Decl, Definition, ExprId, File, Ident, Import, Item, Link, LocalId, Namespace, Nested,
    Target, TextRange, TextSize, lookup, resolve_import, resolve_member, resolve_name,
};
use ladera_syntax::SyntaxKind::{self, Dot, LParen};
use ladera_typeck::{
    Callee, Param, Signature, Struct, Ty, find_callee, find_function, find_method, infer,
    named_type, resolve_type,
};

use crate::builtins::Builtin;
use crate::words::{Role, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    Local(Item, LocalId),
    /// One of the type parameters that are written on the item.
    Generic(Item, usize),
    /// Also a method or a constant, but never a constructor.
    Function(Callee),
    /// A class or an alias. Also meant by `_dFoo`.
    Class(Item),
    /// Of a class and its `Diff`s, or of `Diff[float]`.
    Field(Option<Item>, usize),
    Module(File),
    Builtin(&'static Builtin),
}

impl From<Callee> for Symbol {
    fn from(callee: Callee) -> Symbol {
        match callee {
            Callee::Class(class) => Symbol::Class(class),
            _ => Symbol::Function(callee),
        }
    }
}

impl Symbol {
    /// The name at `offset`, as its item's words, its index among them and its meaning.
    pub(crate) fn at(
        db: &dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<(Words<'_>, usize, Symbol)> {
        let words = Words::at(db, file, offset)?;
        let index = words.name_at(offset)?;
        let symbol = words.symbol(index)?;
        Some((words, index, symbol))
    }

    pub(crate) fn of_item(db: &dyn Db, item: Item) -> Symbol {
        match item.decl(db).namespace() {
            Some(Namespace::Classes) => Symbol::Class(item),
            _ => Symbol::Function(Callee::Function(item)),
        }
    }

    fn of_target(db: &dyn Db, target: Target) -> Option<Symbol> {
        match target {
            Target::Item(item) => Some(Symbol::of_item(db, item)),
            Target::Module(module) => Some(Symbol::Module(module)),
            Target::Unknown => None,
        }
    }

    pub(crate) fn of_import(db: &dyn Db, file: File, import: &Import) -> Option<Symbol> {
        Symbol::of_target(db, resolve_import(db, file, import)?)
    }

    /// What `module.name` means.
    pub(crate) fn member(db: &dyn Db, module: File, name: &str) -> Option<Symbol> {
        let mut namespaces = [Namespace::Functions, Namespace::Classes].into_iter();
        Symbol::of_target(
            db,
            namespaces.find_map(|it| resolve_member(db, module, it, name))?,
        )
    }

    /// The written parameter or field that `param` is, or is the adjoint of.
    pub(crate) fn of_param(db: &dyn Db, param: &Param) -> Option<Symbol> {
        let (item, range) = param.origin?;
        let is_it = |ident: &Ident| {
            let prefixes = param.name.strip_suffix(ident.name.as_str());
            ident.range.start() == range.start()
                && prefixes.is_some_and(|it| it.trim_start_matches("_d").is_empty())
        };
        let field = match item.decl(db) {
            Decl::Class(class) => class.fields.iter().position(|field| is_it(&field.ident)),
            _ => None,
        };
        field
            .map(|number| Symbol::Field(Some(item), number))
            .or_else(|| {
                let (id, _) = item
                    .body(db)
                    .locals()
                    .find(|(_, local)| is_it(&local.ident))?;
                Some(Symbol::Local(item, id))
            })
    }

    /// The item that declares this symbol, and the name there. Modules and built-in things have none.
    pub(crate) fn declaration(self, db: &dyn Db) -> Option<(Item, &Ident)> {
        match self {
            Symbol::Local(item, local) => Some((item, &item.body(db)[local].ident)),
            Symbol::Generic(item, position) => {
                Some((item, &item.decl(db).generics()[position].ident))
            }
            Symbol::Function(Callee::Function(item)) | Symbol::Class(item) => {
                Some((item, item.decl(db).ident()?))
            }
            Symbol::Field(Some(item), number) => match item.decl(db) {
                Decl::Class(class) => Some((item, &class.fields[number].ident)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The whole declaration, counted from the start of its item.
    pub(crate) fn extent(self, db: &dyn Db) -> Option<TextRange> {
        let (item, ident) = self.declaration(db)?;
        let written = match (self, item.decl(db)) {
            (Symbol::Field(_, number), Decl::Class(class)) => class.fields[number].ty.range,
            (Symbol::Local(..) | Symbol::Generic(..), _) => {
                self.nested_def(db).map_or(ident.range, |(_, range)| range)
            }
            _ => item.syntax(db).range(),
        };
        Some(ident.range.cover(written))
    }

    /// The `def` inside a function that this variable names, and where it is.
    pub(crate) fn nested_def(self, db: &dyn Db) -> Option<(&Nested, TextRange)> {
        let Symbol::Local(item, local) = self else {
            return None;
        };
        let body = item.body(db);
        let (id, nested) = body
            .nested()
            .find(|(_, it)| it.ident == body[local].ident)?;
        let (expr, _) = body
            .exprs()
            .find(|(_, it)| **it == ladera_hir::Expr::Function(id))?;
        Some((nested, item.syntax(db).chunk.trimmed(body.expr_range(expr))))
    }

    /// For a parameter or a field, its default if it has one; `None` for any other symbol.
    pub(crate) fn default(self, db: &dyn Db) -> Option<Option<ExprId>> {
        match self {
            Symbol::Field(class, number) => class?.body(db).defaults().get(number).copied(),
            Symbol::Local(item, local) => {
                let body = item.body(db);
                match body[local].owner.map(|owner| &body[owner]) {
                    Some(nested) => {
                        Some(nested.defaults[nested.locals.iter().position(|&it| it == local)?])
                    }
                    None => (body[local].kind == ladera_hir::LocalKind::Param)
                        .then(|| body.defaults().get(local.index()).copied().flatten()),
                }
            }
            _ => None,
        }
    }
}

impl Words<'_> {
    pub(crate) fn symbol(&self, index: usize) -> Option<Symbol> {
        let (db, item, word) = (self.db, self.item, &self.list[index]);
        if word.kind != SyntaxKind::Ident {
            return None;
        }
        match (word.role, word.is_declaration) {
            // A variable that is no function does not hide one.
            (Role::Local(_), false)
                if self.kind(index + 1) == LParen
                    && let Some(callee) =
                        self.expr(index).and_then(|it| infer(db, item).callee(it)) =>
            {
                Some(callee.into())
            }
            (Role::Local(local), _) => Some(Symbol::Local(item, local)),
            (Role::Generic(owner, position), _) => Some(Symbol::Generic(owner, position)),
            (Role::Function | Role::Type, true) => Some(Symbol::of_item(db, item)),
            (Role::Function | Role::Type | Role::Unknown, _) => self.global(index),
            (Role::Field, true) => Some(Symbol::Field(
                Some(item),
                plain(item).field(db, &word.name())?.0,
            )),
            (Role::Field, false) => self.field(index),
            (Role::Decorator | Role::MaxIter, _) => self.builtin(index, word.role),
            (Role::Keyword, _) => {
                let called = self.called(word.opener?);
                let param = called.and_then(|it| self.named_param(&it.signature, index));
                param.or_else(|| self.builtin(index, Role::Keyword))
            }
            (Role::Wrt, _) => {
                self.named_param(&*self.differentiated(self.wrt_before(index)?)?, index)
            }
            (Role::Module(position), _) => {
                match self
                    .file()
                    .link_of(db, &self.imports()[position].module.name)?
                {
                    Link::File(module) => Some(Symbol::Module(*module)),
                    _ => None,
                }
            }
            (Role::Imported(position), _) => {
                Symbol::of_import(db, self.file(), &self.imports()[position])
            }
        }
    }

    fn imports(&self) -> &[Import] {
        imports_of(self.db, self.item)
    }

    fn builtin(&self, index: usize, role: Role) -> Option<Symbol> {
        Builtin::named(self.list[index].text, role, self.dialect).map(Symbol::Builtin)
    }

    fn named_param(&self, signature: &Signature, index: usize) -> Option<Symbol> {
        let name = self.list[index].name();
        Symbol::of_param(self.db, signature.params.iter().find(|it| it.name == name)?)
    }

    /// What the name at `index` means at the top level of the file.
    pub(crate) fn global(&self, index: usize) -> Option<Symbol> {
        let (db, file, word) = (self.db, self.file(), &self.list[index]);
        let name = word.name();
        let class = || Symbol::of_target(db, resolve_name(db, file, Namespace::Classes, &name)?);
        let dual = || match named_type(db, file, &name)? {
            Ty::Struct(Struct {
                class: Some(class), ..
            }) => Some(Symbol::Class(class)),
            Ty::Struct(_) => Builtin::named("Diff", Role::Type, self.dialect).map(Symbol::Builtin),
            _ => None,
        };
        let ty = || {
            class()
                .or_else(dual)
                .or_else(|| self.builtin(index, Role::Type))
        };
        let function = || find_function(db, file, &name).map(|it| Symbol::of_item(db, it));
        let callee = || find_callee(db, file, &name).map(Symbol::from);
        match (word.role, self.is_full()) {
            (Role::Type, false) => ty(),
            (Role::Function, false) if self.is_transform_operand(index) => {
                function().or_else(callee)
            }
            (Role::Function, false) => callee()
                .or_else(|| self.builtin(index, word.role))
                .or_else(ty),
            (_, false) => function().or_else(ty),
            (Role::Type, true) => ty().or_else(callee),
            (Role::Function, true) => callee().or_else(ty),
            (_, true) => function().or_else(ty).or_else(callee),
        }
    }

    /// The module that the name at `index` is a member of.
    pub(crate) fn module_before(&self, index: usize) -> Option<File> {
        // Each module imports the next, so a real path is short.
        const MAX_PATH: usize = 8;
        let mut first = index;
        while self.kind_before(first) == Dot && index - first < 2 * MAX_PATH {
            first = first
                .checked_sub(2)
                .filter(|&at| self.kind(at) == SyntaxKind::Ident)?;
        }
        if first == index
            || !self.is_full()
            || !matches!(
                self.list[first].role,
                Role::Unknown | Role::Type | Role::Function
            )
        {
            return None;
        }
        (first..index)
            .step_by(2)
            .try_fold(self.file(), |module, at| {
                match Symbol::member(self.db, module, &self.list[at].name())? {
                    Symbol::Module(inner) => Some(inner),
                    _ => None,
                }
            })
    }

    fn field(&self, index: usize) -> Option<Symbol> {
        let (db, name) = (self.db, self.list[index].name());
        if let Some(module) = self.module_before(index) {
            return Symbol::member(db, module, &name);
        }
        match self.type_before(index.checked_sub(1)?) {
            Ty::Struct(owner) => match owner.field(db, &name) {
                Some((number, _)) => Some(Symbol::Field(owner.class, number)),
                None => Some(Symbol::of_item(db, find_method(db, owner, &name)?)),
            },
            Ty::Array(_) | Ty::List(_) => self.builtin(index, Role::Field),
            _ => None,
        }
    }

    /// The struct that the field at `index` is taken of.
    pub(crate) fn owner(&self, index: usize) -> Option<Struct> {
        match self.type_before(index.checked_sub(1)?) {
            Ty::Struct(owner) => Some(owner.clone()),
            _ => None,
        }
    }

    /// The import whose `as` gave the name at `index`, which means `symbol`, its spelling.
    pub(crate) fn renaming_import(&self, index: usize, symbol: Symbol) -> Option<(Item, &Ident)> {
        let (db, word) = (self.db, &self.list[index]);
        let source = |file: File, import: &Import| match file.link_of(db, &import.module.name)? {
            Link::File(module) => Some((*module, import.member.as_ref()?.name.clone())),
            _ => None,
        };
        let (mut file, mut name) = match word.role {
            Role::Imported(position) if word.is_declaration => {
                return Some((self.item, &self.imports()[position].ident));
            }
            Role::Imported(position) => source(self.file(), &self.imports()[position])?,
            Role::Field => (self.module_before(index)?, word.name()),
            Role::Unknown | Role::Function | Role::Type => (self.file(), word.name()),
            _ => return None,
        };
        let home = symbol.declaration(db).map(|(item, _)| item.file(db));
        while Some(file) != home {
            let bare = std::iter::successors(Some(name.as_str()), |it| it.strip_prefix("_d"));
            let (item, import) = bare
                .into_iter()
                .find_map(|name| import_named(db, file, name))?;
            if import.ident.range != import.member.as_ref().unwrap_or(&import.module).range {
                return Some((item, &import.ident));
            }
            (file, name) = source(file, import)?;
        }
        None
    }

    /// The type of what the name at `index` stands for; for a function, of its result.
    pub(crate) fn type_of(&self, index: usize, symbol: Symbol) -> Ty {
        let (db, word) = (self.db, &self.list[index]);
        match symbol {
            Symbol::Function(callee) => match self.type_before(index + 1) {
                Ty::Function(instance) => instance.result.clone(),
                Ty::Error => callee.signature(db, self.dialect).result.clone(),
                constant => constant.clone(),
            },
            Symbol::Local(item, local) => infer(db, item).local_ty(local).clone(),
            Symbol::Field(Some(class), _) if word.is_declaration || word.role != Role::Field => {
                plain(class)
                    .field(db, &word.name())
                    .map_or(Ty::Error, |(_, ty)| ty)
            }
            Symbol::Field(..) => self.type_before(index + 1).clone(),
            Symbol::Builtin(_) if word.role == Role::Field => self.type_before(index + 1).clone(),
            Symbol::Class(item) => match item.decl(db) {
                Decl::Alias(alias) => resolve_type(db, item, &alias.ty),
                _ => {
                    let named = named_type(db, self.file(), &word.name());
                    let is_diff = |ty: &Ty| matches!(ty, Ty::Struct(it) if it.order > 0);
                    let named = named.filter(|ty| is_diff(ty) && !word.is_declaration);
                    named.unwrap_or_else(|| Ty::Struct(plain(item)))
                }
            },
            Symbol::Builtin(_) => named_type(db, self.file(), &word.name()).unwrap_or(Ty::Error),
            Symbol::Generic(..) | Symbol::Module(_) => Ty::Error,
        }
    }
}

/// A class whose fields still mention its type parameters.
pub(crate) fn plain(class: Item) -> Struct {
    Struct {
        class: Some(class),
        args: Default::default(),
        order: 0,
    }
}

pub(crate) fn imports_of(db: &dyn Db, item: Item) -> &[Import] {
    match item.decl(db) {
        Decl::Import(imports) => imports,
        _ => &[],
    }
}

fn import_named<'db>(db: &'db dyn Db, file: File, name: &str) -> Option<(Item, &'db Import)> {
    let Definition::Item(item) = lookup(db, file, Namespace::Imports, name.into())? else {
        return None;
    };
    Some((
        item,
        imports_of(db, item)
            .iter()
            .find(|it| it.ident.name == name)?,
    ))
}
