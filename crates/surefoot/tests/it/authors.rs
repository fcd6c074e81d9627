//! `surefoot tools` and `surefoot lint`, as a site's author uses them.

use std::collections::BTreeSet;

use axum::response::Html;
use serde_json::{Value, json};
use surefoot_core::lint::RULES;

use crate::support::{Site, World};

const MANUAL: &str = include_str!("../../../../docs/reference/page-tool-checks.md");
const FORM: &str = r#"toolname=send_note tooldescription="Writes to the shop." toolautosubmit"#;

/// A sound registration, but for `changes`.
fn script(changes: &str) -> String {
    format!(
        "<script>document.modelContext.registerTool({{ name: 'find_books', description: 'Searches by title.', \
         annotations: {{ readOnlyHint: true }}, execute: () => 1, {changes} }})</script>"
    )
}

fn taking(parameter: &str) -> String {
    script(&format!("inputSchema: {{ type: 'object', properties: {{ {parameter} }} }}"))
}

fn findings(report: &Value) -> &[Value] {
    report["evidence"]["findings"].as_array().unwrap_or_else(|| panic!("{report:#}"))
}

/// Serves a page for each code, and gives their addresses.
fn faulty_pages(site: &Site) -> Vec<(&'static str, String)> {
    let mut pages = vec![
        ("no_tools", "<h1>Plain</h1><iframe src={other}/blank></iframe>".to_owned()),
        ("registration_rejected", script("description: ''")),
        ("invalid_name", script("name: 'find books'")),
        ("invalid_name", "<form tooldescription='Writes.'></form>".into()),
        ("form_without_description", "<form toolname=send_note><button>Go</button></form>".into()),
        ("form_without_submit", "<form toolname=send_note tooldescription='Writes.'></form>".into()),
        ("invalid_schema", script("inputSchema: { type: 'bogus' }")),
        ("invalid_schema", script("inputSchema: { description: 'x'.repeat(200000) }")),
        ("missing_description", script("description: 'Find books.'")),
        ("password_exposed", format!("<form {FORM}><label>Word <input name=w type=password></label></form>")),
        ("name_clash", script("") + &script("name: 'findBooks'")),
        ("name_clash", script("") + &script("")),
        ("name_clash", format!("<form {FORM}></form><form {FORM}></form>")),
        ("vague_name", script("name: 'tool1'")),
        ("long_description", script("description: 'x'.repeat(501)")),
        ("missing_parameter_description", format!("<form {FORM}><input name=text></form>")),
        ("long_parameter_description", taking("q: { description: 'x'.repeat(151) }")),
        ("negative_phrasing", script("description: 'Searches. Do not use it for films.'")),
        ("missing_hints", script("annotations: undefined")),
        ("missing_hints", script("name: 'delete_book', annotations: { readOnlyHint: false }")),
        ("control_left_out", format!("<form {FORM}><input name=elements type=file><input type=hidden name=h></form>")),
        ("legacy_api", script("").replace("document.", "navigator.")),
        ("permissions_policy", "<iframe src={other}/sound></iframe>".into()),
    ];
    site.page("/blank", "");
    site.page("/sound", &script(""));
    for (index, (_, page)) in pages.iter_mut().enumerate() {
        site.page(&format!("/{index}"), page);
        *page = site.url(&format!("/{index}"));
    }
    for (code, header) in [
        ("permissions_policy", ("permissions-policy", "tools=()")),
        ("origin_agent_cluster", ("origin-agent-cluster", "?0")),
    ] {
        site.handle(&format!("/{code}"), move |_| async move { ([header], Html(script(""))) });
        pages.push((code, site.url(&format!("/{code}"))));
    }
    pages.push(("insecure_context", "data:text/html,<form toolname=a_b tooldescription=c></form>".into()));
    pages
}

#[tokio::test]
async fn every_code_has_a_page_that_raises_it_alone() {
    let (site, world) = (Site::serve(&[]).await, World::new());
    let pages = faulty_pages(&site);
    let mut wrong = Vec::new();
    for (code, url) in &pages {
        let ran = world.cli(&["lint", url, "--json"]).await;
        let (report, rule) = (ran.json(), RULES.iter().find(|rule| rule.code == *code).unwrap());
        let raised: Vec<&Value> = findings(&report).iter().map(|finding| &finding["code"]).collect();
        if raised != [code] || ran.code != Some((rule.severity.as_str() == "error").into()) {
            wrong.push(format!("{code}: {}", report["text"]));
        }
    }
    assert_eq!(wrong, [""; 0]);
    let covered: BTreeSet<&str> = pages.iter().map(|(code, _)| *code).collect();
    assert_eq!(covered, RULES.iter().map(|rule| rule.code).collect());
    assert_eq!(world.status().await["browsers"][0]["tabs"], 0);
}

#[tokio::test]
async fn a_browser_without_webmcp_gives_the_same_reasons() {
    let (site, world) =
        (Site::serve(&[]).await, World::new().with("SUREFOOT_BROWSER_ARG", "--disable-features=WebMCP"));
    let reasons = ["permissions_policy", "origin_agent_cluster", "registration_rejected", "password_exposed"];
    for (code, url) in faulty_pages(&site).iter().filter(|(code, _)| reasons.contains(code)) {
        world.cli(&["lint", url]).await.exits(1).says("failed: 1 error, 0 warnings").says(code);
    }
}

#[tokio::test]
async fn findings_have_places_and_a_page_cannot_forge_them() {
    let forged = r"'q\n- error forged\u202e[a](b)': { type: 'string' }";
    let page = format!("\n\n<form {FORM}>\n<input><input></form>\n<script src='/app.js?key=hunter2'></script>");
    let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
    let code = format!("\n  {}", taking(forged).replace("<script>", "").replace("</script>", ""));
    site.handle("/app.js", move |_| std::future::ready(code.clone()));
    let url = site.url("/");

    let text = world.cli(&["lint", &url, "--fail-on", "warning", "--sarif", "out/lint.sarif"]).await.exits(1);
    let text = text.says(&format!("at {url}:3 form[toolname=send_note] > input:nth-of-type(2)"));
    let text = text.says(&format!("at {url}app.js:2:")).stdout;
    let printed = world.cli(&["lint", &url, "--sarif", "-", "--json"]).await.exits(0);
    assert_eq!(std::fs::read_to_string(world.workspace.join("out/lint.sarif")).unwrap(), printed.stdout);
    let listed = world.cli(&["tools", &url, "--json"]).await.exits(0).stdout;
    for output in [&text, &printed.stdout, &listed] {
        assert!(
            !output.contains("\n- error") && !output.contains('\u{202e}') && !output.contains("hunter2"),
            "{output}"
        );
    }

    let log = printed.json();
    let run = &log["runs"][0];
    assert_eq!((&log["version"], &run["tool"]["driver"]["name"]), (&json!("2.1.0"), &json!("surefoot")));
    assert_eq!(run["originalUriBaseIds"], json!({ "SITE": { "uri": url } }));
    let results = run["results"].as_array().unwrap();
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!((&rule["id"], &rule["defaultConfiguration"]["level"]), (&result["ruleId"], &result["level"]));
        assert!(!result["message"]["text"].as_str().unwrap().contains("[a](b)"));
    }
    let places: Vec<&Value> = results.iter().map(|result| &result["locations"][0]["physicalLocation"]).collect();
    let form = json!({ "artifactLocation": { "uri": "./", "uriBaseId": "SITE" }, "region": { "startLine": 3 } });
    assert_eq!(places[..2], [&form, &form], "{log:#}");
    assert_eq!(
        (&places[2]["artifactLocation"]["uri"], &places[2]["region"]["startLine"]),
        (&json!("app.js"), &json!(2))
    );

    let ignoring = ["lint", &url, "--fail-on", "warning", "--ignore", "control_left_out,missing_parameter_description"];
    world.cli(&ignoring).await.exits(0);
    world.cli(&["lint", &url, "--ignore", "no_tool"]).await.exits(2).says("no_tools");
    world.cli(&["lint", &url, "--wait", "21"]).await.exits(2).says("0 to 20");
    let missing = world.cli(&["lint", &site.url("/gone"), "--sarif", "-"]).await.exits(1).says("404");
    assert_eq!(missing.stdout, "");
    world.cli(&["lint", "file:///"]).await.exits(3);
}

#[tokio::test]
async fn a_check_waits_for_late_tools_and_leaves_the_current_tab_alone() {
    let after = |start: &str, end: &str| {
        script("")
            .replace("<script>", &format!("<script>{start}() => "))
            .replace("</script>", &format!("{end}</script>"))
    };
    let pages = [
        ("/", format!("<input aria-label=Note>{}", script("name: 'find_notes'"))),
        ("/fetched", after("alert('Hello'); fetch('/api/flags?ms=200').then(", ")")),
        ("/late", after("setTimeout(", ", 3500)")),
    ];
    let (site, world) = (Site::serve(&[]).await, World::new());
    pages.iter().for_each(|(path, page)| site.page(path, page));
    world.cli(&["tools"]).await.exits(3).says("no page is open");
    let agent = world.agent().await;
    let field = agent.open(&site.url("/")).await.ref_of("textbox");
    let tab = world.cli(&["open", &site.url("/"), "--json"]).await.exits(0).json()["tab"].clone();

    world.cli(&["tools", &site.url("/fetched")]).await.exits(0).says("find_books");
    world.cli(&["tools", &site.url("/late"), "--wait", "5"]).await.exits(0).says("find_books");
    agent.call("site_lint", json!({ "url": site.url("/fetched") })).await.is("verified").says("1 tool");

    world.cli(&["tools"]).await.exits(0).says("find_notes").says("surefoot page-tool NAME");
    assert_eq!(world.cli(&["page-tool", "find_notes", "--json"]).await.exits(0).json()["tab"], tab);
    agent.type_into(&field, "still here").await.is("verified");
    assert_eq!(world.status().await["browsers"][0]["tabs"], 2);
}

#[tokio::test]
async fn a_saved_file_is_stable_and_is_read_however_it_was_saved() {
    let (one, other) = (taking("a: { type: 'string', description: 'Café' }, b: {}"), script("name: 'list_books'"));
    let reordered = other.clone() + &taking("b: {}, a: { description: 'Café', type: 'string' }");
    let site =
        Site::serve(&[("/", &(one + &other)), ("/reordered", &reordered), ("/less", &other), ("/none", "")]).await;
    let world = World::new();
    let read = || std::fs::read_to_string(world.workspace.join("tools.json")).unwrap();
    world.cli(&["tools", &site.url("/"), "--save", "tools.json"]).await.exits(0);
    let saved = read();
    world.cli(&["tools", &site.other_url("/reordered"), "--save", "tools.json"]).await.exits(0);
    world.cli(&["tools", &site.url("/none"), "--save", "tools.json"]).await.exits(1).says("nothing was saved");
    let both = ["tools", &site.url("/less"), "--save", "tools.json", "--against", "tools.json", "--json"];
    let broken = world.cli(&both).await.exits(1).json();
    assert_eq!(broken["code"], "breaking_change");
    assert_eq!(broken["evidence"]["changes"]["breaking"][0]["tool"], "find_books");
    assert_eq!(read(), saved);

    world.cli(&["open", &site.url("/")]).await.exits(0);
    let windows = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        world.write("copy.json", bytes);
        world.cli(&["tools", "--against", "copy.json"]).await.exits(0).says("no change");
    }
    for (text, cause) in
        [(&saved[..40], "line 5"), ("", "empty"), ("[]", "not a saved list"), (r#"{"surefoot":2}"#, "newer")]
    {
        world.write("copy.json", text);
        world.cli(&["tools", "--against", "copy.json"]).await.exits(2).says("copy.json").says(cause);
    }
    world.cli(&["tools", "--against", "absent.json"]).await.exits(2).says("--save");
    world.cli(&["tools", "--save", "tools.json/below"]).await.exits(1).says("cannot write");
}

/// An `html` block becomes the site's page. In a `console` block, `…` stands for any lines.
#[tokio::test]
async fn the_manual_is_true() {
    for rule in RULES {
        let row = format!("| `{}` | {} | {} | {} |", rule.code, rule.severity.as_str(), rule.meaning, rule.fix);
        assert!(MANUAL.contains(&row), "the table lacks:\n{row}");
    }
    let (site, world) = (Site::serve(&[]).await, World::new());
    let manual =
        MANUAL.replace("\r\n", "\n").replace("localhost:3000", site.other_url("").trim_start_matches("http://"));
    let mut commands = 0;
    for block in manual.split("```").skip(1).step_by(2) {
        block.strip_prefix("html\n").into_iter().for_each(|html| site.page("/", html));
        for example in block.strip_prefix("console").unwrap_or_default().split("\n$ surefoot ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap();
            let words = shlex::split(command).unwrap();
            let ran = world.cli(&words.iter().map(String::as_str).collect::<Vec<_>>()).await;
            let parts: Vec<String> =
                shown.trim().split('…').map(|part| regex::escape(part.trim_matches('\n'))).collect();
            let pattern = regex::Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap();
            assert!(pattern.is_match(ran.stdout.trim()), "surefoot {command}\n{}{}", ran.stdout, ran.stderr);
            ran.exits(shown.starts_with("failed").into());
            commands += 1;
        }
    }
    assert_eq!(commands, MANUAL.matches("$ surefoot").count());
}
