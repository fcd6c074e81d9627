//! Names a control so that another day's page gives the same one, or none: by role and name, and by its record.

use serde_json::Value;
use surefoot_browser::{Container, ElementDescription, Overlay};
use surefoot_core::interpolation::escaped;
use surefoot_core::program::record::{Control, Entry, RecordedAction};

use surefoot_core::target::{Locator, Ref, Target};

use crate::services::targets::{self, is_ref};
use crate::state::tab::Tab;

const MAX_TRIES: usize = 24;

pub struct Named {
    pub target: String,
    pub element: Ref,
    pub description: ElementDescription,
    pub control: Control,
    pub warning: Option<String>,
}

/// `None` if `given` names nothing now. The `earlier` actions say which of a record's texts the agent chose itself.
pub async fn name(tab: &Tab, given: &str, earlier: &[RecordedAction]) -> Option<Named> {
    let element = targets::resolve(tab, given).await.ok()?;
    let mut description = tab.page.elements.describe(element).await.ok()?;
    let typed: String = earlier.iter().map(|recorded| Value::from(recorded.arguments.clone()).to_string()).collect();
    for container in &mut description.containers {
        container.texts.sort_by_key(|text| {
            (!typed.contains(&Value::from(text.as_str()).to_string()), !text.contains(char::is_alphabetic))
        });
    }
    let mut control = control_of(&description);
    let found = first_that_names(tab, element, &[&candidates(&description)[..], &description.selectors].concat()).await;
    let target = found.or_else(|| (!is_ref(given)).then(|| given.to_owned()));
    control.is_ambiguous = target.is_none();
    // A position is no name: another record may be in that place on the next run.
    let target = target.unwrap_or_else(|| own_name(&description));
    let warning = control.is_ambiguous.then(|| {
        format!("nothing tells {} from others like it, so a run will stop there.", tab.encoder().inline(&target))
    });
    if description.overlay != Overlay::None && !description.is_field {
        let dialogs = description.containers.iter().filter(|container| container.kind.ends_with("dialog"));
        let in_dialog: Vec<String> = dialogs.filter_map(|dialog| in_area(dialog, &own_name(&description))).collect();
        control.in_overlay = Some(first_that_names(tab, element, &in_dialog).await.unwrap_or_else(|| target.clone()));
    }
    Some(Named { target, element, description, control, warning })
}

/// For what is read. Its words are the value, so they cannot name it.
pub async fn name_content(tab: &Tab, given: &str) -> Option<Named> {
    let element = targets::resolve(tab, given).await.ok()?;
    let description = tab.page.elements.describe(element).await.ok()?;
    let has_label = description.is_field
        || matches!(description.role.as_str(), "table" | "grid" | "list" | "region" | "form" | "group");
    let name = if has_label { description.name.clone() } else { String::new() };
    let own = own_name(&ElementDescription { name: name.clone(), ..description.clone() });
    let is_by_words =
        matches!(targets::parse(given), Ok(Target::Query(Locator::Text { .. } | Locator::Role { .. }))) && !has_label;
    let mut candidates = Vec::from_iter((!is_ref(given) && !is_by_words).then(|| given.to_owned()));
    if description.role != "generic" {
        candidates.push(own.clone());
        candidates.extend(description.containers.iter().filter_map(|container| in_area(container, &own)));
    }
    candidates.extend(
        description
            .selectors
            .iter()
            .chain(&description.places)
            .cloned()
            .chain((!is_ref(given)).then(|| given.to_owned())),
    );
    let target = first_that_names(tab, element, &candidates).await?;
    let control = Control { role: description.role.clone(), name, ..Control::default() };
    Some(Named { target, element, description, control, warning: None })
}

async fn first_that_names(tab: &Tab, element: Ref, candidates: &[String]) -> Option<String> {
    for candidate in candidates {
        if targets::resolve(tab, candidate).await == Ok(element) {
            return Some(candidate.clone());
        }
    }
    None
}

fn control_of(description: &ElementDescription) -> Control {
    let words = description.unnamed.iter().flat_map(|field| [&field.caption, &field.shows]);
    Control {
        role: description.role.clone(),
        name: words.chain([&description.name]).find(|name| !name.is_empty()).cloned().unwrap_or_default(),
        field_name: description.field_name.clone(),
        entry: match description {
            ElementDescription { is_password: true, .. } => Entry::Password,
            ElementDescription { is_box: true, .. } | ElementDescription { is_checked: Some(_), .. } => Entry::Tick,
            ElementDescription { is_on: Some(_), .. } => Entry::Toggle,
            _ => Entry::Plain,
        },
        takes_number: description.takes_number,
        takes_long_text: description.takes_long_text,
        was_open: description.is_open,
        opens_popup: description.has_popup,
        choice: description.choice.clone(),
        is_in_dialog: description.overlay == Overlay::Dialog,
        ..Control::default()
    }
}

fn in_area(container: &Container, own: &str) -> Option<String> {
    match container.name.as_str() {
        _ if !container.texts.is_empty() || !container.has_role => None,
        // A page has one main, whose name is often its title of the moment.
        name if name.is_empty() || container.kind == "main" => Some(format!("role={} >> {own}", container.kind)),
        name => Some(format!("{} {} >> {own}", container.kind, quoted(name))),
    }
}

pub fn quoted(text: &str) -> String {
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
    all.extend(description.containers.iter().filter_map(|container| in_area(container, &own)));
    all.extend(
        description
            .containers
            .iter()
            .filter(|container| row.is_none_or(|row| !std::ptr::eq(row, *container)))
            .flat_map(in_record),
    );
    all.truncate(MAX_TRIES);
    all
}
