//! The commands and flags. Those of tools and settings derive from their tables.

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::config::Entry;
use crate::config::table::{SETTINGS, Setting, Shape};
use crate::wire::VERSION;

pub fn command() -> Command {
    let host = Command::new("host")
        .about("Look at or stop the daemon that owns the browsers.")
        .subcommand_required(true)
        .subcommand(Command::new("status").about("Say whether a host is running. Starts nothing."))
        .subcommand(Command::new("stop").about("Close the browsers, and return once the host has exited."))
        .subcommand(Command::new("serve").hide(true))
        .subcommand(Command::new("detach").hide(true));
    Command::new("surefoot")
        .bin_name("surefoot")
        .version(VERSION)
        .about("A browser host for AI agents: an MCP server and a command line that drive Chromium.")
        .max_term_width(120)
        .args_override_self(true)
        .arg(Arg::new("json").long("json").global(true).action(ArgAction::SetTrue).help("Print one JSON object"))
        .arg(port().hide(true))
        .args(SETTINGS.iter().map(flag))
        //TOOLS
        .subcommand(
            Command::new("mcp")
                .about("Serve MCP over stdio, or over HTTP with --port.")
                .arg(port())
                .args(SETTINGS.iter().map(flag)),
        )
        .subcommand(host.defer(with_settings))
}

fn port() -> Arg {
    let help = "Serve Streamable HTTP on this loopback port; 0 picks a free one";
    Arg::new("port").long("port").value_name("PORT").value_parser(value_parser!(u16)).help(help)
}

/// Accepts the settings after the command's name too. An argument of its own keeps a name that both have.
pub fn with_settings(command: Command) -> Command {
    let is_free = |setting: &&Setting| command.get_arguments().all(|own| own.get_long() != Some(setting.name));
    let flags: Vec<Arg> = SETTINGS.iter().filter(is_free).map(|setting| flag(setting).hide(true)).collect();
    command.args(flags)
}

fn id(setting: &Setting) -> String {
    format!("setting {}", setting.name)
}

fn flag(setting: &Setting) -> Arg {
    let flag = Arg::new(id(setting)).long(setting.name).help(setting.help).help_heading("Settings");
    match setting.shape {
        Shape::Switch => flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"),
        Shape::One(value) => flag.value_name(value),
        Shape::Many(value, _) => flag.value_name(value).action(ArgAction::Append).allow_hyphen_values(true),
    }
}

/// The settings that were given as flags, before or after the command's name.
pub fn settings(matches: &ArgMatches) -> Vec<Entry> {
    let entry = |setting: &'static Setting| {
        let levels = std::iter::successors(Some(matches), |level| level.subcommand().map(|(_, below)| below));
        let given = levels.filter_map(|level| level.try_get_many::<String>(&id(setting)).ok().flatten());
        let values: Vec<String> = given.flatten().cloned().collect();
        (!values.is_empty()).then(|| Entry { setting, values, origin: format!("--{}", setting.name) })
    };
    SETTINGS.iter().filter_map(entry).collect()
}
