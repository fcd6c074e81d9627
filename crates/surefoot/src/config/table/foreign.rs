//! Playwright MCP's flags that are no settings of ours. Each is translated, noted as having no effect, or refused with
//! what to use instead. Help does not list them; docs/reference/playwright.md does.

use super::{Given, InProject, Setting, Shape};

pub const NO_RECORDING: &str =
    "surefoot records no traces or HAR. Use the receipts, --save-session, --save-video and browser_network_requests";
pub const NO_SERVER: &str = "surefoot does not connect to a Playwright server. Use --cdp-endpoint";

const ONLY_EXTENSION: &str = "it is for Playwright's extension";

macro_rules! foreign {
    ($name:literal, $shape:expr, $apply:expr) => {
        Setting { name: $name, shape: $shape, help: "", in_project: InProject::Refused, apply: $apply }
    };
}

macro_rules! moot {
    ($name:literal, $shape:expr, $why:expr) => {
        foreign!($name, $shape, |config, _| {
            config.notes.push(format!("--{} has no effect: {}.", $name, $why));
            Ok(())
        })
    };
}

macro_rules! refused {
    ($name:literal, $shape:expr, $why:expr) => {
        foreign!($name, $shape, |_, given| refuse(given, $why))
    };
}

const VALUE: Shape = Shape::One("VALUE");

pub const FLAGS: &[Setting] = &[
    foreign!("sandbox", Shape::Switch, |config, given| given.switch().map(|on| config.settings.no_sandbox = !on)),
    foreign!("vision", Shape::Switch, |config, given| {
        config.settings.caps.extend(given.switch()?.then(|| "vision".to_owned()));
        Ok(())
    }),
    moot!("timeout-settle", VALUE, "surefoot waits for the work that an action started, and never for a fixed time"),
    moot!("codegen", VALUE, "replies hold no Playwright code"),
    moot!("output-mode", VALUE, "replies hold what changed, within a budget"),
    moot!("background", Shape::Switch, "tabs always open in the background"),
    moot!("no-tab-group", Shape::Switch, ONLY_EXTENSION),
    moot!("session-name", VALUE, ONLY_EXTENSION),
    moot!("session-color", VALUE, ONLY_EXTENSION),
    refused!("profile-dir-name", VALUE, "use --extension-profile, with the name that the profile was paired under"),
    refused!("endpoint", VALUE, NO_SERVER),
    refused!("remote-header", Shape::Many("VALUE", '\n'), NO_SERVER),
    refused!(
        "init-page",
        Shape::Many("VALUE", ','),
        "there is no Playwright page object here. Use --init-script, or contextOptions in --config"
    ),
    refused!("save-trace", Shape::Switch, NO_RECORDING),
];

/// To turn a thing off, or to give an empty list of it, asks for nothing.
pub fn refuse(given: &Given<'_>, why: &str) -> Result<(), String> {
    if given.values.is_empty() || given.switch() == Ok(false) {
        Ok(())
    } else {
        Err(format!("is not supported: {why}"))
    }
}
