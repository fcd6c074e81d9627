//! Every method of the page scripts. Each function here makes a typed call of the method of the same name.
//!
//! An `element` is the element's number in a ref, and a `frame` is a frame's id.

use serde_json::Value;
use surefoot_core::declared_tools::Document;
use surefoot_core::evidence::feedback::Feedback;
use surefoot_core::snapshot::{Extent, Node};
use surefoot_core::target::{Locator, Step};
use surefoot_core::tool::values::Area;
use surefoot_core::tool::values::Direction;
use surefoot_core::tool::values::Format;

use super::messages::*;
#[cfg(test)]
use super::typescript::{Signature, TsType};
use super::{Call, ElementHandle, NodeCall, SurveyCall, to_json};

/// Declares a group of methods. `$wrap` turns a plain [`Call`] into a `$call`, and `$list` gives their signatures.
macro_rules! methods {
    ($list:ident, $call:ident, $wrap:expr; $(
        $(#[doc = $doc:literal])*
        fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;
    )*) => {
        $(
            $(#[doc = $doc])*
            pub fn $name($($argument: $type),*) -> $call<$result> {
                $wrap(Call::new(stringify!($name), &[$(to_json(&$argument)),*]))
            }
        )*

        #[cfg(test)]
        pub(super) fn $list() -> Vec<Signature> {
            vec![$(Signature {
                name: stringify!($name),
                docs: &[$($doc),*],
                arguments: vec![$((stringify!($argument), <$type>::ts())),*],
                result: <$result>::ts_result(),
            }),*]
        }
    };
}

methods! {
    world_methods, Call, std::convert::identity;

    /// Gives the document the number that this call carries. Every other call fails if it carries another.
    fn adopt() -> ();

    fn snapshot() -> DocumentSnapshot;
    /// Of one element, a heading's section, or the fold that starts at the element.
    fn snapshot_of(element: u64, fold: Option<Extent>) -> DocumentSnapshot;
    fn take_closed_root_hosts() -> ElementHandle;
    fn element(element: u64) -> ElementHandle;

    fn locate(locator: &Locator) -> Matches;
    fn count(locator: &Locator) -> usize;
    /// For a target that names nothing that is shown.
    fn locate_hidden(locator: &Locator) -> Vec<HiddenMatch>;
    /// Nothing if it is drawn.
    fn as_hidden(element: u64) -> Option<HiddenMatch>;
    fn passages() -> Passages;
    fn describe_hits(passages: &[usize]) -> Vec<Hit>;
    fn read(element: Option<u64>, format: Format, min_chars: usize) -> Option<String>;
    fn shows(text: &str) -> bool;
    fn passwords() -> Vec<String>;
    fn sources() -> Vec<String>;
    fn storage_digest() -> u32;
    fn drawn_texts() -> Vec<Shown>;
    fn looks_unfinished() -> bool;
    /// A GET with the profile's cookies, past every cache. Nothing if the site has no such thing.
    fn get(path: &str, max_chars: usize) -> Option<String>;

    fn attribute(element: u64, name: &str) -> Option<String>;
    fn value(element: u64) -> Value;
    fn describe_element(element: u64) -> ElementDescription;
    fn fields_around(element: Option<u64>) -> Vec<(String, String)>;
    fn field_state(element: u64) -> FieldState;
    fn preset_fields(element: u64, entered: &[String]) -> Vec<PresetField>;
    /// Whether a disclosure is open, a tab selected or a button pressed. Nothing for any other control.
    fn toggle_state(element: u64) -> Option<bool>;
    /// Notes what is shown, so that what a click on `field` opens can be told from it.
    fn expect_popup(field: u64) -> ();
    fn find_option(list: u64, wanted: &str) -> ListOption;
    /// To the top, or on to the options that are not drawn yet. False at the end.
    fn scroll_options(list: u64, to_top: bool) -> bool;
    fn next_in_calendar(field: u64, iso_date: &str) -> CalendarClick;
    /// A drawn slider's value. It refuses a wanted one that is out of its range.
    fn slider_value(slider: u64, wanted: f64) -> f64;
    /// A point on the nearest shown element around one that may come on hover, `outward` elements further out.
    fn hover_point(element: u64, outward: usize) -> Option<Point>;
    fn choice_of(list: u64, names: &[String]) -> Choice;
    fn chosen_besides(list: u64, names: &[String]) -> Vec<Chosen>;

    fn frame_of(element: u64) -> Option<String>;
    fn is_shown(frame: &str) -> bool;
    fn measure(element: Option<u64>) -> Measures;
    fn box_through(frame: &str, area: Rectangle) -> Rectangle;
    fn reveal_through(frame: &str, area: Rectangle) -> Rectangle;
    fn is_drawn() -> bool;
    fn next_frame() -> ();
    fn next_change(timeout_ms: u64) -> ();

    /// Starts to watch an action that has no target in this document.
    fn begin() -> ();
    fn prepare(element: u64, purpose: Purpose) -> Control;
    fn prepare_focused() -> Control;
    fn pass_through(frame: &str, x: f64, y: f64) -> AimedPoint;
    fn has_pointer() -> bool;
    fn focus_field(text: &str, append: bool) -> ();
    fn focus_target() -> ();
    /// Gives the field as much of the text as it takes in one piece. The rest has to be inserted.
    fn paste(text: &str) -> String;
    /// The selected text of an editor, as it would put that on the clipboard.
    fn copy() -> Option<String>;
    fn after_key() -> ();
    fn blur_field() -> ();
    fn pick(text: &str) -> String;
    fn choose(values: &[String]) -> String;
    fn file_input(element: u64) -> ElementHandle;
    fn received_files() -> Option<String>;
    /// Nothing if there is no need for the wheel.
    fn begin_scroll(element: Option<u64>, direction: Option<Direction>, screens: f64) -> Option<WheelTurn>;
    /// Scrolls the rest of the way, if the wheel fell short.
    fn end_scroll() -> ();
    fn scrolled() -> Scrolled;
    fn true_origin() -> String;
    fn give_secret(value: &str, append: bool, is_by_key: bool) -> ();
    fn before_submit(control: Option<u64>, wants_feedback: bool, wants_code: bool) -> SubmitBaseline;
    fn feedback() -> Feedback;
    /// Nothing if the top document has just begun to leave.
    fn report(timeout_ms: u64, wants_lines: bool, wants_feedback: bool, cached_serial: Option<u64>) -> Option<ActionReport>;
    /// Nothing if the page is slow to load.
    fn report_once_loaded(timeout_ms: u64, wants_lines: bool, wants_feedback: bool) -> Option<ActionReport>;
    fn finish() -> ();

    fn hold_sockets(is_on: bool) -> ();
    /// Lets the page go on with a send that it paused, or has it drop that.
    fn resume_send(send: u64, is_allowed: bool) -> ();
    fn stop_waiting_for(call: u64) -> ();

    fn has_web_mcp() -> bool;
    fn offer_tools(known_version: Option<u64>) -> ToolOffer;
    fn delegates_tools(frame: &str, origin: &str) -> bool;
    fn watch_form_named(tool: &str, input_json: &str) -> FormCheck;
    fn form_state(tool: &str) -> FormState;
    fn form_rejection() -> Option<String>;
    fn run_tool(call: &str, tool: &str, input_json: &str) -> ToolStart;
    /// Nothing if the tool has not answered for a long while. Ask again.
    fn tool_answer(call: &str) -> Option<PolyfillAnswer>;
    fn cancel_tool(call: &str) -> ();
    fn linked_data() -> String;
}

methods! {
    node_methods, NodeCall, NodeCall;

    fn adopt_closed_root() -> ();
    fn adopt_frame(frame: &str) -> ();
    /// Nothing if the node is no file input.
    fn expect_files() -> Option<Control>;
    fn watch_form(tool: &str, input_json: &str) -> FormCheck;
    /// The file that Vite made a `style` element of.
    fn vite_id() -> Option<String>;
}

methods! {
    extra_methods, Call, Call::in_extras;

    fn locate_chain(steps: &[Step], test_ids: &[String]) -> Matches;
    fn count_chain(steps: &[Step], test_ids: &[String]) -> usize;
    /// Nothing if a step's selector is no selector.
    fn locate_if_valid(steps: &[Step], test_ids: &[String]) -> Option<Matches>;
    fn count_if_valid(steps: &[Step], test_ids: &[String]) -> Option<usize>;
    fn locator_of(element: u64, test_ids: &[String]) -> String;
    fn locator_of_frame(frame: &str, test_ids: &[String]) -> String;
    fn option_values(element: u64) -> Vec<String>;

    /// Nothing if the point is outside the viewport.
    fn prepare_at(x: f64, y: f64) -> Option<PointTarget>;
    fn centre_of(element: u64) -> Rectangle;
    fn boxes_of(elements: &[u64]) -> Vec<Option<Rectangle>>;
    fn view_size() -> (u32, u32);
    fn expect_drag(has_files: bool) -> ();
    fn is_dragging() -> bool;
    /// Waits for the timer by which a page tells a drag from a click.
    fn await_hold() -> ();
    /// Waits while a list makes room for what is dragged.
    fn await_sorting() -> ();
    fn accepts_drop() -> bool;
    /// For what the page hears of only with its next frame, such as a resize or the wheel.
    fn expect_frame() -> ();

    /// Nothing if the list has gone.
    fn view_list(element: Option<u64>, look: &ListLook) -> Option<ListView>;
    fn take_rows(from: usize) -> Vec<Vec<String>>;
    /// Whether it can be scrolled further.
    fn scroll_list(element: Option<u64>, look: &ListLook, to_top: bool) -> bool;
    fn pager_state(element: u64) -> Option<PagerState>;
    fn likely_pager() -> Option<String>;

    fn spot_at(x: f64, y: f64) -> Option<Spot>;
    fn line_of(element: u64) -> Node;
    fn answer_picker(element: u64, value: &str) -> ();
    fn take_gestures(ends_typing: bool) -> Vec<Gesture>;
    fn stop_taking_gestures() -> ();

    fn read_storage(area: Area, key: Option<&str>, max_chars: usize) -> Vec<(String, String)>;
    fn change_storage(area: Area, key: Option<&str>, value: Option<&str>) -> bool;
}

methods! {
    inspect_methods, Call, Call::in_inspect;

    fn inspect_element(element: u64) -> ElementFacts;
    /// Notes where the page is scrolled to and what has the focus, and reads the web vitals.
    fn begin_check() -> ();
    /// `width` names the findings. After a resize, the page is first given time to follow.
    fn check_layout(width: u32, is_resized: bool) -> ();
    /// Gives the place in the page of the picture's corner.
    fn prepare_picture(is_whole: bool) -> Point;
    /// Both are PNGs in base64. Nothing if the first cannot be decoded.
    fn compare_pictures(before: &str, now: &str, corner: Point) -> Option<Difference>;
    /// Puts the scrolling and the focus back.
    fn end_check(is_resized: bool) -> Findings;
}

methods! {
    axe_methods, Call, Call::with_axe;

    fn run_axe(time_ms: u64) -> ();
}

methods! {
    survey_methods, SurveyCall, SurveyCall;

    fn survey() -> Document;
    fn links() -> Vec<String>;
}
