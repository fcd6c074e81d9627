//! ask_person.

use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::person::AskPerson;
use surefoot_core::receipt::{Outcome, Receipt};
use tokio::time::timeout_at;

use crate::call::Call;
use crate::draft::Draft;
use crate::person::takeover::Plea;
use crate::show::{self, Style};
use crate::tabs::{self, Need};

const MAX_REASON_BYTES: usize = 500;

pub async fn run(call: &Call<'_>, asked: &AskPerson) -> Result<Draft, Fault> {
    let place = tabs::place(call, Need::Existing).await?;
    let (tab, name) = (&place.tab, place.tab.name());
    let is_taken = tab.taking().is_some();
    if !is_taken {
        tab.claim(call, place.task.as_ref())?;
    }
    let reason = asked.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    let reason = reason.map(|reason| clip(&tab.encoder().redact(reason), MAX_REASON_BYTES).into_owned());
    let known =
        tab.state.lock().plea.clone().filter(|plea| reason.as_ref().is_none_or(|reason| *reason == plea.reason));
    let (is_again, plea) = match (known, reason) {
        (Some(known), _) => (true, Some(known)),
        (None, None) if !is_taken => (false, None),
        (None, reason) => (is_taken, Some(Plea::new(reason.unwrap_or_default()))),
    };
    let mut summary = format!("no person has {name}");
    if let Some(plea) = plea {
        tab.state.lock().plea = Some(plea.clone());
        let mut answer = plea.answer.subscribe();
        let answered = async { answer.wait_for(Option::is_some).await.is_ok() };
        _ = call.unless_called_off(timeout_at(call.host.desk.patience(call, is_again), answered)).await?;
        let answer = *plea.answer.borrow();
        tab.state.lock().plea.take_if(|_| answer.is_some());
        summary = match answer {
            Some(true) => format!("a person has handed {name} back"),
            Some(false) => {
                return Err(Fault::refused(Code::Denied, "the person declined. Ask the user what they want."));
            }
            None if tab.taking().is_some() => {
                return Err(Fault::refused(
                    Code::AwaitingPerson,
                    format!("a person has {name}. Call again to wait on."),
                ));
            }
            None => {
                let message =
                    format!("nobody has taken {name} yet. Tell the user to open `surefoot console`, and call again.");
                return Err(Fault::refused(Code::AwaitingPerson, message));
            }
        };
    }
    crate::policy::check_tab(call, &place)?;
    let mut draft = Draft::of(Receipt::new(call.tool(), Outcome::Verified, summary));
    show::locate(&place, &mut draft);
    show::surroundings(call, tab, &mut draft);
    if let Ok(sight) = call.unless_called_off(tab.page.snapshots.take()).await? {
        show::page(call, tab, sight, Style::Changes, call.budget, &mut draft);
    }
    Ok(draft)
}
