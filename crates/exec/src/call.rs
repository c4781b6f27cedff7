//! One call of a function, whatever runs it.

use ladera_ir::host::{Mode, Signature};
use ladera_ir::interp::Watcher;
use ladera_ir::{FuncId, Module};

use crate::output::RESULT_NAME;
use crate::sizes::Sizes;
use crate::{Arguments, NativeLibrary, Output, Value, interpreted};

#[derive(Clone, Copy)]
pub enum Runner<'a> {
    Interpreter {
        module: &'a Module,
        function: FuncId,
    },
    Native {
        library: &'a NativeLibrary,
        /// 0 leaves the number to OpenMP.
        threads: i32,
    },
}

/// A run-time error's message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RunError(pub String);

/// Gives the result, if any, and then each `Out` and `InOut` parameter. Only a kernel uses `work`.
/// What the function prints goes to standard error.
///
/// # Panics
/// If the arguments do not have the parameters' types and lengths.
pub fn call(
    signature: &Signature,
    arguments: Arguments,
    work: i32,
    runner: Runner,
) -> Result<Vec<Output>, RunError> {
    call_watched(signature, arguments, work, runner, &mut ())
}

/// As [`call`]. Only the interpreter shows `watcher` its work.
pub fn call_watched(
    signature: &Signature,
    arguments: Arguments,
    work: i32,
    runner: Runner,
    watcher: &mut impl Watcher,
) -> Result<Vec<Output>, RunError> {
    let (params, Arguments { mut values, sizes }) = (&signature.params, arguments);
    assert_eq!(
        (values.len(), sizes.len()),
        (params.len(), signature.sizes.len())
    );
    let sizes = Sizes::new(signature, &sizes, values.iter().map(Some));

    // From here on the result is one more `Out` argument, the last.
    let types = params
        .iter()
        .map(|param| &param.ty)
        .chain(&signature.result);
    let types: Vec<_> = types
        .map(|ty| sizes.fix(ty))
        .collect::<Result<_, _>>()
        .map_err(RunError)?;
    assert!(
        values
            .iter()
            .zip(&types)
            .all(|(value, ty)| value.has_type(ty))
    );
    if let Some(ty) = types.get(params.len()) {
        let too_large = || {
            RunError(format!(
                "the result of `{}` is too large to allocate",
                signature.name
            ))
        };
        values.push(Value::zero(ty).ok_or_else(too_large)?);
    }
    match runner {
        Runner::Interpreter { module, function } => interpreted::call(
            (module, function),
            signature,
            &mut values,
            &types,
            sizes.sizes,
            work,
            watcher,
        ),
        Runner::Native { library, threads } => {
            library.call(signature, &mut values, &sizes, work, threads)
        }
    }
    .map_err(RunError)?;

    let names = params
        .iter()
        .map(|param| (param.mode != Mode::In).then_some(param.name.as_str()));
    let outputs = names.chain([Some(RESULT_NAME)]).zip(types).zip(values);
    let outputs = outputs.filter_map(|((name, ty), value)| {
        Some(Output {
            name: name?.to_owned(),
            ty,
            value,
        })
    });
    let mut outputs: Vec<_> = outputs.collect();
    outputs.rotate_right(usize::from(signature.result.is_some()));
    Ok(outputs)
}
