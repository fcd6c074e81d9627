//! Output that goes to a file, when a tool is given `filename`, and else into the reply as far as it fits.

use std::path::{Path, PathBuf};

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;

use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::files;
use crate::support::disk;

/// How much text a file gets.
pub const FILE_BYTES: usize = 2_000_000;
/// Kinds that hold data. The ending keeps a page's words from replacing a program's source.
const DATA_ENDINGS: &[&str] = &[
    "txt", "log", "md", "json", "jsonl", "yml", "yaml", "csv", "xml", "html", "har", "bin", "pdf", "zip", "png", "jpg",
    "jpeg", "gif", "webp", "svg",
];

/// Where a result may be saved.
pub fn destination(call: &Call, filename: Option<&str>) -> Result<Option<PathBuf>, ToolError> {
    filename.map(|name| with_ending(call, name, DATA_ENDINGS)).transpose()
}

pub fn with_ending(call: &Call, filename: &str, endings: &[&str]) -> Result<PathBuf, ToolError> {
    let path = files::within_project(filename, call.settings, &call.state.home)?;
    let ending = path.extension().map(|ending| ending.to_string_lossy().to_lowercase());
    if ending.is_some_and(|ending| !endings.contains(&ending.as_str())) {
        return Err(invalid(format!("filename must end in .{}.", endings.join(", ."))));
    }
    if files::is_hidden(&path, call.settings) && !call.settings.allow_unrestricted_file_access {
        return Err(ToolError::refused(
            Code::NotAllowed,
            "filename is a hidden file, or in a hidden folder. Name another.",
        ));
    }
    if !path.exists() || files::is_output(&path, call.settings) {
        return Ok(path);
    }
    // Clients let such a tool run unasked.
    if call.request.definition.kind.reads_tab() {
        let output = files::shown(&call.settings.output_folder(), call.settings);
        let message = format!(
            "that file exists, and this tool replaces files only in the output folder. Name a new file, or one in {output:?}."
        );
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    // Without an ending it could be a Makefile or a script, so it may only be new.
    if path.extension().is_none() {
        return Err(invalid(format!("that file exists. Name a new one, or one that ends in .{}.", endings[0])));
    }
    Ok(path)
}

pub fn store(settings: &Settings, path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let output = settings.output_folder();
    if path.starts_with(&output) || path.starts_with(files::resolved(&output)) {
        surefoot_browser::create_output_folder(&output)?;
    }
    disk::replace(path, bytes)
}

/// Writes the file, and links it in the reply. Text must have passed the encoder's redaction.
pub fn write(
    settings: &Settings,
    path: &Path,
    title: &str,
    bytes: &[u8],
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let shown = files::shown(path, settings);
    store(settings, path, bytes).map_err(|error| {
        ToolError::failed(Code::FileError, format!("{shown:?} could not be written: {error}. Name another file."))
    })?;
    result.print(format!("- [{title}]({})", Encoder::default().inline(&shown)));
    result.receipt.evidence.file = Some(path.display().to_string());
    Ok(())
}

/// Encoded lines, into the file or else the reply. That keeps the last ones, and says `advice` of the rest.
pub fn lines(
    call: &Call,
    file: Option<&Path>,
    title: &str,
    lines: Vec<String>,
    advice: &str,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    if let Some(path) = file {
        for line in lines {
            result.print(line);
        }
        return move_output(call, path, title, result);
    }
    let mut room = result.room(call.budget);
    let lines: Vec<_> = lines.iter().map(|line| clip(line, room - 10)).collect();
    let fits = |line: &&std::borrow::Cow<str>| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
    let left_out = lines.len() - lines.iter().rev().take_while(fits).count();
    if left_out > 0 {
        result.note(format!("The first {left_out} did not fit. {advice}"));
    }
    for line in lines.into_iter().skip(left_out) {
        result.print(line);
    }
    Ok(())
}

/// Moves what the tool has said so far into the file.
pub fn move_output(call: &Call, path: &Path, title: &str, result: &mut ToolResult) -> Result<(), ToolError> {
    let text: String = result.output.drain(..).map(|line| format!("{line}\n")).collect();
    write(call.settings, path, title, text.as_bytes(), result)
}

/// As many entries as the budget holds. The receipt's evidence has them all.
pub fn list_within(budget: usize, result: &mut ToolResult, mut entries: impl Iterator<Item = String>, advice: &str) {
    let mut room = result.room(budget);
    while let Some(entry) = entries.next() {
        let Some(left) = room.checked_sub(entry.len() + 1) else {
            return result.note(format!("and {} more; {advice}", entries.count() + 1));
        };
        room = left;
        result.print(entry);
    }
}
