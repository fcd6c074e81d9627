//! What `browser_collect` has gathered into a file, kept so that a later call can go on with it.

use std::path::PathBuf;

use surefoot_browser::ListLook;
use surefoot_core::seen_rows::SeenRows;

pub struct Collection {
    pub path: PathBuf,
    /// The file's size after the last write. A file of another size has been changed by someone else.
    pub bytes: u64,
    /// In the file's order.
    pub columns: Vec<String>,
    pub rows: u64,
    pub pages: u64,
    pub seen: SeenRows,
    pub look: ListLook,
    pub has_reached_end: bool,
    /// The next page was asked for, and has not been read.
    pub is_turning: bool,
    /// A task's recording has a step for it already.
    pub is_recorded: bool,
}
