//! browser_type and browser_fill_form.

use surefoot_browser::{Action, Checked, Chord, Control, Kind, Pointer, Purpose};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::{Field, FillForm, Type};
use surefoot_core::readback::Likeness;
use surefoot_core::receipt::Outcome;
use surefoot_core::sensitive::is_sensitive;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::read_back::{self, Filled, judge, likeness, value_after};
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
    if let Some(last) = filled.last() {
        leave(act, &last.control).await?;
    }
    // A later field may also have reset an earlier one, as a country does a region.
    for (index, field) in filled.iter().enumerate() {
        let is_filled_again =
            filled[index + 1..].iter().any(|later| later.control.line.reference() == field.control.line.reference());
        is_all_read &= is_filled_again || read_back::confirm(act, field, index + 1 == count).await?;
    }
    act.set_verified(is_all_read);
    Ok(())
}

/// Many pages take a field's text in only when it is left, as the next field's filling does for all but the last.
async fn leave(act: &mut Act<'_>, field: &Control) -> Result<(), Fault> {
    if matches!(field.kind, Kind::Line | Kind::Area | Kind::Editor | Kind::Picker)
        && let Ok(mut action) = act.hands.prepare(field.line.reference(), Purpose::Blur, &act.traffic).await
    {
        act.send(action.blur_field()).await?;
        act.settle(action).await;
    }
    Ok(())
}

async fn fill_field(act: &mut Act<'_>, field: &Field) -> Result<Filled, Fault> {
    let page = &act.tab().page;
    let named = target::resolve(act.tab(), &field.target).await?;
    let control = page.elements.inspect(named).await.map_err(|error| act.fault(&error))?;
    let target = control.line.reference();
    let is_list = matches!(control.line.role.as_str(), "combobox" | "listbox");
    let mut typed = None;
    match control.kind {
        Kind::Check | Kind::Radio => set_checked(act, &control, &field.value).await?,
        Kind::Select => choose::choose(act, target, std::slice::from_ref(&field.value)).await?,
        kind if is_list && (kind == Kind::Other || field.kind.as_deref() == Some("combobox")) => {
            choose::choose(act, target, std::slice::from_ref(&field.value)).await?;
        }
        _ => {
            let action = act.ready(target, Purpose::Edit).await?;
            put_value(act, action, &field.value, false).await?;
            if give::named(act.call, &field.value)?.is_none() && !control.is_password {
                let is_chosen = is_list && choose::take_if_offered(act, &control, &field.value).await?;
                typed = (!is_chosen).then(|| field.value.clone());
            }
        }
    }
    Ok(Filled { held: page.elements.field_state(target).await.ok(), control, typed })
}

async fn set_checked(act: &mut Act<'_>, control: &Control, value: &str) -> Result<(), Fault> {
    let label = control.line.label(&act.tab().encoder());
    let wanted = value.to_lowercase().parse::<bool>().map_err(|_| invalid(format!("{label} takes true or false.")))?;
    act.plain_texts.push(value.to_owned());
    if control.checked == wanted.into() {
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
    let mut pressed = click::press(act, control.line.reference(), &Pointer::default(), None).await?;
    // A box with three states may pass through another on its way.
    let is_on_its_way =
        |now| now != control.checked && now != wanted.into() && [now, control.checked].contains(&Checked::Mixed);
    if pressed.checked.is_some_and(is_on_its_way) {
        pressed = click::press(act, control.line.reference(), &Pointer::default(), None).await?;
    }
    click::confirm_checked(act, &pressed, |now| now == wanted.into())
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
    } else if is_sensitive(&control.line.name) {
        act.sensitive_texts.push(text.to_owned());
    } else {
        act.plain_texts.push(text.to_owned());
    }
    if control.kind == Kind::Picker {
        let wanted = act.send(action.pick(text)).await?.unwrap_or_else(|| text.to_owned());
        let shown = value_after(act, action).await;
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
            action.focus_field(text, append).await?;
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
        let shown = value_after(act, action).await;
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
