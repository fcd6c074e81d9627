use surefoot_core::program::recovery::{Commit, Progress, UncertainCommit};

use super::*;

fn begin(journal: &Journal, key: Option<&str>) -> RunStart {
    let spec = RunSpec {
        program: "post".into(),
        key: key.map(Into::into),
        input: "in".into(),
        input_hash: "h".into(),
        is_dry: false,
    };
    journal.begin_program_run("blog", "work", &spec, "v1", 0).unwrap()
}

#[test]
fn a_key_and_an_uncertain_commit_outlast_the_host_and_retention() {
    let (folder, journal) = fresh();
    assert_eq!([Some("k"), None, None].map(|key| begin(&journal, key)), [1, 2, 3].map(RunStart::New));
    let commit = Commit { position: 0, step: "step 1".into(), ..Commit::default() };
    let progress = Progress { commits: Vec::new(), uncertain: Some(UncertainCommit { commit, confirm: None }) };
    journal.store_progress(2, &progress, 0, &[], Release::None).unwrap();
    drop(journal);

    let journal = open(folder.path());
    let statuses = || [1, 2, 3].map(|id| journal.program_run("blog", id).unwrap().map(|run| run.row.status));
    assert_eq!(statuses(), [RunStatus::Stopped, RunStatus::Uncertain, RunStatus::Stopped].map(Some));
    journal.prune(i64::MAX).unwrap();
    assert_eq!(statuses(), [Some(RunStatus::Stopped), Some(RunStatus::Uncertain), None]);
    assert!(matches!(begin(&journal, Some("k")), RunStart::Existing(run) if run.row.id == 1));
    assert_eq!(journal.runs("blog", 9).unwrap().len(), 2);
}

#[test]
fn keys_move_to_another_project_and_a_commit_keeps_its_key() {
    let (_folder, journal) = fresh();
    let commit = Commit { position: 0, step: "step 1".into(), ..Commit::default() };
    for (project, key, commits) in [("old", "row:a", 1), ("old", "row:b", 1), ("new", "row:a", 0), ("new", "row:b", 1)]
    {
        let key = Some(key.into());
        let spec = RunSpec { program: "post".into(), key, input: "in".into(), input_hash: "h".into(), is_dry: false };
        let RunStart::New(id) = journal.begin_program_run(project, "work", &spec, "v1", 0).unwrap() else { panic!() };
        let progress = Progress { commits: vec![commit.clone(); commits], uncertain: None };
        journal.end_program_run(id, RunStatus::Failed, &progress, &receipt(1), Release::None, 0).unwrap();
    }
    journal.set_key_owner("old", "post", &[]).unwrap();
    journal.note_rows("old", "post", &["may:row:a", "row:c", "z"].map(|key| (key.into(), Default::default()))).unwrap();
    journal.move_keys("old", "new", "post").unwrap();

    let runs = |after: &str| -> Vec<Option<u64>> {
        used_keys(&journal, "new", "post", "row:", after).into_iter().map(|key| Some(key.run?.row.id)).collect()
    };
    assert_eq!((runs(""), runs("row:b")), (vec![Some(1), Some(4), None], vec![None]));
    assert!(journal.program_run("new", 1).unwrap().is_some() && journal.key_owners("post").unwrap().is_empty());
}
