//! Turns what a person does in a lesson's tabs into calls of the tools, in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use surefoot_browser::{Control, Gesture, GestureKind, PersonInput, Phase, Spot};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use surefoot_core::sensitive::is_sensitive;
use surefoot_core::target::Ref;
use surefoot_core::tool::ToolCall;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Lesson, call};
use crate::action::broker;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::api::catalog;
use crate::api::host::Host;
use crate::services::recording::{Before, Recorder};
use crate::services::takeover;
use crate::state::caller::Caller;
use crate::state::tab::{Tab, TabContext};

/// An action that the person has done already. It passes the broker only to be journalled and recorded.
enum Done<'a> {
    Typed(&'a Control, &'a str),
    AnsweredDialog { is_accepted: bool },
}

impl Lesson {
    /// Passes on input from the live picture, once all that came before it has been done.
    pub async fn relay(&self, tab: &Arc<Tab>, input: &PersonInput) -> Result<Option<Spot>, ToolError> {
        let is_move = matches!(input, PersonInput::Mouse { phase: Phase::Move, .. } | PersonInput::Wheel { .. });
        if !is_move {
            self.catch_up(false).await;
        }
        let (tool, arguments) = match input {
            PersonInput::Dialog { accept, text } => {
                let text = Some(text).filter(|text| *accept && !text.is_empty());
                ("browser_handle_dialog", json!({ "accept": accept, "promptText": text }))
            }
            PersonInput::Go { steps: 0 } => ("browser_reload", json!({})),
            PersonInput::Go { steps: ..0 } => ("browser_navigate_back", json!({})),
            PersonInput::Go { .. } => ("browser_navigate_forward", json!({})),
            _ => return takeover::relay(tab, input).await,
        };
        self.catch_up(true).await;
        let _doing = self.doing.lock().await;
        self.act(tab, tool, arguments).await;
        tab.page.dialogs.take_last_answer();
        Ok(None)
    }

    /// A program's step names files of its project, so these are copied to the output folder.
    pub async fn give_files(&self, tab: &Arc<Tab>, files: &[PathBuf]) -> Result<(), ToolError> {
        let folder = self.client.settings.output_folder();
        let mut paths = Vec::new();
        for file in files {
            let path = folder.join(format!("r{}", self.task.id)).join(file.file_name().unwrap_or_default());
            let copied = async {
                surefoot_browser::create_output_folder(&folder)?;
                tokio::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).await?;
                tokio::fs::copy(file, &path).await
            };
            let unwritable =
                |error| ToolError::failed(Code::FileError, format!("cannot write {}: {error}.", path.display()));
            copied.await.map_err(unwritable)?;
            paths.push(path.to_string_lossy().into_owned());
        }
        let _doing = self.doing.lock().await;
        if paths.is_empty() {
            tab.page.lock_input().await.dismiss_chooser();
        } else {
            self.act(tab, "browser_file_upload", json!({ "paths": paths })).await;
        }
        Ok(())
    }

    /// With `ends_typing`, also what is being typed into the field that has the focus.
    pub(super) async fn catch_up(&self, ends_typing: bool) {
        self.fetch_gestures(ends_typing).await;
        self.do_gestures().await;
    }

    pub(super) async fn fetch_gestures(&self, ends_typing: bool) {
        let _fetching = self.fetching.lock().await;
        for tab in self.tabs() {
            // A page that cannot answer keeps its gestures for the next time.
            for (document, gesture) in tab.page.person.take_gestures(ends_typing).await.unwrap_or_default() {
                *self.takeover.used_at.lock() = Instant::now();
                self.waiting.lock().push_back((Arc::clone(&tab), document, gesture));
            }
        }
    }

    pub(super) async fn do_gestures(&self) {
        let _doing = self.doing.lock().await;
        // In a window, the browser itself takes the answer to a dialog.
        for tab in self.tabs() {
            if let Some((is_accepted, text)) = tab.page.dialogs.take_last_answer() {
                let arguments = json!({ "accept": is_accepted, "promptText": text });
                self.note(&tab, "browser_handle_dialog", arguments, Done::AnsweredDialog { is_accepted }, None).await;
            }
        }
        let next = || self.waiting.lock().pop_front();
        while let Some((tab, document, gesture)) = next() {
            self.do_gesture(&tab, document, gesture).await;
        }
    }

    async fn do_gesture(&self, tab: &Arc<Tab>, document: u64, Gesture { element, what }: Gesture) {
        let element = element.map(|element| Ref { document, element });
        let missed = || {
            let message = "the page changed before that could be recorded. Do it again.";
            self.add_step(&Receipt::of_error("teach", &ToolError::refused(Code::Stale, message)));
        };
        let target = element.map(|element| element.to_string());
        let (tool, arguments) = match what {
            GestureKind::Focused => {
                let named = self.name_field(tab, element).await;
                let mut fields = self.fields.lock();
                fields.remove(&document);
                return fields.extend(named.map(|named| (document, named)));
            }
            GestureKind::Typed { text } => {
                let Some((control, before)) = self.fields.lock().remove(&document) else { return missed() };
                let arguments = json!({ "target": control.line.reference().to_string(), "text": text });
                let done = Done::Typed(&control, &text);
                return self.note(tab, "browser_type", arguments, done, Some(before.with_text(&text))).await;
            }
            _ if target.is_none() => return missed(),
            GestureKind::Click => ("browser_click", json!({ "target": target })),
            GestureKind::DoubleClick => ("browser_click", json!({ "target": target, "doubleClick": true })),
            GestureKind::RightClick => ("browser_click", json!({ "target": target, "button": "right" })),
            GestureKind::Choose { labels } => ("browser_select_option", json!({ "target": target, "values": labels })),
            GestureKind::Key { key, is_on_control } => {
                ("browser_press_key", json!({ "key": key, "target": is_on_control.then_some(target) }))
            }
        };
        self.act(tab, tool, arguments).await;
    }

    async fn act(&self, tab: &Arc<Tab>, tool: &str, mut arguments: Value) {
        arguments["tab"] = tab.name().into();
        arguments["task"] = format!("r{}", self.task.id).into();
        // The person has the page in front of them, whatever the last reply showed.
        self.client.session.views.lock().clear();
        self.add_step(&call(&self.client, tool, arguments).await.receipt);
    }

    async fn name_field(&self, tab: &Tab, field: Option<Ref>) -> Option<(Control, Before)> {
        let Host { state, services, .. } = &self.host;
        let field = field?;
        let control = tab.page.elements.inspect(field).await.ok()?;
        let request = request("browser_type", &json!({ "target": field.to_string(), "text": "" })).ok()?;
        let (caller, task) = (&self.caller(), &*self.task);
        let recorder =
            Recorder { caller, request: &request, tab, task, tasks: &state.tasks, secrets: &services.secrets };
        Some((control, Box::pin(recorder.before()).await?))
    }

    fn caller(&self) -> Caller<'_> {
        Caller::new(&self.client.settings, &self.client.session, CancellationToken::new())
    }

    async fn note(&self, tab: &Arc<Tab>, tool: &str, arguments: Value, done: Done<'_>, before: Option<Before>) {
        let Host { state, services, .. } = &self.host;
        let caller = self.caller();
        let context = TabContext { tab: Arc::clone(tab), task: Some(Arc::clone(&self.task)) };
        let noted = async {
            let request = request(tool, &arguments)?;
            let call =
                Call { shows_page: false, seen_before: before.into(), ..Call::new(state, services, &caller, request) };
            Box::pin(broker::perform_in(&call, &context, &done, None)).await
        };
        self.add_step(&noted.await.map_or_else(|error| Receipt::of_error(tool, &error), |result| result.receipt));
    }
}

impl ActionHandler for Done<'_> {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        match *self {
            Self::AnsweredDialog { is_accepted } => {
                cx.describe(format!("{} dialog", if is_accepted { "accept" } else { "dismiss" }));
            }
            Self::Typed(control, text) => {
                cx.describe_on("type into", &control.line);
                if control.is_password {
                    cx.tab.add_passwords(&[text.to_owned()]);
                    return Ok(());
                }
                let known =
                    if is_sensitive(&control.line.name) { &mut cx.texts.sensitive } else { &mut cx.texts.plain };
                known.push(text.to_owned());
                if !control.is_for_search {
                    cx.tab.page.network.add_entered(text);
                }
            }
        }
        Ok(())
    }
}

fn request(tool: &str, arguments: &Value) -> Result<ToolCall, ToolError> {
    Ok(ToolCall::parse(catalog::all(), tool, arguments.as_object().cloned().unwrap_or_default())?)
}
