//! Operations that send input to a page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Kind, MOVE};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Click {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// Click twice.
    #[serde(default)]
    pub double_click: bool,
    /// Default: left.
    pub button: Option<Button>,
    /// Keys to hold: Alt, Control, ControlOrMeta, Meta or Shift.
    #[serde(default)]
    pub modifiers: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

impl Click {
    pub const DEFINITION: Definition = Definition {
        name: "browser_click",
        summary: "Click.",
        kind: Kind::Input,
        bundle: None,
        command: Some("click"),
        positionals: &["target"],
        examples: &["click e12", "click 'button \"Publish\"' --expect \"shows('Published')\""],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Type {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// The new value. Dates and times are ISO, such as 2027-03-09.
    pub text: String,
    /// Press Enter afterwards, if the text was read back.
    #[serde(default)]
    pub submit: bool,
    /// Add to the end of what is there, key by key, in place of replacing it.
    #[serde(default)]
    pub slowly: bool,
}

impl Type {
    pub const DEFINITION: Definition = Definition {
        name: "browser_type",
        summary: "Replace a field's text and read it back. slowly appends key by key.",
        kind: Kind::Input,
        bundle: None,
        command: Some("type"),
        positionals: &["target", "text"],
        examples: &["type e5 'Launch notes'", "type 'searchbox \"Search\"' kettle --submit"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct FillForm {
    /// The fields, in order. It stops at the first that fails.
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Field {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// Text, an option's label, or true or false for a box.
    pub value: String,
    /// Accepted for Playwright MCP's sake; the page's own name is used.
    pub name: Option<String>,
    /// Accepted for Playwright MCP's sake; the control's own kind is used.
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

impl FillForm {
    pub const DEFINITION: Definition = Definition {
        name: "browser_fill_form",
        summary: "Fill several fields and read them back. Boxes take true or false.",
        kind: Kind::Input,
        bundle: None,
        command: Some("fill"),
        positionals: &["fields"],
        examples: &[r#"fill '[{"target":"e5","value":"Oslo"},{"target":"e6","value":"true"}]'"#],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SelectOption {
    /// A select, or a combobox or listbox that the page draws itself.
    pub target: String,
    /// The options' labels or values.
    pub values: Vec<String>,
}

impl SelectOption {
    pub const DEFINITION: Definition = Definition {
        name: "browser_select_option",
        summary: "Choose options in a select or combobox.",
        kind: Kind::Input,
        bundle: None,
        command: Some("select"),
        positionals: &["target", "values"],
        examples: &["select 'combobox \"Shipping\"' Express"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PressKey {
    /// A key or chord, such as Enter, ArrowLeft, a or Control+a.
    pub key: String,
}

impl PressKey {
    pub const DEFINITION: Definition = Definition {
        name: "browser_press_key",
        summary: "Press a key or chord.",
        kind: Kind::Input,
        bundle: None,
        command: Some("press"),
        positionals: &["key"],
        examples: &["press Escape", "press ControlOrMeta+a"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct FileUpload {
    /// Files in the project's folder. None cancels an open chooser.
    #[serde(default)]
    pub paths: Vec<String>,
    /// A file input, or the control that opens its chooser. Default: the chooser that is open.
    pub target: Option<String>,
}

impl FileUpload {
    pub const DEFINITION: Definition = Definition {
        name: "browser_file_upload",
        summary: "Give files to target or the open chooser.",
        kind: Kind::Act,
        bundle: None,
        command: Some("upload"),
        positionals: &["paths"],
        examples: &["upload report.pdf --target 'button \"Attach\"'"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandleDialog {
    /// true for OK, false for Cancel.
    pub accept: bool,
    /// The answer to a prompt.
    pub prompt_text: Option<String>,
}

impl HandleDialog {
    pub const DEFINITION: Definition = Definition {
        name: "browser_handle_dialog",
        summary: "Answer the open dialog.",
        kind: Kind::Act,
        bundle: None,
        command: Some("dialog"),
        positionals: &["accept"],
        examples: &["dialog true", "dialog true --prompt-text 'New name'"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PageTool {
    /// The page's tool. Without it, the tools are listed with their schemas.
    pub name: Option<String>,
    /// The tool's input.
    pub input: Option<Map<String, Value>>,
    /// Lists only the tools that best match these words, or the one of this name.
    pub find: Option<String>,
}

impl PageTool {
    pub const DEFINITION: Definition = Definition {
        name: "page_tool",
        summary: "Call a tool that the page offers (WebMCP). No name: list them.",
        kind: Kind::Input,
        bundle: None,
        command: Some("page-tool"),
        positionals: &["name", "input"],
        examples: &["page-tool", r#"page-tool move_piece '{"from":"e2","to":"e4"}'"#],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Hover {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
}

impl Hover {
    pub const DEFINITION: Definition = Definition {
        name: "browser_hover",
        summary: "Move the pointer onto an element.",
        kind: Kind::Act,
        bundle: Some(&MOVE),
        command: Some("hover"),
        positionals: &["target"],
        examples: &["hover 'link \"Products\"'"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Scroll {
    /// A scrollable element, or one inside it. Default: the page. Without direction, any other is brought into view.
    pub target: Option<String>,
    /// Default: down.
    pub direction: Option<Direction>,
    /// How many screens: 1 by default.
    pub screens: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Down,
    Up,
    Left,
    Right,
    Top,
    Bottom,
}

impl Scroll {
    pub const DEFINITION: Definition = Definition {
        name: "browser_scroll",
        summary: "Scroll the page or a list, and show what that brings.",
        kind: Kind::Act,
        bundle: Some(&MOVE),
        command: Some("scroll"),
        positionals: &["target"],
        examples: &["scroll", "scroll e40 --direction bottom"],
    };
}
