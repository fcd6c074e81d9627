//! A profile keeps its logins, and they can be moved.

use serde_json::{Value, json};

use crate::support::{Agent, Site, World};

/// `?set=N` stores N in each kind of storage. The page then shows what they hold.
const PAGE: &str = r#"<script type=module>
  const wanted = new URLSearchParams(location.search).get('set');
  const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
  const opening = indexedDB.open('d');
  opening.onupgradeneeded = () => opening.result.createObjectStore('s');
  const change = (await done(opening)).transaction('s', 'readwrite');
  if (wanted) {
    document.cookie = `session=${wanted}`;
    document.cookie = `lasting=${wanted}; max-age=9999`;
    localStorage.item = wanted;
    change.objectStore('s').put(wanted, 'k');
  }
  const read = done(change.objectStore('s').get('k'));
  change.oncomplete = async () =>
    document.body.append(`has ${document.cookie.split('; ').sort().join(' ')} local=${localStorage.item} db=${await read}`);
</script><body>"#;

async fn holds(agent: &Agent, url: &str, wanted: &str) {
    super::reconnect(agent).await;
    assert_eq!(agent.open(url).await.receipt["profile"], "work");
    agent.call("browser_wait_for", json!({ "text": "has " })).await.succeeds();
    agent.snapshot().await.says(wanted);
}

#[tokio::test]
async fn logins_outlast_their_tab_a_stop_and_a_kill_and_can_be_moved() {
    let (site, world) = (Site::serve(&[("/", PAGE)]).await, World::new());
    let all = |value: u8| format!("has lasting={value} session={value} local={value} db={value}");
    let agent = world.agent_with(&["--profile", "work"]).await;
    holds(&agent, &site.url("/?set=1"), &all(1)).await;
    agent.call("browser_tabs", json!({ "action": "close" })).await.succeeds();
    holds(&agent, &site.url("/"), &all(1)).await;
    world.cli(&["host", "stop"]).await.exits(0);
    holds(&agent, &site.url("/"), &all(1)).await;
    holds(&agent, &site.url("/?set=2"), &all(2)).await;
    world.kill_host().await;
    holds(&agent, &site.url("/"), &all(2)).await;
    // No tab of an earlier run came back to ask for its page again.
    assert_eq!(site.requests().iter().filter(|request| request.path == "/").count(), 5);

    world.cli(&["profile", "remove", "work"]).await.exits(3).says("--force");
    world.cli(&["host", "stop"]).await.exits(0);
    world.cli(&["profile", "export", "work", "state.json"]).await.exits(0).says("2 cookies");
    let file = world.workspace.join("state.json");
    #[cfg(unix)]
    assert!(super::is_private(&file));
    let state: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(
        state["origins"],
        json!([{ "origin": site.url(""), "localStorage": [{ "name": "item", "value": "2" }] }])
    );

    let names = async || world.cli(&["profile", "list", "--json"]).await.json()["profiles"].clone();
    assert_eq!(names().await[0]["name"], "work");
    world.cli(&["profile", "remove", "work"]).await.exits(0);
    world.write("broken.json", "{\n\"cookies\": 7}");
    world.cli(&["profile", "import", "work", "broken.json"]).await.exits(2).says("broken.json, line 2");
    world.cli(&["profile", "export", "work", "state.json"]).await.exits(3).says("there is no profile work");
    assert_eq!(names().await, json!([]));
    world.cli(&["profile", "import", "work", "state.json"]).await.exits(0);
    holds(&agent, &site.url("/"), "has lasting=2 session=2 local=2 db=undefined").await;
}
