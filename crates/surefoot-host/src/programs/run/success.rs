//! Whether a run whose steps are done has succeeded, and on what evidence.

use surefoot_browser::DialogKind;
use surefoot_core::condition::Variables;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::proof::{self, Proof};
use surefoot_core::program::recovery::UncertainCommit;

use super::{Run, drift, evaluate, gate, with_step_label};
use crate::services::recording::reasons_on_page;

const MAX_QUOTE_BYTES: usize = 400;

pub async fn check(run: &Run) -> Result<(), ToolError> {
    let program = &run.loaded.program;
    let Some(success) = &program.success else { return check_without_success(run).await };
    let found = evaluate::await_holding(run, success, &run.variables(&Variables::new()), &program.first_origin()).await;
    // If the page is gone, `success` counts only if it holds and has asked the site.
    if found.has_missed_page && !(found.holds() && found.has_asked_site()) {
        return Err(with_step_label("success", evaluate::lost_page(run)));
    }
    found.require(Code::ExpectFailed, "success", &run.encoder())?;
    run.evidence.lock().details = Some(found.lines(&Encoder::default()));

    let commits = &mut *run.commits.lock();
    match proof::of(&commits.progress.commits, &commits.baseline, found.has_asked_site()) {
        Proof::Verified => Ok(()),
        Proof::Delivered => {
            commits.is_only_delivered = true;
            Ok(())
        }
        Proof::NotSent(step) => Err(with_step_label(
            &step,
            ToolError::failed(
                Code::NothingSent,
                "it sent nothing, and success was true before it, so the work was not done.",
            ),
        )),
        Proof::Unknown => {
            commits.progress.uncertain =
                commits.progress.commits.pop().map(|commit| UncertainCommit { commit, confirm: None });
            Err(ToolError::uncertain(
                Code::WriteUnknown,
                "its commit was not seen to send anything, and success was true before it, so nothing shows whether the work was done.",
            ))
        }
    }
}

/// Whether the run has committed, and `success` holds now where it did not before.
pub async fn is_proven(run: &Run) -> bool {
    let Some((success, tab)) = run.loaded.program.success.as_ref().zip(run.tabs.page()) else { return false };
    let variables = run.variables(&Variables::new());
    let found = evaluate::find(&success.expression(), &variables, evaluate::PageAccess::Page(&tab), run.work()).await;
    let commits = run.commits.lock();
    let proof = proof::of(&commits.progress.commits, &commits.baseline, found.has_asked_site());
    found.holds() && !commits.progress.commits.is_empty() && matches!(proof, Proof::Verified)
}

/// With no condition, a run still must not end on a question, nor with the site denying its last commit.
async fn check_without_success(run: &Run) -> Result<(), ToolError> {
    if let Some(dialog) =
        run.tabs.current().and_then(|tab| tab.page.status().dialog).filter(|dialog| dialog.kind != DialogKind::Alert)
    {
        let question = run.encoder().quote(&clip(&dialog.message, 300));
        let message = format!("its steps ended with the dialog {question} unanswered. Add a handle_dialog step.");
        return Err(ToolError::failed(Code::DialogOpen, message));
    }
    gate::require_last_confirm(run).await
}

/// Puts the site's own words into the message, which is all that a file of results has.
pub async fn with_sites_words(run: &Run, mut error: ToolError) -> ToolError {
    let may_be_explained = matches!(
        error.code,
        Code::ExpectFailed
            | Code::NothingSent
            | Code::Drift
            | Code::Disabled
            | Code::Covered
            | Code::Timeout
            | Code::WriteUnknown
    );
    let tab = run.tabs.page().filter(|_| may_be_explained && !run.cancel.is_cancelled());
    let mut said = match &tab {
        Some(tab) => reasons_on_page(tab).await,
        None => Vec::new(),
    };
    said.retain(|words| !error.message.contains(words));

    if !said.is_empty() {
        let encoder = run.encoder();
        let words = encoder.quote(&clip(&encoder.redact(&said.join("; ")), MAX_QUOTE_BYTES));
        error.message = format!("{} The page says (page data): {words}", error.message);
    } else if error.code == Code::InvalidForm || error.message.ends_with(':') {
        let listed: Vec<&str> = error.details.iter().map(|line| line.trim_start_matches("- ")).collect();
        error.message = format!("{} {}", error.message, clip(&listed.join("; "), MAX_QUOTE_BYTES)).trim_end().into();
        error.details.retain(|_| error.code != Code::InvalidForm);
    } else if let Some(tab) = tab.filter(|_| error.code != Code::Drift) {
        // A field that was marked before the submit is no news, but is why nothing was sent.
        let fields = drift::invalid_fields(&tab).await.join("; ");
        if !fields.is_empty() {
            let has_sent_nothing = run.commits.lock().progress.commits.is_empty() && !run.has_uncertain_commit();
            if has_sent_nothing && error.code == Code::Timeout {
                (error.code, error.message) = (Code::InvalidForm, "nothing was sent.".into());
            }
            error.message = format!("{} On the page (page data), {}", error.message, clip(&fields, MAX_QUOTE_BYTES));
        }
    }
    error
}
