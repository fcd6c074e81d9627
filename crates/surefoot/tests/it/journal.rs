//! The journal as the real host meets it: full, damaged, too new, and free of passwords.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::blog::{TITLE, blog};
use crate::support::{Agent, Site, World};

fn files_named(world: &World, start: &str) -> Vec<PathBuf> {
    let paths = world.home.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start)).collect()
}

async fn refuses_submits_and_reads_on(agent: &Agent, site: &Site, cause: &str) {
    let before = site.posts().len();
    agent.compose(&site.url("/script?to=/api/publish"), "blocked").await;
    agent.publish(json!({})).await.is("refused").has_code("journal_unavailable").says(cause);
    agent.call("browser_type", json!({ "target": TITLE, "text": "blocked", "submit": true })).await.is("refused");
    agent.snapshot().await.succeeds().says("blocked");
    assert_eq!(site.posts().len(), before);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_journal_that_cannot_grow_refuses_submits_until_it_can() {
    use std::process::Command;

    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    struct Mounted(PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            let _ = Command::new("umount").arg("-l").arg(&self.0).output();
        }
    }

    let (site, world) = (blog().await, World::new());
    // Mounting takes root. Without it, the file size limit below is the only way to fill the journal.
    fs::create_dir_all(&world.home).unwrap();
    let mount =
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs"]).arg(&world.home).output();
    let mounted = mount.is_ok_and(|mount| mount.status.success()).then(|| Mounted(world.home.clone()));
    fs::create_dir(world.outside().join("profiles")).unwrap();
    std::os::unix::fs::symlink(world.outside().join("profiles"), world.home.join("profiles")).unwrap();
    let agent = world.agent().await;
    agent.start_over(&site.url("/script?to=/api/publish"), "before").await.succeeds();

    let host = Pid::from_raw(world.host_pid().await.unwrap().cast_signed());
    let usual =
        prlimit(host, Resource::Fsize, Rlimit { current: Some(1), ..rustix::process::getrlimit(Resource::Fsize) })
            .unwrap();
    refuses_submits_and_reads_on(&agent, &site, "journal.sqlite").await;
    prlimit(host, Resource::Fsize, usual).unwrap();
    agent.start_over(&site.url("/script?to=/api/publish"), "between").await.succeeds();

    if mounted.is_some() {
        let filler = world.home.join("filler");
        fs::write(&filler, vec![1; 3 << 20]).unwrap_err();
        refuses_submits_and_reads_on(&agent, &site, "is full").await;
        fs::remove_file(filler).unwrap();
        agent.publish(json!({})).await.succeeds();
    }
    world.cli(&["host", "stop"]).await.exits(0);
}

#[tokio::test]
async fn a_damaged_journal_is_set_aside_and_a_newer_one_left_alone() {
    let (site, world) = (blog().await, World::new());
    let (path, garbage) = (world.home.join("journal.sqlite"), "not a database ".repeat(500));
    world.write(&path, &garbage);
    let (agent, url) = (world.agent().await, site.url("/script?to=/api/publish"));
    agent.compose(&url, "anew").await.says("The journal was damaged").says("journal-damaged-");
    agent.publish(json!({})).await.succeeds();
    assert_eq!(fs::read_to_string(&files_named(&world, "journal-damaged-")[0]).unwrap(), garbage);
    agent.close().await;
    world.cli(&["host", "stop"]).await.exits(0);

    // SQLite keeps `user_version` at this place in its header.
    let mut newer = fs::read(&path).unwrap();
    newer[60..64].copy_from_slice(&999_u32.to_be_bytes());
    fs::write(&path, &newer).unwrap();
    refuses_submits_and_reads_on(&world.agent().await, &site, "newer surefoot").await;
    world.cli(&["host", "stop"]).await.exits(0);
    assert!(fs::read(&path).unwrap() == newer);
    assert_eq!(files_named(&world, "journal.sqlite"), [path]);
}

#[tokio::test]
async fn no_password_reaches_the_journal_or_the_log() {
    let form = r#"<form action="/in"><label>User <input name="u"></label>
        <label>Password <input type="password" name="p"></label><button>Go</button></form>"#;
    let echo = "<script>fetch('/api/echo' + location.search, { method: 'POST' })</script><h1>Inside</h1>";
    let (site, world) = (Site::serve(&[("/", form), ("/in", echo)]).await, World::new());
    let (agent, field) = (world.agent().await, r#"textbox "Password""#);
    agent.open(&site.url("/")).await;
    let fields =
        json!([{ "target": r#"textbox "User""#, "value": "annabel" }, { "target": field, "value": "xyzzy-one" }]);
    agent.call("browser_fill_form", json!({ "fields": fields })).await.succeeds().never_says("xyzzy");
    let expect = "value('input[name=p]') == 'xyzzy-two' || true";
    agent
        .call("browser_type", json!({ "target": field, "text": "xyzzy-two", "expect": expect }))
        .await
        .never_says("xyzzy");
    let keyed = |text: &str| json!({ "target": field, "text": text, "submit": true, "idempotencyKey": "k" });
    let first = agent.call("browser_type", keyed("xyzzy-3 &é")).await.succeeds().says("Inside").never_says("xyzzy");
    // Not even a hash is kept, so only the length tells two passwords apart.
    assert_eq!(agent.call("browser_type", keyed("xyzzy-4 &é")).await.id(), first.id());
    agent.call("browser_type", keyed("xyzzy")).await.has_code("key_conflict");

    let files = [files_named(&world, "journal"), files_named(&world, "host.log")].concat();
    let bytes: Vec<u8> = files.iter().flat_map(|path| fs::read(path).unwrap()).collect();
    let stored = String::from_utf8_lossy(&bytes);
    assert!(stored.contains("annabel") && !stored.contains("xyzzy"));
}
