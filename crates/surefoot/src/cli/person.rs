//! What only a person does: `console`, `teach`, `approve` and `settle`.

use clap::{Arg, ArgMatches, Command};
use serde_json::json;
use surefoot_core::admin::AdminCommand;
use surefoot_core::approval::Decision;
use surefoot_core::error::Code;
use surefoot_core::receipt::ConsoleLinks;

use super::call::Shell;
use super::grammar::{switch, with_settings};
use super::output::{Exit, Failure, note};
use super::{fleet, programs, run};
use crate::link::Link;

pub fn commands() -> [Command; 4] {
    let console = Command::new("console")
        .about("Open the page on which you watch, approve and take over. With --json, only print its url.");
    let teach = Command::new("teach")
        .about("Do a job once yourself, and have it saved as a program. With --json, only print the console's url.")
        .after_help("Example:\n  surefoot teach send-reminder https://mail.example.com")
        .args([
            Arg::new("name").value_name("NAME").required(true).help("What the program is to be called"),
            Arg::new("url").value_name("URL").required(true).help("The page on which the job starts"),
        ]);
    let revoke = Arg::new("revoke").long("revoke").value_name("NAME").conflicts_with("id");
    let approve =
        Command::new("approve").about("Approve what waits for you. Without an id, show all that does.").args([
            Arg::new("id").value_name("ID").help("A question such as q3, or the run that asks it, such as r7"),
            switch("deny", "Refuse it instead. A run stops").requires("id"),
            switch("always", "Also allow its operation from now on, in every project")
                .requires("id")
                .conflicts_with("deny"),
            revoke.help("Ask again about an operation that was allowed with --always"),
        ]);
    let settle = Command::new("settle").about("Say what you found on the site for work that is uncertain.").args([
        Arg::new("id").value_name("ID").required(true).help("A run such as r7, or a receipt such as a41"),
        Arg::new("finding")
            .value_name("FINDING")
            .required(true)
            .value_parser(["done", "not-done"])
            .help("done: its work is there. not-done: it is not, so it may be sent again"),
    ]);
    [console, teach, approve, fleet::flags::with_own(settle)].map(|command| command.defer(with_settings))
}

pub async fn console(shell: Shell) -> Result<Exit, Failure> {
    open_console(&shell, shell.link(), None).await
}

pub async fn teach(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let word = |name: &str| matches.get_one::<String>(name).cloned().unwrap_or_default();
    let reply = link.admin(AdminCommand::Teach { name: word("name"), url: word("url") }).await;
    let Some(tab) = reply.receipt.tab.clone() else { return Ok(programs::print(&link, reply, shell.output).await?) };
    if !shell.output.is_json {
        note(&format!(
            "{} What you click and type there is kept, except for passwords.\n\
             Do the job once, in its window or in the console's picture. Then press \"I am done\" in the console.",
            reply.body()
        ));
    }
    open_console(&shell, link, Some(&tab)).await
}

/// With a tab, it opens on that tab's live picture.
async fn open_console(shell: &Shell, link: Link, tab: Option<&str>) -> Result<Exit, Failure> {
    let reply = link.open_console().await;
    let Some(ConsoleLinks { url, ticket_url }) = reply.receipt.evidence.console.clone() else {
        return Ok(programs::print(&link, reply, shell.output).await?);
    };
    link.close().await;
    let [url, ticket_url] =
        [url, ticket_url].map(|url| tab.map_or_else(|| url.clone(), |tab| format!("{url}&tab={tab}")));
    shell.output.print(&url, &json!({ "url": url }))?;
    if !shell.output.is_json {
        note(match has_desktop() && open::that_detached(ticket_url).is_ok() {
            true => "Opening it in your browser. Whoever has this address can approve for you.",
            false => "Open that address in your browser. Whoever has it can approve for you.",
        });
    }
    Ok(Exit::Success)
}

/// Without one, the system would start a text browser in this terminal.
pub fn has_desktop() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub async fn approve(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let reply = match matches.get_one::<String>("id").cloned() {
        None if let Some(operation) = matches.get_one::<String>("revoke").cloned() => {
            link.admin(AdminCommand::Revoke { operation }).await
        }
        None => link.admin(AdminCommand::Questions).await,
        Some(id) => {
            let decision = match (matches.get_flag("deny"), matches.get_flag("always")) {
                (true, _) => Decision::Deny,
                (false, true) => Decision::Always,
                (false, false) => Decision::Once,
            };
            run::follow(&link, link.send_admin(AdminCommand::Approve { id, decision }), None).await?
        }
    };
    let is_denied = reply.receipt.code == Some(Code::Denied);
    let exit = programs::print(&link, reply, shell.output).await?;
    Ok(if is_denied { Exit::Success } else { exit })
}

pub async fn settle(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let word = |name: &str| matches.get_one::<String>(name).cloned().unwrap_or_default();
    let reply = link.admin(AdminCommand::Settle { id: word("id"), is_done: word("finding") == "done" }).await;
    Ok(programs::print(&link, reply, shell.output).await?)
}
