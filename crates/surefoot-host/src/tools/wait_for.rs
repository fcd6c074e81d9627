//! browser_wait_for.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepRole, Tool, ToolKind};
use tokio::time::{Instant, sleep, sleep_until};

use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::action::show::{self, Style};
use crate::result::ToolResult;
use crate::result::explain::{self, invalid};
use crate::state::tab::Tab;

const MAX_SECONDS: f64 = 30.0;
/// Frames and styles change with no event in the top document.
const RECHECK: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitFor {
    /// Wait until the page shows this.
    pub text: Option<String>,
    /// Wait until the page no longer shows this.
    pub text_gone: Option<String>,
    /// Seconds, 30 at most: how long to wait, or with a text, how long at most.
    pub time: Option<f64>,
}

impl Tool for WaitFor {
    const DEFINITION: Definition = Definition {
        command: Some("wait"),
        positionals: &["text"],
        examples: &["wait 'Export ready' --time 20", "wait --text-gone Loading"],
        step_role: StepRole::Views,
        ..Definition::new::<Self>("browser_wait_for", ToolKind::Read, "Wait for text, or time seconds.")
    };

    fn behavior(&self) -> Behavior {
        Behavior {
            shows_changes: true,
            is_recorded_read: self.text.is_some() || self.text_gone.is_some(),
            ..Behavior::default()
        }
    }
}

impl ReadHandler for WaitFor {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let texts: Vec<(&str, bool)> = [(&self.text, true), (&self.text_gone, false)]
            .into_iter()
            .filter_map(|(text, wanted)| Some((text.as_deref()?, wanted)))
            .collect();
        if texts.iter().any(|(text, _)| text.trim().is_empty()) {
            return Err(invalid("text and textGone cannot be empty."));
        }
        let longest = match self.time {
            Some(seconds) if seconds >= 0.0 => Duration::from_secs_f64(seconds.min(MAX_SECONDS)),
            None if !texts.is_empty() => call.limits().action,
            _ => return Err(invalid("give text, textGone, or a time that is not negative.")),
        };
        let began = Instant::now();
        let encoder = tab.encoder();
        let until = (began + longest).min(call.deadline());
        let state = |(text, is_shown): (&str, bool)| {
            format!("{} is {}", encoder.quote(&clip(text, 100)), if is_shown { "shown" } else { "not shown" })
        };

        let mut result = ToolResult::read(call.tool(), "");
        result.has_headline = true;
        match texts.first() {
            None => {
                sleep_until(until).await;
                result.receipt.summary = format!("waited {:.1} s", began.elapsed().as_secs_f64());
            }
            Some(&(text, wanted)) => {
                match first_met(tab, &texts, until).await.map_err(|error| explain::browser_error(&error, &encoder))? {
                    Some(met) => result.receipt.summary = state(met),
                    None => {
                        let seconds = began.elapsed().as_secs_f64();
                        result.fail(ToolError::failed(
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
            && let Ok(snapshot) = tab.page.snapshots.take().await
        {
            show::page(call, tab, snapshot, Style::Changes, call.budget, &mut result);
        }
        Ok(result)
    }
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
