//! MCP over stdio: every revision, what a reply looks like, and messages that no client should send.

use serde_json::{Value, json};

use crate::support::{Ran, Raw, World, modern_meta};

#[tokio::test]
async fn every_revision_lists_and_calls() {
    let world = World::new();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let mut server = world.command(&["mcp"]).spawn().unwrap();
        let mut client = Raw::of(&mut server);
        let meta = if revision == "2026-07-28" {
            client.request(0, "server/discover", json!({ "_meta": modern_meta() })).await;
            let found = client.receive().await["result"].take();
            assert_eq!(found["supportedVersions"].as_array().unwrap().len(), 5);
            assert!(found["instructions"].as_str().unwrap().contains("page_tool"));
            modern_meta()
        } else {
            assert_eq!(client.initialize(revision).await["protocolVersion"], revision);
            json!({})
        };
        client.request(1, "tools/list", json!({ "_meta": meta })).await;
        assert_eq!(client.receive().await["result"]["tools"][0]["name"], "browser_navigate");
        client.request(2, "tools/call", json!({ "_meta": meta, "name": "toolbox" })).await;
        let result = client.receive().await["result"].take();
        assert_eq!(result["isError"], false, "{revision}: {result}");
        assert_eq!(result["_meta"]["surefoot/receipt"]["tool"], "toolbox");
        assert!(result.get("structuredContent").is_none());
        drop(client);
        Ran::wait(server).await.exits(0);
    }
}

#[tokio::test]
async fn a_client_may_probe_and_then_initialize_with_plain_surefoot() {
    let world = World::new();
    let mut server = world.command(&["--headless"]).spawn().unwrap();
    let mut client = Raw::of(&mut server);
    client.request(9, "server/discover", json!({ "_meta": modern_meta() })).await;
    assert!(client.receive().await["result"].is_object());
    assert_eq!(client.initialize("2001-01-01").await["protocolVersion"], "2025-11-25");
}

#[tokio::test]
async fn listing_starts_nothing_and_caps_add_tools() {
    let world = World::new();
    let tools = world.agent().await.client.list_all_tools().await.unwrap();
    let annotations = |name: &str| json!(tools.iter().find(|tool| tool.name == name).unwrap().annotations);
    assert_eq!(annotations("browser_read"), json!({ "readOnlyHint": true }));
    assert_eq!(annotations("browser_click"), Value::Null);
    assert!(tools.iter().all(|tool| tool.name != "browser_hover"));
    let more = world.agent_with(&["--caps", "move"]).await.client.list_all_tools().await.unwrap();
    assert!(more.iter().any(|tool| tool.name == "browser_hover"));
    assert!(!world.home.exists());
}

#[tokio::test]
async fn mistakes_are_tool_results() {
    let world = World::new();
    let agent = world.agent().await;
    assert!(agent.call("browser_clik", json!({})).await.has_code("unknown_tool").says("browser_click").is_error);
    assert!(agent.call("browser_click", json!({})).await.has_code("invalid_arguments").is_error);
}

#[tokio::test]
async fn unusable_lines_get_an_error_and_the_server_goes_on() {
    let world = World::new();
    let mut server = world.command(&["mcp"]).spawn().unwrap();
    let mut client = Raw::of(&mut server);
    client.send(json!({ "jsonrpc": "2.0", "id": 1, "result": {} })).await;
    client.initialize("2025-11-25").await;
    // The id comes last, as the TypeScript SDK writes it.
    let call = |value: &str| {
        let params = format!(r#"{{"name":"browser_type","arguments":{{"text":{value}}}}}"#);
        format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":5}}"#)
    };
    for (value, cause) in [
        (r#""half \ud83d""#.to_owned(), "surrogate"),
        (format!("\"{}\"", "x".repeat(5 << 20)), "4 MiB"),
        ("[".repeat(100_000) + &"]".repeat(100_000), "64 levels"),
    ] {
        let answer = client.exchange(call(&value)).await;
        assert_eq!((&answer["id"], &answer["result"]["isError"]), (&json!(5), &json!(true)));
        assert!(answer["result"]["content"][0]["text"].as_str().unwrap().contains(cause), "{answer}");
    }
    assert_eq!(client.exchange("\r\n{ not JSON").await["error"]["code"], -32700);
    assert_eq!(client.exchange("[1, 2]").await["error"]["code"], -32600);
    assert_eq!(client.exchange(r#"{"jsonrpc":"2.0","id":6,"method":"no/such"}"#).await["error"]["code"], -32601);
    assert_eq!(client.exchange("{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"ping\"}\r").await["result"], json!({}));
    assert!(!world.home.exists());
}

#[cfg(unix)]
mod seen_by_the_host {
    use std::os::fd::OwnedFd;

    use super::*;
    use crate::support::StandIn;

    #[tokio::test]
    async fn calls_run_side_by_side_with_their_arguments_untouched() {
        let world = World::new();
        let (host, agent) = (StandIn::listen(&world), world.agent().await);
        let arguments = json!({ "ref": "e1", "odd": [null, "🙂\n"] });
        let slow = agent.send("anything", arguments.clone()).await;
        let (mut client, hello, first) = host.accept().await;
        assert_eq!((&first["arguments"], &hello["name"]), (&arguments, &Value::Null));
        let quick = agent.send("browser_take_screenshot", json!({})).await;
        let mut reply = StandIn::reply(&client.receive().await["call"], "verified");
        reply["reply"]["reply"]["images"] = json!([{ "mime_type": "image/png", "base64": "AAAA" }]);
        client.send(reply).await;
        assert_eq!(quick.answer().await.succeeds().images, [("image/png".into(), "AAAA".into())]);
        client.send(StandIn::reply(&first, "uncertain")).await;
        assert!(slow.answer().await.is_error);
    }

    #[tokio::test]
    async fn a_cancel_is_forwarded_before_and_after_the_reply() {
        let world = World::new();
        let host = StandIn::listen(&world);
        let mut server = world.command(&["mcp"]).spawn().unwrap();
        let mut agent = Raw::of(&mut server);
        let cancel =
            |id| json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
        agent.initialize("2025-11-25").await;

        agent.request(1, "tools/call", json!({ "name": "browser_click" })).await;
        let (mut client, _, call) = host.accept().await;
        client.send(StandIn::reply(&call, "delivered")).await;
        assert_eq!(agent.receive().await["id"], 1);
        // The next call would count as proof that the reply arrived, so the cancel must come first.
        let next = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "browser_click" } });
        agent.send(format!("{}\n{next}", cancel(1))).await;
        assert_eq!(client.receive().await, json!({ "cancel": { "id": call["id"] } }));

        let call = client.receive().await["call"].take();
        agent.send(cancel(2)).await;
        assert_eq!(client.receive().await, json!({ "cancel": { "id": call["id"] } }));
    }

    #[tokio::test]
    async fn a_slow_call_reports_progress_and_the_end_of_input_hangs_up() {
        let world = World::new();
        let host = StandIn::listen(&world);
        // Node gives a child sockets, not pipes.
        let pair = || tokio::net::UnixStream::pair().unwrap();
        let ((writer, stdin), (reader, stdout)) = (pair(), pair());
        let [stdin, stdout] = [stdin, stdout].map(|socket| OwnedFd::from(socket.into_std().unwrap()));
        let server = world.command(&["mcp"]).stdin(stdin).stdout(stdout).spawn().unwrap();
        let mut agent = Raw::new(reader, writer);
        agent.initialize("2025-06-18").await;
        agent.request(1, "tools/call", json!({ "name": "browser_click", "_meta": { "progressToken": "p" } })).await;
        let (mut client, ..) = host.accept().await;
        let progress = agent.receive().await["params"].take();
        assert_eq!(progress["progressToken"], "p");
        assert!(progress["progress"].as_f64().unwrap() >= 1.0);
        drop(agent);
        assert_eq!(client.receive().await, Value::Null);
        Ran::wait(server).await.exits(0);
    }
}

#[tokio::test]
async fn the_sessionless_protocol_is_asked_for_its_root_and_promised_no_list_changes() {
    let world = World::new();
    let file = world.write(world.outside().join("other/.surefoot/config.toml"), "no-sandbox = true");
    let root = url::Url::from_file_path(world.outside().join("other")).unwrap();
    let mut server = world.command(&["mcp", "--list-page-tools"]).spawn().unwrap();
    let (mut client, mut meta) = (Raw::of(&mut server), modern_meta());
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "roots": {} });
    client.request(0, "server/discover", json!({ "_meta": meta })).await;
    assert_eq!(client.receive().await["result"]["capabilities"]["tools"], json!({}));

    let mut call = json!({ "name": "toolbox", "_meta": meta });
    client.request(1, "tools/call", call.clone()).await;
    let asked = client.receive().await["result"].take();
    assert_eq!(asked["inputRequests"]["roots"]["method"], "roots/list");
    call["requestState"] = asked["requestState"].clone();
    call["inputResponses"] = json!({ "roots": { "roots": [{ "uri": root.as_str() }] } });
    client.request(2, "tools/call", call).await;
    let text = client.receive().await["result"]["content"][0]["text"].take();
    assert!(text.as_str().unwrap().contains(&format!("{}, line 1: no-sandbox", file.display())), "{text}");
}
