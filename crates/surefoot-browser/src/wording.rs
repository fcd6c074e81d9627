//! The words for this crate's typed values. Nothing in the crate reads them back.

use std::fmt::{self, Display, Formatter};

use surefoot_core::receipt::WriteError;
use surefoot_core::suggest;

use crate::model::requests::CutOff;
use crate::{BrowserPrompt, Cause, Chord, KeyError, PageEffect, PageWork, Pending, UnfitReason};

/// These two stand in a snapshot for the content of a frame.
pub const FRAME_NOT_ANSWERING: &str = "not answering";
pub const FRAME_NOT_OPENED: &str = "not opened; browser_snapshot takes its ref";
pub const SCRIPT_RAN_TOO_LONG: &str = "it ran for over 5 s and was stopped";
pub const NO_DOWNLOAD_FOLDER: &str = "no client has used this tab";

/// It may hold the page's own words.
impl Display for Pending {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Navigation => f.write_str("a navigation"),
            Self::Page => f.write_str("the page"),
            Self::Frame => f.write_str("a frame"),
            Self::Subresources => f.write_str("the page's images and frames"),
            Self::Popup => f.write_str("the new tab"),
            Self::PopupOrDownload => f.write_str("a tab or download"),
            Self::Download => f.write_str("a download"),
            Self::UnansweredDownload => f.write_str("a download that the site has not begun yet"),
            Self::Code { url } => f.write_str(url),
            Self::Forward { to } => write!(f, "a forward to {to}"),
            Self::Write => f.write_str("a write"),
            Self::Stream { request } => write!(f, "more of the stream from {request}"),
            Self::LaterForward { to, seconds } => write!(f, "in {seconds} s, a forward to {to}"),
            Self::LaterReload { seconds } => write!(f, "in {seconds} s, a reload"),
            Self::InPage(work) => work.fmt(f),
        }
    }
}

impl Display for PageWork {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timer => "a timer",
            Self::AnimationFrame => "a frame",
            Self::Request(name) => name,
            Self::ResponseBody => "a response body",
            Self::File => "a file",
            Self::Crypto => "a key",
            Self::Database => "local storage",
            Self::ViewTransition => "a transition",
            Self::HistoryMove => "a history move",
            Self::BackgroundSync => "a background sync",
            Self::WorkerAnswer => "an answer to a message",
            Self::HeldSocketMessage => "a message",
            Self::SocketAnswer => "an answer over a WebSocket",
            Self::SocketContent => "content over a WebSocket",
            Self::ShownAsBusy => "work that the page shows as in progress",
            Self::ForwardAfter(seconds) => return write!(f, "a forward, {seconds} s after the page set its timer"),
        })
    }
}

/// It follows the name of the element that has the cause in it.
impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Display => "has display: none",
            Self::HiddenAttribute => "has the hidden attribute",
            Self::Visibility => "has visibility: hidden",
            Self::ContentVisibility => "has content-visibility: hidden",
            Self::Closed => "is closed",
            Self::Unslotted => "is in no slot of its parent's shadow root",
            Self::Transparent => "has opacity: 0",
            Self::NoSize => "has no width or no height",
            Self::OffScreen => "lies outside the page",
            Self::Clips => "clips all of it",
            Self::ClipsPart => "clips part of it",
            Self::ClipsText => "cuts its text",
            Self::PointerEvents => "has pointer-events: none",
            Self::Inert => "is inert",
            Self::Covers => "covers it",
        })
    }
}

/// It completes "the page …".
impl Display for PageEffect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Storage => "wrote to its storage",
            Self::Clipboard => "copied to the clipboard",
            Self::Player => "started or stopped a player",
            Self::Markup => "changed its markup or styles",
            Self::Scroll => "scrolled",
            Self::Focus => "moved the focus",
            Self::Canvas => "may have drawn on the canvas, which only a screenshot shows",
        })
    }
}

/// It completes "the page tried to …".
impl Display for BrowserPrompt {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ExternalApp => {
                "open an app outside the browser, which was stopped. Look for a way to go on in the browser"
            }
            Self::Print => "print, which was skipped. browser_pdf_save saves the page",
            Self::Credential => {
                "ask for a passkey or a saved sign-in, which was declined. Sign in another way, or use ask_person"
            }
            Self::Picker => {
                "open one of the browser's own pickers, which was declined. ask_person lets a person do that"
            }
        })
    }
}

/// It follows the control's name.
impl Display for UnfitReason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format(format) => write!(f, "takes {format}"),
            Self::Range { min, max } => write!(f, "takes a number from {min} to {max}"),
            Self::NoSuchDay => f.write_str("has a calendar in which that day cannot be chosen. Choose another day"),
            Self::NoCalendar => f.write_str("is read-only, and shows no calendar when it is clicked"),
            Self::TakesOneValue => f.write_str("takes exactly one value"),
            Self::DisabledOption => f.write_str("has that option disabled. Choose another"),
            Self::AmbiguousOption => f.write_str("has several options with that name; click the one you mean"),
        }
    }
}

impl Display for KeyError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKey(name) => write!(
                f,
                "no key is called {name:?}.{} Name one such as Enter, ArrowLeft, a or ControlOrMeta+a. To enter text, use browser_type.",
                suggest::hint(name, Chord::key_names())
            ),
            Self::UnknownModifier(name) => {
                write!(f, "no modifier is called {name:?}. Use Alt, Control, ControlOrMeta, Meta or Shift.")
            }
        }
    }
}

impl From<CutOff> for WriteError {
    fn from(why: CutOff) -> Self {
        let words = match why {
            CutOff::PageLeft => "the page left before the answer",
            CutOff::TabCrashed => "the tab crashed",
            CutOff::TabClosed => "the tab went away",
            CutOff::ExtensionLeft => "the extension left the tab",
        };
        Self::Other(words.into())
    }
}
