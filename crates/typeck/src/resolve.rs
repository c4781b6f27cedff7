//! Written types to resolved ones.

use ladera_hir::{
    Code, Db, Definition, Diagnostic, Dialect, File, Help, Namespace, TextRange, TypeRef,
    TypeRefKind, lookup, names_near,
};

use crate::{Struct, Ty};

/// The most `_d` prefixes that a type's name can have, as for nested `Diff[...]`.
const MAX_PREFIXES: u32 = 200;

/// The type that an annotation in `file` means.
pub fn resolve_type(db: &dyn Db, file: File, written: &TypeRef) -> Ty {
    resolve(db, file, written, &mut Vec::new())
}

pub(crate) fn resolve(
    db: &dyn Db,
    file: File,
    written: &TypeRef,
    diagnostics: &mut Vec<Diagnostic>,
) -> Ty {
    match &written.kind {
        TypeRefKind::Name(name) => named_type(db, file, name).unwrap_or_else(|| {
            diagnostics.push(unknown_type(db, file, name, written.range));
            Ty::Error
        }),
        TypeRefKind::Array(element, length) => {
            Ty::array(resolve(db, file, element, diagnostics), *length)
        }
        TypeRefKind::Diff(inner) => resolve(db, file, inner, diagnostics).diff(1),
        TypeRefKind::Error => Ty::Error,
    }
}

/// A scalar, a class, or the course compiler's name for a `Diff` of one, such as `_dfloat`.
pub fn named_type(db: &dyn Db, file: File, mut name: &str) -> Option<Ty> {
    if name == "int" {
        return Some(Ty::Int);
    }
    for order in 0..=MAX_PREFIXES {
        if name == "float" {
            return Some(Ty::Float.diff(order));
        }
        match lookup(db, file, Namespace::Classes, name.into()) {
            Some(Definition::Item(class)) => {
                return Some(Ty::Struct(Struct {
                    class: Some(class),
                    order,
                }));
            }
            Some(Definition::Unknown) => return Some(Ty::Error),
            None => name = name.strip_prefix("_d")?,
        }
    }
    None
}

fn unknown_type(db: &dyn Db, file: File, name: &str, range: TextRange) -> Diagnostic {
    let replacement = match name {
        "double" => Some("float"),
        "bool" => Some("int"),
        _ => None,
    };
    let help = match (replacement, name) {
        (Some(classic), _) => {
            let message = match file.dialect(db) {
                Dialect::Classic => format!("classic loma has no `{name}`: use `{classic}`"),
                Dialect::Full => format!("the full dialect is not supported yet: use `{classic}`"),
            };
            Some(Help::new(message).replace(range, classic))
        }
        (_, "Array" | "Diff" | "In" | "Out") => {
            let help = Help::new(format!(
                "it needs a type in brackets, as in `{name}[float]`"
            ));
            Some(help.replace(range, format!("{name}[float]")))
        }
        _ => {
            let classes = names_near(db, file, Namespace::Classes, name);
            let built_in = ["int", "float", "_dfloat"].into_iter();
            Help::spelling(range, name, built_in.chain(classes))
        }
    };
    Diagnostic::new(
        Code::UnknownType,
        range,
        format!("there is no type `{name}`"),
    )
    .maybe_help(help)
}
