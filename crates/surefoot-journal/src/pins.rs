//! The programs that a person has enabled, each as it was then.

use rusqlite::OptionalExtension;

use crate::columns::Json;
use crate::{Durability, Journal, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    pub path: String,
    pub hash: String,
    pub origins: Vec<String>,
    pub source: String,
    pub python: Option<String>,
}

impl Journal {
    pub fn set_pin(&self, Pin { path, hash, origins, source, python }: &Pin) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO pins (path, hash, origins, source, python) VALUES (?, ?, ?, ?, ?)";
        self.write(Durability::Synced, |db| db.execute(sql, (path, hash, Json(origins), source, python)).map(drop))
    }

    /// False if it was not enabled.
    pub fn remove_pin(&self, path: &str) -> Result<bool> {
        self.write(Durability::Synced, |db| Ok(db.execute("DELETE FROM pins WHERE path = ?", [path])? == 1))
    }

    pub fn pin(&self, path: &str) -> Result<Option<Pin>> {
        let pin = |row: &rusqlite::Row| {
            let (hash, Json(origins), source, python) = row.try_into()?;
            Ok(Pin { path: path.to_owned(), hash, origins, source, python })
        };
        let sql = "SELECT hash, origins, source, python FROM pins WHERE path = ?";
        self.read(|db| db.prepare_cached(sql)?.query_row([path], pin).optional())
    }

    /// The path and origins of every pin.
    pub fn pinned_origins(&self) -> Result<Vec<(String, Vec<String>)>> {
        let entry = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0));
        self.read(|db| db.prepare("SELECT path, origins FROM pins ORDER BY path")?.query_map([], entry)?.collect())
    }
}
