//! When each row starts, and when no more do. How a row is run is the [`Runner`]'s business.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Serialize;
use surefoot_rows::Row;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::ending::{Ending, Status};

/// Rows are reported in the file's order. At most so many wait behind a slow one.
const MAX_AHEAD: usize = 500;

pub trait Runner {
    /// Returns once it is known what became of the row. With a row whose key has been used, it does only what is left.
    async fn run(&self, row: &Row, brakes: &Brakes) -> Ending;

    /// What became of each row in earlier commands. It starts nothing.
    async fn recall(&self, rows: &[Row]) -> Vec<Ending>;
}

pub trait Observer {
    /// As soon as a row that was started has ended.
    fn ended(&mut self, row: &Row, ending: &Ending);

    /// Every row, in the file's order.
    fn record(&mut self, row: &Row, ending: &Ending) -> io::Result<()>;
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
pub struct Brakes {
    /// Start no further row, and let those that are running end.
    pub drain: CancellationToken,
    /// Stop those too, before their next step.
    pub halt: CancellationToken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Interrupted,
    Failures,
}

/// Says why it started fewer than all rows, if it did. After an error too, it waits for those that are running.
pub async fn run_all(
    mut rows: impl Iterator<Item = io::Result<Row>>,
    runner: &impl Runner,
    pace: Pace,
    brakes: &Brakes,
    observer: &mut impl Observer,
) -> io::Result<Option<Cut>> {
    let (mut running, mut ended) = (FuturesUnordered::new(), BTreeMap::new());
    let (mut started, mut recorded, mut failures) = (0, 0, 0);
    let (mut next_start, mut cut, mut trouble) = (Instant::now(), None, None);
    let mut next = rows.next().transpose()?;
    loop {
        let has_more = next.is_some() && trouble.is_none() && cut.is_none();
        let has_room = running.len() < pace.parallel && started - recorded < MAX_AHEAD;
        if !has_more && running.is_empty() {
            break;
        }
        tokio::select! {
            biased;
            () = brakes.drain.cancelled(), if has_more => cut = Some(Cut::Interrupted),
            Some((index, row, ending)) = running.next() => {
                let ending: Ending = ending;
                observer.ended(&row, &ending);
                // A row that was done already has not used its turn.
                if ending.is_earlier && index + 1 == started {
                    next_start = Instant::now();
                }
                failures = match ending.status {
                    Status::Succeeded | Status::Ready => 0,
                    _ if ending.is_earlier || ending.is_mishap => failures,
                    _ => failures + 1,
                };
                if has_more && pace.max_failures > 0 && failures >= pace.max_failures {
                    cut = Some(Cut::Failures);
                }
                ended.insert(index, (row, ending));
                while let Some((row, ending)) = ended.remove(&recorded) {
                    trouble = trouble.or(observer.record(&row, &ending).err());
                    recorded += 1;
                }
            }
            () = turn(next_start), if has_more && has_room => {
                let index = started;
                running.extend(next.take().map(|row| async move {
                    let ending = runner.run(&row, brakes).await;
                    (index, row, ending)
                }));
                (started, next_start) = (started + 1, Instant::now() + pace.interval);
                next = rows.next().transpose().unwrap_or_else(|error| {
                    trouble = Some(error);
                    None
                });
            }
        }
    }
    trouble.map_or(Ok(()), Err)?;
    // The results file is of the whole file, so it has to keep what earlier commands did further down.
    let mut rest = next.map(Ok).into_iter().chain(rows);
    loop {
        let batch: Vec<Row> = rest.by_ref().take(MAX_AHEAD).collect::<io::Result<_>>()?;
        if batch.is_empty() {
            return Ok(cut);
        }
        batch.iter().zip(runner.recall(&batch).await).try_for_each(|(row, ending)| observer.record(row, &ending))?;
    }
}

/// A timer would add its millisecond to every row.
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
        async fn run(&self, row: &Row, _: &Brakes) -> Ending {
            if row.key == "e" {
                return self.recall(std::slice::from_ref(row)).await.remove(0);
            }
            self.starts.borrow_mut().push(Instant::now());
            tokio::time::sleep(Duration::from_secs(if row.key == "L" { 9 } else { 1 })).await;
            Ending { status: if row.key == "f" { Status::Failed } else { Status::Succeeded }, ..Ending::default() }
        }

        async fn recall(&self, rows: &[Row]) -> Vec<Ending> {
            let earlier = Ending { status: Status::Succeeded, is_earlier: true, ..Ending::default() };
            rows.iter().map(|row| if row.key == "e" { earlier.clone() } else { Ending::default() }).collect()
        }
    }

    impl Observer for Vec<(u64, Status)> {
        fn ended(&mut self, _: &Row, _: &Ending) {}

        fn record(&mut self, row: &Row, ending: &Ending) -> io::Result<()> {
            self.push((row.number, ending.status));
            Ok(())
        }
    }

    /// The second at which each row started, and the first letter of each row's status.
    async fn check(keys: &str, parallel: usize, interval: u64) -> (Vec<u64>, String, Option<Cut>) {
        let rows =
            keys.chars().zip(0..).map(|(key, number)| Ok(Row { number, key: key.into(), input: Default::default() }));
        let pace = Pace { parallel, interval: Duration::from_secs(interval), max_failures: 2 };
        let (script, mut recorded, began) = (Script::default(), Vec::new(), Instant::now());
        let cut = run_all(rows, &script, pace, &Brakes::default(), &mut recorded).await.unwrap();
        assert!(recorded.iter().map(|(number, _)| *number).eq(0..keys.len() as u64));
        let letters = recorded.iter().map(|(_, status)| format!("{status:?}").remove(0)).collect();
        (script.starts.take().iter().map(|at| (*at - began).as_secs()).collect(), letters, cut)
    }

    #[tokio::test(start_paused = true)]
    async fn rows_keep_to_the_tabs_the_rate_and_the_limit_of_failures() {
        assert_eq!(check("Lsss", 2, 0).await, (vec![0, 0, 1, 2], "SSSS".into(), None));
        assert_eq!(check("eeLeees", 4, 5).await, (vec![0, 5], "SSSSSSS".into(), None));
        assert_eq!(check("fsffses", 1, 0).await, (vec![0, 1, 2, 3], "FSFFNSN".into(), Some(Cut::Failures)));
    }
}
