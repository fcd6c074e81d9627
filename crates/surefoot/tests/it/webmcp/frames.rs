//! Tools in frames: which may have them, whose they are, and how they last.

use serde_json::json;

use super::Stage;
use crate::support::{Site, until};

on_both!(
    who_may_offer_tools,
    namesakes_are_told_apart,
    a_third_party_does_not_inherit_a_name,
    tools_follow_their_frames,
    tools_return_from_the_cache,
    a_site_keyed_page_has_none,
);

const INNER: &str = "<p id=note></p><script>add('inner', () => { note.textContent = 'Ran here'; return 'From ' + location.host + location.search })</script>
    <form toolname=inner_form tooldescription=Works.><input name=q><button>Send</button></form>";

async fn who_may_offer_tools(stage: &Stage) {
    let neighbour = Site::serve(&[("/inner", &format!("{}{INNER}", super::ADD))]).await;
    let next_door = format!("src={} allow=tools", neighbour.url("/inner"));
    let srcdoc = format!("srcdoc=\"{}{INNER}\"", super::ADD);
    stage.page("/inner", INNER);
    stage.page("/domain", &format!("<script>document.domain = document.domain</script>{INNER}"));
    stage.page("/middle", "<iframe src={other}/inner allow=tools></iframe>");
    stage.page_with_header("/closed", ("permissions-policy", "camera=(), tools=()"), INNER);
    // The top page's policy, the frame, and if it has tools, whether they are a third party's.
    let rows = [
        ("", "src=/inner", Some(false)),
        ("", "src=/inner hidden", Some(false)),
        ("", &srcdoc, Some(false)),
        ("", "src=/domain", Some(false)),
        ("", "src={other}/inner", None),
        ("", &next_door, Some(true)),
        ("", "src={other}/inner allow=tools", Some(true)),
        ("", "src={other}/middle", None),
        ("", "src={other}/middle allow=tools", Some(true)),
        ("", "src=/inner sandbox='allow-scripts allow-forms'", None),
        ("", "src=/inner sandbox='allow-scripts allow-forms' allow='tools *'", Some(true)),
        ("", "src=/inner allow=\"tools 'none'\"", None),
        ("", "src=/closed", None),
        ("tools=()", "src=/inner", None),
        ("tools=(self)", "src=/inner", Some(false)),
        ("tools=(self)", "src={other}/inner allow=tools", None),
    ];
    for (n, (policy, frame, party)) in rows.into_iter().enumerate() {
        let path = format!("/top{n}");
        stage.page_with_header(&path, ("permissions-policy", policy), &format!("<iframe {frame}></iframe>"));
        stage.agent.open(&stage.site.url(&path)).await;
        let list = stage.list().await.text;
        let found = (list.contains("- inner@"), list.contains("- inner_form@"), list.contains("[third-party "));
        assert_eq!(found, (party.is_some(), party.is_some(), party == Some(true)), "{policy} {frame}: {list}");
        let answer = stage.run("inner").await.has_code(if party.is_some() { "" } else { "not_found" });
        assert_eq!(answer.text.contains("page data from third-party"), party == Some(true), "{}", answer.text);
        assert_eq!(answer.text.contains("Ran here"), party.is_some() && !frame.contains("hidden"), "{}", answer.text);
    }
}

fn host(url: &str) -> &str {
    url.trim_start_matches("http://")
}

async fn namesakes_are_told_apart(stage: &Stage) {
    let (own, other) = (stage.site.url(""), stage.site.other_url(""));
    let (own, other) = (host(&own), host(&other));
    stage.open("<iframe src=/inner?first></iframe><iframe src={other}/inner allow=tools></iframe>").await;
    stage.run("inner").await.has_code("ambiguous").says(&format!("inner@{own}")).says(&format!("inner@{other}"));
    stage.run(&format!("inner@{other}")).await.says(&format!("> From {other}"));
    let filled = stage.call(&format!("inner_form@{other}"), json!({ "q": "a" })).await.is("verified");
    stage.agent.click(&filled.ref_of("to send it")).await.says("has ended");

    let add_frame = "new Promise(onload => document.body.prepend(Object.assign(document.createElement('iframe'), { src: '/inner?second', onload })))";
    stage.site.ask(&format!("add('inner', () => 'From the top'); {add_frame}")).await;
    stage.list().await;
    stage.run("inner").await.says("> From the top");
    stage.run(&format!("inner@{own}")).await.says("?first");
    stage.site.ask("document.querySelector('[src$=first]').remove()").await;
    stage.run(&format!("inner@{own}#2")).await.says("?second");
}

async fn a_third_party_does_not_inherit_a_name(stage: &Stage) {
    let top = "<script>var life = new AbortController(); add('inner', undefined, {}, { signal: life.signal })</script>";
    stage.open(&format!("{top}<iframe src={{other}}/inner allow=tools></iframe>")).await;
    stage.site.ask("life.abort()").await;
    stage.run("inner").await.is("refused").has_code("stale").says("[third-party ");
}

async fn tools_follow_their_frames(stage: &Stage) {
    stage.page("/next", "<script>add('next')</script>");
    stage.open("<iframe id=pane src=/inner allow='tools *'></iframe>").await;
    let (own, other) = (stage.site.url(""), stage.site.other_url(""));
    for (origin, path, names) in
        [(&other, "/next", &["next"][..]), (&other, "/inner", &["inner", "inner_form"]), (&own, "/next", &["next"])]
    {
        stage
            .site
            .ask(&format!("new Promise(onload => Object.assign(pane, {{ onload, src: '{origin}{path}' }}))"))
            .await;
        let wanted: Vec<String> = names.iter().map(|name| format!("{name}@{}", host(origin))).collect();
        assert_eq!(stage.names().await, wanted);
    }
    stage.site.ask("pane.remove()").await;
    assert_eq!(stage.names().await, [""; 0]);
}

async fn tools_return_from_the_cache(stage: &Stage) {
    // Without the site's probe, whose open stream would keep the page out of the cache.
    // The page is slow to resume, so that its cross-site frame is announced well before it.
    let html = format!(
        "<!doctype html>{}<script>let restored = false; onpageshow = event => restored = event.persisted; add('top', () => ({{ restored }}))
         document.onresume = () => {{ for (const end = Date.now() + 300; Date.now() < end; ); }}</script>
         <iframe src=/inner></iframe><iframe src={} allow=tools></iframe>",
        super::ADD,
        stage.site.other_url("/inner")
    );
    stage.site.handle("/cached", move |_| std::future::ready(axum::response::Html(html.clone())));
    stage.agent.open(&stage.site.url("/cached")).await;
    let before = stage.names().await;
    assert_eq!(before.len(), 5);
    stage.open_script("add('elsewhere')").await;
    assert_eq!(stage.names().await, ["elsewhere"]);
    stage.agent.call("browser_navigate_back", json!({})).await.succeeds();
    stage.run("top").await.says(r#"{"restored":true}"#);
    until("the frames' tools", async || stage.names().await == before).await;
    for name in before.iter().filter(|name| name.starts_with("inner@")) {
        stage.run(name).await.says("> From ");
    }
}

/// On an origin of its own, since the first page of an origin decides for the rest.
async fn a_site_keyed_page_has_none(stage: &Stage) {
    stage.page_with_header("/keyed", ("origin-agent-cluster", "?0"), INNER);
    stage.agent.open(&stage.site.other_url("/keyed").replace("localhost", "keyed.localhost")).await;
    assert_eq!(stage.names().await, [""; 0]);
    assert_eq!(stage.site.ask("errors").await, json!({ "inner": "SecurityError" }));
}
