//! `lsp-cli explain`, whose pages are the sections of `docs/diagnostics.md`.

use ladera_hir::{Code, closest};

use crate::failure::{Failure, print};

const MANUAL: &str = include_str!("../../../docs/diagnostics.md");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as `int-division`. Without one, all codes are listed
    code: Option<String>,
}

/// A code's description and examples, in Markdown.
pub(crate) fn page(code: Code) -> String {
    let heading = format!("### `{}`", code.as_str());
    let lines = MANUAL.lines().skip_while(|line| *line != heading).skip(1);
    let lines: Vec<_> = lines.take_while(|line| !line.starts_with("##")).collect();
    lines.join("\n").trim().into()
}

/// The first sentence of a code's page.
pub(crate) fn summary(code: Code) -> String {
    let page = page(code).replace('\n', " ");
    page.split_inclusive(". ")
        .take(1)
        .map(str::trim_end)
        .collect()
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let names = || Code::ALL.iter().map(|code| code.as_str());
    let Some(name) = &args.code else {
        let width = names().map(str::len).max().unwrap_or_default();
        let line = |&code: &Code| format!("{:width$}  {}\n", code.as_str(), summary(code));
        return print(&Code::ALL.iter().map(line).collect::<String>());
    };
    match Code::ALL.iter().find(|code| code.as_str() == name) {
        Some(&code) => print(&format!("# {name}\n\n{}\n", page(code))),
        None => Err(Failure::usage(match closest(name, names()) {
            Some(meant) => format!("there is no code `{name}`; did you mean `{meant}`?"),
            None => format!("there is no code `{name}`; `lsp-cli explain` lists them all"),
        })),
    }
}
