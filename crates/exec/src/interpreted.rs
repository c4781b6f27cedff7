//! Calling the interpreter, which takes each value as its leaves.

use std::io::{self, LineWriter};
use std::rc::Rc;

use ladera_ir::host::{HostType, Leaf, Mode, Signature};
use ladera_ir::interp::{self, Argument, Buffer, Shape, Watcher};
use ladera_ir::{FuncId, Module, Scalar};

use crate::Value;
use crate::value::{decode, encode, holds_unsized_array, width};

/// `values` are the arguments and then the result, which are updated in place. `types` are theirs,
/// with the computed lengths fixed.
pub(crate) fn call(
    (module, function): (&Module, FuncId),
    signature: &Signature,
    values: &mut [Value],
    types: &[HostType],
    sizes: &[i32],
    work: i32,
    watcher: &mut impl Watcher,
) -> Result<(), String> {
    let (arguments, result) = values.split_at_mut(signature.params.len());
    let mut passed = Vec::new();
    let mut written = Vec::new();
    for ((param, value), ty) in signature.params.iter().zip(arguments).zip(types) {
        let leaves = split(value, ty);
        passed.extend(leaves.iter().map(|(leaf, buffer)| match param.mode {
            Mode::In if leaf.axes.is_empty() => Argument::Scalar(buffer.cells()[0]),
            _ => Argument::Buffer(buffer.clone()),
        }));
        if param.mode != Mode::In {
            written.push((value, ty, leaves));
        }
    }
    let result = result.first_mut().zip(types.last());
    let result = result.map(|(value, ty)| (split(value, ty), value, ty));
    if let Some((leaves, ..)) = &result {
        let arrays = leaves.iter().filter(|(leaf, _)| !leaf.axes.is_empty());
        passed.extend(arrays.map(|(_, buffer)| Argument::Buffer(buffer.clone())));
    }
    let ints = sizes
        .iter()
        .copied()
        .chain(signature.is_kernel.then_some(work));
    passed.extend(ints.map(|int| Argument::Scalar(Scalar::I32(int))));

    let mut printed = LineWriter::new(io::stderr());
    let mut returned =
        interp::run_watched(module, function, &passed, &mut printed, watcher)?.into_iter();

    for (value, ty, leaves) in written {
        join(value, ty, leaves.iter().map(|(_, buffer)| buffer.cells()));
    }
    if let Some((leaves, value, ty)) = result {
        let cells = leaves.iter().map(|(leaf, buffer)| match leaf.axes[..] {
            [] => Vec::from_iter(returned.next()),
            _ => buffer.cells(),
        });
        join(value, ty, cells);
    }
    Ok(())
}

fn split(value: &mut Value, ty: &HostType) -> Vec<(Leaf, Buffer)> {
    let leaves = ty.leaves();
    let mut cells = vec![Vec::new(); leaves.len()];
    visit(value, ty, 0, &mut |leaf, scalar| cells[leaf].push(*scalar));
    let leaves = leaves.into_iter().zip(shapes(value, ty)).zip(cells);
    let leaves = leaves.map(|((leaf, shape), cells)| {
        let buffer = Buffer::new(leaf.element, shape, cells);
        (leaf, buffer)
    });
    leaves.collect()
}

/// Overwrites the value with each leaf's cells.
fn join(value: &mut Value, ty: &HostType, leaves: impl Iterator<Item = Vec<Scalar>>) {
    let mut leaves: Vec<_> = leaves.map(Vec::into_iter).collect();
    visit(value, ty, 0, &mut |leaf, scalar| {
        *scalar = leaves[leaf].next().expect("a leaf keeps its shape")
    });
}

/// Visits the scalars in order, each with the number of its leaf. Gives the next leaf's number.
fn visit(
    value: &mut Value,
    ty: &HostType,
    leaf: usize,
    visitor: &mut impl FnMut(usize, &mut Scalar),
) -> usize {
    match (value, ty) {
        (Value::Scalar(scalar), _) => visitor(leaf, scalar),
        (Value::Numbers(numbers), _) => {
            for bytes in numbers.bytes.chunks_exact_mut(width(numbers.element)) {
                let mut scalar = decode(numbers.element, bytes);
                visitor(leaf, &mut scalar);
                encode(scalar, bytes);
            }
        }
        (Value::Struct(fields), HostType::Struct(class)) => {
            let fields = fields.iter_mut().zip(&class.fields);
            return fields.fold(leaf, |leaf, (field, (_, ty))| {
                visit(field, ty, leaf, visitor)
            });
        }
        (Value::Array(elements), HostType::Array { element: ty, .. }) => {
            let next = elements
                .iter_mut()
                .fold(None, |_, element| Some(visit(element, ty, leaf, visitor)));
            return next.unwrap_or_else(|| leaf + ty.leaves().len());
        }
        _ => unreachable!("a value has its type"),
    }
    leaf + 1
}

/// One for each leaf.
fn shapes(value: &Value, ty: &HostType) -> Vec<Rc<Shape>> {
    match (value, ty) {
        (Value::Struct(fields), HostType::Struct(class)) => fields
            .iter()
            .zip(&class.fields)
            .flat_map(|(field, (_, ty))| shapes(field, ty))
            .collect(),
        (Value::Array(elements), HostType::Array { element: ty, .. })
            if holds_unsized_array(ty) =>
        {
            let rows: Vec<_> = elements.iter().map(|element| shapes(element, ty)).collect();
            let ragged = |leaf: usize| Shape::ragged(rows.iter().map(|row| row[leaf].clone()));
            (0..ty.leaves().len()).map(ragged).collect()
        }
        (_, HostType::Array { element, .. }) => {
            let regular = |leaf: Leaf| {
                let inner = leaf
                    .axes
                    .into_iter()
                    .rev()
                    .flatten()
                    .map(|length| length as usize);
                inner
                    .chain([value.length()])
                    .fold(Shape::cell(), |row, length| Shape::array(length, row))
            };
            element.leaves().into_iter().map(regular).collect()
        }
        _ => vec![Shape::cell()],
    }
}
