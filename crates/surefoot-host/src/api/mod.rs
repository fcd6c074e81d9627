//! What the front ends see of the host: connections, tool calls, admin commands and the console.

mod admin;
pub mod catalog;
mod check_browser;
mod client;
pub mod console;
mod greeting;
mod host;
mod host_tools;
mod output_folder;
mod teaching;

pub use self::check_browser::{BrowserReport, check_browser};
pub use self::client::Client;
pub use self::host::{BrowserStatus, Host, Status};
