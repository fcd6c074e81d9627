//! The DevTools protocol. Every method name, wire format and error text of it is in this folder.
//!
//! A command is a struct in its domain's file, sent through a [`Session`]. An event is decoded once, into an [`Event`].

#[macro_use]
mod command;

pub mod browser;
mod connection;
pub mod console;
pub mod css;
pub mod debugger;
pub mod dom;
pub mod emulation;
mod error;
mod event;
pub mod fetch;
mod framing;
pub mod input;
pub mod json;
pub mod network;
pub mod page;
pub mod runtime;
pub mod socket;
pub mod storage;
pub mod target;
mod tls;
pub mod webmcp;

pub use self::command::{AnyCommand, Command};
pub use self::connection::{Connection, Listener, Session};
pub use self::error::{ProtocolError, ProtocolErrorKind};
pub use self::event::Event;

/// A larger message is skipped, and the call that it answers runs into its deadline.
const MAX_MESSAGE_BYTES: usize = 96 << 20;
