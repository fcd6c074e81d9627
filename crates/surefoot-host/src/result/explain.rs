//! Puts errors into words: the cause, and the next move.

use surefoot_browser::{
    Candidate, Concealment, Disconnect, Error, NetError, Problem, ProtocolError, ProtocolErrorKind, RefDescription,
};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};

pub fn invalid(message: impl Into<String>) -> ToolError {
    ToolError::refused(Code::InvalidArguments, message)
}

/// As a refusal. The broker changes the outcome if input had already been sent.
pub fn browser_error(error: &Error, encoder: &Encoder) -> ToolError {
    let (code, message): (Code, String) = match error {
        Error::Problem(problem) => return of_problem(problem, encoder),
        Error::BrowserGone => (Code::Crashed, "the browser died, with all its tabs. browser_navigate starts it again.".into()),
        Error::Closed => (Code::NoTab, "the tab has closed. browser_tabs lists the others.".into()),
        Error::Disconnected(cause) => (Code::Disconnected, disconnect(*cause).into()),
        Error::Crashed => (Code::Crashed, "the tab crashed, and what was typed in it is lost. Reload it, or navigate.".into()),
        Error::Dialog => (Code::DialogOpen, "a dialog is open. Answer it with browser_handle_dialog first.".into()),
        Error::Replaced => (Code::Stale, "that ref is from a page that has been replaced. Use a ref of the present page.".into()),
        Error::Unresponsive => {
            (Code::Unresponsive, "the page does not answer: it is still loading, or its script is stuck. Try again, or navigate or close the tab.".into())
        }
        Error::SideEffect(call) => {
            let at = call.as_ref().map_or("an assignment or a call".into(), |call| encoder.inline(&clip(call, 60)));
            (Code::SideEffect, format!("the script was stopped at {at}, which may have a side effect. Read with browser_read, and act with browser_click or browser_type."))
        }
        Error::Threw(message) => (Code::ScriptError, format!("the script threw {}.", encoder.quote(&clip(&encoder.redact(message), 500)))),
        Error::Protocol(ProtocolError { kind: ProtocolErrorKind::RefusedByExtension, message, .. }) => {
            (Code::NotAllowed, encoder.inline(&clip(message, 400)))
        }
        Error::Protocol(ProtocolError { method, message, .. }) => {
            (Code::BrowserError, format!("the browser refused {method}: {}. Look at the page and try again.", encoder.quote(&clip(message, 300))))
        }
    };
    ToolError::refused(code, message)
}

pub fn disconnect(cause: Disconnect) -> &'static str {
    match cause {
        Disconnect::Cancelled => "the user has disconnected the extension. Ask them before you go on.",
        Disconnect::Unshared => "the user has stopped sharing the tab, or disconnected. Ask them before you go on.",
        Disconnect::ForbiddenPage => "the tab went to a page that the browser keeps extensions out of. Open a new tab.",
        Disconnect::OtherExtension => {
            "the browser took the extension out of the tab, as it does when another extension such as a password \
             manager puts a frame in the page. Ask the user to close that frame, then select the tab with browser_tabs."
        }
        Disconnect::Lost => {
            "the connection to the extension ended: it restarted, or the browser closed. browser_tabs lists the tabs \
             that are left."
        }
    }
}

/// `- button "Delete" [ref=e4] in "Draft A"`
pub fn candidate_line(candidate: &Candidate, encoder: &Encoder) -> String {
    format!("- {}", candidate_label(candidate, encoder))
}

fn candidate_label(candidate: &Candidate, encoder: &Encoder) -> String {
    format!("{}{}", candidate.line.label(encoder), within(candidate.record.as_deref(), encoder))
}

fn within(record: Option<&str>, encoder: &Encoder) -> String {
    record
        .filter(|record| !record.is_empty())
        .map(|record| format!(" in {}", encoder.quote(&clip(&encoder.redact(record), 100))))
        .unwrap_or_default()
}

fn of_problem(problem: &Problem, encoder: &Encoder) -> ToolError {
    let (line, code, predicate): (_, _, String) = match problem {
        Problem::Unknown => {
            let message = "no element has that ref. Take one from a reply, or from browser_snapshot.";
            return ToolError::refused(Code::NotFound, message);
        }
        Problem::Stale { was, now } => return stale(was.as_ref(), now.as_ref(), encoder),
        Problem::Hidden { line, why: Some(why) } => {
            (line, Code::Hidden, format!("is hidden, {}", concealed(why, encoder)))
        }
        Problem::Hidden { line, why: None } => {
            (line, Code::Hidden, "is not shown. Open the menu or section that holds it first.".into())
        }
        Problem::OutOfReach { line, why } => {
            let why = why.as_ref().map(|why| format!(", as {}", cause(why, encoder))).unwrap_or_default();
            let advice = "Try the control around it, or the keyboard";
            (line, Code::Hidden, format!("cannot be reached by the mouse{why}. {advice}."))
        }
        Problem::Disabled { line } => {
            (line, Code::Disabled, "is disabled. Something else on the page has to be done first.".into())
        }
        Problem::ReadOnly { line } => (line, Code::ReadOnly, "is read-only. If it has a picker, click it.".into()),
        Problem::Moving { line } => (line, Code::Unstable, "keeps moving. Try again when the page is still.".into()),
        Problem::NoFocus { line } => (
            line,
            Code::WrongControl,
            "does not keep the focus. Click it, and type into the field that appears.".into(),
        ),
        Problem::Covered { line, cover, closer } => {
            let advice = match closer {
                Some(closer) => format!("Answer that first, or close it with {}", closer.label(encoder)),
                None => "Close or answer that first".into(),
            };
            (line, Code::Covered, format!("is covered by {}. {advice}.", cover.label(encoder)))
        }
        Problem::Unfit { line, reason } => (line, Code::WrongControl, format!("{reason}.")),
        Problem::NoOption { line, wanted, options, partial } => {
            let listed = options.iter().map(|option| encoder.quote(option)).collect::<Vec<_>>().join(", ");
            let wanted = encoder.quote(&clip(wanted, 100));
            let predicate = match (listed.is_empty(), partial) {
                (true, _) => format!("showed no options, so {wanted} was not chosen."),
                (false, true) => format!(
                    "did not show {wanted}, but may have more than it showed: {listed}. For a nested option, give each level."
                ),
                (false, false) => format!("has no option {wanted}. It has {listed}."),
            };
            (line, Code::NoOption, predicate)
        }
    };
    ToolError::refused(code, predicate).about(&line.label(encoder))
}

/// It follows "is hidden,", and ends with the next move.
pub fn concealed(why: &Concealment, encoder: &Encoder) -> String {
    let advice = match &why.opener {
        Some(opener) => format!("Open it with {} first", opener.label(encoder)),
        None => "Open the menu or section that holds it first, or see browser_inspect".into(),
    };
    format!("as {}. {advice}.", cause(why, encoder))
}

fn cause(Concealment { cause, ancestor, .. }: &Concealment, encoder: &Encoder) -> String {
    match ancestor {
        Some(ancestor) => format!("{} around it {cause}", encoder.inline(&clip(&encoder.redact(ancestor), 80))),
        None => format!("it {cause}"),
    }
}

fn stale(was: Option<&RefDescription>, now: Option<&Candidate>, encoder: &Encoder) -> ToolError {
    let was = was.map_or("the element".into(), |RefDescription { role, name, record }| {
        format!("{role} {}{}", encoder.quote(name), within(record.as_deref(), encoder))
    });
    let message = match now {
        Some(now) => {
            format!("what was {was} is now {}. Use the new ref only if you mean that.", candidate_label(now, encoder))
        }
        None => format!("{was} has left the page. Choose from what is there now."),
    };
    ToolError::refused(Code::Stale, message)
}

pub fn load_error(error: &NetError) -> String {
    let advice = match error {
        NetError::ConnectionRefused => {
            "nothing listens at that address. Check the port, and that the server is running"
        }
        NetError::NameNotResolved => "that host name is unknown. Check its spelling",
        NetError::UnsafePort => "browsers do not open that port. Serve it on another",
        NetError::CacheMiss => "that page was the answer to a form. browser_reload sends the form again",
        NetError::Aborted => "the site sent no page, so the tab stayed where it was",
        NetError::Tls(_) => "the secure connection failed. Check whether the site wants http",
        _ => "the page did not load. Check the address, or try again",
    };
    format!("{advice} ({}).", Encoder::default().inline(error.name()))
}

pub fn http_error(status: u16) -> String {
    let advice = match status {
        401 | 403 => "Sign in, or use an account that may see it",
        404 | 410 => "There is no such page: check the address, or follow a link to it",
        429 => "Wait before asking again",
        _ => "The page may say why",
    };
    format!("the site answered HTTP {status}. {advice}.")
}
