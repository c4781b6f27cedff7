//! The functions that hosts call, which split their arguments into the IR's leaves.

use ladera_ir::host::Signature;
use ladera_ir::{FuncId, Var};
use rustc_hash::FxHashMap;

use super::Unit;
use super::body::Body;
use super::view::{Spread, View};
use crate::Export;
use crate::abi::{Layout, Step, is_passed_by_address, split_at_axis};

/// A function with the C ABI.
pub(super) fn export(unit: &mut Unit, export: &Export, signature: &Signature, function: FuncId) {
    let address = |(position, param)| {
        let is_address = is_passed_by_address(param);
        format!("{}p{position}, ", if is_address { "" } else { "&" })
    };
    let args: String = signature.params.iter().enumerate().map(address).collect();
    let work = if signature.is_kernel { "work" } else { "0" };
    let (declare, result, leave) = match signature.result {
        Some(_) => (
            format!("    {} result = {{0}};\n", export.result_type),
            "&result",
            "    return result;\n",
        ),
        None => (String::new(), "NULL", ""),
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

/// `lm_entry`, which takes the address of each argument and returns the error, if any.
pub(super) fn generic(unit: &mut Unit, signature: &Signature, function: FuncId) {
    let call = call(unit, signature, function, "args, result, work", "threads");
    unit.text += &format!(
        "\n__attribute__((visibility(\"default\")))\n\
         const char *lm_entry(void **args, void *result, lm_i32 work, lm_i32 threads) {{\n\
         {call}    return lm_last_error();\n}}\n"
    );
}

/// Emits the function as an `lm_function`, and gives the statements that call it.
fn call(unit: &mut Unit, signature: &Signature, id: FuncId, args: &str, threads: &str) -> String {
    let (name, function) = (unit.function_name(&signature.name), &unit.module[id]);
    let mut body = Body::new(unit, function);
    let mut params = function.body.params.iter().copied();
    for (position, param) in signature.params.iter().enumerate() {
        let base = body.temporary("char *", format!("args[{position}]"));
        let paths = Layout::of(&param.ty, body.unit.lengths).paths();
        body.bind_leaves(&base, paths.into_iter().zip(&mut params));
    }
    let layout = signature
        .result
        .as_ref()
        .map(|ty| Layout::of(ty, body.unit.lengths));
    let paths = layout.into_iter().flat_map(|layout| layout.paths());
    let (arrays, scalars): (Vec<_>, Vec<_>) =
        paths.partition(|path| !split_at_axis(path).1.is_empty());
    let result = body.temporary("char *", "result");
    body.bind_leaves(&result, arrays.into_iter().zip(&mut params));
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
    let (text, uses_context) = (body.text, body.uses_context);
    unit.text += &format!(
        "\nstatic void {name}(lm_context *cx, void **args, void *result, lm_i32 work) {{\n{text}}}\n"
    );
    let call = match uses_context {
        true => format!("lm_call({name}, {args}, {threads})"),
        false => format!("{name}(NULL, {args})"),
    };
    format!("    lm_error[0] = 0;\n    {call};\n")
}

impl Body<'_, '_> {
    fn bind_leaves(&mut self, base: &str, leaves: impl Iterator<Item = (Vec<Step>, Var)>) {
        // The leaves of one array share its pointer, which shows that they share no cell.
        let mut arrays: FxHashMap<Vec<Step>, View> = FxHashMap::default();
        for (path, param) in leaves {
            let (way, rest) = split_at_axis(&path);
            let mut view = arrays.get(way).cloned().unwrap_or_else(|| {
                let mut view = View::new(base.to_owned(), Spread::Step(0), way.into());
                self.settle(&mut view, param);
                arrays.insert(way.to_vec(), view.clone());
                view
            });
            view.form.path = rest.into();
            match self.function.ty(param).scalar() {
                Some(ty) => self.define(param, format!("*(lm_{ty} *){}", view.start())),
                None => _ = self.views.insert(param, view),
            }
        }
    }
}
