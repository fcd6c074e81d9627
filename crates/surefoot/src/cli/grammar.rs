//! The commands and flags. Those of tools and settings derive from their tables.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use super::{surplus, tools};
use crate::config::Entry;
use crate::config::table::{SETTINGS, Setting, Shape};
use crate::wire::VERSION;

const FOOTER: &str = "\
A setting --some-name is also SUREFOOT_SOME_NAME, and some-name in .surefoot/config.toml or the home's config.toml.
SUREFOOT_HOME says where all state is kept.
Exit codes: 0 success, 1 failed, 2 usage, 3 refused, 4 uncertain, 5 not finished.

Examples:
  surefoot open example.com
  surefoot find 'more information'
  surefoot click e12
  surefoot setup claude-code";

/// A command's name ends a flag's list of values, but as a flag's first value it is that value: `--caps pdf`.
pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<ArgMatches, clap::Error> {
    let command = command();
    let mut words = words.into_iter().peekable();
    let mut leading = Vec::new();
    let is_command = |word: &OsString| command.find_subcommand(word).is_some();
    leading.extend(words.next());
    while let Some(mut word) = words.next_if(|word| !is_command(word)) {
        let name = word.to_str().and_then(|word| word.strip_prefix("--"));
        let setting = SETTINGS.with_foreign().find(|setting| Some(setting.name) == name);
        if setting.is_some_and(|setting| !matches!(setting.shape, Shape::Switch))
            && let Some(value) = words.next_if(is_command)
        {
            word.push("=");
            word.push(value);
        }
        leading.push(word);
    }
    leading.extend(words);
    command.try_get_matches_from(&leading).map_err(|error| surplus::with_tips(error, self::command(), &leading))
}

pub fn command() -> Command {
    let host = Command::new("host")
        .about("Look at or stop the daemon that owns the browsers.")
        .subcommand_required(true)
        .subcommand(Command::new("status").about("Say whether a host is running. Starts nothing.").defer(with_settings))
        .subcommand(
            Command::new("stop").about("Close the browsers, and return once the host has exited.").defer(with_settings),
        )
        .subcommand(Command::new("serve").hide(true))
        .subcommand(Command::new("detach").hide(true));
    let call = Command::new("call")
        .about("Call any tool by its MCP name.")
        .arg(Arg::new("tool").value_name("TOOL").required(true).help("Such as browser_click"))
        .arg(Arg::new("arguments").value_name("JSON").value_parser(tools::json).help("An object; - reads stdin"))
        .after_help("Example:\n  surefoot call browser_click '{\"target\":\"e12\"}'");
    let doctor = Command::new("doctor").about("Check the home, host, config and browser, and say how to fix them.");
    let completions = Command::new("completions")
        .about("Print a shell's completion script.")
        .arg(Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell)))
        .after_help("Example:\n  source <(surefoot completions bash)");
    let reference = Command::new("reference")
        .hide(true)
        .arg(Arg::new("folder").default_value("docs").value_parser(value_parser!(PathBuf)));
    Command::new("surefoot")
        .bin_name("surefoot")
        .version(VERSION)
        .about("A browser host for AI agents: an MCP server and a command line that drive Chromium.")
        .max_term_width(120)
        .args_override_self(true)
        .arg(switch("json", "Print one JSON object").global(true))
        .arg(port().hide(true))
        .args(server_flags())
        .subcommand_precedence_over_arg(true)
        .after_help(FOOTER)
        .subcommands(tools::commands())
        .subcommand(super::sites::command())
        .subcommands([super::profile::command(), super::secret::command()])
        .subcommand(super::programs::command())
        .subcommand(super::run::command())
        .subcommand(super::test::command())
        .subcommands(super::person::commands())
        .subcommand(super::fleet::flags::worker())
        .subcommand(call.defer(with_settings))
        .subcommand(
            Command::new("mcp")
                .about("Serve MCP over stdio, or over HTTP with --port.")
                .arg(port())
                .args(server_flags()),
        )
        .subcommand(
            Command::new("install-browser").hide(true).arg(Arg::new("any").num_args(0..).allow_hyphen_values(true)),
        )
        .subcommand(super::demo::command())
        .subcommands([super::setup::command(), super::extension::command()])
        .subcommands([host, doctor.defer(with_settings), completions, reference])
}

/// Playwright MCP's own flags are taken too, and several values may follow those that it allows that for.
fn server_flags() -> impl Iterator<Item = Arg> {
    const VARIADIC: &[&str] =
        &["allowed-hosts", "cdp-header", "grant-permissions", "init-page", "init-script", "remote-header"];
    SETTINGS.with_foreign().map(|setting| {
        let flag = flag(setting).hide(setting.help.is_empty());
        if VARIADIC.contains(&setting.name) { flag.num_args(1..).allow_hyphen_values(false) } else { flag }
    })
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

/// A flag that takes no value.
pub fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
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
    SETTINGS.with_foreign().filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_be_named_like_a_command() {
        let line = "surefoot --caps pdf --evaluate read --headless --init-script a.js b.js read --profile demo";
        let matches = parse(line.split(' ').map(Into::into)).unwrap();
        assert_eq!(matches.subcommand_name(), Some("read"));
        let mut given: Vec<String> =
            settings(&matches).iter().map(|entry| format!("{} {}", entry.origin, entry.values.join(","))).collect();
        given.sort();
        assert_eq!(
            given,
            ["--caps pdf", "--evaluate read", "--headless true", "--init-script a.js,b.js", "--profile demo"]
        );
    }
}
