//! The commands that reach a fleet. Every build has their grammar, and the feature `fleet` adds what they do.

#[cfg_attr(not(feature = "fleet"), path = "absent.rs")]
mod temporal;

pub mod flags;

use clap::ArgMatches;
use serde_json::Value;

pub use self::temporal::run;

/// Starts the id of a batch or a row.
const ID_PREFIX: &str = "fleet/";

pub fn is_fleet_command(command: &str, matches: &ArgMatches) -> bool {
    match command {
        "worker" => true,
        "run" => matches.get_flag("fleet"),
        "runs" => matches.get_flag("fleet") || matches.contains_id("temporal") || id(matches).starts_with(ID_PREFIX),
        "settle" => matches.contains_id("temporal") || id(matches).starts_with(ID_PREFIX),
        _ => false,
    }
}

/// `runs` is a tool's command, so its arguments are JSON.
fn id(matches: &ArgMatches) -> &str {
    let of_tool = || matches.try_get_one::<Value>("id").ok().flatten()?.as_str();
    matches.try_get_one::<String>("id").ok().flatten().map(String::as_str).or_else(of_tool).unwrap_or_default()
}
