use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rusqlite::config::DbConfig;

use super::*;

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap());
    files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
}

/// Leaves the log in place, as a killed host does.
fn abandon(journal: Journal) {
    journal.read(|db| db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)).unwrap();
}

const CHILD_FOLDER: &str = "SUREFOOT_TEST_JOURNAL";

#[test]
#[ignore = "the child process of the test that kills it"]
fn submit_until_killed() {
    let Some(folder) = std::env::var_os(CHILD_FOLDER) else { return };
    let journal = open(Path::new(&folder));
    let first = journal.last_action_id().unwrap() + 1;
    for id in first..first + 100_000 {
        assert_eq!(admit(&journal, &intent(id, &id.to_string())).0, "admitted");
        journal.set_writes(id, &[post()]).unwrap();
        println!("\nsent {id}");
    }
}

#[test]
fn whatever_a_killed_host_sent_is_uncertain_and_guarded() {
    let folder = tempfile::tempdir().unwrap();
    for sends in [1, 7, 30] {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "submit_until_killed"])
            .env(CHILD_FOLDER, folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut ids = lines.filter_map(|line| line.unwrap().strip_prefix("sent ")?.parse::<u64>().ok());
        let mut sent: Vec<u64> = ids.by_ref().take(sends).collect();
        child.kill().unwrap();
        child.wait().unwrap();
        sent.extend(ids);
        assert!(sent.len() >= sends);
        let journal = open(folder.path());
        for id in sent {
            let admission = journal.admit(&intent(1 << 40, &id.to_string()), 0).unwrap();
            let Admission::Equal(ActionRow { submit_state, receipt, .. }) = admission else {
                panic!("a{id}: {admission:?}")
            };
            assert_eq!((submit_state, receipt.outcome), (SubmitState::Uncertain, Outcome::Uncertain));
            assert_eq!((receipt.code.map(|code| code.as_str()), receipt.writes), (Some("host_lost"), vec![post()]));
        }
    }
}

#[test]
fn a_damaged_file_is_set_aside_whole() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.fill(b'x'), |bytes| bytes.truncate(5000), |bytes| bytes[4096..8192].fill(0xff)];
    let (folder, mut journal) = fresh();
    for (round, damage) in damages.into_iter().enumerate() {
        assert_eq!(admit(&journal, &intent(1, "f")).0, "admitted");
        drop(journal);
        let mut bytes = files(folder.path()).remove("journal.sqlite").unwrap();
        damage(&mut bytes);
        fs::write(folder.path().join("journal.sqlite"), &bytes).unwrap();
        let opened = Journal::open(folder.path(), 0).unwrap();
        let aside = format!("journal-damaged-{round}.sqlite");
        assert!(opened.notices[0].contains(&aside) && opened.notices[0].contains("no longer guarded"));
        assert!(fs::read(folder.path().join(aside)).unwrap() == bytes);
        journal = opened.journal;
    }
}

#[test]
fn damage_found_later_stops_submits_and_is_set_aside_next_time() {
    let (folder, journal) = fresh();
    journal.insert_action(&new_action(1), 0).unwrap();
    sql(&journal, "UPDATE actions SET receipt = '{'");
    assert!(matches!(journal.action("blog", 1), Err(JournalError::Damaged { .. })));
    assert!(matches!(journal.admit(&intent(2, "f"), 0), Err(JournalError::Damaged { .. })));
    drop(journal);
    assert_eq!(Journal::open(folder.path(), 9).unwrap().notices.len(), 1);
    assert!(folder.path().join("journal-damaged-9.sqlite-wal").exists());
    assert_eq!(admit(&open(folder.path()), &intent(2, "f")).0, "admitted");
}

#[test]
fn a_newer_journal_is_refused_untouched() {
    for close in [drop, abandon] {
        let (folder, journal) = fresh();
        sql(&journal, "PRAGMA user_version = 99");
        close(journal);
        let before = files(folder.path());
        assert!(matches!(Journal::open(folder.path(), 0), Err(JournalError::Newer { found: 99, .. })));
        assert!(files(folder.path()) == before);
    }
}

#[test]
fn a_journal_of_an_unreleased_format_is_refused_untouched() {
    for format in 1..=4 {
        for close in [drop, abandon] {
            let (folder, journal) = fresh();
            sql(&journal, &format!("PRAGMA user_version = {format}"));
            close(journal);
            let before = files(folder.path());
            let error = Journal::open(folder.path(), 0).unwrap_err();
            assert!(matches!(error, JournalError::Unreleased { found, .. } if found == format), "{error}");
            assert!(files(folder.path()) == before);
        }
    }
}

#[test]
fn a_full_or_read_only_disk_refuses_submits_until_it_is_mended() {
    for (fault, cure, words) in [
        ("PRAGMA max_page_count = 1", "PRAGMA max_page_count = 99999", "is full; free some space"),
        ("PRAGMA query_only = ON", "PRAGMA query_only = OFF", "is read-only; make it"),
    ] {
        let (_folder, journal) = fresh();
        admit(&journal, &intent(1, "f"));
        let mut large = Intent { resend: Some(1), ..intent(2, "f") };
        large.action.arguments = json!("x".repeat(50_000));
        sql(&journal, fault);
        let error = journal.admit(&large, 0).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(journal.action("blog", 1).unwrap().unwrap().submit_state, SubmitState::InFlight);
        sql(&journal, cure);
        assert_eq!(admit(&journal, &large).0, "admitted");
    }
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_it() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, _journal) = fresh();
    let modes =
        fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600; 3]);
}
