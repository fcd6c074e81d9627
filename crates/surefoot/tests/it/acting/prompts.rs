//! The browser's own prompts never block a tab.

use axum::response::Redirect;
use serde_json::json;

use super::Bench;

/// No app has this scheme, so nothing on the machine would start.
const APP: &str = "surefoot-test-no-such-app://join";

#[tokio::test]
async fn the_tab_takes_the_next_click_and_the_reply_says_what_was_stopped() {
    let bench = Bench::new().await;
    bench.site.handle("/redirect", |_| async { Redirect::to(APP) });
    let button = |script: &str| format!("<button id=go onclick=\"{script}\">Begin</button>");
    let frame = format!("document.body.append(Object.assign(document.createElement('iframe'), {{ src: '{APP}' }}))");
    for (opener, said) in [
        (format!("<a id=go href={APP}>Begin</a>"), "open an app"),
        ("<a id=go href=/redirect>Begin</a>".into(), "open an app"),
        (button(&format!("window.open('{APP}')")), "open an app"),
        (button(&frame), "iframe"),
        (button("print()"), "tried to print"),
        (button("navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } })"), "passkey"),
        (button("showSaveFilePicker()"), "pickers"),
    ] {
        bench.show(&format!("{opener}<button onclick=note('next')>Carry on</button>")).await;
        bench.click("#go").await.succeeds().says(said);
        bench.click("text=Carry on").await.succeeds();
        assert_eq!(bench.notes().await, json!(["next"]), "{opener}");
    }
}
