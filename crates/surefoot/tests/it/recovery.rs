//! Kills and hangs: nothing is sent twice, nothing is left behind, and the next call says what was lost.

use serde_json::json;

use crate::once::impatient_at;
use crate::support::blog::{blog, descendants, kill_renderers, renderers};
use crate::support::{Site, World, is_alive, signal, until};

#[tokio::test]
async fn a_kill_during_a_write_makes_one_post_and_no_orphan() {
    let (site, world) = (blog().await, World::new());
    let (agent, bystander) = (world.agent().await, world.agent().await);
    for (victim, form) in [("renderer", "script"), ("renderer", "plain"), ("browser", "plain"), ("host", "script")] {
        let (url, title) = (site.url(&format!("/{form}?to=/posted")), format!("{victim}{form}"));
        let gate = site.gate("/posted");
        let others = bystander.open(&site.other_url("/other")).await.field("tab");
        let tab = agent.compose(&url, &title).await.field("tab");
        let browser = world.browser_pids().await[0];
        let family = descendants(browser);
        let call = agent.start_publishing().await;
        gate.reached().await;
        match victim {
            "host" => world.kill_host().await,
            "browser" => signal(browser, "KILL"),
            _ => kill_renderers(browser),
        }
        call.answer().await.is("uncertain");
        let next = agent.snapshot().await;
        match victim {
            "host" => {
                next.says("The host has restarted").says(&tab).says("Unsettled");
                bystander.snapshot().await.says("The host has restarted").says(&others);
            }
            "browser" => drop(next.says("the browser died").says(&tab)),
            _ => drop(next.says("crashed")),
        }
        if victim != "renderer" {
            until("the old processes to end", async || {
                !is_alive(browser) && family.iter().all(|(pid, _)| !is_alive(*pid))
            })
            .await;
        }
        gate.release();
        agent.start_over(&url, &title).await.held_by();
        assert_eq!(site.published(&title), 1, "{victim}");
    }
    agent.start_over(&site.url("/plain?to=/posted"), "fresh").await.succeeds();
    world.agent().await.call("toolbox", json!({})).await.says("Unsettled").never_says("restarted");
}

#[tokio::test]
async fn a_tab_whose_renderer_dies_as_it_opens_gives_way_to_one_that_works() {
    let (site, world) = (blog().await, World::new());
    let (first, agent) = (world.agent().await, world.agent().await);
    first.open(&site.url("/other")).await;
    // The next tab gets the spare renderer, which then answers none of its set-up.
    let browser = world.browser_pids().await[0];
    renderers(browser).for_each(|pid| signal(pid, "STOP"));
    let opening = agent.send("browser_navigate", json!({ "url": site.url("/other") })).await;
    until("the tab to open", async || world.status().await["browsers"][0]["tabs"] == 2).await;
    kill_renderers(browser);
    opening.answer().await;

    // Until Chromium has noticed every death, it may give a new tab a dead renderer too, and that navigation fails.
    let url = site.url("/plain?to=/posted");
    until("a tab to load", async || !agent.call("browser_navigate", json!({ "url": url })).await.is_error).await;
    agent.open(&url).await.says(&url);
    agent.start_over(&url, "after").await.succeeds();
    assert_eq!(site.published("after"), 1);
}

#[tokio::test]
async fn a_hung_tab_blocks_no_other_and_can_be_navigated_or_closed() {
    // Each button has its own name, or the second click would be a repeat of the first.
    let hang = r#"<button onclick="const request = new XMLHttpRequest(); request.open('POST', '/api/hanging', false);
        request.send(); for (;;);">Hang <script>document.write(location.search)</script></button>"#;
    let (site, world) = (Site::serve(&[("/", hang), ("/fine", "<h1>All fine</h1>")]).await, World::new());
    let (agent, other) = (world.agent().await, world.agent().await);
    let mut tabs = Vec::new();
    for path in ["/?a", "/?b"] {
        tabs.push(agent.call("browser_tabs", json!({ "action": "new", "url": site.url(path) })).await.field("tab"));
    }
    let mut clicks = Vec::new();
    for tab in &tabs {
        clicks.push(agent.send("browser_click", json!({ "tab": tab, "target": "button" })).await);
    }
    site.wait_for_posts("/api/hanging", 2).await;
    other.open(&site.url("/fine")).await.says("All fine");
    other.call("browser_tabs", json!({ "action": "list" })).await.says(&tabs[0]).says(&tabs[1]);
    for click in clicks {
        click.answer().await.is("uncertain");
    }
    let (left, closed) = tokio::join!(
        agent.call("browser_navigate", json!({ "tab": tabs[0], "url": site.url("/fine") })),
        agent.call("browser_tabs", json!({ "tab": tabs[1], "action": "close" })),
    );
    left.says("All fine");
    closed.is("verified");
}

#[tokio::test]
async fn a_profile_that_another_browser_holds_is_refused_with_its_owner() {
    let (site, owner, world) = (blog().await, World::new(), World::new());
    let first = owner.agent_with(&["--profile", "work"]).await;
    first.open(&site.url("/other")).await;
    std::fs::create_dir_all(world.home.join("profiles")).unwrap();
    std::os::unix::fs::symlink(owner.home.join("profiles/named"), world.home.join("profiles/named")).unwrap();
    let (second, browser) = (world.agent_with(&["--profile", "work"]).await, owner.browser_pids().await[0]);
    let arguments = json!({ "url": site.url("/other") });
    second.call("browser_navigate", arguments).await.is("refused").says(&format!("process {browser}"));
    assert_eq!(owner.status().await["browsers"][0]["tabs"], 1);
}

#[tokio::test]
async fn a_running_call_is_not_idle_and_stopping_waits_for_no_page() {
    let (site, world) = (blog().await, World::new());
    let _never = site.gate("/posted");
    let url = site.url("/plain?to=/posted");
    let agent = impatient_at(&world, &url, "stuck").await;
    let (host, browser) = (world.host_pid().await.unwrap(), world.browser_pids().await[0]);
    agent.publish(json!({})).await.is("uncertain");
    agent.close().await;

    // No client is left, and the limit is tiny, but a write is in flight.
    world.cli(&["toolbox", "--idle-timeout", "20"]).await.exits(0);
    let idle = World::new().with("SUREFOOT_IDLE_TIMEOUT", "200");
    idle.cli(&["toolbox"]).await.exits(0);
    until("a host with a longer limit to exit", async || idle.host_pid().await.is_none()).await;
    assert!(is_alive(host));

    world.cli(&["host", "stop"]).await.exits(0);
    until("the host and the browser to end", async || !is_alive(host) && !is_alive(browser)).await;
    world.agent().await.start_over(&url, "stuck").await.held_by();
    assert_eq!(site.published("stuck"), 1);
}

/// The browser is started through a script that copies what the host says to it.
#[tokio::test]
async fn an_agent_never_brings_a_tab_to_the_front() {
    let (site, world) = (blog().await, World::new());
    let log = world.outside().join("commands");
    let script = format!(r#"tee '{}' <&3 | "$browser" "$@" 3<&0 </dev/null"#, log.display());
    let agent = world.agent_with_wrapped_browser(&script).await;
    let tab = agent.open(&site.url("/other")).await.field("tab");
    agent.call("browser_tabs", json!({ "action": "new" })).await.succeeds();

    let raises = || {
        let commands = std::fs::read_to_string(&log).unwrap();
        commands.matches("bringToFront").count() + commands.matches("activateTarget").count()
    };
    agent.call("browser_snapshot", json!({ "tab": tab })).await.says("Elsewhere");
    agent.call("browser_read", json!({ "tab": tab })).await.says("Elsewhere");
    agent.call("browser_find", json!({ "tab": tab, "text": "Elsewhere" })).await.succeeds();
    agent.call("browser_take_screenshot", json!({ "tab": tab })).await.succeeds();
    agent.call("browser_tabs", json!({ "action": "select", "tab": tab })).await.succeeds();
    assert_eq!(raises(), 0);
}

/// On a busy machine a healthy page answers as late as a hung one.
#[tokio::test]
async fn leaving_a_page_that_was_only_slow_spares_the_next_ones_script() {
    let next = "<p id=out></p><script>for (const end = Date.now() + 700; Date.now() < end; ); out.append('Ran to its end')</script>";
    let (site, world) = (Site::serve(&[("/", "<h1>Slow</h1>"), ("/next", next)]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let mut renderers = descendants(world.browser_pids().await[0]);
    renderers.retain(|(_, command)| command.contains("--type=renderer"));
    renderers.iter().for_each(|(pid, _)| signal(*pid, "STOP"));
    let gate = site.gate("/next");
    let leaving = agent.send("browser_navigate", json!({ "url": site.url("/next") })).await;
    gate.reached().await;
    gate.release();
    renderers.iter().for_each(|(pid, _)| signal(*pid, "CONT"));
    leaving.answer().await.says("Ran to its end");
}
