//! What a build without the feature says to a fleet's command.

use clap::ArgMatches;

use crate::cli::call::Shell;
use crate::cli::output::{Exit, Failure};

pub async fn run(_: Shell, _: &str, _: &ArgMatches) -> Result<Exit, Failure> {
    let advice = "In surefoot's source, run `cargo install --locked --path crates/surefoot --features fleet`.";
    Err(Failure::Usage(format!("this surefoot was built without the fleet. {advice}")))
}
