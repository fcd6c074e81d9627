//! What surefoot decides, as pure functions and plain data: no IO and no runtime.
//!
//! Internal to surefoot: this API may change in any release.

pub mod admin;
pub mod approval;
pub mod condition;
pub mod context;
pub mod contract;
pub mod crawl;
pub mod credentials;
pub mod declared_tools;
pub mod devices;
pub mod encode;
pub mod error;
pub mod evidence;
pub mod interpolation;
pub mod lease;
pub mod lint;
pub mod machine;
pub mod members;

pub mod origin;
pub mod outline;
pub mod permit;
pub mod program;
pub mod rank;
pub mod readback;
pub mod receipt;
pub mod route;
pub mod secret;
pub mod seen_rows;
pub mod sensitive;
pub mod settings;
pub mod sites;
pub mod snapshot;
pub mod status;
pub mod storage_state;
pub mod suggest;
pub mod target;
pub mod text;
pub mod tool;
pub mod tool_schema;
pub mod typescript;
mod unescape;
