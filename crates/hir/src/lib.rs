//! Files, items, names and bodies, as incremental queries.
//!
//! A [`File`] is a list of [`Item`]s, one for each top-level statement and each method. An item has a [`Decl`], which
//! is all that other items may depend on, and a [`Body`]. Every range counts from the start of the
//! item's chunk of text, so an edit elsewhere changes none of them.

mod body;
mod decl;
mod diagnostic;
mod file;
pub mod graph;
mod levels;
mod links;
mod lower;
mod modules;
mod scope;
mod summaries;
mod threads;
mod type_ref;

pub use body::{
    Arm, BinaryOp, Block, Body, Clause, Expr, ExprId, Local, LocalId, LocalKind, Nested, NestedId,
    Stmt, StmtId, UnaryOp,
};
pub use decl::{
    AliasDecl, Bound, ClassDecl, ConstantDecl, Decl, DerivativeDecl, Direction, FieldDecl,
    FunctionDecl, GenericDecl, Ident, Import, Kind, Mode, ParamDecl, method_name,
};
pub use diagnostic::{Code, Diagnostic, Edit, Extension, Help, Related, Safety, Severity, closest};
pub use file::{Dialect, File, Item, ItemSyntax, LineColumn};
pub use ladera_syntax::{Chunk, STACK_SIZE, TextRange, TextSize};
pub use links::MAX_TRACED_CALLS;
pub use modules::{
    LIBRARY, Link, Target, freeze, library_file, may_have_rules, resolve_import, resolve_member,
    resolve_name, resolve_value,
};
pub use salsa::{Database as Db, DatabaseImpl as Database};
pub use scope::{
    Definition, Namespace, has_repeated_names, is_defined_twice, lookup, names_from, names_near,
};
pub use summaries::SummaryKind;
pub use threads::in_parallel;
pub use type_ref::{TypeRef, TypeRefKind};

/// An identifier, in Unicode normal form NFKC, as Python compares them.
pub type Name = smol_str::SmolStr;

/// The name that an identifier's spelling stands for.
pub fn name(spelling: &str) -> Name {
    use unicode_normalization::UnicodeNormalization;
    if spelling.is_ascii() {
        Name::new(spelling)
    } else {
        spelling.nfkc().collect()
    }
}
