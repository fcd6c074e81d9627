//! A journal that each released format's own code wrote is kept for good, and every later version must open it.

use std::fs;
use std::path::PathBuf;

use surefoot_core::program::recovery::{Commit, Confirm, Progress, StepResult, UncertainCommit};
use surefoot_core::program::rows::{Handover, RowNote};
use surefoot_core::sites::{KnownPage, KnownTool};

use super::*;

const FORMATS: [i64; 3] = [5, 6, 7];

fn fixture(version: i64) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/journal-v{version}.sqlite"))
}

fn known_page() -> KnownPage {
    let tools = vec![KnownTool { name: "publish".into(), description: "Publishes a post.".into() }];
    KnownPage { origin: "https://blog.test".into(), path: "/new".into(), tools }
}

fn pin() -> Pin {
    let path = "/shop/ship.yaml".into();
    let origins = vec!["https://shop.test".into()];
    Pin { path, hash: "v1".into(), origins, source: "surefoot: 1".into(), python: Some("def main(): ...".into()) }
}

fn spec() -> RunSpec {
    let key = Some("order-7".into());
    let input = json!({"order": 7});
    RunSpec { program: "ship".into(), key, input, input_hash: "h".into(), is_dry: false }
}

fn progress() -> Progress {
    let commit = |position: usize| Commit { position, step: format!("step {}", position + 1), ..Commit::default() };
    let source = "get('/sent').contains('7')".into();
    let origin = "https://shop.test".into();
    let confirm = Some(Confirm { source, variables: Default::default(), origin });
    Progress { commits: vec![commit(0)], uncertain: Some(UncertainCommit { commit: commit(1), confirm }) }
}

fn results() -> [StepResult; 1] {
    [StepResult { asked: "click".into(), value: json!({"url": "https://shop.test/7"}), failure: None }]
}

fn row_note() -> RowNote {
    let handover = Handover { batch: "fleet/01".into(), index: 4, input: Default::default(), run: None };
    RowNote { command: 2, file: 1, same_as: Some("row:1".into()), handover: Some(handover), ..RowNote::default() }
}

#[test]
#[ignore = "run once for each new format"]
fn write_the_fixture_of_this_format() {
    let (folder, journal) = fresh();
    let ended = journal.begin_task(&task(), 0).unwrap();
    let open = journal.begin_task(&task(), 0).unwrap();
    journal.insert_action(&NewAction { run: Some(ended), ..new_action(1) }, 0).unwrap();
    journal.end_run(ended, RunStatus::Succeeded, &receipt(1), 1).unwrap();
    for (id, submit_state) in [
        (2, SubmitState::Settled),
        (3, SubmitState::Unacknowledged),
        (4, SubmitState::Uncertain),
        (5, SubmitState::Uncertain),
    ] {
        admit(&journal, &Intent { key: Some(key(&format!("k{id}"), "h")), ..intent(id, &format!("f{id}")) });
        journal.finish(id, &Receipt { writes: vec![post()], ..receipt(id) }, submit_state).unwrap();
    }
    admit(
        &journal,
        &Intent { action: NewAction { run: Some(open), ..new_action(6) }, resend: Some(5), ..intent(6, "f5") },
    );
    journal.set_content(2, "notes").unwrap();
    journal.set_writes(6, &[post()]).unwrap();
    journal.remember_page(&known_page()).unwrap();
    journal.set_pin(&pin()).unwrap();
    assert_eq!(journal.begin_program_run("shop", "work", &spec(), "v1", 0).unwrap(), RunStart::New(3));
    journal.set_key_owner("shop", "ship", &pin().origins).unwrap();
    journal.note_rows("shop", "ship", &[("row:2".into(), row_note())]).unwrap();
    journal.store_progress(3, &progress(), 0, &results(), Release::None).unwrap();
    journal.begin_task(&NewTask { project: "shop".into(), origins: pin().origins, ..task() }, 0).unwrap();
    let version = journal.read(|db| db.query_row("PRAGMA user_version", [], |row| row.get(0))).unwrap();
    drop(journal);
    if !fixture(version).exists() {
        fs::write(fixture(version), fs::read(folder.path().join("journal.sqlite")).unwrap()).unwrap();
    }
}

#[test]
fn every_format_opens_whole_and_still_guards() {
    for version in FORMATS {
        check_fixture(version);
    }
}

#[test]
fn a_new_journal_has_the_schema_of_a_migrated_one() {
    let (_folder, new) = fresh();
    for version in FORMATS {
        let (_folder, migrated) = open_fixture(version);
        assert_eq!(schema_of(&migrated), schema_of(&new), "format {version}");
    }
}

/// Every statement, without its comments and white space.
fn schema_of(journal: &Journal) -> Vec<String> {
    let sql = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name";
    let statements: Vec<String> =
        journal.read(|db| db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()).unwrap();
    let code_of = |line: &str| line.split("--").next().unwrap().replace(' ', "");
    statements.iter().map(|statement| statement.lines().map(code_of).collect()).collect()
}

fn open_fixture(version: i64) -> (TempDir, Journal) {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(fixture(version), folder.path().join("journal.sqlite")).unwrap();
    let journal = open(folder.path());
    (folder, journal)
}

fn check_programs(journal: &Journal) {
    assert_eq!(journal.pin(&pin().path).unwrap(), Some(pin()));
    assert_eq!(journal.key_owners("ship").unwrap(), [("shop".into(), pin().origins)]);
    assert_eq!(journal.run("shop", 4).unwrap().unwrap().origins, pin().origins);
    let RunStart::Existing(run) = journal.begin_program_run("shop", "work", &spec(), "v1", 0).unwrap() else {
        panic!("the key was forgotten");
    };
    assert_eq!((run.row.status, run.spec, run.progress), (RunStatus::Uncertain, spec(), progress()));
    assert_eq!(journal.reopen_run(3, "v1", 1).unwrap(), results());
}

fn check_fixture(version: i64) {
    use SubmitState::*;
    let (_folder, journal) = open_fixture(version);
    assert_eq!(journal.known_pages(None).unwrap(), [known_page()]);
    check_programs(&journal);
    let actions: Vec<ActionRow> = (1..=6).map(|id| journal.action("blog", id).unwrap().unwrap()).collect();
    let submit_states: Vec<SubmitState> = actions.iter().map(|action| action.submit_state).collect();
    assert_eq!(submit_states, [Settled, Settled, Unacknowledged, Uncertain, Settled, Uncertain]);
    assert_eq!(actions[3].receipt, Receipt { writes: vec![post()], ..receipt(4) });
    assert_eq!(journal.actions_of(2, 9).unwrap()[0].receipt.code.map(|code| code.as_str()), Some("host_lost"));
    assert_eq!(journal.last_action_id().unwrap(), 6);
    let runs: Vec<_> =
        journal.runs("blog", 9).unwrap().into_iter().map(|run| (run.status, run.guard, run.receipt)).collect();
    assert_eq!(
        runs,
        [(RunStatus::Running, task().guard, None), (RunStatus::Succeeded, task().guard, Some(receipt(1)))]
    );
    assert_eq!(journal.by_key("blog", &key("k2", "h")).unwrap().map(brief), Some(("same key", 2)));
    if version >= 6 {
        assert_eq!(admit(&journal, &Intent { content: Some("notes".into()), ..intent(7, "f2") }), ("same content", 2));
    }
    if version >= 7 {
        assert_eq!(used_keys(&journal, "shop", "ship", "row:", "")[0].note, Some(row_note()));
    }
    for (fingerprint, holder) in [("f3", 3), ("f4", 4), ("f5", 6)] {
        assert_eq!(admit(&journal, &intent(7, fingerprint)), ("equal", holder));
    }
}
