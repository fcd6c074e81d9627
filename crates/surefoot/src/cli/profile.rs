//! `surefoot profile`: signing in by hand, and moving logins in and out.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Value, json};
use surefoot_core::admin::{AdminCommand, ProfileCommand};
use surefoot_core::error::Code;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::storage_state::web_origin;
use surefoot_host::Reply;

use super::call::Shell;
use super::grammar::{switch, with_settings};
use super::output::{Exit, Failure, Output, note};
use super::required;
use crate::link::Link;
use crate::platform;

const LOGIN_WAIT: Duration = Duration::from_secs(3600);
const POLL_INTERVAL: Duration = Duration::from_millis(300);
const NO_DISPLAY: &str = "there is no display to open a window on. Sign in on a machine that has one, and bring the login here with `surefoot profile export` and `import`.";

const EXAMPLES: &str = "Examples:
  surefoot profile login work https://mail.example.com
  surefoot mcp --profile work
  surefoot profile export work state.json";

pub fn command() -> Command {
    Command::new("profile").about("Sign in by hand, and manage sets of logins.").defer(complete)
}

fn complete(command: Command) -> Command {
    let name = || Arg::new("name").value_name("NAME").required(true).help("The profile; default is the project's own");
    let file = || {
        let help = "A storage-state file, as Playwright has them";
        Arg::new("file").value_name("FILE").required(true).value_parser(value_parser!(PathBuf)).help(help)
    };
    let force = || switch("force", "Close other clients' tabs in it");
    let url = Arg::new("url").value_name("URL").required(true).help("Where to sign in");
    let origin = Arg::new("origin").long("origin").value_name("ORIGIN").action(ArgAction::Append);
    let origin = origin.value_parser(|text: &str| web_origin(text).ok_or("give one such as https://example.com"));
    let commands = [
        Command::new("login").about("Open a window for you to sign in. The profile keeps the login.").args([
            name(),
            url,
            force(),
        ]),
        Command::new("list").about("List the profiles that this project can use."),
        Command::new("import").about("Add a file's cookies and local storage to a profile.").args([name(), file()]),
        Command::new("export").about("Write a profile's cookies and local storage to a private file.").args([
            name(),
            file(),
            origin.help("Also read this origin's local storage; may be repeated"),
        ]),
        Command::new("remove").about("Delete a profile, with its logins.").args([name(), force()]),
    ];
    command
        .subcommand_required(true)
        .subcommands(commands.map(|command| command.defer(with_settings)))
        .after_help(EXAMPLES)
}

pub async fn run(mut shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let Some((verb, own)) = matches.subcommand().filter(|(verb, _)| *verb != "list") else { return Ok(list(&shell)?) };
    let name: String = required(own, "name")?;
    if name == "isolated" {
        return Err(Failure::Usage("the name isolated is kept for the throwaway profile. Choose another name.".into()));
    }
    let settings = &mut shell.config.settings;
    settings.profile = Some(name.clone());
    settings.isolated = false;
    settings.headless = Some(false);
    let file = || Ok::<_, Failure>(std::path::absolute(required::<PathBuf>(own, "file")?)?);
    let link = Link::new(shell.home.clone(), shell.config.hello(None));
    let reply = match verb {
        "login" => login(&link, &name, &required::<String>(own, "url")?, own.get_flag("force")).await?,
        "import" => admin(&link, ProfileCommand::Import { file: file()? }).await,
        "export" => {
            let origins = own.get_many("origin").into_iter().flatten().cloned().collect();
            admin(&link, ProfileCommand::Export { file: file()?, origins }).await
        }
        _ => admin(&link, ProfileCommand::Remove { force: own.get_flag("force") }).await,
    };
    link.close().await;
    Ok(print(shell.output, reply)?)
}

async fn admin(link: &Link, command: ProfileCommand) -> Reply {
    link.admin(AdminCommand::Profile(command)).await
}

fn print(output: Output, reply: Reply) -> Result<Exit> {
    let text = &if reply.receipt.outcome.is_error() { reply.receipt.summary.clone() } else { reply.body() };
    let receipt = reply.receipt;
    let mut json = serde_json::to_value(&receipt)?;
    json["text"] = text.as_str().into();
    if receipt.outcome.is_error() && !output.is_json {
        note(&format!("error: {text}"));
    } else {
        output.print(text, &json)?;
    }
    Ok(Exit::of(&receipt))
}

fn list(shell: &Shell) -> Result<Exit> {
    let profiles = surefoot_host::list_profiles(shell.home.path(), &shell.config.settings);
    let mut lines: Vec<String> =
        profiles.iter().map(|(name, folder)| format!("{name}: {}", folder.display())).collect();
    if lines.is_empty() {
        lines.push("There are no profiles yet. `surefoot profile login NAME URL` makes one.".into());
    }
    let fields = |(name, folder): &(String, PathBuf)| json!({ "name": name, "folder": folder.to_string_lossy() });
    shell.output.print(&lines.join("\n"), &json!({ "profiles": profiles.iter().map(fields).collect::<Vec<_>>() }))?;
    Ok(Exit::Success)
}

async fn login(link: &Link, name: &str, url: &str, force: bool) -> Result<Reply> {
    let interruption = platform::interruption()?;
    let inspect =
        async || admin(link, ProfileCommand::Inspect).await.receipt.evidence.profile_state.unwrap_or_default();
    let tabs =
        async |arguments: Value| link.call("browser_tabs", arguments.as_object().cloned().unwrap_or_default()).1.await;
    // One browser has the profile at a time, and a headless one has no window to show.
    if inspect().await.headless == Some(true) {
        let closed = admin(link, ProfileCommand::Close { force }).await;
        if closed.receipt.outcome.is_error() {
            return Ok(closed);
        }
    }

    let mut opened = tabs(json!({ "action": "new", "url": url })).await;
    // A sign-in page may well come with a 401, or be slow.
    let is_usable = matches!(opened.receipt.code, None | Some(Code::HttpError | Code::Timeout));
    let tab = opened.receipt.tab.clone();
    if is_usable {
        admin(link, ProfileCommand::Raise { tab: tab.clone().unwrap_or_default() }).await;
        note("Sign in in the window that has opened. Then close it, or press Enter here.");
        let closed = async {
            while inspect().await.tabs.into_iter().any(|open| Some(open) == tab) {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            _ = tokio::time::timeout(LOGIN_WAIT, closed) => {}
            Ok(()) = next_line() => {}
            () = interruption => {}
        }
    }
    // Closing the browser puts the login on disk, and lets the next client start it headless.
    if admin(link, ProfileCommand::Close { force: false }).await.receipt.outcome.is_error() && tab.is_some() {
        tabs(json!({ "action": "close", "tab": tab })).await;
    }
    if !is_usable {
        if opened.receipt.code == Some(Code::NoBrowser) && !super::person::has_desktop() {
            opened.receipt.summary = NO_DISPLAY.into();
        }
        return Ok(opened);
    }
    let summary = format!("Profile {name} keeps what you signed in to. Use it with --profile {name}.");
    let receipt = Receipt { profile: Some(name.into()), ..Receipt::new("profile", Outcome::Delivered, &summary) };
    Ok(Reply::new(receipt, vec![summary]))
}

/// Fails at the end of the input. It has a thread of its own, since a read cannot be cancelled.
fn next_line() -> tokio::sync::oneshot::Receiver<()> {
    let (sender, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| matches!(std::io::stdin().read_line(&mut String::new()), Ok(1..)).then(|| sender.send(())));
    line
}
