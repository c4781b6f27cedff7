//! "Run" and "Check gradient", which are `lsp-cli`'s own commands on the text in the editor.

use std::process::Command;

use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use super::child::{Ending, Job, Outcome};
use crate::client::Progress;
use crate::library::write_read_only;
use crate::owner::{Owner, apart};
use crate::view::{View, path_of};

/// Editors split a line at its spaces, so the parts of a value such as `x=[1, 2]` are joined again.
fn rejoined(words: &[String]) -> Vec<String> {
    let (mut whole, mut depth) = (Vec::<String>::new(), 0);
    for word in words {
        match whole.last_mut() {
            Some(last) if depth > 0 => *last += &format!(" {word}"),
            _ => whole.push(word.clone()),
        }
        let starts_value = |(_, value): (_, &str)| value.starts_with(['[', '{']);
        if depth > 0 || word.split_once('=').is_some_and(starts_value) {
            depth += word.matches(['[', '{']).count();
            depth = depth.saturating_sub(word.matches([']', '}']).count());
        }
    }
    whole
}

/// `words` are the function's name and then its arguments.
pub(super) async fn run(
    owner: &Owner,
    uri: Url,
    command: &'static str,
    words: &[String],
) -> jsonrpc::Result<Result<Value, String>> {
    let function = words[0].clone();
    let report_name = format!("{function}.{command}.txt");
    let gather = move |view: &View| {
        let source = path_of(&view.uri);
        let report = view.files.library.generated(&source, &report_name);
        let dialect = view.file.dialect(&view.db);
        Some((
            source,
            report,
            view.file.document(&view.db).to_string(),
            dialect,
            view.client,
            view.settings.run_limit,
        ))
    };
    let Some((source, report, text, dialect, client, limit)) = owner.ask(uri, gather).await? else {
        return Ok(Err("it is no loma file".into()));
    };
    let program = match std::env::current_exe() {
        Ok(program) => program,
        Err(cause) => return Ok(Err(format!("cannot find lsp-cli: {cause}"))),
    };
    let mut process = Command::new(program);
    process
        .arg(command)
        .arg("-")
        .args(rejoined(words))
        .env("NO_COLOR", "1");
    // A document that was never saved has no folder, and only its name can say its dialect.
    match source
        .parent()
        .filter(|folder| folder.is_absolute() && folder.is_dir())
    {
        Some(folder) => process
            .current_dir(folder)
            .arg("--stdin-filename")
            .arg(source.file_name().unwrap_or_default()),
        None => process
            .arg("--stdin-filename")
            .arg(if dialect == ladera_ide::Dialect::Full {
                "untitled.loma"
            } else {
                "untitled.py"
            }),
    };
    // If the client cancels the request, this future is dropped, and the job with it.
    let (job, title) = (Job::new(), format!("{command} {}", words.join(" ")));
    let stopper = job.stopper();
    apart(move || {
        let _progress = client.shows_progress.then(|| Progress::begin(&title, true));
        let Outcome { ending, output } = stopper
            .run(process, text, limit)
            .map_err(|cause| format!("cannot start lsp-cli: {cause}"))?;
        let (status, remark) = match ending {
            Ending::Exited(status) => (Some(status), String::new()),
            Ending::Cancelled => return Err("it was cancelled".into()),
            Ending::TimedOut => (
                None,
                format!(
                    "Stopped after {} seconds, which is the setting `run.seconds`.\n",
                    limit.as_secs_f32()
                ),
            ),
            Ending::Killed => (
                None,
                "Stopped by the system. It may have run out of memory.\n".into(),
            ),
        };
        let output = output + &remark;
        write_read_only(&report, &format!("$ lsp-cli {title}\n{output}"))
            .map_err(|cause| format!("cannot write {}: {cause}", report.display()))?;
        let uri = super::open(client, &report, false)?;
        Ok(json!({"uri": uri, "function": function, "status": status, "output": output}))
    })
    .await
}
