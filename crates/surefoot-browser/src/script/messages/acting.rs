//! An action's target before the input, and what the document saw after it.

use serde::{Deserialize, Serialize};
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::feedback::Feedback;
use surefoot_core::snapshot::Node;
use ts_rs::TS;

use super::{Checked, DocumentSnapshot};

/// What a target is checked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Click,
    Hover,
    Edit,
    /// To take the focus out of a field that has been filled.
    Blur,
    /// Only to describe it, so nothing is checked but that its ref is fresh.
    Inspect,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    #[ts(type = "Line")]
    pub line: Node,
    pub kind: ControlKind,
    pub input_type: String,
    pub is_password: bool,
    pub max_length: Option<usize>,
    pub checked: Checked,
    pub value: String,
    /// That of the language which the field is marked with.
    pub decimal_mark: Option<char>,
    /// It is a file input that takes several files.
    pub multiple: bool,
    /// It is a file input that takes a folder.
    pub takes_folder: bool,
    /// It is an editor that keeps its text and its selection to itself, as code editors do.
    pub keeps_own_text: bool,
    /// It is an editor that says it takes several paragraphs.
    pub takes_paragraphs: bool,
    /// It says or shows that a click on it opens a list or the like.
    pub has_popup: bool,
    /// The year, month and day of a date that is drawn in parts, if this is one or a part of one.
    pub date_parts: Option<[u64; 3]>,
    /// What makes two submits equal: role, name, record and visible field values.
    pub identity: String,
    pub other_ways: Vec<OtherWay>,
    pub origin: String,
    /// Where the form is posted that a click on it, or Enter in it, submits.
    pub posts_to: Option<String>,
    #[ts(type = "Submitter")]
    pub submitter: Submitter,
    /// It is a search box, whose text is nothing that a site would store.
    pub is_for_search: bool,
    pub(crate) point: Option<Point>,
    /// Set for an iframe element.
    pub(crate) frame: Option<String>,
}

/// An input that may have sent the same as a control would, such as Enter in the field before a button.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct OtherWay {
    /// Of a button and Enter, the button's. It says whether the two send the same.
    pub label: Option<String>,
    pub identity: String,
}

/// How a value is put into a control.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ControlKind {
    Line,
    Area,
    Editor,
    Picker,
    Select,
    Check,
    Radio,
    File,
    #[default]
    Other,
}

/// In CSS pixels of a document's viewport.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, TS)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AimedPoint {
    pub x: f64,
    pub y: f64,
    /// The document had to be scrolled to reach it.
    pub has_scrolled: bool,
}

/// What is at a point.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PointTarget {
    pub control: Control,
    pub is_control: bool,
    /// The same point, in the viewport of the frame that is there.
    pub inner: Option<Point>,
}

/// A turn of the wheel.
#[derive(Debug, Clone, Copy, Deserialize, TS)]
pub struct WheelTurn {
    pub at: Point,
    pub by: Point,
}

#[derive(Debug, Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Scrolled {
    pub has_moved: bool,
    /// How far along it now is, in percent. Nothing if the page moves its content by itself.
    pub position: Option<u8>,
}

/// A document just before a submit.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SubmitBaseline {
    #[ts(type = "Feedback")]
    pub feedback: Feedback,
    /// Its inline scripts, and the handlers of the control and its form.
    pub sources: Vec<String>,
    /// The label and value of each field that goes with the control.
    pub fields: Vec<(String, String)>,
    /// How often another tab has replaced a login in local storage since this document was loaded.
    pub login_replacements: u32,
}

/// What one document saw of an action, once it had settled.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ActionReport {
    pub delivery: InputDelivery,
    /// The shortest timer that was too long to wait for, in milliseconds.
    pub long_timer: Option<f64>,
    /// The target's value, or that of all the fields that took input, joined. Nothing if it has gone.
    pub value: Option<String>,
    pub checked: Option<Checked>,
    /// Fields that stopped a form from being sent, each with the reason as its text.
    #[ts(type = "Array<Line>")]
    pub invalid: Vec<Node>,
    /// Messages that were announced and have gone again.
    pub flashes: Vec<String>,
    pub effects: Vec<PageEffect>,
    pub prompts: Vec<BrowserPrompt>,
    /// What the document says after a submit, if that was asked for.
    #[ts(type = "Feedback | null")]
    pub feedback: Option<Feedback>,
    /// It is a new page that shows nothing so far.
    pub(crate) is_starting: bool,
    /// What was waited for, and has not ended.
    pub(crate) pending: Vec<PageWork>,
    /// What is still to come, and was not waited for.
    pub(crate) upcoming: Vec<PageWork>,
    /// The action's requests whose answers the page ignores.
    pub(crate) unawaited_calls: Vec<u64>,
    /// The page reads some answer piece by piece.
    pub(crate) is_reading_stream: bool,
    pub(crate) snapshot: DocumentSnapshot,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum InputDelivery {
    /// No input arrived, or none was watched for.
    #[default]
    Unseen,
    Hit,
    /// It would have landed elsewhere, and was stopped before the page saw it.
    Missed,
}

/// Work in a document that an action started.
#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PageWork {
    Timer,
    AnimationFrame,
    /// Its method and path, in the page's words.
    Request(String),
    ResponseBody,
    File,
    Crypto,
    Database,
    ViewTransition,
    HistoryMove,
    BackgroundSync,
    WorkerAnswer,
    HeldSocketMessage,
    SocketAnswer,
    SocketContent,
    ShownAsBusy,
    /// A timer of so many seconds that will send the page elsewhere.
    ForwardAfter(f64),
}

/// What an action did that no line of a snapshot shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PageEffect {
    Storage,
    Clipboard,
    Player,
    Markup,
    Scroll,
    Focus,
    Canvas,
}

/// A window of the browser's own that the page asked for. It would block the tab where no agent can see it, so the
/// probe turns the page down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum BrowserPrompt {
    ExternalApp,
    Print,
    Credential,
    Picker,
}
