//! `surefoot sites`: searches, fills and empties the host's memory of sites with tools.

use std::time::Duration;

use anyhow::Result;
use clap::{Arg, ArgMatches, Command, value_parser};
use serde::Serialize;
use serde_json::{Map, Value, json};
use surefoot_core::crawl::Frontier;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::Code;
use surefoot_core::lint::counted;
use surefoot_core::receipt::{Outcome, Receipt};

use super::call::{self, Shell};
use super::grammar::{switch, with_settings};
use super::output::{Exit, note};
use crate::link::Link;
use crate::platform;

/// A site that asks for more between pages is left after the first.
const MAX_DELAY_SECONDS: f64 = 120.0;
/// A site that fails this often in a row is in trouble, or wants us gone.
const MAX_FAILURES_IN_A_ROW: usize = 5;
const EXAMPLES: &str = "Examples:
  surefoot sites
  surefoot sites book a flight
  surefoot sites scan shop.example.com --max-pages 50
  surefoot sites forget shop.example.com";

pub fn command() -> Command {
    Command::new("sites").about("Search the tools that sites were seen to offer.").defer(complete)
}

fn complete(command: Command) -> Command {
    let number = |name: &'static str, default: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name("N").default_value(default).help(help)
    };
    let scan = Command::new("scan").about("Crawl sites, logged out, and remember their tools. It calls none.").args([
        Arg::new("urls").value_name("URL").required(true).num_args(1..).help("Where to start on each site"),
        number("max-pages", "25", "Pages for each URL").value_parser(value_parser!(u32).range(1..=10_000)),
        number("max-depth", "2", "Links to follow from the start").value_parser(value_parser!(u32).range(..=100)),
        number("delay", "1", "Seconds between pages, unless robots.txt asks for more")
            .value_name("SECONDS")
            .value_parser(|text: &str| seconds(text, MAX_DELAY_SECONDS)),
        number("wait", "0", "Seconds to wait on each page for late tools")
            .value_name("SECONDS")
            .value_parser(|text: &str| seconds(text, 20.0)),
    ]);
    let forget = Command::new("forget").about("Forget a site's tools, or with --all every site's.").args([
        Arg::new("url").value_name("URL").required_unless_present("all").help("Any address of the site"),
        switch("all", "Forget every site").conflicts_with("url"),
    ]);
    let help = "What the tool should do, or part of a site's name. Without it, every site is listed";
    let command = command
        .arg(Arg::new("query").value_name("QUERY").num_args(1..).help(help))
        .disable_help_subcommand(true)
        .subcommands([scan.defer(with_settings), forget.defer(with_settings)])
        .after_help(EXAMPLES);
    with_settings(command)
}

fn seconds(text: &str, most: f64) -> Result<f64, String> {
    text.parse().ok().filter(|seconds| (0.0..=most).contains(seconds)).ok_or(format!("give seconds from 0 to {most}"))
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit> {
    let (tool, arguments) = match matches.subcommand() {
        Some(("scan", own)) => return scan(shell, own).await,
        Some((_, own)) => ("site_forget", json!({ "url": own.get_one::<String>("url"), "all": own.get_flag("all") })),
        None => ("site_search", json!({ "query": words(matches, "query").join(" ") })),
    };
    call::run(shell, tool, object(arguments)).await
}

fn words(matches: &ArgMatches, name: &str) -> Vec<String> {
    matches.get_many(name).into_iter().flatten().cloned().collect()
}

fn object(value: Value) -> Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}

struct Scan<'a> {
    link: &'a Link,
    matches: &'a ArgMatches,
    pages: Vec<Visited>,
    /// How the first site that could not be scanned at all ended.
    failure: Option<Receipt>,
}

/// These names are public.
#[derive(Serialize)]
struct Visited {
    url: String,
    tools: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Code>,
    summary: String,
}

async fn scan(shell: Shell, matches: &ArgMatches) -> Result<Exit> {
    let interruption = platform::interruption()?;
    // Without a name, so that the host throws the scan's browser away when this command ends.
    let link = Link::new(shell.home, shell.config.hello(None));
    let mut scan = Scan { link: &link, matches, pages: Vec::new(), failure: None };
    let is_whole = tokio::select! {
        () = scan.all() => true,
        () = interruption => false,
    };
    link.close().await;

    let found: Vec<&Visited> = scan.pages.iter().filter(|page| !page.tools.is_empty()).collect();
    let read = scan.pages.iter().filter(|page| page.code.is_none()).count();
    let mut summary = format!("scanned {}, {} with tools", counted(read, "page"), found.len());
    let (outcome, code) = match scan.failure {
        _ if !is_whole => (Outcome::Failed, Some(Code::Cancelled)),
        Some(failure) => {
            summary += &format!("; {}", failure.summary);
            (failure.outcome, failure.code)
        }
        None => (Outcome::Verified, None),
    };
    summary += if is_whole { "" } else { "; then it was interrupted, and those are kept" };
    let mut receipt = Receipt { code, ..Receipt::new("site_scan", outcome, summary) };
    let lines = found.iter().map(|page| format!("\n- {}", page.summary));
    let text = receipt.headline() + &lines.collect::<String>();
    receipt.evidence.values.insert("pages".into(), json!(scan.pages));
    let mut json = json!(receipt);
    json["text"] = text.as_str().into();
    shell.output.print(&text, &json)?;
    Ok(Exit::of(&receipt))
}

impl Scan<'_> {
    async fn all(&mut self) {
        let mut pause = 0.0;
        for start in words(self.matches, "urls") {
            self.site(&start, &mut pause).await;
        }
    }

    fn number<T: Copy + Default + Send + Sync + 'static>(&self, name: &str) -> T {
        self.matches.get_one(name).copied().unwrap_or_default()
    }

    /// `pause` carries over, since the next start may be on the same site.
    async fn site(&mut self, start: &str, pause: &mut f64) {
        let mut frontier = Frontier::new(start, self.number("max-depth"));
        let max_pages = self.number::<u32>("max-pages");
        let mut failures = 0;
        for count in 1..=max_pages {
            let Some((url, depth)) = frontier.pop() else { return };
            tokio::time::sleep(Duration::from_secs_f64(*pause)).await;
            let arguments = object(json!({ "url": url, "wait": self.number::<f64>("wait") }));
            let mut receipt = self.link.call("site_scan", arguments).1.await.receipt;
            let links = receipt.evidence.links.take().unwrap_or_default();
            let tools = receipt.evidence.tools.iter().flatten().map(|tool| tool.name().to_owned()).collect();
            let url = receipt.url.clone().unwrap_or(url);
            let asked = receipt.evidence.crawl_delay.unwrap_or_default();
            *pause = asked.clamp(self.number("delay"), MAX_DELAY_SECONDS);
            frontier.visited(&url, depth, links);
            failures = if receipt.outcome.is_error() { failures + 1 } else { 0 };
            if failures > 0 {
                receipt.summary =
                    format!("skipped {}: {}", Encoder::default().inline(&clip(&url, 500)), receipt.summary);
            }
            note(&format!("[{count}/{max_pages}] {}", receipt.summary));
            self.pages.push(Visited { url, tools, code: receipt.code, summary: receipt.summary.clone() });
            if (failures > 0 && depth == 0) || failures == MAX_FAILURES_IN_A_ROW {
                self.failure.get_or_insert(receipt);
                return;
            }
            if asked > MAX_DELAY_SECONDS {
                *pause = self.number("delay");
                return note(&format!(
                    "Its robots.txt asks for over {MAX_DELAY_SECONDS} s between pages, so no more follow."
                ));
            }
        }
        if frontier.waiting() > 0 {
            note(&format!("Stopped at --max-pages, with {} still to visit.", counted(frontier.waiting(), "page")));
        }
    }
}
