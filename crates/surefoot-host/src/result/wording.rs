//! Puts writes and stored actions into words.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{Receipt, Write, WriteState};
use surefoot_journal::ActionRow;

use crate::support::clock;

const MAX_WRITES_SHOWN: usize = 5;

/// A line for each main write, and for each side request that went wrong or is all there was.
pub fn sent_lines(receipt: &Receipt) -> Vec<String> {
    let page = receipt.url.as_deref().unwrap_or_default();
    let has_main = receipt.writes.iter().any(|write| !write.is_side);
    let is_told = |write: &&Write| !(write.is_side && write.state == WriteState::Accepted && has_main);
    let mut told: Vec<&Write> = receipt.writes.iter().filter(is_told).collect();
    // What is left out is then what matters least.
    if told.len() > MAX_WRITES_SHOWN {
        told.sort_by_key(|write| (write.is_side, write.state == WriteState::Accepted));
    }
    let mut lines: Vec<String> = told.iter().take(MAX_WRITES_SHOWN).map(|write| sent_line(write, page)).collect();
    lines.extend((told.len() > MAX_WRITES_SHOWN).then(|| format!("and {} more writes", told.len() - MAX_WRITES_SHOWN)));
    lines
}

pub fn sent_line(write: &Write, page: &str) -> String {
    let what = write.name(page);
    let side = if write.is_side { " (a side request)" } else { "" };
    Encoder::default().inline(&match (write.is_held(), write.was_kept_back()) {
        (true, _) => format!("kept back {what}: it waits for approval{side}"),
        (_, true) => format!("kept back {what}: it was not approved{side}"),
        _ => format!("sent {what}: {}{side}", write.ending()),
    })
}

/// For a write that was turned down or has an unknown ending. It is redacted already. `also` is what else went wrong.
pub fn write_error(write: &Write, page: &str, also: Option<ToolError>) -> ToolError {
    let encoder = Encoder::default();
    let name = encoder.inline(&write.name(page));
    let ending = encoder.inline(&write.ending());
    let said = write.reason.as_ref().map(|reason| format!(" The site says (page data): {}", encoder.quote(reason)));
    if write.state == WriteState::Rejected {
        let code = also.map(|error| error.code).filter(|code| *code == Code::HttpError).unwrap_or(Code::WriteRejected);
        let message = match write.status {
            Some(status) => format!(
                "the site turned down {name} ({status}).{}",
                said.as_deref().unwrap_or(" The page may say why.")
            ),
            None if said.is_some() => format!("the site turned down {name}.{}", said.unwrap_or_default()),
            None => format!("{name} never left the browser ({ending}). It is safe to try again."),
        };
        return ToolError::failed(code, message);
    }
    let how = match (write.status, &write.reason) {
        _ if write.was_resent() => {
            "was sent twice by the browser, after its connection broke, so the site may have it twice".into()
        }
        (Some(..500), _) | (None, Some(_)) => "was followed by an error, and may have taken effect all the same".into(),
        (Some(status), _) => format!("ended with {status}, so it may or may not have taken effect"),
        (None, None) if write.state == WriteState::Pending => {
            "has no answer yet, so it may or may not have taken effect".into()
        }
        (None, None) => format!("got no answer ({ending}), so it may or may not have taken effect"),
    };
    let crash = also
        .filter(|error| matches!(error.code, Code::Crashed | Code::Disconnected))
        .map(|error| format!(" Also, {}", error.message));
    let message = format!(
        "{name} {how}. Check on the site before repeating it.{}{}",
        crash.unwrap_or_default(),
        said.unwrap_or_default()
    );
    ToolError::uncertain(Code::WriteUnknown, message)
}

/// For a submit whose repeat is held back. A repeat sends all of its writes, also those that the site has accepted.
pub fn resend_advice(receipt: &Receipt, id: u64) -> String {
    let how = format!("repeat the call with resend \"a{id}\"");
    let (accepted, others): (Vec<_>, Vec<_>) =
        main_writes(&receipt.writes).partition(|write| write.state == WriteState::Accepted);
    match accepted.first().filter(|_| !others.is_empty()) {
        Some(write) => {
            let name = Encoder::default().inline(&write.name(receipt.url.as_deref().unwrap_or_default()));
            format!("the site accepted {name}, which a repeat sends again. Only if that does no harm, {how}")
        }
        None => format!("if the site did not get it, {how}"),
    }
}

/// A receipt on one line, with its age and what it sent.
pub fn action_line(stored: &ActionRow) -> String {
    let receipt = &stored.receipt;
    let mut parts = vec![format!("{}, {}", age(stored.at), clip(receipt.headline().trim_end_matches('.'), 300))];
    parts.extend(sent_lines(receipt));
    parts.join("; ")
}

pub fn age(at: i64) -> String {
    match (clock::now() - at).max(0) / 1000 {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

pub fn address(url: &str, encoder: &Encoder) -> String {
    encoder.inline(&clip(&encoder.redact(url), 500))
}

/// Redacts writes, so that a receipt may hold them.
pub fn redacted(writes: Vec<Write>, encoder: &Encoder) -> Vec<Write> {
    writes.into_iter().map(|write| write.redacted(encoder)).collect()
}
