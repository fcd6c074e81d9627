//! Our extension for the user's everyday browser: its files, and the port that it connects to.
//!
//! The extension offers the DevTools protocol of a browser that has only the tabs which the agent may see. Its source
//! is in this crate's `extension` folder.

mod files;
mod listener;

pub use self::files::write_files;
pub use self::listener::{Hello, Link, Listener, Verdict, Visitor};
