//! browser_evaluate with `--evaluate full`. Nothing tells what a script will do, so each one is a submit.

use surefoot_core::encode::clip;
use surefoot_core::fault::Fault;
use surefoot_core::operation::see::Evaluate;
use tokio::time::Instant;

use super::{evaluate, saved, target};
use crate::broker::{Act, Submit};
use crate::person::asking::Stake;

pub async fn run(act: &mut Act<'_>, asked: &Evaluate) -> Result<(), Fault> {
    let (call, tab) = (act.call, act.tab());
    evaluate::check(call, asked)?;
    let file = saved::destination(call, asked.filename.as_deref())?;
    let target = target::resolve_optional(tab, asked.target.as_deref()).await?;
    let before = evaluate::hiding_cookies(tab).await.map_err(|error| act.fault(&error))?;
    let mut action = act.hands.prepare_page(target, &act.traffic).await.map_err(|error| act.fault(&error))?;
    act.describe(format!("evaluate {}", before.quote(&clip(&before.redact(asked.function.trim()), 80))));
    let origin = url::Url::parse(&tab.page.status().url).map(|url| url.origin().ascii_serialization());
    act.stake = Stake::Commit;
    let origin = origin.unwrap_or_default();
    let identity = vec![origin.as_str(), "script", &asked.function, &action.control.identity];
    act.commit(Submit { control: Default::default(), element: None, identity, is_upload: false }).await?;

    let (limits, max_chars) = (call.limits(), if file.is_some() { saved::FILE_BYTES } else { call.budget * 2 });
    let deadline = (Instant::now() + limits.navigation).min(limits.deadline);
    let ran = async {
        match action.run_script(&asked.function, target, max_chars, deadline).await {
            // What it did before it threw is still to be waited for.
            Err(threw @ surefoot_browser::Error::Threw(_)) => Ok(Err(threw)),
            ran => ran.map(Ok),
        }
    };
    let result = act.send(ran).await?;
    act.settle(action).await;
    // The script may have been given a cookie, or have lost one.
    let after = evaluate::hiding_cookies(tab).await.unwrap_or_else(|_| tab.encoder());
    match result {
        Some(Ok(json)) => {
            let json = json.map(|json| before.redact(&json).into_owned());
            evaluate::present(call, json.as_deref(), file.as_deref(), &after, &mut act.draft)
        }
        Some(Err(surefoot_browser::Error::Threw(message))) => {
            Err(crate::explain::fault(&surefoot_browser::Error::Threw(before.redact(&message).into_owned()), &after))
        }
        _ => {
            act.draft.note("the script gave no result: it left the page, or waits for a dialog");
            Ok(())
        }
    }
}
