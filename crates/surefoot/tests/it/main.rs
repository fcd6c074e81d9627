//! The real binary, driven as its users drive it. One test binary, since each costs a link.

// A test that cannot go on should stop where it is.
#![allow(clippy::unwrap_used)]

mod accounts;
mod acting;
mod approval;
mod authors;
mod bundles;
mod cli;
mod config;
#[cfg(unix)]
mod daemon;
mod demo;
#[cfg(target_os = "linux")]
mod desktop;
mod developing;
mod fixture;
mod http;
mod journal;
mod mcp;
#[cfg(unix)]
mod messages;
mod no_browser;
mod once;
mod policy;
mod programs;
#[cfg(target_os = "linux")]
mod recovery;
#[cfg(unix)]
mod rows;
mod seeing;
#[cfg(target_os = "linux")]
mod setup;
mod sharing;
mod sites;
mod stopping;
mod support;
mod switching;
mod tasks;
mod verdicts;
mod webmcp;
