//! Opening: refuse an unknown format, set a damaged one aside, migrate, and recover what a dead host left.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::{Durability, Journal, JournalError, Result, State, actions};

/// Each script, with the format that it brings a journal to. `PRAGMA user_version` holds a journal's format.
/// A released script never changes.
const MIGRATIONS: &[(u32, &str)] = &[
    (5, include_str!("../migrations/005-schema.sql")),
    (6, include_str!("../migrations/006-content.sql")),
    (7, include_str!("../migrations/007-rows.sql")),
];
/// Formats 1 to 4 were never released. Format 0 is an empty file.
const OLDEST_VERSION: u32 = MIGRATIONS[0].0;
const VERSION: u32 = MIGRATIONS[MIGRATIONS.len() - 1].0;

const FILE_NAME: &str = "journal.sqlite";
const DAMAGE_MARK: &str = "-damaged";
/// A larger file is not checked at start; its damage is found when a query meets it.
const MAX_CHECKED_BYTES: u64 = 4 << 20;
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; -- A plain fsync on macOS stops at the drive's cache.
    PRAGMA cache_size = -256;
    PRAGMA journal_size_limit = 4194304;
    PRAGMA cell_size_check = ON;";

#[derive(Debug)]
pub struct Opened {
    pub journal: Journal,
    /// What the user should be told, a line each.
    pub notices: Vec<String>,
}

impl Journal {
    pub fn open(folder: &Path, now: i64) -> Result<Opened> {
        let path = folder.join(FILE_NAME);
        let io_error = |error| JournalError::from_io(&error, &path);
        create_private_folder(folder).map_err(io_error)?;
        match Self::open_file(&path) {
            Err(JournalError::Damaged { .. }) => {
                let aside = set_aside(&path, now).map_err(io_error)?;
                let notice = format!(
                    "The journal was damaged, so it was set aside as {} and a new one was started. Earlier unsettled \
                     writes are no longer guarded: check the site before repeating one.",
                    aside.display()
                );
                Ok(Opened { journal: Self::open_file(&path)?, notices: vec![notice] })
            }
            opened => Ok(Opened { journal: opened?, notices: Vec::new() }),
        }
    }

    fn open_file(path: &Path) -> Result<Self> {
        let io_error = |error| JournalError::from_io(&error, path);
        let sqlite_error = |error| JournalError::from_sqlite(&error, path);
        let in_header = version_in_header(path).map_err(io_error)?;
        check_version(in_header.max(version_in_log(path).unwrap_or_default()), path)?;
        let length = length_of(path);
        // SQLite would delete a log that has no database.
        let has_only_log = length == 0 && length_of(&beside(path, "-wal")) > 0;
        if has_only_log || beside(path, DAMAGE_MARK).exists() {
            return Err(JournalError::Damaged { path: path.to_owned() });
        }
        if length == 0 {
            create_private_file(path).map_err(io_error)?;
        }

        let connection = connect(path).map_err(sqlite_error)?;
        connection.busy_timeout(LOCK_TIMEOUT).map_err(sqlite_error)?;
        let version = version_of(&connection).map_err(sqlite_error)?;
        check_version(version, path)?;
        if length <= MAX_CHECKED_BYTES && !is_sound(&connection).map_err(sqlite_error)? {
            return Err(JournalError::Damaged { path: path.to_owned() });
        }
        let state = prepare(connection, version).map_err(sqlite_error)?;
        Ok(Self { path: path.to_owned(), state: Mutex::new(state) })
    }
}

fn check_version(found: u32, path: &Path) -> Result<()> {
    match found {
        0 | OLDEST_VERSION..=VERSION => Ok(()),
        1..OLDEST_VERSION => Err(JournalError::Unreleased { path: path.to_owned(), found }),
        _ => Err(JournalError::Newer { path: path.to_owned(), found, known: VERSION }),
    }
}

/// Closing must not checkpoint the log into the file until the file is known to be sound and of a known format.
fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

fn prepare(connection: Connection, version: u32) -> rusqlite::Result<State> {
    connection.execute_batch(SETTINGS)?;
    connection.set_prepared_statement_cache_capacity(32);
    let mut state = State { connection, durability: Durability::Synced, is_damaged: false };
    state.write(Durability::Synced, |db| {
        for (number, migration) in MIGRATIONS.iter().filter(|(number, _)| *number > version) {
            db.execute_batch(migration)?;
            db.pragma_update(None, "user_version", number)?;
        }
        crate::program_runs::recover(db)?;
        actions::recover(db)
    })?;
    state.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(state)
}

fn is_sound(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("PRAGMA quick_check(1)", [], |row| Ok(row.get::<_, String>(0)? == "ok"))
}

fn version_of(connection: &Connection) -> rusqlite::Result<u32> {
    connection.query_row("PRAGMA user_version", [], |row| Ok(row.get::<_, i32>(0)?.cast_unsigned()))
}

/// Reads the header directly, because SQLite creates files beside any database that it opens.
fn version_in_header(path: &Path) -> io::Result<u32> {
    let mut header = [0; 64];
    match File::open(path).and_then(|mut file| file.read_exact(&mut header)) {
        Ok(()) if header.starts_with(b"SQLite format 3\0") => {
            Ok(u32::from_be_bytes([header[60], header[61], header[62], header[63]]))
        }
        Err(error) if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::UnexpectedEof) => Err(error),
        _ => Ok(0),
    }
}

/// A host that was killed may have its migration only in the log. Exclusive mode reads that without a `-shm` file.
fn version_in_log(path: &Path) -> Option<u32> {
    if length_of(path) == 0 || length_of(&beside(path, "-wal")) == 0 {
        return None;
    }
    let connection = connect(path).ok()?;
    connection.busy_timeout(Duration::ZERO).ok()?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").ok()?;
    version_of(&connection).ok()
}

/// Tells the next open about the damage, through a marker beside the file that cannot be trusted.
pub fn mark_damaged(path: &Path) -> io::Result<()> {
    create_private_file(&beside(path, DAMAGE_MARK))
}

fn set_aside(path: &Path, now: i64) -> io::Result<PathBuf> {
    let suffixes = ["-wal", "-shm", "-journal", ""];
    let mut stamp = now;
    let aside = loop {
        let aside = path.with_file_name(format!("journal-damaged-{stamp}.sqlite"));
        if !suffixes.iter().any(|suffix| beside(&aside, suffix).exists()) {
            break aside;
        }
        stamp = stamp.wrapping_add(1);
    };
    // With the mark, a crash part-way cannot leave a database in use that has lost its log.
    let _ = mark_damaged(path);
    for suffix in suffixes {
        unless_missing(fs::rename(beside(path, suffix), beside(&aside, suffix)))?;
    }
    unless_missing(fs::remove_file(beside(path, DAMAGE_MARK)))?;
    Ok(aside)
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn length_of(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// SQLite gives its `-wal` and `-shm` files the same mode.
fn create_private_file(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}
