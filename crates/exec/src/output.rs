//! What a call gives, as the JSON object on standard output and as saved files.

use std::io::{self, Write};
use std::path::PathBuf;

use ladera_codegen::files::{Staged, WriteError};
use ladera_ir::host::{HostType, Mode, Signature};

use crate::arguments::Format;
use crate::place::suggestion;
use crate::{InputError, Value, json, npy};

pub(crate) const RESULT_NAME: &str = "return";

/// The result, named `return`, or an `Out` or `InOut` parameter. No length of its type is computed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub name: String,
    pub ty: HostType,
    pub value: Value,
}

/// Writes one line, which holds one JSON object.
pub fn write_outputs(out: impl Write, outputs: &[Output]) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    let members = outputs
        .iter()
        .map(|output| (output.name.as_str(), &output.value, &output.ty));
    json::write_object(&mut out, members)?;
    writeln!(out)?;
    out.flush()
}

/// A request to write one output to a file.
#[derive(Clone, Debug)]
pub struct Save {
    name: String,
    path: PathBuf,
    format: Format,
}

impl Save {
    /// Checks the `NAME=PATH` words of `--save`, so that a mistake shows before the function runs.
    pub fn parse_all(
        signature: &Signature,
        words: &[impl AsRef<str>],
    ) -> Result<Vec<Save>, InputError> {
        let mut saves: Vec<Save> = Vec::new();
        for word in words.iter().map(AsRef::as_ref) {
            let refuse = |problem| InputError(format!("`--save {word}`: {problem}"));
            let save = Save::parse(signature, word).map_err(refuse)?;
            if let Some(earlier) = saves.iter().find(|earlier| earlier.path == save.path) {
                return Err(refuse(format!(
                    "`{}` is saved to that file too",
                    earlier.name
                )));
            }
            saves.push(save);
        }
        Ok(saves)
    }

    fn parse(signature: &Signature, word: &str) -> Result<Save, String> {
        let (name, path) = word
            .split_once('=')
            .ok_or("it must be of the form NAME=PATH")?;
        let written = signature
            .params
            .iter()
            .filter(|param| param.mode != Mode::In);
        let result = signature.result.iter().map(|_| RESULT_NAME);
        let names = result.chain(written.map(|param| param.name.as_str()));
        if !names.clone().any(|output| output == name) {
            return Err(format!(
                "`{}` has no output `{name}`; {}",
                signature.name,
                suggestion(name, names)
            ));
        }
        let format = Format::of(path.as_ref()).ok_or("the file must end in .json or .npy")?;
        Ok(Save {
            name: name.to_owned(),
            path: path.into(),
            format,
        })
    }

    /// No file is replaced until all are written. `outputs` come from the signature that was parsed.
    pub fn write_all(saves: &[Save], outputs: &[Output]) -> Result<(), WriteError> {
        let staged = saves.iter().map(|save| {
            let output = outputs.iter().find(|output| output.name == save.name);
            let Output { value, ty, .. } = output.expect("the name is one of the outputs");
            Staged::new(&save.path, |out| match save.format {
                Format::Json => json::write(out, value, ty).and_then(|()| writeln!(out)),
                Format::Npy => npy::write(out, value, ty),
            })
        });
        staged
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .try_for_each(Staged::commit)
    }
}
