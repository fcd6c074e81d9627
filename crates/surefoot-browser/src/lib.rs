//! Drives Chromium over a DevTools pipe: launch, frames, looks, input, settling and page tools.
//!
//! Reading needs only a [`Page`]. Input needs its [`Hands`], of which there is one pair.
//!
//! Internal to surefoot: this API may change in any release.

mod act;
mod browser;
mod cdp;
mod download;
mod error;
mod launch;
mod page;

pub use act::{
    Action, Aftermath, Checked, Chips, Choice, Chord, Committed, Control, Delivery, Hands, Holds, Kind, Limits, Move,
    Pointer, Purpose, Report, Scrolled,
};
pub use browser::{Browser, Cookie, Numbers};
pub use cdp::json::decode as decode_json;
pub use download::{Download, DownloadState, create_output_folder};
pub use error::{Candidate, Description, Error, Problem, Result};
pub use launch::{LaunchError, LaunchOptions};
pub use page::{
    Capture, Dialog, Event, Hit, Matches, Page, PageStatus, PageTool, Passages, Sight, ToolAnswer, Traffic,
};

pub use act::{PersonInput, Position};
pub use page::intercept::{Authenticator, Blocked, Challenge, HeldRequest, Router, Ruling};
pub use page::{Bearings, BeforeSubmit, Entered, Holder, Shown};
pub use page::{ConsoleMessage, Details, JarCookie, LoggedRequest, Wishes};
pub use page::{FormCheck, FormState, Invocation, Submit, ToolForm, ToolHints, ToolSource, ToolTrouble};
pub use page::{Frame, HeldWrite, Keeper, Screen};
