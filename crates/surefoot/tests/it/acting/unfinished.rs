//! A reply says what is not finished, and what was shown too briefly to be seen.

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{Bench, IMPATIENT};
use crate::support::RawSite;

#[tokio::test]
async fn work_that_goes_on_is_named() {
    let bench = Bench::with(IMPATIENT).await;
    bench.site.handle("/answer", |_| {
        std::future::ready(Body::from_stream(
            stream::iter([Ok::<_, std::io::Error>("Once upon")]).chain(stream::pending()),
        ))
    });
    let read = "fetch('/answer').then(async ({ body }) => { for await (const part of body) $('p').append(new TextDecoder().decode(part)) })";
    bench.show(&format!("<button onclick=\"{read}\">Ask</button><p></p>")).await;
    bench.click("button \"Ask\"").await.succeeds().says("still pending").says("/answer");

    bench.serve("/wait", "<meta http-equiv=refresh content='25; url=/next'><p>Thank you");
    bench.go("/wait").await.says("still pending").says("forward");

    let socket = RawSite::echoing().await;
    bench.serve("/live", &format!("<script>new WebSocket('ws://127.0.0.1:{}')</script>", socket.port));
    bench.go("/live").await.says("WebSocket");
}

#[tokio::test]
async fn a_confirmation_just_before_a_navigation_is_seen() {
    let bench = Bench::new().await;
    bench.serve("/inbox", "<h1>Inbox</h1>");
    let send = "post('/api/send').then(() => { $('p').textContent = 'Message sent'; setTimeout(() => location = '/inbox', 100) })";
    let page = format!("<button onclick=\"{send}\">Send</button><p role=status></p>");
    bench.show(&page).await;
    bench.click("button \"Send\"").await.says("showed for a moment: \"Message sent\"").says("Inbox");
    bench.show(&page).await;
    bench
        .call("browser_click", json!({ "target": "button \"Send\"", "expect": "shows('Message sent')" }))
        .await
        .is("verified");
}

#[tokio::test]
async fn no_effect_is_said_only_of_none() {
    let bench = Bench::new().await;
    bench.show("<button>Idle</button><button onclick=\"fetch('/api/list')\">Check</button><button onclick=\"this.className = 'on'\">Tint</button>").await;
    bench.click("button \"Idle\"").await.says("no effect seen");
    bench.click("button \"Check\"").await.says("GET /api/list").never_says("no effect");
    bench.click("button \"Tint\"").await.never_says("no effect");
}
