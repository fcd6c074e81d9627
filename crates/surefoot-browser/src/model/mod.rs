//! What is known of a tab, and the decisions that follow from it: whose a request is, when the page has settled, and
//! which writes wait for a person.
//!
//! Nothing here knows the protocol or does IO. It is fed neutral events, so its tests need no browser.

pub mod attribution;
pub mod cascade;
pub mod dialog;
pub mod entered;
pub mod errors;
pub mod frame_event;
pub mod frames;
pub mod holding;
pub mod in_flight;
pub mod network;
pub mod place;
pub mod requests;
pub mod settling;
#[cfg(test)]
mod testing;
pub mod traffic;

/// Names the channel to one of a tab's processes or workers.
pub type SessionId = std::sync::Arc<str>;
