//! Sets a date field that takes no text, by clicks in its calendar.

use surefoot_browser::{CalendarClick, Control, Pointer};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::Comparison;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::{pointer, popup, read_back};
use crate::action::context::ActionContext;

pub async fn pick_day(cx: &mut ActionContext<'_>, control: &Control, iso_date: &str) -> Result<(), ToolError> {
    cx.texts.plain.push(iso_date.to_owned());
    popup::open(cx, control.line.reference()).await?;
    if let Err(error) = click_through(cx, control, iso_date).await {
        popup::close(cx, control, true).await?;
        return Err(error);
    }
    popup::close(cx, control, false).await?;
    let Ok(choice) = cx.tab.page.elements.choice_of(control.line.reference(), &[]).await else { return Ok(()) };
    let shown = choice.shown;
    // The page may write the date in a way that cannot be compared, such as with a month's name in its own language.
    if shown != control.value && read_back::compare(control, iso_date, &shown) == Comparison::Different {
        let encoder = cx.tab.encoder();
        cx.set_verified(false);
        cx.result.note(format!(
            "the day was clicked, and {} shows {}",
            control.line.label(&encoder),
            encoder.quote(&shown)
        ));
        return Ok(());
    }
    read_back::judge(cx, control, iso_date, Some(shown))
}

async fn click_through(cx: &mut ActionContext<'_>, control: &Control, iso_date: &str) -> Result<(), ToolError> {
    let field = control.line.reference();
    let deadline = Instant::now() + cx.call.limits().navigation;
    while Instant::now() < deadline {
        let next = cx.tab.page.elements.next_in_calendar(field, iso_date).await;
        let CalendarClick { element, is_day } = next.map_err(|error| cx.explain(&error))?;
        pointer::press(cx, Ref { element, ..field }, &Pointer::default(), None).await?;
        if is_day {
            return Ok(());
        }
    }
    let advice = "has a calendar that could not be turned to that month in time. Click it, and set its year first.";
    Err(ToolError::failed(Code::Timeout, advice).about(&control.line.label(&cx.tab.encoder())))
}
