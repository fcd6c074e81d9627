//! Every area's refusals and errors, word for word. Each test gives bad input to the real thing, and keeps what it
//! was told in a file in `snapshots`.

mod calls;
mod commands;
mod files;
mod host;
mod programs;
mod sharing;
mod sheet;

use std::path::Path;

use surefoot_core::error::Code;

pub use self::sheet::Sheet;
use crate::support::World;

/// Many refusals come only when a wait has run out.
fn impatient_world() -> World {
    World::new().with("SUREFOOT_TIMEOUT_ACTION", "400")
}

#[test]
fn every_code_is_in_a_snapshot() {
    // Each ends one attempt at a fleet's row. The next attempt's result replaces it, so no test can wait for it.
    const REPLACED: [&str; 2] = ["unclaimed", "worker_lost"];

    let folders = ["tests/it/messages/snapshots", "../surefoot-host/src/result/snapshots"];
    let files =
        folders.iter().flat_map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap());
    let snapshots = files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("snap".as_ref()));
    let all: String = snapshots.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let is_missing = |code: &&str| !REPLACED.contains(code) && !all.contains(&format!("\n[{code}]"));
    let missing: Vec<&str> = Code::ALL.iter().map(|(code, _)| *code).filter(is_missing).collect();
    assert!(missing.is_empty(), "no snapshot has a message with the codes {missing:?}");
}
