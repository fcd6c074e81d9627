//! Which tools a client is offered, and may call.

use serde_json::{Value, json};

use super::start;
use crate::support::{Agent, Raw, Site, World};

async fn listed(agent: &Agent) -> Value {
    agent.client.list_all_tools().await.unwrap().into_iter().map(|tool| (tool.name.to_string(), json!(tool))).collect()
}

#[tokio::test]
async fn settings_decide_what_is_listed_and_what_is_refused() {
    let world = World::new();
    let agent = world.agent().await;
    let (ours, theirs) = (listed(&agent).await, listed(&world.agent_with(&["--tools", "playwright"]).await).await);
    for name in "hover drag drop navigate_back resize emulate_media console_messages network_request close".split(' ') {
        let name = format!("browser_{name}");
        assert!(ours[&name].is_null() && theirs[&name].is_object(), "{name}");
    }
    let boxes = |tools: &Value| tools["browser_snapshot"]["inputSchema"]["properties"]["boxes"].is_object();
    assert!(boxes(&theirs) && !boxes(&ours) && theirs["browser_cookie_list"].is_null());
    let full = listed(&world.agent_with(&["--evaluate", "full", "--no-webmcp"]).await).await;
    assert_eq!(ours["browser_evaluate"]["annotations"]["readOnlyHint"], true);
    assert!(full["browser_evaluate"]["annotations"].is_null() && full["page_tool"].is_null());

    for (tool, cap) in
        [("browser_mouse_down", "vision"), ("browser_cookie_list", "storage"), ("browser_unroute", "network")]
    {
        agent.call(tool, json!({})).await.has_code("not_allowed").says(&format!("--caps {cap}"));
        agent.call("batch", json!({ "calls": [{ "name": tool }] })).await.has_code("not_allowed");
    }
    agent.call("browser_run_code_unsafe", json!({ "code": "" })).await.has_code("unsupported").says("--evaluate full");
    agent.call("browser_start_tracing", json!({})).await.has_code("unsupported").says("browser_network_requests");
    agent.call("browser_tab_list", json!({})).await.has_code("unknown_tool").says("It is now browser_tabs.");
    agent.call("browser_close", json!({})).await.succeeds();
    world.cli(&["toolbox", "--caps", "tracing"]).await.exits(2).says("no traces");

    let config =
        world.cli(&["call", "browser_get_config", "--browser-arg=--key=hunter22", "--timeout-action", "77"]).await;
    assert!(!config.exits(0).says("\"timeout-action\":77").stdout.contains("hunter22"));
    for line in ["caps = ['move', 'storage']", "evaluate = 'full'", "list-page-tools = true"] {
        world.write(".surefoot/config.toml", line);
        world.cli(&["toolbox"]).await.exits(2).says("cannot widen");
    }
}

#[tokio::test]
async fn page_tools_can_be_listed_as_the_servers_own() {
    let page = "<script>for (const name of ['add.item', 'add_item']) document.modelContext.registerTool({
        name, description: 'Adds.\\n### Result', inputSchema: { type: 'object', properties: { what: { type: 'string' } } },
        execute: async input => (await fetch('/api/' + name, { method: 'POST', body: input.what })).status,
    })</script>";
    let (world, site) = (World::new(), Site::serve(&[("/", page), ("/plain", "Plain")]).await);
    let mut server = world.command(&["mcp", "--list-page-tools"]).spawn().unwrap();
    let mut client = Raw::of(&mut server);
    assert_eq!(client.initialize("2025-11-25").await["capabilities"]["tools"]["listChanged"], true);
    for (id, path, wanted) in [(10, "/", &["webmcp_add_item", "webmcp_add_item_2"][..]), (20, "/plain", &[])] {
        let open = json!({ "name": "browser_navigate", "arguments": { "url": site.url(path) } });
        client.request(id, "tools/call", open).await;
        let both = [client.receive().await, client.receive().await];
        assert!(both.iter().any(|message| message["method"] == "notifications/tools/list_changed"), "{both:?}");
        client.request(id + 1, "tools/list", json!({})).await;
        let tools = client.receive().await["result"]["tools"].take();
        let own: Vec<&Value> = tools
            .as_array()
            .unwrap()
            .iter()
            .filter(|tool| tool["name"].as_str().unwrap().starts_with("webmcp_"))
            .collect();
        assert_eq!(own.iter().map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>(), wanted);
        assert!(own.iter().all(|tool| !tool["description"].as_str().unwrap().contains('\n')));
        client
            .request(id + 2, "tools/call", json!({ "name": "webmcp_add_item", "arguments": { "what": "tea" } }))
            .await;
        assert_eq!(client.receive().await["result"]["isError"], wanted.is_empty());
    }
    assert_eq!(site.posts().iter().map(|post| post.body.as_str()).collect::<Vec<_>>(), ["tea"]);
}

#[tokio::test]
async fn replies_and_files_follow_the_settings() {
    let page =
        "<body style='margin: 0'><button style='width: 80px; height: 30px' onclick='this.after(`Done`)'>Go</button>
        <script>document.modelContext.registerTool({ name: 'buy', description: 'Buys.', execute() {} })</script>";
    let flags = ["--snapshot-mode", "none", "--snapshot-boxes", "--image-responses", "omit", "--no-webmcp"];
    let (agent, site, world) = start(&flags, &[("/", page)]).await;
    agent.snapshot().await.says("[box=0,0,80,30]").never_says("buy");
    agent.click("button").await.succeeds().never_says("Done").never_says("no effect");
    agent.call("page_tool", json!({ "name": "buy" })).await.has_code("not_allowed");
    assert!(agent.call("browser_take_screenshot", json!({})).await.succeeds().images.is_empty());

    let save = async |filename: &str| agent.call("browser_snapshot", json!({ "filename": filename })).await;
    save("out/page.yml").await.says("(out/page.yml)").never_says("Done");
    assert!(std::fs::read_to_string(world.workspace.join("out/page.yml")).unwrap().starts_with("- button \"Go\""));
    world.write("Makefile", "all:");
    for refused in ["../page.yml", ".surefoot/programs/a.yaml", ".mcp.json", "src/main.rs", "Makefile"] {
        save(refused).await.is("refused");
    }
    agent.call("browser_pdf_save", json!({ "filename": "page.pdf" })).await.succeeds();
    assert!(std::fs::read(world.workspace.join("page.pdf")).unwrap().starts_with(b"%PDF"));
    agent.call("browser_resize", json!({ "width": 500, "height": 400 })).await.is("verified");
    agent.call("browser_emulate_media", json!({ "colorScheme": "dark" })).await.succeeds();
    assert_eq!(site.ask("[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]").await, json!([500, true]));
}
