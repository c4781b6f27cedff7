//! What can be wrong with an import.

use ladera_hir::{
    Code, Db, Definition, Diagnostic, File, Help, Ident, Import, Item, Link, Namespace, lookup,
    names_near, resolve_import,
};

pub(crate) fn check(
    db: &dyn Db,
    item: Item,
    imports: &[Import],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let file = item.file(db);
    for (position, import) in imports.iter().enumerate() {
        let Ident { name, range } = &import.module;
        let is_repeat = position > 0 && imports[position - 1].module == import.module;
        diagnostics.extend(match file.link_of(db, name) {
            Some(&Link::File(module)) => match (resolve_import(db, file, import), &import.member) {
                (None, Some(member)) => Some(no_member(db, module, member)),
                _ => clash(db, item, import),
            },
            _ if is_repeat => None,
            Some(Link::Cycle(path)) => {
                let message = format!("this import leads back to this file: {}", path.join(" imports "));
                Some(Diagnostic::new(Code::ImportCycle, *range, message).help("move what both modules need into a third"))
            }
            Some(Link::Unreadable(reason)) => Some(Diagnostic::new(Code::ModuleNotFound, *range, format!("cannot use the module `{name}`: {reason}"))),
            None => {
                let help = match name.as_str() {
                    "math" | "numpy" | "typing" | "dataclasses" | "random" | "__future__" => {
                        "loma cannot import Python; `sin`, `pi`, `dot`, `random`, `Callable` and the like need no import".into()
                    }
                    _ => format!("it would be `{}.loma`, beside this file or under one of the `roots` of `loma.toml`", name.replace('.', "/")),
                };
                Some(Diagnostic::new(Code::ModuleNotFound, *range, format!("there is no module `{name}`")).help(help))
            }
        });
    }
}

/// The error if the name that `import` binds means something else too.
fn clash(db: &dyn Db, item: Item, import: &Import) -> Option<Diagnostic> {
    let (file, Ident { name, range }) = (item.file(db), &import.ident);
    let (other, at) = [Namespace::Functions, Namespace::Classes, Namespace::Imports]
        .into_iter()
        .find_map(|namespace| {
            let Definition::Item(other) = lookup(db, file, namespace, name.clone())? else {
                return None;
            };
            let ladera_hir::Decl::Import(imports) = other.decl(db) else {
                return Some((other, other.decl(db).ident()?.range));
            };
            let first = imports.iter().find(|first| first.ident.name == *name)?;
            (resolve_import(db, file, first) != resolve_import(db, file, import))
                .then_some((other, first.ident.range))
        })?;
    let error = Diagnostic::new(
        Code::DuplicateDefinition,
        *range,
        format!("`{name}` is defined twice"),
    );
    Some(
        error
            .note_in(other, at, "also defined here")
            .help("import it under another name, with `as`"),
    )
}

pub(crate) fn no_member(db: &dyn Db, module: File, Ident { name, range }: &Ident) -> Diagnostic {
    let names = [Namespace::Classes, Namespace::Functions]
        .into_iter()
        .flat_map(|namespace| names_near(db, module, namespace, name));
    let file_name = module
        .path(db)
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    let error = Diagnostic::new(
        Code::ImportNotFound,
        *range,
        format!("`{file_name}` defines no `{name}`"),
    );
    error.maybe_help(Help::spelling(*range, name, names))
}
