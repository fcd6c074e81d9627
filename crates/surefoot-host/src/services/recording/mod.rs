//! Keeps what is done by hand in a task, so that it can become a program.

mod naming;
mod presets;
mod said;

use std::path::Path;

use serde_json::{Map, Value};
use surefoot_browser::Traffic;
use surefoot_core::condition::Condition;
use surefoot_core::error::Code;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::words::is_write_label;
use surefoot_core::program::record::{Entry, Purpose, RecordedAction, WriteKind};
use surefoot_core::receipt::Outcome;
use surefoot_core::secret::marker;
use surefoot_core::target::Ref;
use surefoot_core::tool::{StepRole, StepType, StepValue, ToolCall, paths};
use tokio::time::Instant;

use self::naming::Named;
use super::secrets::Secrets;
use super::{conditions, files, targets};
use crate::result::ToolResult;
use crate::state::caller::Caller;
use crate::state::tab::Tab;
use crate::state::task::Task;
use crate::state::tasks::Tasks;

pub use self::said::{after_write as said_after_write, reasons as reasons_on_page};

/// A longer value that was read is no name or number that the agent would type elsewhere.
const MAX_READ_BYTES: usize = 200;

/// Records one call in a task.
pub struct Recorder<'a> {
    pub caller: &'a Caller<'a>,
    pub request: &'a ToolCall,
    pub tab: &'a Tab,
    pub task: &'a Task,
    pub tasks: &'a Tasks,
    pub secrets: &'a Secrets,
}

/// An action that is about to be done, and its page as it is.
pub struct Before {
    action: RecordedAction,
    presets: Vec<RecordedAction>,
    /// For each control, unless it is not on the page yet: its name, and what it holds if it is a field.
    controls: Vec<Option<(Named, Option<Value>)>>,
    /// Set for a control whose label promises a change.
    storage_digest: Option<u32>,
}

/// What the broker saw of an action, beyond its result.
pub struct Observed<'a> {
    pub is_submit: bool,
    pub has_navigated: bool,
    pub came_by_post: bool,
    /// The result would have shown a change to the page.
    pub shows_page: bool,
    pub traffic: &'a Traffic,
}

impl Before {
    /// For a field that was named before a person typed `text` into it.
    pub fn with_text(mut self, text: &str) -> Self {
        self.action.arguments.insert("text".into(), text.into());
        self
    }
}

impl Recorder<'_> {
    /// Before an action, while its targets are still there to be named.
    pub async fn before(&self) -> Option<Before> {
        let definition = self.request.definition;
        if definition.step_role == StepRole::NeverRecorded {
            self.warn(format!("{} is not recorded, so the draft lacks what it did.", definition.name));
            return None;
        }
        self.caller.cancellable(self.look_before(self.begin()?)).await.ok()
    }

    async fn look_before(&self, mut action: RecordedAction) -> Before {
        let tab = self.tab;
        let earlier = self.task.recording.lock().actions.clone();
        action.had_success = self.has_success_after(&earlier).await;
        let mut arguments = Value::from(self.request.arguments.clone());
        let mut controls = Vec::new();
        for pointer in action.target_pointers() {
            let Some(Value::String(target)) = arguments.pointer_mut(&pointer) else { continue };
            let named = if self.gives_value() && controls.is_empty() {
                naming::name_content(tab, target).await
            } else {
                naming::name(tab, target, &earlier).await
            };
            action.controls.push(named.as_ref().map(|named| named.control.clone()).unwrap_or_default());
            controls.push(match named {
                Some(named) => {
                    // A list's words change from page to page, so a target that was written for it is better than one made of them.
                    if !self.request.behavior.never_writes || targets::is_ref(target) {
                        target.clone_from(&named.target);
                    }
                    if let Some(warning) = &named.warning {
                        self.warn(warning.clone());
                    }
                    let value = tab.page.elements.value(named.element).await.ok();
                    Some((named, value))
                }
                None => None,
            });
        }
        action.arguments = self.tidied(arguments.as_object().cloned().unwrap_or_default());
        action.expect = self.request.options.expect.clone().filter(|expect| has_no_ref(expect));
        let mut before = Before { action, presets: Vec::new(), controls, storage_digest: None };
        // A repair stands for one step, and its proposal changes nothing else.
        if let Some(Some((named, _))) = before.controls.first().filter(|_| self.task.program.is_none()) {
            before.presets = presets::before(tab, &before.action, named, &earlier).await;
            if let Some(element) = named.description.list {
                let list = naming::name(tab, &Ref { element, ..named.element }.to_string(), &earlier).await;
                before.action.list =
                    list.filter(|list| !list.control.is_ambiguous).map(|list| (list.target, list.control));
            }
            if named.control.role == "button"
                && named.control.entry == Entry::Plain
                && is_write_label(&named.control.name)
            {
                before.storage_digest = tab.page.content.storage_digest().await.ok();
            }
        }
        before
    }

    /// Also notes an error that came only after the last write's reply.
    async fn has_success_after(&self, earlier: &[RecordedAction]) -> bool {
        let said = self.task.recording.lock().said.clone();
        // After a restart of the host, what was said is the only sign here of an earlier write.
        let has_written = !said.is_empty() || earlier.iter().any(|action| action.has_written);
        if !has_written || self.tab.page.status().dialog.is_some() {
            return false;
        }
        let last_submit = earlier.iter().rfind(|action| action.is_submit || action.has_written);
        if last_submit.is_some_and(|last| last.has_written) && !said::errors(self.tab).await.is_empty() {
            self.task.recording.lock().mark_last_as_sent_back();
        }
        let Some(success) = &self.task.success else { return false };
        let traffic = self.task.traffic.lock().clone();
        let work = conditions::Work::of(self.task, traffic.as_deref());
        conditions::check_with_gone(success, self.tab, work, &said, Instant::now()).await.holds
    }

    pub async fn after(&self, before: Before, seen: Observed<'_>, result: &ToolResult) {
        if result.receipt.outcome == Outcome::Refused {
            return;
        }
        let Self { caller, tab, task, .. } = self;
        let Before { mut action, presets, controls, storage_digest } = before;
        self.note_result(&mut action, &seen, result);
        let has_had_effect = seen.has_navigated
            || matches!(result.effect, Effect::Accepted | Effect::Unknown)
            || result.receipt.code == Some(Code::ExpectFailed);
        let has_failed = result.receipt.outcome.is_error() && !has_had_effect;
        let looked = async {
            if has_failed {
                action = self.what_stayed(action.clone(), &controls, result.receipt.code).await?;
            } else if let Some(Some((named, _))) = controls.first().filter(|_| action.step.name == "click") {
                self.note_click(&mut action, named).await;
            }
            if self.request.behavior.types_character
                && tab.page.content.passwords().await.is_ok_and(|all| !all.is_empty())
            {
                self.warn("keys that were pressed beside a password field are left out.".into());
                return None;
            }
            // An application with no server keeps its records in the browser.
            if storage_digest.is_some() && action.writes.is_empty() && !has_failed && !seen.has_navigated {
                action.has_written |= tab.page.content.storage_digest().await.ok() != storage_digest;
            }
            if action.has_written && !has_failed {
                let said = said::after_write(tab, &result.gone_texts).await;
                task.recording.lock().said = said;
            }
            let document = tab.page.frames.document();
            if tab.page.check().is_ok()
                && std::mem::replace(&mut task.recording.lock().sources_read_from, document) != document
            {
                let sources = tab.page.content.sources().await.unwrap_or_default();
                task.recording.lock().add_origins(&sources);
            }
            Some(())
        };
        // A call that is cancelled now has still done its action.
        if caller.cancellable(looked).await.map_or(has_failed, |kept| kept.is_none()) {
            return;
        }
        task.recording
            .lock()
            .add_origins(&result.receipt.writes.iter().map(|write| write.url.clone()).collect::<Vec<_>>());
        self.keep(presets.into_iter().chain([action])).await;
    }

    fn note_result(&self, action: &mut RecordedAction, seen: &Observed<'_>, result: &ToolResult) {
        let receipt = &result.receipt;
        let submitter = seen.traffic.submitter().unwrap_or_default();
        let has_news = result.shows_page() || result.shows_surroundings() || !receipt.evidence.is_empty();
        action.had_no_effect = seen.shows_page && receipt.outcome == Outcome::Delivered && !has_news;
        action.to = if self.tab.is_open() { self.tab.page.status().url } else { String::new() };
        action.expect = action.expect.take().filter(|_| !receipt.outcome.is_error());
        action.is_submit = seen.is_submit;
        action.purpose = match () {
            () if seen.traffic.is_sign_in() => Purpose::SignIn,
            () if result.is_meant_to_send => Purpose::Sending,
            () => Purpose::Other,
        };
        action.has_navigated = seen.has_navigated;
        let may_write_by_get = seen.traffic.may_write_by_get() && action.step.role != StepRole::Navigates;
        action.writes =
            seen.traffic.main_sources().iter().map(|source| WriteKind::of(source, &submitter.label)).collect();
        action.has_written = (!action.writes.is_empty() || may_write_by_get) && !submitter.is_search();
        action.has_set_cookie = !seen.traffic.cookies_set().is_empty();
        action.was_sent_back = seen.has_navigated && seen.came_by_post && action.to == action.from;
        let is_output = self.request.definition.step_value == StepValue::Output && !action.has_written;
        action.read = (self.gives_value() || is_output).then(String::new);
    }

    /// Finds out where a click left its control.
    async fn note_click(&self, action: &mut RecordedAction, named: &Named) {
        let Some(control) = action.controls.first_mut() else { return };
        let now = if action.has_navigated { None } else { self.tab.page.elements.describe(named.element).await.ok() };
        control.has_gone = targets::resolve(self.tab, &named.target).await.ok() != Some(named.element);
        let was = &named.description;
        if control.has_gone && !was.heading.is_empty() && !action.has_navigated {
            let heading = format!("heading {}", naming::quoted(&was.heading));
            let is_gone = targets::resolve(self.tab, &heading).await.is_err_and(|error| error.code == Code::NotFound);
            control.closed_heading = is_gone.then_some(heading);
        }
        control.state = match (was.is_checked, was.is_on, now.and_then(|now| now.is_on)) {
            (Some(was_checked), ..) => Some(!was_checked),
            _ if was.is_box => Some(true),
            (_, Some(was_on), Some(is_on)) if !control.has_gone && (is_on != was_on || was.role == "tab") => {
                Some(is_on)
            }
            _ => None,
        };
        // A toggle that changes its name, as "Show" does to "Hide", is missing when it need not be pressed.
        if was.is_on.is_some()
            && control.has_gone
            && !action.has_navigated
            && !action.has_written
            && !is_write_label(&was.name)
        {
            action.if_shown = Some(named.target.clone());
        }
    }

    /// What a failed action left on the page, and so may end up in a commit.
    async fn what_stayed(
        &self,
        mut action: RecordedAction,
        controls: &[Option<(Named, Option<Value>)>],
        code: Option<Code>,
    ) -> Option<RecordedAction> {
        if action.step.role != StepRole::Fills {
            return action.is_submit.then_some(RecordedAction { was_refused: true, has_written: false, ..action });
        }
        if action.step.name == "select_option" {
            return opening_of(action).filter(|_| code == Some(Code::NoOption));
        }
        let mut has_changed = Vec::new();
        for control in controls {
            has_changed.push(match control {
                Some((named, was)) => self.has_new_value(named, was.as_ref()).await,
                None => false,
            });
        }
        // Those before a field that took its value were filled too.
        let last = has_changed.iter().rposition(|has_changed| *has_changed)?;
        action.retain_fields(|place| place <= last);
        action.arguments.shift_remove("submit");
        Some(RecordedAction { is_submit: false, has_written: false, ..action })
    }

    async fn has_new_value(&self, named: &Named, was: Option<&Value>) -> bool {
        let elements = &self.tab.page.elements;
        let has_chip =
            elements.field_state(named.element).await.is_ok_and(|now| now.chips != surefoot_browser::Chips::None);
        has_chip || elements.value(named.element).await.is_ok_and(|now| Some(&now) != was)
    }

    /// For a read that a program needs too, such as a wait, or that may be its result.
    pub async fn add_read(&self, result: &ToolResult) {
        let value = result.receipt.evidence.value.as_ref();
        let is_result =
            self.gives_value() && self.task.program.is_none() && !self.request.arguments.contains_key("offset");
        if !(self.request.behavior.is_recorded_read || (is_result && value != Some(&Value::Null))) {
            return;
        }
        let Some(Before { mut action, controls, .. }) = self.before().await else { return };
        if controls.iter().any(Option::is_none) {
            return self.warn("a read is left out, since nothing but its own words names what it read.".into());
        }
        let text = value.and_then(Value::as_str).filter(|text| text.len() <= MAX_READ_BYTES).unwrap_or_default();
        action.read = self.gives_value().then(|| text.to_owned());
        action.to = action.from.clone();
        self.keep([action]).await;
    }

    fn gives_value(&self) -> bool {
        self.request.definition.step_value == StepValue::Read
    }

    async fn keep(&self, actions: impl IntoIterator<Item = RecordedAction>) {
        for mut action in actions {
            self.drop_passwords(&mut action);
            self.task.recording.lock().add(action);
        }
        self.tasks.store_recording(self.task).await;
    }

    fn begin(&self) -> Option<RecordedAction> {
        Some(RecordedAction {
            step: self.request.definition.step_type()?,
            arguments: self.request.arguments.clone(),
            tab: self.tab.page.number,
            from: self.tab.page.status().url,
            ..RecordedAction::default()
        })
    }

    fn warn(&self, warning: String) {
        self.task.recording.lock().warn(warning);
    }

    /// Without what only repeats a default, and with the address as it was understood.
    fn tidied(&self, mut arguments: Map<String, Value>) -> Map<String, Value> {
        let definition = self.request.definition;
        // A positional argument is never a mere switch.
        arguments.retain(|name, value| *value != false || definition.positionals.contains(&name.as_str()));
        (definition.tidy_step)(&mut arguments);
        // The command line gives a whole path, which would tie the program to this folder.
        if let Some(Value::String(path)) = arguments.get_mut("filename") {
            *path = files::shown(Path::new(path), self.caller.settings);
        }
        if let Some(url) = definition.address.and_then(|name| arguments.get_mut(name)) {
            *url = url.as_str().and_then(|given| files::address(given, self.caller.settings).ok()).into();
        }
        arguments
    }

    fn drop_passwords(&self, recorded: &mut RecordedAction) {
        let encoder = self.tab.encoder();
        let as_marker = |text: &str| {
            self.secrets.named(self.caller.settings, text).ok().flatten().map(|secret| marker(&secret.name))
        };
        let texts = recorded.text_pointers();
        let secret_texts = paths::pointers(self.request.definition.secret_texts, &recorded.arguments);
        let mut arguments = Value::from(std::mem::take(&mut recorded.arguments));
        for (pointer, control) in texts.iter().zip(&mut recorded.controls) {
            let Some(Value::String(text)) = arguments.pointer_mut(pointer) else { continue };
            if let Some(marker) = as_marker(text) {
                control.entry = Entry::Secret;
                *text = marker;
            } else if control.entry == Entry::Password
                || (control.entry == Entry::Plain && encoder.redact(text) != *text)
            {
                control.entry = Entry::Password;
                text.clear();
            }
        }
        for pointer in &secret_texts {
            if let Some(Value::String(text)) = arguments.pointer_mut(pointer)
                && let Some(marker) = as_marker(text)
            {
                *text = marker;
            }
        }
        recorded.arguments = encoder.redact_all(&arguments).as_object().cloned().unwrap_or_default();
        for text in
            [&mut recorded.from, &mut recorded.to].into_iter().chain(&mut recorded.expect).chain(&mut recorded.read)
        {
            *text = encoder.redact(text).into_owned();
        }
    }
}

/// A ref lasts only as long as its page.
fn has_no_ref(condition: &str) -> bool {
    let targets = Condition::parse(condition).map(|condition| condition.literal_targets()).unwrap_or_default();
    !targets.iter().any(|target| targets::is_ref(target))
}

/// A choice that found no such option still opened its list, in which the agent may go on by clicking.
fn opening_of(mut recorded: RecordedAction) -> Option<RecordedAction> {
    recorded.arguments.retain(|name, _| name == "target");
    let opens = recorded.step.name == "select_option" && recorded.controls.iter().all(|list| !list.was_open);
    let step = StepType { name: "click", targets: recorded.step.targets, ..StepType::default() };
    opens.then_some(RecordedAction { step, ..recorded })
}
