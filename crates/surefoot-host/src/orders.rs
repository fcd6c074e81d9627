//! What only a person can ask: no tool, and so no batch, leads here.

use surefoot_core::fault::Fault;
use surefoot_core::program::order::Order;

use crate::call::Caller;
use crate::draft::Draft;
use crate::person::{answering, settling};
use crate::programs::manage;
use crate::runs::{fleet, report, start};

pub async fn obey(caller: &Caller<'_>, order: Order) -> Draft {
    Box::pin(route(caller, order)).await.unwrap_or_else(|fault| Draft::fault("program", fault))
}

async fn route(caller: &Caller<'_>, order: Order) -> Result<Draft, Fault> {
    match order {
        Order::List => manage::list(caller).await,
        Order::Show { program } => manage::show(caller, &program).await,
        Order::Check { program } => manage::check(caller, program.as_deref()),
        Order::Review { program, proposed } => manage::review(caller, &program, proposed).await,
        Order::Enable { program, proposed, hash } => manage::enable(caller, &program, proposed, &hash).await,
        Order::Disable { program } => manage::disable(caller, &program).await,
        Order::DryRun { program, input } => start::dry_run(caller, &program, input).await,
        Order::Wait { run, past_approval } => {
            report::when_ended(caller, report::record(caller, &run).await?.record.id, past_approval).await
        }
        Order::Keys { program, keys } => report::by_key(caller, program, keys).await,
        Order::Questions => Ok(answering::list(caller)),
        Order::Approve { id, decision } => answering::answer(caller, &id, decision).await,
        Order::Revoke { operation } => answering::revoke(caller, &operation),
        Order::Settle { id, is_done } => settling::settle(caller, &id, is_done).await,
        Order::BeginAttempt(attempt) => fleet::begin(caller, *attempt).await,
        Order::FollowAttempt { run, attempt, word } => fleet::follow(caller, &run, &attempt, word).await,
    }
}
