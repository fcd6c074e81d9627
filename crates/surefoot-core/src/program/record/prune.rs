//! Drops what an agent did that led nowhere. A step that may have left something behind is always kept: one too many
//! costs a moment, and one too few breaks the program.

use super::{Deed, Entry};

pub fn without_dead_ends(deeds: Vec<Deed>) -> Vec<Deed> {
    let mut kept: Vec<Deed> = Vec::new();
    let idle: Vec<bool> = (0..deeds.len()).map(|at| is_idle(&deeds[at], &deeds[at + 1..])).collect();
    for (deed, is_idle) in deeds.into_iter().zip(idle) {
        // How many at the end left nothing behind but the page that they led to.
        let lasting =
            kept.iter().rposition(|earlier| earlier.tab != deed.tab || !is_fleeting(earlier)).map_or(0, |at| at + 1);
        let left_from = (lasting..kept.len()).find(|at| is_travel(&kept[*at]) && kept[*at].from == deed.to);
        match (deed.step, left_from) {
            _ if is_idle => continue,
            ("navigate", _) => kept.truncate(lasting),
            // It is back where it was.
            (_, Some(at)) if is_travel(&deed) && is_fleeting(&deed) => {
                let from = kept[at].from.clone();
                kept.truncate(at);
                if !kept.is_empty() {
                    continue;
                }
                let arguments = [("url".to_owned(), from.into())].into_iter().collect();
                kept.push(Deed { step: "navigate", arguments, controls: Vec::new(), is_submit: false, ..deed });
                continue;
            }
            _ if is_filling(&deed) => drop_overwritten(&mut kept, &deed),
            _ if deed.has_written && !deed.is_bounced => drop_bounced(&mut kept, &deed),
            _ => {}
        }
        kept.push(deed);
    }
    kept
}

fn is_idle(deed: &Deed, later: &[Deed]) -> bool {
    let selects_tab = deed.step == "tabs" && deed.arguments.get("action").is_some_and(|action| action == "select");
    // A click that showed nothing may have chosen something that only a style marks. It is known to have missed only if
    // it had to be made again.
    let mut on_this_page = later.iter().take_while(|next| next.tab == deed.tab && next.from == deed.from);
    let misses = deed.had_no_effect
        && deed.step == "click"
        && on_this_page.any(|next| is_repeat(deed, next) && !next.had_no_effect);
    selects_tab || (!deed.has_written && (misses || (deed.step == "scroll" && deed.had_no_effect)))
}

fn is_repeat(deed: &Deed, again: &Deed) -> bool {
    deed.from == again.from && deed.step == again.step && deed.arguments == again.arguments
}

fn is_travel(deed: &Deed) -> bool {
    let follows_link = deed.step == "click" && deed.controls.iter().all(|control| control.role == "link");
    matches!(deed.step, "navigate" | "navigate_back" | "navigate_forward") || (follows_link && deed.from != deed.to)
}

fn is_filling(deed: &Deed) -> bool {
    let goes_on =
        ["submit", "slowly"].iter().any(|option| deed.arguments.get(*option).is_some_and(|is_on| is_on == true));
    matches!(deed.step, "type" | "fill_form" | "select_option") && !goes_on && !deed.has_written && !deed.has_navigated
}

fn is_fleeting(deed: &Deed) -> bool {
    // An address with a query can sign in, or choose a shop or a language.
    let may_choose = deed.has_set_cookie && deed.arguments.get("url").is_some_and(|url| url.to_string().contains('?'));
    let is_look = matches!(deed.step, "hover" | "scroll" | "wait_for" | "reload");
    (is_travel(deed) || is_filling(deed) || is_look) && !deed.has_written && !may_choose
}

fn targets(deed: &Deed) -> Vec<&serde_json::Value> {
    let fields = deed.arguments.get("fields").and_then(serde_json::Value::as_array).into_iter().flatten();
    deed.arguments.get("target").into_iter().chain(fields.map(|field| &field["target"])).collect()
}

/// A field that is filled again with nothing sent in between keeps only its last value.
fn drop_overwritten(kept: &mut Vec<Deed>, deed: &Deed) {
    if deed.controls.iter().any(|control| control.is_ambiguous) {
        return;
    }
    let since = kept.iter().rposition(|earlier| earlier.tab != deed.tab || !is_filling(earlier)).map_or(0, |at| at + 1);
    let (again, mut earlier) = (targets(deed), kept.split_off(since));
    for each in &mut earlier {
        let stays: Vec<bool> = targets(each).iter().map(|target| !again.contains(target)).collect();
        let (mut for_controls, mut for_fields) = (stays.iter(), stays.iter());
        each.controls.retain(|_| for_controls.next() == Some(&true));
        if let Some(fields) = each.arguments.get_mut("fields").and_then(serde_json::Value::as_array_mut) {
            fields.retain(|_| for_fields.next() == Some(&true));
        }
    }
    kept.extend(earlier.into_iter().filter(|each| !each.controls.is_empty()));
}

/// What could as well have been done before a form was first sent.
fn corrects(deed: &Deed) -> bool {
    let ticks = deed.step == "click" && deed.controls.iter().all(|control| control.entry == Entry::Tick);
    is_filling(deed) || ((ticks || deed.step == "scroll") && !deed.has_written && !deed.has_navigated)
}

/// A form that the site sent back, and that was corrected and sent again, is filled once and sent once.
fn drop_bounced(kept: &mut Vec<Deed>, deed: &Deed) {
    let is_first_try = |earlier: &Deed| earlier.is_bounced && is_repeat(earlier, deed);
    while let Some(at) = kept.iter().rposition(|earlier| !corrects(earlier)).filter(|at| is_first_try(&kept[*at])) {
        for correction in kept.split_off(at).into_iter().skip(1) {
            if is_filling(&correction) {
                drop_overwritten(kept, &correction);
            }
            kept.push(correction);
        }
    }
}
