//! browser_wait_for.

use std::time::Duration;

use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::see::WaitFor;
use tokio::time::{Instant, sleep, sleep_until};

use super::invalid;
use crate::call::Call;
use crate::draft::Draft;
use crate::explain;
use crate::show::{self, Style};
use crate::tabs::Tab;

const MAX_SECONDS: f64 = 30.0;
/// Frames and styles change with no event in the top document.
const RECHECK: Duration = Duration::from_millis(100);

pub async fn run(call: &Call<'_>, tab: &Tab, wait: &WaitFor) -> Result<Draft, Fault> {
    let texts: Vec<(&str, bool)> = [(&wait.text, true), (&wait.text_gone, false)]
        .into_iter()
        .filter_map(|(text, wanted)| Some((text.as_deref()?, wanted)))
        .collect();
    if texts.iter().any(|(text, _)| text.trim().is_empty()) {
        return Err(invalid("text and textGone need some words."));
    }
    let patience = match wait.time {
        Some(seconds) if seconds >= 0.0 => Duration::from_secs_f64(seconds.min(MAX_SECONDS)),
        None if !texts.is_empty() => call.limits().action,
        _ => return Err(invalid("give text, textGone, or a time that is not negative.")),
    };
    let (began, encoder) = (Instant::now(), tab.encoder());
    let until = (began + patience).min(call.deadline());
    let state = |(text, is_shown): (&str, bool)| {
        format!("{} is {}", encoder.quote(&clip(text, 100)), if is_shown { "shown" } else { "not shown" })
    };

    let mut draft = Draft::read(call.tool(), "");
    draft.has_verdict = true;
    match texts.first() {
        None => {
            sleep_until(until).await;
            draft.receipt.summary = format!("waited {:.1} s", began.elapsed().as_secs_f64());
        }
        Some(&(text, wanted)) => {
            match first_met(tab, &texts, until).await.map_err(|error| explain::fault(&error, &encoder))? {
                Some(met) => draft.receipt.summary = state(met),
                None => {
                    let seconds = began.elapsed().as_secs_f64();
                    draft.fail(Fault::failed(
                        Code::Timeout,
                        format!(
                            "after {seconds:.1} s, {}. Wait again with a longer time, or check the wording.",
                            state((text, !wanted))
                        ),
                    ));
                }
            }
        }
    }
    if call.shows_page
        && let Ok(sight) = tab.page.snapshots.take().await
    {
        show::page(call, tab, sight, Style::Changes, call.budget, &mut draft);
    }
    Ok(draft)
}

async fn first_met<'a>(tab: &Tab, texts: &[(&'a str, bool)], until: Instant) -> Result<Option<(&'a str, bool)>, Error> {
    loop {
        for &(text, wanted) in texts {
            match tab.page.content.shows(text).await {
                Ok(is_shown) if is_shown == wanted => return Ok(Some((text, wanted))),
                Ok(_) => {}
                Err(Error::Unresponsive | Error::Replaced) if Instant::now() < until => {}
                Err(error) => return Err(error),
            }
        }
        if Instant::now() >= until {
            return Ok(None);
        }
        _ = tokio::join!(tab.page.content.next_change(RECHECK), sleep(RECHECK / 5));
    }
}
