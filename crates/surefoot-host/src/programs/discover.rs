//! How agents learn of enabled programs: from toolbox, and on arriving at a site that one is for.

use std::path::Path;
use std::time::Duration;

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_core::origin::{Pattern, Policy};
use surefoot_core::program::Program;
use surefoot_core::settings::Settings;
use surefoot_core::{sites, tool_schema};

use super::store::ProgramStore;
use crate::action::call::Call;
use crate::result::{PageFact, ToolResult};

const MAX_TOLD: usize = 2000;
const MAX_NAMED_ON_ARRIVAL: usize = 5;
/// A hint is not worth waiting for a busy journal.
const HINT_TIMEOUT: Duration = Duration::from_millis(500);

/// `publish(title: string): Publishes one post.`
pub fn line(program: &Program) -> String {
    let signature = if program.input.is_null() { "()".into() } else { tool_schema::signature(&program.input, 150) };
    let description = if program.description.is_empty() { "" } else { ": " };
    let line = format!("{}{signature}{description}{}", program.name, clip(&program.description, 200));
    Encoder::default().inline(&line)
}

/// Adds the enabled programs to toolbox's list.
pub async fn list(store: &ProgramStore, call: &Call<'_>, result: &mut ToolResult) {
    let pins = store.enabled_origins().await.unwrap_or_default();
    let lines = lines(store, call.settings, pins.iter().map(|(path, _)| path).collect()).await;
    if !lines.is_empty() {
        result.print("Programs, for run with action \"start\". toolbox with a name gives the contracts:");
    }
    let mut room = result.room(call.budget);
    let count = lines.len();
    let fitting: Vec<String> = lines
        .into_iter()
        .take_while(|line| room.checked_sub(line.len() + 3).inspect(|left| room = *left).is_some())
        .collect();
    for line in fitting.iter() {
        result.note(line);
    }
    if fitting.len() < count {
        result.note(format!("and {} more; arriving on a site names those for it", count - fitting.len()));
    }
}

pub async fn contracts(store: &ProgramStore, call: &Call<'_>, name: &str) -> Result<ToolResult, ToolError> {
    let loaded = store.enabled(call.settings, name).await?;
    let encoder = Encoder::default();
    let program = &loaded.program;
    let mut result = ToolResult::read(call.tool(), format!("program {name}"));
    result.print(line(program));
    result.note(format!("origins: {}", encoder.inline(&program.origins.join(", "))));
    for (part, schema) in [("input", &program.input), ("result", &program.result)] {
        if !schema.is_null() {
            result.note(format!("{part}: {}", clip(&encoder.json(schema), call.budget / 3)));
        }
    }
    for (part, condition) in [("guard", &program.guard), ("success", &program.success)] {
        if let Some(condition) = condition {
            result.note(format!("{part}: {}", encoder.inline(&clip(condition.source(), 500))));
        }
    }
    result.print(format!("Call run with action \"start\", program \"{name}\", input and an idempotencyKey."));
    Ok(result)
}

/// Follows every call. It reads no file unless this client has just reached a site that a program is for.
pub async fn mention(store: &ProgramStore, call: &Call<'_>, result: &mut ToolResult) {
    let Some(origin) = result.receipt.url.as_deref().filter(|_| !result.page.is_empty()).and_then(sites::origin_of)
    else {
        return;
    };
    let Ok(Ok(pins)) = tokio::time::timeout(HINT_TIMEOUT, store.enabled_origins()).await else { return };
    let is_for_site =
        |origins: &[String]| Pattern::parse_all(origins).is_ok_and(|own| Policy::new(&own, &[]).allows(&origin));
    let paths: Vec<&String> = pins.iter().filter(|(_, origins)| is_for_site(origins)).map(|(path, _)| path).collect();
    {
        let told = &mut store.hints.lock().told;
        let telling = (call.session.id, origin.clone());
        if paths.is_empty() || told.contains(&telling) {
            return;
        }
        told.push_front(telling);
        told.truncate(MAX_TOLD);
    }
    let mut lines = lines(store, call.settings, paths).await;
    if lines.len() > MAX_NAMED_ON_ARRIVAL {
        lines.truncate(MAX_NAMED_ON_ARRIVAL);
        lines.push("and more, which toolbox lists".into());
    }
    if !lines.is_empty() {
        result.page.push(PageFact::Programs(lines));
    }
}

/// A line for each of these enabled programs that this client would run by its name, and that is unchanged.
async fn lines(store: &ProgramStore, settings: &Settings, paths: Vec<&String>) -> Vec<String> {
    let folders = store.folders(settings);
    let mut lines = Vec::new();
    for path in paths.into_iter().map(Path::new).filter(|path| folders.iter().any(|folder| path.starts_with(folder))) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let loaded = store.enabled(settings, &name).await.ok().filter(|loaded| loaded.path == path);
        lines.extend(loaded.map(|loaded| line(&loaded.program)));
    }
    lines
}
