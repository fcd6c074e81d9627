//! What a user's own machine brings: a snap, an everyday browser's folder, a full disk, and clients' config files.

use serde_json::{Value, json};

use crate::support::{Ran, Site, World};

/// With a home folder of its own.
fn user() -> World {
    let world = World::new();
    let home = world.outside().join("ada").display().to_string();
    let unset = ["XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"];
    unset.iter().fold(world.with("HOME", &home), |world, name| world.with(name, ""))
}

#[tokio::test]
async fn a_snap_keeps_profiles_in_its_own_folder_and_removing_one_removes_that() {
    let world = user();
    let agent = world.agent_with_wrapped_browser("# Stands for /snap/bin/chromium.\nexec \"$browser\" \"$@\"").await;
    agent.open("about:blank").await.succeeds();
    let listed = world.cli(&["profile", "list", "--json"]).await.json();
    let own = listed["profiles"][0]["folder"].as_str().unwrap();
    let in_snap = world.outside().join(format!("ada/snap/chromium/common/surefoot{own}"));
    assert!(in_snap.join("Default/Preferences").is_file());
    assert_eq!(std::fs::read_dir(own).unwrap().count(), 0);
    world.cli(&["profile", "remove", "default", "--force"]).await.exits(0);
    assert!(!in_snap.exists());

    let wrapper = world.outside().join("browser");
    world.cli(&["doctor", "--executable-path", wrapper.to_str().unwrap()]).await.exits(0).says("WebMCP on; a snap");
}

#[tokio::test]
async fn the_everyday_browsers_data_folder_is_left_alone() {
    let world = user();
    let folder = world.outside().join("ada/.config/google-chrome");
    world.write(folder.join("Local State"), "{}");
    let opened = world.cli(&["--user-data-dir", folder.to_str().unwrap(), "open", "about:blank"]).await;
    opened.exits(3).says("--cdp-endpoint chrome");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
}

/// Windows and macOS drop the preference that a new profile is given.
#[tokio::test]
async fn a_profile_without_the_preference_for_session_cookies_gets_it_from_the_browser() {
    let page = "<script>document.write('has ' + (document.cookie || 'none')); document.cookie = 'session=1'</script>";
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let folder = world.home.join("profiles/named/work/Default");
    world.write(folder.join("Preferences"), "{}");
    world.write(folder.join("Sessions"), "");
    let agent = world.agent_with(&["--profile", "work"]).await;
    agent.open(&site.url("/")).await.says("has none");
    agent.call("browser_tabs", json!({ "action": "list" })).await.never_says("chrome:");
    agent.call("browser_tabs", json!({ "action": "close" })).await.succeeds();
    agent.open(&site.url("/")).await.says("has session=1");
    world.cli(&["host", "stop"]).await.exits(0);
    let stored: Value = serde_json::from_slice(&std::fs::read(folder.join("Preferences")).unwrap()).unwrap();
    assert_eq!(stored["session"]["restore_on_startup"], 1);
}

#[tokio::test]
async fn doctor_names_a_full_disk_and_each_entry_that_a_client_cannot_start() {
    // With an endpoint, doctor starts no browser.
    let world = user().with("SUREFOOT_CDP_ENDPOINT", "chrome");
    world.cli(&["doctor"]).await.exits(0).says("`surefoot setup CLIENT` adds it");
    world.cli(&["setup", "codex"]).await.exits(0);
    world.write(world.outside().join("ada/.gemini/settings.json"), "{ broken, and none of ours");
    let sound = world.cli(&["doctor"]).await.exits(0).says("Codex in ~/.codex/config.toml starts");
    assert!(!sound.stdout.contains("/ada/"), "{sound:?}");

    world.cli(&["setup", "cursor", "--command", "/moved/surefoot"]).await.exits(0);
    let entry = json!({ "command": "surefoot", "args": ["mcp", "--headles"] });
    world.write(".mcp.json", json!({ "mcpServers": { "surefoot": entry } }).to_string());
    let report = world.cli(&["doctor"]).await.exits(1);
    report.says("no program /moved/surefoot any more. Run `surefoot setup cursor`").says("--headles");

    let mut limited = tokio::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -f 64; exec "$0" doctor --cdp-endpoint chrome"#, env!("CARGO_BIN_EXE_surefoot")]);
    limited.env("SUREFOOT_HOME", &world.home).current_dir(&world.workspace).stdout(std::process::Stdio::piped());
    Ran::of(&mut limited).await.exits(1).says("FAIL  disk").says("Free some space");
}
