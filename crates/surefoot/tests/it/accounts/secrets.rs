//! A secret reaches its own site, and no reply, file or other site.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::json;
use surefoot_core::secret::totp::Totp;

use super::piped;
use crate::support::{Site, World};

const PASSWORD: &str = "Kxqzr p@ss&\"<w>/+Wvjyt";
const USER: &str = "Jqvxu@example.test";
const SEED: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
/// No escaping changes these, and the last three are the password's start in base64 at each alignment.
const TRACES: [&str; 7] = ["kxqzr", "wvjyt", "jqvxu", "gezdgnbv", "s3hxenig", "t4cxpyih", "lehf6cib"];

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    let text = text.to_lowercase();
    TRACES.iter().for_each(|trace| assert!(!text.contains(trace), "{trace} in {what}: {text:.3000}"));
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    // The browser's own files are the site's data, and the store is where secrets belong.
    let own = paths.filter(|path| !path.ends_with("Default") && !path.ends_with("secrets.json"));
    own.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .filter(|path| path.is_file())
        .collect()
}

#[tokio::test]
async fn a_planted_secret_reaches_its_site_and_nothing_else() {
    let site = Site::serve(&[("/", include_str!("echo.html")), ("/partner", "<input aria-label=Partner>")]).await;
    let world = World::new().with("SUREFOOT_SECRET_STORE", "file");
    let file = world.write(world.outside().join("logins.env"), format!("export USER='{USER}'\r\n"));
    let flags = ["--secrets", file.to_str().unwrap(), "--redact-url-params", "session", "--save-session"];
    let agent = world.agent_with(&flags).await;
    let call = async |tool: &str, arguments| {
        let answer = agent.call(tool, arguments).await;
        assert_clean(tool, &format!("{} {}", answer.text, answer.receipt));
        answer
    };
    // The host is running already, and hears of them.
    call("toolbox", json!({})).await.says("USER for the first site that gets it").never_says("PASSWORD");
    // This reply repeats its argument, and passes no tab's encoder on its way to the session's log.
    call("toolbox", json!({ "name": USER })).await.says("<secret>USER</secret>");
    let origin = site.url("");
    piped(&world, &["secret", "set", "PASSWORD", "--origin", &origin], &format!("{PASSWORD}\r\n")).await.exits(0);
    piped(&world, &["secret", "set", "CODE", "--totp", "--origin", &origin], SEED).await.exits(0);

    let look_alike = call("browser_navigate", json!({ "url": site.other_url("/") })).await.says("text): USER\n");
    let typing = |target: String| json!({ "target": target, "text": "PASSWORD" });
    call("browser_type", typing(look_alike.ref_of("textbox \"Password"))).await.is("refused").has_code("wrong_origin");
    let unlock = json!({ "name": "unlock", "input": { "word": "PASSWORD" } });
    call("page_tool", unlock.clone()).await.is("refused").has_code("wrong_origin");
    assert_eq!(site.ask("document.forms[0].password.value").await, "");

    call("browser_navigate", json!({ "url": site.url("/") })).await.says("CODE (one-time code), PASSWORD, USER");
    call("browser_evaluate", json!({ "function": "1" })).await.succeeds();
    call("browser_type", typing(agent.ref_of("textbox \"Partner").await)).await.has_code("wrong_origin");
    let field = |name: &str, value| json!({ "target": format!("textbox \"{name}\""), "value": value });
    let fields = [field("User", "USER"), field("Password", "PASSWORD"), field("Code", "<secret>CODE</secret>")];
    call("browser_fill_form", json!({ "fields": fields })).await.is("verified").says("holds the secret PASSWORD");
    call("browser_evaluate", json!({ "function": "1" })).await.has_code("not_allowed");
    let signed_in = call("browser_click", json!({ "target": "button \"Sign in\"" })).await.succeeds();
    signed_in.says("was=<secret>PASSWORD</secret>&session=<redacted>").never_says("abc123");

    let (sent, now) = (site.wait_for_post("/api/in").await.json(), SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
    assert_eq!((&sent["user"], &sent["typed"]), (&json!(USER), &json!(PASSWORD)));
    let code = sent["code"].as_str().unwrap();
    assert!([0, 30, 60].iter().any(|ago| Totp::parse(SEED).unwrap().code_at(now - ago) == code), "{sent}");
    assert_eq!(site.ask("getComputedStyle(document.forms[0].user).webkitTextSecurity").await, "disc");

    call("page_tool", unlock).await.says("unlocked with <secret>PASSWORD</secret>");
    call("browser_click", json!({ "target": "button \"Ask\"" })).await;
    call("browser_handle_dialog", json!({ "accept": true, "promptText": "PASSWORD" })).await.succeeds();
    for path in ["/api/unlock", "/api/prompt"] {
        assert_eq!(site.wait_for_post(path).await.body, PASSWORD);
    }
    // What is left after an edit is no longer the whole secret.
    call("browser_click", json!({ "target": "textbox \"User\"" })).await;
    call("browser_press_key", json!({ "key": "Backspace" })).await;
    for (tool, arguments) in [
        ("browser_snapshot", json!({})),
        ("browser_find", json!({ "text": "long more" })),
        ("browser_read", json!({ "target": "body", "format": "html" })),
        ("browser_tabs", json!({ "action": "list" })),
        ("browser_console_messages", json!({})),
        ("browser_network_requests", json!({})),
    ] {
        call(tool, arguments).await.says("<secret>PASSWORD</secret>").never_says(code);
    }

    let listed = agent.call("browser_network_requests", json!({ "filter": "/api/in" })).await.text;
    let index: u32 = regex::Regex::new(r"(\d+)\. \[POST").unwrap().captures(&listed).unwrap()[1].parse().unwrap();
    for part in ["request-headers", "request-body"] {
        call("browser_network_request", json!({ "index": index, "part": part }))
            .await
            .says("<secret>PASSWORD</secret>");
    }
    for tool in ["browser_snapshot", "browser_console_messages", "browser_network_requests"] {
        call(tool, json!({ "filename": format!("{tool}.txt") })).await.succeeds();
    }
    call("browser_get_config", json!({})).await.succeeds();

    // The next host has typed nothing, and the page still has the password.
    world.cli(&["host", "stop"]).await.exits(0);
    super::reconnect(&agent).await;
    call("browser_navigate", json!({ "url": site.url("/") })).await;
    call("page_tool", json!({})).await.says("Last time: <secret>PASSWORD</secret>");
    world.cli(&["host", "stop"]).await.exits(0);
    let files = [files_under(&world.home), files_under(&world.workspace)].concat();
    assert!(files.iter().any(|path| path.ends_with("journal.sqlite")));
    for path in files
        .iter()
        .filter(|path| !path.starts_with(world.home.join("profiles")) || path.ends_with("surefoot-origins.json"))
    {
        assert_clean(&path.display().to_string(), &String::from_utf8_lossy(&std::fs::read(path).unwrap()));
    }
}

#[tokio::test]
async fn bad_input_is_named_and_no_value_is_shown() {
    let world = World::new().with("SUREFOOT_SECRET_STORE", "file");
    world.write("broken.env", "A=1\nB=\"Kxqzr\n");
    for (command, input, cause) in [
        ("secret set A Kxqzr --origin a.test", "", "as an argument"),
        ("secret set A=Kxqzr --origin a.test", "", "as an argument"),
        ("secret set A --origin a.test", "\n", "the value is empty"),
        ("secret set A --origin *", "Kxqzr", "Name the site"),
        ("secret set A --origin a.test --totp", "Kxqzr", "makes no one-time codes"),
        ("secret import broken.env --origin a.test", "", "broken.env, line 2: its quote is not closed"),
        ("toolbox --secrets broken.env", "", "broken.env, line 2: its quote is not closed"),
        ("toolbox --secrets missing.env", "", "no such file"),
    ] {
        let ran = piped(&world, &command.split(' ').collect::<Vec<_>>(), input).await.exits(2).says(cause);
        assert_clean(command, &format!("{ran:?}"));
    }
    assert_eq!(world.cli(&["secret", "list", "--json"]).await.json()["secrets"], json!([]));
    world.write(".surefoot/config.toml", "secrets = 'mine.env'");
    world.write("mine.env", "A=1");
    world.cli(&["toolbox"]).await.exits(2).says("is not allowed in a project's file");
}
