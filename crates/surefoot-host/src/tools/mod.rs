//! The tools that work on tabs and sites. Each file has the arguments, definition and handler of a tool or a family.

mod common;
mod registration;

use std::sync::LazyLock;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Definition, Tools};

use self::registration::Registration;
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;

pub use self::registration::Handler;

macro_rules! tools {
    ($($module:ident { $($handler:ident $tool:ident),* })*) => {
        $(pub mod $module;)*
        const TOOLS: &[Registration] = &[$($(Registration::$handler::<$module::$tool>()),*),*];
    };
}

// A line for each file, in the order in which tools are listed. The word before a tool names the trait that it
// implements: `read` is `ReadHandler`, `action` is `ActionHandler`, and `custom` is `Handler`.
tools! {
    navigate { action Navigate }
    snapshot { read Snapshot }
    find { read Find }
    read { read Read }
    collect { action Collect }
    click { action Click }
    type_text { action Type }
    fill_form { action FillForm }
    select_option { action SelectOption }
    press_key { action PressKey }
    file_upload { action FileUpload }
    dialog { action HandleDialog }
    wait_for { read WaitFor }
    evaluate { custom Evaluate }
    screenshot { read Screenshot }
    inspect { read Inspect }
    check { read Check }
    tabs { custom ManageTabs }
    page_tool { custom CallPageTool }
    hover { action Hover }
    scroll { action Scroll }
    history { action Back, action Forward, action Reload }
    drag { action Drag }
    drop_on { action DropOn }
    resize { action Resize }
    emulate_media { action EmulateMedia }
    close { custom Close }
    console_messages { read ConsoleMessages }
    network_requests { read NetworkRequests, read NetworkRequest }
    generate_locator { read GenerateLocator }
    verify { read VerifyElement, read VerifyText, read VerifyList, read VerifyValue }
    pdf { read SavePdf }
    video { read StartVideo, custom StopVideo }
    config { custom GetConfig }
    mouse { action MouseMove, action MouseClick, action MouseDrag, action MouseDown, action MouseUp, action MouseWheel }
    cookies { read ListCookies, read GetCookie, action SetCookie, action DeleteCookie, action ClearCookies }
    storage_state { read SaveState, action LoadState }
    web_storage {
        read ListLocal, read GetLocal, action SetLocal, action DeleteLocal, action ClearLocal,
        read ListSession, read GetSession, action SetSession, action DeleteSession, action ClearSession
    }
    routes { action SetNetworkState, action AddRoute, custom ListRoutes, action RemoveRoutes }
    site_inspect { custom SiteTools, custom SiteLint }
    site_search { custom SiteSearch }
    site_scan { custom SiteScan }
    site_forget { custom SiteForget }
    ask_person { custom AskPerson }
}

pub fn definitions() -> Tools<'static> {
    static DEFINITIONS: LazyLock<Vec<&Definition>> =
        LazyLock::new(|| TOOLS.iter().map(|registration| registration.definition).collect());
    &DEFINITIONS
}

pub async fn run(call: &Call<'_>) -> Result<ToolResult, ToolError> {
    check_allowed(call)?;
    match TOOLS.iter().find(|registration| registration.definition.name == call.tool()) {
        Some(registration) => (registration.run)(call).await,
        None => Err(invalid(format!("{} does not work on a tab or a site.", call.tool()))),
    }
}

/// Refuses a call that is cancelled or out of time, and a tool that the client's settings leave off.
pub fn check_allowed(call: &Call) -> Result<(), ToolError> {
    call.check_cancelled()?;
    call.request.definition.refusal(call.settings).map_or(Ok(()), |why| Err(ToolError::refused(Code::NotAllowed, why)))
}
