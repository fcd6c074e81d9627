//! How agents learn of enabled programs: from toolbox, and on arriving at a site that one is for.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::Fault;
use surefoot_core::origin::{Pattern, Policy};
use surefoot_core::program::Program;
use surefoot_core::{sites, tool_schema};

use crate::call::{Call, Caller};
use crate::draft::{Draft, Section};

const MAX_TOLD: usize = 2000;
const MAX_NAMED_ON_ARRIVAL: usize = 5;
/// A hint is not worth waiting for a busy journal.
const PATIENCE: Duration = Duration::from_millis(500);

/// The path and origins of each enabled program.
type Pins = Arc<Vec<(String, Vec<String>)>>;

#[derive(Default)]
pub struct Known {
    /// Read once, and again after a person's change.
    pins: Mutex<Option<Pins>>,
    /// The clients that have been told of a site's programs.
    told: Mutex<VecDeque<(u64, String)>>,
}

impl Known {
    pub fn forget(&self) {
        *self.pins.lock() = None;
        self.told.lock().clear();
    }
}

async fn pins(caller: &Caller<'_>) -> Result<Pins, Fault> {
    let known = &caller.host.programs.known.pins;
    if let Some(pins) = known.lock().clone() {
        return Ok(pins);
    }
    let pins = Arc::new(caller.host.ledger.with(|journal| journal.pinned_origins()).await?);
    *known.lock() = Some(Arc::clone(&pins));
    Ok(pins)
}

/// Those of the pins that this client would run by their names, and that are unchanged.
async fn lines(caller: &Caller<'_>, paths: Vec<&String>) -> Vec<String> {
    let (folders, mut lines) = (super::folders(caller), Vec::new());
    for path in paths.into_iter().map(Path::new).filter(|path| folders.iter().any(|folder| path.starts_with(folder))) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let loaded = super::enabled(caller, &name).await.ok().filter(|loaded| loaded.path == path);
        lines.extend(loaded.map(|loaded| line(&loaded.program)));
    }
    lines
}

/// `publish(title: string): Publishes one post.`
pub fn line(program: &Program) -> String {
    let signature = if program.input.is_null() { "()".into() } else { tool_schema::signature(&program.input, 150) };
    let description = if program.description.is_empty() { "" } else { ": " };
    let line = format!("{}{signature}{description}{}", program.name, clip(&program.description, 200));
    Encoder::default().inline(&line)
}

/// Adds the enabled programs to toolbox's list.
pub async fn list(call: &Call<'_>, draft: &mut Draft) {
    let pins = pins(call).await.unwrap_or_default();
    let lines = lines(call, pins.iter().map(|(path, _)| path).collect()).await;
    if !lines.is_empty() {
        draft.add(Section::Result, "Programs, for run with action \"start\". toolbox with a name gives the contracts:");
    }
    let (mut room, count) = (draft.room(call.budget), lines.len());
    let fitting: Vec<String> = lines
        .into_iter()
        .take_while(|line| room.checked_sub(line.len() + 3).inspect(|left| room = *left).is_some())
        .collect();
    fitting.iter().for_each(|line| draft.note(line));
    if fitting.len() < count {
        draft.note(format!("and {} more; arriving on a site names those for it", count - fitting.len()));
    }
}

pub async fn contracts(call: &Call<'_>, name: &str) -> Result<Draft, Fault> {
    let (loaded, encoder) = (super::enabled(call, name).await?, Encoder::default());
    let (program, mut draft) = (&loaded.program, Draft::read(call.tool(), format!("program {name}")));
    draft.add(Section::Result, line(program));
    draft.note(format!("origins: {}", encoder.inline(&program.origins.join(", "))));
    for (part, schema) in [("input", &program.input), ("result", &program.result)] {
        if !schema.is_null() {
            draft.note(format!("{part}: {}", clip(&encoder.json(schema), call.budget / 3)));
        }
    }
    for (part, condition) in [("guard", &program.guard), ("success", &program.success)] {
        condition
            .iter()
            .for_each(|condition| draft.note(format!("{part}: {}", encoder.inline(&clip(condition.source(), 500)))));
    }
    draft.add(
        Section::Result,
        format!("Call run with action \"start\", program \"{name}\", input and an idempotencyKey."),
    );
    Ok(draft)
}

/// Follows every call. It reads no file unless this client has just reached a site that a program is for.
pub async fn mention(call: &Call<'_>, draft: &mut Draft) {
    let Some(origin) = draft.receipt.url.as_deref().filter(|_| draft.has(Section::Page)).and_then(sites::origin_of)
    else {
        return;
    };
    let Ok(Ok(pins)) = tokio::time::timeout(PATIENCE, pins(call)).await else { return };
    let is_for_site =
        |origins: &[String]| Pattern::parse_all(origins).is_ok_and(|own| Policy::new(&own, &[]).allows(&origin));
    let paths: Vec<&String> = pins.iter().filter(|(_, origins)| is_for_site(origins)).map(|(path, _)| path).collect();
    {
        let (mut told, telling) = (call.host.programs.known.told.lock(), (call.session.id, origin.clone()));
        if paths.is_empty() || told.contains(&telling) {
            return;
        }
        told.push_front(telling);
        told.truncate(MAX_TOLD);
    }
    let mut lines = lines(call, paths).await;
    if lines.len() > MAX_NAMED_ON_ARRIVAL {
        lines.truncate(MAX_NAMED_ON_ARRIVAL);
        lines.push("and more, which toolbox lists".into());
    }
    if !lines.is_empty() {
        draft.add(Section::Page, format!("- Programs for this site (run starts one):\n  - {}", lines.join("\n  - ")));
    }
}
