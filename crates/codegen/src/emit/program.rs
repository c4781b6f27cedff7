//! The `main` of a stand-alone program: its options, and the printing of its result.

use ladera_ir::host::{HostType, Length, Mode, Signature};
use ladera_ir::{FuncId, ScalarType};

use super::body::Body;
use super::host::{Sizes, Stored};
use super::text::pieces;
use super::{Unit, entry, string_literal};
use crate::abi::{Layout, Shape};

/// Why a function cannot be a program.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{function}` cannot be built into a program: {reason}")]
pub struct NotAProgram {
    function: String,
    reason: String,
}

pub(super) fn check(signature: &Signature) -> Result<(), NotAProgram> {
    let unfit = signature.params.iter().find_map(|param| {
        let name = &param.name;
        if param.mode != Mode::In {
            Some(format!("a command line cannot take the output `{name}`; return its value instead"))
        } else if param.ty.has_length(&|_| true) {
            Some(format!("a command line cannot give the array in `{name}`; make it in the function, or use `lsp-cli run`"))
        } else {
            None
        }
    });
    let is_unsized = |ty: &HostType| ty.has_length(&|length| *length == Length::Unknown);
    let reason = match unfit {
        _ if signature.is_kernel => {
            "it is an `@simd` function; use `for i in parallel(n)` inside it".to_owned()
        }
        Some(reason) => reason,
        None if signature.result.as_ref().is_some_and(is_unsized) => {
            "its result holds an array of unknown length".to_owned()
        }
        None => return Ok(()),
    };
    let function = signature.name.clone();
    Err(NotAProgram { function, reason })
}

pub(super) fn main(unit: &mut Unit, signature: &Signature, id: FuncId) {
    let (called, _) = entry::function(unit, signature, id);
    let (name, lengths, function) = (
        unit.function_name("program"),
        unit.lengths,
        &unit.module[id],
    );
    let (mut body, sizes) = (Body::new(unit, function), Sizes(signature));
    let layout = signature.result.as_ref().map(|ty| Layout::of(ty, lengths));
    let address = "(char *)result".to_owned();
    let result = signature.result.as_ref().zip(layout.as_ref());
    let result = result.map(|(ty, layout)| Stored {
        ty,
        layout,
        address,
    });
    if let Some(result) = &result {
        body.line(format!(
            "result = lm_new_array(cx, {}u);",
            result.layout.size
        ));
        body.allocate(sizes, result);
    }
    body.line(format!("{called}(cx, args, result, work);"));
    if let Some(result) = &result {
        body.show(sizes, result);
        body.show_text("\n");
    }
    let text = body.text;
    unit.text += &format!("\nstatic void {name}({}) {{\n{text}}}\n", entry::PARAMETERS);

    let int = HostType::Scalar(ScalarType::I32);
    let params = signature
        .params
        .iter()
        .map(|param| (&param.name, &param.ty, param.default.as_deref()));
    let params = params.chain(signature.sizes.iter().map(|name| (name, &int, None)));
    let (mut storage, mut args, mut options) = (String::new(), String::new(), String::new());
    for (position, (name, ty, defaults)) in params.enumerate() {
        let (layout, address) = (&Layout::of(ty, lengths), format!("p{position}"));
        storage += &format!("    static _Alignas(8) char {address}[{}];\n", layout.size);
        args += &format!("{address}, ");
        let mut defaults = defaults.into_iter().flatten();
        for (name, ty, address) in scalars(
            name,
            Stored {
                ty,
                layout,
                address,
            },
        ) {
            let default = defaults.next().map_or("NULL".to_owned(), |default| {
                string_literal(&default.printed())
            });
            let (name, type_name) = (string_literal(&name), ty.loma_name());
            options += &format!(
                "        {{{name}, \"{type_name}\", LM_VALUE_{ty}, {address}, {default}, 0}},\n"
            );
        }
    }
    unit.text += &format!(
        "\nint main(int argc, char **argv) {{\n{storage}    void *args[] = {{{args}NULL}};\n    \
         lm_option options[] = {{\n{options}        {{0}},\n    }};\n    \
         return lm_main(argv, options, {name}, args);\n}}\n"
    );
}

/// The name, type and address of each scalar of a value that holds no array.
fn scalars(name: &str, value: Stored) -> Vec<(String, ScalarType, String)> {
    match value.ty {
        HostType::Scalar(ty) => vec![(name.to_owned(), *ty, value.address)],
        HostType::Struct(class) => {
            let fields = value.fields().into_iter().enumerate();
            fields
                .flat_map(|(index, field)| scalars(&class.describe_field(name, index), field))
                .collect()
        }
        HostType::Array { .. } => unreachable!("a program takes no array"),
    }
}

impl Body<'_, '_> {
    /// Gives memory to each pointer in a value.
    fn allocate(&mut self, sizes: Sizes, value: &Stored) {
        if let Shape::Pointer { element, length } = &value.layout.shape {
            let size = format!(
                "lm_rows_size({}, {})",
                sizes.stride(&element.stride()),
                sizes.length(length)
            );
            self.line(format!(
                "*(char **){} = lm_new_array(cx, {size});",
                value.address
            ));
        }
        match value.ty {
            HostType::Array { element, .. } if element.has_length(&|_| true) => {
                self.for_each_element(sizes, value, |body, element, _| {
                    body.allocate(sizes, &element)
                });
            }
            _ => value
                .fields()
                .iter()
                .for_each(|field| self.allocate(sizes, field)),
        }
    }

    fn show_pieces(&mut self, pieces: String) {
        self.line(format!("lm_print(cx, 0, {pieces}, LM_PLACE(0, 0, 0));"));
    }

    fn show_text(&mut self, text: &str) {
        self.show_pieces(pieces(&[text], &[]));
    }

    /// As Python shows lists, tuples and data classes.
    fn show(&mut self, sizes: Sizes, value: &Stored) {
        match value.ty {
            HostType::Scalar(ty) => {
                self.show_pieces(pieces(
                    &["", ""],
                    &[(*ty, format!("*(lm_{ty} *){}", value.address))],
                ));
            }
            HostType::Struct(class) => {
                self.show_text(&format!("{}(", class.name));
                for (index, ((name, _), field)) in
                    class.fields.iter().zip(value.fields()).enumerate()
                {
                    let label = if class.is_tuple {
                        String::new()
                    } else {
                        format!("{name}=")
                    };
                    self.show_text(&format!("{}{label}", if index > 0 { ", " } else { "" }));
                    self.show(sizes, &field);
                }
                self.show_text(if class.is_tuple && class.fields.len() == 1 {
                    ",)"
                } else {
                    ")"
                });
            }
            HostType::Array { .. } => {
                self.show_text("[");
                self.for_each_element(sizes, value, |body, element, index| {
                    body.braces(format!("if ({index} > 0)"), |body| body.show_text(", "));
                    body.show(sizes, &element);
                });
                self.show_text("]");
            }
        }
    }
}
