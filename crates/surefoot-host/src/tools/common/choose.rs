//! Choosing options, in a select or in a list that the page draws itself.

use surefoot_browser::{Action, Chord, Control, ControlKind, Error, ListOption, Pointer, Problem, Purpose, Selection};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::set_value::is_list;
use super::{pointer, popup, read_back};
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
    // Opening a list is a click, which must not land on what is known to do something else.
    let may_open_list = match control.kind {
        ControlKind::Line => true,
        ControlKind::Other => {
            is_list(control) || (control.line.role == "generic" && !control.submitter.is_meant_to_send())
        }
        _ => false,
    };
    if control.kind == ControlKind::Select {
        let action = cx.ready(target, Purpose::Edit).await?;
        in_select(cx, action, values).await
    } else if !may_open_list {
        Err(ToolError::refused(Code::WrongControl, "is not a dropdown. Click it, and then the option that appears.")
            .about(&label))
    } else if values.is_empty() {
        Err(invalid("values needs at least one option."))
    } else {
        in_drawn_list(cx, control, values).await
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
        match reveal_option(cx, control, value).await {
            Ok(option) => {
                // The option may open a further level.
                if names.len() + 1 < values.len() {
                    _ = cx.tab.page.elements.expect_popup(control.line.reference()).await;
                }
                names.push(choose_option(cx, control, option).await?);
            }
            Err(error) => {
                if cx.has_sent() && matches!(error.code, Code::NoOption | Code::WrongControl) {
                    popup::close(cx, control, true).await?;
                }
                return Err(error);
            }
        }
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
            return Err(ToolError::failed(
                Code::Mismatch,
                format!("still has {name} chosen as well. The page may say why."),
            )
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
    if !text.is_empty()
        && is_list(control)
        && page.elements.choice_of(list, &[]).await.is_ok_and(|choice| choice.is_open)
    {
        cx.result.note(format!("no option was chosen in {}", control.line.label(&cx.tab.encoder())));
    }
    Ok(false)
}

/// Returns the option's name.
async fn choose_option(cx: &mut ActionContext<'_>, control: &Control, option: ListOption) -> Result<String, ToolError> {
    if !option.is_chosen {
        let pointer = pointer_for(cx.tab, control).await;
        pointer::press(cx, option.line.reference(), &pointer, None).await?;
    }
    Ok(option.name)
}

async fn confirm(cx: &mut ActionContext<'_>, control: &Control, names: &[String]) -> Result<(), ToolError> {
    let page = &cx.tab.page;
    let list = control.line.reference();
    let mut choice = page.elements.choice_of(list, names).await;
    if choice.as_ref().is_ok_and(|choice| choice.is_open && choice.selection == Selection::Wanted) {
        popup::close(cx, control, false).await?;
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

/// Looks for the option as a person would: where it is, in the opened list, by typing its name, and by scrolling.
async fn reveal_option(cx: &mut ActionContext<'_>, control: &Control, value: &str) -> Result<ListOption, ToolError> {
    let elements = &cx.tab.page.elements;
    let list = control.line.reference();
    let mut found = elements.find_option(list, value).await;
    if is_missing(&found) {
        popup::open(cx, list).await?;
        found = elements.find_option(list, value).await;
    }
    if is_missing(&found)
        && let Some(element) = elements.choice_of(list, &[]).await.ok().and_then(|choice| choice.search_field)
    {
        let field = Ref { element, ..list };
        let earlier = search(cx, field, value).await?;
        found = elements.find_option(list, value).await;
        // The label may join several things, of which only one is searched.
        if let Some((first_word, _)) = value.split_once(' ').filter(|_| is_missing(&found)) {
            search(cx, field, first_word).await?;
            found = scroll_to_option(cx, list, value).await?;
        }
        if is_missing(&found) {
            search(cx, field, &earlier).await?;
            // The list may not be searched by its labels at all. To empty a field that showed a choice would drop that.
            if earlier.is_empty() {
                popup::open(cx, list).await?;
                found = scroll_to_option(cx, list, value).await?;
            }
        }
    } else if is_missing(&found) {
        found = scroll_to_option(cx, list, value).await?;
    }
    found.map_err(|error| cx.explain(&error))
}

fn is_missing(found: &Result<ListOption, Error>) -> bool {
    matches!(found, Err(Error::Problem(problem)) if matches!(**problem, Problem::NoOption { .. }))
}

/// Gives the text that the field had.
async fn search(cx: &mut ActionContext<'_>, field: Ref, text: &str) -> Result<String, ToolError> {
    let mut action = cx.ready(field, Purpose::Edit).await?;
    let earlier = action.control.value.clone();
    if earlier != text {
        cx.send(async {
            action.focus_field(text, false).await?;
            action.insert(text).await
        })
        .await?;
        cx.settle(action).await;
    }
    Ok(earlier)
}

/// A long list draws only the options in view, and may load more at its end.
async fn scroll_to_option(
    cx: &mut ActionContext<'_>,
    list: Ref,
    value: &str,
) -> Result<Result<ListOption, Error>, ToolError> {
    let (elements, input_lock) = (&cx.tab.page.elements, cx.input_lock);
    let traffic = std::sync::Arc::clone(&cx.traffic);
    let deadline = Instant::now() + cx.call.limits().navigation;
    let mut is_first = true;
    loop {
        let scrolled = input_lock.scroll_options(list, is_first, &traffic).await.map_err(|error| cx.explain(&error))?;
        let is_at_end = scrolled.is_none() && !is_first;
        if let Some(action) = scrolled {
            cx.settle(action).await;
        }
        let found = elements.find_option(list, value).await;
        if !is_missing(&found) || is_at_end || Instant::now() > deadline {
            return Ok(found);
        }
        cx.call.check_cancelled()?;
        is_first = false;
    }
}
