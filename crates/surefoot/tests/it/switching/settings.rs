//! Flags, variables and config files, as far as the host's door. No browser is started.

use crate::support::World;

#[tokio::test]
async fn what_is_not_supported_is_refused_by_name_with_a_way_on() {
    let world = World::new();
    world.write("state.json", "{}");
    world.write("broken.json", "{\"cookies\": [\n{\"name\": \"a\"}]}");
    for (flags, message) in [
        ("--browser firefox", "--browser firefox is not supported: surefoot drives only Chrome"),
        ("--browser webkit", "keep Playwright MCP for webkit"),
        ("--browser crome", "Did you mean chrome?"),
        ("--extension --isolated", "contradicts"),
        ("--endpoint ws://127.0.0.1:1", "--endpoint is not supported"),
        ("--init-page a.ts b.ts", "Use --init-script"),
        ("--save-trace", "--save-trace is not supported"),
        ("--save-trace", "no traces or HAR"),
        ("--save-video big", "a size such as"),
        ("install-browser chromium", "installs no browser"),
        ("--host 0.0.0.0", "SSH tunnel"),
        ("--cdp-endpoint ftp://127.0.0.1:1", "must read like"),
        ("--cdp-endpoint chrom", "Did you mean chrome?"),
        ("--cdp-endpoint chrome --isolated", "contradicts"),
        ("--cdp-endpoint chrome --grant-permissions camera", "would change a browser that surefoot did not start"),
        ("--isolated --user-data-dir x", "contradicts"),
        ("--device iPhone15", "Did you mean iPhone 15?"),
        ("--grant-permissions camera geoloaction", "Did you mean geolocation?"),
        ("--proxy-server socks5://me:hush@127.0.0.1:1", "SOCKS"),
        ("--proxy-server ftp://me:hush@127.0.0.1:1", "--proxy-server must read like"),
        ("--allowed-origins ;", "--allowed-origins is empty"),
        ("--cdp-header hush", "'Name: Value'"),
        ("--storage-state broken.json", "broken.json, line 2: missing field `value`"),
        ("--storage-state state.json --profile work", "profile import"),
        ("--init-script absent.js", "absent.js: there is no such file"),
        ("--config absent.json", "absent.json: there is no such file"),
        ("--output-dir . --output-max-size 9", "would remove your own files"),
        ("--user-data-dri x", "--user-data-dir"),
    ] {
        let refusal = world.cli(&flags.split(' ').collect::<Vec<_>>()).await.exits(2).says(message);
        assert!(!refusal.stderr.contains("hush"), "{refusal:?}");
    }
    world
        .with("PLAYWRIGHT_MCP_SAVE_TRACE", "1")
        .cli(&[])
        .await
        .exits(2)
        .says("PLAYWRIGHT_MCP_SAVE_TRACE is not supported");
}

#[tokio::test]
async fn what_has_no_effect_is_noted() {
    let world = World::new().with("PLAYWRIGHT_MCP_HEADLES", "1").with("PLAYWRIGHT_MCP_EXTENSION", "false");
    world.write("pw.json", r#"{"timeouts": {"expect": 1}, "extension": false, "browser": {"initPage": []}}"#);
    let ran = world.cli(&["--timeout-settle", "0", "--codegen", "none", "--config", "pw.json"]).await.exits(0);
    assert_eq!(ran.stdout, "");
    ran.says("note: --timeout-settle has no effect")
        .says("note: --codegen has no effect")
        .says("pw.json, line 1: timeouts.expect has no effect")
        .says("Did you mean PLAYWRIGHT_MCP_HEADLESS?");
}

#[tokio::test]
async fn a_broken_config_is_named_with_its_line_and_cause() {
    let world = World::new();
    for (contents, message) in [
        (
            "{\n\"browser\": {\n\"isolatd\": true}}",
            "line 3: there is no key \"browser.isolatd\". Did you mean browser.isolated?",
        ),
        ("{\"headless\": true}", "Did you mean browser.launchOptions.headless?"),
        ("{\"browser\": \"chrome\"}", "browser must hold keys"),
        ("{\n\"outputDir\": \"a\",\n\"outputDir\": \"b\"}", "line 2: outputDir is given again on line 3"),
        ("{\n\"outputDir\": \"a\"\n\"timeouts\": {", "line 3"),
        ("{\n“outputDir”: 1}", "line 2: it has a curly quote (U+201C)"),
        ("{\"outputDir\": [\"a\", \"b\"]}", "must be a single value"),
        ("{\"timeouts\": {\"action\": \"5s\"}}", "timeouts.action must be a whole number"),
        ("{\"browser\": {\"browserName\": \"firefox\"}}", "browser.browserName firefox is not supported"),
        ("{\"browser\": {\"contextOptions\": {\"recordHar\": {\"path\": \"a\"}}}}", "recordHar is not supported"),
        ("{\"browser\": {\"contextOptions\": {\"recordVideo\": {}}}}", "recordVideo is not supported"),
        ("{\"browser\": {\"contextOptions\": {\"viewport\": {\"width\": 1}}}}", "must hold width and height"),
        (
            "[browser.contextOptions]\ngeolocation.latitude = 91\ngeolocation.longitude = 0",
            "line 2: browser.contextOptions.geolocation needs a latitude",
        ),
        ("network.blockedOrigins = a.test ; b.test", "line 1: a ; after a space starts a comment"),
        ("; ours\nbrowser.isolated", "line 2: a line reads like"),
        ("outputDir = \"open", "line 1: its quote is not closed"),
    ] {
        world.write("pw.conf", contents);
        world.cli(&["--config", "pw.conf"]).await.exits(2).says("pw.conf, line").says(message);
    }
    assert!(!world.home.exists());
}

#[tokio::test]
async fn a_cloned_project_names_nothing_to_execute_and_redirects_nothing() {
    let world = World::new();
    world.write("a.json", "{}");
    for line in [
        "config = 'a.json'",
        "init-script = ['a.json']",
        "storage-state = 'a.json'",
        "browser = 'msedge'",
        "user-data-dir = 'data'",
        "cdp-endpoint = 'chrome'",
        "proxy-server = '127.0.0.1:1'",
        "proxy-bypass = ['*']",
        "ignore-https-errors = true",
        "grant-permissions = ['camera']",
        "allowed-hosts = ['*']",
        "shared-browser-context = true",
        "save-session = true",
        "output-max-size = 1",
    ] {
        world.write(".surefoot/config.toml", line);
        world.cli(&[]).await.exits(2).says("in a project's file");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn both_kinds_of_file_reach_the_host_and_variables_and_flags_beat_them() {
    use serde_json::json;

    let world = World::new().with("SUREFOOT_HEADLESS", "");
    let host = crate::support::StandIn::listen(&world);
    let settings = async |variables: &[(&str, &str)], flags: &[&str]| {
        let _running = world.command(&[flags, &["snapshot"]].concat()).envs(variables.iter().copied()).spawn().unwrap();
        host.accept().await.1["settings"].take()
    };
    let as_json = r#"// ours
        { "browser": { "launchOptions": { "headless": true, "chromiumSandbox": false, "args": ["--a=1,2", "--b"],
              "proxy": { "server": "127.0.0.1:1", "username": "me", "password": "p;#é" } },
            "contextOptions": { "viewport": { "width": 800, "height": 600 }, "locale": null,
              "extraHTTPHeaders": { "X-Team": "a: b" } } },
          "outputDir": "out", "timeouts": { "action": 1000, }, }"#;
    let as_ini = "# ours\noutputDir = out ; beside this file\ntimeouts.action=1000\n[browser.launchOptions]\n\
        headless = true\nchromiumSandbox = 0\nargs = --a=1,2, --b\nproxy.server = 127.0.0.1:1\nproxy.username = me\n\
        proxy.password = \"p;#é\"\n[browser.contextOptions]\nviewport = 800x600\nextraHTTPHeaders.X-Team = 'a: b'";
    let wide = |text: &str| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for contents in [as_json.into(), wide(as_json), as_ini.into(), wide(as_ini)] as [Vec<u8>; 4] {
        world.write("conf/pw", contents);
        let given = settings(&[], &["--config", "conf/pw"]).await;
        let names = ["headless", "no_sandbox", "browser_args", "viewport_size", "output_dir", "timeout_action"];
        let expected = json!([true, true, ["--a=1,2", "--b"], [800, 600], world.workspace.join("conf/out"), 1000]);
        assert_eq!(json!(names.map(|name| &given[name])), expected);
        assert_eq!(given["context"]["headers"], json!({ "X-Team": "a: b" }));
        assert_eq!(given["context"]["proxy_credentials"]["password"], "p;#é");
    }

    let mut variables = vec![("PLAYWRIGHT_MCP_CONFIG", "conf/pw"), ("PLAYWRIGHT_MCP_TIMEOUT_ACTION", "2000")];
    let given = settings(&variables, &["--sandbox", "--mobile"]).await;
    let names = ["timeout_action", "no_sandbox", "viewport_size"];
    assert_eq!(json!(names.map(|name| &given[name])), json!([2000, false, [800, 600]]));
    assert_eq!(given["context"]["has_touch"], true);
    variables.push(("SUREFOOT_TIMEOUT_ACTION", "3000"));
    assert_eq!(settings(&variables, &[]).await["timeout_action"], 3000);
    assert_eq!(settings(&variables, &["--timeout-action", "4000"]).await["timeout_action"], 4000);
}
