//! The history of every project, for a person to look through.
//!
//! A search scans the rows, since a full-text index would cost every action a write. Each call scans a bounded range of
//! ids, so that no submit waits long for the connection.

use rusqlite::{Row, named_params};
use serde::Deserialize;
use ts_rs::TS;

use crate::actions::action_row;
use crate::columns::{Json, sql_id, sql_limit};
use crate::{ActionRow, Journal, Result, RunRow, runs};

/// How many ids one call looks through.
const IDS_PER_SEARCH: i64 = 5000;

/// An empty field matches everything.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    /// Every word has to occur. ASCII letters match in either case.
    pub text: String,
    /// A receipt's outcome, or a run's status.
    pub outcome: String,
    pub project: String,
    pub profile: String,
    pub only_writes: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProjectAction {
    pub project: String,
    pub action: ActionRow,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FoundRun {
    pub row: RunRow,
    pub key: Option<String>,
    pub input: Option<serde_json::Value>,
}

/// Newest first.
#[derive(Debug, Clone, PartialEq)]
pub struct SearchPage<T> {
    pub found: Vec<T>,
    /// The `before` for the next call. `None` once the oldest row has been scanned.
    pub before: Option<u64>,
}

macro_rules! select_project_actions {
    ($rest:literal) => {
        concat!("SELECT id, at, iif(unsettled, standing, 'settled'), arguments, receipt, project FROM actions ", $rest)
    };
}

fn project_action(row: &Row) -> rusqlite::Result<ProjectAction> {
    Ok(ProjectAction { project: row.get("project")?, action: action_row(row)? })
}

impl Filter {
    /// The first three words as patterns for LIKE, spelt as JSON spells them.
    fn patterns(&self) -> [String; 3] {
        let mut words = self.text.splitn(3, ' ').filter(|message| !message.trim().is_empty()).map(|message| {
            let json = serde_json::Value::from(message.trim()).to_string();
            let escaped = json[1..json.len() - 1].replace('!', "!!").replace('%', "!%").replace('_', "!_");
            format!("%{}%", escaped.replace(' ', "%"))
        });
        std::array::from_fn(|_| words.next().unwrap_or_default())
    }
}

impl Journal {
    pub fn search_actions(
        &self,
        filter: &Filter,
        before: Option<u64>,
        limit: usize,
    ) -> Result<SearchPage<ProjectAction>> {
        let sql = select_project_actions!(
            "WHERE id < :before AND id >= :oldest AND :project IN ('', project) AND :profile IN ('', profile)
             AND (:a = '' OR receipt LIKE :a ESCAPE '!' OR arguments LIKE :a ESCAPE '!')
             AND (:b = '' OR receipt LIKE :b ESCAPE '!' OR arguments LIKE :b ESCAPE '!')
             AND (:c = '' OR receipt LIKE :c ESCAPE '!' OR arguments LIKE :c ESCAPE '!')
             AND (:outcome = '' OR receipt ->> 'outcome' = :outcome)
             AND (NOT :writes OR json_array_length(receipt, '$.writes'))
             ORDER BY id DESC LIMIT :limit"
        );
        self.search("actions", sql, filter, (before, limit), project_action, |project_action| project_action.action.id)
    }

    /// A program's run comes with its key, if it has one, and its input.
    pub fn search_runs(&self, filter: &Filter, before: Option<u64>, limit: usize) -> Result<SearchPage<FoundRun>> {
        let sql =
            "SELECT runs.*, key, input, concat_ws(' ', 'r' || id, json_quote(goal), receipt, json_quote(key), input) AS words
             FROM runs LEFT JOIN program_runs ON run = id
             WHERE id < :before AND id >= :oldest AND :project IN ('', runs.project) AND :profile IN ('', profile)
             AND (:a = '' OR words LIKE :a ESCAPE '!') AND (:b = '' OR words LIKE :b ESCAPE '!')
             AND (:c = '' OR words LIKE :c ESCAPE '!') AND :outcome IN ('', status)
             AND (NOT :writes OR EXISTS (
                 SELECT 1 FROM actions WHERE actions.run = runs.id AND json_array_length(actions.receipt, '$.writes')))
             ORDER BY id DESC LIMIT :limit";
        let read = |row: &Row| {
            let input = row.get::<_, Option<Json<_>>>("input")?.map(|input| input.0);
            Ok(FoundRun { row: runs::run_row(row)?, key: row.get("key")?, input })
        };
        self.search("runs", sql, filter, (before, limit), read, |run| run.row.id)
    }

    fn search<T>(
        &self,
        table: &str,
        sql: &str,
        filter: &Filter,
        (before, limit): (Option<u64>, usize),
        read: fn(&Row) -> rusqlite::Result<T>,
        id_of: fn(&T) -> u64,
    ) -> Result<SearchPage<T>> {
        self.read(|db| {
            let newest = format!("SELECT max(id) FROM {table} WHERE id < ?");
            let below = |id: i64| db.prepare_cached(&newest)?.query_row([id], |row| row.get::<_, Option<i64>>(0));
            let Some(newest) = below(before.map_or(i64::MAX, sql_id))? else {
                return Ok(SearchPage { found: Vec::new(), before: None });
            };
            let [a, b, c] = filter.patterns();
            let oldest = newest - IDS_PER_SEARCH;
            let parameters = named_params! {
                ":before": newest + 1, ":oldest": oldest, ":project": filter.project, ":profile": filter.profile, ":a": a,
                ":b": b, ":c": c, ":outcome": filter.outcome, ":writes": filter.only_writes, ":limit": sql_limit(limit),
            };
            let found: Vec<T> = db.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?;
            let reached = found.last().filter(|_| found.len() == limit).map_or(oldest, |last| sql_id(id_of(last)));
            Ok(SearchPage { found, before: below(reached)?.map(|_| reached.cast_unsigned()) })
        })
    }

    /// The actions that may have taken effect and that nobody has settled, newest first. A program's run accounts for
    /// its own.
    pub fn uncertain_actions(&self, limit: usize) -> Result<Vec<ProjectAction>> {
        let sql = select_project_actions!(
            "WHERE standing = 'doubtful' AND resent_as IS NULL AND receipt ->> 'outcome' IN ('uncertain', 'failed')
             AND NOT EXISTS (SELECT 1 FROM program_runs WHERE program_runs.run = actions.run) ORDER BY id DESC LIMIT ?"
        );
        self.read(|db| db.prepare_cached(sql)?.query_map([sql_limit(limit)], project_action)?.collect())
    }

    /// Differs after any change to the journal, for as long as it is open.
    pub fn change_count(&self) -> Result<u64> {
        self.read(|db| Ok(db.total_changes()))
    }

    /// Each project and profile that the latest actions were taken in.
    pub fn recent_profiles(&self) -> Result<Vec<(String, String)>> {
        let sql =
            "SELECT DISTINCT project, profile FROM (SELECT project, profile FROM actions ORDER BY id DESC LIMIT ?)";
        self.read(|db| db.prepare_cached(sql)?.query_map([IDS_PER_SEARCH], |row| row.try_into())?.collect())
    }
}
