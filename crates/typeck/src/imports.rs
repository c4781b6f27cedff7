//! What can be wrong with an import.

use ladera_hir::{
    Code, Db, Definition, Diagnostic, File, Help, Ident, Import, Item, Link, Name, Namespace,
    lookup, names_near, resolve_import,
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
            Some(Link::Cycle(chain)) => Some(cycle(&import.module, chain)),
            Some(Link::Unreadable(reason)) => {
                let message = format!("cannot use the module `{name}`: {reason}");
                Some(Diagnostic::new(Code::ModuleNotFound, *range, message))
            }
            link => Some(no_module(&import.module, link)),
        });
    }
}

fn cycle(module: &Ident, chain: &[Name]) -> Diagnostic {
    let message = format!(
        "this import leads back to this file: {}",
        chain.join(" -> ")
    );
    Diagnostic::new(Code::ImportCycle, module.range, message).help(match chain.len() {
        ..=2 => "remove the import, or rename this file",
        _ => "move what these modules share into one that imports none of them",
    })
}

fn no_module(Ident { name, range }: &Ident, link: Option<&Link>) -> Diagnostic {
    const PYTHON: [&str; 9] = [
        "__future__",
        "collections",
        "dataclasses",
        "jax",
        "math",
        "numpy",
        "random",
        "torch",
        "typing",
    ];
    let (meant, inside, roots) = match link {
        Some(Link::Missing {
            meant,
            inside,
            roots,
        }) => (meant, inside, &roots[..]),
        _ => (&None, &None, &[][..]),
    };
    let roots: String = roots.iter().map(|root| format!(", in `{root}`")).collect();
    let message = format!(
        "there is no module `{name}`: no `{}.loma` is beside this file{roots} or in the standard library",
        name.replace('.', "/")
    );
    let is_python = name
        .split('.')
        .next()
        .is_some_and(|top| PYTHON.contains(&top));
    let help: Help = match (inside, meant) {
        (Some(inside), _) => {
            format!("`{name}` is a folder: name a module in it, such as `{inside}`").into()
        }
        _ if is_python => {
            "loma cannot import Python; `sin`, `pi`, `dot`, `random`, `Callable` and the like need no import".into()
        }
        (_, Some(meant)) => Help::did_you_mean(*range, meant),
        _ => "if it is in another folder, add that to the `roots` of `loma.toml`".into(),
    };
    Diagnostic::new(Code::ModuleNotFound, *range, message).help(help)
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
