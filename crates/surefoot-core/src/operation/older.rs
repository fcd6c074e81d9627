//! The names that earlier versions of Playwright MCP used, which live on in prompts, and the tools that we refuse.

use serde_json::{Map, Value};

use super::ArgumentError;

/// The old name, the present one, and the `action` that the old name implied.
const RENAMED_TOOLS: &[(&str, &str, Option<&str>)] = &[
    ("browser_tab_list", "browser_tabs", Some("list")),
    ("browser_tab_new", "browser_tabs", Some("new")),
    ("browser_tab_select", "browser_tabs", Some("select")),
    ("browser_tab_close", "browser_tabs", Some("close")),
    ("browser_wait", "browser_wait_for", None),
    ("browser_choose_file", "browser_file_upload", None),
    ("browser_go_back", "browser_navigate_back", None),
    ("browser_go_forward", "browser_navigate_forward", None),
    ("browser_save_as_pdf", "browser_pdf_save", None),
    ("browser_screen_capture", "browser_take_screenshot", None),
    ("browser_screen_move_mouse", "browser_mouse_move_xy", None),
    ("browser_screen_click", "browser_mouse_click_xy", None),
    ("browser_screen_drag", "browser_mouse_drag_xy", None),
];

const RENAMED_ARGUMENTS: &[(&str, &str, &str)] = &[
    ("browser_drag", "startRef", "startTarget"),
    ("browser_drag", "endRef", "endTarget"),
    ("browser_drag", "startSelector", "startTarget"),
    ("browser_drag", "endSelector", "endTarget"),
    ("browser_network_requests", "includeStatic", "static"),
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
        &[
            "browser_start_video",
            "browser_stop_video",
            "browser_video_chapter",
            "browser_video_show_actions",
            "browser_video_hide_actions",
        ],
        "surefoot records no video. Use browser_take_screenshot, or watch with --headed",
    ),
    (
        &["browser_start_recording", "browser_stop_recording"],
        "surefoot does not record a person's actions. Use task, which keeps a receipt for each of the agent's",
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

/// The tool's present name. The arguments are given their present names too.
pub fn modernize<'a>(name: &'a str, arguments: &mut Map<String, Value>) -> Result<&'a str, ArgumentError> {
    if let Some((_, why)) = REFUSED_TOOLS.iter().find(|(names, _)| names.contains(&name)) {
        return Err(ArgumentError::Unsupported { name: name.to_owned(), why });
    }
    let (name, action) =
        RENAMED_TOOLS.iter().find(|(old, ..)| *old == name).map_or((name, None), |(_, new, action)| (new, *action));
    arguments.extend(action.map(|action| ("action".to_owned(), action.into())));
    for (_, old, new) in RENAMED_ARGUMENTS.iter().filter(|(tool, ..)| *tool == name) {
        if let Some(value) = arguments.shift_remove(*old) {
            arguments.entry(*new).or_insert(value);
        }
    }
    let mut replace_switch = |old: &str, new: &str, on: &str, off: Option<&str>| {
        let Some(is_on) = arguments.get(old).and_then(Value::as_bool) else { return };
        arguments.shift_remove(old);
        if let Some(value) = if is_on { Some(on) } else { off } {
            arguments.entry(new).or_insert(value.into());
        }
    };
    match name {
        "browser_console_messages" => replace_switch("onlyErrors", "level", "error", None),
        "browser_take_screenshot" => replace_switch("raw", "type", "png", Some("jpeg")),
        // Labels for permission prompts.
        "browser_drag" => arguments.retain(|argument, _| !matches!(argument.as_str(), "startElement" | "endElement")),
        _ if name.starts_with("browser_mouse_") => _ = arguments.shift_remove("element"),
        // Everywhere else, null is the same as leaving an argument out.
        "browser_emulate_media" => {
            let features = ["colorScheme", "reducedMotion", "forcedColors", "contrast", "media"];
            let cleared =
                arguments.iter_mut().filter(|(key, value)| value.is_null() && features.contains(&key.as_str()));
            cleared.for_each(|(_, value)| *value = "default".into());
        }
        _ => {}
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::operation::{Request, Tool};

    #[test]
    fn older_calls_mean_what_they_did() {
        for (old, given, new, wanted) in [
            ("browser_tab_select", json!({"index": 1}), "browser_tabs", json!({"index": 1, "action": "select"})),
            (
                "browser_screen_click",
                json!({"element": "A", "x": 1, "y": 2}),
                "browser_mouse_click_xy",
                json!({"x": 1, "y": 2}),
            ),
            (
                "browser_drag",
                json!({"startElement": "A", "startRef": "e1", "endRef": "e2"}),
                "browser_drag",
                json!({"startTarget": "e1", "endTarget": "e2"}),
            ),
            (
                "browser_console_messages",
                json!({"onlyErrors": true}),
                "browser_console_messages",
                json!({"level": "error"}),
            ),
            ("browser_take_screenshot", json!({"raw": false}), "browser_take_screenshot", json!({"type": "jpeg"})),
            (
                "browser_emulate_media",
                json!({"media": null, "tab": null}),
                "browser_emulate_media",
                json!({"media": "default"}),
            ),
        ] {
            let request = Request::parse(old, given.as_object().unwrap().clone()).unwrap();
            assert_eq!((request.definition.name, Value::from(request.arguments)), (new, wanted));
        }
    }

    #[test]
    fn the_tables_agree_with_the_tools() {
        assert!(RENAMED_TOOLS.iter().all(|(old, new, _)| Tool::named(old).is_none() && Tool::named(new).is_some()));
        assert!(REFUSED_TOOLS.iter().flat_map(|(names, _)| *names).all(|name| Tool::named(name).is_none()));
    }
}
