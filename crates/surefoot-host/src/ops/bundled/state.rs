//! browser_storage_state and browser_set_storage_state.

use std::sync::Arc;

use surefoot_browser::{Browser, Error};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::storage::{LoadState, SaveState};

use crate::broker::Act;
use crate::call::Call;
use crate::draft::Draft;
use crate::ops::{invalid, saved};
use crate::tabs::Tab;
use crate::{explain, files, read_storage_state};

fn browser_of(tab: &Tab) -> Result<Arc<Browser>, Fault> {
    if tab.page.isolated_context().is_some() {
        let message = "this tab is in an isolated context, and a storage state is the profile's. Select another tab.";
        return Err(Fault::refused(Code::NotAllowed, message));
    }
    tab.profile.running().ok_or_else(|| explain::fault(&Error::BrowserGone, &tab.encoder()))
}

pub async fn save(call: &Call<'_>, tab: &Tab, asked: &SaveState) -> Result<Draft, Fault> {
    let named = asked.filename.as_deref().map(|name| saved::with_ending(call, name, &["json"])).transpose()?;
    let (browser, encoder) = (browser_of(tab)?, tab.encoder());
    let mut state =
        browser.storage.export(&browser.visits.origins()).await.map_err(|error| explain::fault(&error, &encoder))?;
    let summary = format!("{} cookies, and the local storage of {} origins", state.cookies.len(), state.origins.len());
    let mut draft = Draft::read(call.tool(), summary);

    let items = state.origins.iter_mut().flat_map(|origin| &mut origin.local_storage).map(|item| &mut item.value);
    let mut hidden = 0;
    for value in state.cookies.iter_mut().map(|cookie| &mut cookie.value).chain(items) {
        let redacted = encoder.redact(value).into_owned();
        hidden += usize::from(std::mem::replace(value, redacted) != *value);
    }
    let path = named.unwrap_or_else(|| saved::unnamed(call, "storage-state", "json"));
    saved::write(call, &path, "Storage state", state.to_json().as_bytes(), &mut draft)?;
    draft.note("Whoever has this file has its logins. Keep it out of version control.");
    if hidden > 0 {
        draft.note(format!("A password or secret was hidden in {hidden} of its values."));
    }
    Ok(draft)
}

pub async fn load(act: &mut Act<'_>, asked: &LoadState) -> Result<(), Fault> {
    crate::profile::attaching::spare_logins(act.tab())?;
    let (browser, encoder) = (browser_of(act.tab())?, act.tab().encoder());
    let path = files::readable(&asked.filename, act.call)?;
    let state = read_storage_state(&path).map_err(|cause| invalid(encoder.inline(&cause)))?;
    act.describe(format!(
        "load {} cookies, and the local storage of {} origins",
        state.cookies.len(),
        state.origins.len()
    ));
    let replaced = async {
        browser.storage.clear().await?;
        browser.storage.import(&state).await
    };
    let dropped = act.send(replaced).await?;
    act.set_verified(dropped.as_ref().is_some_and(Vec::is_empty));
    if let Some(names) = dropped.filter(|names| !names.is_empty()) {
        let names = encoder.inline(&clip(&names.join(", "), 300));
        act.draft.note(format!("The browser did not keep these cookies, which may have expired: {names}"));
    }
    state.left_out().into_iter().for_each(|note| act.draft.note(encoder.inline(&note)));
    act.draft.note("Open pages still show the former login until they are loaded again.");
    Ok(())
}
