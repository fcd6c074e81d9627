//! The words for errors that are hard to provoke, one value of each variant. The files in `snapshots` have them.

use serde_json::json;
use surefoot_browser::{
    AttachError, BrowserPrompt, Candidate, Cause, Concealment, Disconnect, Error, LaunchError, NetError, Problem,
    ProtocolError, ProtocolErrorKind, RefDescription, UnfitReason,
};
use surefoot_core::encode::Encoder;
use surefoot_core::error::ToolError;
use surefoot_core::receipt::{Write, WriteState};
use surefoot_core::snapshot::Node;
use surefoot_journal::JournalError;

use super::{explain, wording};

/// An entry for each value, under its variant's name. It does not compile while a variant is missing.
macro_rules! each_variant {
    ($type:ident, $words:expr, [$($variant:ident $(($($part:expr),*))? $({$($field:ident: $value:expr),*})?),* $(,)?]) => {{
        #[allow(unreachable_patterns)]
        let _is_listed = |value: &$type| match value {
            $($type::$variant { .. })|* => (),
        };
        let words: fn($type) -> String = $words;
        let values = [$((stringify!($variant), $type::$variant $(($($part),*))? $({$($field: $value),*})?)),*];
        values.map(|(name, value)| format!("> {}::{name}\n{}", stringify!($type), words(value))).join("\n\n")
    }};
}

fn compare(name: &str, tables: &[String]) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, tables.join("\n\n"));
    });
}

fn shown(error: &ToolError) -> String {
    format!("[{}]\n{}: {}", error.code.as_str(), error.outcome, error.message)
}

fn explained(error: impl Into<Error>) -> String {
    shown(&explain::browser_error(&error.into(), &Encoder::default()))
}

fn node(role: &str, name: &str) -> Node {
    serde_json::from_value(json!({ "role": role, "name": name, "id": 5 })).unwrap()
}

fn protocol(kind: ProtocolErrorKind, message: &str) -> ProtocolError {
    ProtocolError { kind, method: "Page.navigate", message: message.into() }
}

fn concealment(cause: Cause, opener: Option<Node>) -> Option<Box<Concealment>> {
    Some(Box::new(Concealment { cause, ancestor: opener.as_ref().map(|_| "div.menu".into()), opener }))
}

#[test]
fn a_browser_or_a_tab_that_fails() {
    let errors = each_variant! { Error, explained, [
        BrowserGone, Closed, Disconnected(Disconnect::Lost), Crashed, Dialog, Replaced, Unresponsive,
        Problem(Box::new(Problem::Unknown)),
        SideEffect(None),
        SideEffect(Some("click()".into())),
        Threw("TypeError: order is null".into()),
        Protocol(protocol(ProtocolErrorKind::Other, "Cannot navigate to invalid URL")),
        Protocol(protocol(ProtocolErrorKind::RefusedByExtension, "surefoot's extension no longer has that tab.")),
    ] };
    let disconnects = each_variant! { Disconnect, |cause| explained(Error::Disconnected(cause)), [
        Cancelled, Unshared, ForbiddenPage, OtherExtension, Lost,
    ] };
    let prompts = each_variant! { BrowserPrompt, |prompt| format!("the page tried to {prompt}"), [
        ExternalApp, Print, Credential, Picker,
    ] };
    compare("browser", &[errors, disconnects, prompts]);
}

#[test]
fn a_control_that_cannot_be_used() {
    let (button, list) = (|| node("button", "Save"), || node("combobox", "Size"));
    let was = || Some(RefDescription { role: "button".into(), name: "Save".into(), record: Some("Draft A".into()) });
    let problems = each_variant! { Problem, explained, [
        Unknown,
        Stale { was: was(), now: None },
        Stale { was: was(), now: Some(Candidate { line: button(), record: Some("Draft B".into()) }) },
        Hidden { line: button(), why: None },
        Hidden { line: button(), why: concealment(Cause::Display, Some(node("button", "More"))) },
        Disabled { line: button() },
        ReadOnly { line: list() },
        Moving { line: button() },
        OutOfReach { line: button(), why: concealment(Cause::PointerEvents, None) },
        NoFocus { line: list() },
        Covered { line: button(), cover: Box::new(node("dialog", "Cookies")), closer: None },
        Covered { line: button(), cover: Box::new(node("dialog", "Cookies")), closer: Some(Box::new(node("button", "Close"))) },
        Unfit { line: list(), reason: UnfitReason::TakesOneValue },
        NoOption { line: list(), wanted: "Huge".into(), options: Vec::new(), partial: false },
        NoOption { line: list(), wanted: "Huge".into(), options: vec!["Small".into()], partial: false },
        NoOption { line: list(), wanted: "Huge".into(), options: vec!["Small".into()], partial: true },
    ] };
    let reasons = each_variant! { UnfitReason, |reason| explained(Problem::Unfit { line: node("textbox", "Day"), reason }), [
        Format("YYYY-MM-DD".into()), Range { min: 0.0, max: 10.0 }, NoSuchDay, NoCalendar, TakesOneValue, DisabledOption,
        AmbiguousOption,
    ] };
    let causes = each_variant! { Cause, |cause| explained(Problem::Hidden { line: node("button", "Save"), why: concealment(cause, None) }), [
        Display, HiddenAttribute, Visibility, ContentVisibility, Closed, Unslotted, Transparent, NoSize, OffScreen, Clips,
        ClipsPart, ClipsText, PointerEvents, Inert, Covers,
    ] };
    compare("controls", &[problems, reasons, causes]);
}

#[test]
fn a_request_that_fails() {
    let loads = each_variant! { NetError, |error| explain::load_error(&error), [
        Aborted, BlockedByClient, CacheMiss, ConnectionRefused, HttpErrorWithoutBody, NameNotResolved, UnsafePort,
        Tls("ERR_CERT_DATE_INVALID".into()), Other("ERR_CONNECTION_RESET".into()),
    ] };
    let statuses = [401, 404, 429, 500].map(|status| format!("> HTTP {status}\n{}", explain::http_error(status)));
    let writes = [
        (WriteState::Rejected, Some(422), None),
        (WriteState::Rejected, Some(200), Some("The title is taken")),
        (WriteState::Rejected, None, Some("The title is taken")),
        (WriteState::Unknown, Some(200), Some("Mail is down")),
        (WriteState::Unknown, Some(503), None),
        (WriteState::Pending, None, None),
    ]
    .map(|(state, status, reason)| {
        let input = format!("> a write that is {state:?}, with the status {status:?} and the reason {reason:?}");
        let (method, url, reason) = ("POST".into(), "https://a.test/posts".into(), reason.map(str::to_owned));
        let write = Write { method, url, state, status, reason, ..Write::default() };
        format!("{input}\n{}", shown(&wording::write_error(&write, "https://a.test/", None)))
    });
    compare("requests", &[loads, statuses.join("\n\n"), writes.join("\n\n")]);
}

#[test]
fn a_browser_that_cannot_be_started_or_reached() {
    // How to install one depends on the system.
    let words = |error: LaunchError| match (&error, error.to_string()) {
        (LaunchError::NotFound, text) => {
            format!("{}(COMMAND){}", text.split_once('(').unwrap().0, text.rsplit_once(')').unwrap().1)
        }
        (_, text) => text,
    };
    let launches = each_variant! { LaunchError, words, [
        NotFound,
        NoChannel("msedge".into()),
        Setting("what is wrong with the setting".into()),
        NoSuchFile("/opt/chrome".into()),
        ProfileInUse { profile: "/data/work".into(), owner: "pid 7".into() },
        EverydayFolder { folder: "/data/chrome".into(), channel: "chrome" },
        OutsideSnap("/data/work".into()),
        Io { path: "/opt/chrome".into(), source: std::io::ErrorKind::PermissionDenied.into() },
        NoSandbox,
        NoDisplay,
        Exited { executable: "/opt/chrome".into(), said: "libnss3.so is missing".into() },
    ] };
    let place = || "localhost:9222".to_owned();
    let attachments = each_variant! { AttachError, |error| error.to_string(), [
        NoPort("/data/chrome/DevToolsActivePort".into()),
        Unreachable { place: place(), cause: "connection refused".into() },
        TurnedAway { place: place(), status: 403 },
        NoBrowser(place()),
        Insecure { place: place(), cause: "unknown issuer".into() },
    ] };
    compare("starting", &[launches, attachments]);
}

#[test]
fn a_journal_that_cannot_be_used() {
    let path = || std::path::PathBuf::from("/data/journal.sqlite");
    let errors = each_variant! { JournalError, |error| error.to_string(), [
        Full { path: path() },
        ReadOnly { path: path() },
        Damaged { path: path() },
        Newer { path: path(), found: 9, known: 7 },
        Unreleased { path: path(), found: 2 },
        Busy { path: path() },
        Unavailable { path: path(), cause: "disk I/O error".into() },
        Rejected { path: path(), cause: "a constraint failed".into() },
    ] };
    compare("journal", &[errors]);
}
