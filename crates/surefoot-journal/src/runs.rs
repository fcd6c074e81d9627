//! Runs, which outlive the connection that began them. A task is a run done by hand.

use rusqlite::{OptionalExtension, Row};
use surefoot_core::receipt::Receipt;

use crate::columns::{Json, Name, sql_id, sql_limit};
use crate::{Durability, Journal, Result, RunStatus};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewTask {
    pub project: String,
    pub profile: String,
    pub goal: String,
    pub origins: Vec<String>,
    pub guard: Option<String>,
    pub success: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RunRow {
    pub id: u64,
    /// False for a task.
    pub is_program: bool,
    pub project: String,
    pub profile: String,
    pub goal: String,
    pub origins: Vec<String>,
    pub guard: Option<String>,
    pub success: Option<String>,
    pub status: RunStatus,
    pub began: i64,
    pub ended: Option<i64>,
    pub receipt: Option<Receipt>,
}

impl Journal {
    pub fn begin_task(&self, task: &NewTask, now: i64) -> Result<u64> {
        let NewTask { project, profile, goal, origins, guard, success } = task;
        self.write(Durability::Synced, |db| {
            db.prepare_cached(
                "INSERT INTO runs (kind, status, project, profile, goal, origins, guard, success, began)
                 VALUES ('task', 'running', ?, ?, ?, ?, ?, ?, ?)",
            )?
            .insert((project, profile, goal, Json(origins), guard, success, now))
            .map(i64::cast_unsigned)
        })
    }

    /// False if there is no such run or it had ended already, in which case nothing changes.
    pub fn end_run(&self, id: u64, status: RunStatus, receipt: &Receipt, now: i64) -> Result<bool> {
        let sql = "UPDATE runs SET status = ?, receipt = ?, ended = ? WHERE id = ? AND ended IS NULL";
        self.write(Durability::Synced, |db| {
            let recording = "DELETE FROM run_notes WHERE run = (SELECT id FROM runs WHERE id = ? AND kind = 'task')";
            db.prepare_cached(recording)?.execute([sql_id(id)])?;
            Ok(db.prepare_cached(sql)?.execute((status.as_str(), Json(receipt), now, sql_id(id)))? == 1)
        })
    }

    pub fn run(&self, project: &str, id: u64) -> Result<Option<RunRow>> {
        let sql = "SELECT * FROM runs WHERE id = ? AND project = ?";
        self.read(|db| db.prepare_cached(sql)?.query_row((sql_id(id), project), run_row).optional())
    }

    /// Newest first.
    pub fn runs(&self, project: &str, limit: usize) -> Result<Vec<RunRow>> {
        let sql = "SELECT * FROM runs WHERE project = ? ORDER BY id DESC LIMIT ?";
        self.read(|db| db.prepare_cached(sql)?.query_map((project, sql_limit(limit)), run_row)?.collect())
    }
}

pub fn run_row(row: &Row) -> rusqlite::Result<RunRow> {
    Ok(RunRow {
        id: row.get::<_, i64>("id")?.cast_unsigned(),
        is_program: row.get_ref("kind")?.as_str()? == "program",
        project: row.get("project")?,
        profile: row.get("profile")?,
        goal: row.get("goal")?,
        origins: row.get::<_, Json<_>>("origins")?.0,
        guard: row.get("guard")?,
        success: row.get("success")?,
        status: row.get::<_, Name<_>>("status")?.0,
        began: row.get("began")?,
        ended: row.get("ended")?,
        receipt: row.get::<_, Option<Json<_>>>("receipt")?.map(|json| json.0),
    })
}
