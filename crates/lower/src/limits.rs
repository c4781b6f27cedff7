//! The errors that show only once generics and closures are resolved.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ladera_hir::{Code, Diagnostic, Item, TextRange};
use ladera_typeck::Ty;
use rustc_hash::FxHashMap;

use crate::emitter::Emitter;

const MOST_INSTANCES: usize = 10_000;
const MOST_LEAVES: usize = 65_536;
const MOST_TYPE_PARTS: usize = 4 * MOST_LEAVES;

#[derive(Default)]
pub(crate) struct Usage {
    instances: FxHashMap<Item, usize>,
    /// How deep functions that return functions are being expanded, and how many were for the outermost.
    depth: usize,
    expansions: usize,
}

/// An error, with its range counted from the start of the file.
struct Refusal(Diagnostic);

/// Runs a lowering. A refusal unwinds, since it can come from anywhere and nothing can follow it.
pub(crate) fn attempt<T>(lowering: impl FnOnce() -> T) -> Result<T, Box<Diagnostic>> {
    catch_unwind(AssertUnwindSafe(lowering)).map_err(|cause| match cause.downcast::<Refusal>() {
        Ok(refusal) => Box::new(refusal.0),
        Err(other) => resume_unwind(other),
    })
}

impl Emitter<'_> {
    pub(crate) fn refuse(&self, code: Code, message: String, help: &str) -> ! {
        let error = |range| Diagnostic::new(code, range, message).help(help);
        resume_unwind(Box::new(Refusal(match self.blamed {
            Some((item, range)) => item.locate(self.db, &error(range)),
            None => error(TextRange::default()),
        })))
    }

    pub(crate) fn refuse_unknown_size(&self) -> ! {
        let message = "a size in this call is known only once the call has run".into();
        let help = "give the arrays sizes in their types, as in `Array[float, N]`";
        self.refuse(Code::UnknownSize, message, help)
    }

    fn refuse_runaway(&self, what: String) -> ! {
        let help = "each use of a generic or a closure with new types makes new code: make a helper take fewer kinds of argument";
        self.refuse(
            Code::LimitExceeded,
            format!("instantiation runs away here: {what}"),
            help,
        )
    }

    pub(crate) fn count_instance(&mut self, item: Item) {
        let count = self.usage.instances.entry(item).or_default();
        *count += 1;
        if *count > MOST_INSTANCES {
            let name = item.name(self.db);
            self.refuse_runaway(format!("`{name}` would have more than 10,000 instances"));
        }
    }

    pub(crate) fn limit_leaves(&self, count: usize) {
        if count > MOST_LEAVES {
            self.refuse_runaway("a type or a closure would have more than 65,536 parts".into());
        }
    }

    /// A type can grow without gaining leaves, through arguments that no field uses.
    pub(crate) fn limit_nesting(&self, ty: &Ty) {
        let mut parts = 0;
        let fits = ty.all(&mut |_| {
            parts += 1;
            parts <= MOST_TYPE_PARTS
        });
        self.limit_leaves(if fits { 0 } else { usize::MAX });
    }

    /// Writes a callee's code into its caller.
    pub(crate) fn inlined<T>(&mut self, expansion: impl FnOnce(&mut Self) -> T) -> T {
        self.usage.expansions = if self.usage.depth == 0 {
            1
        } else {
            self.usage.expansions + 1
        };
        if self.usage.expansions > MOST_INSTANCES {
            self.refuse_runaway("this function is made by more than 10,000 calls".into());
        }
        let (at, blamed) = (self.builder.at, self.blamed);
        self.usage.depth += 1;
        let result = ladera_typeck::deeper(|| expansion(self));
        self.usage.depth -= 1;
        (self.builder.at, self.blamed) = (at, blamed);
        result
    }

    /// Starts the count of expansions anew, for a function that is written only once.
    pub(crate) fn apart<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::take(&mut self.usage.depth), self.usage.expansions);
        let result = body(self);
        (self.usage.depth, self.usage.expansions) = outer;
        result
    }
}
