//! `surefoot setup`: each client's file gains our entry, and loses nothing.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Agent, World};

const PROGRAM: &str = env!("CARGO_BIN_EXE_surefoot");

fn user() -> World {
    let world = World::new();
    let home = world.outside().display().to_string();
    world.with("HOME", &home).with("XDG_CONFIG_HOME", "").with("CODEX_HOME", "").with("CLAUDE_CONFIG_DIR", "")
}

fn data(file: &std::path::Path) -> Value {
    let text = fs::read_to_string(file).unwrap();
    serde_json::from_str(&text).unwrap_or_else(|_| toml::from_str(&text).unwrap())
}

#[tokio::test]
async fn each_client_gets_an_entry_in_its_own_file() {
    let world = user();
    for (client, file, servers, project_file) in [
        ("claude-code", ".claude.json", "mcpServers", Some(".mcp.json")),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers", None),
        ("codex", ".codex/config.toml", "mcp_servers", Some(".codex/config.toml")),
        ("cursor", ".cursor/mcp.json", "mcpServers", Some(".cursor/mcp.json")),
        ("vscode", ".config/Code/User/mcp.json", "servers", Some(".vscode/mcp.json")),
        ("gemini", ".gemini/settings.json", "mcpServers", Some(".gemini/settings.json")),
    ] {
        let file = world.outside().join(file);
        world.cli(&["setup", client, "--dry-run"]).await.exits(0).says("would go");
        assert!(!file.exists());
        world.cli(&["setup", client, "--", "--isolated"]).await.exits(0).says(&file.display().to_string());
        let entry = &data(&file)[servers]["surefoot"];
        assert_eq!((&entry["command"], &entry["args"]), (&json!(PROGRAM), &json!(["mcp", "--isolated"])));
        assert_eq!(world.cli(&["setup", client, "--json"]).await.json()["changed"], false, "flags are kept");

        let local = world.cli(&["setup", client, "--local"]).await;
        match project_file {
            Some(file) => assert_eq!(data(&world.workspace.join(file))[servers]["surefoot"]["command"], "surefoot"),
            None => drop(local.exits(2).says("Leave out --local")),
        }
    }
    assert_eq!(world.host_pid().await, None);
}

#[tokio::test]
async fn the_rest_of_the_file_stays_byte_for_byte() {
    let world = user();
    let json = "// mine\n{\n\t\"servers\": {\n\t\t/* café */ \"other\": {\"command\":\"x\", \"n\": 1.0},\n\t},\n\t\"z\": 1\n}\n";
    let toml = "# mine\nmodel   = 'x' # café\n\n[mcp_servers.other]\ncommand='x'\n\n[z]\na=0x10\n";
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (client, text) in [("vscode", json), ("codex", toml), ("codex", "mcp_servers = {other = {command='x'}}\n")] {
        for encode in encodings {
            let (before, link) = (encode(text), world.workspace.join("link"));
            let file = world.write("dotfiles/real", &before);
            fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
            let _ = symlink(&file, &link);
            world.cli(&["setup", client, "--file", "link"]).await.exits(0).says("Set surefoot up");
            world.cli(&["setup", client, "--file", "link"]).await.exits(0).says("already has");

            let after = fs::read(&file).unwrap();
            let head = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
            assert!(after.len() > before.len() && after.ends_with(&before[head..]), "{}", after.escape_ascii());
            assert!(link.is_symlink());
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        }
    }
}

#[tokio::test]
async fn a_playwright_entry_is_carried_over_and_starts() {
    let world = user();
    let flags = ["--headless", "--viewport-size", "800x600"];
    let words = [&["-y", "@playwright/mcp@latest"][..], &flags].concat();
    let playwright = json!({ "command": "npx", "args": words, "env": { "TZ": "UTC" } });
    let project = world.workspace.to_str().unwrap();
    let config = json!({ "projects": { project: { "mcpServers": { "browser": playwright } } } });
    let file = world.write(world.outside().join(".claude.json"), config.to_string());

    world.cli(&["setup", "claude-code", "--dry-run"]).await.exits(0).says("--from-playwright carries");
    world.cli(&["setup", "claude-code", "--from-playwright"]).await.exits(0).says("\"browser\" starts Playwright");
    let servers = &data(&file)["projects"][project]["mcpServers"];
    assert_eq!(servers["browser"], playwright);
    assert_eq!(servers["surefoot"]["env"], playwright["env"]);
    let arguments: Vec<String> = serde_json::from_value(servers["surefoot"]["args"].clone()).unwrap();
    assert_eq!(arguments, [&["mcp"][..], &flags].concat());

    let agent = Agent::start(world.command(&arguments.iter().map(String::as_str).collect::<Vec<_>>())).await;
    agent.call("toolbox", json!({})).await.says("move");

    world.cli(&["setup", "claude-code", "--", "--isolated"]).await.exits(0);
    assert_eq!(data(&file)["projects"][project]["mcpServers"]["surefoot"]["args"], json!(["mcp", "--isolated"]));
    assert_eq!(data(&file).get("mcpServers"), None);
}

#[tokio::test]
async fn flags_are_found_in_every_form_of_entry() {
    let world = user();
    for entry in [
        json!({ "command": "bash", "args": ["-lc", "npx @playwright/mcp@latest --isolated --headless"] }),
        json!({ "command": "/usr/bin/npx @playwright/mcp --isolated", "args": ["--headless"] }),
        json!({ "command": "node", "args": ["/my files/@playwright/mcp/cli.js", "--isolated", "--headless"] }),
    ] {
        let unused = json!({ "command": "npx @playwright/mcp", "disabled": true });
        world.write("config", json!({ "mcpServers": { "old": unused, "new": entry } }).to_string());
        let ran = world.cli(&["setup", "cursor", "--file", "config", "--from-playwright", "--json"]).await.exits(0);
        assert_eq!(ran.json()["args"], json!(["mcp", "--isolated", "--headless"]));
    }
}

#[tokio::test]
async fn what_cannot_work_is_explained_and_changes_nothing() {
    let world = user();
    let playwright = |flags: &str| format!(r#"{{"mcpServers":{{"p":{{"command":"npx @playwright/mcp {flags}"}}}}}}"#);
    for (client, text, message) in [
        ("cursor", "{\n  \"a\": 1\n  \"b\": 2\n}".into(), "line 2, column"),
        ("cursor", "[".repeat(100_000), "line 1"),
        ("cursor", "{}".into(), "no entry here starts @playwright/mcp"),
        ("cursor", playwright("--headles"), "--headless"),
        ("cursor", playwright("--timeout-action soon"), "milliseconds"),
        ("cursor", playwright("--port 8931"), "needs stdio"),
        ("cursor", playwright("--allowed-origins 'a.test;b.test'"), "use shell syntax"),
        ("cursor", playwright(r#""},"q":{"command":"playwright-mcp"#), "both \"p\" and \"q\""),
        ("codex", "a = 1\n[b\n".into(), "line 2"),
    ] {
        let file = world.write("config", &text);
        let ran = world.cli(&["setup", client, "--file", "config", "--from-playwright"]).await;
        ran.exits(2).says(&file.display().to_string()).says(message).says("Nothing was changed");
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
    for (text, message) in [("[]", "no JSON object"), (r#"{"mcpServers": 1}"#, "\"mcpServers\" is not an object")] {
        world.write("config", text);
        world.cli(&["setup", "cursor", "--file", "config"]).await.exits(2).says(message);
    }
}
