//! browser_handle_dialog and browser_file_upload: the two things that a page asks of the browser itself.

use std::path::PathBuf;

use surefoot_browser::{Action, Pointer};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::{FileUpload, HandleDialog};
use surefoot_core::target::Ref;

use super::{click, invalid, target};
use crate::broker::{Act, Submit};

const MAX_FILES: usize = 100;

pub async fn answer_dialog(act: &mut Act<'_>, answer: &HandleDialog) -> Result<(), Fault> {
    let (tab, status) = (act.tab(), act.tab().page.status());
    let dialog = status.dialog.ok_or_else(|| {
        Fault::refused(
            Code::NoDialog,
            "no dialog is open. One that the page draws itself is answered with browser_click.",
        )
    })?;
    let verb = if answer.accept { "accept" } else { "dismiss" };
    let message = if dialog.message.is_empty() { &dialog.kind } else { &dialog.message };
    act.describe(format!("{verb} dialog {}", tab.encoder().quote(&clip(&tab.encoder().redact(message), 120))));
    let mut given = serde_json::json!(answer.prompt_text.as_ref().filter(|_| answer.accept));
    crate::secrets::give::fill_in(act, &mut given, async { Ok(surefoot_core::origin::origin_of(&dialog.url)) }).await?;
    // An alert has only OK, and the script goes on after it either way.
    if answer.accept || dialog.kind == "alert" {
        // "Are you sure?" is the same for every row, so the submit that raised it is part of what it is.
        let raised_by = tab.state.lock().last_fingerprint.clone();
        let text = answer.prompt_text.as_deref().unwrap_or_default();
        act.commit(Submit::named("OK", &[&raised_by, &dialog.kind, &dialog.message, text])).await?;
    }
    let mut action = act.hands.prepare_tab(&act.traffic);
    act.send(action.answer_dialog(answer.accept, given.as_str())).await?;
    let resumed = super::page_tool::resume(act).await;
    act.settle(action).await;
    resumed
}

pub async fn upload(act: &mut Act<'_>, upload: &FileUpload) -> Result<(), Fault> {
    if upload.paths.len() > MAX_FILES {
        return Err(invalid(format!("paths has at most {MAX_FILES} entries.")));
    }
    let paths: Vec<PathBuf> =
        upload.paths.iter().map(|path| crate::uploads::uploadable(path, act.call)).collect::<Result<_, _>>()?;
    let target = target::resolve_optional(act.tab(), upload.target.as_deref()).await?;
    if paths.is_empty() {
        act.describe("cancel the file chooser".into());
        act.set_verified(true);
        return act
            .hands
            .dismiss_chooser()
            .then_some(())
            .ok_or_else(|| invalid("paths is empty, and no file chooser is open to cancel."));
    }

    let describe = |path: &PathBuf| {
        let bytes = path.metadata().map(|metadata| metadata.len()).unwrap_or_default();
        format!("{} ({bytes} bytes)", path.file_name().unwrap_or_default().display())
    };
    let wanted = paths.iter().map(describe).collect::<Vec<_>>().join(", ");
    let encoder = act.tab().encoder();
    act.describe(format!("upload {}", encoder.quote(&clip(&wanted, 300))));
    act.tab().page.network.add_entered(&wanted);
    let mut action = file_input(act, target, &wanted).await?;
    let control = action.control.clone();
    if paths.len() > 1 && !control.multiple {
        return Err(Fault::refused(Code::WrongControl, "that input takes one file. Give them one at a time."));
    }
    act.commit(Submit { is_upload: true, ..Submit::with(&control, &[&wanted]) }).await?;
    let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    let received = act.send(action.give_files(&paths)).await?;
    let kept = act.settle(action).await.report.as_mut().and_then(|report| report.value.take());
    // The same files a second time raise no event.
    let Some(received) = received.flatten().or(kept) else { return Ok(()) };
    act.draft.witness("files", encoder.redact(&received).into_owned());
    act.set_verified(true);
    let differs =
        || Fault::failed(Code::Mismatch, format!("the input received {}.", encoder.quote(&clip(&received, 300))));
    (received == wanted).then_some(()).ok_or_else(differs)
}

/// Files are set only on a file input. Any other control is clicked, in the hope that it opens a chooser.
async fn file_input<'a>(act: &mut Act<'a>, target: Option<Ref>, wanted: &str) -> Result<Action<'a>, Fault> {
    let hands = act.hands;
    let mut action = hands.prepare_files(target, &act.traffic).await.map_err(|error| act.fault(&error))?;
    if let (None, Some(target)) = (&action, target) {
        let control = act.tab().page.elements.inspect(target).await.map_err(|error| act.fault(&error))?;
        act.commit(Submit { is_upload: true, ..Submit::with(&control, &[wanted]) }).await?;
        click::press(act, target, &Pointer::default(), None).await?;
        action = hands.prepare_files(None, &act.traffic).await.map_err(|error| act.fault(&error))?;
    }
    let advice = match target {
        Some(_) => {
            "the target was clicked, and opened no file chooser. Name the file input, or the control that opens it."
        }
        None => "no file chooser is open. Pass target: a file input, or the control that opens one.",
    };
    action.ok_or_else(|| Fault::refused(Code::NoDialog, advice))
}
