//! The arrays of a signature that a C caller must size.

use ladera_ir::host::{HostType, Length, Signature};

use crate::abi::axes;

const RESULT: &str = "result";

/// An array of the result, for which the caller passes a pointer.
pub(crate) struct ReturnedArray<'a> {
    pub(super) name: String,
    pub(super) ty: &'a HostType,
    /// The fields that lead to it; none if it is the whole result.
    pub(crate) fields: Vec<usize>,
}

impl ReturnedArray<'_> {
    /// Whether it is a field of fixed length, which is passed for the pointers that it holds.
    pub(crate) fn is_inline(&self) -> bool {
        !axes(self.ty, !self.fields.is_empty()).0[0].is_pointer
    }
}

pub(crate) fn returned_arrays(signature: &Signature) -> Vec<ReturnedArray<'_>> {
    fn collect<'a>(part: ReturnedArray<'a>, arrays: &mut Vec<ReturnedArray<'a>>) {
        let HostType::Struct(class) = part.ty else {
            return arrays.extend(matches!(part.ty, HostType::Array { .. }).then_some(part));
        };
        for (index, (name, ty)) in class.fields.iter().enumerate() {
            if ty.has_computed_length() {
                let separator = if class.is_tuple { "" } else { "_" };
                let name = format!("{}{separator}{name}", part.name);
                let fields = [&part.fields[..], &[index]].concat();
                collect(ReturnedArray { name, ty, fields }, arrays);
            }
        }
    }
    let mut arrays = Vec::new();
    if let Some(ty) = &signature.result {
        let (name, fields) = (RESULT.to_owned(), Vec::new());
        collect(ReturnedArray { name, ty, fields }, &mut arrays);
    }
    arrays
}

/// A comment with the lengths that pointers hide: `x[N][3], grid.cells[N + 1]`. `names` are those
/// of the parameters and then of the returned arrays.
pub(super) fn shapes_comment(signature: &Signature, names: &[String]) -> String {
    let params = signature.params.iter().map(|param| &param.ty);
    let returned = returned_arrays(signature).into_iter().map(|array| array.ty);
    let mut shapes = Vec::new();
    for (ty, name) in params.chain(returned).zip(names) {
        collect_shapes(signature, ty, name.clone(), &mut shapes);
    }
    match shapes.is_empty() {
        true => String::new(),
        false => format!("/* {} */\n", shapes.join(", ")),
    }
}

fn collect_shapes(
    signature: &Signature,
    ty: &HostType,
    mut shape: String,
    shapes: &mut Vec<String>,
) {
    let (axes, innermost) = axes(ty, false);
    for axis in &axes {
        shape += &match axis.length {
            Length::Fixed(length) => format!("[{length}]"),
            Length::Unknown => "[]".to_owned(),
            Length::Computed(size) => format!("[{}]", size.describe(signature)),
        };
    }
    match innermost {
        HostType::Struct(class) if innermost.has_computed_length() => {
            for (name, ty) in class
                .fields
                .iter()
                .filter(|(_, ty)| ty.has_computed_length())
            {
                collect_shapes(signature, ty, format!("{shape}.{name}"), shapes);
            }
        }
        _ if axes.iter().any(|axis| *axis.length != Length::Unknown) => shapes.push(shape),
        _ => {}
    }
}
