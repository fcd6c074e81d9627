//! A connection that breaks once the site has the write.

use serde_json::json;

use crate::support::blog::{descendants, kill_if_alive, renderers};
use crate::support::{RawSite, World, until};

const PAGE: &str = r#"<!doctype html><form method=post action=/save><input type=hidden name=by value=form><button>Post</button></form>
    <button onclick="send('script')">Send</button><button onclick="send(new Blob(['large'.padEnd(8e6)]))">Upload</button>
    <button onclick="fetch('/warm').then(answer => answer.text())">Read</button><p id=out></p>
    <script>
      const send = body => fetch('/save', { method: 'POST', body });
      let heard = 0;
      const stream = new EventSource('/stream');
      stream.onopen = () => out.textContent = 'Heard 0';
      stream.onmessage = () => out.textContent = `Heard ${++heard}`;
      stream.onerror = () => { stream.close(); out.textContent = 'Cut' };
    </script>"#;

#[tokio::test]
async fn the_browser_does_not_send_a_write_again_and_streams_go_on() {
    for context in [None, Some("guest")] {
        let (site, world) = (RawSite::dropping(PAGE).await, World::new());
        let (agent, url) = (world.agent().await, format!("http://127.0.0.1:{}/", site.port));
        let open = match context {
            Some(name) => json!({ "action": "new", "url": url, "isolatedContext": name }),
            None => json!({ "action": "new", "url": url }),
        };
        agent.call("browser_tabs", open).await.succeeds();
        for (sent, button) in ["Send", "Upload", "Post"].into_iter().enumerate() {
            agent.call("browser_wait_for", json!({ "text": format!("Heard {sent}") })).await.succeeds();
            // This leaves an idle connection for the write to take.
            agent.click("button \"Read\"").await.says("GET /warm");
            agent.click(&format!("button \"{button}\"")).await.is("uncertain").says("resend").never_says("twice");
            assert_eq!(site.stored().len(), sent + 1, "{button} in {context:?}: {:?}", site.stored());
        }
    }
}

#[cfg_attr(not(target_os = "linux"), ignore = "finds the renderer in /proc")]
#[tokio::test]
async fn a_crash_of_the_page_that_closes_connections_lets_no_write_go_twice() {
    let (site, world) = (RawSite::dropping(PAGE).await, World::new());
    let agent = world.agent().await;
    agent.open(&format!("http://127.0.0.1:{}/", site.port)).await;
    let browser = world.browser_pids().await[0];
    let earlier = descendants(browser);
    // The first write starts that page, in a process of its own.
    let kill_it_as_it_starts = until("a new renderer", async || {
        let new = renderers(browser).find(|pid| earlier.iter().all(|(known, _)| known != pid));
        new.map(kill_if_alive).is_some()
    });
    tokio::join!(agent.click("button \"Send\""), kill_it_as_it_starts);
    until("the first write", async || !site.stored().is_empty()).await;
    agent.click("button \"Read\"").await.succeeds();
    agent.click("button \"Post\"").await.is("uncertain");
    assert_eq!(site.stored(), ["script", "by=form"]);
}
