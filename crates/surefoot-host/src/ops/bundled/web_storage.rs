//! The tools for local and session storage.

use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::storage::{Area, Item};

use crate::broker::Act;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::ops::saved;
use crate::tabs::Tab;

/// Of each value in a list.
const LISTED_CHARS: usize = 500;

fn name(area: Area) -> &'static str {
    match area {
        Area::Local => "localStorage",
        Area::Session => "sessionStorage",
    }
}

fn no_storage() -> Fault {
    Fault::refused(Code::NotFound, "this page has no storage. Open a page of the site first.")
}

pub async fn read(call: &Call<'_>, tab: &Tab, item: Item<'_>) -> Result<Draft, Fault> {
    let fault = |error| match error {
        Error::Threw(_) => no_storage(),
        error => explain::fault(&error, &tab.encoder()),
    };
    tab.hide(&tab.page.content.passwords().await.map_err(fault)?);
    let max_chars = if item.key.is_some() { call.budget } else { LISTED_CHARS };
    let items = tab.page.content.storage_items(item, max_chars).await.map_err(fault)?;
    let (encoder, area) = (tab.encoder(), name(item.area));
    let mut draft = Draft::read(call.tool(), format!("{} items of {area}", items.len()));
    if let Some(key) = item.key {
        draft.witness("value", items.first().map(|(_, value)| encoder.redact(value).into_owned()));
        if items.is_empty() {
            draft.add(Section::Result, format!("absent: {area} has no key {}.", encoder.quote(&clip(key, 100))));
        }
    } else if items.is_empty() {
        draft.add(Section::Result, format!("No {area} items found"));
    }
    let lines =
        items.iter().map(|(key, value)| format!("- {}", encoder.inline(&format!("{}={value}", clip(key, 200)))));
    saved::lines(call, None, "", lines.collect(), "browser_evaluate can list the keys.", &mut draft)?;
    Ok(draft)
}

pub async fn change(act: &mut Act<'_>, item: Item<'_>) -> Result<(), Fault> {
    let (tab, area) = (act.tab(), name(item.area));
    let key = item.key.map(|key| tab.encoder().quote(&clip(key, 80)));
    act.describe(match (key, item.value) {
        (Some(key), Some(_)) => format!("set {key} in {area}"),
        (Some(key), None) => format!("delete {key} from {area}"),
        (None, _) => format!("clear {area}"),
    });
    if let Err(Error::Threw(_)) = tab.page.content.storage_items(Item { key: Some(""), ..item }, 0).await {
        return Err(no_storage());
    }
    let mut action = act.hands.prepare_page(None, &act.traffic).await.map_err(|error| act.fault(&error))?;
    let is_read_back = act.send(action.change_storage(item)).await?;
    act.settle(action).await;
    act.set_verified(is_read_back == Some(true));
    Ok(())
}
