//! What several tools share.

pub mod choose;
pub mod cookie_values;
pub mod enter_secret;
pub mod enter_text;
pub mod keys;
pub mod navigation;
pub mod output_file;
pub mod pointer;
pub mod read_back;
pub mod visit;
