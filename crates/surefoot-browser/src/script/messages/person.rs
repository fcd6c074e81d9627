//! What a person points at in a page, and what they do there while they teach.

use serde::{Deserialize, Serialize};
use surefoot_core::snapshot::Node;
use ts_rs::TS;

use super::{Point, Rectangle};

/// What is at a point: the control there, or else the element itself.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct Spot {
    #[ts(type = "Line")]
    pub line: Node,
    pub area: Rectangle,
    pub text: String,
    pub picker: Option<Picker>,
    /// For an iframe element: its frame, and the same point in that frame's viewport.
    pub(crate) inside: Option<(String, Point)>,
}

/// A list or a calendar that the browser draws outside the page, so that no picture has it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Picker {
    /// `select`, or an input's type.
    pub kind: String,
    /// For a select, the number of its chosen option.
    pub value: String,
    /// Each option's label, and whether it can be chosen.
    pub options: Vec<(String, bool)>,
}

#[derive(Debug, Clone, Deserialize, TS)]
pub struct Gesture {
    /// Nothing if the element has gone since.
    pub element: Option<u64>,
    pub what: GestureKind,
}

/// Focus and typing have reached the page. Any other gesture was kept from it, for the host to do.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum GestureKind {
    /// A field has the focus. It is named now, since its text may change what it is called, as a chip before it does.
    Focused,
    Typed {
        text: String,
    },
    Click,
    DoubleClick,
    RightClick,
    Key {
        key: String,
        is_on_control: bool,
    },
    Choose {
        labels: Vec<String>,
    },
}
