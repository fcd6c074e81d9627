//! What the journal adds to a submit: `cargo run --release -p surefoot-journal --example cost -- [EARLIER_RECEIPTS]`.

use std::time::{Duration, Instant};

use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_journal::{Intent, Journal, NewAction, SubmitState};

const SUBMITS: u64 = 500;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let earlier: u64 = std::env::args().nth(1).map_or(Ok(10), |count| count.parse())?;
    let folder = tempfile::tempdir()?;
    let journal = Journal::open(folder.path(), 0)?.journal;
    let receipt = Receipt::new("browser_click", Outcome::Delivered, r#"click button "Publish" [ref=e9]"#);
    let new_action = |id| NewAction {
        id,
        project: "blog".into(),
        profile: "work".into(),
        run: None,
        arguments: serde_json::json!({"target": "e9"}),
        receipt: receipt.clone(),
    };
    (1..=earlier).try_for_each(|id| journal.insert_action(&new_action(id), 0))?;

    let mut times: [Vec<Duration>; 3] = Default::default();
    for id in earlier + 1..=earlier + SUBMITS {
        let intent = Intent {
            action: new_action(id),
            fingerprint: Some(format!("{id:064x}")),
            content: None,
            key: None,
            resend: None,
        };
        times[0].push(time(|| journal.admit(&intent, 0))?);
        times[1].push(time(|| journal.finish(id, &receipt, SubmitState::Unacknowledged))?);
        times[2].push(time(|| journal.acknowledge(&[id]))?);
    }
    for (name, mut times) in ["admit", "finish", "acknowledge"].into_iter().zip(times) {
        times.sort();
        println!(
            "{name}: median {:.2?}, 99th percentile {:.2?}",
            times[times.len() / 2],
            times[times.len() * 99 / 100]
        );
    }
    Ok(())
}

fn time<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}
