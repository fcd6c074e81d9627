//! Open workflows hold these payloads, so each must be read and written under exactly these names.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::activities::RowToCheck;
use super::row_state::RowState;
use super::{ApprovalNotice, BatchState};
use crate::format::{BatchMemo, Job, RowEnd};

#[track_caller]
fn check<T: Serialize + DeserializeOwned>(stored: Value) {
    let read: T = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(read), stored);
}

#[test]
fn payloads_keep_their_stored_names() {
    let plan = json!({
        "offer": { "program": "p", "hash": "h", "profile": "default" },
        "pace": { "parallel": 2, "interval_us": 0, "max_failures": 5, "worker_timeout_s": 20 },
        "is_dry": false, "total": 3, "file": "rows.csv",
    });
    let progress = json!({
        "offered": 2, "ended_in_order": 1, "counts": { "failed": 1 }, "cut": "failures", "questions": { "1": "Approve" },
    });
    let position = json!({ "batch": "fleet/1", "round": "first", "index": 1 });
    let time = json!({ "secs": 9, "nanos": 0 });
    check::<BatchMemo>(json!({ "plan": plan, "tally": progress }));
    check::<BatchState>(json!({
        "plan": plan, "tally": progress, "page": 0, "page_start": 0, "failures": 1, "next_turn": time, "brake": "drain",
        "out": { "1": { "key": "k", "digest": "d", "has_turn": true, "is_asking": true, "is_stopped": false } },
    }));
    check::<Job>(json!({ "ticket": position, "plan": plan, "row": { "number": 3, "key": "k", "input": {} } }));
    check::<RowEnd>(json!({ "ticket": position, "status": "failed", "is_excused": true }));
    check::<ApprovalNotice>(json!({ "ticket": position, "text": "Approve" }));
    check::<RowToCheck>(json!({ "id": "fleet/p/k", "ticket": position, "digest": "d" }));
    check::<RowState>(json!({
        "checkpoint": RowState::default().checkpoint,
        "record": {
            "status": "uncertain", "code": "worker_lost", "message": "m", "commits": 0, "round": "first", "digest": "d",
            "profile": "default", "worker": "w r1", "is_mishap": true,
        },
        "current": "b",
        "unheard": { "attempt": "a", "granted": time },
        "late": {
            "attempt": "a", "worker": null, "status": "stopped", "code": null, "message": "m", "result": null,
            "progress": null, "is_cut_short": true,
        },
    }));
}
