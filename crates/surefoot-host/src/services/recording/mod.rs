//! Keeps what is done by hand in a task, so that it can become a program.

mod naming;

use serde_json::{Map, Value};
use surefoot_browser::Traffic;
use surefoot_core::condition::Condition;
use surefoot_core::error::Code;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::program::record::{Control, Entry, RecordedAction};
use surefoot_core::receipt::Outcome;
use surefoot_core::secret::marker;
use surefoot_core::target::Target;
use surefoot_core::tool::{StepRole, StepType, ToolCall, paths};

use super::files;
use super::secrets::Secrets;
use crate::result::ToolResult;
use crate::state::caller::Caller;
use crate::state::tab::Tab;
use crate::state::task::Task;

/// Records one call in a task.
pub struct Recorder<'a> {
    pub caller: &'a Caller<'a>,
    pub request: &'a ToolCall,
    pub tab: &'a Tab,
    pub task: &'a Task,
    pub secrets: &'a Secrets,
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

impl Recorder<'_> {
    /// Before an action, while its targets are still there to be named.
    pub async fn before(&self) -> Option<RecordedAction> {
        let definition = self.request.definition;
        if definition.step_role == StepRole::NeverRecorded {
            self.warn(format!("{} is not recorded, so the draft lacks what it did.", definition.name));
            return None;
        }
        let mut recorded = self.begin()?;
        let earlier = self.task.recording.lock().actions.clone();
        let mut arguments = Value::from(self.request.arguments.clone());
        for pointer in recorded.target_pointers() {
            let Some(Value::String(target)) = arguments.pointer_mut(&pointer) else { continue };
            // A list's words change from page to page, so a target that was written for it is better than any made of them.
            if self.request.behavior.never_writes && matches!(Target::parse(target), Ok(Target::Query(_))) {
                recorded.controls.push(Control::default());
                continue;
            }
            let Ok(Some(named)) = self.caller.cancellable(naming::name(self.tab, target, &earlier)).await else {
                recorded.controls.push(Control::default());
                continue;
            };
            if let Some(warning) = named.warning {
                self.warn(warning);
            }
            *target = named.target;
            recorded.controls.push(named.control);
        }
        recorded.arguments = self.tidied(arguments.as_object().cloned().unwrap_or_default());
        recorded.expect = self.request.options.expect.clone().filter(|expect| has_no_ref(expect));
        Some(recorded)
    }

    pub async fn after(&self, mut recorded: RecordedAction, seen: Observed<'_>, result: &ToolResult) {
        let Self { caller, tab, task, .. } = self;
        let receipt = &result.receipt;
        let has_had_effect = seen.has_navigated
            || matches!(result.effect, Effect::Accepted | Effect::Unknown)
            || receipt.code == Some(Code::ExpectFailed);
        if receipt.outcome == Outcome::Refused {
            return;
        }
        if receipt.outcome.is_error() && !has_had_effect {
            let Some(opening) = opening_of(recorded).filter(|_| receipt.code == Some(Code::NoOption)) else { return };
            recorded = opening;
        }
        if self.request.behavior.types_character
            && let Ok(Ok(passwords)) = caller.cancellable(tab.page.content.passwords()).await
            && !passwords.is_empty()
        {
            return self.warn("keys that were pressed beside a password field are left out.".into());
        }

        let has_news = result.shows_page() || result.shows_surroundings() || !receipt.evidence.is_empty();
        recorded.had_no_effect = seen.shows_page && receipt.outcome == Outcome::Delivered && !has_news;
        recorded.to = if tab.is_open() { tab.page.status().url } else { String::new() };
        recorded.expect = recorded.expect.filter(|_| !receipt.outcome.is_error());
        recorded.is_submit = seen.is_submit;
        recorded.has_navigated = seen.has_navigated;
        recorded.has_written = main_writes(&receipt.writes).next().is_some() || seen.traffic.may_write_by_get();
        recorded.has_set_cookie = !seen.traffic.cookies_set().is_empty();
        recorded.got_form_back = seen.has_navigated && seen.came_by_post && recorded.to == recorded.from;
        self.drop_passwords(&mut recorded);

        let mut addresses: Vec<String> = receipt.writes.iter().map(|write| write.url.clone()).collect();
        let document = tab.page.frames.document();
        let is_new_document = tab.page.check().is_ok()
            && std::mem::replace(&mut task.recording.lock().sources_read_from, document) != document;
        if is_new_document && let Ok(Ok(sources)) = caller.cancellable(tab.page.content.sources()).await {
            addresses.extend(sources);
        }
        task.recording.lock().add(recorded, &addresses);
    }

    /// For a read that a program needs too, such as a wait.
    pub fn add_read(&self) {
        let Some(mut recorded) = self.begin() else { return };
        recorded.to = recorded.from.clone();
        self.drop_passwords(&mut recorded);
        self.task.recording.lock().add(recorded, &[]);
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
        for text in [&mut recorded.from, &mut recorded.to].into_iter().chain(&mut recorded.expect) {
            *text = encoder.redact(text).into_owned();
        }
    }
}

/// A ref lasts only as long as its page.
fn has_no_ref(condition: &str) -> bool {
    let targets = Condition::parse(condition).map(|condition| condition.literal_targets()).unwrap_or_default();
    targets.iter().all(|target| !matches!(Target::parse(target), Ok(Target::Ref(_))))
}

/// A choice that found no such option still opened its list, in which the agent may go on by clicking.
fn opening_of(mut recorded: RecordedAction) -> Option<RecordedAction> {
    recorded.arguments.retain(|name, _| name == "target");
    let opens = recorded.step.name == "select_option" && recorded.controls.iter().all(|list| !list.was_open);
    let step = StepType { name: "click", targets: recorded.step.targets, ..StepType::default() };
    opens.then_some(RecordedAction { step, ..recorded })
}
