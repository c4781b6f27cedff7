//! The server's commands, and the lenses that offer them. Each takes a file's URI first.

mod child;
mod running;
pub(crate) mod showing;

use ladera_ide::Action;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::ShowMessage;
use tower_lsp::lsp_types::*;

use crate::answers::converting::{self, Converted};
use crate::answers::editing::refusal;
use crate::client::{Client, request};
use crate::framing::notify;
use crate::owner::Owner;
use crate::view::View;
pub(crate) use child::stop_all;

const ACTIONS: [(Action, &str, &str); 4] = [
    (
        Action::ShowDerivative,
        "loma.showDerivative",
        "Show derivative",
    ),
    (
        Action::ShowGenerated,
        "loma.showGenerated",
        "Show generated C",
    ),
    (
        Action::CheckGradient,
        "loma.checkGradient",
        "Check gradient",
    ),
    (Action::Run, "loma.run", "Run"),
];

pub(crate) fn names() -> Vec<&'static str> {
    ACTIONS
        .iter()
        .map(|action| action.1)
        .chain([converting::COMMAND])
        .collect()
}

pub(crate) fn lenses(view: &View) -> Vec<CodeLens> {
    let convert = |lens: ladera_ide::Lens| {
        let (_, command, title) = ACTIONS.into_iter().find(|known| known.0 == lens.action)?;
        let arguments = vec![json!(view.uri), json!(lens.function)];
        Some(CodeLens {
            range: view.range(lens.range),
            command: Some(Command::new(title.into(), command.into(), Some(arguments))),
            data: None,
        })
    };
    ladera_ide::lenses(&view.db, view.file)
        .into_iter()
        .filter_map(convert)
        .collect()
}

pub(crate) async fn execute(
    owner: &Owner,
    ExecuteCommandParams {
        command,
        mut arguments,
        ..
    }: ExecuteCommandParams,
) -> Result<Value> {
    let action = ACTIONS.into_iter().find(|known| known.1 == command);
    if action.is_none() && command != converting::COMMAND {
        return Err(Error::invalid_params(format!(
            "there is no command `{command}`"
        )));
    }
    let uri = arguments.first().and_then(|uri| uri.as_str()?.parse().ok());
    let uri: Url =
        uri.ok_or_else(|| Error::invalid_params("the first argument must be a file's URI"))?;
    if let Some((action, _, title)) = action
        && let Some(subject) = arguments.get_mut(1)
        && let Ok(cursor) = serde_json::from_value::<Position>(subject.clone())
    {
        let find = move |view: &View| {
            Some(ladera_ide::subject_at(
                &view.db,
                view.file,
                view.offset(cursor),
                action,
            ))
        };
        let found = owner.ask(uri.clone(), find).await?;
        *subject = found
            .unwrap_or_else(|| Err("it is no loma file".into()))
            .map_err(|reason| refusal(format!("{title}: {reason}")))?
            .into();
    }
    let words: Option<Vec<String>> = arguments
        .iter()
        .map(|word| word.as_str().map(String::from))
        .collect();
    let words = words.ok_or_else(|| Error::invalid_params("each argument must be a string"))?;
    let Some((action, _, title)) = action else {
        let converted = owner.ask(uri, |view| Some(Converted::of(view))).await?;
        let created = converted
            .unwrap_or_else(|| Err("it is no loma file".into()))
            .and_then(Converted::create);
        return Ok(created
            .map_err(|reason| refusal(format!("Cannot convert the file: {reason}")))?
            .as_str()
            .into());
    };
    // It becomes part of a file's name.
    let is_name = |name: &&String| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_')
    };
    let function = words.get(1).filter(is_name).ok_or_else(|| {
        Error::invalid_params("the second argument must be a function's name or a position")
    })?;
    let outcome = match action {
        Action::ShowDerivative | Action::ShowGenerated => {
            showing::show(owner, uri, function, action).await?
        }
        Action::CheckGradient => running::run(owner, uri, "gradcheck", &words[1..]).await?,
        Action::Run => running::run(owner, uri, "run", &words[1..]).await?,
    };
    outcome.map_err(|reason| refusal(format!("{title}: {reason}")))
}

/// Has the editor open a file, or else says where it is.
pub(crate) fn open(
    client: Client,
    path: &std::path::Path,
    takes_focus: bool,
) -> std::result::Result<Url, String> {
    let uri = Url::from_file_path(path).map_err(|()| format!("{} has no URI", path.display()))?;
    match client.shows_documents {
        true => request(
            "window/showDocument",
            Some(json!({"uri": uri, "takeFocus": takes_focus})),
        ),
        false => notify::<ShowMessage>(ShowMessageParams {
            typ: MessageType::INFO,
            message: format!("Wrote {}", path.display()),
        }),
    }
    Ok(uri)
}
