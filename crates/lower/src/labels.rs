//! Gives the IR's values the names of the variables that hold them, for those who read a derivative.

use ladera_hir::LocalId;
use ladera_ir::{Function, Label, Op, Position, Value, labels_by_value};
use ladera_typeck::Ty;

use crate::emitter::Emitter;
use crate::frame::Frame;
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

/// What is read from a scalar variable's cell is that variable too.
pub(crate) fn label_loads(function: &mut Function) {
    let (cells, mut loaded) = (labels_by_value(&function.labels), Vec::new());
    function.body.walk(&mut |inst| {
        if inst.op == Op::Load {
            let labels = cells.get(&inst.args[0]).into_iter().flatten();
            loaded.extend(labels.map(|&label| (inst.results[0].into(), label.clone())));
        }
    });
    function.labels.extend(loaded);
}

impl Frame<'_, '_> {
    pub(crate) fn label(&mut self, local: LocalId, val: &Val) {
        if self.out.keeps_names {
            let ident = &self.body[local].ident;
            let declared = self
                .out
                .position(self.item, ident.range)
                .unwrap_or(Position::CALLER);
            self.out.label(
                val,
                &self.scope.closed(self.types.local_ty(local)),
                ident.name.to_string(),
                declared,
            );
        }
    }
}

impl Emitter<'_> {
    /// Names memory that no variable of the source stands for.
    pub(crate) fn label_own(&mut self, val: &Val, name: &str) {
        for view in val
            .views()
            .into_iter()
            .filter(|_| self.keeps_names)
            .collect::<Vec<_>>()
        {
            self.label(
                &view.clone().into(),
                &Ty::Void,
                name.into(),
                Position::CALLER,
            );
        }
    }

    /// A cell that says whether something has happened.
    pub(crate) fn flag(&mut self, name: &str) -> Value {
        let cell = self.builder.cell_with(false.into());
        self.label_own(&View::whole(cell, []).into(), name);
        cell
    }

    fn label(&mut self, val: &Val, ty: &Ty, name: String, declared: Position) {
        let value = match (val, ty.core()) {
            (Tree::Leaf(Part::Scalar(value)), _) => *value,
            (Tree::Leaf(Part::View(view)), _) => view.root,
            (Tree::Leaf(Part::List(list)), Ty::List(element)) => {
                return self.label(&list.items, element, name, declared);
            }
            (Tree::Record(parts), Ty::Struct(class)) => {
                for (part, field) in parts.iter().zip(class.fields(self.db)) {
                    self.label(part, &field.ty, format!("{name}.{}", field.name), declared);
                }
                return;
            }
            (Tree::Record(parts), Ty::Tuple(types)) => {
                for (position, (part, ty)) in parts.iter().zip(&**types).enumerate() {
                    self.label(part, ty, format!("{name}[{position}]"), declared);
                }
                return;
            }
            _ => return,
        };
        self.builder.labels.push((
            value,
            Label {
                name: name.into(),
                declared,
                order: 0,
                is_again: false,
            },
        ));
    }
}
