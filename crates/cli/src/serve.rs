//! `lsp-cli serve`

use ladera_codegen::Toolchain;
use ladera_lsp::Ending;

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Changes nothing; many editors pass it
    #[arg(long)]
    stdio: bool,
}

pub(crate) fn run() -> Result<(), Failure> {
    match ladera_lsp::serve(&Toolchain::from_env().cache_root) {
        Ok(Ending::AfterShutdown) => Ok(()),
        Ok(Ending::WithoutShutdown) => Err(Failure::program(
            "the editor left without a `shutdown` request",
        )),
        Err(error) => Err(Failure::usage(format!(
            "the language server stopped: {error}"
        ))),
    }
}
