//! Which browsers and pages have WebMCP at all.

use serde_json::json;

use super::{ADD, Stage};

const OFFER: &str = "<script>if (document.modelContext) add('work')</script><h1>Loaded</h1>";
/// The browser's own `getTools` is no script.
const IS_NATIVE: &str = "`${document.modelContext.getTools}`.includes('[native code]')";

#[tokio::test]
async fn only_secure_pages_have_tools() {
    for is_native in [true, false] {
        let flags = [
            "--browser-arg=--enable-features=Foo",
            "--allow-unrestricted-file-access",
            "--browser-arg=--no-proxy-server",
            "--browser-arg=--host-resolver-rules=MAP *.test 127.0.0.1",
        ];
        let site = crate::support::Site::serve(&[("/", &format!("{ADD}{OFFER}"))]).await;
        let at = |host: &str| site.url("/").replace("127.0.0.1", host);
        let trust = format!("--browser-arg=--unsafely-treat-insecure-origin-as-secure={}", at("trusted.test"));
        let stage = Stage::with(is_native, &[&flags[..], &[&trust]].concat()).await;
        let file = stage.world.write("tools.html", format!("{ADD}{OFFER}"));
        for (url, count) in [
            (at("plain.test"), 0),
            (at("127.0.0.1"), 1),
            (at("localhost"), 1),
            (at("a.localhost"), 1),
            (at("trusted.test"), 1),
            (format!("file://{}", file.display()), 1),
            (format!("data:text/html,{ADD}{OFFER}"), 0),
            ("about:blank".into(), 0),
        ] {
            stage.agent.open(&url).await;
            assert_eq!(stage.names().await.len(), count, "{url}");
        }
        stage.open(OFFER).await;
        assert_eq!(stage.site.ask(IS_NATIVE).await, stage.is_native);
    }
}

#[tokio::test]
async fn other_switches_for_webmcp_do_no_harm() {
    let switches = [
        "--browser-arg=--enable-features=WebMCPTesting,DevToolsWebMCPSupport",
        "--browser-arg=--enable-blink-features=WebMCP",
        "--browser-arg=--enable-experimental-web-platform-features",
    ];
    let stage = Stage::with(true, &switches).await;
    stage.open(OFFER).await;
    stage.call("work", json!({})).await.says("> Done");
    assert_eq!(stage.site.ask(IS_NATIVE).await, true);
}
