//! Whether a row of the file is one that was sent earlier. It is a pure decision about two rows.

use serde_json::{Map, Value};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::program::rows::Layout;

use super::value::{self, Kind};

const MAX_CHANGES_LISTED: usize = 4;

/// A row's values by field. Empty cells, defaults and the values of `--input` are left out.
pub type Cells = Map<String, Value>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Unrelated,
    /// Only a person can tell.
    Alike,
    /// Its key columns are the same, and other cells are not.
    SameKey,
    Same,
}

pub struct Comparison<'a> {
    same: Vec<(&'a str, &'a Value)>,
    changes: Vec<Change<'a>>,
    /// One field was dropped and another added, with another value: perhaps it was renamed.
    swap: Option<Change<'a>>,
    layout: &'a Layout,
    earlier_layout: &'a Layout,
}

struct Change<'a> {
    field: &'a str,
    before: &'a Value,
    now: &'a Value,
}

impl<'a> Comparison<'a> {
    pub fn new((cells, layout): (&'a Cells, &'a Layout), (earlier, earlier_layout): (&'a Cells, &'a Layout)) -> Self {
        let mut dropped: Vec<&Value> =
            earlier.iter().filter(|(field, _)| !layout.fields.contains(field)).map(|(_, value)| value).collect();
        let (mut same, mut changes, mut added) = (Vec::new(), Vec::new(), None);
        for field in &layout.fields {
            let is_added = !earlier.contains_key(field) && !earlier_layout.fields.contains(field);
            let [before, now] = [earlier, cells].map(|cells| cells.get(field).unwrap_or(&Value::Null));
            if now.is_null() && before.is_null() {
                continue;
            }
            if is_added {
                match dropped.iter().position(|before| value::is_same(before, now)) {
                    Some(renamed) => same.push((field.as_str(), dropped.remove(renamed))),
                    None => added = Some((field, now)),
                }
            } else if !now.is_null() && !before.is_null() && value::is_same(before, now) {
                same.push((field.as_str(), now));
            } else {
                changes.push(Change { field, before, now });
            }
        }
        let swap = added.zip(dropped.pop()).map(|((field, now), before)| Change { field, before, now });
        Self { same, changes, swap, layout, earlier_layout }
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty() || self.swap.is_some()
    }

    /// `has_left_file`: the earlier row was in this very file, and no longer is. `is_rare`: no other row has that value.
    pub fn likeness(&self, has_left_file: bool, is_rare: impl Fn(&Value) -> bool) -> Likeness {
        let all_same = |fields: &[String]| {
            !fields.is_empty() && fields.iter().all(|field| self.same.iter().any(|(same, _)| same == field))
        };
        let is_respelled = |change: &Change| {
            let before = value::plain(change.before);
            before == value::plain(change.now) || value::numbers_of_code(change.now).contains(&before)
        };
        let has_changed = |fields: &[String]| {
            self.changes.iter().any(|change| fields.iter().any(|field| field == change.field) && !is_respelled(change))
        };
        let (keys, earlier_keys) = (&self.layout.key_fields, &self.earlier_layout.key_fields);
        let is_alike = match () {
            () if !self.has_changes() && !self.same.is_empty() => return Likeness::Same,
            () if all_same(keys) && self.layout.other_keys.is_empty() => return Likeness::SameKey,
            () if all_same(earlier_keys) && self.earlier_layout.other_keys.is_empty() => true,
            () if has_changed(keys) || (keys.is_empty() && has_changed(earlier_keys)) => false,
            () if self.changes.is_empty() => !self.same.is_empty(),
            () if self.changes.iter().all(is_respelled) => true,
            () if self.changes.iter().any(|change| keys.iter().any(|key| key == change.field)) => true,
            () => self.looks_edited(has_left_file, is_rare),
        };
        if is_alike { Likeness::Alike } else { Likeness::Unrelated }
    }

    fn looks_edited(&self, has_left_file: bool, is_rare: impl Fn(&Value) -> bool) -> bool {
        let kinds = || self.same.iter().map(|(field, value)| (value::kind(field, value), *value));
        let telling = kinds().filter(|(kind, value)| *kind == Kind::Id || (*kind > Kind::Date && is_rare(value)));
        let shared = telling.map(|(kind, _)| kind).max();
        let only = self.changes.first().filter(|_| self.changes.len() == 1);
        let is_reworded = only.is_some_and(|change| value::is_reworded(change.before, change.now));
        if shared == Some(Kind::Id) || (has_left_file && only.is_some() && (!self.same.is_empty() || is_reworded)) {
            return true;
        }
        let marks_other_row = |Change { field, before, now }: &Change| {
            let changed = value::kind(field, before).min(value::kind(field, now));
            let is_other_name = self.layout.fields.first().is_some_and(|first| first == field)
                && now.is_string()
                && !is_reworded
                && shared < Some(Kind::Address);
            !before.is_null()
                && !now.is_null()
                && ((changed >= Kind::Address && Some(changed) >= shared && !is_reworded)
                    || (!has_left_file && (is_other_name || value::is_next_period(field, before, now))))
        };
        let is_few = self.changes.len() <= self.same.len();
        let is_new_amount = only.is_some_and(|change| change.now.is_number() || change.before.is_null())
            && self.same.len() >= 2
            && kinds().any(|(kind, _)| kind == Kind::Date);
        // A table's first column tends to name its rows.
        let has_same_name = only.is_some()
            && self.same.first().is_some_and(|(field, value)| {
                let is_first = self.layout.fields.first().is_some_and(|first| first == field);
                is_first && value.is_string() && value::kind(field, value) != Kind::Date && is_rare(value)
            });
        !self.changes.iter().any(marks_other_row)
            && match has_left_file {
                true => is_few || shared.is_some(),
                false => is_few && (shared.is_some() || is_reworded || is_new_amount || has_same_name),
            }
    }

    /// Such as `note was "Lunch" and is "Team lunch"`.
    pub fn describe(&self) -> String {
        let shown = |value: &Value| match value {
            Value::Null => "empty".into(),
            Value::String(text) => crate::quote(text),
            other => clip(&Encoder::default().json(other), 80).into_owned(),
        };
        let line =
            |change: &Change| format!("{} was {} and is {}", change.field, shown(change.before), shown(change.now));
        let mut lines = self.changes.iter().chain(&self.swap).map(line);
        let first: Vec<String> = lines.by_ref().take(MAX_CHANGES_LISTED).collect();
        first.join(", ") + if lines.next().is_some() { ", …" } else { "" }
    }
}
