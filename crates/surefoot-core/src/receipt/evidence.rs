//! What a receipt holds beside its verdict. In JSON it is one flat object, which is public and is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    ConsoleLinks, ListedPageTool, PageError, ProfileState, ProgramSummary, Receipt, RunOrTask, RunSummary, ToolEntry,
};
use crate::admin::ExtensionState;
use crate::approval::Question;
use crate::lint::Finding;
use crate::program::fleet::Claim;
use crate::program::recovery::Progress;
use crate::program::rows::KnownRow;
use crate::status::RunStatus;

macro_rules! evidence {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $key:literal,)*) => {
        /// Whatever surefoot's own code reads has a field. The rest is in `values`.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(from = "Map<String, Value>", into = "Map<String, Value>")]
        pub struct Evidence {
            /// Each value that was read from a page, under the name of what was read. Only users look into it.
            pub values: Map<String, Value>,
            $($(#[$doc])* pub $field: Option<$type>,)*
        }

        /// An entry that does not fit its field stays in `values`, so no stored receipt loses anything.
        impl From<Map<String, Value>> for Evidence {
            fn from(values: Map<String, Value>) -> Self {
                let mut evidence = Self::default();
                for (key, value) in values {
                    match key.as_str() {
                        $($key if let Ok(field) = <$type>::deserialize(&value) => evidence.$field = Some(field),)*
                        _ => _ = evidence.values.insert(key, value),
                    }
                }
                evidence
            }
        }

        impl From<Evidence> for Map<String, Value> {
            fn from(evidence: Evidence) -> Self {
                let mut all = evidence.values;
                $(all.extend(evidence.$field.map(|field| ($key.to_owned(), serde_json::json!(field))));)*
                all
            }
        }
    };
}

evidence! {
    /// What a read gave. Null means that it is absent.
    value: Value = "value",
    /// Where a long read goes on.
    next_offset: usize = "nextOffset",
    /// What a page tool gave.
    output: String = "output",
    download: Download = "download",
    /// The file that was written.
    file: String = "file",
    /// The call's tab was being recorded.
    video: VideoMoment = "video",
    /// What broke in the page, first causes first.
    page_errors: Vec<PageError> = "pageErrors",
    /// How many errors of other sites there were beside those.
    other_sites_errors: usize = "otherSitesErrors",
    /// How many regions of the page differ from a check's baseline.
    changed_regions: usize = "changedRegions",
    /// What a person is asked.
    question: Question = "question",
    /// The receipts of a batch.
    calls: Vec<Receipt> = "calls",
    /// With `--list-page-tools`, the current tab's tools.
    page_tools: Vec<ListedPageTool> = "pageTools",

    /// How a task has just ended.
    status: RunStatus = "status",
    run: RunOrTask = "run",
    runs_by_key: BTreeMap<String, RunSummary> = "runsByKey",
    known_rows: Vec<KnownRow> = "knownRows",
    /// What a dry run would have sent.
    preview: Value = "preview",
    /// In a run's stored receipt: its result.
    result: Value = "result",
    /// In a run's stored receipt: the step that failed.
    step: String = "step",
    /// In a run's stored receipt: the lines that follow its verdict.
    details: Vec<String> = "details",
    /// A fleet's run waits to send this commit.
    claim: Claim = "claim",
    progress: Progress = "progress",

    /// The receipt that was asked about.
    receipt: Box<Receipt> = "receipt",
    /// That receipt's action still waits for an answer.
    is_running: bool = "running",
    /// When that receipt's action began.
    began: String = "began",

    program: ProgramSummary = "program",
    programs: Vec<ProgramSummary> = "programs",
    /// Of the program that was reviewed.
    hash: String = "hash",
    /// That program differs from what was enabled.
    is_changed: bool = "changed",

    tools: Vec<ToolEntry> = "tools",
    links: Vec<String> = "links",
    /// Seconds that robots.txt asks for between pages.
    crawl_delay: f64 = "crawlDelay",
    errors: usize = "errors",
    warnings: usize = "warnings",
    findings: Vec<Finding> = "findings",

    profile_state: ProfileState = "profileState",
    extension: ExtensionState = "extension",
    console: ConsoleLinks = "console",
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct VideoMoment {
    pub file: String,
    /// How far into the video the call ended.
    pub ms: u64,
}

/// In JSON: null, the path, or false.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub enum Download {
    Running,
    Saved(String),
    NotKept,
}

impl Evidence {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The run of a program that the receipt is about.
    pub fn program_run(&self) -> Option<&RunSummary> {
        match &self.run {
            Some(RunOrTask::Run(run)) => Some(run),
            _ => None,
        }
    }

    /// Changes all of it as JSON, so that redaction misses no field.
    pub fn edit_as_json(&mut self, edit: impl FnOnce(&mut Map<String, Value>)) {
        let mut all = Map::from(std::mem::take(self));
        edit(&mut all);
        *self = all.into();
    }
}

impl From<Value> for Download {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Running,
            Value::String(path) => Self::Saved(path),
            _ => Self::NotKept,
        }
    }
}

impl From<Download> for Value {
    fn from(download: Download) -> Self {
        match download {
            Download::Running => Self::Null,
            Download::Saved(path) => path.into(),
            Download::NotKept => false.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn evidence_is_written_as_it_was_read() {
        for stored in [
            json!({ "value": null, "nextOffset": 3, "textbox \"Name\"": "Ada" }),
            json!({ "download": null, "tools": [], "status": "stopped" }),
            json!({ "download": false, "tools": ["a"], "url": "https://a.test/" }),
            json!({ "tools": [{ "site": "a", "url": "b", "name": "c", "description": "d" }] }),
            json!({ "status": "(hidden)", "run": 7 }),
        ] {
            assert_eq!(json!(Evidence::deserialize(&stored).unwrap()), stored);
        }
    }

    #[test]
    fn a_null_value_is_not_a_missing_one() {
        assert_eq!(Evidence::deserialize(json!({ "value": null })).unwrap().value, Some(Value::Null));
        assert_eq!(Evidence::deserialize(json!({})).unwrap().value, None);
    }
}
