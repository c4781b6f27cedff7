//! The state of lowering one body, from its parameters to its result.

use ladera_hir::{Body, Item, TextRange};
use ladera_ir::{Builder, Function, ScalarType, Type, Value};
use ladera_typeck::{Inference, Ty, infer, signature};

use crate::Lowerer;
use crate::places::Place;
use crate::rebinding::Rebinding;
use crate::types::buffer_type;

pub(crate) struct Context<'a, 'db> {
    pub(crate) lowerer: &'a mut Lowerer<'db>,
    item: Item,
    pub(crate) body: &'db Body,
    pub(crate) inference: &'db Inference,
    pub(crate) builder: Builder,
    /// The leaves of every variable and temporary, the parameters' first. Each is a view, but for
    /// the scalars of a call's result.
    pub(crate) leaves: Vec<Value>,
    /// For each leaf of a parameter, whether the caller may have passed its memory twice.
    pub(crate) may_alias: Vec<bool>,
    /// Each variable's first leaf.
    pub(crate) locals: Vec<usize>,
    pub(crate) rebinding: Rebinding,
    pub(crate) work_item: Option<Value>,
    pub(crate) result: Place,
    /// A cell that says whether the function has returned.
    pub(crate) has_returned: Value,
    /// How many `return` statements have been lowered.
    pub(crate) returns: usize,
}

pub(crate) fn lower(lowerer: &mut Lowerer, item: Item) -> Function {
    let (db, mut builder) = (lowerer.db, Builder::default());
    let (body, result) = (item.body(db), &signature(db, item).result);
    let params = lowerer.types.params(db, item, &mut builder);
    let (mut leaves, mut may_alias) = (Vec::new(), Vec::new());
    let mut locals = vec![0; body.locals().len()];
    for (local, declared) in locals.iter_mut().zip(&params.declared) {
        *local = leaves.len();
        for &param in declared {
            let is_view = builder.ty(param).scalar().is_none();
            may_alias.push(is_view && !params.unique.contains(&param));
            leaves.push(if is_view {
                param.into()
            } else {
                builder.cell_with(param.into())
            });
        }
    }
    let (first_of_result, mut arrays) = (leaves.len(), params.result.iter());
    let mut returned = Vec::new();
    for leaf in lowerer.types.leaves(db, result) {
        if leaf.axes.is_empty() {
            returned.push(builder.alloc(buffer_type(&leaf)));
            leaves.extend(returned.last());
        } else {
            leaves.extend(arrays.next().copied().map(Value::Var));
        }
    }
    let mut context = Context {
        has_returned: builder.alloc(Type::cell(ScalarType::Bool)),
        result: Place::whole(first_of_result..leaves.len()),
        inference: infer(db, item),
        work_item: params.work.map(Value::Var),
        rebinding: Rebinding::default(),
        returns: 0,
        lowerer,
        item,
        body,
        builder,
        leaves,
        may_alias,
        locals,
    };
    context.find_rebound_arrays();
    context.block(body.top());
    let mut builder = context.builder;
    let yields = returned
        .into_iter()
        .map(|cell| builder.load(cell))
        .collect();
    Function {
        unique: params.unique.clone(),
        ..builder.finish(item.name(db).to_owned(), params.all(), yields)
    }
}

impl Context<'_, '_> {
    /// Makes the instructions that follow belong to `range`.
    pub(crate) fn point_at(&mut self, range: TextRange) {
        self.builder.at = self.lowerer.position(self.item, range);
    }

    pub(crate) fn count_leaves(&mut self, ty: &Ty) -> usize {
        self.lowerer.types.count_leaves(self.lowerer.db, ty)
    }

    /// An `if` whose arms give scalars.
    pub(crate) fn branch(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let at = self.builder.at;
        let [then, otherwise] = [true, false].map(|holds| {
            self.builder.open();
            let yields = arm(self, holds);
            self.builder.close(Vec::new(), yields)
        });
        self.builder.at = at;
        self.builder.branch(condition, then, otherwise)
    }
}
