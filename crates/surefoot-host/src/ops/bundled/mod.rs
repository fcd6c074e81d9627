//! The operations that Playwright MCP has beyond our default ones.

mod config;
mod cookies;
mod gesture;
mod logs;
mod network;
mod state;
mod testing;
mod web_storage;
mod window;

use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{Kind, Operation as Op, Request};
use surefoot_core::settings::Settings;

pub use self::logs::tell_console_news;
pub use self::network::wishes;
use crate::broker::{self, Act};
use crate::call::Call;
use crate::draft::Draft;
use crate::tabs::{Need, Tab};

/// Refuses a tool that the client's settings have not switched on, or have switched off.
pub fn check_allowed(request: &Request, settings: &Settings) -> Result<(), Fault> {
    let message = match (request.definition.missing_cap(settings), &request.operation) {
        (Some(cap), _) => format!("{} is off. The user can start surefoot with --caps {cap}.", request.definition.name),
        (None, Op::PageTool(_)) if settings.no_webmcp => {
            "page tools are off (--no-webmcp). Use the page's controls.".into()
        }
        _ => return Ok(()),
    };
    Err(Fault::refused(Code::NotAllowed, message))
}

pub async fn route(call: &Call<'_>) -> Result<Draft, Fault> {
    let need = match &call.request.operation {
        Op::GetConfig(_) => return Ok(config::show(call)),
        Op::ListRoutes(_) => return Ok(network::list(call)),
        Op::Close(_) => return window::close_all(call).await,
        // These are of use before the first page is opened.
        Op::Resize(_) | Op::EmulateMedia(_) | Op::SetNetworkState(_) | Op::AddRoute(_) | Op::RemoveRoutes(_) => {
            Need::Any
        }
        Op::ListCookies(_) | Op::GetCookie(_) | Op::SetCookie(_) | Op::DeleteCookie(_) | Op::ClearCookies(_) => {
            Need::Any
        }
        Op::SaveState(_) | Op::LoadState(_) => Need::Any,
        _ => Need::Existing,
    };
    match call.request.definition.kind {
        Kind::Read => super::look(call, need).await,
        _ => broker::run(call, need).await,
    }
}

pub async fn read(call: &Call<'_>, tab: &Tab) -> Result<Draft, Fault> {
    let operation = &call.request.operation;
    match operation {
        Op::ConsoleMessages(asked) => logs::console(call, tab, asked).await,
        Op::NetworkRequests(asked) => logs::requests(call, tab, asked).await,
        Op::NetworkRequest(asked) => logs::request(call, tab, asked).await,
        Op::GenerateLocator(asked) => testing::locator(call, tab, asked).await,
        Op::VerifyElement(asked) => testing::element(call, tab, asked).await,
        Op::VerifyText(asked) => testing::text(call, tab, asked).await,
        Op::VerifyList(asked) => testing::list(call, tab, asked).await,
        Op::VerifyValue(asked) => testing::value(call, tab, asked).await,
        Op::SavePdf(asked) => window::pdf(call, tab, asked).await,
        Op::ListCookies(asked) => cookies::list(call, tab, asked).await,
        Op::SaveState(asked) => state::save(call, tab, asked).await,
        Op::GetCookie(asked) => cookies::get(call, tab, asked).await,
        _ => match operation.storage_item() {
            Some(item) => web_storage::read(call, tab, item).await,
            None => Err(Fault::refused(Code::UnknownTool, format!("{} does not read a page.", call.tool()))),
        },
    }
}

pub async fn act(act: &mut Act<'_>) -> Result<(), Fault> {
    let call = act.call;
    let operation = &call.request.operation;
    match operation {
        Op::Drag(asked) => gesture::drag(act, asked).await,
        Op::DropOn(asked) => gesture::drop_on(act, asked).await,
        Op::MouseMove(asked) => gesture::move_to(act, asked).await,
        Op::MouseClick(asked) => gesture::click_at(act, asked).await,
        Op::MouseDrag(asked) => gesture::drag_between(act, asked).await,
        Op::MouseDown(asked) => gesture::button(act, asked.button.unwrap_or_default(), true).await,
        Op::MouseUp(asked) => gesture::button(act, asked.button.unwrap_or_default(), false).await,
        Op::MouseWheel(asked) => gesture::wheel(act, asked).await,
        Op::Resize(asked) => window::resize(act, asked).await,
        Op::EmulateMedia(asked) => window::emulate_media(act, asked).await,
        Op::Close(_) => window::close(act).await,
        Op::SetNetworkState(asked) => network::set_state(act, asked).await,
        Op::AddRoute(asked) => network::add_route(act, asked).await,
        Op::RemoveRoutes(asked) => network::remove_routes(act, asked).await,
        Op::SetCookie(asked) => cookies::set(act, asked).await,
        Op::DeleteCookie(asked) => cookies::delete(act, asked).await,
        Op::LoadState(asked) => state::load(act, asked).await,
        Op::ClearCookies(_) => cookies::clear(act).await,
        _ => match operation.storage_item() {
            Some(item) => web_storage::change(act, item).await,
            None => Err(Fault::refused(Code::UnknownTool, format!("{} does not act on a page.", call.tool()))),
        },
    }
}
