//! The person answers in their MCP client.

use serde_json::{Value, json};

use super::WRITES;
use crate::support::blog::{PUBLISH, TITLE, blog};
use crate::support::{Raw, World, modern_meta};

fn publishing(url: &str, title: &str) -> Value {
    let calls = json!([
        { "name": "browser_navigate", "arguments": { "url": url } },
        { "name": "browser_type", "arguments": { "target": TITLE, "text": title } },
        { "name": "browser_click", "arguments": { "target": PUBLISH } },
    ]);
    json!({ "name": "batch", "arguments": { "calls": calls } })
}

fn filled(is_approved: bool) -> Value {
    json!({ "action": "accept", "content": { "approve": is_approved } })
}

fn receipt(response: &Value) -> &Value {
    &response["result"]["_meta"]["surefoot/receipt"]
}

#[tokio::test]
async fn only_a_filled_form_is_an_answer() {
    let (site, world) = (blog().await, World::new());
    let mut server = world.command(&[&["mcp"], WRITES].concat()).spawn().unwrap();
    let mut client = Raw::of(&mut server);
    let about = json!({ "name": "tests", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": { "elicitation": {} }, "clientInfo": about });
    client.request(0, "initialize", hello).await;
    client.receive().await;
    client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
    let mut answer = async |call: Value, shown: &str, result: Value| {
        client.request(1, "tools/call", call).await;
        let form = client.receive().await;
        assert!(form["params"]["message"].as_str().is_some_and(|message| message.contains(shown)), "{form}");
        client.exchange(json!({ "jsonrpc": "2.0", "id": form["id"], "result": result })).await
    };
    let (form, script) = (site.url("/plain?to=/posted"), site.url("/script?to=/posted"));

    let approved = answer(publishing(&form, "Yes"), r#"Title: "Yes""#, filled(true)).await;
    assert_eq!(receipt(&approved)["outcome"], "delivered", "{approved}");
    assert_eq!(receipt(&approved)["evidence"]["calls"].as_array().unwrap().len(), 3);
    let denied = answer(publishing(&form, "No"), "No", filled(false)).await;
    assert_eq!(receipt(&denied)["code"], "denied", "{denied}");
    let unseen = answer(publishing(&script, "Unseen"), "Unseen", json!({ "action": "decline" })).await;
    assert_eq!(receipt(&unseen)["code"], "awaiting_approval", "{unseen}");
    assert_eq!(world.questions().await.len(), 1);
    assert_eq!((site.posts().len(), site.published("Yes")), (1, 1));
}

#[tokio::test]
async fn the_sessionless_protocol_answers_with_a_second_call() {
    let (site, world) = (blog().await, World::new());
    site.page("/like", r#"<button onclick="fetch('/api/like', { method: 'POST' })">Like</button>"#);
    let mut server = world.command(&[&["mcp"], WRITES].concat()).spawn().unwrap();
    let (mut client, mut meta) = (Raw::of(&mut server), modern_meta());
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "elicitation": { "form": {} } });
    let mut call = async |mut call: Value, state: &Value| {
        call["_meta"] = meta.clone();
        if !state.is_null() {
            (call["requestState"], call["inputResponses"]) = (state.clone(), json!({ "approve": filled(true) }));
        }
        client.request(1, "tools/call", call).await;
        client.receive().await
    };
    let publish = publishing(&site.url("/plain?to=/posted"), "Once");
    let asked = call(publish.clone(), &"made up".into()).await;
    assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
    assert!(site.posts().is_empty());
    let state = &asked["result"]["requestState"];
    assert_eq!(receipt(&call(publish.clone(), state).await)["outcome"], "delivered");
    assert_eq!(call(publish, state).await["result"]["resultType"], "input_required");
    assert_eq!(site.published("Once"), 1);

    call(json!({ "name": "browser_navigate", "arguments": { "url": site.url("/like") } }), &Value::Null).await;
    let like = json!({ "name": "browser_click", "arguments": { "target": r#"button "Like""# } });
    let held = call(like.clone(), &Value::Null).await;
    let sent = call(like, &held["result"]["requestState"]).await;
    assert_eq!(
        (&receipt(&sent)["outcome"], &receipt(&sent)["writes"][0]["status"]),
        (&json!("delivered"), &json!(200)),
        "{sent}"
    );
    assert_eq!(site.posts_to("/api/like").len(), 1);
}
