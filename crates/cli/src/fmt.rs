//! `lsp-cli fmt`

use ladera_ide::{Encoding, SyntaxError, apply_edits};
use ladera_project::Projects;
use ladera_syntax::Document;

use crate::failure::{Failure, print, print_to_stderr};
use crate::inputs::{Inputs, report_problems};
use crate::report::count;
use crate::source::Input;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// Change nothing: list the files that would change, and exit with status 1 if there are any
    #[arg(long)]
    check: bool,
}

enum Outcome {
    Unchanged,
    /// The file's name.
    Changed(String),
    /// The file has a syntax error, which this describes.
    Refused(String),
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let is_filter = args.inputs.has_stdin() && !args.check;
    if is_filter && args.inputs.paths.len() > 1 {
        return Err(Failure::usage(
            "`-` prints the formatted text, so it must be the only path",
        ));
    }
    let outcomes = args.inputs.each(&Projects::default(), |mut input| {
        let outcome = format(&mut input);
        if let (Outcome::Changed(_), false) = (&outcome, args.check) {
            input.save()?;
        }
        // A filter in an editor replaces the buffer with whatever comes out.
        let text = input.text.filter(|_| is_filter);
        Ok((outcome, text.map(|text| input.byte_order_mark + &text)))
    })?;

    let (mut report, mut changed, mut refused) = (String::new(), 0, 0);
    let verb = if args.check {
        "Would format"
    } else {
        "Formatted"
    };
    for (outcome, text) in &outcomes.files {
        print(text.as_deref().unwrap_or_default())?;
        match outcome {
            Outcome::Unchanged => {}
            Outcome::Changed(name) => {
                report += &format!("{verb} {name}\n");
                changed += 1;
            }
            Outcome::Refused(message) => {
                print_to_stderr(&format!("error: {message}\n"));
                refused += 1;
            }
        }
    }
    if !is_filter && !outcomes.files.is_empty() {
        let files = count(outcomes.files.len(), "file");
        let verb = if args.check {
            "would change"
        } else {
            "changed"
        };
        print(&format!("{report}{changed} of {files} {verb}\n"))?;
    }
    report_problems(&outcomes.problems)?;
    if refused > 0 || (changed > 0 && args.check) {
        return Err(Failure::already_reported());
    }
    Ok(())
}

fn format(input: &mut Input) -> Outcome {
    let name = &input.name;
    let Some(text) = &mut input.text else {
        let cause = SyntaxError::file_too_large().message;
        return Outcome::Refused(format!("cannot format {name}: {cause}"));
    };
    let document = Document::parse(text);
    match ladera_ide::format(&document, input.dialect) {
        Ok(edits) if edits.is_empty() => Outcome::Unchanged,
        Ok(edits) => {
            *text = apply_edits(text, &edits);
            Outcome::Changed(name.clone())
        }
        Err(SyntaxError { range, message, .. }) => {
            let place = document.position(range.start(), Encoding::Characters);
            let (line, column) = (place.line + 1, place.column + 1);
            Outcome::Refused(format!("cannot format {name}:{line}:{column}: {message}"))
        }
    }
}
