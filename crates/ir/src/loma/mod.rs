//! Prints optimised IR as a program of the full dialect, which gives the same results.

mod calls;
mod control;
mod entry;
mod exprs;
mod helpers;
mod memory;
mod names;
mod types;
mod uses;
mod writer;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::host::Signature;
use crate::{FuncId, Module, Position};
use helpers::Helper;
use names::{Names, needs_builtin};
use types::Classes;

/// What all the functions of the printed program share.
struct Printer<'a> {
    module: &'a Module,
    /// Says where code came from, for a comment.
    origin: &'a dyn Fn(Position) -> String,
    names: Names,
    classes: Classes,
    helpers: BTreeSet<Helper>,
    helper_names: FxHashMap<Helper, String>,
    callees: FxHashMap<calls::Callee, String>,
    /// The text of each callee.
    definitions: Vec<String>,
}

/// A function for each signature, with all that those need.
pub fn print(
    module: &Module,
    signatures: &[Signature],
    functions: &[FuncId],
    origin: &dyn Fn(Position) -> String,
) -> String {
    let mut names = Names::reserved();
    for signature in signatures {
        names.take(&signature.name);
        signature
            .params
            .iter()
            .map(|param| &param.name)
            .chain(&signature.sizes)
            .for_each(|name| names.take(name));
    }
    let helper_names = Helper::ALL
        .iter()
        .map(|&helper| (helper, names.fresh(helper.name())))
        .collect();
    let mut printer = Printer {
        module,
        origin,
        names,
        classes: Classes::default(),
        helpers: BTreeSet::new(),
        helper_names,
        callees: FxHashMap::default(),
        definitions: Vec::new(),
    };
    let mut entries = Vec::from_iter(
        signatures
            .iter()
            .zip(functions)
            .map(|(signature, &function)| printer.entry(signature, function)),
    );
    let mut rest = printer.definitions;
    let helpers = printer.helpers.iter();
    rest.extend(helpers.map(|helper| helper.definition(&printer.helper_names[helper])));
    // No printed code calls an entry, so one that hides a built-in can step aside.
    let reserved = Names::reserved();
    for (position, Signature { name, .. }) in signatures.iter().enumerate() {
        if reserved.has(name)
            && entries
                .iter()
                .chain(&rest)
                .any(|text| needs_builtin(text, name))
        {
            let header = format!("def {}", printer.names.fresh(name));
            entries[position] = entries[position].replacen(&format!("def {name}"), &header, 1);
        }
    }
    [printer.classes.definitions, entries, rest]
        .concat()
        .join("\n\n")
}
