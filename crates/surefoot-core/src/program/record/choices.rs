//! Turns the gestures of choosing into the choice that they made.

use serde_json::{Map, json};

use super::action::SELECT_OPTION;
use super::{Entry, RecordedAction};

/// Opening or searching a list, and then clicking an option, is one choice in that list.
pub fn with_lists_as_choices(actions: Vec<RecordedAction>) -> Vec<RecordedAction> {
    let mut kept: Vec<RecordedAction> = Vec::new();
    for mut action in actions {
        let opened =
            kept.last().filter(|last| opens_list(last)).and_then(|last| Some((*last.targets().first()?).to_owned()));
        let own = action.list.take();
        let list = own.as_ref().map(|(target, _)| target.clone()).or(opened);
        let was_clicked_open = kept.last().is_some_and(|last| last.clicked().is_some());
        let option = action.clicked().filter(|option| {
            let is_option =
                option.role == "option" || (option.role == "generic" && was_clicked_open && option.has_gone);
            is_option && !option.name.is_empty() && !action.has_navigated
        });
        let is_this_list = |other: &RecordedAction| list.as_deref().is_some_and(|list| other.targets() == [list]);
        // A second choice in a list that takes several would replace the first.
        let is_first_choice = !kept.iter().any(|earlier| earlier.step == SELECT_OPTION && is_this_list(earlier));
        match option.map(|option| option.name.clone()) {
            Some(label) if list.is_some() && is_first_choice => {
                if let Some((_, control)) = own {
                    // The arrow beside a field opens its list too.
                    kept.pop_if(|last| {
                        !last.has_written
                            && last.controls.iter().any(|own| own.entry == Entry::Toggle && own.opens_popup)
                    });
                    action.controls = vec![control];
                }
                while let Some(earlier) = kept.pop_if(|earlier| opens_list(earlier) && is_this_list(earlier)) {
                    action.controls = earlier.controls;
                }
                action.step = SELECT_OPTION;
                action.arguments = Map::from_iter([("target".into(), json!(list)), ("values".into(), json!([label]))]);
            }
            Some(_) if action.controls[0].role == "option" => {
                let opener = own.map(|(_, control)| control).or_else(|| {
                    kept.last()?.controls.first().filter(|last| last.opens_popup || list.is_some()).cloned()
                });
                action.controls[0].choice = Some(opener.map_or("option".into(), |opener| opener.name));
            }
            _ => {}
        }
        kept.push(action);
    }
    kept
}

fn opens_list(action: &RecordedAction) -> bool {
    let is_on_list = matches!(&action.controls[..], [only] if only.role == "combobox");
    let is_typing = action.step.name == "type" && action.is_filling();
    is_on_list && !action.has_written && (is_typing || action.clicked().is_some())
}

/// Drops the presets that would do harm or nothing: those of a form that an input led to, whose values are a record's
/// own, and those that the agent went on to set.
pub fn without_needless_presets(actions: Vec<RecordedAction>) -> Vec<RecordedAction> {
    let first_input = actions.iter().position(RecordedAction::has_input).unwrap_or(actions.len());
    let is_needless = |at: usize, action: &RecordedAction| {
        let Some((target, control)) = action.targets().into_iter().zip(&action.controls).next() else { return false };
        // Another user's run has another author.
        let is_user =
            |other: &RecordedAction| {
                other.controls.iter().zip(other.texts()).any(|(own, text)| {
                    own.entry == Entry::User && action.texts().iter().any(|value| value.contains(text))
                })
            };
        let is_set_later = || actions[at + 1..].iter().any(|later| later.targets().contains(&target));
        action.is_preset
            && control.entry != Entry::Toggle
            && (at > first_input || actions.iter().any(is_user) || (control.choice.is_none() && is_set_later()))
    };
    let needless: Vec<bool> = actions.iter().enumerate().map(|(at, action)| is_needless(at, action)).collect();
    actions.into_iter().zip(needless).filter(|(_, is_needless)| !is_needless).map(|(action, _)| action).collect()
}
