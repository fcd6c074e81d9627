//! Names a control so that another day's page gives the same one, or none: by role and name, and by its record.

use serde_json::Value;
use surefoot_browser::{Container, ElementDescription};
use surefoot_core::program::record::{Control, Deed, Entry};
use surefoot_core::splice::escaped;

use crate::ops::target;
use crate::tabs::Tab;

const MAX_TRIES: usize = 24;

pub struct Named {
    pub target: String,
    pub control: Control,
    pub warning: Option<String>,
}

/// `None` if `given` names nothing now. `earlier` deeds say which of a record's texts the agent chose itself.
pub async fn name(tab: &Tab, given: &str, earlier: &[Deed]) -> Option<Named> {
    let wanted = target::resolve(tab, given).await.ok()?;
    let mut bearings = tab.page.elements.describe(wanted).await.ok()?;
    let typed: String = earlier.iter().map(|deed| Value::from(deed.arguments.clone()).to_string()).collect();
    for holder in &mut bearings.containers {
        holder.texts.sort_by_key(|text| {
            (!typed.contains(&Value::from(text.as_str()).to_string()), !text.contains(char::is_alphabetic))
        });
    }
    let entry = match bearings {
        ElementDescription { is_password: true, .. } => Entry::Password,
        ElementDescription { is_box: true, .. } => Entry::Tick,
        _ => Entry::Plain,
    };
    let words = bearings.unnamed.iter().flat_map(|field| [&field.caption, &field.shows]);
    let name = words.chain([&bearings.name]).find(|name| !name.is_empty()).cloned().unwrap_or_default();
    let (role, is_date, was_open) = (bearings.role.clone(), bearings.is_date, bearings.is_open);
    let control =
        Control { role, name, entry, is_date, was_open, was_checked: bearings.is_checked, is_ambiguous: false };
    let candidates = candidates(&bearings);
    for candidate in candidates.iter().take(MAX_TRIES).chain(&bearings.selectors) {
        if target::resolve(tab, candidate).await == Ok(wanted) {
            return Some(Named { target: candidate.clone(), control, warning: None });
        }
    }
    if !matches!(target::parse(given), Ok(surefoot_core::target::Target::Ref(_))) {
        return Some(Named { target: given.to_owned(), control, warning: None });
    }
    // Its position would do today, and be another record's tomorrow.
    let target = own_name(&bearings);
    let warning =
        format!("nothing tells {} from others like it, so a run will stop there.", tab.encoder().inline(&target));
    Some(Named { target, control: Control { is_ambiguous: true, ..control }, warning: Some(warning) })
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text, '"'))
}

fn own_name(ElementDescription { role, name, .. }: &ElementDescription) -> String {
    match (role.as_str(), name.as_str()) {
        (role, "") => format!("role={role}"),
        ("generic", text) => format!("text={}", quoted(text)),
        (role, name) => format!("{role} {}", quoted(name)),
    }
}

fn having(locator: &str, text: &str) -> String {
    format!("{locator}.filter({{ has: getByText({}, {{ exact: true }}) }})", quoted(text))
}

/// For a field with no name: by its caption, or by the words on it.
fn by_nearby_words(bearings: &ElementDescription) -> Vec<String> {
    let Some(field) = &bearings.unnamed else { return Vec::new() };
    let (control, wrapper) = (format!("getByRole({})", quoted(&bearings.role)), quoted(&field.wrapper));
    let captioned = format!("{}.{control}", having(&format!("locator({wrapper})"), &field.caption));
    let ways = [(&field.caption, captioned), (&field.shows, having(&control, &field.shows))];
    ways.into_iter().filter(|(words, _)| !words.is_empty()).map(|(_, way)| way).collect()
}

/// The best first.
fn candidates(bearings: &ElementDescription) -> Vec<String> {
    let own = own_name(bearings);
    let in_record = |holder: &Container| -> Vec<String> {
        let record = match holder.has_role {
            true => format!("getByRole({})", quoted(&holder.kind)),
            false => format!("locator({})", quoted(&holder.kind)),
        };
        let control = match (bearings.role.as_str(), quoted(&bearings.name)) {
            (role, _) if bearings.name.is_empty() || bearings.unnamed.is_some() => {
                format!("getByRole({})", quoted(role))
            }
            ("generic", text) => format!("getByText({text}, {{ exact: true }})"),
            (role, name) => format!("getByRole({}, {{ name: {name}, exact: true }})", quoted(role)),
        };
        let with = |text: &String| format!("{}.{control}", having(&record, text));
        holder.texts.iter().filter(|text| **text != bearings.name).map(with).collect()
    };
    let in_area = |holder: &Container| match holder.name.as_str() {
        _ if !holder.texts.is_empty() || !holder.has_role => None,
        // A page has one main, whose name is often its title of the moment.
        name if name.is_empty() || holder.kind == "main" => Some(format!("role={} >> {own}", holder.kind)),
        name => Some(format!("{} {} >> {own}", holder.kind, quoted(name))),
    };
    // The only "Delete" in a list of one row is still that row's. A link or a field says by its name what it is about.
    let says_subject = |row: &Container| {
        bearings.role == "link"
            || (bearings.is_field && !bearings.is_box)
            || row.texts.iter().any(|text| bearings.name.contains(text))
    };
    let row = bearings
        .containers
        .iter()
        .find(|holder| holder.has_role && !holder.texts.is_empty())
        .filter(|row| !says_subject(row));
    let mut all: Vec<String> = row.map(in_record).unwrap_or_default();
    all.extend(by_nearby_words(bearings));
    all.extend((!bearings.name.is_empty()).then(|| own.clone()));
    all.extend(bearings.containers.iter().filter_map(in_area));
    all.extend(
        bearings
            .containers
            .iter()
            .filter(|holder| row.is_none_or(|row| !std::ptr::eq(row, *holder)))
            .flat_map(in_record),
    );
    all
}
