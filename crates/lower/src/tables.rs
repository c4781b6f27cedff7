//! Module constants that are no numbers.
//!
//! The IR has no globals. A small constant is made in each function that uses it, where it can fold. A large
//! one is made once for each call from the host, and handed down as further parameters.

use std::rc::Rc;

use ladera_ir::{Type, Value, Var};
use rustc_hash::FxHashMap;

use crate::closures::Closure;
use crate::emitter::Emitter;
use crate::form::{Element, Form};
use crate::memory::MOST_FIXED_CELLS;
use crate::value::{Part, Val};
use crate::views::View;

const MOST_FOLDED_CELLS: u64 = 16;

/// The constants of the function in hand, by the functions that give them.
#[derive(Default)]
pub(crate) struct Tables {
    known: FxHashMap<Rc<Closure>, Val>,
    /// Whether its callers can supply them.
    pub(crate) may_borrow: bool,
    pub(crate) borrowed: Vec<Rc<Closure>>,
    /// One for each leaf of those.
    pub(crate) params: Vec<Var>,
}

/// The type of each leaf, if the constant is large.
fn large_leaves(form: &Form) -> Option<Vec<Type>> {
    let (mut types, mut total) = (Vec::new(), 0);
    for shape in form.leaves() {
        let Element::Scalar(element) = shape.element else {
            return None;
        };
        let lengths = shape.lengths.iter();
        let axes = lengths.map(|length| Some(Some(length.known()?.int()? as u32)));
        let buffer = Type::Buffer(element, axes.collect::<Option<_>>()?);
        total += buffer
            .cells()
            .filter(|cells| (1..=MOST_FIXED_CELLS).contains(cells))?;
        types.push(match shape.lengths.is_empty() {
            true => Type::Scalar(element),
            false => buffer,
        });
    }
    (total > MOST_FOLDED_CELLS).then_some(types)
}

impl Emitter<'_> {
    pub(crate) fn constant(&mut self, getter: &Rc<Closure>) -> Val {
        let result = &getter.signature.result;
        if result.is_number() {
            return self.call(getter, Vec::new(), None);
        } else if let Some(table) = self.tables.known.get(getter) {
            return table.clone();
        }
        let form = self.form(result, &getter.scope);
        let table = match large_leaves(&form).filter(|_| self.tables.may_borrow) {
            Some(types) => self.borrow_table(getter, &form, types),
            None => {
                let open = self.builder.suspend();
                let table = self.call(getter, Vec::new(), None);
                let table = self.loaded_numbers(&table);
                self.builder.resume(open);
                table
            }
        };
        self.claim(&table);
        self.tables.known.insert(getter.clone(), table.clone());
        table
    }

    fn borrow_table(&mut self, getter: &Rc<Closure>, form: &Form, types: Vec<Type>) -> Val {
        self.tables.borrowed.push(getter.clone());
        let mut types = types.into_iter();
        form.map(|shape| {
            let param = self.builder.var(types.next().expect("each leaf has one"));
            self.tables.params.push(param);
            if shape.lengths.is_empty() {
                return Part::Scalar(param.into());
            }
            self.private.insert(param.into());
            self.unique.push(param);
            let lengths = shape.lengths.iter().map(|length| length.known());
            Part::View(View::whole(param.into(), lengths))
        })
    }

    /// The arguments for the constants that a callee borrows.
    pub(crate) fn lend_tables(&mut self, borrowed: &[Rc<Closure>]) -> Vec<Value> {
        let mut args = Vec::new();
        for getter in borrowed {
            for part in self.constant(getter).leaves() {
                args.push(part.view().map_or_else(|| self.read(part), |it| it.root));
            }
        }
        args
    }
}
