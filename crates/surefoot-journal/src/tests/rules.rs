use super::*;

#[test]
fn one_resend_buys_one_send() {
    let (_folder, journal) = fresh();
    let resend = |id, of| admit(&journal, &Intent { resend: Some(of), ..intent(id, "f") });
    assert_eq!(admit(&journal, &intent(1, "f")).0, "admitted");
    journal.finish(1, &receipt(1), SubmitState::Uncertain).unwrap();
    journal.acknowledge(&[1]).unwrap();
    assert_eq!(admit(&journal, &intent(2, "f")), ("equal", 1));
    assert_eq!(resend(3, u64::MAX).0, "bad resend");
    assert_eq!(resend(4, 1).0, "admitted");
    assert_eq!(resend(5, 1), ("equal", 4));
    journal.withdraw(4).unwrap();
    assert_eq!(admit(&journal, &intent(6, "f")), ("equal", 1));
}

#[test]
fn a_lost_reply_holds_for_a_day_and_an_uncertain_submit_for_good() {
    let (_folder, journal) = fresh();
    for (id, fingerprint, state) in [(1, "lost", SubmitState::Unacknowledged), (2, "unknown", SubmitState::Uncertain)] {
        admit(&journal, &intent(id, fingerprint));
        journal.finish(id, &receipt(id), state).unwrap();
    }
    assert_eq!(brief(journal.admit(&intent(3, "lost"), HOLD_MS - 1).unwrap()), ("equal", 1));
    assert_eq!(journal.admit(&intent(4, "lost"), HOLD_MS).unwrap(), Admission::Admitted);
    assert_eq!(brief(journal.admit(&intent(5, "unknown"), 400 * HOLD_MS).unwrap()), ("equal", 2));
}

#[test]
fn content_that_was_accepted_is_refused_for_a_while() {
    let (_folder, journal) = fresh();
    let with = |id, content: &str| Intent { content: Some(content.into()), ..intent(id, "f") };
    let accept = |id| {
        journal.set_content(id, "notes").unwrap();
        journal.finish(id, &receipt(id), SubmitState::Settled).unwrap();
    };
    assert_eq!(admit(&journal, &with(1, "notes")).0, "admitted");
    accept(1);
    assert_eq!(admit(&journal, &with(2, "notes")), ("same content", 1));
    assert_eq!(admit(&journal, &Intent { resend: Some(1), ..with(3, "notes") }).0, "admitted");
    accept(3);
    assert_eq!(admit(&journal, &Intent { resend: Some(1), ..with(4, "notes") }), ("same content", 3));
    assert_eq!(admit(&journal, &with(5, "other notes")).0, "admitted");
    journal.withdraw(5).unwrap();
    assert_eq!(journal.admit(&with(6, "notes"), CONTENT_HOLD_MS).unwrap(), Admission::Admitted);
}

#[test]
fn of_racing_equals_one_is_admitted() {
    let (_folder, journal) = fresh();
    let start = std::sync::Barrier::new(8);
    let race = |thread: u64| {
        start.wait();
        (1..=20).filter(|n| admit(&journal, &intent(thread * 100 + n, &n.to_string())).0 == "admitted").count()
    };
    let admitted: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || race(thread))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(admitted, 20);
}

#[test]
fn projects_share_fingerprints_but_not_keys_or_receipts() {
    let (_folder, journal) = fresh();
    let elsewhere = |id, fingerprint| Intent {
        action: NewAction { project: "shop".into(), ..new_action(id) },
        key: Some(key("k", "h")),
        ..intent(id, fingerprint)
    };
    admit(&journal, &Intent { key: Some(key("k", "h")), ..intent(1, "f") });
    assert_eq!(journal.by_key("blog", &key("k", "other")).unwrap().map(brief), Some(("key conflict", 1)));
    assert_eq!(journal.by_key("shop", &key("k", "h")).unwrap(), None);
    assert_eq!(journal.action("shop", 1).unwrap(), None);
    assert_eq!(admit(&journal, &elsewhere(2, "f")), ("equal", 1));
    assert_eq!(admit(&journal, &elsewhere(3, "g")).0, "admitted");
    assert!(matches!(journal.admit(&intent(1, "h"), 0), Err(JournalError::Rejected { .. })), "an id is used once");
}

#[test]
fn whatever_adds_a_guard_waits_for_the_disk() {
    let (_folder, journal) = fresh();
    let is_synced =
        || journal.read(|db| db.query_row("PRAGMA synchronous", [], |row| row.get::<_, i64>(0))).unwrap() == 2;
    journal.insert_action(&new_action(1), 0).unwrap();
    assert!(!is_synced());
    admit(&journal, &intent(2, "f"));
    assert!(is_synced());
    journal.finish(2, &receipt(2), SubmitState::Settled).unwrap();
    assert!(!is_synced());
    journal.finish(2, &receipt(2), SubmitState::Uncertain).unwrap();
    assert!(is_synced());
}

#[test]
fn a_task_keeps_its_conditions_and_ends_once() {
    let (_folder, journal) = fresh();
    let run = journal.begin_task(&task(), 5).unwrap();
    let moved = journal.read(|db| db.execute("UPDATE runs SET success = 'true'", []));
    assert!(moved.unwrap_err().to_string().contains("fixed when it begins"));
    for id in 1..=3 {
        journal.insert_action(&NewAction { run: Some(run), ..new_action(id) }, 6).unwrap();
    }
    assert_eq!(journal.actions_of(run, 2).unwrap().iter().map(|action| action.id).collect::<Vec<_>>(), [2, 3]);
    assert!(journal.end_run(run, RunStatus::Failed, &receipt(4), 7).unwrap());
    assert!(!journal.end_run(run, RunStatus::Succeeded, &receipt(5), 8).unwrap());
    let record = journal.run("blog", run).unwrap().unwrap();
    assert_eq!((record.status, record.ended, record.success), (RunStatus::Failed, Some(7), task().success));
    assert_eq!(journal.run("shop", run).unwrap(), None);
}

#[test]
fn pruning_spares_what_is_unsettled_or_open_and_frees_no_id() {
    let (_folder, journal) = fresh();
    let open_run = journal.begin_task(&task(), 0).unwrap();
    let ended_run = journal.begin_task(&task(), 0).unwrap();
    journal.end_run(ended_run, RunStatus::Stopped, &receipt(0), 0).unwrap();
    admit(&journal, &intent(1, "f"));
    journal.finish(1, &receipt(1), SubmitState::Uncertain).unwrap();
    journal.insert_action(&NewAction { run: Some(open_run), ..new_action(2) }, 0).unwrap();
    for id in 3..=600 {
        journal.insert_action(&NewAction { run: Some(ended_run), ..new_action(id) }, 0).unwrap();
    }
    assert_eq!(journal.prune(RETENTION_MS).unwrap(), 0);
    assert_eq!(journal.prune(RETENTION_MS + 1).unwrap(), 599);
    assert!(journal.action("blog", 1).unwrap().is_some() && journal.action("blog", 2).unwrap().is_some());
    assert_eq!(journal.last_action_id().unwrap(), 600);
    assert_eq!(journal.begin_task(&task(), 0).unwrap(), ended_run + 1);
}

#[test]
fn a_deep_value_cannot_make_a_row_unreadable() {
    let (_folder, journal) = fresh();
    let arguments = (0..200).fold(json!(1), |inner, _| json!([inner]));
    journal.insert_action(&NewAction { arguments, ..new_action(1) }, 0).unwrap();
    assert!(journal.action("blog", 1).unwrap().unwrap().arguments.to_string().contains('…'));
}

#[test]
fn no_query_works_harder_in_a_large_journal() {
    let steps_with = |history: u64| {
        let (_folder, journal) = fresh();
        sql(&journal, &format!(
            "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {history})
             INSERT INTO actions (id, project, profile, run, at, fingerprint, key, standing, holds, arguments, receipt)
             SELECT id, 'blog', 'work', 0, 0, 'f', id, 'settled', 0, '', '' FROM n;
             INSERT INTO runs (kind, project, profile, goal, status, began, ended) SELECT '', '', '', '', '', 0, 0 FROM actions"
        ));
        let steps = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
        let counter = steps.clone();
        let count = move || counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == usize::MAX;
        journal.with_state(|state| state.connection.progress_handler(1, Some(count))).unwrap();
        let id = history + 1;
        admit(&journal, &Intent { key: Some(key("k", "h")), ..intent(id, "f") });
        journal.set_writes(id, &[post()]).unwrap();
        journal.read(actions::recover).unwrap();
        journal.finish(id, &receipt(id), SubmitState::Unacknowledged).unwrap();
        admit(&journal, &Intent { key: Some(key("l", "h")), ..intent(id + 1, "f") });
        admit(&journal, &Intent { resend: Some(id), ..intent(id + 2, "f") });
        journal.withdraw(id + 2).unwrap();
        journal.unsettled("blog", 0, 5).unwrap();
        journal.acknowledge(&[id]).unwrap();
        journal.actions_of(7, 5).unwrap();
        journal.runs("blog", 5).unwrap();
        journal.prune(0).unwrap();
        steps.load(std::sync::atomic::Ordering::Relaxed)
    };
    assert_eq!(steps_with(10), steps_with(2000));
}
