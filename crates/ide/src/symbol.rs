//! What a name means.

use ladera_hir::{Db, Decl, File, Item, LocalId, TextRange, TextSize};
use ladera_syntax::SyntaxKind::Ident;
use ladera_typeck::{Callee, Struct, Ty, find_callee, find_function, named_type};

use crate::builtins::Builtin;
use crate::words::{Role, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    Local(Item, LocalId),
    Function(Callee),
    /// Also meant by `_dFoo`.
    Class(Item),
    /// Of a class and its `Diff`s, or of `Diff[float]`.
    Field(Option<Item>, usize),
    Builtin(&'static Builtin),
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

    /// The item that declares this symbol, and the name there. Built-in things have none.
    pub(crate) fn declaration(self, db: &dyn Db) -> Option<(Item, &ladera_hir::Ident)> {
        match self {
            Symbol::Local(item, local) => Some((item, &item.body(db)[local].ident)),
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
            (Symbol::Local(..), _) => ident.range,
            _ => item.syntax(db).range(),
        };
        Some(ident.range.cover(written))
    }
}

impl Words<'_> {
    pub(crate) fn symbol(&self, index: usize) -> Option<Symbol> {
        let (db, item, word) = (self.db, self.item, &self.list[index]);
        if word.kind != Ident {
            return None;
        }
        let (file, name) = (item.file(db), word.name());
        let builtin = || Builtin::named(&name, word.role).map(Symbol::Builtin);
        let ty = || match named_type(db, file, &name)? {
            Ty::Struct(Struct { class, .. }) => match class {
                Some(class) => Some(Symbol::Class(class)),
                None => Builtin::named("Diff", Role::Type).map(Symbol::Builtin),
            },
            _ => None,
        };
        let function = || find_function(db, file, &name).map(Callee::Function);
        match (word.role, word.is_declaration) {
            (Role::Local(local), _) => Some(Symbol::Local(item, local)),
            (Role::Function, true) => Some(Symbol::Function(Callee::Function(item))),
            (Role::Function, _) if self.is_transform_operand(index) => {
                (function().or_else(|| find_callee(db, file, &name))).map(Symbol::Function)
            }
            (Role::Function, _) => (find_callee(db, file, &name).map(Symbol::Function))
                .or_else(builtin)
                .or_else(ty),
            (Role::Type, true) => Some(Symbol::Class(item)),
            (Role::Type, _) => ty().or_else(builtin),
            (Role::Field, is_declaration) => {
                let own = Struct {
                    class: Some(item),
                    args: Default::default(),
                    order: 0,
                };
                let owner = if is_declaration {
                    own
                } else {
                    self.owner(index)?
                };
                Some(Symbol::Field(owner.class, owner.field(db, &name)?.0))
            }
            (Role::Decorator | Role::MaxIter, _) => builtin(),
            (Role::Unknown, _) => function().map(Symbol::Function).or_else(ty),
        }
    }

    /// The struct that the field at `index` is taken of.
    pub(crate) fn owner(&self, index: usize) -> Option<Struct> {
        match self.type_before(index.checked_sub(1)?) {
            Ty::Struct(owner) => Some(owner.clone()),
            _ => None,
        }
    }

    /// The type of what the name at `index` stands for; for a function, of its result.
    pub(crate) fn type_of(&self, index: usize, symbol: Symbol) -> Ty {
        let (db, word) = (self.db, &self.list[index]);
        match symbol {
            Symbol::Function(callee) => callee.signature(db, self.dialect).result.clone(),
            Symbol::Class(class) | Symbol::Field(Some(class), _) if word.is_declaration => {
                let owner = Struct {
                    class: Some(class),
                    args: Default::default(),
                    order: 0,
                };
                match symbol {
                    Symbol::Class(_) => Ty::Struct(owner),
                    _ => owner
                        .field(db, &word.name())
                        .map_or(Ty::Error, |(_, ty)| ty),
                }
            }
            Symbol::Local(..) | Symbol::Field(..) => self.type_before(index + 1).clone(),
            Symbol::Class(_) | Symbol::Builtin(_) => {
                named_type(db, self.item.file(db), &word.name()).unwrap_or(Ty::Error)
            }
        }
    }
}
