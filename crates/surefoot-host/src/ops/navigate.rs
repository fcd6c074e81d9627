//! browser_navigate, back, forward and reload.

use surefoot_browser::Navigation;
use surefoot_core::fault::{Code, Fault};

use crate::broker::{Act, Submit};
use crate::person::asking::Stake;
use crate::show::{self, Style};
use crate::{explain, files, ledger};

pub async fn open(act: &mut Act<'_>, url: &str) -> Result<(), Fault> {
    let url = files::address(url, act.call.settings)?;
    act.call.host.desk.check_address(&url)?;
    crate::policy::check(&url, act.call.settings, act.place.task.as_deref())?;
    act.describe(format!("navigate {}", act.tab().name()));
    act.tab().page.network.forget_entered();
    act.tab().state.lock().doubtful_fingerprint = None;
    go(act, Navigation::To(url)).await
}

pub async fn step(act: &mut Act<'_>, steps: isize) -> Result<(), Fault> {
    let way = if steps < 0 { "back" } else { "forward" };
    let entry = act.hands.history_entry(steps).await.map_err(|error| act.fault(&error))?;
    let (to, url) = entry.ok_or_else(|| {
        Fault::refused(Code::NotFound, format!("there is no page to go {way} to. Use browser_navigate."))
    })?;
    files::address(&url, act.call.settings)?;
    act.call.host.desk.check_address(&url)?;
    crate::policy::check(&url, act.call.settings, act.place.task.as_deref())?;
    act.describe(format!("go {way}"));
    // The browser never posts again for this. It shows ERR_CACHE_MISS, and leaves that to a reload.
    go(act, to).await
}

pub async fn reload(act: &mut Act<'_>) -> Result<(), Fault> {
    act.describe("reload".into());
    if act.hands.came_by_post() {
        let url = act.tab().page.status().url;
        act.describe(format!("reload, posting to {} again", show::address(&url, &act.tab().encoder())));
        // It is the submit that led here, sent again. Of several to this address, an unsettled one decides.
        let submits = act.hands.submits_that_led_here();
        let first = act.call.host.ledger.with(move |journal| {
            for fingerprint in &submits {
                if journal.holder(fingerprint, ledger::now())?.is_some() {
                    return Ok(Some(fingerprint.clone()));
                }
            }
            Ok(submits.into_iter().next())
        });
        let first = first.await?;
        act.stake = Stake::Commit;
        match first {
            Some(fingerprint) => act.commit_as(fingerprint, Submit::named("Reload", &[])).await?,
            None => act.commit(Submit::named("Reload", &["reload", &url])).await?,
        }
    }
    go(act, Navigation::Reload).await
}

async fn go(act: &mut Act<'_>, to: Navigation) -> Result<(), Fault> {
    if act.tab().page.status().dialog.is_some() {
        return Err(act.fault(&surefoot_browser::Error::Dialog));
    }
    let (mut action, patience) = (act.hands.prepare_tab(&act.traffic), act.call.limits().navigation);
    let error = act.send(action.navigate(&to, patience)).await?.flatten();
    let after = act.settle(action).await;
    let (has_arrived, has_navigated) = (after.snapshot.is_ok() && !after.has_stayed, after.has_navigated);
    // An error status with no body also shows the browser's error page, and the status says more.
    if let Some(name) = error.filter(|name| *name != surefoot_browser::NetError::HttpErrorWithoutBody) {
        return Err(Fault::failed(Code::NavigationFailed, explain::load_error(&name)));
    }
    act.set_verified(has_arrived);
    if has_navigated {
        act.style = Style::Arrival;
    }
    Ok(())
}
