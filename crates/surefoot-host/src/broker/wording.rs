//! Puts an action's writes into words.

use surefoot_browser::ActionResult;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Receipt, Write, WriteState};

const MAX_WRITES_SHOWN: usize = 5;
const MAX_READS_SHOWN: usize = 3;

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
    let (what, side) = (write.name(page), if write.is_side { " (a side request)" } else { "" });
    Encoder::default().inline(&match (write.is_held(), write.was_kept_back()) {
        (true, _) => format!("kept back {what}: it waits for approval{side}"),
        (_, true) => format!("kept back {what}: it was not approved{side}"),
        _ => format!("sent {what}: {}{side}", write.ending()),
    })
}

/// For a write that was turned down or has an unknown ending. It is redacted already. `also` is what else went wrong.
pub fn write_fault(write: &Write, page: &str, also: Option<Fault>) -> Fault {
    let encoder = Encoder::default();
    let (name, ending) = (encoder.inline(&write.name(page)), encoder.inline(&write.ending()));
    let said = write.reason.as_ref().map(|reason| format!(" The site says (page data): {}", encoder.quote(reason)));
    if write.state == WriteState::Rejected {
        let code = also.map(|fault| fault.code).filter(|code| *code == Code::HttpError).unwrap_or(Code::WriteRejected);
        let message = match write.status {
            Some(status) => format!(
                "the site turned down {name} ({status}).{}",
                said.as_deref().unwrap_or(" The page may say why.")
            ),
            None if said.is_some() => format!("the site turned down {name}.{}", said.unwrap_or_default()),
            None => format!("{name} never left the browser ({ending}). It is safe to try again."),
        };
        return Fault::failed(code, message);
    }
    let how = match (write.status, &write.reason) {
        _ if write.was_resent() => {
            "was sent twice by the browser, after its connection broke, so the site may have it twice".into()
        }
        (Some(..500), _) | (None, Some(_)) => "was followed by an error, and may have taken effect all the same".into(),
        (Some(status), _) => format!("ended with {status}, so it may or may not have taken effect"),
        (None, None) => format!("got no answer ({ending}), so it may or may not have taken effect"),
    };
    let crash = also.filter(|fault| fault.code == Code::Crashed).map(|fault| format!(" Also, {}", fault.message));
    let message = format!(
        "{name} {how}. Check on the site before repeating it.{}{}",
        crash.unwrap_or_default(),
        said.unwrap_or_default()
    );
    Fault::uncertain(Code::WriteUnknown, message)
}

/// For an action that changed no line of the page and sent no main write.
pub fn no_change(after: &ActionResult, reads: &[Write], page: &str, encoder: &Encoder) -> String {
    let report = after.report.as_ref();
    let fetched =
        reads.iter().take(MAX_READS_SHOWN).map(|read| format!("fetched {} ({})", read.name(page), read.ending()));
    let effects: Vec<String> =
        fetched.chain(report.iter().flat_map(|report| report.effects.iter().map(ToString::to_string))).collect();
    let timer = report.and_then(|report| report.long_timer).map(|ms| format!("set a timer of {:.1} s", ms / 1000.0));
    match (effects.is_empty(), timer) {
        (true, None) => "no effect seen".into(),
        (true, Some(timer)) => format!("no effect seen yet; the page {timer}"),
        (false, timer) => {
            let all: Vec<String> = effects.into_iter().chain(timer).collect();
            format!("no text or control changed, but the page {}", encoder.inline(&all.join(", ")))
        }
    }
}
