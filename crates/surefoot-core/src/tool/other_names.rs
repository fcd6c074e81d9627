//! What to answer to the name of a Playwright MCP tool that surefoot does not have.

use super::ArgumentError;

/// Names that Playwright MCP has dropped, which live on in prompts. Each comes with the present name.
const DROPPED_NAMES: &[(&str, &str)] = &[
    ("browser_tab_list", "browser_tabs"),
    ("browser_tab_new", "browser_tabs"),
    ("browser_tab_select", "browser_tabs"),
    ("browser_tab_close", "browser_tabs"),
    ("browser_wait", "browser_wait_for"),
    ("browser_choose_file", "browser_file_upload"),
    ("browser_go_back", "browser_navigate_back"),
    ("browser_go_forward", "browser_navigate_forward"),
    ("browser_save_as_pdf", "browser_pdf_save"),
    ("browser_screen_capture", "browser_take_screenshot"),
    ("browser_screen_move_mouse", "browser_mouse_move_xy"),
    ("browser_screen_click", "browser_mouse_click_xy"),
    ("browser_screen_drag", "browser_mouse_drag_xy"),
];

/// Tools that we do not have, each group with what to use instead.
const REFUSED_TOOLS: &[(&[&str], &str)] = &[
    (
        &["browser_run_code_unsafe", "browser_run_code"],
        "it would run code outside the page, past every check. Use batch for several steps, or browser_evaluate for a script in the page (with --evaluate full it may act)",
    ),
    (
        &["browser_start_tracing", "browser_stop_tracing"],
        "surefoot records no traces. Use run with action \"status\" for an action's receipt, and browser_network_requests and browser_console_messages for the rest",
    ),
    (
        &["browser_video_chapter", "browser_video_show_actions", "browser_video_hide_actions"],
        "surefoot draws nothing into a video. Use task, whose export in the console has each step with its time in the video",
    ),
    (
        &["browser_start_recording", "browser_stop_recording"],
        "a person records a job with `surefoot teach`. To record your own, begin a task and finish it with save",
    ),
    (
        &["browser_highlight", "browser_hide_highlight", "browser_annotate"],
        "surefoot draws nothing on a page. Use browser_take_screenshot with a target to show an element",
    ),
    (&["browser_resume"], "surefoot has no debugger, so nothing is paused. Go on with the next tool"),
    (
        &["browser_install"],
        "surefoot uses the browser that is installed. `surefoot doctor` says which, or how to get one",
    ),
    (&["browser_screen_type"], "it typed without a target. Use browser_type, or browser_press_key"),
];

pub fn explain(name: &str) -> Option<ArgumentError> {
    if let Some((_, present)) = DROPPED_NAMES.iter().find(|(dropped, _)| *dropped == name) {
        return Some(ArgumentError::UnknownTool { name: name.to_owned(), hint: format!(" It is now {present}.") });
    }
    let (_, why) = REFUSED_TOOLS.iter().find(|(names, _)| names.contains(&name))?;
    Some(ArgumentError::Unsupported { name: name.to_owned(), why })
}
