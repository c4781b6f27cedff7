//! The functions that hosts call, which split their arguments into the IR's leaves.

use ladera_ir::FuncId;
use ladera_ir::host::{HostType, Signature, Size};

use super::Unit;
use super::body::Body;
use super::host::{Sizes, Stored};
use crate::Export;
use crate::abi::{Layout, Step, is_passed_by_address};
use crate::header::returned_arrays;

pub(super) const PARAMETERS: &str = "lm_context *cx, void **args, void *result, lm_i32 work";

/// A function with the C ABI.
pub(super) fn export(unit: &mut Unit, export: &Export, signature: &Signature, function: FuncId) {
    let address = |(position, param)| {
        let is_address = is_passed_by_address(param);
        format!("{}p{position}, ", if is_address { "" } else { "&" })
    };
    let sizes = (0..signature.sizes.len()).map(|position| format!("&s{position}, "));
    let args: String = signature
        .params
        .iter()
        .enumerate()
        .map(address)
        .chain(sizes)
        .collect();
    let work = if signature.is_kernel { "work" } else { "0" };
    let (declare, result, leave) = match signature.result {
        None => (String::new(), "NULL", ""),
        Some(HostType::Array { .. }) => (String::new(), "&r0", ""),
        Some(_) => (
            result_variable(export, signature),
            "&result",
            "    return result;\n",
        ),
    };
    let call = call(
        unit,
        signature,
        function,
        &format!("args, {result}, {work}"),
        "0",
    );
    unit.text += &format!(
        "\n{} {{\n    void *args[] = {{{args}NULL}};\n{declare}{call}{leave}}}\n",
        export.prototype
    );
}

/// Declares `result`: zeros, but for the caller's pointers.
fn result_variable(export: &Export, signature: &Signature) -> String {
    let mut text = format!(
        "    {} result;\n    memset(&result, 0, sizeof result);\n",
        export.result_type
    );
    for (position, array) in returned_arrays(signature).iter().enumerate() {
        let fields: String = array
            .fields
            .iter()
            .map(|index| format!(".f{index}"))
            .collect();
        text += &match array.is_inline() {
            true => format!("    memcpy(result{fields}, r{position}, sizeof result{fields});\n"),
            false => format!("    result{fields} = r{position};\n"),
        };
    }
    text
}

/// `lm_entry`, which takes the address of each argument and size, and returns the error, if any.
pub(super) fn generic(unit: &mut Unit, signature: &Signature, function: FuncId) {
    let call = call(unit, signature, function, "args, result, work", "threads");
    unit.text += &format!(
        "\n__attribute__((visibility(\"default\")))\n\
         const char *lm_entry(void **args, void *result, lm_i32 work, lm_i32 threads) {{\n\
         {call}    return lm_last_error();\n}}\n"
    );
}

/// Emits the function, and gives the statements that call it.
fn call(unit: &mut Unit, signature: &Signature, id: FuncId, args: &str, threads: &str) -> String {
    let call = match function(unit, signature, id) {
        (name, true) => format!("lm_call({name}, {args}, {threads})"),
        (name, false) => format!("{name}(NULL, {args})"),
    };
    format!("    lm_error[0] = 0;\n    {call};\n")
}

/// Emits an `lm_function`. Gives its name, and whether it needs a context.
pub(super) fn function(unit: &mut Unit, signature: &Signature, id: FuncId) -> (String, bool) {
    let (name, function) = (unit.function_name(&signature.name), &unit.module[id]);
    let (lengths, sizes) = (unit.lengths, Sizes(signature));
    let mut body = Body::new(unit, function);
    let mut params = function.body.params.iter().copied();
    for (position, param) in signature.params.iter().enumerate() {
        let (ty, layout) = (&param.ty, &Layout::of(&param.ty, lengths));
        let address = body.temporary("char *", format!("args[{position}]"));
        body.bind_leaves(sizes, &address, layout.paths().into_iter().zip(&mut params));
        body.extents(
            sizes,
            &Stored {
                ty,
                layout,
                address,
            },
            Some(param.name.clone()),
        );
    }
    let (result, mut scalars) = (body.temporary("char *", "result"), Vec::new());
    if let Some(ty) = &signature.result {
        let layout = &Layout::of(ty, lengths);
        let mut paths = layout.paths();
        scalars.extend(
            paths
                .extract_if(.., |path| path.lengths.is_empty())
                .map(|path| path.steps),
        );
        body.bind_leaves(sizes, &result, paths.into_iter().zip(&mut params));
        body.extents(
            sizes,
            &Stored {
                ty,
                layout,
                address: result.clone(),
            },
            None,
        );
    }
    for (index, param) in (0..signature.sizes.len()).zip(&mut params) {
        body.define(param, sizes.size(&Size::Param(index)));
    }
    params.for_each(|work| body.define(work, "work"));

    body.block(&function.body);
    for (path, &value) in scalars.iter().zip(&function.body.yields) {
        let offset = if let [Step::Offset(offset)] = path[..] {
            offset
        } else {
            0
        };
        let (ty, value) = (body.element(value), body.held(value));
        body.line(format!("*(lm_{ty} *)({result} + {offset}) = {value};"));
    }
    let (text, needs) = (body.text, body.needs);
    unit.text += &format!("\nstatic void {name}({PARAMETERS}) {{\n{text}}}\n");
    (name, needs.context)
}
