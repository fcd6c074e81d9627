//! `surefoot program`: list, show, check, enable and disable.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use similar::TextDiff;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lint::counted;
use surefoot_journal::Pin;

use super::{Loaded, discover, find, load, pin_of, proposal_of, shown};
use crate::call::Caller;
use crate::draft::{Draft, Section};

const TOOL: &str = "program";

fn answer(summary: String) -> Draft {
    let mut draft = Draft::read(TOOL, &summary);
    draft.add(Section::Result, summary);
    draft
}

/// A file's lines, with nothing in them that could move a terminal's cursor and so hide a change.
fn printable(text: &str) -> String {
    let block = Encoder::default().block(text);
    block.lines().map(|line| line.get(2..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

/// A line for people, and the fields for scripts.
async fn describe(caller: &Caller<'_>, name: &str, path: &Path) -> Result<(String, Value), Fault> {
    let (loaded, pin) = (load(caller, path).ok(), pin_of(caller, path).await?);
    let state = match (&loaded, &pin) {
        (None, _) => "invalid",
        (Some(loaded), Some(pin)) if loaded.hash == pin.hash => "enabled",
        (Some(_), Some(_)) => "changed",
        (Some(_), None) => "disabled",
    };
    let proposal = Some(proposal_of(path)).filter(|proposal| proposal.is_file());
    let mut fields = json!({
        "name": name, "path": path.to_string_lossy(), "state": state, "enabled": state == "enabled",
        "proposal": proposal.as_ref().map(|proposal| proposal.to_string_lossy()),
    });
    let mut line = format!("{state}: {name}; `surefoot program check {name}` says why");
    if let Some(Loaded { program, hash, .. }) = loaded.as_deref() {
        line = format!("{state}: {}", discover::line(program));
        (fields["description"], fields["origins"]) = (json!(program.description), json!(program.origins));
        fields["profile"] = json!(program.profile);
        (fields["input"], fields["result"], fields["hash"]) =
            (program.input.clone(), program.result.clone(), json!(hash));
    }
    line.extend(proposal.map(|_| format!("\n  - a change is proposed: `surefoot program enable {name} --proposed`")));
    Ok((line, fields))
}

pub async fn list(caller: &Caller<'_>) -> Result<Draft, Fault> {
    let all = super::all(caller);
    let advice =
        if all.is_empty() { ". Write one as .surefoot/programs/NAME.yaml, or finish a task with save." } else { "" };
    let (mut draft, mut listed) = (answer(counted(all.len(), "program") + advice), Vec::new());
    for (name, path) in &all {
        let (line, fields) = describe(caller, name, path).await?;
        draft.note(line);
        listed.push(fields);
    }
    draft.witness("programs", listed);
    Ok(draft)
}

pub async fn show(caller: &Caller<'_>, name: &str) -> Result<Draft, Fault> {
    let loaded = load(caller, &find(caller, name)?)?;
    let (line, mut fields) = describe(caller, name, &loaded.path).await?;
    let mut draft = answer(line);
    for (path, content) in [(&loaded.path, &loaded.source)].into_iter().chain(loaded.python.iter().map(|(a, b)| (a, b)))
    {
        draft.add(Section::Result, format!("\n# {}\n{}", shown(caller, path), printable(content)));
    }
    fields["source"] = loaded.source.as_str().into();
    draft.witness("program", fields);
    Ok(draft)
}

/// `given` is a name, or a file's whole path.
pub fn check(caller: &Caller<'_>, given: Option<&str>) -> Result<Draft, Fault> {
    let paths: Vec<PathBuf> = match given {
        Some(path) if Path::new(path).is_absolute() => vec![path.into()],
        Some(name) => vec![find(caller, name)?],
        None => super::all(caller).into_values().collect(),
    };
    let mut faults: Vec<Fault> = paths.iter().filter_map(|path| load(caller, path).err()).collect();
    if faults.is_empty() {
        return Ok(answer(format!("no mistake in {}", counted(paths.len(), "program"))));
    }
    let first = faults.remove(0);
    let others =
        faults.into_iter().flat_map(|fault| if fault.details.is_empty() { vec![fault.message] } else { fault.details });
    Err(Fault { outcome: surefoot_core::receipt::Outcome::Failed, ..first }.with_details(others))
}

/// The program's own path, and the content that would be enabled.
fn candidate(caller: &Caller<'_>, name: &str, is_proposed: bool) -> Result<(PathBuf, Arc<Loaded>), Fault> {
    let path = find(caller, name)?;
    if is_proposed && !proposal_of(&path).is_file() {
        return Err(Fault::refused(Code::NotFound, format!("no change to {name} is proposed. Leave --proposed out.")));
    }
    let loaded = load(caller, &if is_proposed { proposal_of(&path) } else { path.clone() })?;
    Ok((path, loaded))
}

pub async fn review(caller: &Caller<'_>, name: &str, is_proposed: bool) -> Result<Draft, Fault> {
    let (path, loaded) = candidate(caller, name, is_proposed)?;
    let pin = pin_of(caller, &path).await?;
    let is_same = pin.as_ref().is_some_and(|pin| pin.hash == loaded.hash);
    let mut draft = answer(match &pin {
        Some(_) if is_same => format!("{name} has not changed since it was enabled."),
        Some(_) => format!("{name} has changed since it was enabled:"),
        None => format!("{name} is not enabled, so all of it is new:"),
    });
    diffs(caller, &loaded, pin).into_iter().for_each(|diff| draft.add(Section::Result, diff));
    draft.witness("hash", loaded.hash.as_str());
    draft.witness("changed", !is_same);
    Ok(draft)
}

/// One for each file that differs from what was enabled.
fn diffs(caller: &Caller<'_>, loaded: &Loaded, pin: Option<Pin>) -> Vec<String> {
    let (was, was_python) = pin.map(|pin| (pin.source, pin.python.unwrap_or_default())).unwrap_or_default();
    let python = loaded.python.iter().map(|(path, content)| (path, &was_python, content));
    let files = [(&loaded.path, &was, &loaded.source)].into_iter().chain(python).filter(|(_, old, new)| old != new);
    let diff = |(path, old, new): (&PathBuf, &String, &String)| {
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
        printable(&diff.unified_diff().missing_newline_hint(false).header("enabled", &shown(caller, path)).to_string())
    };
    files.map(diff).collect()
}

/// Something that a person could enable.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: String,
    project: String,
    name: String,
    description: String,
    origins: Vec<String>,
    is_proposed: bool,
    was_enabled: bool,
    is_python: bool,
    hash: String,
    diffs: Vec<String>,
}

/// A file with a mistake is left out: `program check` tells of those.
pub async fn changes(caller: &Caller<'_>) -> Result<Vec<Change>, Fault> {
    let mut changes = Vec::new();
    for (name, is_proposed) in super::all(caller).into_keys().flat_map(|name| [(name.clone(), false), (name, true)]) {
        let Ok((path, loaded)) = candidate(caller, &name, is_proposed) else { continue };
        let pin = pin_of(caller, &path).await?;
        if pin.as_ref().is_none_or(|pin| pin.hash != loaded.hash) {
            changes.push(Change {
                path: loaded.path.to_string_lossy().into_owned(),
                project: caller.settings.project_key(),
                name,
                description: loaded.program.description.clone(),
                origins: loaded.program.origins.clone(),
                is_proposed,
                was_enabled: pin.is_some(),
                is_python: loaded.python.is_some(),
                hash: loaded.hash.clone(),
                diffs: diffs(caller, &loaded, pin),
            });
        }
    }
    Ok(changes)
}

pub async fn enable(caller: &Caller<'_>, name: &str, is_proposed: bool, hash: &str) -> Result<Draft, Fault> {
    let (path, loaded) = candidate(caller, name, is_proposed)?;
    if loaded.hash != hash {
        return Err(Fault::refused(Code::Stale, format!("{name} changed while it was shown. Enable it again.")));
    }
    if is_proposed {
        let failure =
            |error| Fault::failed(Code::FileError, format!("cannot replace {}: {error}.", shown(caller, &path)));
        std::fs::rename(&loaded.path, &path).map_err(failure)?;
    }
    let pin = Pin {
        path: path.to_string_lossy().into_owned(),
        hash: loaded.hash.clone(),
        origins: loaded.program.origins.clone(),
        source: loaded.source.clone(),
        python: loaded.python.as_ref().map(|(_, content)| content.clone()),
    };
    caller.host.ledger.with(move |journal| journal.set_pin(&pin)).await?;
    caller.host.programs.known.forget();
    let mut draft =
        answer(format!("enabled {name} ({}). Any edit switches it off until it is enabled again.", &hash[..12]));
    let (line, fields) = describe(caller, name, &path).await?;
    line.lines().skip(1).for_each(|proposal| draft.add(Section::Result, proposal.trim_start()));
    draft.witness("program", fields);
    Ok(draft)
}

pub async fn disable(caller: &Caller<'_>, name: &str) -> Result<Draft, Fault> {
    let path = find(caller, name)?.to_string_lossy().into_owned();
    let was_enabled = caller.host.ledger.with(move |journal| journal.remove_pin(&path)).await?;
    caller.host.programs.known.forget();
    Ok(answer(match was_enabled {
        true => format!("disabled {name}. Runs that have begun go on."),
        false => format!("{name} was not enabled."),
    }))
}
