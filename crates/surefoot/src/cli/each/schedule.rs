//! When each row starts, and when no more do. A [`Runner`] runs them.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Serialize;
use surefoot_rows::Row;
use surefoot_rows::matching::MatchedRow;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::row_result::{RowResult, Status};

/// Rows are reported in the file's order. At most so many wait behind a slow one.
const MAX_AHEAD: usize = 500;

pub trait Runner {
    /// Returns once it is known what became of the row. With a row whose key has been used, it does only what is left.
    async fn run(&self, row: &MatchedRow, signals: &StopSignals) -> RowResult;

    /// What became of the row in earlier commands. It starts nothing.
    fn earlier_result(&self, row: &MatchedRow) -> RowResult;
}

pub trait Observer {
    /// As soon as a row that was started has ended.
    fn ended(&mut self, row: &Row, row_result: &RowResult);

    /// Every row, in the file's order.
    fn record(&mut self, row: &Row, row_result: &RowResult) -> io::Result<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub parallel: usize,
    /// The least time between two starts.
    pub interval: Duration,
    /// 0 is no limit.
    pub max_failures: u32,
}

#[derive(Default)]
pub struct StopSignals {
    /// Start no further row, and let those that are running end.
    pub drain: CancellationToken,
    /// Stop those too, before their next step.
    pub halt: CancellationToken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Interrupted,
    Failures,
}

/// Says why it started fewer than all rows, if it did. After an error too, it waits for those that are running.
pub async fn run_all(
    mut rows: impl Iterator<Item = io::Result<MatchedRow>>,
    runner: &impl Runner,
    pace: Pace,
    signals: &StopSignals,
    observer: &mut impl Observer,
) -> io::Result<Option<StopReason>> {
    let mut running = FuturesUnordered::new();
    let mut ended = BTreeMap::new();
    let mut started = 0;
    let mut recorded = 0;
    let mut failures = 0;
    let mut next_start = Instant::now();
    let mut stop_reason = None;
    let mut first_error = None;
    let mut next = rows.next().transpose()?;
    loop {
        let has_more = next.is_some() && first_error.is_none() && stop_reason.is_none();
        let has_room = running.len() < pace.parallel && started - recorded < MAX_AHEAD;
        if !has_more && running.is_empty() {
            break;
        }
        tokio::select! {
            biased;
            () = signals.drain.cancelled(), if has_more => stop_reason = Some(StopReason::Interrupted),
            Some((index, row, row_result)) = running.next() => {
                let row_result: RowResult = row_result;
                observer.ended(&row, &row_result);
                // A row that was done already has not used its turn.
                if row_result.is_earlier && index + 1 == started {
                    next_start = Instant::now();
                }
                failures = match row_result.status {
                    Status::Succeeded | Status::Ready => 0,
                    _ if row_result.is_earlier || row_result.is_exempt => failures,
                    _ => failures + 1,
                };
                if has_more && pace.max_failures > 0 && failures >= pace.max_failures {
                    stop_reason = Some(StopReason::Failures);
                }
                ended.insert(index, (row, row_result));
                while let Some((row, row_result)) = ended.remove(&recorded) {
                    first_error = first_error.or(observer.record(&row, &row_result).err());
                    recorded += 1;
                }
            }
            () = turn(next_start), if has_more && has_room => {
                let index = started;
                running.extend(next.take().map(|row| async move {
                    let row_result = runner.run(&row, signals).await;
                    (index, row.row, row_result)
                }));
                started += 1;
                next_start = Instant::now() + pace.interval;
                next = rows.next().transpose().unwrap_or_else(|error| {
                    first_error = Some(error);
                    None
                });
            }
        }
    }
    first_error.map_or(Ok(()), Err)?;
    // The results file is of the whole file, so it has to keep what earlier commands did further down.
    for row in next.map(Ok).into_iter().chain(rows) {
        let row = row?;
        observer.record(&row.row, &runner.earlier_result(&row))?;
    }
    Ok(stop_reason)
}

/// Waits until `at`. It sets no timer if that has passed, since a timer would cost each row a millisecond.
async fn turn(at: Instant) {
    if at > Instant::now() {
        tokio::time::sleep_until(at).await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    /// A row's key says what becomes of it: `s` succeeds, `f` fails, `e` was done earlier, `L` succeeds slowly.
    #[derive(Default)]
    struct Script {
        starts: RefCell<Vec<Instant>>,
    }

    impl Runner for Script {
        async fn run(&self, row: &MatchedRow, _: &StopSignals) -> RowResult {
            if row.row.key == "e" {
                return self.earlier_result(row);
            }
            self.starts.borrow_mut().push(Instant::now());
            tokio::time::sleep(Duration::from_secs(if row.row.key == "L" { 9 } else { 1 })).await;
            RowResult {
                status: if row.row.key == "f" { Status::Failed } else { Status::Succeeded },
                ..RowResult::default()
            }
        }

        fn earlier_result(&self, row: &MatchedRow) -> RowResult {
            let earlier = RowResult { status: Status::Succeeded, is_earlier: true, ..RowResult::default() };
            if row.row.key == "e" { earlier } else { RowResult::default() }
        }
    }

    impl Observer for Vec<(u64, Status)> {
        fn ended(&mut self, _: &Row, _: &RowResult) {}

        fn record(&mut self, row: &Row, row_result: &RowResult) -> io::Result<()> {
            self.push((row.number, row_result.status));
            Ok(())
        }
    }

    /// The second at which each row started, and the first letter of each row's status.
    async fn check(keys: &str, parallel: usize, interval: u64) -> (Vec<u64>, String, Option<StopReason>) {
        let rows =
            keys.chars().zip(0..).map(|(key, number)| Row { number, key: key.into(), input: Default::default() });
        let rows = rows.map(|row| Ok(MatchedRow { row, earlier: None }));
        let pace = Pace { parallel, interval: Duration::from_secs(interval), max_failures: 2 };
        let script = Script::default();
        let mut recorded = Vec::new();
        let began = Instant::now();
        let stop_reason = run_all(rows, &script, pace, &StopSignals::default(), &mut recorded).await.unwrap();
        assert!(recorded.iter().map(|(number, _)| *number).eq(0..keys.len() as u64));
        let letters = recorded.iter().map(|(_, status)| format!("{status:?}").remove(0)).collect();
        (script.starts.take().iter().map(|at| (*at - began).as_secs()).collect(), letters, stop_reason)
    }

    #[tokio::test(start_paused = true)]
    async fn rows_keep_to_the_tabs_the_rate_and_the_limit_of_failures() {
        assert_eq!(check("Lsss", 2, 0).await, (vec![0, 0, 1, 2], "SSSS".into(), None));
        assert_eq!(check("eeLeees", 4, 5).await, (vec![0, 5], "SSSSSSS".into(), None));
        assert_eq!(check("fsffses", 1, 0).await, (vec![0, 1, 2, 3], "FSFFNSN".into(), Some(StopReason::Failures)));
    }
}
