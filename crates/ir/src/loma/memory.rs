//! Buffers as places in arrays and structs, and tapes and overlays as lists.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::exprs::{Expr, Precedence};
use super::writer::{Binding, Body};
use crate::host::{HostType, Length};
use crate::{Function, Inst, Module, Op, ScalarType, Type, Value, Var};

#[derive(Clone)]
pub(super) enum Memory {
    Place(Place),
    /// A list for each type of value on it.
    Tape(Vec<(ScalarType, String)>),
    Overlay(Rc<Overlay>),
}

/// A view: an expression, and the way from there to its leaf.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: String,
    /// An array, or the number of a cell.
    pub(super) ty: HostType,
    /// The field to take of each struct that is yet to come.
    pub(super) fields: Vec<usize>,
    /// The whole buffer, if this is a part of one, and the indices into that.
    within: Option<(Rc<Place>, Vec<Expr>)>,
    ends_in_index: bool,
}

/// It has a list for each buffer whose cells are its keys, or one for ints. Those are declared once they are known.
pub(super) struct Overlay {
    name: String,
    element: ScalarType,
    /// The line of the declarations, and its depth.
    declared: (usize, usize),
    lists: RefCell<Vec<(Leaf, String)>>,
}

/// The text and the fields of a whole buffer.
type Leaf = (String, Vec<usize>);

impl Place {
    pub(super) fn new(text: String, ty: HostType, fields: &[usize]) -> Place {
        Place {
            text,
            ty,
            fields: fields.to_vec(),
            within: None,
            ends_in_index: false,
        }
        .in_fields()
    }

    /// The leaves of a value, in order.
    pub(super) fn leaves(text: &str, ty: &HostType) -> Vec<Place> {
        fn paths(ty: &HostType) -> Vec<Vec<usize>> {
            match ty {
                HostType::Scalar(_) => vec![Vec::new()],
                HostType::Array { element, .. } => paths(element),
                HostType::Struct(class) => {
                    let fields = class.fields.iter().enumerate();
                    fields
                        .flat_map(|(number, (_, ty))| {
                            paths(ty)
                                .into_iter()
                                .map(move |path| [vec![number], path].concat())
                        })
                        .collect()
                }
            }
        }
        paths(ty)
            .iter()
            .map(|path| Place::new(text.into(), ty.clone(), path))
            .collect()
    }

    fn in_fields(mut self) -> Place {
        while let HostType::Struct(class) = self.ty.clone() {
            let number = self.fields.remove(0);
            (self.text, self.ty, self.ends_in_index) = (
                class.describe_field(&self.text, number),
                class.fields[number].1.clone(),
                false,
            );
        }
        self
    }

    fn element(&self, index: &Expr) -> Place {
        let HostType::Array { element, .. } = &self.ty else {
            unreachable!("only an array is indexed")
        };
        let (whole, mut indices) = self
            .within
            .clone()
            .unwrap_or_else(|| (Rc::new(self.clone()), Vec::new()));
        indices.push(index.clone());
        let text = match self.text.strip_suffix(']').filter(|_| self.ends_in_index) {
            Some(open) => format!("{open}, {index}]"),
            None => format!("{}[{index}]", self.text),
        };
        Place {
            text,
            ty: (**element).clone(),
            fields: self.fields.clone(),
            within: Some((whole, indices)),
            ends_in_index: true,
        }
        .in_fields()
    }

    /// That of a later axis is the greatest among the rows.
    pub(super) fn length(&self, axis: u32) -> Expr {
        match &self.ty {
            HostType::Array {
                length: Length::Fixed(length),
                ..
            } if axis == 0 => Expr::atom(length.to_string()),
            _ if axis == 0 => Expr::atom(format!("len({})", self.text)),
            _ => {
                let row = Expr::atom(format!("_row{axis}"));
                let (inner, rows) = (self.element(&row).length(axis - 1), self.length(0));
                match inner.text.parse::<u32>() {
                    Ok(_) => inner,
                    Err(_) => Expr::atom(format!(
                        "(max({inner} for {row} in range({rows})) if {rows} > 0 else 0)"
                    )),
                }
            }
        }
    }
}

/// The types of the values that go on a tape in a function and its callees.
fn pushed_types(
    module: &Module,
    function: &Function,
    tape: Var,
    seen: &mut BTreeSet<(crate::FuncId, usize)>,
    types: &mut Vec<ScalarType>,
) {
    function.body.walk(&mut |inst| {
        for position in (0..inst.args.len()).filter(|&position| inst.args[position] == tape.into())
        {
            match inst.op {
                Op::Call(callee) if seen.insert((callee, position)) => pushed_types(
                    module,
                    &module[callee],
                    module[callee].body.params[position],
                    seen,
                    types,
                ),
                Op::Push | Op::Pop => {
                    let values = inst.args[1..]
                        .iter()
                        .copied()
                        .chain(inst.results.iter().map(|&result| result.into()));
                    types.extend(values.filter_map(|value| function.ty(value).scalar()));
                }
                _ => {}
            }
        }
    });
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn memory(&self, value: Value) -> Memory {
        match value.var().map(|var| &self.bindings[&var]) {
            Some(Binding::Memory(memory)) => memory.clone(),
            _ => unreachable!("the IR is typed"),
        }
    }

    pub(super) fn place(&self, value: Value) -> Place {
        match self.memory(value) {
            Memory::Place(place) => place,
            _ => unreachable!("the IR is typed"),
        }
    }

    fn list_for(&self, tape: Value, value: Value) -> String {
        let (Memory::Tape(lists), ty) = (self.memory(tape), self.function.ty(value).scalar())
        else {
            unreachable!("the IR is typed")
        };
        lists
            .into_iter()
            .find(|list| Some(list.0) == ty)
            .expect("each type has a list")
            .1
    }

    pub(super) fn access(&mut self, inst: &'m Inst) {
        let memory = match (&inst.op, &inst.args[..]) {
            (Op::Alloc, _) => self.allocate(inst),
            (Op::Index, &[buffer, index]) => {
                let (array, text) = (self.place(buffer), self.expr(index));
                // The checker would refuse such a constant, or count it from the end.
                let fixed = self.function.ty(buffer).axes()[0].unwrap_or(i32::MAX as u32);
                let is_outside = index.int().is_some_and(|index| index as u32 >= fixed);
                Memory::Place(array.element(&if is_outside {
                    Expr::atom(format!("int({text})"))
                } else {
                    text
                }))
            }
            (Op::Lookup, &[overlay, key]) => Memory::Place(self.look_up(inst, overlay, key)),
            (Op::Store | Op::Accumulate, &[cell, value]) => {
                let (target, value) = (self.place(cell).text, self.expr(value));
                let text = if inst.op == Op::Store {
                    format!("{target} = {value}")
                } else {
                    value.added_to(&target)
                };
                return self.out.statement(value.at.or(inst.at), text);
            }
            (Op::Copy, &[to, from]) => return self.copy(inst, &self.place(to), &self.place(from)),
            (Op::Push, &[tape, ref values @ ..]) => {
                return values.iter().for_each(|&value| {
                    self.out.statement(
                        inst.at,
                        format!(
                            "{}.append({})",
                            self.list_for(tape, value),
                            self.expr(value)
                        ),
                    )
                });
            }
            (Op::Pop, &[tape]) => {
                for &result in inst.results.iter().rev() {
                    let (name, list) = (
                        self.variable(inst, result),
                        self.list_for(tape, result.into()),
                    );
                    self.out
                        .statement(inst.at, format!("{name} = {list}.pop()"));
                }
                return;
            }
            _ => unreachable!("the other instructions touch no memory"),
        };
        self.bindings
            .insert(inst.results[0], Binding::Memory(memory));
    }

    fn copy(&mut self, inst: &Inst, to: &Place, from: &Place) {
        if to.fields.is_empty() && from.fields.is_empty() {
            return self
                .out
                .statement(inst.at, format!("{} = {}", to.text, from.text));
        }
        let index = Expr::atom(self.out.names.fresh("i"));
        self.out
            .statement(inst.at, format!("for {index} in range({}):", to.length(0)));
        self.out.depth += 1;
        self.copy(inst, &to.element(&index), &from.element(&index));
        self.out.depth -= 1;
    }

    fn allocate(&mut self, inst: &Inst) -> Memory {
        let (result, module) = (inst.results[0], self.out.printer.module);
        match self.function.ty(result) {
            ty @ Type::Buffer(element, _) => {
                let lengths =
                    Vec::from_iter(ty.lengths(&inst.args).map(|length| self.expr(length).text));
                let (name, number) = (self.name(&[result.into()], "buffer"), element.loma_name());
                self.out.statement(
                    inst.at,
                    match lengths.is_empty() {
                        true => format!("{name}: {number} = {}", element.zero().printed()),
                        false => format!("{name}: Array[{number}, {}]", lengths.join(", ")),
                    },
                );
                let array = |element: HostType, axis: &Option<u32>| HostType::Array {
                    element: element.into(),
                    length: axis.map_or(Length::Unknown, Length::Fixed),
                    is_table: false,
                };
                Memory::Place(Place::new(
                    name,
                    ty.axes()
                        .iter()
                        .rev()
                        .fold(HostType::Scalar(element), array),
                    &[],
                ))
            }
            Type::Overlay(element) => {
                self.out.lines.push(String::new());
                Memory::Overlay(Rc::new(Overlay {
                    name: self.name(&[result.into()], "private"),
                    element,
                    declared: (self.out.lines.len() - 1, self.out.depth),
                    lists: RefCell::default(),
                }))
            }
            _ => {
                let mut types = Vec::new();
                pushed_types(
                    module,
                    self.function,
                    result,
                    &mut BTreeSet::new(),
                    &mut types,
                );
                let list = |ty: ScalarType| {
                    let name = self.out.names.fresh(&format!("stored_{}s", ty.loma_name()));
                    self.out
                        .line(format!("{name}: list[{}] = []", ty.loma_name()));
                    (ty, name)
                };
                Memory::Tape(
                    ScalarType::ALL
                        .into_iter()
                        .filter(|ty| types.contains(ty))
                        .map(list)
                        .collect(),
                )
            }
        }
    }

    fn look_up(&mut self, inst: &Inst, overlay: Value, key: Value) -> Place {
        let Memory::Overlay(overlay) = self.memory(overlay) else {
            unreachable!("the IR is typed")
        };
        let (buffer, position) = match self.function.ty(key).scalar() {
            Some(_) => (Default::default(), self.expr(key).text),
            None => {
                let cell = self.place(key);
                let (whole, indices) = cell
                    .within
                    .clone()
                    .unwrap_or((Rc::new(cell), vec![Expr::atom("0")]));
                let position = (1..).zip(&indices[1..]).fold(
                    indices[0].at_least(Precedence::Conditional),
                    |row, (axis, index)| {
                        format!(
                            "({row}) * {} + {}",
                            whole.length(axis),
                            index.at_least(Precedence::Product)
                        )
                    },
                );
                ((whole.text.clone(), whole.fields.clone()), position)
            }
        };
        let mut lists = overlay.lists.borrow_mut();
        let list = lists
            .iter()
            .find(|(known, _)| *known == buffer)
            .map(|(_, list)| list.clone())
            .unwrap_or_else(|| {
                let list = if lists.is_empty() {
                    overlay.name.clone()
                } else {
                    self.out.names.fresh(&overlay.name)
                };
                let (line, depth) = overlay.declared;
                self.out.lines[line] += &format!(
                    "{}{list}: list[{}] = []\n",
                    "    ".repeat(depth),
                    overlay.element.loma_name()
                );
                lists.push_mut((buffer, list)).1.clone()
            });
        self.out
            .statement(inst.at, format!("while len({list}) <= ({position}):"));
        self.out.line(format!(
            "    {list}.append({})",
            overlay.element.zero().printed()
        ));
        Place::new(
            format!("{list}[{position}]"),
            HostType::Scalar(overlay.element),
            &[],
        )
    }
}
