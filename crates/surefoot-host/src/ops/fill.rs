//! browser_type and browser_fill_form.

use surefoot_browser::{Action, Chord, Control, Kind, Pointer, Purpose};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::{Field, FillForm, Type};
use surefoot_core::readback::{self, Likeness};
use surefoot_core::receipt::Outcome;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::{choose, click, invalid, keys, target};
use crate::broker::Act;
use crate::secrets::give;

const MAX_TEXT_BYTES: usize = 1_000_000;
const MAX_FIELDS: usize = 100;
/// Text up to this long is tried again key by key, which is all that some masks understand.
const MAX_RETYPED_CHARS: usize = 200;
/// A field this short that is given more is one box of a code, which moves the focus on by itself.
const MAX_BOX_CHARS: usize = 6;

pub async fn type_text(act: &mut Act<'_>, typed: &Type) -> Result<(), Fault> {
    let target = target::resolve(act.tab(), &typed.target).await?;
    let action = act.ready(target, Purpose::Edit).await?;
    let label = action.control.line.label(&act.tab().encoder());
    act.describe(format!("type into {label}{}", if typed.submit { ", then Enter" } else { "" }));
    if action.control.kind == Kind::Select {
        choose::in_select(act, action, std::slice::from_ref(&typed.text)).await?;
    } else {
        put_value(act, action, &typed.text, typed.slowly).await?;
    }
    if typed.submit {
        if act.draft.receipt.outcome != Outcome::Verified {
            act.draft.note("Enter was not pressed, since the text could not be read back");
            return Ok(());
        }
        act.set_verified(false);
        keys::press(act, &Chord::enter(), None).await?;
    }
    Ok(())
}

pub async fn fill_form(act: &mut Act<'_>, form: &FillForm) -> Result<(), Fault> {
    let count = form.fields.len();
    if !(1..=MAX_FIELDS).contains(&count) {
        return Err(invalid(format!("fields has 1 to {MAX_FIELDS} entries.")));
    }
    let mut filled = Vec::new();
    let mut is_all_read = true;
    for (index, field) in form.fields.iter().enumerate() {
        act.describe(format!(
            "fill field {} of {count}{}",
            index + 1,
            if index > 0 { " (those before it are filled)" } else { "" }
        ));
        filled.push(fill_field(act, field).await?);
        is_all_read &= act.draft.receipt.outcome == Outcome::Verified;
    }
    act.describe(format!("fill {count} field{}", if count == 1 { "" } else { "s" }));
    // A later field may have reset an earlier one, as a country does a region.
    for (target, held) in filled.into_iter().take(count - 1) {
        let Ok(now) = act.tab().page.inspect(target).await else { continue };
        let is_changed = |held: &Control| {
            held.checked != now.checked || readback::compare(&held.value, &now.value) == Likeness::Different
        };
        if held.as_ref().is_some_and(is_changed) {
            let label = now.line.label(&act.tab().encoder());
            return Err(Fault::failed(
                Code::Mismatch,
                format!("{label} changed again while later fields were filled. Fill it once more."),
            ));
        }
    }
    act.set_verified(is_all_read);
    Ok(())
}

/// Returns the field, and what it held once it was filled.
async fn fill_field(act: &mut Act<'_>, field: &Field) -> Result<(Ref, Option<Control>), Fault> {
    let page = &act.tab().page;
    let named = target::resolve(act.tab(), &field.target).await?;
    let control = page.inspect(named).await.map_err(|error| act.fault(&error))?;
    let target = control.line.reference();
    let is_list = matches!(control.line.role.as_str(), "combobox" | "listbox");
    match control.kind {
        Kind::Check | Kind::Radio => set_checked(act, &control, &field.value).await?,
        Kind::Select => choose::choose(act, target, std::slice::from_ref(&field.value)).await?,
        kind if is_list && (kind == Kind::Other || field.kind.as_deref() == Some("combobox")) => {
            choose::choose(act, target, std::slice::from_ref(&field.value)).await?;
        }
        _ => {
            let action = act.ready(target, Purpose::Edit).await?;
            put_value(act, action, &field.value, false).await?;
            if is_list && give::named(act.call, &field.value)?.is_none() {
                choose::take_if_offered(act, &control, &field.value).await?;
            }
        }
    }
    Ok((target, page.inspect(target).await.ok()))
}

async fn set_checked(act: &mut Act<'_>, control: &Control, value: &str) -> Result<(), Fault> {
    let label = control.line.label(&act.tab().encoder());
    let wanted = value.to_lowercase().parse::<bool>().map_err(|_| invalid(format!("{label} takes true or false.")))?;
    act.plain_texts.push(value.to_owned());
    if control.checked == wanted {
        act.draft.witness(label, wanted);
        act.set_verified(true);
        return Ok(());
    }
    if control.kind == Kind::Radio && !wanted {
        return Err(Fault::refused(
            Code::WrongControl,
            format!("{label} cannot be unchecked. Check another of its group."),
        ));
    }
    let pressed = click::press(act, control.line.reference(), &Pointer::default(), None).await?;
    click::confirm_checked(act, &pressed, wanted)
}

/// As [`put_text`], but an ISO date fills all the parts of a date that is drawn in parts.
async fn put_value<'a>(act: &mut Act<'a>, action: Action<'a>, text: &str, append: bool) -> Result<(), Fault> {
    if let Some(secret) = give::named(act.call, text)? {
        return Box::pin(give::put(act, action, &secret, append)).await;
    }
    let values: Vec<&str> = text.split('-').collect();
    let is_iso = values.iter().map(|value| value.len()).eq([4, 2, 2]);
    let Some(parts) = action.control.date_parts.filter(|_| is_iso) else {
        return put_text(act, action, text, append).await;
    };
    let document = action.control.line.document;
    drop(action);
    // The year and month first, since they limit the day.
    for (element, value) in parts.into_iter().zip(values) {
        let action = act.ready(Ref { document, element }, Purpose::Edit).await?;
        put_text(act, action, value, false).await?;
    }
    Ok(())
}

/// Enters text and reads it back.
pub async fn put_text<'a>(act: &mut Act<'a>, mut action: Action<'a>, text: &str, append: bool) -> Result<(), Fault> {
    let control = action.control.clone();
    check_fit(act, &control, text)?;
    if control.is_password {
        act.tab().hide(&[text.to_owned()]);
    } else {
        act.plain_texts.push(text.to_owned());
    }
    if control.kind == Kind::Picker {
        let wanted = act.send(action.pick(text)).await?.unwrap_or_else(|| text.to_owned());
        let shown = read_back(act, action).await;
        return judge(act, &control, &wanted, shown);
    }

    let wanted = if append { format!("{}{text}", control.value) } else { text.to_owned() };
    let length = text.chars().count();
    let mut is_by_key = append
        || control.date_parts.is_some()
        || control.max_length.is_some_and(|most| most < length && most <= MAX_BOX_CHARS);
    loop {
        let (patience, holds_text) = (Instant::now() + act.call.limits().navigation, !action.control.value.is_empty());
        let entering = async {
            action.enter(text, append).await?;
            // Delete in an empty field removes a chip beside it.
            if holds_text && !append && (is_by_key || text.is_empty()) {
                action.insert("").await?;
            }
            match (is_by_key, text) {
                (_, "") => Ok(()),
                (true, _) => action.type_keys(text, patience).await,
                (false, _) => action.insert(text).await,
            }
        };
        act.send(entering).await?;
        let is_late = is_by_key && Instant::now() >= patience;
        let shown = read_back(act, action).await;
        let is_wrong = shown.as_ref().is_some_and(|shown| likeness(&control, &wanted, shown) == Likeness::Different);
        if is_wrong && is_late {
            act.draft.note(
                "the time ran out, since the page is slow to take keys. Without slowly, the text is replaced at once",
            );
        }
        let is_cut = control.max_length.is_some_and(|most| most < length);
        if !is_wrong || is_by_key || is_cut || !(1..=MAX_RETYPED_CHARS).contains(&length) || text.contains('\n') {
            return judge(act, &control, &wanted, shown);
        }
        is_by_key = true;
        action = match act.hands.prepare(control.line.reference(), Purpose::Edit, &act.traffic).await {
            Ok(action) => action,
            Err(_) => return judge(act, &control, &wanted, shown),
        };
    }
}

pub fn check_fit(act: &Act, control: &Control, text: &str) -> Result<(), Fault> {
    let advice = match control.kind {
        _ if text.len() > MAX_TEXT_BYTES => "cannot be given more than 1 MB at once",
        Kind::Line if text.contains(['\n', '\r']) => "holds one line. Leave the line break out; submit presses Enter",
        Kind::Line | Kind::Area | Kind::Editor | Kind::Picker => return Ok(()),
        _ if control.date_parts.is_some() => "takes a date as YYYY-MM-DD",
        Kind::File => "takes files. Use browser_file_upload",
        Kind::Check | Kind::Radio => "takes no text. Use browser_click",
        Kind::Select | Kind::Other if control.line.role == "combobox" => "takes no text. Use browser_select_option",
        Kind::Select | Kind::Other => "takes no text. Name the field itself, or click this first if it opens one",
    };
    Err(Fault::refused(Code::WrongControl, format!("{} {advice}.", control.line.label(&act.tab().encoder()))))
}

/// `None` if the field has gone.
pub async fn read_back(act: &mut Act<'_>, action: Action<'_>) -> Option<String> {
    let (page, target) = (&act.tab().page, action.control.line.reference());
    match act.settle(action).await.report.as_mut()?.value.take() {
        // It may have been redrawn.
        None => page.inspect(target).await.ok().map(|control| control.value),
        value => value,
    }
}

fn likeness(control: &Control, wanted: &str, shown: &str) -> Likeness {
    match readback::compare(wanted, shown) {
        // Leading zeros matter in a postcode, and not in a month.
        Likeness::Different
            if control.line.role == "spinbutton"
                && wanted.parse::<f64>().is_ok_and(|number| shown.parse() == Ok(number)) =>
        {
            Likeness::Formatted
        }
        likeness => likeness,
    }
}

pub fn judge(act: &mut Act, control: &Control, wanted: &str, shown: Option<String>) -> Result<(), Fault> {
    let encoder = act.tab().encoder();
    let label = control.line.label(&encoder);
    act.set_verified(shown.is_some());
    let Some(shown) = shown else {
        act.draft.note(format!("{label} could not be read back, since the page moved on"));
        return Ok(());
    };
    if control.is_password {
        act.draft.witness(label.clone(), "(hidden)");
        let differs = format!("{label} holds {} characters, which are not those given.", shown.chars().count());
        return if shown == wanted { Ok(()) } else { Err(Fault::failed(Code::Mismatch, differs)) };
    }
    let cut = |text: &str| clip(&encoder.redact(text), 300).into_owned();
    act.draft.witness(label.clone(), cut(&shown));
    match likeness(control, wanted, &shown) {
        Likeness::Same => {}
        Likeness::Formatted => act.draft.note(format!("{label} shows it as {}", encoder.quote(&cut(&shown)))),
        Likeness::Different => {
            let (held, given) = (shown.chars().count(), wanted.chars().count());
            let why = match control.max_length.filter(|most| *most < given) {
                Some(1) => "It takes one character.".into(),
                Some(most) => format!("It takes at most {most} characters."),
                None if held < given && wanted.starts_with(&shown) => format!("It took {held} of {given} characters."),
                None => "The page changed or refused the value.".into(),
            };
            let (shown, wanted) = (encoder.quote(&cut(&shown)), encoder.quote(&cut(wanted)));
            return Err(Fault::failed(Code::Mismatch, format!("{label} holds {shown}, not {wanted}. {why}")));
        }
    }
    Ok(())
}
