//! Why the journal could not be used, in words that tell a person what to do.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = JournalError> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum JournalError {
    #[error("the disk that holds the journal {path} is full; free some space and try again")]
    Full { path: PathBuf },
    #[error("the journal {path} is read-only; make it and its folder writable, or set SUREFOOT_HOME to another folder")]
    ReadOnly { path: PathBuf },
    #[error(
        "the journal {path} is damaged; run `surefoot host stop`, and the next call sets it aside and starts a new one"
    )]
    Damaged { path: PathBuf },
    #[error(
        "the journal {path} is from a newer surefoot (format {found}; this one knows {known}) and was left untouched; \
         upgrade surefoot, or set SUREFOOT_HOME to another folder"
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error(
        "the journal {path} is from a build before surefoot's first release (format {found}) and was left untouched; \
         move it and its -wal file away to start a new one, or set SUREFOOT_HOME to another folder"
    )]
    Unreleased { path: PathBuf, found: u32 },
    #[error("the journal {path} is locked by another program; close that program and try again")]
    Busy { path: PathBuf },
    #[error("the journal {path} cannot be used ({cause}); check that its disk has room and is writable, and try again")]
    Unavailable { path: PathBuf, cause: String },
    #[error("the journal {path} rejected a change ({cause}); this is a bug in surefoot, please report it")]
    Rejected { path: PathBuf, cause: String },
}

impl JournalError {
    pub(crate) fn from_sqlite(error: &rusqlite::Error, path: &Path) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, Utf8Error};
        let path = path.to_owned();
        match (error.sqlite_error_code(), error) {
            (Some(ErrorCode::DiskFull), _) => Self::Full { path },
            (Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied), _) => Self::ReadOnly { path },
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (_, FromSqlConversionFailure(..) | InvalidColumnType(..) | Utf8Error(..)) => Self::Damaged { path },
            (Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked), _) => Self::Busy { path },
            (Some(ErrorCode::ConstraintViolation), _) => Self::Rejected { path, cause: error.to_string() },
            _ => Self::Unavailable { path, cause: error.to_string() },
        }
    }

    pub(crate) fn from_io(error: &io::Error, path: &Path) -> Self {
        let path = path.to_owned();
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full { path },
            io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied => Self::ReadOnly { path },
            _ => Self::Unavailable { path, cause: error.to_string() },
        }
    }
}
