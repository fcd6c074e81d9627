//! Drives Chromium: launch, frames, snapshots, input, settling and page tools.
//!
//! Reading needs only a [`Page`], whose fields are its parts. Input needs the page's [`InputLock`].
//!
//! Its layers, from the top down. None uses one above it:
//!
//! - `browser` is one running browser, and routes its events to its tabs.
//! - `input` sends an action's input, and waits for the page to settle.
//! - `page` is one tab, in parts that each own their state.
//! - `cdp` is the DevTools protocol.
//! - `model` is what is known of a tab and what follows from it, with no protocol and no IO.
//! - `script` is the messages to and from the page scripts.
//!
//! Internal to surefoot: this API may change in any release.

mod browser;
mod cdp;
mod disk;
mod download;
mod error;
pub mod extension;
mod input;
mod launch;
#[cfg(test)]
mod layers;
mod model;
mod net_error;
mod page;
mod script;
mod wording;

pub use browser::{Browser, Cookie};
pub use cdp::input::MouseButton;
pub use cdp::json::decode as decode_json;
pub use cdp::socket::AttachError;
pub use cdp::{ProtocolError, ProtocolErrorKind};
pub use disk::replace_file;
pub use download::{Download, DownloadState, create_output_folder};
pub use error::{Disconnect, Error, Result};
pub use input::{
    Action, ActionResult, Chord, HarmlessChord, InputLock, KeyError, Navigation, PersonInput, Phase, Pointer,
};
pub use launch::{LaunchError, LaunchOptions, remove_profile, snap_folder_of};
pub use model::dialog::{Dialog, DialogKind};
pub use model::entered::Entered;
pub use model::errors::NotedError;
pub use model::network::RawRequest;
pub use model::place::Place;
pub use model::settling::{Limits, Pending};
pub use model::traffic::Traffic;
pub use net_error::NetError;
pub use page::{
    BeforeSubmit, Blocked, Capture, ClientOverrides, ConsoleMessage, FrameFailure, HeldWrite, Invocation, List,
    LoggedRequest, Numbers, Page, PageStatus, PageTool, Position, ProjectFile, ProjectFiles, RequestDetails,
    Screencast, ScreencastFrame, Snapshot, Source, TabCookie, TabEvent, ToolAnswer, WriteApprover,
};
pub use page::{Check, Component, Inspection, Origin, StyleNote, Styled};
pub use page::{MAX_VIDEO_BYTES, MAX_VIDEO_TIME, VideoCut, VideoError, VideoFormat, VideoRecording, VideoState};
pub use script::{
    ActionReport, BrowserPrompt, CalendarClick, Candidate, Checked, Chips, Choice, Chosen, Container, Control,
    ControlKind, ElementDescription, FieldError, FieldState, FormCheck, FormState, FormSubmission, Gesture,
    GestureKind, Hit, InputDelivery, ListLook, ListOption, ListPlace, ListView, Matches, Overlay, PageEffect, PageWork,
    Passages, Picker, PresetField, Problem, Purpose, RefDescription, Scrolled, Selection, Shown, Spot, ToolForm,
    ToolHints, ToolRejection, ToolSource, UnfitReason, UnnamedField,
};
pub use script::{
    Cause, Concealment, Difference, ElementFacts, Findings, HiddenMatch, LayoutFault, LayoutFinding, NameSource,
    Obstacle, Rectangle, Subject, Violation, Vital, Vitals,
};

/// The types of the fields of a [`Page`] and a [`Browser`], for a function that needs only one of them.
pub mod parts {
    pub use crate::browser::{IsolatedContexts, Storage, Visits};
    pub use crate::page::{
        Console, Content, Cookies, Dialogs, Downloads, Elements, Errors, Frames, HeldWrites, Inspector, Interception,
        Lists, Locators, Network, Overrides, Person, RequestLog, Screen, Snapshots, SourceMaps, Submits, Survey,
        ToolCalls, Tools, Video,
    };
}
