//! The checks of the `testing` bundle.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{ControlKind, Error};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::{Locator, Ref, RoleQuery, Step, TextPattern};
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};
use tokio::time::Instant;

use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::targets;
use crate::state::tab::Tab;

const MAX_ITEMS: usize = 100;
const RECHECK: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VerifyElement {
    /// Such as button.
    pub role: String,
    /// Its name, or a part of it.
    pub accessible_name: String,
}

impl Tool for VerifyElement {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::TESTING),
        ..Definition::new::<Self>("browser_verify_element_visible", ToolKind::Read, "Check that an element is shown.")
    };
}

impl ReadHandler for VerifyElement {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let query =
            RoleQuery { name: Some(TextPattern::of(&self.accessible_name, false)), ..RoleQuery::new(&self.role) };
        let role = quoted(tab, &self.role);
        let name = quoted(tab, &self.accessible_name);
        verify(call, tab, || async {
            let is_shown = is_shown(tab, [Step::Role(query.clone())]).await?;
            Ok((!is_shown).then(|| format!("no {role} named {name} is shown. browser_find searches the page.")))
        })
        .await
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyText {
    /// The words, in any case.
    pub text: String,
}

impl Tool for VerifyText {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::TESTING),
        ..Definition::new::<Self>("browser_verify_text_visible", ToolKind::Read, "Check that a text is shown.")
    };
}

impl ReadHandler for VerifyText {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        if self.text.trim().is_empty() {
            return Err(invalid("text needs some words."));
        }
        verify(call, tab, || async {
            let is_shown = is_shown(tab, [Step::Text { text: TextPattern::of(&self.text, false) }]).await?;
            Ok((!is_shown)
                .then(|| format!("{} is not shown. browser_find searches the page.", quoted(tab, &self.text))))
        })
        .await
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyList {
    /// The list.
    pub target: String,
    /// Texts that must each be shown in it, 100 at most.
    pub items: Vec<String>,
}

impl Tool for VerifyList {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::TESTING),
        targets: &["target"],
        ..Definition::new::<Self>("browser_verify_list_visible", ToolKind::Read, "Check that a list shows some items.")
    };
}

impl ReadHandler for VerifyList {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        if self.items.len() > MAX_ITEMS {
            return Err(invalid(format!("items takes at most {MAX_ITEMS} entries.")));
        }
        let Ref { document, element } = targets::resolve(tab, &self.target).await?;
        verify(call, tab, || async {
            for item in &self.items {
                if !is_shown(tab, [Step::Ref { document, element }, Step::Text { text: TextPattern::of(item, false) }])
                    .await?
                {
                    return Ok(Some(format!(
                        "the list shows no {}. browser_read gives what it has.",
                        quoted(tab, item)
                    )));
                }
            }
            Ok(None)
        })
        .await
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyValue {
    /// The field.
    pub target: String,
    /// Text, an option's label or value, or true or false for a box.
    pub value: String,
    /// Accepted for Playwright MCP's sake; the control's own kind is used.
    #[serde(rename = "type")]
    #[expect(dead_code, reason = "accepted and ignored")]
    pub kind: Option<String>,
}

impl Tool for VerifyValue {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::TESTING),
        targets: &["target"],
        ..Definition::new::<Self>("browser_verify_value", ToolKind::Read, "Check what a field holds.")
    };
}

impl ReadHandler for VerifyValue {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let target = targets::resolve(tab, &self.target).await?;
        let control = tab.page.elements.inspect(target).await.map_err(|error| tab.explain(&error))?;
        // A yes or no for each guess would give it away.
        if control.is_password {
            return Err(ToolError::refused(
                Code::WrongControl,
                "a password is never read. Sign in, and check the page that follows.",
            ));
        }
        let field = control.line.reference();
        verify(call, tab, || async {
            let held = tab.page.elements.value(field).await?;
            let held = held.as_str().map_or_else(|| held.to_string(), str::to_owned);
            // Nor is a secret, which may have been typed into any field.
            let holds = tab.encoder().redact(&held) == self.value.as_str()
                || (control.kind == ControlKind::Select
                    && tab.page.elements.option_values(field).await?.contains(&self.value));
            let label = control.line.label(&tab.encoder());
            Ok((!holds).then(|| format!("{label} holds {}, not {}.", quoted(tab, &held), quoted(tab, &self.value))))
        })
        .await
    }
}

/// Tries until `mismatch` finds none, for as long as an action would wait for its control.
async fn verify<F: Future<Output = Result<Option<String>, Error>>>(
    call: &Call<'_>,
    tab: &Tab,
    mismatch: impl Fn() -> F,
) -> Result<ToolResult, ToolError> {
    let until = (Instant::now() + call.limits().action).min(call.deadline());
    loop {
        match mismatch().await.map_err(|error| tab.explain(&error))? {
            None => break,
            Some(mismatch) if Instant::now() >= until => return Err(ToolError::failed(Code::Mismatch, mismatch)),
            Some(_) => _ = tokio::join!(tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 2)),
        }
    }
    let mut result = ToolResult::read(call.tool(), "Done");
    result.print("Done");
    Ok(result)
}

async fn is_shown(tab: &Tab, steps: impl IntoIterator<Item = Step>) -> Result<bool, Error> {
    let steps = steps.into_iter().chain([Step::Visible { wanted: true }]).collect();
    Ok(tab.page.locators.count(&Locator::Chain { steps }).await? > 0)
}

fn quoted(tab: &Tab, text: &str) -> String {
    let encoder = tab.encoder();
    encoder.quote(&clip(&encoder.redact(text), 200))
}
