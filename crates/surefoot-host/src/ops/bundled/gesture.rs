//! browser_drag, browser_drop, and the mouse by coordinates. Whatever presses a button or drops is a submit.

use std::time::Duration;

use surefoot_browser::{Action, Delivery, Kind, Position, Problem, Purpose};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::gesture::{Drag, DropOn, MouseClick, MouseDrag, MouseMove, MouseWheel};
use surefoot_core::operation::input::Button;

use crate::broker::{Act, Submit};
use crate::ops::{invalid, target};
use crate::person::asking::Stake;
use crate::show::Style;

const MAX_DROPPED: usize = 100;
const MAX_CLICKS: u8 = 10;
const MAX_HOLD_MS: f64 = 10_000.0;
const MAX_WHEEL_PIXELS: f64 = 1_000_000.0;

pub async fn drag(act: &mut Act<'_>, asked: &Drag) -> Result<(), Fault> {
    let (tab, encoder) = (act.tab(), act.tab().encoder());
    let (from, to) = (target::resolve(tab, &asked.start_target).await?, target::resolve(tab, &asked.end_target).await?);
    // A drop zone may be hidden, or take no pointer input, until something is dragged.
    let zone = tab.page.elements.inspect(to).await.map_err(|error| act.fault(&error))?;
    let source = act.ready(from, Purpose::Click).await?.control.clone();
    act.describe(format!("drag {} to {}", source.line.label(&encoder), zone.line.label(&encoder)));
    // Cards often have no role or name, and differ only in their text.
    let identity = vec![source.origin.as_str(), "drag", &source.identity, &source.line.text, &zone.identity];
    act.commit(Submit { identity, ..Submit::with(&source, &[]) }).await?;

    let mut action = act.ready(from, Purpose::Click).await?;
    let start = action.aim();
    act.call.check_wanted()?;
    action.begin_gesture();
    let dragged = async {
        action.pick_up(start).await?;
        action.put_down(action.centre_of(to).await?).await
    };
    let sent = act.send(dragged).await;
    action.abandon_gesture(start).await;
    if act.settle(action).await.report.as_ref().is_some_and(|report| report.delivery == Delivery::Missed) {
        act.unsend(false);
        return Err(act.fault(&Problem::Moving { line: source.line }.into()));
    }
    // The press reached the page, whatever stopped the rest.
    act.unsend(true);
    sent.map(drop)
}

pub async fn drop_on(act: &mut Act<'_>, asked: &DropOn) -> Result<(), Fault> {
    if !(1..=MAX_DROPPED).contains(&(asked.paths.len() + asked.data.len())) {
        return Err(invalid(format!("give paths or data, with at most {MAX_DROPPED} entries in all.")));
    }
    let (mut paths, mut names) = (Vec::new(), Vec::new());
    for given in &asked.paths {
        let path = crate::uploads::uploadable(given, act.call)?;
        let bytes = path.metadata().map(|metadata| metadata.len()).unwrap_or_default();
        names.push(format!("{} ({bytes} bytes)", path.file_name().unwrap_or_default().display()));
        paths.push(path.display().to_string());
    }
    names.extend(asked.data.keys().cloned());
    let texts: Vec<(&str, &str)> = asked.data.iter().map(|(kind, text)| (kind.as_str(), text.as_str())).collect();
    let (encoder, names) = (act.tab().encoder(), names.join(", "));

    let target = target::resolve(act.tab(), &asked.target).await?;
    let zone = act.ready(target, Purpose::Hover).await?.control.clone();
    act.describe(format!("drop {} on {}", encoder.quote(&clip(&names, 200)), zone.line.label(&encoder)));
    let data = encoder.redact(&format!("{texts:?}")).into_owned();
    let identity = vec![zone.origin.as_str(), "drop", &zone.identity, &names, &data];
    act.commit(Submit { identity, is_upload: !paths.is_empty(), ..Submit::with(&zone, &[]) }).await?;
    let mut action = act.ready(target, Purpose::Hover).await?;
    let is_taken = act.send(action.drop_from_outside(&paths, &texts)).await?;
    act.settle(action).await;
    if is_taken == Some(false) {
        act.unsend(false);
        return Err(Fault::refused(
            Code::WrongControl,
            "it takes no drop of that. Name the drop zone itself, or use browser_file_upload.",
        ));
    }
    Ok(())
}

async fn prepare<'a>(act: &Act<'a>, (x, y): Position) -> Result<Action<'a>, Fault> {
    let hands = act.hands;
    if let Some(action) = hands.prepare_at((x, y), &act.traffic).await.map_err(|error| act.fault(&error))? {
        return Ok(action);
    }
    let (width, height) = act.tab().page.screen.view_size().await.map_err(|error| act.fault(&error))?;
    Err(invalid(format!("{x:.0},{y:.0} is outside the viewport of {width}x{height}. Scroll first.")))
}

/// `12,40 on button "Go" [ref=e3]`
fn place(act: &Act, (x, y): Position, action: &Action) -> String {
    format!("{x:.0},{y:.0} on {}", action.control.line.label(&act.tab().encoder()))
}

/// Passes the gate for a submit, and then checks that the same is still at the point.
async fn commit_at<'a>(act: &mut Act<'a>, at: Position, verb: &str, more: &[&str]) -> Result<Action<'a>, Fault> {
    let first = prepare(act, at).await?;
    act.describe(format!("{verb} {}", place(act, at, &first)));
    let control = first.control.clone();
    drop(first);
    act.stake = Stake::of(&control, control.kind == Kind::Other && more.is_empty());
    act.commit(Submit::with(&control, more)).await?;
    let mut action = prepare(act, at).await?;
    if action.control.identity != control.identity {
        return Err(Fault::refused(Code::Stale, "something else has come to be at that point. Look again."));
    }
    action.begin_gesture();
    Ok(action)
}

pub async fn move_to(act: &mut Act<'_>, &MouseMove { x, y }: &MouseMove) -> Result<(), Fault> {
    let mut action = prepare(act, (x, y)).await?;
    act.describe(format!("move to {}", place(act, (x, y), &action)));
    action.begin_gesture();
    act.send(action.move_to((x, y))).await?;
    act.settle(action).await;
    Ok(())
}

pub async fn click_at(act: &mut Act<'_>, asked: &MouseClick) -> Result<(), Fault> {
    let (count, delay) = (asked.click_count.unwrap_or(1), asked.delay.unwrap_or_default());
    if !(1..=MAX_CLICKS).contains(&count) || !(0.0..=MAX_HOLD_MS).contains(&(delay * f64::from(count))) {
        return Err(invalid("clickCount is from 1 to 10, and the delays are at most 10,000 ms in all."));
    }
    let (at, button) = ((asked.x, asked.y), asked.button.unwrap_or_default());
    // On a control it is the same submit as browser_click.
    let action = commit_at(act, at, "click", &[]).await?;
    let clicked = async {
        action.move_to(at).await?;
        for nth in 1..=count {
            action.button_down(button, nth).await?;
            tokio::time::sleep(Duration::from_secs_f64(delay / 1000.0)).await;
            action.button_up(button, nth).await?;
        }
        Ok(())
    };
    let sent = act.send(clicked).await;
    action.abandon_gesture(at).await;
    sent?;
    act.settle(action).await;
    Ok(())
}

pub async fn drag_between(act: &mut Act<'_>, asked: &MouseDrag) -> Result<(), Fault> {
    let (start, end) = ((asked.start_x, asked.start_y), (asked.end_x, asked.end_y));
    let zone = prepare(act, end).await?.control.identity.clone();
    let action = commit_at(act, start, &format!("drag to {:.0},{:.0} from", end.0, end.1), &["drag", &zone]).await?;
    // Straight, since it may be a stroke on a canvas.
    let dragged = async {
        action.move_to(start).await?;
        action.button_down(Button::Left, 1).await?;
        action.put_down(end).await
    };
    let sent = act.send(dragged).await;
    action.abandon_gesture(start).await;
    sent?;
    act.settle(action).await;
    Ok(())
}

/// Letting go ends a click, and so is the same submit as one.
pub async fn button(act: &mut Act<'_>, button: Button, is_down: bool) -> Result<(), Fault> {
    let at = act.hands.pointer_position();
    let action = match is_down {
        true => commit_at(act, at, "press at", &["down"]).await?,
        false => commit_at(act, at, "let go at", &[]).await?,
    };
    act.send(async { if is_down { action.button_down(button, 1).await } else { action.button_up(button, 1).await } })
        .await?;
    act.settle(action).await;
    Ok(())
}

pub async fn wheel(act: &mut Act<'_>, &MouseWheel { delta_x, delta_y }: &MouseWheel) -> Result<(), Fault> {
    if delta_x.abs().max(delta_y.abs()) > MAX_WHEEL_PIXELS {
        return Err(invalid("deltaX and deltaY are at most 1,000,000 either way."));
    }
    let mut action = prepare(act, act.hands.pointer_position()).await?;
    act.describe(format!("turn the wheel by {delta_x:.0},{delta_y:.0}"));
    action.begin_gesture();
    act.send(action.turn_wheel((delta_x, delta_y))).await?;
    act.settle(action).await;
    act.style = Style::Scrolled;
    Ok(())
}
