//! browser_scroll.

use surefoot_core::fault::Fault;
use surefoot_core::operation::input::Scroll;

use super::{invalid, target};
use crate::broker::Act;
use crate::show::Style;

pub async fn run(act: &mut Act<'_>, scroll: &Scroll) -> Result<(), Fault> {
    let screens = scroll.screens.unwrap_or(1.0);
    if !(screens > 0.0 && screens <= 1000.0) {
        return Err(invalid("screens is above 0 and at most 1,000."));
    }
    let target = target::resolve_optional(act.tab(), scroll.target.as_deref()).await?;
    act.tab().page.check().map_err(|error| act.fault(&error))?;
    act.describe("scroll".into());
    let (hands, traffic) = (act.hands, std::sync::Arc::clone(&act.traffic));
    let Some((action, scrolled)) = act.send(hands.scroll(target, scroll.direction, screens, &traffic)).await? else {
        return Ok(());
    };
    act.settle(action).await;
    let position = scrolled.position;
    act.describe(if scrolled.has_moved {
        format!("scroll to {position}%")
    } else {
        format!("scroll: it is at {position}% and goes no further")
    });
    act.draft.witness("position", position);
    act.set_verified(true);
    act.style = Style::Scrolled;
    Ok(())
}
