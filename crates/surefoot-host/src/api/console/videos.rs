//! The videos that a run's receipts point into, for its export.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::messages::RunHistory;
use crate::support::disk;

/// For all of one run's videos.
const MAX_BYTES: u64 = 64 << 20;

/// Each file once, with its content in base64, unless it has gone, is no MP4 or does not fit.
pub async fn of_run(history: RunHistory) -> Vec<(String, Option<String>)> {
    let read = move || {
        let mut room = MAX_BYTES;
        let mut all: Vec<(String, Option<String>)> = Vec::new();
        for moment in history.actions.into_iter().filter_map(|action| action.receipt.evidence.video.clone()) {
            if all.iter().all(|(file, _)| *file != moment.file) {
                let is_mp4 = |bytes: &Vec<u8>| bytes.get(4..8) == Some(b"ftyp");
                let bytes = disk::read_bounded(Path::new(&moment.file), room).ok().filter(is_mp4);
                room -= bytes.as_ref().map_or(0, |bytes| bytes.len() as u64);
                all.push((moment.file, bytes.map(|bytes| STANDARD.encode(bytes))));
            }
        }
        all
    };
    tokio::task::spawn_blocking(read).await.unwrap_or_default()
}
