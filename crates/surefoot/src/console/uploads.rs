//! The files that a person hands to the console: files of rows, and those for a page's file chooser.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Body;
use futures_util::StreamExt;
use parking_lot::Mutex;
use surefoot_core::error::{Code, ToolError};
use surefoot_rows::MAX_FILE_BYTES;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

/// A page reads its files only when its form is sent, so they stay until newer ones need the room.
const MAX_KEPT: usize = 100;
const MAX_KEPT_BYTES: u64 = 4 * MAX_FILE_BYTES;
const MAX_NAME_BYTES: usize = 200;

pub struct Uploads {
    folder: PathBuf,
    /// Oldest first.
    kept: Mutex<VecDeque<Arc<Upload>>>,
}

/// The file is removed with this.
pub struct Upload {
    pub id: String,
    pub name: String,
    pub folder: TempDir,
    bytes: u64,
}

impl Uploads {
    /// Removes what an earlier host left.
    pub fn new(home: &Path) -> Self {
        let folder = home.join("uploads");
        _ = std::fs::remove_dir_all(&folder);
        Self { folder, kept: Mutex::default() }
    }

    /// Gives the file's id.
    pub async fn add(&self, name: String, body: Body) -> Result<String, ToolError> {
        let is_plain = Path::new(&name).file_name().is_some_and(|own| *own == *name) && name != "-";
        if !is_plain || name.len() > MAX_NAME_BYTES {
            let message =
                format!("a file's name must be at most {MAX_NAME_BYTES} bytes long, and cannot be a path. Rename it.");
            return Err(ToolError::refused(Code::InvalidArguments, message));
        }
        let failed = |error: &dyn std::fmt::Display| {
            ToolError::failed(Code::FileError, format!("{name} was not uploaded: {error}."))
        };
        std::fs::create_dir_all(&self.folder).map_err(|error| failed(&error))?;
        let folder = TempDir::with_prefix_in("file-", &self.folder).map_err(|error| failed(&error))?;
        let mut file = tokio::fs::File::create(folder.path().join(&name)).await.map_err(|error| failed(&error))?;
        let mut bytes = 0;
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| failed(&error))?;
            bytes += chunk.len() as u64;
            // The rest is read all the same, since a browser takes no answer before it has sent everything.
            if bytes <= MAX_FILE_BYTES {
                file.write_all(&chunk).await.map_err(|error| failed(&error))?;
            }
        }
        file.flush().await.map_err(|error| failed(&error))?;
        if bytes > MAX_FILE_BYTES {
            return Err(failed(&format!("it is over {} MiB. Split it", MAX_FILE_BYTES >> 20)));
        }
        let id = folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut kept = self.kept.lock();
        kept.push_back(Arc::new(Upload { id: id.clone(), name, folder, bytes }));
        while kept.len() > MAX_KEPT || kept.iter().map(|upload| upload.bytes).sum::<u64>() > MAX_KEPT_BYTES {
            kept.pop_front();
        }
        Ok(id)
    }

    pub fn get(&self, id: &str) -> Result<Arc<Upload>, ToolError> {
        let found = self.kept.lock().iter().find(|upload| upload.id == id).cloned();
        found.ok_or_else(|| ToolError::refused(Code::NotFound, "the host no longer has that file. Choose it again."))
    }
}
