//! Typed function bodies to IR.
//!
//! Structs end here: a value becomes its leaves (see [`ladera_ir::host`]). Every variable is put in
//! memory, and the optimiser makes SSA values of those that can be.

mod calls;
mod exprs;
mod function;
mod places;
mod rebinding;
mod stmts;
mod types;
mod wrappers;

use ladera_hir::{Db, File, Item};
use ladera_ir::host::Signature;
use ladera_ir::{FuncId, Module, Position};
use ladera_typeck::{callees, signature};
use rustc_hash::FxHashMap;

use types::Types;

/// A module whose derivatives are yet to be resolved, with the functions that the host may call.
pub struct Program {
    pub module: Module,
    pub signatures: Vec<Signature>,
    /// One for each signature.
    pub functions: Vec<FuncId>,
}

/// Lowers `exports` and all that they need. The file must have no errors.
pub fn lower(db: &dyn Db, file: File, exports: &[Item]) -> Program {
    let mut lowerer = Lowerer {
        db,
        module: Module::new(vec![file.path(db).to_string()]),
        types: Types::default(),
        lowered: FxHashMap::default(),
    };
    let mut pending: Vec<(Item, bool)> = exports.iter().rev().map(|&item| (item, false)).collect();
    while let Some((item, has_callees)) = pending.pop() {
        if lowerer.lowered.contains_key(&item) {
            continue;
        }
        if has_callees {
            lowerer.item(item);
        } else {
            pending.push((item, true));
            pending.extend(callees(db, item).iter().map(|&callee| (callee, false)));
        }
    }
    let functions = exports.iter().map(|&item| lowerer.entry(item)).collect();
    Program {
        signatures: exports
            .iter()
            .map(|&item| lowerer.types.signature(db, item))
            .collect(),
        functions,
        module: lowerer.module,
    }
}

/// The IR of one item. That of an `@simd` function is one work item, whose number comes last.
#[derive(Clone, Copy)]
struct Lowered {
    plain: FuncId,
    /// For calls whose adjoints may overlap their inputs.
    overlapping: FuncId,
}

struct Lowerer<'db> {
    db: &'db dyn Db,
    module: Module,
    types: Types,
    lowered: FxHashMap<Item, Lowered>,
}

impl Lowerer<'_> {
    fn item(&mut self, item: Item) {
        let [plain, overlapping] = match signature(self.db, item).derivative {
            Some(derivative) => [false, true].map(|overlap| {
                let wrapper = wrappers::derivative(self, item, derivative, overlap);
                self.module.add(wrapper)
            }),
            None => {
                let function = function::lower(self, item);
                [self.module.add(function); 2]
            }
        };
        self.lowered.insert(item, Lowered { plain, overlapping });
    }

    fn entry(&mut self, item: Item) -> FuncId {
        if !signature(self.db, item).is_simd {
            return self.lowered[&item].plain;
        }
        let launch = wrappers::launch(self, item);
        self.module.add(launch)
    }

    fn position(&self, item: Item, range: ladera_hir::TextRange) -> Position {
        let place = item.line_column(self.db, range);
        Position {
            file: 0,
            line: place.line,
            column: place.column,
        }
    }
}
