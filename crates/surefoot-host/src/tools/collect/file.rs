//! The file that a collection is written to. Rows are added as they come, so none is held in memory.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Map, Value};
use surefoot_browser::ListLook;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::seen_rows::SeenRows;
use surefoot_rows::results::{Format, separated};

use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::result::explain::invalid;
use crate::services::files;
use crate::state::collection::Collection;
use crate::tools::common::output_file;

const MAX_COLUMNS: usize = 1000;
/// Without it, Excel takes UTF-8 for a legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The file that was asked for. A run writes to another until it has reached the end, and so never spoils a whole file.
pub struct Destination(PathBuf);

pub fn path(call: &Call, filename: &str) -> Result<PathBuf, ToolError> {
    let path = output_file::with_ending(call, filename, &["csv", "jsonl"])?;
    if path.extension().is_none() || path.is_dir() {
        return Err(invalid("filename must name a file that ends in .csv or .jsonl."));
    }
    Ok(path)
}

impl Destination {
    /// With the tab's unfinished collection for this file, or else a new one. Nothing is written yet.
    pub fn open(cx: &ActionContext<'_>, filename: &str, scrolls: bool) -> Result<(Self, Collection), ToolError> {
        static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);
        let wanted = path(cx.call, filename)?;
        let size = wanted.metadata().map(|file| file.len()).ok();
        let own = cx.tab.collection.lock().take_if(|last| last.path == wanted && Some(last.bytes) == size);
        let path = match (own, cx.task().filter(|_| cx.call.is_run())) {
            (_, Some(run)) => {
                let ending = wanted.extension().unwrap_or_default().to_string_lossy();
                wanted.with_extension(format!("r{}.partial.{ending}", run.id))
            }
            (Some(own), _) if !own.has_reached_end => {
                return Ok((Self(wanted), Collection { look: ListLook { scrolls, ..own.look }, ..own }));
            }
            (None, _) if size.is_some() && !files::is_output(&wanted, cx.call.settings) => {
                let output = files::shown(&cx.call.settings.output_folder(), cx.call.settings);
                let message = format!("that file exists, and is not replaced. Name a new file, or one in {output:?}.");
                return Err(ToolError::refused(Code::NotAllowed, message));
            }
            _ => wanted.clone(),
        };
        let collection = Collection {
            path,
            bytes: 0,
            columns: Vec::new(),
            rows: 0,
            pages: 0,
            seen: SeenRows::default(),
            look: ListLook { collection: LAST_NUMBER.fetch_add(1, Ordering::Relaxed), scrolls, cards: None },
            has_reached_end: false,
            is_turning: false,
            is_recorded: false,
        };
        Ok((Self(wanted), collection))
    }

    pub fn close(&self, call: &Call, collection: &mut Collection) -> Result<(), ToolError> {
        if collection.has_reached_end && collection.path != self.0 {
            std::fs::rename(&collection.path, &self.0).map_err(|error| failure(call, &self.0, &error))?;
            collection.path.clone_from(&self.0);
        }
        Ok(())
    }
}

/// Makes the file on the first page, and gives it the columns that it lacks on a later one.
pub fn add_columns(call: &Call, collection: &mut Collection, columns: &[String]) -> Result<(), ToolError> {
    let had = collection.columns.len();
    let new: Vec<String> = columns.iter().filter(|name| !collection.columns.contains(name)).cloned().collect();
    if had + new.len() > MAX_COLUMNS {
        return Err(ToolError::failed(
            Code::Incomplete,
            format!("the list has over {MAX_COLUMNS} columns, which is the limit. Check that target is the list."),
        ));
    }
    collection.columns.extend(new);
    let Collection { path, columns, pages, .. } = &*collection;
    let header = if is_csv(path) && !columns.is_empty() {
        format!("{BYTE_ORDER_MARK}{}", csv_line(columns))
    } else {
        String::new()
    };
    let written = match columns.len() - had {
        _ if *pages == 0 => output_file::store(call.settings, path, header.as_bytes()),
        added if added > 0 && is_csv(path) => widen(path, &header, added),
        _ => Ok(()),
    };
    collection.bytes = written.and_then(|()| path.metadata()).map_err(|error| failure(call, path, &error))?.len();
    Ok(())
}

/// Each row has a cell for each of `columns`.
pub fn add_rows(
    call: &Call,
    collection: &mut Collection,
    columns: &[String],
    rows: &[Vec<String>],
) -> Result<(), ToolError> {
    let Collection { path, columns: all, .. } = &*collection;
    let places: Vec<Option<usize>> = all.iter().map(|name| columns.iter().position(|own| own == name)).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            places.iter().map(|at| at.and_then(|at| row.get(at)).cloned().unwrap_or_default()).collect();
        if is_csv(path) {
            return csv_line(&cells);
        }
        let object: Map<String, Value> = all.iter().cloned().zip(cells.into_iter().map(Value::from)).collect();
        format!("{}\n", Value::from(object))
    };
    let text: String = rows.iter().map(line).collect();
    let append = || {
        let mut file = OpenOptions::new().append(true).open(path)?;
        // A full disk must not leave half a row.
        file.write_all(text.as_bytes()).inspect_err(|_| _ = file.set_len(collection.bytes))
    };
    append().map_err(|error| failure(call, path, &error))?;
    collection.bytes += text.len() as u64;
    collection.rows += rows.len() as u64;
    Ok(())
}

fn is_csv(path: &Path) -> bool {
    Format::of(path) != Some(Format::JsonLines)
}

/// Only the line's end is a CR LF, which [`widen`] relies on.
fn csv_line(cells: &[String]) -> String {
    separated(cells.iter().map(|cell| cell.replace('\r', "").into()), ',')
}

/// Writes the file again with a new header, and with empty cells at the end of each row.
fn widen(path: &Path, header: &str, added: usize) -> io::Result<()> {
    let mut copy = BufWriter::new(tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?);
    copy.write_all(header.as_bytes())?;
    for line in BufReader::new(File::open(path)?).split(b'\n').skip(1) {
        let line = line?;
        match line.strip_suffix(b"\r") {
            Some(row) => copy.write_all(&[row, ",".repeat(added).as_bytes(), b"\r\n"].concat())?,
            None => copy.write_all(&[&line[..], b"\n"].concat())?,
        }
    }
    copy.into_inner()?.persist(path).map(drop).map_err(|error| error.error)
}

fn failure(call: &Call, path: &Path, error: &io::Error) -> ToolError {
    let shown = files::shown(path, call.settings);
    ToolError::failed(Code::FileError, format!("{shown:?} could not be written: {error}. Name another file."))
}
