//! What several tools share.

mod calendar;
pub mod choose;
pub mod enter_secret;
pub mod enter_text;
pub mod keys;
pub mod navigation;
pub mod origins;
pub mod output_file;
pub mod pointer;
mod popup;
pub mod read_back;
pub mod set_value;
mod slider;
pub mod subjects;
pub mod toggle;
pub mod visit;
