//! Writes the page scripts' side of every message and method, and checks that the committed file is current.

use std::fmt::Write;

use surefoot_core::{evidence, operation, survey, target, view};
use ts_rs::{Config, TS};

use super::core_types::*;
use super::messages::*;
use super::{ElementHandle, camel_case, methods};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/page/src/messages.generated.ts");
const REMAKE: &str = "UPDATE_MESSAGES=1 cargo test -p surefoot-browser --lib typescript && npm run format";

pub struct Signature {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub arguments: Vec<(&'static str, String)>,
    pub result: String,
}

/// How a method's signature spells a type. `TS` cannot say, since it cannot be implemented for another crate's types.
pub trait TsType {
    fn ts() -> String;

    fn ts_result() -> String {
        Self::ts()
    }
}

macro_rules! spell {
    ($($($type:ty),+ => $name:literal;)*) => {$($(
        impl TsType for $type {
            fn ts() -> String {
                $name.into()
            }
        }
    )+)*};
}

spell! {
    () => "void";
    bool => "boolean";
    u32, u64, usize, f64 => "number";
    str, String => "string";
    serde_json::Value => "unknown";
    ElementHandle => "Element | Element[]";
}

impl<T: TsType + ?Sized> TsType for &T {
    fn ts() -> String {
        T::ts()
    }
}

impl<T: TsType> TsType for [T] {
    fn ts() -> String {
        format!("Array<{}>", T::ts())
    }
}

impl<T: TsType> TsType for Vec<T> {
    fn ts() -> String {
        <[T]>::ts()
    }
}

impl<A: TsType, B: TsType> TsType for (A, B) {
    fn ts() -> String {
        format!("[{}, {}]", A::ts(), B::ts())
    }
}

impl<T: TsType> TsType for Option<T> {
    fn ts() -> String {
        format!("{} | null", T::ts())
    }

    /// The script sends `undefined` as `null`.
    fn ts_result() -> String {
        format!("{} | undefined", Self::ts())
    }
}

/// Lists the types that the file declares. One of `surefoot-core` is given with its description in `core_types`.
macro_rules! declare {
    (ours: $($ours:ident),+; core: $($description:ident = $core:ty),+;) => {
        $(impl TsType for $ours {
            fn ts() -> String {
                stringify!($ours).into()
            }
        })+
        $(impl TsType for $core {
            fn ts() -> String {
                stringify!($description).into()
            }
        })+

        fn declarations() -> Vec<String> {
            vec![declaration::<CallResult<()>>(), $(declaration::<$ours>(),)+ $(declaration::<$description>(),)+]
        }
    };
}

declare! {
    ours:
        ScriptEvent, Shown,
        Problem, UnfitReason, RefDescription, Candidate,
        DocumentSnapshot, Matches, Passages, Hit, Rectangle, Measures,
        Purpose, Control, Kind, Point, AimedPoint, Spot, Scrolled, SubmitBaseline,
        Report, Delivery, PageWork, PageEffect,
        FieldState, Checked, Chips, FieldError, Choice, Selection, Chosen,
        ElementDescription, UnnamedField, Container,
        ToolOffer, ToolListing, ListedTool, ToolHints, ToolForm, ToolSource, ToolRejection,
        ToolStart, PolyfillAnswer, PolyfillStatus, FormCheck, FormState, Submit;
    core:
        Line = view::Node,
        Extent = view::Extent,
        Submitter = evidence::control::Submitter,
        Feedback = evidence::feedback::Feedback,
        FeedbackMessage = evidence::feedback::Message,
        Tone = evidence::feedback::Tone,
        MarkedField = evidence::feedback::MarkedField,
        Locator = target::Locator,
        Step = target::Step,
        RoleQuery = target::RoleQuery,
        Words = target::Words,
        Direction = operation::input::Direction,
        Format = operation::see::Format,
        StorageArea = operation::storage::Area,
        SurveyedDocument = survey::Document,
        Barrier = survey::Barrier,
        SurveyedForm = survey::Form,
        SurveyedControl = survey::Control;
}

fn declaration<T: TS>() -> String {
    let text =
        format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&Config::new().with_large_int("number")));
    text.replace("/**\n *", "/**").replace("\n */", " */")
}

/// `first` comes before each method's own arguments.
fn interface(name: &str, first: Option<&str>, wrapper: &str, signatures: Vec<Signature>) -> String {
    let mut text = format!("export interface {name} {{\n");
    for Signature { name, docs, arguments, result } in signatures {
        if !docs.is_empty() {
            writeln!(text, "  /**{} */", docs.concat()).unwrap();
        }
        let own = arguments.iter().map(|(name, kind)| format!("{}: {kind}", camel_case(name)));
        let arguments: Vec<String> = first.map(str::to_owned).into_iter().chain(own).collect();
        let result = if wrapper.is_empty() { result } else { format!("{wrapper}<{result}>") };
        writeln!(text, "  {}: ({}) => {result};", camel_case(name), arguments.join(", ")).unwrap();
    }
    text + "}\n"
}

fn generate() -> String {
    let mut parts =
        vec![format!("// Generated from the Rust types in src/script. To remake it, run:\n//   {REMAKE}\n")];
    parts.extend(declarations());
    parts.extend([
        "type Awaitable<T> = T | Promise<T>;\n".into(),
        interface("WorldMethods", None, "Awaitable", methods::world_methods()),
        interface("NodeMethods", Some("node: never"), "Awaitable", methods::node_methods()),
        interface("ExtraMethods", None, "Awaitable", methods::extra_methods()),
        interface("SurveyMethods", None, "", methods::survey_methods()),
    ]);
    parts.join("\n")
}

/// Without the characters that the formatter adds, moves or exchanges.
fn unformatted(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !"'\",;|()".contains(*c)).collect()
}

#[test]
fn the_page_scripts_types_are_current() {
    let wanted = generate();
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        std::fs::write(FILE, &wanted).unwrap();
    }
    let committed = std::fs::read_to_string(FILE).unwrap_or_default();
    assert!(unformatted(&committed) == unformatted(&wanted), "messages.generated.ts is out of date. Run: {REMAKE}");
}
