//! At most once: the journal's answer to a submit, and how a repeat is told of the first.

use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::sensitive::{HIDDEN, hide_cards};
use surefoot_core::standing::Standing;
use surefoot_journal::{Admission, Entry, IdempotencyKey, Intent, Stored};

use tokio_util::sync::CancellationToken;

use super::submit::Admitted;
use super::{Act, wording};
use crate::arrival::Parcel;
use crate::call::{Call, Caller};
use crate::draft::Draft;
use crate::ledger::{self, number_in};
use crate::profile::hex_digest;
use crate::show;

const MAX_KEY_BYTES: usize = 200;
const MAX_STORED_TEXT_BYTES: usize = 4000;

pub enum Entered {
    First(u64),
    Repeated(Box<Draft>),
}

/// With `has_password`, typed texts count only by their lengths, since a password can be guessed from its hash.
fn key_of(call: &Call, has_password: bool) -> Result<Option<IdempotencyKey>, Fault> {
    let Some(key) = call.request.terms.idempotency_key.clone() else { return Ok(None) };
    if key.is_empty() || key.len() > MAX_KEY_BYTES {
        return Err(Fault::refused(
            Code::InvalidArguments,
            format!("idempotencyKey is 1 to {MAX_KEY_BYTES} bytes long."),
        ));
    }
    let mut arguments = Value::from(call.request.arguments.clone());
    arguments.sort_all_objects();
    if has_password {
        typed_texts(&mut arguments).for_each(|text| *text = text.as_str().map(str::len).into());
    }
    let expect = call.request.terms.expect.as_deref().unwrap_or_default();
    Ok(Some(IdempotencyKey { arguments_hash: hex_digest(&[&key, call.tool(), &arguments.to_string(), expect]), key }))
}

fn typed_texts(arguments: &mut Value) -> impl Iterator<Item = &mut Value> {
    arguments.as_object_mut().into_iter().flatten().flat_map(|(name, value)| match (name.as_str(), value) {
        ("text", text) => vec![text],
        ("fields", Value::Array(fields)) => fields.iter_mut().filter_map(|field| field.get_mut("value")).collect(),
        _ => Vec::new(),
    })
}

fn types_password(act: &Act) -> bool {
    let (mut arguments, encoder) = (Value::from(act.call.request.arguments.clone()), act.tab().encoder());
    typed_texts(&mut arguments).any(|text| text.as_str().is_some_and(|text| encoder.redact(text) != text))
}

/// The first receipt again, if this call's key has been used.
pub async fn by_key(call: &Call<'_>) -> Result<Option<Draft>, Fault> {
    let (Some(key), Some(veiled)) = (key_of(call, false)?, key_of(call, true)?) else { return Ok(None) };
    loop {
        let finished = call.host.ledger.finished.notified();
        let (project, key, veiled) = (call.settings.project_key(), key.clone(), veiled.clone());
        let found = call.host.ledger.with(move |journal| match journal.by_key(&project, &key)? {
            Some(Admission::KeyConflict(_)) => journal.by_key(&project, &veiled),
            found => Ok(found),
        });
        match found.await? {
            Some(Admission::SameKey(first)) if first.standing == Standing::InFlight => {
                call.unless_called_off(finished).await?
            }
            Some(Admission::SameKey(first)) => return Ok(Some(repeat(call, first))),
            Some(Admission::KeyConflict(first)) => return Err(key_conflict(&first)),
            _ => return Ok(None),
        }
    }
}

/// Puts the intent on disk, unless the journal knows of the key, or of an equal submit to one that is `guarded`.
pub async fn enter(act: &mut Act<'_>, guarded: Option<(&str, &Admitted)>) -> Result<Entered, Fault> {
    let (call, ledger) = (act.call, &act.call.host.ledger);
    let mut fingerprint = guarded.map(|(fingerprint, _)| fingerprint.to_owned());
    // A key says that the caller knows which of its calls are the same.
    let may_be_blind = call.request.terms.idempotency_key.is_none()
        && !call.session.is_script()
        && crate::runs::gate::may_be_blind_retry(act.place);
    let content = guarded.and_then(|(_, admitted)| admitted.content.clone()).filter(|_| may_be_blind);
    let has_new_code =
        |other: &Stored| guarded.is_some_and(|(_, admitted)| ledger.has_other_code(other.id, &admitted.before.code));
    let bad_resend = || {
        Fault::refused(Code::InvalidArguments, "resend must be the id of a receipt for this same action, such as a41.")
    };
    let mut resend =
        call.request.terms.resend.as_deref().map(|id| number_in(id, 'a').ok_or_else(bad_resend)).transpose()?;
    let key = key_of(call, call.request.terms.idempotency_key.is_some() && types_password(act))?;
    let id = ledger.next_id().await?;
    let mut entry = entry(act, id);
    entry.receipt.outcome = Outcome::Uncertain;
    loop {
        let finished = ledger.finished.notified();
        let intent = Intent {
            entry: entry.clone(),
            fingerprint: fingerprint.clone(),
            content: content.clone().filter(|_| fingerprint.is_some()),
            key: key.clone(),
            resend: resend.filter(|_| fingerprint.is_some()),
        };
        match ledger.with(move |journal| journal.admit(&intent, ledger::now())).await? {
            Admission::Admitted => return Ok(Entered::First(id)),
            Admission::Equal(other) if crate::runs::gate::is_other_work(act, &other).await? => fingerprint = None,
            // Whether the other one writes at all is not known until it ends.
            Admission::Equal(other) | Admission::SameKey(other) if other.standing == Standing::InFlight => {
                call.unless_called_off(finished)
                    .await
                    .map_err(|fault| if fault.code == Code::Timeout { equal(&other) } else { fault })?;
            }
            // Two equal steps of one batch are meant.
            Admission::Equal(other)
                if other.standing == Standing::Unacknowledged && resend != Some(other.id) && is_own(call, other.id) =>
            {
                resend = Some(other.id);
            }
            // A developer has edited the page, and tries it again.
            Admission::Equal(other) | Admission::SameContent(other)
                if resend != Some(other.id) && has_new_code(&other) =>
            {
                resend = Some(other.id);
            }
            Admission::SameContent(other)
                if is_meant_again(call, other.id, guarded.and_then(|(_, own)| own.document)) =>
            {
                resend = Some(other.id)
            }
            Admission::Equal(other) => return Err(refuse(act, &other, equal(&other))),
            Admission::SameContent(other) => {
                let fault = same_content(act, &other);
                return Err(refuse(act, &other, fault));
            }
            Admission::SameKey(first) => return Ok(Entered::Repeated(Box::new(repeat(call, first)))),
            Admission::KeyConflict(first) => return Err(key_conflict(&first)),
            Admission::BadResend => return Err(bad_resend()),
        }
    }
}

/// Spares a person the question about a submit that would be refused anyway. Only [`enter`] admits one.
pub async fn refuse_doubtful(act: &mut Act<'_>, fingerprint: &str) -> Result<(), Fault> {
    let (call, fingerprint) = (act.call, fingerprint.to_owned());
    let holder = call.host.ledger.with(move |journal| journal.holder(&fingerprint, ledger::now())).await?;
    let is_firm = |other: &Stored| other.standing == Standing::Doubtful && call.request.terms.resend.is_none();
    match holder.filter(is_firm) {
        Some(other) if !crate::runs::gate::is_other_work(act, &other).await? => Err(refuse(act, &other, equal(&other))),
        _ => Ok(()),
    }
}

fn refuse(act: &mut Act, first: &Stored, fault: Fault) -> Fault {
    act.draft.witness("first", serde_json::to_value(&first.receipt).unwrap_or_default());
    fault
}

/// Whether entering the same content again is a script's loop, and no retry after a lost reply.
fn is_meant_again(call: &Call, first: u64, document: Option<u64>) -> bool {
    // Calling a page tool again is all that pressing its button twice could be.
    let is_tool = matches!(call.request.operation, surefoot_core::operation::Operation::PageTool(_));
    let streak = call.session.streak.lock();
    is_own(call, first)
        || streak.accepted_after(first).is_some_and(|count| is_tool || count > 0)
        || document.is_some_and(|document| streak.has_gone_on(first, document))
}

fn is_own(call: &Call, id: u64) -> bool {
    call.parcels.lock().iter().any(|parcel| parcel.id == id)
}

/// The action as the journal keeps it.
pub fn entry(act: &mut Act, id: u64) -> Entry {
    show::locate(act.place, &mut act.draft);
    let mut arguments = Value::from(act.call.request.arguments.clone());
    mask(&mut arguments, "", &act.plain_texts, &encoder_for_journal(act));
    Entry {
        id,
        project: act.call.settings.project_key(),
        profile: act.tab().profile.name.clone(),
        run: act.place.task.as_ref().map(|task| task.id),
        arguments,
        receipt: Receipt { id: Some(format!("a{id}")), ..receipt_for_journal(act) },
    }
}

/// The agent may read back what it typed. The journal, which lasts, may not.
fn encoder_for_journal(act: &Act) -> Encoder {
    let mut encoder = act.tab().encoder();
    act.sensitive_texts.iter().for_each(|text| encoder.hide(text));
    encoder
}

pub fn receipt_for_journal(act: &Act) -> Receipt {
    let (mut receipt, encoder) = (act.draft.receipt.clone(), encoder_for_journal(act));
    let hide = |text: &mut String| {
        let is_sensitive = act.sensitive_texts.contains(text);
        *text = if is_sensitive { HIDDEN.into() } else { hide_cards(&encoder.redact(text)).into_owned() };
    };
    let mut values: Vec<&mut Value> = receipt.evidence.values_mut().collect();
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => hide(text),
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.values_mut()),
            _ => {}
        }
    }
    receipt.url.iter_mut().chain([&mut receipt.summary]).for_each(hide);
    receipt
}

fn mask(value: &mut Value, name: &str, plain: &[String], encoder: &Encoder) {
    match value {
        Value::String(text) => {
            let is_unchecked = matches!(name, "text" | "value" | "promptText" | "headers") && !plain.contains(text);
            *text = if is_unchecked {
                HIDDEN.into()
            } else {
                clip(&hide_cards(&encoder.redact(text)), MAX_STORED_TEXT_BYTES).into_owned()
            };
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, name, plain, encoder)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| mask(field, name, plain, encoder)),
        _ => {}
    }
}

fn repeat(call: &Call, first: Stored) -> Draft {
    call.parcels.lock().push(Parcel::new(first.id, first.standing == Standing::Unacknowledged));
    let lines = wording::sent_lines(&first.receipt);
    let mut draft = Draft::of(first.receipt);
    lines.into_iter().for_each(|line| draft.note(line));
    draft
        .note(format!("This is the receipt of the first call with that key, {}. Nothing was sent now.", age(first.at)));
    draft
}

fn key_conflict(first: &Stored) -> Fault {
    Fault::refused(
        Code::KeyConflict,
        "that idempotencyKey was used with other arguments. Use a new key for a new action.",
    )
    .with_details([format!("- {}", line(first))])
}

fn equal(first: &Stored) -> Fault {
    let id = first.id;
    let message = format!(
        "the same was already done as a{id}, and may have taken effect. Nothing was sent now. Check on the site; only if it has to happen again, repeat with resend \"a{id}\"."
    );
    Fault::refused(Code::Unsettled, message).with_details([format!("- {}", line(first))])
}

fn same_content(act: &Act, first: &Stored) -> Fault {
    let id = first.id;
    let way = match act.place.task.as_ref().is_some_and(|task| task.run.is_at_work()) {
        true => "start the program with an idempotencyKey".to_owned(),
        false => format!("repeat with resend \"a{id}\""),
    };
    let message = format!(
        "the site has just accepted the same content, as a{id}. Nothing was sent now. To send it a second time, {way}."
    );
    Fault::refused(Code::Unsettled, message).with_details([format!("- {}", line(first))])
}

/// A receipt on one line, with its age and what it sent.
pub fn line(stored: &Stored) -> String {
    let receipt = &stored.receipt;
    let mut parts = vec![format!("{}, {}", age(stored.at), clip(receipt.verdict().trim_end_matches('.'), 300))];
    parts.extend(wording::sent_lines(receipt));
    parts.join("; ")
}

pub fn age(at: i64) -> String {
    match (ledger::now() - at).max(0) / 1000 {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// The project's unsettled submits, without those whose replies are simply on their way.
pub async fn unsettled(caller: &Caller<'_>, limit: usize) -> Result<Vec<String>, Fault> {
    let (project, ledger) = (caller.settings.project_key(), &caller.host.ledger);
    let is_abandoned = |(id, cancel): (&u64, &CancellationToken)| cancel.is_cancelled().then_some(*id);
    let abandoned: Vec<u64> = ledger.followed.lock().iter().filter_map(is_abandoned).collect();
    let found = ledger.with(move |journal| {
        let mut all = Vec::new();
        // Nobody will read the replies of these, so they are told of while they are still in flight.
        for id in abandoned {
            all.extend(journal.action(&project, id)?.filter(|stored| stored.standing == Standing::InFlight));
        }
        let mut ended = journal.unsettled(&project, ledger::now(), 200)?;
        all.retain(|stored| ended.iter().all(|other| other.id != stored.id));
        all.append(&mut ended);
        Ok(all)
    });
    let mut all = found.await?;
    all.retain(|stored| stored.standing == Standing::Doubtful || !ledger.travelling.lock().contains(&stored.id));
    let mut lines: Vec<String> = all
        .iter()
        .take(limit)
        .map(|stored| format!("Unsettled, so not to be repeated unchecked: {}", line(stored)))
        .collect();
    lines.extend((all.len() > limit).then(|| "More are unsettled; run with action \"list\" gives them.".into()));
    Ok(lines)
}
