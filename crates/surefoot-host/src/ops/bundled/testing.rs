//! The checks of the `testing` bundle, and browser_generate_locator.

use std::time::Duration;

use surefoot_browser::{Error, Kind};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::testing::{GenerateLocator, VerifyElement, VerifyList, VerifyText, VerifyValue};
use surefoot_core::target::{Locator, Ref, RoleQuery, Step, Words};
use tokio::time::Instant;

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::ops::{invalid, target};
use crate::tabs::Tab;

const MAX_ITEMS: usize = 100;
const RECHECK: Duration = Duration::from_millis(100);

pub async fn locator(call: &Call<'_>, tab: &Tab, asked: &GenerateLocator) -> Result<Draft, Fault> {
    let target = target::resolve(tab, &asked.target).await?;
    let code = async {
        tab.hide(&tab.page.content.passwords().await?);
        tab.page.locators.locator_of(target).await
    };
    let code = code.await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    let (encoder, mut draft) = (tab.encoder(), Draft::read(call.tool(), "locator"));
    draft.add(Section::Result, encoder.inline(&code));
    draft.witness("value", encoder.redact(&code).into_owned());
    Ok(draft)
}

/// Tries until `complaint` has none, for as long as an action would wait for its control.
async fn verify<F: Future<Output = Result<Option<String>, Error>>>(
    call: &Call<'_>,
    tab: &Tab,
    complaint: impl Fn() -> F,
) -> Result<Draft, Fault> {
    let until = (Instant::now() + call.limits().action).min(call.deadline());
    loop {
        match complaint().await.map_err(|error| explain::fault(&error, &tab.encoder()))? {
            None => break,
            Some(complaint) if Instant::now() >= until => return Err(Fault::failed(Code::Mismatch, complaint)),
            Some(_) => _ = tokio::join!(tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 2)),
        }
    }
    let mut draft = Draft::read(call.tool(), "Done");
    draft.add(Section::Result, "Done");
    Ok(draft)
}

async fn is_shown(tab: &Tab, steps: impl IntoIterator<Item = Step>) -> Result<bool, Error> {
    let steps = steps.into_iter().chain([Step::Visible { wanted: true }]).collect();
    Ok(tab.page.locators.count(&Locator::Chain { steps }).await? > 0)
}

fn quoted(tab: &Tab, text: &str) -> String {
    let encoder = tab.encoder();
    encoder.quote(&clip(&encoder.redact(text), 200))
}

pub async fn element(call: &Call<'_>, tab: &Tab, asked: &VerifyElement) -> Result<Draft, Fault> {
    let query = RoleQuery { name: Some(Words::of(&asked.accessible_name, false)), ..RoleQuery::new(&asked.role) };
    let (role, name) = (quoted(tab, &asked.role), quoted(tab, &asked.accessible_name));
    verify(call, tab, || async {
        let is_shown = is_shown(tab, [Step::Role(query.clone())]).await?;
        Ok((!is_shown).then(|| format!("no {role} named {name} is shown. browser_find searches the page.")))
    })
    .await
}

pub async fn text(call: &Call<'_>, tab: &Tab, asked: &VerifyText) -> Result<Draft, Fault> {
    if asked.text.trim().is_empty() {
        return Err(invalid("text needs some words."));
    }
    verify(call, tab, || async {
        let is_shown = is_shown(tab, [Step::Text { text: Words::of(&asked.text, false) }]).await?;
        Ok((!is_shown).then(|| format!("{} is not shown. browser_find searches the page.", quoted(tab, &asked.text))))
    })
    .await
}

pub async fn list(call: &Call<'_>, tab: &Tab, asked: &VerifyList) -> Result<Draft, Fault> {
    if asked.items.len() > MAX_ITEMS {
        return Err(invalid(format!("items has at most {MAX_ITEMS} entries.")));
    }
    let Ref { document, element } = target::resolve(tab, &asked.target).await?;
    verify(call, tab, || async {
        for item in &asked.items {
            if !is_shown(tab, [Step::Ref { document, element }, Step::Text { text: Words::of(item, false) }]).await? {
                return Ok(Some(format!("the list shows no {}. browser_read gives what it has.", quoted(tab, item))));
            }
        }
        Ok(None)
    })
    .await
}

pub async fn value(call: &Call<'_>, tab: &Tab, asked: &VerifyValue) -> Result<Draft, Fault> {
    let target = target::resolve(tab, &asked.target).await?;
    let control = tab.page.elements.inspect(target).await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    // A yes or no for each guess would give it away.
    if control.is_password {
        return Err(Fault::refused(Code::WrongControl, "a password is never read. Check what signing in leads to."));
    }
    let field = control.line.reference();
    verify(call, tab, || async {
        let held = tab.page.elements.value(field).await?;
        let held = held.as_str().map_or_else(|| held.to_string(), str::to_owned);
        // Nor is a secret, which may have been typed into any field.
        let holds = tab.encoder().redact(&held) == asked.value.as_str()
            || (control.kind == Kind::Select && tab.page.elements.option_values(field).await?.contains(&asked.value));
        let label = control.line.label(&tab.encoder());
        Ok((!holds).then(|| format!("{label} holds {}, not {}.", quoted(tab, &held), quoted(tab, &asked.value))))
    })
    .await
}
