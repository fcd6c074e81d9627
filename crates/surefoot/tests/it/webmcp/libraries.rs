//! The older API, and the published libraries as npm has them.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Stage;
use crate::support::until;

on_both!(the_older_api_works_alone_and_under_each_polyfill, a_react_hook_keeps_its_tool_current);

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn serve_script(stage: &Stage, path: &str, script: String) {
    stage.site.handle(path, move |_| {
        std::future::ready(([("content-type", "text/javascript; charset=utf-8")], script.clone()))
    });
}

const TOOL: &str = "var tool = name => ({ name, description: 'Adds.', inputSchema: { type: 'object', properties: { a: { type: 'number' } } },
    execute: async ({ a }) => ({ content: [{ type: 'text', text: `${name} gives ${a + 1}` }] }) });";

async fn the_older_api_works_alone_and_under_each_polyfill(stage: &Stage) {
    let later = [
        "mcp-b-global-2",
        "mcp-b-global-3",
        "mcp-b-global-4",
        "@mcp-b/global",
        "mcp-b-polyfill-2",
        "mcp-b-polyfill-4",
        "@mcp-b/webmcp-polyfill",
    ];
    for (package, has_context_methods) in
        [("", true), ("mcp-b-global-old", true)].into_iter().chain(later.map(|name| (name, false)))
    {
        let file = root().join("node_modules").join(package).join("dist/index.iife.js");
        let library =
            if package.is_empty() { String::new() } else { std::fs::read_to_string(file).expect("run `npm ci` first") };
        let path = format!("/library-{}.js", package.replace(['@', '/'], ""));
        serve_script(stage, &path, library);
        let script =
            "navigator.modelContext.registerTool(tool('old')); document.modelContext.registerTool(tool('new'))";
        stage.open(&format!("<script src={path}></script><script>{TOOL}{script}</script>")).await;
        assert_eq!(stage.names().await, ["new", "old"], "{package}");
        for name in ["old", "new"] {
            stage.call(name, json!({ "a": 2 })).await.is("delivered").says(&format!("> {name} gives 3"));
        }
        if !has_context_methods {
            continue;
        }
        for (script, names) in [
            ("unregisterTool('old')", &["new"][..]),
            ("provideContext({ tools: [tool('one'), tool('two')] })", &["new", "one", "two"]),
            ("provideContext({ tools: [tool('two')] })", &["new", "two"]),
            ("clearContext()", &["new"]),
        ] {
            assert_eq!(stage.site.ask(&format!("navigator.modelContext.{script}; 0")).await, 0, "{package} {script}");
            assert_eq!(stage.names().await, names, "{package} {script}");
        }
    }
    let asks = "navigator.modelContext.registerTool({ ...tool('ask'), execute: (_, client) => client.requestUserInteraction(async () => 'Asked') })";
    stage.open_script(&format!("{TOOL}{asks}")).await;
    stage.run("ask").await.says("> Asked");
}

const APP: &str = "import { createElement as h, StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useWebMCP } from 'usewebmcp';
function Cart() {
  const [count, setCount] = useState(0), [note, setNote] = useState('');
  useWebMCP({ name: 'add_to_cart', description: 'Adds items.', enabled: count < 5,
    inputSchema: { type: 'object', properties: { items: { type: 'integer' } }, required: ['items'] },
    execute: async ({ items }) => { if (items > 9) throw new Error('Too many'); setCount(count + items); return { total: count + items } } });
  return [h('p', { key: 1 }, `Cart holds ${count}, note: ${note}`), h('form', { key: 2, toolname: 'note', tooldescription: 'Adds a note.' },
    h('input', { name: 'text', value: note, onChange: event => setNote(event.target.value) }), h('button', null, 'Save'))];
}
createRoot(document.querySelector('main')).render(h(StrictMode, null, h(Cart)));";

async fn a_react_hook_keeps_its_tool_current(stage: &Stage) {
    let bundle =
        "require('esbuild').buildSync({ stdin: { contents: process.argv[1], resolveDir: '.' }, bundle: true })";
    let built = std::process::Command::new("node").args(["-e", bundle, APP]).current_dir(root()).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    serve_script(stage, "/app.js", String::from_utf8(built.stdout).unwrap());
    stage.open("<main></main><script src=/app.js></script>").await;
    until("React to register", async || stage.names().await == ["add_to_cart", "note"]).await;

    stage.call("add_to_cart", json!({ "items": 2 })).await.says(r#"> {"total":2}"#).says("Cart holds 2");
    stage.call("add_to_cart", json!({ "items": 10 })).await.has_code("tool_error").says("Too many");
    stage.call("note", json!({ "text": "Gift" })).await.is("verified").says("note: Gift");
    stage
        .call("add_to_cart", json!({ "items": 3 }))
        .await
        .says(r#"> {"total":5}"#)
        .says("no longer offered: add_to_cart");
}
