//! Every tool, for the front ends to list and for the host to run.

use std::sync::{Arc, LazyLock};

use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, Listing, Tools};

use super::host_tools;
use crate::action::call::Call;
use crate::programs::discover;
use crate::programs::run::runner::Runner;
use crate::result::ToolResult;
use crate::tools;

/// The tools that are always listed come first.
pub fn all() -> Tools<'static> {
    static ALL: LazyLock<Vec<&Definition>> = LazyLock::new(|| {
        let mut all: Vec<_> = tools::definitions().iter().copied().chain(host_tools::definitions()).collect();
        all.sort_by_key(|tool| tool.bundle.is_some());
        all
    });
    &ALL
}

pub fn named(name: &str) -> Option<&'static Definition> {
    all().iter().copied().find(|tool| tool.name == name)
}

/// What `tools/list` gives a client with these settings.
pub fn listed(settings: &Settings) -> Vec<Listing> {
    all().iter().filter_map(|tool| tool.listing(settings)).collect()
}

pub(super) async fn run(call: &Call<'_>, runner: &Arc<Runner>) -> ToolResult {
    let ran = match host_tools::run(call, runner) {
        Some(running) => running.await,
        None => tools::run(call).await,
    };
    let mut result = ran.unwrap_or_else(|error| ToolResult::of_error(call.tool(), error));
    discover::mention(&runner.store, call, &mut result).await;
    result
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};
    use surefoot_core::tool::ToolCall;

    use super::*;

    /// The paths to the properties whose names end in "target".
    fn target_paths(schema: &Value, prefix: &str) -> Vec<String> {
        let of_property = |(name, property): (&String, &Value)| match name.to_lowercase().ends_with("target") {
            true => vec![format!("{prefix}{name}")],
            false => target_paths(&property["items"], &format!("{prefix}{name}/*/")),
        };
        schema["properties"].as_object().into_iter().flatten().flat_map(of_property).collect()
    }

    #[test]
    fn every_tool_has_a_name_of_its_own_and_declares_its_targets() {
        for tool in all() {
            assert_eq!(all().iter().filter(|other| other.name == tool.name).count(), 1, "{}", tool.name);
            for path in target_paths(&tool.own_schema().into(), "") {
                assert!(tool.targets.contains(&path.as_str()), "{path} of {}", tool.name);
            }
        }
    }

    #[test]
    fn other_spellings_of_arguments_mean_what_ours_do() {
        for (tool, given, wanted) in [
            ("browser_click", json!({ "element": "A", "ref": "e1" }), json!({ "target": "e1" })),
            ("browser_mouse_click_xy", json!({ "element": "A", "x": 1, "y": 2 }), json!({ "x": 1, "y": 2 })),
            (
                "browser_drag",
                json!({ "startElement": "A", "startRef": "e1", "endRef": "e2" }),
                json!({ "startTarget": "e1", "endTarget": "e2" }),
            ),
            ("browser_console_messages", json!({ "onlyErrors": true }), json!({ "level": "error" })),
            ("browser_take_screenshot", json!({ "raw": false }), json!({ "type": "jpeg" })),
            ("browser_emulate_media", json!({ "media": null, "tab": null }), json!({ "media": "default" })),
        ] {
            let request = ToolCall::parse(all(), tool, given.as_object().unwrap().clone()).unwrap();
            assert_eq!(Value::from(request.arguments), wanted);
        }
    }

    #[test]
    fn a_name_that_playwright_has_dropped_is_answered_with_the_present_one() {
        let refusal = ToolCall::parse(all(), "browser_tab_select", Map::new()).unwrap_err().to_string();
        assert!(refusal.contains("It is now browser_tabs."), "{refusal}");
    }
}
