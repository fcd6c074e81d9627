//! Writes the page scripts' side of every message and method, and checks that the committed file is current.

use std::fmt::Write;

use surefoot_core::typescript::{assert_current, declaration};
use surefoot_core::{declared_tools, evidence, snapshot, target, tool};
use ts_rs::{Config, TS};

use super::messages::*;
use super::{ElementHandle, camel_case, methods};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/page/src/messages.generated.ts");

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

/// Lists the types that the file declares.
macro_rules! declare {
    ($($type:ty),+) => {
        $(impl TsType for $type {
            fn ts() -> String {
                <$type as TS>::name(&Config::new())
            }
        })+

        fn declarations() -> Vec<String> {
            vec![declaration::<CallResult<()>>(), $(declaration::<$type>()),+]
        }
    };
}

declare! {
        ScriptEvent, Thrown, ThrownKind, Shown,
        Problem, UnfitReason, RefDescription, Candidate, HiddenMatch, Concealment, Cause,
        Subject, ElementFacts, NameSource, Obstacle, ComponentHint,
        Findings, LayoutFinding, LayoutFault, Violation, Vitals, Vital, Difference, ChangedRegion,
        DocumentSnapshot, Matches, Passages, Hit, Rectangle, Measures,
        Purpose, Control, OtherWay, ControlKind, Point, AimedPoint, PointTarget, WheelTurn, Scrolled, SubmitBaseline,
        ActionReport, InputDelivery, PageWork, PageEffect, BrowserPrompt,
        FieldState, Checked, Chips, FieldError, Choice, Selection, Chosen, ListOption, CalendarClick,
        ElementDescription, UnnamedField, Container, Overlay, PresetField,
        ListLook, CardShape, ListView, ListPlace, PagerState,
        Spot, Picker, Gesture, GestureKind,
        ToolOffer, ToolListing, ListedTool, ToolHints, ToolForm, ToolSource, ToolRejection,
        ToolStart, PolyfillAnswer, PolyfillStatus, FormCheck, FormState, FormSubmission,
    snapshot::Node, snapshot::Extent, evidence::control::Submitter, evidence::feedback::Feedback,
    evidence::feedback::Message, evidence::feedback::Tone, evidence::feedback::MarkedField, target::Locator,
    target::Step, target::RoleQuery, target::TextPattern, tool::values::Direction, tool::values::Format,
    tool::values::Area, declared_tools::Document, declared_tools::Barrier, declared_tools::Form,
    declared_tools::Control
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

#[test]
fn the_page_scripts_types_are_current() {
    let mut parts = declarations();
    parts.extend([
        "type Awaitable<T> = T | Promise<T>;\n".into(),
        interface("WorldMethods", None, "Awaitable", methods::world_methods()),
        interface("NodeMethods", Some("node: never"), "Awaitable", methods::node_methods()),
        interface("ExtraMethods", None, "Awaitable", methods::extra_methods()),
        interface("InspectMethods", None, "Awaitable", methods::inspect_methods()),
        interface("AxeMethods", None, "Awaitable", methods::axe_methods()),
        interface("SurveyMethods", None, "", methods::survey_methods()),
    ]);
    assert_current(FILE, &parts);
}
