//! The pages that were seen to offer tools. Losing an update costs only a hint, so updates are not synced.

use rusqlite::Row;
use surefoot_core::sites::{KnownPage, MAX_PAGES, MAX_PAGES_PER_SITE};

use crate::columns::{Json, sql_limit};
use crate::{Durability, Journal, Result};

impl Journal {
    /// Replaces what is known of the page. One without tools is forgotten, and so are the oldest beyond the limits.
    pub fn remember_page(&self, page: &KnownPage) -> Result<()> {
        let KnownPage { origin, path, tools } = page;
        self.write(Durability::Unsynced, |db| {
            db.prepare_cached("DELETE FROM site_pages WHERE origin = ? AND path = ?")?.execute((origin, path))?;
            if tools.is_empty() {
                return Ok(());
            }
            db.prepare_cached("INSERT INTO site_pages (origin, path, tools) VALUES (?, ?, ?)")?.execute((
                origin,
                path,
                Json(tools),
            ))?;
            let trim = "DELETE FROM site_pages WHERE id IN
                (SELECT id FROM site_pages WHERE ?1 IS NULL OR origin = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2)";
            for (origin, limit) in [(Some(origin), MAX_PAGES_PER_SITE), (None, MAX_PAGES)] {
                db.prepare_cached(trim)?.execute((origin, sql_limit(limit)))?;
            }
            Ok(())
        })
    }

    /// The pages of one site or of all, most recently changed first.
    pub fn known_pages(&self, origin: Option<&str>) -> Result<Vec<KnownPage>> {
        let sql = match origin {
            Some(_) => "SELECT * FROM site_pages WHERE origin = ? ORDER BY id DESC",
            None => "SELECT * FROM site_pages WHERE ? IS NULL ORDER BY id DESC",
        };
        self.read(|db| db.prepare_cached(sql)?.query_map((origin,), page)?.collect())
    }

    /// Removes the pages of one site or of all, and returns their number.
    pub fn forget_pages(&self, origin: Option<&str>) -> Result<usize> {
        let sql = "DELETE FROM site_pages WHERE ?1 IS NULL OR origin = ?1";
        self.write(Durability::Synced, |db| db.prepare_cached(sql)?.execute((origin,)))
    }
}

fn page(row: &Row) -> rusqlite::Result<KnownPage> {
    Ok(KnownPage { origin: row.get("origin")?, path: row.get("path")?, tools: row.get::<_, Json<_>>("tools")?.0 })
}

#[cfg(test)]
mod tests {
    use surefoot_core::sites::KnownTool;

    use super::*;

    fn known(site: usize, path: usize) -> KnownPage {
        let tools = vec![KnownTool { name: "pay".into(), description: "Pays.".into() }];
        KnownPage { origin: format!("https://{site}.test"), path: format!("/{path}"), tools }
    }

    #[test]
    fn the_known_pages_stay_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(folder.path(), 0).unwrap().journal;
        for path in 0..=MAX_PAGES_PER_SITE {
            journal.remember_page(&known(0, path)).unwrap();
        }
        let kept = journal.known_pages(Some("https://0.test")).unwrap();
        assert_eq!(kept, (1..=MAX_PAGES_PER_SITE).rev().map(|path| known(0, path)).collect::<Vec<_>>());
        for site in 1..MAX_PAGES {
            journal.remember_page(&known(site, 0)).unwrap();
        }
        assert_eq!(journal.known_pages(Some("https://0.test")).unwrap(), [known(0, MAX_PAGES_PER_SITE)]);
        journal.remember_page(&KnownPage { tools: Vec::new(), ..known(1, 0) }).unwrap();
        assert_eq!(journal.forget_pages(Some("https://2.test")).unwrap(), 1);
        assert_eq!(journal.forget_pages(None).unwrap(), MAX_PAGES - 2);
    }
}
