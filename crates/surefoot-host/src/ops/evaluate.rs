//! browser_evaluate. It can read whatever the page can, so hiding cookies and passwords here only prevents slips.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::see::Evaluate;
use surefoot_core::receipt::Outcome;
use surefoot_core::settings;

use super::{invalid, saved, target};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::Tab;
use crate::{explain, login};

const MAX_SOURCE_BYTES: usize = 100_000;
/// A shorter cookie value, such as `true`, is hidden only beside its name.
const MIN_COOKIE_CHARS: usize = 8;

pub fn check(call: &Call, evaluate: &Evaluate) -> Result<(), Fault> {
    if call.settings.evaluate == settings::Evaluate::Off {
        return Err(Fault::refused(Code::NotAllowed, "scripts are off (--evaluate off). Use browser_read."));
    }
    if evaluate.function.len() > MAX_SOURCE_BYTES {
        return Err(invalid("function is at most 100,000 bytes long."));
    }
    Ok(())
}

pub async fn run(call: &Call<'_>, tab: &Tab, evaluate: &Evaluate) -> Result<Draft, Fault> {
    check(call, evaluate)?;
    let terms = &call.request.terms;
    if terms.expect.is_some() || terms.idempotency_key.is_some() || terms.resend.is_some() {
        return Err(invalid("expect, idempotencyKey and resend are for a script that may act (--evaluate full)."));
    }
    let file = saved::destination(call, evaluate.filename.as_deref())?;
    let max_chars = if file.is_some() { saved::FILE_BYTES } else { call.budget * 2 };
    let target = target::resolve_optional(tab, evaluate.target.as_deref()).await?;
    let encoder = hiding_cookies(tab).await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    let result =
        tab.page.content.evaluate(&evaluate.function, target, max_chars).await.map_err(
            |error| match explain::fault(&error, &encoder) {
                threw if threw.code == Code::ScriptError => Fault { outcome: Outcome::Failed, ..threw },
                fault => fault,
            },
        )?;

    let mut draft = Draft::read(call.tool(), "evaluate");
    present(call, result.as_deref(), file.as_deref(), &encoder, &mut draft)?;
    Ok(draft)
}

/// `result` is JSON, which may have been cut, or `None` for `undefined`.
pub fn present(
    call: &Call,
    result: Option<&str>,
    file: Option<&std::path::Path>,
    encoder: &Encoder,
    draft: &mut Draft,
) -> Result<(), Fault> {
    let json = result.map_or("undefined".into(), |json| encoder.redact(json));
    let value = surefoot_browser::decode_json::<serde_json::Value>(&json).ok();
    if let Some(path) = file {
        if value.is_none() && result.is_some() {
            draft.note("the result was cut at 2,000,000 characters");
        }
        let text = value.map_or_else(|| json.into_owned(), |value| format!("{value:#}"));
        return saved::write(call, path, "Evaluation result", text.as_bytes(), draft);
    }
    let (room, line) = (
        draft.room(call.budget),
        value.as_ref().map_or_else(|| encoder.block(&json), |value| format!("> {}", encoder.json(value))),
    );
    draft.add(Section::Result, clip(&line, room));
    if line.len() > room {
        draft.note("the result was cut; return less, or use browser_read");
    } else {
        draft.witness("value", value.unwrap_or_default());
    }
    Ok(())
}

pub async fn hiding_cookies(tab: &Tab) -> Result<Encoder, surefoot_browser::Error> {
    let passwords = tab.page.content.passwords().await?;
    tab.hide(&passwords);
    let (mut encoder, url) = (tab.encoder(), tab.page.status().url);
    // One that is too short to hide in running text is still hidden where it is a whole string.
    for short in passwords.iter().filter(|password| encoder.redact(password) == password.as_str()).collect::<Vec<_>>() {
        encoder.hide(&serde_json::Value::from(short.as_str()).to_string());
    }
    for cookie in tab.page.cookies.list().await?.iter().filter(|cookie| login::applies_to(&cookie.domain, &url)) {
        let is_distinct = cookie.value.len() >= MIN_COOKIE_CHARS;
        encoder.hide(&if is_distinct { cookie.value.clone() } else { format!("{}={}", cookie.name, cookie.value) });
    }
    Ok(encoder)
}
