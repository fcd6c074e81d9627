//! browser_resize, browser_emulate_media, browser_pdf_save and browser_close.

use surefoot_browser::{ClientOverrides, Error};
use surefoot_core::fault::Fault;
use surefoot_core::operation::window::{EmulateMedia, Resize, SavePdf};
use surefoot_core::receipt::{Outcome, Receipt};

use crate::broker::{self, Act};
use crate::call::Call;
use crate::draft::Draft;
use crate::ops::{invalid, saved};
use crate::show::Style;
use crate::tabs::{self, Place, Tab};
use crate::{explain, profile};

const SIDE_PIXELS: std::ops::RangeInclusive<f64> = 1.0..=10_000.0;

pub async fn resize(act: &mut Act<'_>, &Resize { width, height }: &Resize) -> Result<(), Fault> {
    if !SIDE_PIXELS.contains(&width) || !SIDE_PIXELS.contains(&height) {
        return Err(invalid("width and height are from 1 to 10,000."));
    }
    let size = (width.round() as u32, height.round() as u32);
    act.describe(format!("resize to {}x{}", size.0, size.1));
    let mut action = act.hands.prepare_page(None, &act.traffic).await.map_err(|error| act.fault(&error))?;
    act.send(action.resize(size)).await?;
    act.settle(action).await;
    // A phone lays a page out at whatever width the page asks for.
    let now = act.tab().page.screen.view_size().await.ok();
    now.iter().for_each(|(width, height)| act.draft.witness("viewport", vec![*width, *height]));
    act.set_verified(now == Some(size));
    act.style = Style::Scrolled;
    Ok(())
}

pub async fn emulate_media(act: &mut Act<'_>, asked: &EmulateMedia) -> Result<(), Fault> {
    let features = asked.features();
    if features.is_empty() {
        return Err(invalid("give colorScheme, reducedMotion, forcedColors, contrast or media."));
    }
    let show = |(name, value): &(&str, String)| format!("{name}: {}", if value.is_empty() { "default" } else { value });
    act.describe(format!("emulate {}", features.iter().map(show).collect::<Vec<_>>().join(", ")));
    let mut action = act.hands.prepare_page(None, &act.traffic).await.map_err(|error| act.fault(&error))?;
    act.send(action.emulate_media(features)).await?;
    act.settle(action).await;
    Ok(())
}

pub async fn pdf(call: &Call<'_>, tab: &Tab, asked: &SavePdf) -> Result<Draft, Fault> {
    let named = asked.filename.as_deref().map(|name| saved::with_ending(call, name, &["pdf"])).transpose()?;
    let bytes = tab.page.screen.pdf(call.deadline()).await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    let mut draft = Draft::read(call.tool(), format!("PDF of {} bytes", bytes.len()));
    saved::write(
        call,
        &named.unwrap_or_else(|| saved::unnamed(call, "page", "pdf")),
        "Page as PDF",
        &bytes,
        &mut draft,
    )?;
    Ok(draft)
}

/// The browser may be other clients' too, so only a throwaway one goes with the tabs.
pub async fn close_all(call: &Call<'_>) -> Result<Draft, Fault> {
    let (profile, task) = tabs::setting(call).await?;
    let holder = Some(tabs::holder(call, task.as_ref()));
    let (mut draft, mut closed) = (Draft::of(Receipt::new(call.tool(), Outcome::Verified, "")), Vec::new());
    for tab in call.host.tabs.of(&profile) {
        if tab.state.lock().holder != holder {
            continue;
        }
        if profile::attaching::give_back(&tab).await {
            closed.push(format!("the session in {}, which stays open", tab.name()));
            continue;
        }
        closed.push(tab.name());
        draft = broker::run_in(call, &Place { tab, task: task.clone() }, None).await?;
        if draft.receipt.outcome.is_error() {
            return Ok(draft);
        }
    }
    draft.receipt.summary =
        if closed.is_empty() { "no tab was open".into() } else { format!("close {}", closed.join(", ")) };
    *call.session.wishes.lock() = ClientOverrides::default();
    for slot in task.iter().map(|task| &task.tab).chain([&call.session.current]) {
        slot.lock().take_if(|current| !current.is_open());
    }
    call.host.tabs.write_record();
    if let Some(browser) = profile.running() {
        browser.isolated_contexts.end_empty().await;
    }
    if profile.name == profile::ISOLATED && call.host.tabs.of(&profile).is_empty() {
        call.host.discard_profile(&profile.folder).await;
    }
    Ok(draft)
}

/// One tab, whether or not its page wants to stay.
pub async fn close(act: &mut Act<'_>) -> Result<(), Fault> {
    let hands = act.hands;
    act.describe(format!("close {}", act.tab().name()));
    let closed = async {
        match hands.close().await {
            // A page that shows a dialog is closed without being asked.
            Err(Error::Dialog) => hands.close().await,
            closed => closed,
        }
    };
    act.send(closed).await?;
    act.set_verified(!act.tab().is_open());
    Ok(())
}
