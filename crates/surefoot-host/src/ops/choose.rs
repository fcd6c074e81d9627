//! browser_select_option, for a select and for a list that the page draws itself.

use surefoot_browser::{Action, Chord, Control, Error, Kind, Pointer, Problem, Purpose, Selection};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::SelectOption;
use surefoot_core::target::Ref;
use surefoot_core::view::Node;

use super::{click, fill, invalid, keys, read_back, target};
use crate::broker::{Act, Submit};
use crate::person::asking::Stake;

const MAX_VALUES: usize = 100;

pub async fn select_option(act: &mut Act<'_>, select: &SelectOption) -> Result<(), Fault> {
    if select.values.len() > MAX_VALUES {
        return Err(invalid(format!("values has at most {MAX_VALUES} entries.")));
    }
    let target = target::resolve(act.tab(), &select.target).await?;
    choose(act, target, &select.values).await
}

pub async fn choose(act: &mut Act<'_>, target: Ref, values: &[String]) -> Result<(), Fault> {
    let control = act.tab().page.elements.inspect(target).await.map_err(|error| act.fault(&error))?;
    let label = control.line.label(&act.tab().encoder());
    if act.draft.receipt.summary.is_empty() {
        act.describe(format!("select in {label}"));
    }
    act.plain_texts.extend_from_slice(values);
    match control.line.role.as_str() {
        _ if control.kind == Kind::Select => {
            let action = act.ready(target, Purpose::Edit).await?;
            in_select(act, action, values).await
        }
        "combobox" | "listbox" if !values.is_empty() => in_drawn_list(act, &control, values).await,
        "combobox" | "listbox" => Err(invalid("values needs at least one option.")),
        _ => Err(Fault::refused(
            Code::WrongControl,
            format!("{label} is no select or combobox. Click it, and then the option that appears."),
        )),
    }
}

pub async fn in_select(act: &mut Act<'_>, mut action: Action<'_>, values: &[String]) -> Result<(), Fault> {
    let control = action.control.clone();
    act.stake = Stake::of(&control, false);
    act.commit(Submit::with(&control, &[&values.join("\n")])).await?;
    let wanted = act.send(action.choose(values)).await?.unwrap_or_else(|| values.join(", "));
    let shown = read_back::value_after(act, action).await;
    read_back::judge(act, &control, &wanted, shown)
}

async fn in_drawn_list(act: &mut Act<'_>, control: &Control, values: &[String]) -> Result<(), Fault> {
    let before = act.tab().page.elements.chosen_besides(control.line.reference(), &[]).await.unwrap_or_default();
    let earlier: Vec<String> = before.into_iter().map(|chosen| chosen.name).collect();
    let mut names = Vec::new();
    for value in values {
        let option = reveal_option(act, control, value).await?;
        names.push(take(act, control, option).await?);
    }
    drop_others(act, control, &names, &earlier).await?;
    confirm(act, control, &names).await
}

/// Takes back every choice but those with these `names`. A new chip is one of them, whatever it reads.
async fn drop_others(act: &mut Act<'_>, control: &Control, names: &[String], earlier: &[String]) -> Result<(), Fault> {
    let mut tried: Vec<String> = Vec::new();
    loop {
        let others = act.tab().page.elements.chosen_besides(control.line.reference(), names).await.unwrap_or_default();
        let Some(other) = others.into_iter().find(|other| !other.is_chip || earlier.contains(&other.name)) else {
            return Ok(());
        };
        if tried.contains(&other.name) || tried.len() == MAX_VALUES {
            let encoder = act.tab().encoder();
            let (label, name) = (control.line.label(&encoder), encoder.quote(&clip(&other.name, 100)));
            return Err(Fault::failed(
                Code::Mismatch,
                format!("{label} keeps {name} chosen too. The page may say why."),
            ));
        }
        let pointer = pointer_for(act, control).await;
        click::press(act, other.line.reference(), &pointer, None).await?;
        tried.push(other.name);
    }
}

/// In a listbox that takes several, a plain click may drop the other choices.
async fn pointer_for(act: &Act<'_>, control: &Control) -> Pointer {
    let takes_several = control.line.role == "listbox"
        && act
            .tab()
            .page
            .elements
            .choice_of(control.line.reference(), &[])
            .await
            .is_ok_and(|choice| choice.takes_several);
    let modifiers = Chord::of_modifiers(takes_several.then_some("ControlOrMeta")).unwrap_or_default();
    Pointer { modifiers, ..Pointer::default() }
}

/// Typed text is no choice yet: a combobox that offers an option of that name is given it. Returns whether it was.
pub async fn take_if_offered(act: &mut Act<'_>, control: &Control, text: &str) -> Result<bool, Fault> {
    let (page, list) = (&act.tab().page, control.line.reference());
    if let Ok(option) = page.elements.find_option(list, text).await {
        let name = take(act, control, option).await?;
        return confirm(act, control, &[name]).await.map(|()| true);
    }
    if !text.is_empty() && page.elements.choice_of(list, &[]).await.is_ok_and(|choice| choice.is_open) {
        act.draft.note(format!("no option was chosen in {}", control.line.label(&act.tab().encoder())));
    }
    Ok(false)
}

/// Returns the option's name.
async fn take(act: &mut Act<'_>, control: &Control, option: Node) -> Result<String, Fault> {
    // In a list that takes several, a second click would take the choice back. Some lists mark as selected what is
    // merely highlighted, so the box has to agree.
    let is_chosen = option.states.iter().any(|state| state == "selected") && {
        let choice =
            act.tab().page.elements.choice_of(control.line.reference(), std::slice::from_ref(&option.name)).await;
        choice.is_ok_and(|choice| choice.selection == Selection::Wanted && !choice.is_typed)
    };
    if !is_chosen {
        let pointer = pointer_for(act, control).await;
        click::press(act, option.reference(), &pointer, None).await?;
    }
    Ok(option.name)
}

async fn confirm(act: &mut Act<'_>, control: &Control, names: &[String]) -> Result<(), Fault> {
    let (page, list) = (&act.tab().page, control.line.reference());
    let mut choice = page.elements.choice_of(list, names).await;
    // A list that stays open covers the rest of the form. In a dialog, Escape might close that instead.
    if choice.as_ref().is_ok_and(|choice| choice.is_open && !choice.in_dialog && choice.selection == Selection::Wanted)
    {
        keys::press(act, &Chord::escape(), None).await?;
        choice = page.elements.choice_of(list, names).await;
    }
    act.set_verified(choice.as_ref().is_ok_and(|choice| choice.selection == Selection::Wanted));
    let Ok(choice) = choice else { return Ok(()) };
    let encoder = act.tab().encoder();
    let (label, shown) = (control.line.label(&encoder), clip(&encoder.redact(&choice.shown), 300).into_owned());
    let finding = format!("the option was clicked, and {label} shows {}", encoder.quote(&shown));
    act.draft.witness(label, shown);
    match choice.selection {
        Selection::Wanted => {}
        Selection::Unclear => act.draft.note(finding),
        Selection::Other => return Err(Fault::failed(Code::Mismatch, format!("{finding}. The page may say why."))),
    }
    Ok(())
}

/// Looks for the option as a person would: where it is, then in the opened list, then by typing its name.
async fn reveal_option(act: &mut Act<'_>, control: &Control, value: &str) -> Result<Node, Fault> {
    let (page, list) = (&act.tab().page, control.line.reference());
    let is_missing = |found: &Result<Node, Error>| matches!(found, Err(Error::Problem(problem)) if matches!(**problem, Problem::NoOption { .. }));
    let is_open =
        page.elements.inspect(list).await.is_ok_and(|now| now.line.states.iter().any(|state| state == "expanded"));
    let mut found = page.elements.find_option(list, value).await;
    if is_missing(&found) && !is_open && control.line.role == "combobox" {
        click::press(act, list, &Pointer::default(), None).await?;
        found = page.elements.find_option(list, value).await;
    }
    if is_missing(&found) && control.kind == Kind::Line && !control.line.states.iter().any(|state| state == "readonly")
    {
        let action = act.ready(list, Purpose::Edit).await?;
        fill::put_text(act, action, value, false).await?;
        // If typing finds nothing either, the options of the whole list are the better advice.
        let typed = page.elements.find_option(list, value).await;
        let has_listed = matches!(&typed, Err(Error::Problem(problem)) if matches!(&**problem, Problem::NoOption { options, .. } if !options.is_empty()));
        if !is_missing(&typed) || has_listed {
            found = typed;
        }
    }
    found.map_err(|error| act.fault(&error))
}
