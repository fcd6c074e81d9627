//! Looks after the output folder, for a client that asked: the session's log, and the limit on the folder's size.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use surefoot_core::settings::Settings;

use crate::reply::Reply;
use crate::state::session::Session;
use crate::support::clock;

/// Past this, a session's log takes nothing more.
const MAX_LOG_BYTES: u64 = 64 << 20;

/// Files that were written since `began` are this call's, and stay.
pub async fn after_call(settings: &Settings, session: &Session, reply: &Reply, began: SystemTime) {
    if !settings.save_session && settings.output_max_size.is_none() {
        return;
    }
    let folder = settings.output_folder();
    let limit = settings.output_max_size;
    // The reply has passed redaction and the arguments have not, so only it is kept.
    let entry = settings.save_session.then(|| {
        let log = folder.join(format!("session-{}/session.md", session.log_began.get_or_init(clock::now)));
        (log, format!("## {}\n\n{}\n\n", reply.receipt.tool, reply.text().trim_end()))
    });
    let update_folder = move || {
        if let Some(limit) = limit {
            evict(&folder, limit, began);
        }
        entry.map_or(Ok(()), |(log, text)| {
            surefoot_browser::create_output_folder(&folder).and_then(|()| append(&log, &text))
        })
    };
    if let Ok(Err(error)) = tokio::task::spawn_blocking(update_folder).await {
        session.tell(format!("The session's log could not be written: {error}. See --output-dir."));
    }
}

fn append(log: &Path, text: &str) -> std::io::Result<()> {
    std::fs::create_dir_all(log.parent().unwrap_or(log))?;
    let mut file = std::fs::File::options().append(true).create(true).open(log)?;
    if file.metadata()?.len() > MAX_LOG_BYTES {
        return Err(std::io::Error::other("it is over 64 MiB"));
    }
    file.write_all(text.as_bytes())
}

/// Removes the oldest files until the rest fit. Folders, links and hidden files are neither counted nor touched.
fn evict(folder: &Path, limit: u64, spare_since: SystemTime) {
    let describe = |entry: std::fs::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let about = entry.metadata().ok().filter(|about| about.is_file() && !is_hidden)?;
        Some((about.modified().ok()?, about.len(), entry.path()))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<(SystemTime, u64, PathBuf)> = entries.filter_map(describe).collect();
    files.sort();
    let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
    // The newest may be a download that a reply has only just named.
    files.pop();
    for (modified, bytes, path) in files {
        if total > limit && modified < spare_since && std::fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
}
