//! Names a control so that another day's page gives the same one, or none: by role and name, and by its record.

use serde_json::Value;
use surefoot_browser::{Container, ElementDescription};
use surefoot_core::interpolation::escaped;
use surefoot_core::program::record::{Control, Entry, RecordedAction};

use crate::services::targets;
use crate::state::tab::Tab;

const MAX_TRIES: usize = 24;

pub struct Named {
    pub target: String,
    pub control: Control,
    pub warning: Option<String>,
}

/// `None` if `given` names nothing now. The `earlier` actions say which of a record's texts the agent chose itself.
pub async fn name(tab: &Tab, given: &str, earlier: &[RecordedAction]) -> Option<Named> {
    let wanted = targets::resolve(tab, given).await.ok()?;
    let mut description = tab.page.elements.describe(wanted).await.ok()?;
    let typed: String = earlier.iter().map(|recorded| Value::from(recorded.arguments.clone()).to_string()).collect();
    for container in &mut description.containers {
        container.texts.sort_by_key(|text| {
            (!typed.contains(&Value::from(text.as_str()).to_string()), !text.contains(char::is_alphabetic))
        });
    }
    let entry = match description {
        ElementDescription { is_password: true, .. } => Entry::Password,
        ElementDescription { is_box: true, .. } => Entry::Tick,
        _ => Entry::Plain,
    };
    let words = description.unnamed.iter().flat_map(|field| [&field.caption, &field.shows]);
    let name = words.chain([&description.name]).find(|name| !name.is_empty()).cloned().unwrap_or_default();
    let role = description.role.clone();
    let is_date = description.is_date;
    let was_open = description.is_open;
    let control =
        Control { role, name, entry, is_date, was_open, was_checked: description.is_checked, is_ambiguous: false };
    let candidates = candidates(&description);
    for candidate in candidates.iter().take(MAX_TRIES).chain(&description.selectors) {
        if targets::resolve(tab, candidate).await == Ok(wanted) {
            return Some(Named { target: candidate.clone(), control, warning: None });
        }
    }
    if !matches!(targets::parse(given), Ok(surefoot_core::target::Target::Ref(_))) {
        return Some(Named { target: given.to_owned(), control, warning: None });
    }
    // A position is no name: another record may be in that place on the next run.
    let target = own_name(&description);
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
fn by_nearby_words(description: &ElementDescription) -> Vec<String> {
    let Some(field) = &description.unnamed else { return Vec::new() };
    let control = format!("getByRole({})", quoted(&description.role));
    let wrapper = quoted(&field.wrapper);
    let captioned = format!("{}.{control}", having(&format!("locator({wrapper})"), &field.caption));
    let ways = [(&field.caption, captioned), (&field.shows, having(&control, &field.shows))];
    ways.into_iter().filter(|(words, _)| !words.is_empty()).map(|(_, way)| way).collect()
}

/// The best first.
fn candidates(description: &ElementDescription) -> Vec<String> {
    let own = own_name(description);
    let in_record = |container: &Container| -> Vec<String> {
        let record = match container.has_role {
            true => format!("getByRole({})", quoted(&container.kind)),
            false => format!("locator({})", quoted(&container.kind)),
        };
        let control = match (description.role.as_str(), quoted(&description.name)) {
            (role, _) if description.name.is_empty() || description.unnamed.is_some() => {
                format!("getByRole({})", quoted(role))
            }
            ("generic", text) => format!("getByText({text}, {{ exact: true }})"),
            (role, name) => format!("getByRole({}, {{ name: {name}, exact: true }})", quoted(role)),
        };
        let with = |text: &String| format!("{}.{control}", having(&record, text));
        container.texts.iter().filter(|text| **text != description.name).map(with).collect()
    };
    let in_area = |container: &Container| match container.name.as_str() {
        _ if !container.texts.is_empty() || !container.has_role => None,
        // A page has one main, whose name is often its title of the moment.
        name if name.is_empty() || container.kind == "main" => Some(format!("role={} >> {own}", container.kind)),
        name => Some(format!("{} {} >> {own}", container.kind, quoted(name))),
    };
    // The only "Delete" in a list of one row is still that row's. A link or a field says by its name what it is about.
    let says_subject = |row: &Container| {
        description.role == "link"
            || (description.is_field && !description.is_box)
            || row.texts.iter().any(|text| description.name.contains(text))
    };
    let row = description
        .containers
        .iter()
        .find(|container| container.has_role && !container.texts.is_empty())
        .filter(|row| !says_subject(row));
    let mut all: Vec<String> = row.map(in_record).unwrap_or_default();
    all.extend(by_nearby_words(description));
    all.extend((!description.name.is_empty()).then(|| own.clone()));
    all.extend(description.containers.iter().filter_map(in_area));
    all.extend(
        description
            .containers
            .iter()
            .filter(|container| row.is_none_or(|row| !std::ptr::eq(row, *container)))
            .flat_map(in_record),
    );
    all
}
