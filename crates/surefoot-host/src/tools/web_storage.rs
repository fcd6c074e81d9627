//! The tools for local and session storage, which differ only in their area.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::values::{Area, Item};
use surefoot_core::tool::{Definition, StepRole, Tool, ToolKind, bundles};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::result::ToolResult;
use crate::state::tab::Tab;

/// Of each value in a list.
const LISTED_CHARS: usize = 500;

/// One tool. Its fields are `key`, or `key` and `value`, or none.
macro_rules! storage_tool {
    ($type:ident, $kind:ident, $area:ident, $name:literal, $summary:literal, { $($(#[$doc:meta])* $field:ident)* }) => {
        #[derive(Debug, Clone, Deserialize, JsonSchema)]
        pub struct $type { $($(#[$doc])* pub $field: String,)* }

        impl Tool for $type {
            const DEFINITION: Definition = Definition {
                bundle: Some(&bundles::STORAGE),
                private_names: &["value"],
                step_role: StepRole::NeverRecorded,
                ..Definition::new::<Self>($name, ToolKind::$kind, $summary)
            };
        }

        impl $type {
            fn item(&self) -> Item<'_> {
                Item { $($field: Some(self.$field.as_str()),)* ..Item { area: Area::$area, key: None, value: None } }
            }
        }

        storage_tool!(@handler $kind $type);
    };
    (@handler Read $type:ident) => {
        impl ReadHandler for $type {
            async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
                read(call, tab, self.item()).await
            }
        }
    };
    (@handler Act $type:ident) => {
        impl ActionHandler for $type {
            async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
                change(cx, self.item()).await
            }
        }
    };
}

storage_tool!(ListLocal, Read, Local, "browser_localstorage_list", "List the page's local storage.", {});
storage_tool!(GetLocal, Read, Local, "browser_localstorage_get", "Show one item of local storage.", {
    /// The item's name.
    key
});
storage_tool!(SetLocal, Act, Local, "browser_localstorage_set", "Set an item of local storage.", {
    /// The item's name.
    key
    /// Its value.
    value
});
storage_tool!(DeleteLocal, Act, Local, "browser_localstorage_delete", "Delete an item of local storage.", {
    /// The item's name.
    key
});
storage_tool!(ClearLocal, Act, Local, "browser_localstorage_clear", "Empty the page's local storage.", {});

storage_tool!(ListSession, Read, Session, "browser_sessionstorage_list", "List the page's session storage.", {});
storage_tool!(GetSession, Read, Session, "browser_sessionstorage_get", "Show one item of session storage.", {
    /// The item's name.
    key
});
storage_tool!(SetSession, Act, Session, "browser_sessionstorage_set", "Set an item of session storage.", {
    /// The item's name.
    key
    /// Its value.
    value
});
storage_tool!(DeleteSession, Act, Session, "browser_sessionstorage_delete", "Delete an item of session storage.", {
    /// The item's name.
    key
});
storage_tool!(ClearSession, Act, Session, "browser_sessionstorage_clear", "Empty the page's session storage.", {});

async fn read(call: &Call<'_>, tab: &Tab, item: Item<'_>) -> Result<ToolResult, ToolError> {
    let explain = |error| match error {
        Error::Threw(_) => no_storage(),
        error => tab.explain(&error),
    };
    tab.add_passwords(&tab.page.content.passwords().await.map_err(explain)?);
    let max_chars = if item.key.is_some() { call.budget } else { LISTED_CHARS };
    let items = tab.page.content.storage_items(item, max_chars).await.map_err(explain)?;
    let encoder = tab.encoder();
    let area = name(item.area);
    let mut result = ToolResult::read(call.tool(), format!("{} items of {area}", items.len()));
    if let Some(key) = item.key {
        result.receipt.evidence.value = Some(items.first().map(|(_, value)| encoder.redact(value).into_owned()).into());
        if items.is_empty() {
            result.print(format!("absent: {area} has no key {}.", encoder.quote(&clip(key, 100))));
        }
    } else if items.is_empty() {
        result.print(format!("No {area} items found"));
    }
    let lines =
        items.iter().map(|(key, value)| format!("- {}", encoder.inline(&format!("{}={value}", clip(key, 200)))));
    output_file::lines(call, None, "", lines.collect(), "browser_evaluate can list the keys.", &mut result)?;
    Ok(result)
}

async fn change(cx: &mut ActionContext<'_>, item: Item<'_>) -> Result<(), ToolError> {
    let tab = cx.tab;
    let area = name(item.area);
    let key = item.key.map(|key| tab.encoder().quote(&clip(key, 80)));
    cx.describe(match (key, item.value) {
        (Some(key), Some(_)) => format!("set {key} in {area}"),
        (Some(key), None) => format!("delete {key} from {area}"),
        (None, _) => format!("clear {area}"),
    });
    if let Err(Error::Threw(_)) = tab.page.content.storage_items(Item { key: Some(""), ..item }, 0).await {
        return Err(no_storage());
    }
    let mut action = cx.input_lock.prepare_page(None, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
    let is_read_back = cx.send(action.change_storage(item)).await?;
    cx.settle(action).await;
    cx.set_verified(is_read_back == Some(true));
    Ok(())
}

fn name(area: Area) -> &'static str {
    match area {
        Area::Local => "localStorage",
        Area::Session => "sessionStorage",
    }
}

fn no_storage() -> ToolError {
    ToolError::refused(Code::NotFound, "this page has no storage. Open a page of the site first.")
}
