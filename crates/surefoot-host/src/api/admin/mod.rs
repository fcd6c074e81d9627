//! Admin commands: what the command line and a fleet's worker ask for. No tool, and so no batch, leads here.

mod approve;
mod extension;
mod profile;
pub mod settle;

use surefoot_core::admin::AdminCommand;
use surefoot_core::error::ToolError;

use super::host::Host;
use crate::programs::manage;
use crate::programs::run::{fleet, keys, report, start};
use crate::result::ToolResult;
use crate::state::caller::Caller;

pub async fn execute(host: &Host, caller: &Caller<'_>, command: AdminCommand) -> Result<ToolResult, ToolError> {
    let Host { state, services, runner, .. } = host;
    let store = &runner.store;
    let settings = caller.settings;
    if !matches!(command, AdminCommand::ReloadSecrets | AdminCommand::Profile(_) | AdminCommand::Extension { .. }) {
        services.secrets.load_once(settings).await;
    }
    match command {
        AdminCommand::List => manage::list(store, settings).await,
        AdminCommand::Show { program } => manage::show(store, settings, &program).await,
        AdminCommand::Check { program } => manage::check(store, settings, program.as_deref()),
        AdminCommand::Review { program, proposed } => manage::review(store, settings, &program, proposed).await,
        AdminCommand::Enable { program, proposed, hash } => {
            manage::enable(store, settings, &program, proposed, &hash).await
        }
        AdminCommand::Disable { program } => manage::disable(store, settings, &program).await,
        AdminCommand::Export { program, input } => manage::export(store, settings, &program, input),
        AdminCommand::DryRun { program, input } => start::dry_run(runner, caller, &program, input).await,
        AdminCommand::Wait { run, past_approval } => {
            let id = report::find(runner, caller, &run).await?.row.id;
            report::when_ended(runner, caller, id, past_approval).await
        }
        AdminCommand::Keys { program, keys } => report::by_key(runner, caller, program, keys).await,
        AdminCommand::KnownRows { program, prefix, after } => {
            keys::known_rows(runner, settings, program, prefix, after).await
        }
        AdminCommand::NoteRows { program, notes } => keys::note_rows(runner, settings, program, notes).await,
        AdminCommand::Questions => Ok(approve::list(&services.approvals, settings)),
        AdminCommand::Approve { id, decision } => {
            approve::answer(&services.approvals, runner, caller, &id, decision).await
        }
        AdminCommand::Revoke { operation } => approve::revoke(&services.approvals.allowed, &operation),
        AdminCommand::Settle { id, is_done } => settle::settle(state, runner, caller, &id, is_done).await,
        AdminCommand::Teach { name, url } => {
            let tab = Box::pin(super::teaching::begin(host, settings, &name, &url)).await?.name();
            let mut result = ToolResult::saying("teach", format!("Recording {name} in {tab}."));
            result.receipt.tab = Some(tab);
            Ok(result)
        }
        AdminCommand::BeginAttempt(attempt) => fleet::begin(runner, caller, *attempt).await,
        AdminCommand::FollowAttempt { run, attempt, message } => {
            fleet::answer_worker(runner, caller, &run, &attempt, message).await
        }
        AdminCommand::ReloadSecrets => {
            services.secrets.load(settings).await;
            Ok(ToolResult::saying("profile", "Read the secrets again."))
        }
        AdminCommand::Extension { forget } => extension::execute(&state.profiles, forget.as_deref()).await,
        AdminCommand::Profile(command) => self::profile::execute(state, caller, command).await,
    }
}
