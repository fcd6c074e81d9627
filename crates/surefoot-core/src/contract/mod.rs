//! A page's tools as a saved file, and the changes since then that would break an agent's calls.

mod schema;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::declared_tools::{DeclaredTool, DeclaredToolKind};
use crate::encode::{Encoder, clip};
use crate::tool_schema;

const FORMAT: u64 = 1;

/// These names are public.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    pub breaking: Vec<Change>,
    pub harmless: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub tool: String,
    pub code: &'static str,
    /// The message has passed the encoder.
    pub message: String,
}

/// The same tools give the same value, in whatever order the page registered them or wrote their keys.
pub fn to_file(tools: &[DeclaredTool]) -> Value {
    let mut tools = tools.to_vec();
    for tool in &mut tools {
        tool.input_schema.sort_all_objects();
    }
    tools.sort_by_cached_key(|tool| (tool.name.clone(), tool.origin.clone(), json!(tool).to_string()));
    json!({ "surefoot": FORMAT, "tools": tools })
}

/// The error says what is wrong with the text, and where.
pub fn from_file(text: &str) -> Result<Vec<DeclaredTool>, String> {
    #[derive(Deserialize)]
    struct File {
        tools: Vec<DeclaredTool>,
    }
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    let value: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON ({error})"))?;
    match value["surefoot"].as_f64().filter(|number| number.fract() == 0.0).map(|number| number as u64) {
        Some(FORMAT) => {}
        Some(newer @ 2..) => return Err(format!("it has format {newer}, which needs a newer surefoot")),
        _ => return Err(format!("it lacks \"surefoot\": {FORMAT}, so it is not a saved list of tools")),
    }
    let file = serde_path_to_error::deserialize::<_, File>(value);
    file.map(|file| file.tools).map_err(|error| Encoder::default().inline(&clip(&error.to_string(), 300)))
}

pub fn compare(saved: &[DeclaredTool], present: &[DeclaredTool]) -> Changes {
    let mut changes = Changes::default();
    let mut unmatched: Vec<&DeclaredTool> = present.iter().collect();
    // Frames may share a tool's name, so identical tools are paired first, and then those with the same name.
    let mut take = |is_match: &dyn Fn(&DeclaredTool) -> bool| {
        unmatched.iter().position(|tool| is_match(tool)).map(|index| unmatched.remove(index))
    };
    let changed: Vec<&DeclaredTool> = saved.iter().filter(|old| take(&|new| new == *old).is_none()).collect();
    for old in changed {
        let mut collector = ChangeCollector { tool: &old.name, changes: &mut changes };
        match take(&|new| (&new.name, &new.origin) == (&old.name, &old.origin)) {
            Some(new) => collector.compare(old, new),
            None => collector.breaking("tool_removed", "the tool is gone".into()),
        }
    }
    for new in unmatched {
        ChangeCollector { tool: &new.name, changes: &mut changes }.harmless("tool_added", "the tool is new".into());
    }
    changes
}

/// Collects the changes to one tool.
struct ChangeCollector<'a> {
    tool: &'a str,
    changes: &'a mut Changes,
}

impl ChangeCollector<'_> {
    fn breaking(&mut self, code: &'static str, message: String) {
        self.changes.breaking.push(Change { tool: self.tool.to_owned(), code, message });
    }

    fn harmless(&mut self, code: &'static str, message: String) {
        self.changes.harmless.push(Change { tool: self.tool.to_owned(), code, message });
    }

    fn count(&self) -> usize {
        self.changes.breaking.len() + self.changes.harmless.len()
    }

    fn compare(&mut self, old: &DeclaredTool, new: &DeclaredTool) {
        match (old.kind, new.kind) {
            (was, now) if was == now => {}
            (DeclaredToolKind::Form, _) => {
                self.breaking("submit_changed", "a call no longer waits for a submit".into())
            }
            (_, DeclaredToolKind::Form) => self.breaking("submit_changed", "a call now waits for a submit".into()),
            _ => self.harmless("kind_changed", "it changed between a script and a form".into()),
        }
        let was = old.annotations.unwrap_or_default();
        let now = new.annotations.unwrap_or_default();
        // Some changed hints are breaking, since an agent may rely on the old ones to call the tool without asking.
        for (hint, was, now, breaks_if) in [
            ("readOnlyHint", was.read_only_hint, now.read_only_hint, Some(false)),
            ("consequentialHint", was.consequential_hint, now.consequential_hint, Some(true)),
            ("untrustedContentHint", was.untrusted_content_hint, now.untrusted_content_hint, None),
        ] {
            let message = format!("{hint} was {}", if now { "added" } else { "withdrawn" });
            match was != now {
                true if breaks_if == Some(now) => self.breaking("hint_changed", message),
                true => self.harmless("hint_changed", message),
                false => {}
            }
        }
        if old.description != new.description {
            self.harmless("description_changed", "its description changed".into());
        }
        if old.input_schema != new.input_schema {
            self.compare_schemas(&old.input_schema, &new.input_schema);
        }
    }

    fn compare_schemas(&mut self, old: &Value, new: &Value) {
        if let Some(why) = tool_schema::why_unusable(new).or_else(|| tool_schema::why_unusable(old)) {
            let why = Encoder::default().quote(&why);
            return self.breaking("schema_unusable", format!("its schema changed, and cannot be compared: {why}"));
        }
        let before = self.count();
        self.compare_input(old, new);
        if self.count() == before {
            self.harmless("schema_changed", "its schema changed, and accepts all that it did".into());
        }
    }
}

impl Change {
    pub fn describe(&self) -> String {
        format!("- {} {}: {}", self.code, Encoder::default().quote(&clip(&self.tool, 130)), self.message)
    }
}
