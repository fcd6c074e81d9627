//! Choosing options, in a select or in a list that the page draws itself.

use surefoot_browser::{Action, Chord, Control, ControlKind, Error, Pointer, Problem, Purpose, Selection};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::snapshot::Node;

use super::{enter_text, keys, pointer, read_back};
use crate::action::context::ActionContext;
use crate::action::submit::{Payload, Submit};
use crate::result::explain::invalid;
use crate::state::tab::Tab;

pub const MAX_VALUES: usize = 100;

pub async fn choose(cx: &mut ActionContext<'_>, control: &Control, values: &[String]) -> Result<(), ToolError> {
    let target = control.line.reference();
    let label = control.line.label(&cx.tab.encoder());
    if cx.result.receipt.summary.is_empty() {
        cx.describe_on("select in", &control.line);
    }
    cx.texts.plain.extend_from_slice(values);
    match control.line.role.as_str() {
        _ if control.kind == ControlKind::Select => {
            let action = cx.ready(target, Purpose::Edit).await?;
            in_select(cx, action, values).await
        }
        "combobox" | "listbox" if !values.is_empty() => in_drawn_list(cx, control, values).await,
        "combobox" | "listbox" => Err(invalid("values needs at least one option.")),
        _ => Err(ToolError::refused(
            Code::WrongControl,
            "is no select or combobox. Click it, and then the option that appears.",
        )
        .about(&label)),
    }
}

pub async fn in_select(cx: &mut ActionContext<'_>, mut action: Action<'_>, values: &[String]) -> Result<(), ToolError> {
    let control = action.control.clone();
    let permit =
        cx.begin_submit(Submit::with(&control, &[&values.join("\n")]).sending(Payload::of(&control, false))).await?;
    let wanted = cx.send(action.choose(values, &permit)).await?.unwrap_or_else(|| values.join(", "));
    let shown = read_back::value_after(cx, action).await;
    read_back::judge(cx, &control, &wanted, shown)
}

async fn in_drawn_list(cx: &mut ActionContext<'_>, control: &Control, values: &[String]) -> Result<(), ToolError> {
    let before = cx.tab.page.elements.chosen_besides(control.line.reference(), &[]).await.unwrap_or_default();
    let earlier: Vec<String> = before.into_iter().map(|chosen| chosen.name).collect();
    let mut names = Vec::new();
    for value in values {
        let option = reveal_option(cx, control, value).await?;
        names.push(choose_option(cx, control, option).await?);
    }
    drop_others(cx, control, &names, &earlier).await?;
    confirm(cx, control, &names).await
}

/// Takes back every choice but those with these `names`. A new chip is one of them, whatever it reads.
async fn drop_others(
    cx: &mut ActionContext<'_>,
    control: &Control,
    names: &[String],
    earlier: &[String],
) -> Result<(), ToolError> {
    let mut tried: Vec<String> = Vec::new();
    loop {
        let others = cx.tab.page.elements.chosen_besides(control.line.reference(), names).await.unwrap_or_default();
        let Some(other) = others.into_iter().find(|other| !other.is_chip || earlier.contains(&other.name)) else {
            return Ok(());
        };
        if tried.contains(&other.name) || tried.len() == MAX_VALUES {
            let encoder = cx.tab.encoder();
            let label = control.line.label(&encoder);
            let name = encoder.quote(&clip(&other.name, 100));
            return Err(ToolError::failed(Code::Mismatch, format!("keeps {name} chosen too. The page may say why."))
                .about(&label));
        }
        let pointer = pointer_for(cx.tab, control).await;
        pointer::press(cx, other.line.reference(), &pointer, None).await?;
        tried.push(other.name);
    }
}

/// In a listbox that takes several, a plain click may drop the other choices.
async fn pointer_for(tab: &Tab, control: &Control) -> Pointer {
    let takes_several = control.line.role == "listbox"
        && tab.page.elements.choice_of(control.line.reference(), &[]).await.is_ok_and(|choice| choice.takes_several);
    let modifiers = Chord::of_modifiers(takes_several.then_some("ControlOrMeta")).unwrap_or_default();
    Pointer { modifiers, ..Pointer::default() }
}

/// Typed text is no choice yet: a combobox that offers an option of that name is given it. Returns whether it was.
pub async fn choose_if_offered(cx: &mut ActionContext<'_>, control: &Control, text: &str) -> Result<bool, ToolError> {
    let page = &cx.tab.page;
    let list = control.line.reference();
    if let Ok(option) = page.elements.find_option(list, text).await {
        let name = choose_option(cx, control, option).await?;
        return confirm(cx, control, &[name]).await.map(|()| true);
    }
    if !text.is_empty() && page.elements.choice_of(list, &[]).await.is_ok_and(|choice| choice.is_open) {
        cx.result.note(format!("no option was chosen in {}", control.line.label(&cx.tab.encoder())));
    }
    Ok(false)
}

/// Returns the option's name.
async fn choose_option(cx: &mut ActionContext<'_>, control: &Control, option: Node) -> Result<String, ToolError> {
    // In a list that takes several, a second click would take the choice back. Some lists mark as selected what is
    // merely highlighted, so the box has to agree.
    let is_chosen = option.states.iter().any(|state| state == "selected") && {
        let choice = cx.tab.page.elements.choice_of(control.line.reference(), std::slice::from_ref(&option.name)).await;
        choice.is_ok_and(|choice| choice.selection == Selection::Wanted && !choice.is_typed)
    };
    if !is_chosen {
        let pointer = pointer_for(cx.tab, control).await;
        pointer::press(cx, option.reference(), &pointer, None).await?;
    }
    Ok(option.name)
}

async fn confirm(cx: &mut ActionContext<'_>, control: &Control, names: &[String]) -> Result<(), ToolError> {
    let page = &cx.tab.page;
    let list = control.line.reference();
    let mut choice = page.elements.choice_of(list, names).await;
    // A list that stays open covers the rest of the form. In a dialog, Escape might close that instead.
    if choice.as_ref().is_ok_and(|choice| choice.is_open && !choice.in_dialog && choice.selection == Selection::Wanted)
    {
        keys::press(cx, &Chord::escape(), None).await?;
        choice = page.elements.choice_of(list, names).await;
    }
    cx.set_verified(choice.as_ref().is_ok_and(|choice| choice.selection == Selection::Wanted));
    let Ok(choice) = choice else { return Ok(()) };
    let encoder = cx.tab.encoder();
    let label = control.line.label(&encoder);
    let shown = clip(&encoder.redact(&choice.shown), 300).into_owned();
    let finding = format!("the option was clicked, and {label} shows {}", encoder.quote(&shown));
    cx.result.add_evidence(label, shown);
    match choice.selection {
        Selection::Wanted => {}
        Selection::Unclear => cx.result.note(finding),
        Selection::Other => return Err(ToolError::failed(Code::Mismatch, format!("{finding}. The page may say why."))),
    }
    Ok(())
}

/// Looks for the option as a person would: where it is, then in the opened list, then by typing its name.
async fn reveal_option(cx: &mut ActionContext<'_>, control: &Control, value: &str) -> Result<Node, ToolError> {
    let page = &cx.tab.page;
    let list = control.line.reference();
    let is_missing = |found: &Result<Node, Error>| matches!(found, Err(Error::Problem(problem)) if matches!(**problem, Problem::NoOption { .. }));
    let is_open =
        page.elements.inspect(list).await.is_ok_and(|now| now.line.states.iter().any(|state| state == "expanded"));
    let mut found = page.elements.find_option(list, value).await;
    if is_missing(&found) && !is_open && control.line.role == "combobox" {
        pointer::press(cx, list, &Pointer::default(), None).await?;
        found = page.elements.find_option(list, value).await;
    }
    if is_missing(&found)
        && control.kind == ControlKind::Line
        && !control.line.states.iter().any(|state| state == "readonly")
    {
        let action = cx.ready(list, Purpose::Edit).await?;
        enter_text::put_text(cx, action, value, false).await?;
        // If typing finds nothing either, the options of the whole list are the better advice.
        let typed = page.elements.find_option(list, value).await;
        let has_listed = matches!(&typed, Err(Error::Problem(problem)) if matches!(&**problem, Problem::NoOption { options, .. } if !options.is_empty()));
        if !is_missing(&typed) || has_listed {
            found = typed;
        }
    }
    found.map_err(|error| cx.explain(&error))
}
