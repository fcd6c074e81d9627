//! The programs on disk: finding and reading them, and whether a person has enabled each as it is.

pub mod discover;
pub mod manage;

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::program::{self, Body, MAX_FILE_BYTES, Mistake, Program};
use surefoot_core::{suggest, text};
use surefoot_journal::Pin;

use crate::call::Caller;
use crate::files;
use crate::profile::hex_digest;

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];
const MAX_PYTHON_BYTES: usize = 1 << 20;
const MAX_CACHED: usize = 64;
const MAX_LISTED: usize = 500;

#[derive(Default)]
pub struct Programs {
    /// Checking a program costs far more than reading it.
    parsed: Mutex<HashMap<PathBuf, Arc<Loaded>>>,
    known: discover::Known,
}

/// A program as it was read at one moment. What runs is this, and never the file again.
#[derive(Debug)]
pub struct Loaded {
    pub program: Arc<Program>,
    pub path: PathBuf,
    pub source: String,
    /// The path and content of its Python file.
    pub python: Option<(PathBuf, String)>,
    /// Of both. Line endings and byte order marks do not count.
    pub hash: String,
}

/// The project's own comes first, and hides the home's of the same name.
fn folders(caller: &Caller) -> [PathBuf; 2] {
    [caller.settings.workspace.join(".surefoot").join("programs"), caller.host.home.join("programs")]
}

/// Where a new program goes. A client that starts us in the root folder has no project.
pub fn path_for_new(caller: &Caller, name: &str) -> PathBuf {
    let [project, home] = folders(caller);
    if caller.settings.workspace.parent().is_some() { project } else { home }.join(format!("{name}.yaml"))
}

/// Where a change to the program at `path` waits for a person.
pub fn proposal_of(path: &Path) -> PathBuf {
    path.with_extension("proposed.yaml")
}

pub fn all(caller: &Caller) -> BTreeMap<String, PathBuf> {
    let entries = folders(caller).into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let names = entries.filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_owned()));
    names
        .take(MAX_LISTED * 4)
        .filter_map(|name| Some((name.clone(), path_of(caller, &name)?)))
        .take(MAX_LISTED)
        .collect()
}

pub fn path_of(caller: &Caller, name: &str) -> Option<PathBuf> {
    let folders = folders(caller).into_iter().filter(|_| program::is_name(name));
    let mut paths = folders.flat_map(|folder| EXTENSIONS.map(|extension| folder.join(format!("{name}.{extension}"))));
    paths.find(|path| path.is_file())
}

pub fn find(caller: &Caller, name: &str) -> Result<PathBuf, Fault> {
    path_of(caller, name).ok_or_else(|| {
        let (shown, known) = (Encoder::default().quote(&clip(name, 80)), all(caller));
        let hint = suggest::hint(name, known.keys().map(String::as_str));
        let advice = "A program is a file .surefoot/programs/NAME.yaml; toolbox lists the enabled ones.";
        Fault::refused(Code::NotFound, format!("there is no program {shown}.{hint} {advice}"))
    })
}

pub fn shown(caller: &Caller, path: &Path) -> String {
    Encoder::default().inline(&files::shown(path, caller.settings))
}

pub fn load(caller: &Caller, path: &Path) -> Result<Arc<Loaded>, Fault> {
    let invalid = |mistakes: Vec<Mistake>| {
        let lines = mistakes.iter().map(|mistake| format!("{}:{mistake}", shown(caller, path)));
        let count = surefoot_core::lint::counted(mistakes.len(), "mistake");
        Fault::refused(Code::InvalidProgram, format!("{} has {count}.", shown(caller, path))).with_details(lines)
    };
    let unreadable = |why| Fault::refused(Code::InvalidProgram, format!("cannot read {}: {why}", shown(caller, path)));
    let source = read(path, MAX_FILE_BYTES).map_err(unreadable)?;
    let cached = caller.host.programs.parsed.lock().get(path).filter(|cached| cached.source == source).cloned();
    let name = path.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap_or_default();
    let program = match cached {
        Some(cached) => Arc::clone(&cached.program),
        None => Arc::new(Program::parse(name, &source).map_err(invalid)?),
    };
    let python = match &program.body {
        Body::Steps { .. } => None,
        Body::Python(file) => {
            let (file, line) = (path.with_file_name(file), source.lines().position(|line| line.starts_with("python")));
            let mistake = |why| {
                let message = format!("cannot read {}: {why}", file.display());
                invalid(vec![Mistake { line: line.unwrap_or_default() + 1, column: 1, message }])
            };
            Some((file.clone(), read(&file, MAX_PYTHON_BYTES).map_err(mistake)?))
        }
    };
    let hash = hex_digest(&[&source, python.as_ref().map_or("", |(_, content)| content)]);
    let loaded = Arc::new(Loaded { program, path: path.to_owned(), source, python, hash });
    let mut parsed = caller.host.programs.parsed.lock();
    if parsed.len() >= MAX_CACHED {
        parsed.clear();
    }
    parsed.insert(path.to_owned(), Arc::clone(&loaded));
    Ok(loaded)
}

fn read(path: &Path, max_bytes: usize) -> Result<String, String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("there is no such file.".into());
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("{error}."))? > max_bytes {
        return Err(format!("it is over {} KiB.", max_bytes >> 10));
    }
    text::decode(&bytes).map_err(|error| error.to_string())
}

pub async fn pin_of(caller: &Caller<'_>, path: &Path) -> Result<Option<Pin>, Fault> {
    let path = path.to_string_lossy().into_owned();
    caller.host.ledger.with(move |journal| journal.pin(&path)).await
}

pub async fn enabled(caller: &Caller<'_>, name: &str) -> Result<Arc<Loaded>, Fault> {
    let loaded = load(caller, &find(caller, name)?)?;
    let state = match pin_of(caller, &loaded.path).await? {
        Some(pin) if pin.hash == loaded.hash => return Ok(loaded),
        Some(_) => "has changed since it was enabled",
        None => "is not enabled",
    };
    let advice = format!("A person has to read it and run `surefoot program enable {name}`.");
    Err(Fault::refused(Code::NotEnabled, format!("program {name} {state}. {advice}")))
}
