//! `surefoot worker`, and the flags that take other commands to a fleet.

use clap::{Arg, Command, value_parser};

use crate::cli::grammar::{switch, with_settings};

const EXAMPLES: &str = "Examples:
  surefoot worker --temporal temporal.example.com:7233 --profile work --slots 8
  surefoot run publish --each posts.csv --fleet --temporal temporal.example.com:7233 --profile work

Namespace, TLS and API key come from Temporal's own TEMPORAL_ variables and temporal.toml.";

pub fn worker() -> Command {
    Command::new("worker").about("Take a fleet's rows from Temporal, and run them here.").defer(complete_worker)
}

fn complete_worker(command: Command) -> Command {
    let flag = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help)
    };
    let flags = [
        temporal(),
        allow_failover(),
        flag("slots", "N", "How many rows it runs at once, each in its own tab")
            .value_parser(value_parser!(u8).range(1..=48))
            .default_value("4"),
        flag("name", "NAME", "What results and Temporal call it. Default: PID@HOSTNAME").value_parser(name),
        flag("metrics-port", "PORT", "Serve /metrics and /healthz on this loopback port; 0 picks a free one")
            .value_parser(value_parser!(u16)),
        flag("drain-timeout", "SECONDS", "After SIGTERM, let running rows go on for so long, then hand them back")
            .value_parser(value_parser!(u32).range(..=3600))
            .default_value("60"),
    ];
    with_settings(command.args(flags).after_help(EXAMPLES))
}

/// Adds those that the command has, if any.
pub fn with_own(command: Command) -> Command {
    let flags = match command.get_name() {
        "run" => vec![
            switch("fleet", "Run the rows on the fleet's workers. The same command attaches again").requires("each"),
            temporal().requires("fleet"),
            allow_failover().requires("fleet"),
            switch("detach", "Hand the rows over, and do not wait for them").requires("fleet"),
            Arg::new("worker-timeout")
                .long("worker-timeout")
                .value_name("SECONDS")
                .value_parser(value_parser!(u64).range(3..=3600))
                .default_value("20")
                .requires("fleet")
                .help("A worker that is silent for so long loses its rows"),
        ],
        "runs" => {
            vec![switch("fleet", "List the fleet's batches. An id that starts with fleet/ needs no flag"), temporal()]
        }
        "settle" => vec![temporal()],
        _ => Vec::new(),
    };
    command.args(flags.into_iter().map(|flag| flag.help_heading("Fleet")))
}

fn temporal() -> Arg {
    let help = "The Temporal server. Default: TEMPORAL_ADDRESS, temporal.toml, or localhost:7233";
    Arg::new("temporal").long("temporal").value_name("ADDRESS").help(help)
}

fn allow_failover() -> Arg {
    switch("allow-failover", "Use a global namespace, although its failover can let a row be sent twice")
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_plain =
        (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c));
    is_plain.then(|| text.to_owned()).ok_or("give 1 to 64 letters, digits or any of - _ . @")
}
