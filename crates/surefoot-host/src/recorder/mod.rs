//! Keeps what is done by hand in a task, so that it can become a program. Outside a task it does nothing.

mod naming;
pub mod save;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_browser::Traffic;
use surefoot_core::condition::Condition;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::Code;
use surefoot_core::operation::{Operation, Tool};
use surefoot_core::program::record::{Control, Deed, Entry, entry_pointer, target_pointers};
use surefoot_core::program::step_name;
use surefoot_core::receipt::Outcome;
use surefoot_core::secret::{in_marker, marker};
use surefoot_core::sites::origin_of;
use surefoot_core::target::Target;

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::secrets::give;
use crate::tabs::Place;

const MAX_DEEDS: usize = 500;
const MAX_WARNINGS: usize = 5;
/// Their arguments hold logins and made-up answers, which do not belong in a file that is shared.
const UNRECORDED_BUNDLES: &[&str] = &["storage", "network"];

/// A task's deeds. They last only as long as the host.
#[derive(Default)]
pub struct Trail(Mutex<Kept>);

#[derive(Default, Clone)]
pub struct Kept {
    pub deeds: Vec<Deed>,
    /// The origins that its pages took code from or wrote to.
    pub origins: Vec<String>,
    /// What a person should look at in the draft.
    pub warnings: Vec<String>,
    /// It has been kept since the task began, and nothing was left out for lack of room.
    pub is_whole: bool,
    /// The document whose sources are among the origins.
    surveyed: Option<u64>,
}

/// What the broker saw of an action, beyond its reply.
pub struct Seen<'a> {
    pub is_submit: bool,
    pub has_navigated: bool,
    pub came_by_post: bool,
    pub traffic: &'a Traffic,
}

impl Trail {
    pub fn begin(&self) {
        *self.0.lock() = Kept { is_whole: true, ..Kept::default() };
    }

    pub fn kept(&self) -> Kept {
        self.0.lock().clone()
    }

    fn warn(&self, warning: String) {
        let warnings = &mut self.0.lock().warnings;
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn add(&self, deed: Option<Deed>, origins: impl IntoIterator<Item = String>) {
        let mut kept = self.0.lock();
        for origin in origins.into_iter().filter_map(|address| origin_of(&address)) {
            if kept.origins.len() < MAX_DEEDS && !kept.origins.contains(&origin) {
                kept.origins.push(origin);
            }
        }
        kept.is_whole &= kept.deeds.len() < MAX_DEEDS;
        if kept.is_whole {
            kept.deeds.extend(deed);
        }
    }
}

fn trail_of<'a>(call: &Call, place: &'a Place) -> Option<&'a Trail> {
    let task = place.task.as_ref().filter(|task| !task.run.is_at_work() && !call.cancel.is_cancelled())?;
    Some(&task.trail)
}

/// Before an action, while its targets are still there to be named.
pub async fn before(call: &Call<'_>, place: &Place) -> Option<Deed> {
    let (trail, tab, tool) = (trail_of(call, place)?, &place.tab, Tool::named(call.tool())?);
    if tool.definition.bundle.is_some_and(|bundle| UNRECORDED_BUNDLES.contains(&bundle.name)) {
        trail.warn(format!("{} is not recorded, so the draft lacks what it did.", call.tool()));
        return None;
    }
    let (step, mut arguments) = (step_name(tool)?, Value::from(call.request.arguments.clone()));
    let mut controls = Vec::new();
    for pointer in target_pointers(&call.request.arguments) {
        let given = arguments.pointer(&pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let named = call.unless_called_off(naming::name(tab, &given, &trail.kept().deeds)).await.ok().flatten();
        let (target, control) = named.map_or((given, Control::default()), |named| {
            named.warning.into_iter().for_each(|warning| trail.warn(warning));
            (named.target, named.control)
        });
        arguments.pointer_mut(&pointer).into_iter().for_each(|slot| *slot = target.as_str().into());
        controls.push(control);
    }
    let is_lasting = |expect: &&String| {
        let targets = Condition::parse(expect).map(|condition| condition.literal_targets()).unwrap_or_default();
        targets.iter().all(|target| !matches!(Target::parse(target), Ok(Target::Ref(_))))
    };
    let expect = call.request.terms.expect.as_ref().filter(is_lasting).cloned();
    let arguments = tidied(step, arguments.as_object().cloned().unwrap_or_default(), call);
    Some(Deed {
        step,
        arguments,
        controls,
        expect,
        tab: tab.page.number,
        from: tab.page.status().url,
        ..Deed::default()
    })
}

/// Without what only repeats a default, and with the address as it was understood.
fn tidied(step: &str, mut arguments: Map<String, Value>, call: &Call) -> Map<String, Value> {
    arguments.retain(|name, value| name == "accept" || (*value != false && !(step == "tabs" && name == "index")));
    let fields = arguments.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten();
    for field in fields.filter_map(Value::as_object_mut) {
        field.retain(|name, value| name != "name" && (name != "type" || value == "combobox"));
        field.sort_keys();
    }
    if let Some(url) = arguments.get_mut("url") {
        *url = url.as_str().and_then(|given| crate::files::address(given, call.settings).ok()).into();
    }
    arguments
}

pub async fn after(call: &Call<'_>, place: &Place, mut deed: Deed, seen: Seen<'_>, draft: &Draft) {
    let (Some(task), tab, receipt) = (&place.task, &place.tab, &draft.receipt) else { return };
    let trail = &task.trail;
    let has_left_a_mark = seen.has_navigated
        || matches!(draft.effect, Effect::Accepted | Effect::Unknown)
        || receipt.code.as_deref() == Some(Code::ExpectFailed.as_str());
    if receipt.outcome == Outcome::Refused {
        return;
    }
    if receipt.outcome.is_error() && !has_left_a_mark {
        let lacks_option = receipt.code.as_deref() == Some(Code::NoOption.as_str());
        let Some(opening) = opening_of(deed).filter(|_| lacks_option) else { return };
        deed = opening;
    }
    let is_one_key = matches!(&call.request.operation, Operation::PressKey(press) if press.key.chars().count() == 1);
    if is_one_key
        && call
            .unless_called_off(tab.page.content.passwords())
            .await
            .is_ok_and(|found| found.is_ok_and(|all| !all.is_empty()))
    {
        return trail.warn("keys that were pressed beside a password field are left out.".into());
    }
    let shown =
        [Section::Page, Section::Changes, Section::Snapshot, Section::Modal, Section::Events, Section::PageTools];
    deed.had_no_effect = call.shows_page
        && receipt.outcome == Outcome::Delivered
        && receipt.evidence.is_empty()
        && !shown.into_iter().any(|section| draft.has(section));
    deed.to = if tab.is_open() { tab.page.status().url } else { String::new() };
    deed.expect = deed.expect.filter(|_| !receipt.outcome.is_error());
    (deed.is_submit, deed.has_navigated) = (seen.is_submit, seen.has_navigated);
    deed.has_written = main_writes(&receipt.writes).next().is_some() || seen.traffic.may_write_by_get();
    deed.has_set_cookie = !seen.traffic.cookies_set().is_empty();
    deed.is_bounced = seen.has_navigated && seen.came_by_post && deed.to == deed.from;
    drop_passwords(&mut deed, call, place);

    let mut origins: Vec<String> = receipt.writes.iter().map(|write| write.url.clone()).collect();
    let document = tab.page.frames.document();
    if tab.page.check().is_ok() && std::mem::replace(&mut trail.0.lock().surveyed, document) != document {
        origins.extend(
            call.unless_called_off(tab.page.content.sources()).await.ok().and_then(Result::ok).unwrap_or_default(),
        );
    }
    trail.add(Some(deed), origins);
}

/// A choice that found no such option still opened its list, in which the agent may go on by clicking.
fn opening_of(mut deed: Deed) -> Option<Deed> {
    deed.arguments.retain(|name, _| name == "target");
    let opens = deed.step == "select_option" && deed.controls.iter().all(|list| !list.was_open);
    opens.then_some(Deed { step: "click", ..deed })
}

/// A wait is the one read that a program needs too.
pub fn note_wait(call: &Call, place: &Place, draft: &Draft) {
    let Operation::WaitFor(wait) = &call.request.operation else { return };
    let is_for_text = (wait.text.is_some() || wait.text_gone.is_some()) && !draft.receipt.outcome.is_error();
    let Some(trail) = trail_of(call, place).filter(|_| is_for_text) else { return };
    let (url, arguments) = (place.tab.page.status().url, call.request.arguments.clone());
    let mut deed =
        Deed { step: "wait_for", arguments, tab: place.tab.page.number, from: url.clone(), to: url, ..Deed::default() };
    drop_passwords(&mut deed, call, place);
    trail.add(Some(deed), []);
}

fn drop_passwords(deed: &mut Deed, call: &Call, place: &Place) {
    let (encoder, pointers) = (place.tab.encoder(), target_pointers(&deed.arguments));
    let mut arguments = Value::from(std::mem::take(&mut deed.arguments));
    for (pointer, control) in pointers.iter().zip(&mut deed.controls) {
        let Some(Value::String(text)) = arguments.pointer_mut(&entry_pointer(pointer)) else { continue };
        if matches!(give::named(call, text), Ok(Some(_))) {
            (control.entry, *text) = (Entry::Secret, marker(in_marker(text).unwrap_or(text)));
        } else if control.entry == Entry::Password || (control.entry == Entry::Plain && encoder.redact(text) != *text) {
            (control.entry, *text) = (Entry::Password, String::new());
        }
    }
    // A secret's name stays the program's own text, wherever a tool takes one.
    let mut loose: Vec<&mut Value> = Vec::new();
    for (name, value) in arguments.as_object_mut().into_iter().flatten() {
        match (name.as_str(), value) {
            ("input", Value::Object(fields)) => loose.extend(fields.values_mut()),
            ("promptText", text) => loose.push(text),
            _ => {}
        }
    }
    for value in loose {
        if let Some(text) = value.as_str().filter(|text| matches!(give::named(call, text), Ok(Some(_)))) {
            *value = marker(in_marker(text).unwrap_or(text)).into();
        }
    }
    deed.arguments = encoder.redact_all(&arguments).as_object().cloned().unwrap_or_default();
    for text in [&mut deed.from, &mut deed.to].into_iter().chain(&mut deed.expect) {
        *text = encoder.redact(text).into_owned();
    }
}
