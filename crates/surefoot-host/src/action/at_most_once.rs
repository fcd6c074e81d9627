//! The journal's answer to a submit, and how a repeat is told of the first.

use serde_json::Value;
use surefoot_core::approval::fields_for_history;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Outcome;
use surefoot_core::status::SubmitState;
use surefoot_core::tool::paths;
use surefoot_journal::{ActionRow, Admission, IdempotencyKey, Intent};
use tokio_util::sync::CancellationToken;

use super::call::Call;
use super::context::{ActionContext, Interruption};
use super::journal_row;
use super::row_updater::RowUpdater;
use super::submit::AdmittedSubmit;
use crate::result::explain::invalid;
use crate::result::{ToolResult, wording};
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::journal::SENT_FIELDS;
use crate::state::submits::PendingAck;
use crate::support::clock;
use crate::support::digest::hex_digest;
use crate::support::ids::number_in;

const MAX_KEY_BYTES: usize = 200;

/// The first receipt again, if this call's key has been used.
pub async fn by_key(call: &Call<'_>) -> Result<Option<ToolResult>, ToolError> {
    let (Some(key), Some(without_passwords)) = (key_of(call, false)?, key_of(call, true)?) else { return Ok(None) };
    loop {
        let finished = call.state.submits.finished.notified();
        let project = call.settings.project_key();
        let key = key.clone();
        let without_passwords = without_passwords.clone();
        let found = call.state.journal.with(move |journal| match journal.by_key(&project, &key)? {
            Some(Admission::KeyConflict(_)) => journal.by_key(&project, &without_passwords),
            found => Ok(found),
        });
        match found.await? {
            Some(Admission::SameKey(first)) if first.submit_state == SubmitState::InFlight => {
                call.cancellable(finished).await?
            }
            Some(Admission::SameKey(first)) => return Ok(Some(repeat(call, first))),
            Some(Admission::KeyConflict(first)) => return Err(key_conflict(&first)),
            _ => return Ok(None),
        }
    }
}

/// Puts the intent on disk, unless the journal knows of the key or of an equal submit. Without `submit`, no
/// other submit is equal.
pub(super) async fn begin(
    cx: &mut ActionContext<'_>,
    submit: Option<(&str, &AdmittedSubmit)>,
) -> Result<(), ToolError> {
    let call = cx.call;
    let options = &call.request.options;
    let (fingerprint, admitted) = submit.unzip();
    let mut fingerprint = fingerprint.map(str::to_owned);
    // With an idempotency key, the caller itself says which calls are repeats.
    let is_known_new =
        options.idempotency_key.is_some() || call.session.is_script() || cx.is_step_that(|step| step.is_known_new);
    let content = admitted.and_then(|admitted| admitted.content_digest.clone()).filter(|_| !is_known_new);
    let has_new_code = |other: &ActionRow| {
        admitted.is_some_and(|admitted| call.state.submits.has_other_code(other.id, &admitted.before.code))
    };
    let bad_resend = || invalid("resend must be the id of a receipt for this same action, such as a41.");
    let mut resend = options.resend.as_deref().map(|id| number_in(id, 'a').ok_or_else(bad_resend)).transpose()?;
    let key = key_of(call, options.idempotency_key.is_some() && types_password(cx))?;
    let id = call.state.journal.next_id().await?;
    let mut action = journal_row::new_action(cx, id);
    action.receipt.outcome = Outcome::Uncertain;
    if let Some(fields) = admitted.map(|admitted| &admitted.before.fields).filter(|fields| !fields.is_empty()) {
        action.arguments[SENT_FIELDS] = fields_for_history(fields, &cx.tab.encoder());
    }
    loop {
        let finished = call.state.submits.finished.notified();
        let intent = Intent {
            action: action.clone(),
            fingerprint: fingerprint.clone(),
            content: content.clone().filter(|_| fingerprint.is_some()),
            key: key.clone(),
            resend: resend.filter(|_| fingerprint.is_some()),
        };
        match call.state.journal.with(move |journal| journal.admit(&intent, clock::now())).await? {
            Admission::Admitted => {
                cx.row_updater = Some(RowUpdater::start(cx, id));
                return Ok(());
            }
            Admission::Equal(other) if is_other_work(cx, &other).await? => fingerprint = None,
            // Whether the other one writes at all is not known until it ends.
            Admission::Equal(other) | Admission::SameKey(other) if other.submit_state == SubmitState::InFlight => {
                call.cancellable(finished)
                    .await
                    .map_err(|error| if error.code == Code::Timeout { equal(&other) } else { error })?;
            }
            // Two equal calls in one batch are deliberate, so the second is allowed.
            Admission::Equal(other)
                if other.submit_state == SubmitState::Unacknowledged
                    && resend != Some(other.id)
                    && is_own(call.caller, other.id) =>
            {
                resend = Some(other.id)
            }
            // A developer has edited the page, and tries it again.
            Admission::Equal(other) | Admission::SameContent(other)
                if resend != Some(other.id) && has_new_code(&other) =>
            {
                resend = Some(other.id)
            }
            Admission::SameContent(other)
                if admitted.is_some_and(|admitted| is_deliberate_repeat(call, other.id, admitted)) =>
            {
                resend = Some(other.id)
            }
            Admission::Equal(other) => return Err(refuse(cx, &other, equal(&other))),
            Admission::SameContent(other) => return Err(refuse(cx, &other, same_content(call, &other))),
            Admission::SameKey(first) => {
                cx.interruption = Some(Interruption::KeyUsed(Box::new(repeat(call, first))));
                return Err(ToolError::refused(
                    Code::KeyConflict,
                    "another call has just used that key. Call again to get its receipt.",
                ));
            }
            Admission::KeyConflict(first) => return Err(key_conflict(&first)),
            Admission::BadResend => return Err(bad_resend()),
        }
    }
}

/// The submit with this fingerprint whose repeat is held back, if there is one.
pub(super) async fn blocking(state: &State, fingerprint: &str) -> Result<Option<ActionRow>, ToolError> {
    let fingerprint = fingerprint.to_owned();
    state.journal.with(move |journal| journal.blocking_action(&fingerprint, clock::now())).await
}

/// Spares a person the question about a submit that [`begin`] would refuse anyway.
pub(super) async fn refuse_uncertain(cx: &mut ActionContext<'_>, fingerprint: &str) -> Result<(), ToolError> {
    let call = cx.call;
    let blocks_this_call =
        |other: &ActionRow| other.submit_state == SubmitState::Uncertain && call.request.options.resend.is_none();
    match blocking(call.state, fingerprint).await?.filter(blocks_this_call) {
        Some(other) if !is_other_work(cx, &other).await? => Err(refuse(cx, &other, equal(&other))),
        _ => Ok(()),
    }
}

/// The project's unsettled submits, without those whose replies are simply on their way.
pub async fn unsettled(state: &State, project: String, limit: usize) -> Result<Vec<String>, ToolError> {
    let is_abandoned = |(id, cancel): (&u64, &CancellationToken)| cancel.is_cancelled().then_some(*id);
    let abandoned: Vec<u64> = state.submits.followed.lock().iter().filter_map(is_abandoned).collect();
    let found = state.journal.with(move |journal| {
        let mut all = Vec::new();
        // Nobody will read the replies of these, so they are told of while they are still in flight.
        for id in abandoned {
            all.extend(journal.action(&project, id)?.filter(|stored| stored.submit_state == SubmitState::InFlight));
        }
        let mut ended = journal.unsettled(&project, clock::now(), 200)?;
        all.retain(|stored| ended.iter().all(|other| other.id != stored.id));
        all.append(&mut ended);
        Ok(all)
    });
    let mut all = found.await?;
    all.retain(|stored| {
        stored.submit_state == SubmitState::Uncertain || !state.submits.awaiting_ack.lock().contains(&stored.id)
    });
    let mut lines: Vec<String> = all
        .iter()
        .take(limit)
        .map(|stored| format!("Unsettled, so check on the site before you repeat it: {}", wording::action_line(stored)))
        .collect();
    lines.extend((all.len() > limit).then(|| "More are unsettled; run with action \"list\" gives them.".into()));
    Ok(lines)
}

/// With `has_password`, typed texts count only by their lengths, since a password can be guessed from its hash.
fn key_of(call: &Call, has_password: bool) -> Result<Option<IdempotencyKey>, ToolError> {
    let Some(key) = call.request.options.idempotency_key.clone() else { return Ok(None) };
    if key.is_empty() || key.len() > MAX_KEY_BYTES {
        return Err(ToolError::refused(
            Code::InvalidArguments,
            format!("idempotencyKey must be 1 to {MAX_KEY_BYTES} bytes long."),
        ));
    }
    let mut arguments = Value::from(call.request.arguments.clone());
    arguments.sort_all_objects();
    if has_password {
        for pointer in paths::pointers(call.request.definition.texts, &call.request.arguments) {
            if let Some(text) = arguments.pointer_mut(&pointer) {
                *text = text.as_str().map(str::len).into();
            }
        }
    }
    let expect = call.request.options.expect.as_deref().unwrap_or_default();
    Ok(Some(IdempotencyKey { arguments_hash: hex_digest(&[&key, call.tool(), &arguments.to_string(), expect]), key }))
}

fn types_password(cx: &ActionContext) -> bool {
    let request = &cx.call.request;
    let encoder = cx.tab.encoder();
    paths::texts(request.definition.texts, &request.arguments).into_iter().any(|text| encoder.redact(text) != text)
}

async fn is_other_work(cx: &ActionContext<'_>, equal: &ActionRow) -> Result<bool, ToolError> {
    match cx.gate {
        Some(gate) => gate.is_other_work(equal).await,
        None => Ok(false),
    }
}

/// Whether entering the same content again is a script's loop, and no retry after a lost reply.
fn is_deliberate_repeat(call: &Call, first: u64, submit: &AdmittedSubmit) -> bool {
    let recent_submits = call.session.recent_submits.lock();
    // An immediate second call of a page tool counts as deliberate, like a second press of a button.
    is_own(call.caller, first)
        || recent_submits.accepted_after(first).is_some_and(|count| submit.is_page_tool || count > 0)
        || submit.document.is_some_and(|document| recent_submits.has_gone_on(first, document))
}

fn is_own(caller: &Caller, id: u64) -> bool {
    caller.pending_acks.lock().iter().any(|ack| ack.id == id)
}

fn refuse(cx: &mut ActionContext, first: &ActionRow, error: ToolError) -> ToolError {
    cx.result.add_evidence("first", serde_json::to_value(&first.receipt).unwrap_or_default());
    error
}

fn repeat(call: &Call, first: ActionRow) -> ToolResult {
    call.pending_acks.lock().push(PendingAck::new(first.id, first.submit_state == SubmitState::Unacknowledged));
    let lines = wording::sent_lines(&first.receipt);
    let mut result = ToolResult::of(first.receipt);
    for line in lines {
        result.note(line);
    }
    result.note(format!(
        "This is the receipt of the first call with that key, {}. Nothing was sent now.",
        wording::age(first.at)
    ));
    result
}

fn key_conflict(first: &ActionRow) -> ToolError {
    ToolError::refused(
        Code::KeyConflict,
        "that idempotencyKey was used with other arguments. Use a new key for a new action.",
    )
    .with_details([format!("- {}", wording::action_line(first))])
}

fn equal(first: &ActionRow) -> ToolError {
    let id = first.id;
    let message = format!(
        "this repeats a{id}, which may have taken effect. Nothing was sent now. Check on the site. Only if it has to happen again, repeat with resend \"a{id}\"."
    );
    ToolError::refused(Code::Unsettled, message).with_details([format!("- {}", wording::action_line(first))])
}

fn same_content(call: &Call, first: &ActionRow) -> ToolError {
    let id = first.id;
    let way = match call.is_run() {
        true => "start the program with an idempotencyKey".to_owned(),
        false => format!("repeat with resend \"a{id}\""),
    };
    let message = format!(
        "the site has just accepted the same content, as a{id}. Nothing was sent now. To send it a second time, {way}."
    );
    ToolError::refused(Code::Unsettled, message).with_details([format!("- {}", wording::action_line(first))])
}
