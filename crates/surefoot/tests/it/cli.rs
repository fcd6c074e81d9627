//! The command line: output, exit codes, and what it tells the host.

use std::path::Path;

use crate::support::{Ran, Site, World};

#[tokio::test]
async fn commands_share_a_tab_and_act_on_it() {
    let page = r#"<form method=post action=/api/save><input name=title aria-label=Title><button>Save</button></form>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    world.cli(&["open", &site.url("/")]).await.exits(0).says("button \"Save\"");
    let typed = world.cli(&["--json", "type", "textbox \"Title\"", "Notes"]).await.exits(0).json();
    assert_eq!(typed["outcome"], "verified");
    assert!(typed["text"].as_str().unwrap().contains("verified"));
    world.cli(&["click", "e999"]).await.exits(3);
    let picture = world.cli(&["screenshot", "--json"]).await.exits(0).json();
    assert!(std::fs::read(picture["images"][0].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    world.cli(&["call", "browser_click", r#"{"target":"button \"Save\""}"#]).await.exits(0);
    assert_eq!(site.wait_for_post("/api/save").await.body, "title=Notes");
}

#[tokio::test]
async fn usage_errors_exit_with_2_and_are_json_when_asked() {
    let world = World::new();
    for (arguments, code, cause) in [
        (&["clik"][..], "usage", "click"),
        (&["click"], "usage", "<TARGET>"),
        (&["click", "e1", "--button", "top"], "usage", "left, right, middle"),
        (&["snapshot", "--depth", "deep"], "usage", "whole number"),
        (&["fill", "[{"], "usage", "not JSON"),
        (&["call", "toolbox", "[]"], "usage", "object"),
        (&["call", "tollbox"], "unknown_tool", "toolbox"),
        (&["call", "toolbox", r#"{"nme":1}"#], "invalid_arguments", "name"),
        (&["snapshot", "--caps", "mve"], "invalid_config", "Did you mean move?"),
    ] {
        world.cli(arguments).await.exits(2).says(cause);
        let json = world.cli(&[arguments, &["--json"]].concat()).await.exits(2).says(cause).json();
        assert_eq!((json["outcome"].as_str(), json["code"].as_str()), (Some("refused"), Some(code)));
    }
}

#[tokio::test]
async fn a_check_that_finds_a_fault_or_a_change_exits_with_1() {
    let page = |body: &str| format!("<html lang=en><title>Shop</title><main>{body}</main>");
    let (site, world) = (Site::serve(&[]).await, World::new());
    let check = async |body: &str, flags: &[&str]| {
        site.page("/", &page(body));
        world.cli(&["open", &site.url("/")]).await.exits(0);
        world.cli(&[&["check", "--widths", "1280", "--json"], flags].concat()).await
    };
    let faults = |ran: &Ran| ran.json()["evidence"]["value"].as_u64().unwrap();
    let baseline = ["--baseline", "shop.png"];

    assert_eq!(faults(&check("<h1>Tea</h1>", &baseline).await.exits(0)), 0);
    let changed = check("<h1>Coffee</h1>", &baseline).await.exits(1);
    assert_ne!(changed.json()["evidence"]["changedRegions"].as_u64().unwrap(), 0);
    assert_ne!(faults(&check("<p style='width: 2000px'>Wide</p>", &[]).await.exits(1)), 0);
}

#[tokio::test]
async fn help_has_examples_and_completions_have_flags() {
    let world = World::new();
    world.cli(&["--help"]).await.exits(0).says("--executable-path").says("page-tool");
    world.cli(&["click", "--help"]).await.exits(0).says("surefoot click e12").says("--idempotency-key");
    world.cli(&["help", "click"]).await.exits(0).says("surefoot click e12");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        world.cli(&["completions", shell]).await.exits(0).says("double-click");
    }
}

#[tokio::test]
async fn a_closed_pipe_ends_a_command_quietly() {
    let world = World::new();
    for arguments in [&["--help"][..], &["completions", "bash"], &["toolbox"], &["host", "status"]] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Ran::of(world.command(arguments).stdout(closed)).await.exits(0).stderr, "");
    }
}

#[tokio::test]
async fn doctor_passes_here_and_names_what_is_broken() {
    let world = World::new();
    assert_eq!(world.cli(&["doctor", "--json"]).await.exits(0).json()["ok"], true);
    world.cli(&["doctor", "--executable-path", "./nowhere"]).await.exits(1).says("FAIL  browser").says("nowhere");
    world.write(".surefoot/config.toml", "headles = true");
    world.cli(&["doctor"]).await.exits(1).says("FAIL  config").says("Did you mean headless?");
}

#[tokio::test]
async fn the_reference_pages_are_current() {
    let world = World::new();
    world.cli(&["reference", "docs"]).await.exits(0);
    for page in ["docs/tools.md", "docs/cli.md", "docs/program.schema.json"] {
        let read = |root: &Path| std::fs::read_to_string(root.join(page)).unwrap().replace("\r\n", "\n");
        let is_current = read(&world.workspace) == read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        assert!(is_current, "{page} is out of date: run `cargo run -- reference docs`");
    }
}

#[cfg(unix)]
mod seen_by_the_host {
    use serde_json::json;
    use tokio::io::AsyncWriteExt;

    use super::*;
    use crate::support::{StandIn, signal};

    #[tokio::test]
    async fn each_outcome_has_its_exit_code_and_is_acknowledged() {
        let world = World::new();
        let host = StandIn::listen(&world);
        for (outcome, code) in [("verified", 0), ("delivered", 0), ("failed", 1), ("refused", 3), ("uncertain", 4)] {
            let command = world.command(&["click", "e1"]).spawn().unwrap();
            let (mut client, hello, call) = host.accept().await;
            assert_eq!(hello["name"], "cli");
            assert_eq!(client.exchange(StandIn::reply(&call, outcome)).await, "acknowledge");
            Ran::wait(command).await.exits(code).says(outcome);
        }
    }

    #[tokio::test]
    async fn a_reply_that_was_not_printed_is_reported_lost() {
        let world = World::new();
        let host = StandIn::listen(&world);
        let (_, closed) = std::io::pipe().unwrap();
        let mut command =
            world.command(&["call", "browser_click", "-", "--client", "b"]).stdout(closed).spawn().unwrap();
        command.stdin.take().unwrap().write_all(b"{\n\"target\": \"e1\"\n}\n").await.unwrap();
        let (mut client, hello, call) = host.accept().await;
        assert_eq!((&hello["name"], &call["arguments"]), (&json!("b"), &json!({ "target": "e1" })));
        assert_eq!(
            client.exchange(StandIn::reply(&call, "delivered")).await,
            json!({ "cancel": { "id": call["id"] } })
        );
        assert!(client.receive().await.is_null());
    }

    #[tokio::test]
    async fn ctrl_c_cancels_and_prints_how_the_call_ended() {
        let world = World::new();
        let host = StandIn::listen(&world);
        let command = world.command(&["click", "e1"]).spawn().unwrap();
        let (mut client, _, call) = host.accept().await;
        signal(command.id().unwrap(), "INT");
        assert_eq!(client.receive().await, json!({ "cancel": { "id": call["id"] } }));
        client.send(StandIn::reply(&call, "refused")).await;
        Ran::wait(command).await.exits(3).says("refused");
    }
}
