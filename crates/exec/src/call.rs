//! One call of a function, whatever runs it.

use ladera_ir::host::{Mode, Signature};
use ladera_ir::{FuncId, Module};

use crate::output::RESULT_NAME;
use crate::{NativeLibrary, Output, Value, interpreted};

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

/// Gives the result, if any, and then each `Out` parameter. Only a kernel uses `work`.
///
/// # Panics
/// If the arguments do not have the parameters' types.
pub fn call(
    signature: &Signature,
    mut arguments: Vec<Value>,
    work: i32,
    runner: Runner,
) -> Result<Vec<Output>, RunError> {
    let params = &signature.params;
    assert_eq!(arguments.len(), params.len());
    assert!(
        arguments
            .iter()
            .zip(params)
            .all(|(argument, param)| argument.has_type(&param.ty))
    );

    // From here on the result is one more `Out` argument, the last.
    if let Some(ty) = &signature.result {
        let too_large = || {
            RunError(format!(
                "the result of `{}` is too large to allocate",
                signature.name
            ))
        };
        arguments.push(Value::zero(ty).ok_or_else(too_large)?);
    }
    match runner {
        Runner::Interpreter { module, function } => {
            interpreted::call(module, function, signature, &mut arguments, work)
        }
        Runner::Native { library, threads } => {
            library.call(signature, &mut arguments, work, threads)
        }
    }
    .map_err(RunError)?;

    let result = signature
        .result
        .iter()
        .zip(arguments.split_off(params.len()));
    let result = result.map(|(ty, value)| (RESULT_NAME, ty, value));
    let written = params
        .iter()
        .zip(arguments)
        .filter(|(param, _)| param.mode == Mode::Out);
    let outputs =
        result.chain(written.map(|(param, value)| (param.name.as_str(), &param.ty, value)));
    Ok(outputs
        .map(|(name, ty, value)| Output {
            name: name.to_owned(),
            ty: ty.clone(),
            value,
        })
        .collect())
}
