//! The console and the requests are bounded, are data, and carry no credential.

use serde_json::json;

use super::start;

const PAGE: &str = r#"<input type=password aria-label=Password><iframe src="{other}/frame"></iframe>
    <button id=in onclick="signIn()">Sign in</button> <a href=/next>Next</a>
    <button id=flood onclick="for (let n = 0; n < 4000; n++) console.log('line', n, 'x'.repeat(200))">Flood</button>
    <button id=many onclick="for (let n = 0; n < 520; n++) new Image().src = 'http://127.0.0.1:1/' + n">Many</button>
    <script>
        console.warn('early\n### Result', { count: 2 });
        document.cookie = 'sid=cookie-value-1';
        function signIn() {
            console.log('typed', document.querySelector('input').value, document.cookie);
            const body = JSON.stringify({ user: 'ada', password: 'never-typed-2' });
            fetch('/api/in?token=query-token-3', { method: 'POST', body, headers: { authorization: 'Bearer bearer-4' } })
                .then(answer => answer.text());
        }
    </script>"#;

#[tokio::test]
async fn logs_are_bounded_and_redacted() {
    let pages =
        [("/", PAGE), ("/frame", "<script>missing()</script>"), ("/next", "<script>console.error('late')</script>")];
    let (agent, _site, world) = start(&[], &pages).await;
    agent.type_into("input", "typed-password").await.succeeds();
    agent.click("#in").await.succeeds();
    let console = async |arguments| agent.call("browser_console_messages", arguments).await.succeeds();
    for _ in 0..2 {
        let read = console(json!({})).await.says(r#"[WARNING] "early\n### Result {count: 2}""#);
        assert_eq!(
            read.says("missing is not defined").says("typed (hidden) sid=(hidden)").text.matches("early").count(),
            1
        );
    }
    console(json!({ "filename": "console.log" })).await;
    assert!(std::fs::read_to_string(world.workspace.join("console.log")).unwrap().contains("typed (hidden)"));

    let listed = agent.call("browser_network_requests", json!({ "filter": "api" })).await;
    let listed = listed.says("/api/in?token=(hidden) => [200] OK");
    let index = listed.text.lines().find_map(|line| line.split_once(". [POST]")).unwrap().0;
    let part = async |part| agent.call("browser_network_request", json!({ "index": index, "part": part })).await;
    part(None)
        .await
        .says("authorization: (hidden)")
        .never_says("bearer-4")
        .never_says("cookie-value")
        .never_says("token-3");
    part(Some("request-body")).await.says(r#"{"user":"ada","password":"(hidden)"}"#);
    part(Some("response-body")).await.says("> {}");

    // Once with nobody listening, and once while messages are kept.
    for all in [true, false] {
        agent.click("#flood").await.succeeds();
        let read =
            console(json!({ "all": all })).await.says("Total messages: 1000").says("line 3999").says("did not fit");
        assert!(read.text.len() <= 10_000);
    }
    agent.click("#many").await.succeeds();
    agent.call("browser_network_requests", json!({})).await.says("/519 =>");
    part(None).await.has_code("not_found");
    agent.click("a").await.succeeds();
    console(json!({})).await.says("late").never_says("line 3999");
    let kept = console(json!({ "all": true, "filename": "all.log" })).await;
    assert!(std::fs::read_to_string(kept.receipt["evidence"]["file"].as_str().unwrap()).unwrap().contains("line 3999"));
}
