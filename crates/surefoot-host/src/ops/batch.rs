//! batch: several calls, one reply.

use surefoot_core::fault::Fault;
use surefoot_core::operation::work::Batch;
use surefoot_core::operation::{Kind, Operation, Request};
use surefoot_core::receipt::{Outcome, Receipt};

use super::invalid;
use crate::call::{self, Call};
use crate::conditions;
use crate::draft::Draft;

const MAX_CALLS: usize = 50;
const MIN_STEP_BYTES: usize = 1000;

pub async fn run(call: &Call<'_>, batch: &Batch) -> Draft {
    let requests = match parse_all(call, batch) {
        Ok(requests) => requests,
        Err(fault) => return Draft::fault(call.tool(), fault),
    };
    let count = requests.len();
    let changes_page = |request: &Request| {
        matches!(request.definition.kind, Kind::Act | Kind::Input) || matches!(request.operation, Operation::WaitFor(_))
    };
    let last_action = requests.iter().rposition(changes_page);
    let mut talkers =
        requests.iter().filter(|request| !changes_page(request)).count() + usize::from(last_action.is_some());

    let mut draft = Draft::of(Receipt::new(call.tool(), Outcome::Verified, format!("{count} of {count} calls")));
    let (mut steps, mut is_blind) = (Vec::new(), false);
    for (index, request) in requests.into_iter().enumerate() {
        let shows_page = !changes_page(&request) || Some(index) == last_action;
        let budget = (draft.room(call.budget) / talkers.max(1)).max(MIN_STEP_BYTES);
        talkers = talkers.saturating_sub(usize::from(shows_page));
        let step = super::perform(&Call { caller: call.caller, request, budget, shows_page, is_blind }).await;
        is_blind |= !shows_page;

        let (own, receipt) = (&mut draft.receipt, &step.receipt);
        if receipt.outcome != Outcome::Verified {
            (own.outcome, own.code) = (receipt.outcome, receipt.code.clone());
        }
        own.writes.extend(receipt.writes.iter().cloned());
        if receipt.tab.is_some() {
            (own.tab, own.url, own.profile, own.task) =
                (receipt.tab.clone(), receipt.url.clone(), receipt.profile.clone(), receipt.task.clone());
        }
        let is_error = receipt.outcome.is_error();
        steps.push(serde_json::to_value(receipt).unwrap_or_default());
        draft.absorb(step);
        if is_error {
            let done = if index > 0 { "; those before it were carried out" } else { "" };
            draft.receipt.summary = format!("stopped at call {} of {count}{done}", index + 1);
            // "Refused" promises that nothing was sent.
            if draft.receipt.outcome == Outcome::Refused && !draft.receipt.writes.is_empty() {
                draft.receipt.outcome = Outcome::Failed;
            }
            break;
        }
    }
    draft.witness("calls", steps);
    draft
}

/// A slip in the last call is found before the first one runs.
fn parse_all(call: &Call, batch: &Batch) -> Result<Vec<Request>, Fault> {
    if !(1..=MAX_CALLS).contains(&batch.calls.len()) {
        return Err(invalid(format!("calls has 1 to {MAX_CALLS} entries.")));
    }
    let parse = |name: &str, arguments| {
        let request = call::parse(name, arguments)?;
        super::bundled::check_allowed(&request, call.settings)?;
        conditions::parse("expect", request.terms.expect.as_deref())?;
        match request.operation {
            Operation::Batch(_) => Err(invalid("a batch cannot hold another. List its calls in this one.")),
            _ => Ok(request),
        }
    };
    let numbered = |index: usize, fault: Fault| Fault {
        message: format!("call {}: {} Nothing was run.", index + 1, fault.message),
        ..fault
    };
    batch
        .calls
        .iter()
        .enumerate()
        .map(|(index, each)| parse(&each.name, each.arguments.clone()).map_err(|fault| numbered(index, fault)))
        .collect()
}
