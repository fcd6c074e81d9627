//! What each operation does. Reads get a tab; actions get an [`Act`] from the broker.

mod ask_person;
pub mod batch;
pub mod bundled;
mod choose;
mod click;
mod evaluate;
pub mod fill;
mod find;
mod interrupt;
mod keys;
mod navigate;
pub mod page_tool;
mod read;
pub mod read_back;
mod run;
mod saved;
mod screenshot;
mod script;
mod scroll;
mod snapshot;
mod tab_list;
pub mod target;
mod task;
mod toolbox;
mod wait;

use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Operation;

use crate::broker::{self, Act};
use crate::call::Call;
use crate::draft::Draft;
use crate::show;
use crate::tabs::{self, Need, Tab};

/// Any operation but a batch.
pub async fn perform(call: &Call<'_>) -> Draft {
    let mut draft = Box::pin(route(call)).await.unwrap_or_else(|fault| Draft::fault(call.tool(), fault));
    crate::sites::observe(call, &mut draft).await;
    crate::programs::discover::mention(call, &mut draft).await;
    draft
}

async fn route(call: &Call<'_>) -> Result<Draft, Fault> {
    use Operation as Op;
    call.check_wanted()?;
    bundled::check_allowed(&call.request, call.settings)?;
    match &call.request.operation {
        Op::Evaluate(_) if call.request.definition.runs_script(call.settings) => {
            broker::run(call, Need::Existing).await
        }
        Op::Snapshot(_) | Op::Find(_) | Op::Read(_) | Op::WaitFor(_) | Op::Evaluate(_) | Op::Screenshot(_) => {
            look(call, Need::Existing).await
        }
        Op::PageTool(tool) if tool.name.is_none() => look(call, Need::Existing).await,
        Op::Navigate(_) => broker::run(call, Need::Any).await,
        Op::Tabs(tabs) => tab_list::run(call, tabs).await,
        Op::Task(task) => task::run(call, task).await,
        Op::Run(run) => run::run(call, run).await,
        Op::SiteTools(_) | Op::SiteLint(_) | Op::SiteSearch(_) | Op::SiteScan(_) | Op::SiteForget(_) => {
            Box::pin(crate::sites::run(call)).await
        }
        Op::AskPerson(asked) => Box::pin(ask_person::run(call, asked)).await,
        Op::Toolbox(toolbox) => toolbox::run(call, toolbox).await,
        Op::Batch(_) => {
            Err(Fault::refused(Code::InvalidArguments, "a batch cannot hold another. List its calls in this one."))
        }
        _ => Box::pin(bundled::route(call)).await,
    }
}

/// Reads take no lease and leave no row in the journal.
async fn look(call: &Call<'_>, need: Need) -> Result<Draft, Fault> {
    let place = tabs::place(call, need).await?;
    crate::person::admit(call, &place).await?;
    crate::secrets::admit(call, &place.tab)?;
    crate::policy::check_tab(call, &place)?;
    let read = call.unless_called_off(read_tab(call, &place.tab)).await.flatten();
    // The page may have been given a secret meanwhile.
    crate::secrets::admit(call, &place.tab)?;
    let mut draft = read.unwrap_or_else(|fault| Draft::fault(call.tool(), fault));
    show::locate(&place, &mut draft);
    crate::recorder::note_wait(call, &place, &draft);
    show::surroundings(call, &place.tab, &mut draft);
    Ok(draft)
}

async fn read_tab(call: &Call<'_>, tab: &Tab) -> Result<Draft, Fault> {
    match &call.request.operation {
        Operation::Snapshot(snapshot) => snapshot::run(call, tab, snapshot).await,
        Operation::Find(find) => find::run(call, tab, find).await,
        Operation::Read(read) => read::run(call, tab, read).await,
        Operation::WaitFor(wait) => wait::run(call, tab, wait).await,
        Operation::Evaluate(evaluate) => evaluate::run(call, tab, evaluate).await,
        Operation::Screenshot(screenshot) => screenshot::run(call, tab, screenshot).await,
        Operation::PageTool(tool) => page_tool::list(call, tab, tool.find.as_deref()).await,
        _ => Box::pin(bundled::read(call, tab)).await,
    }
}

/// What can be refused without starting a browser.
pub fn check_arguments(call: &Call) -> Result<(), Fault> {
    match &call.request.operation {
        Operation::Navigate(navigate) => crate::files::address(&navigate.url, call.settings).map(drop),
        _ => Ok(()),
    }
}

pub async fn act(act: &mut Act<'_>) -> Result<(), Fault> {
    let held = act.tab().page.tool_calls.waiting();
    operate(act).await?;
    page_tool::report_held(act, held).await
}

async fn operate(act: &mut Act<'_>) -> Result<(), Fault> {
    let call = act.call;
    match &call.request.operation {
        Operation::Navigate(navigate) => navigate::open(act, &navigate.url).await,
        Operation::Back(_) => navigate::step(act, -1).await,
        Operation::Forward(_) => navigate::step(act, 1).await,
        Operation::Reload(_) => navigate::reload(act).await,
        Operation::Tabs(tabs) => tab_list::act(act, tabs).await,
        Operation::Click(click) => click::click(act, click).await,
        Operation::Hover(hover) => click::hover(act, hover).await,
        Operation::PressKey(press) => keys::press_key(act, press).await,
        Operation::Type(typed) => fill::type_text(act, typed).await,
        Operation::FillForm(form) => fill::fill_form(act, form).await,
        Operation::SelectOption(select) => choose::select_option(act, select).await,
        Operation::FileUpload(upload) => interrupt::upload(act, upload).await,
        Operation::HandleDialog(answer) => interrupt::answer_dialog(act, answer).await,
        Operation::Scroll(scroll) => scroll::run(act, scroll).await,
        Operation::PageTool(tool) => page_tool::call(act, tool).await,
        Operation::Evaluate(evaluate) => Box::pin(script::run(act, evaluate)).await,
        _ => Box::pin(bundled::act(act)).await,
    }
}

pub fn invalid(message: impl Into<String>) -> Fault {
    Fault::refused(Code::InvalidArguments, message)
}
