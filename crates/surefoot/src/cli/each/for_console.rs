//! `run --each` as the console starts it. Standard input has the project's settings, and its end stops the rows.

use std::io;

use clap::{Arg, ArgAction, ArgMatches};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

const FLAG: &str = "for-console";
/// Of the rows that a check found good, the console shows so many.
pub const MAX_ROWS_SHOWN: usize = 200;

pub fn argument() -> Arg {
    Arg::new(FLAG).long(FLAG).action(ArgAction::SetTrue).hide(true)
}

pub fn is_on(matches: &ArgMatches) -> bool {
    matches.get_flag(FLAG)
}

/// Gives the settings, and cancels `stop` when the input ends.
pub fn listen(stop: CancellationToken) -> io::Result<Settings> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    // Not on the runtime's pool, which the command waits for as it exits.
    std::thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        stop.cancel();
    });
    Ok(serde_json::from_str(&line)?)
}
