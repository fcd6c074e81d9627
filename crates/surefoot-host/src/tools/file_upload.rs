//! browser_file_upload.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{Action, Pointer};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::Ref;
use surefoot_core::tool::{Behavior, Definition, InputName, Tool, ToolKind};

use super::common::pointer;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::submit::Submit;
use crate::result::explain::invalid;
use crate::services::{targets, uploads};

const MAX_FILES: usize = 100;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct FileUpload {
    /// Files in the project's folder, or one folder for an input that takes one. None cancels an open chooser.
    #[serde(default)]
    pub paths: Vec<String>,
    /// A file input, or the control that opens its chooser. Default: the chooser that is open.
    pub target: Option<String>,
}

impl Tool for FileUpload {
    const DEFINITION: Definition = Definition {
        command: Some("upload"),
        positionals: &["paths"],
        examples: &["upload report.pdf --target 'button \"Attach\"'"],
        targets: &["target"],
        step_inputs: Some((&["paths/*"], InputName::Word("file"))),
        ..Definition::new::<Self>("browser_file_upload", ToolKind::Act, "Give files to target or the open chooser.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: true, ..Behavior::default() }
    }
}

impl ActionHandler for FileUpload {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        if self.paths.len() > MAX_FILES {
            return Err(invalid(format!("paths takes at most {MAX_FILES} entries.")));
        }
        let (settings, home) = (cx.call.settings, &cx.call.state.home);
        let folder = match &self.paths[..] {
            [only] => uploads::folder(only, settings, home)?,
            _ => None,
        };
        let (folder, paths) = match folder {
            Some((_, files)) if files.is_empty() => return Err(invalid("that folder has no files.")),
            Some((folder, files)) => (Some(folder), files),
            None => (
                None,
                self.paths.iter().map(|path| uploads::uploadable(path, settings, home)).collect::<Result<_, _>>()?,
            ),
        };
        let target = targets::resolve_optional(cx.tab, self.target.as_deref()).await?;
        if paths.is_empty() {
            cx.describe("cancel the file chooser".into());
            cx.set_verified(true);
            return cx
                .input_lock
                .dismiss_chooser()
                .then_some(())
                .ok_or_else(|| invalid("paths is empty, and no file chooser is open to cancel."));
        }

        let describe = |path: &PathBuf| {
            let bytes = path.metadata().map(|metadata| metadata.len()).unwrap_or_default();
            format!("{} ({bytes} bytes)", path.file_name().unwrap_or_default().display())
        };
        let wanted = paths.iter().map(describe).collect::<Vec<_>>().join(", ");
        let encoder = cx.tab.encoder();
        cx.describe(format!("upload {}", encoder.quote(&clip(&wanted, 300))));
        cx.tab.page.network.add_entered(&wanted);
        let mut action = file_input(cx, target, &wanted).await?;
        let control = action.control.clone();
        let misfit = match (control.takes_folder, folder.is_some()) {
            (true, false) => Some("that input takes a folder. Give the path of one."),
            (false, true) => Some("that input takes no folder. Give the files in it."),
            (false, false) if paths.len() > 1 && !control.multiple => {
                Some("that input takes one file. Give them one at a time.")
            }
            _ => None,
        };
        if let Some(message) = misfit {
            return Err(ToolError::refused(Code::WrongControl, message));
        }
        let permit = cx.begin_submit(Submit { is_upload: true, ..Submit::with(&control, &[&wanted]) }).await?;
        let paths: Vec<String> =
            folder.map_or(paths, |folder| vec![folder]).iter().map(|path| path.display().to_string()).collect();
        let received = cx.send(action.give_files(&paths, &permit)).await?;
        let kept = cx.settle(action).await.report.as_mut().and_then(|report| report.value.take());
        // The same files a second time raise no event.
        let Some(received) = received.flatten().or(kept) else { return Ok(()) };
        cx.result.add_evidence("files", encoder.redact(&received).into_owned());
        cx.set_verified(true);
        let differs = || {
            ToolError::failed(
                Code::Mismatch,
                format!(
                    "the input received {}, and not the files that were given.",
                    encoder.quote(&clip(&received, 300))
                ),
            )
        };
        (sorted(&received) == sorted(&wanted)).then_some(()).ok_or_else(differs)
    }
}

/// Files are set only on a file input. Any other control is clicked, in the hope that it opens a chooser.
async fn file_input<'a>(
    cx: &mut ActionContext<'a>,
    target: Option<Ref>,
    wanted: &str,
) -> Result<Action<'a>, ToolError> {
    let input_lock = cx.input_lock;
    let mut action = input_lock.prepare_files(target, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
    if let (None, Some(target)) = (&action, target) {
        let control = cx.tab.page.elements.inspect(target).await.map_err(|error| cx.explain(&error))?;
        // The upload, and not the click, is what makes two such submits equal.
        _ = cx.begin_submit(Submit { is_upload: true, ..Submit::with(&control, &[wanted]) }).await?;
        pointer::press(cx, target, &Pointer::default(), None).await?;
        action = input_lock.prepare_files(None, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
    }
    let advice = match target {
        Some(_) => {
            "the target was clicked, and opened no file chooser. Name the file input, or the control that opens it."
        }
        None => "no file chooser is open. Pass target: a file input, or the control that opens one.",
    };
    action.ok_or_else(|| ToolError::refused(Code::NoDialog, advice))
}

/// The browser lists a folder's files in an order of its own.
fn sorted(files: &str) -> Vec<&str> {
    let mut files: Vec<&str> = files.split(", ").collect();
    files.sort_unstable();
    files
}
