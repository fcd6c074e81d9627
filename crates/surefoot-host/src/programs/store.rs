//! The programs on disk: finding and reading them, and whether a person has enabled each as it is.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::{self, Body, MAX_FILE_BYTES, Program, ProgramError};
use surefoot_core::settings::Settings;
use surefoot_core::{suggest, text};
use surefoot_journal::Pin;

use crate::services::files;
use crate::state::journal::JournalHandle;
use crate::support::digest::hex_digest;
use crate::tools;

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];
const MAX_PYTHON_BYTES: usize = 1 << 20;
const MAX_CACHED: usize = 64;
const MAX_LISTED: usize = 500;

pub struct ProgramStore {
    home: PathBuf,
    journal: Arc<JournalHandle>,
    /// Checking a program costs far more than reading it.
    parsed: Mutex<HashMap<PathBuf, Arc<LoadedProgram>>>,
    pub(super) hints: Mutex<Hints>,
}

/// What is kept to tell clients of enabled programs. It is dropped when a person enables or disables one.
#[derive(Default)]
pub(super) struct Hints {
    pub enabled: Option<EnabledOrigins>,
    /// The clients that have been told of a site's programs.
    pub told: VecDeque<(u64, String)>,
}

/// The path and origins of each enabled program.
pub(super) type EnabledOrigins = Arc<Vec<(String, Vec<String>)>>;

/// A program as it was read at one moment. What runs is this, and never the file again.
#[derive(Debug)]
pub struct LoadedProgram {
    pub program: Arc<Program>,
    pub path: PathBuf,
    pub source: String,
    /// The path and content of its Python file.
    pub python: Option<(PathBuf, String)>,
    /// Of both. Line endings and byte order marks do not count.
    pub hash: String,
}

impl ProgramStore {
    pub fn new(home: &Path, journal: &Arc<JournalHandle>) -> Self {
        Self { home: home.to_owned(), journal: Arc::clone(journal), parsed: Mutex::default(), hints: Mutex::default() }
    }

    /// The project's own comes first, and hides the home's of the same name.
    pub(super) fn folders(&self, settings: &Settings) -> [PathBuf; 2] {
        [settings.workspace.join(".surefoot").join("programs"), self.home.join("programs")]
    }

    /// Where a new program goes. A client that starts us in the root folder has no project.
    pub fn path_for_new(&self, settings: &Settings, name: &str) -> PathBuf {
        let [project, home] = self.folders(settings);
        if settings.workspace.parent().is_some() { project } else { home }.join(format!("{name}.yaml"))
    }

    pub fn all(&self, settings: &Settings) -> BTreeMap<String, PathBuf> {
        let entries =
            self.folders(settings).into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let names = entries.filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_owned()));
        names
            .take(MAX_LISTED * 4)
            .filter_map(|name| Some((name.clone(), self.path_of(settings, &name)?)))
            .take(MAX_LISTED)
            .collect()
    }

    pub fn path_of(&self, settings: &Settings, name: &str) -> Option<PathBuf> {
        let folders = self.folders(settings).into_iter().filter(|_| program::is_name(name));
        let mut paths =
            folders.flat_map(|folder| EXTENSIONS.map(|extension| folder.join(format!("{name}.{extension}"))));
        paths.find(|path| path.is_file())
    }

    pub fn find(&self, settings: &Settings, name: &str) -> Result<PathBuf, ToolError> {
        self.path_of(settings, name).ok_or_else(|| {
            let shown = Encoder::default().quote(&clip(name, 80));
            let known = self.all(settings);
            let hint = suggest::hint(name, known.keys().map(String::as_str));
            let advice = "A program is a file .surefoot/programs/NAME.yaml; toolbox lists the enabled ones.";
            ToolError::refused(Code::NotFound, format!("there is no program {shown}.{hint} {advice}"))
        })
    }

    pub fn load(&self, settings: &Settings, path: &Path) -> Result<Arc<LoadedProgram>, ToolError> {
        let invalid = |mistakes: Vec<ProgramError>| {
            let lines = mistakes.iter().map(|mistake| format!("{}:{mistake}", shown(settings, path)));
            let count = surefoot_core::lint::counted(mistakes.len(), "mistake");
            ToolError::refused(Code::InvalidProgram, format!("{} has {count}.", shown(settings, path)))
                .with_details(lines)
        };
        let unreadable =
            |why| ToolError::refused(Code::InvalidProgram, format!("cannot read {}: {why}", shown(settings, path)));
        let source = read(path, MAX_FILE_BYTES).map_err(unreadable)?;
        let cached = self.parsed.lock().get(path).filter(|cached| cached.source == source).cloned();
        let name = path.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap_or_default();
        let program = match cached {
            Some(cached) => Arc::clone(&cached.program),
            None => Arc::new(Program::parse(name, &source, tools::definitions()).map_err(invalid)?),
        };
        let python = match &program.body {
            Body::Steps { .. } => None,
            Body::Python(file) => {
                let file = path.with_file_name(file);
                let line = source.lines().position(|line| line.starts_with("python"));
                let mistake = |why| {
                    let message = format!("cannot read {}: {why}", file.display());
                    invalid(vec![ProgramError { line: line.unwrap_or_default() + 1, column: 1, message }])
                };
                Some((file.clone(), read(&file, MAX_PYTHON_BYTES).map_err(mistake)?))
            }
        };
        let hash = hex_digest(&[&source, python.as_ref().map_or("", |(_, content)| content)]);
        let loaded = Arc::new(LoadedProgram { program, path: path.to_owned(), source, python, hash });
        let mut parsed = self.parsed.lock();
        if parsed.len() >= MAX_CACHED {
            parsed.clear();
        }
        parsed.insert(path.to_owned(), Arc::clone(&loaded));
        Ok(loaded)
    }

    pub async fn pin_of(&self, path: &Path) -> Result<Option<Pin>, ToolError> {
        let path = path.to_string_lossy().into_owned();
        self.journal.with(move |journal| journal.pin(&path)).await
    }

    pub async fn enabled(&self, settings: &Settings, name: &str) -> Result<Arc<LoadedProgram>, ToolError> {
        let loaded = self.load(settings, &self.find(settings, name)?)?;
        let state = match self.pin_of(&loaded.path).await? {
            Some(pin) if pin.hash == loaded.hash => return Ok(loaded),
            Some(_) => "has changed since it was enabled",
            None => "is not enabled",
        };
        let advice = format!("A person has to read it and run `surefoot program enable {name}`.");
        Err(ToolError::refused(Code::NotEnabled, format!("program {name} {state}. {advice}")))
    }

    pub async fn enable(&self, pin: Pin) -> Result<(), ToolError> {
        self.journal.with(move |journal| journal.set_pin(&pin)).await?;
        *self.hints.lock() = Hints::default();
        Ok(())
    }

    /// Whether the program was enabled.
    pub async fn disable(&self, path: &Path) -> Result<bool, ToolError> {
        let path = path.to_string_lossy().into_owned();
        let was_enabled = self.journal.with(move |journal| journal.remove_pin(&path)).await?;
        *self.hints.lock() = Hints::default();
        Ok(was_enabled)
    }

    pub(super) async fn enabled_origins(&self) -> Result<EnabledOrigins, ToolError> {
        if let Some(known) = self.hints.lock().enabled.clone() {
            return Ok(known);
        }
        let enabled = Arc::new(self.journal.with(|journal| journal.pinned_origins()).await?);
        self.hints.lock().enabled = Some(Arc::clone(&enabled));
        Ok(enabled)
    }
}

/// Where a change to the program at `path` waits for a person.
pub fn proposal_of(path: &Path) -> PathBuf {
    path.with_extension("proposed.yaml")
}

pub fn shown(settings: &Settings, path: &Path) -> String {
    Encoder::default().inline(&files::shown(path, settings))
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
