//! Programs as tests of an application on this machine.

use serde_json::json;

use crate::support::{Site, World};

const PAGE: &str = r#"<label>Title <input id=t></label><p id=out></p><script>out.textContent = localStorage.seen ?? 'New here'</script>
    <button onclick="localStorage.seen = 'Seen'; fetch('/api/publish', { method: 'POST', body: t.value })
        .then(() => { out.textContent = 'Published'; afterwards })">Publish</button>"#;

const PUBLISH: &str = r#"
input: { type: object, required: [title], properties: { title: { type: string, examples: [Notes] } } }
steps:
  - navigate: https://blog.test/new
    expect: shows('New here')
  - type: { target: textbox "Title", text: "${{ input.title }}" }
  - click: button "Publish"
    commit: true
success: shows('Published') && errors() == []
"#;

fn write(world: &World, name: &str, origins: &str, rest: &str) {
    world.write(format!(".surefoot/programs/{name}.yaml"), format!("surefoot: 1\norigins: [{origins}]{rest}"));
}

#[tokio::test]
async fn a_draft_is_tested_on_loopback_alone_and_fails_on_an_uncaught_error() {
    let site = Site::serve(&[("/new", &PAGE.replace("afterwards", ""))]).await;
    let base = site.url("");
    let world = World::new();
    write(&world, "publish", "https://blog.test", PUBLISH);
    write(&world, "reaching", &format!("{base}, https://pay.test"), "\nsteps: [navigate: /new]");
    write(&world, "python", &base, "\npython: any.py");
    world.write(".surefoot/programs/any.py", "");
    let agent = world.agent().await;
    let test = async |name: &str, base_url: Option<&str>| {
        agent.call("run", json!({ "action": "test", "program": name, "baseUrl": base_url })).await
    };
    test("publish", None).await.has_code("not_allowed").says("baseUrl");
    test("publish", Some("https://staging.test")).await.has_code("not_allowed");
    test("publish", Some(&site.url("/path"))).await.has_code("invalid_arguments");
    test("reaching", None).await.has_code("not_enabled").says("pay.test");
    test("python", None).await.has_code("not_enabled").says("Python");
    assert!(site.requests().is_empty());

    let passed = test("publish", Some(&base)).await.is("verified");
    let id = &passed.receipt["evidence"]["run"]["id"];
    agent.call("run", json!({ "action": "resume", "id": id })).await.has_code("not_allowed");

    site.page("/new", &PAGE.replace("afterwards", "track('<&>')"));
    let ran = world.cli(&["test", "publish", "--base-url", &base, "--junit", "out/results.xml"]).await;
    ran.exits(1)
        .says("step 3 (line 8): unhandled rejection: ReferenceError: track is not defined")
        .says("0 passed, 1 failed");
    let report = std::fs::read_to_string(world.workspace.join("out/results.xml")).unwrap();
    assert!(report.contains(r#"tests="1" failures="1""#) && report.contains("track is not defined"), "{report}");
    // Each test had a new profile, and neither was held back as a repeat.
    assert_eq!(site.posts().iter().filter(|post| post.body == "Notes").count(), 2);
}

#[tokio::test]
async fn an_export_has_real_assertions_and_names_what_has_none() {
    let world = World::new();
    write(&world, "publish", "https://blog.test", PUBLISH);
    let exported = world.cli(&["program", "export", "publish", "--playwright"]).await.exits(0);
    for line in [
        "await page.goto('/new');",
        "await page.getByRole('textbox', { name: 'Title', exact: true }).fill(`${input.title}`);",
        "await expect(page.locator('body')).toContainText('Published', { useInnerText: true });",
        "await expect.poll(() => errors).toEqual([]);",
    ] {
        assert!(exported.stdout.contains(line), "no {line} in:\n{}", exported.stdout);
    }

    let timed = "\nsteps: [navigate: /]\nsuccess: timestamp(text('time')) > timestamp('2024-01-31T00:00:00Z')";
    write(&world, "timed", "https://blog.test", timed);
    let partial = world.cli(&["program", "export", "timed", "--playwright"]).await.exits(1);
    assert!(partial.stderr.contains("success: timestamp, in `timestamp(text("), "{}", partial.stderr);
    assert!(partial.stdout.contains("throw new Error('Write this by hand. success: timestamp"), "{}", partial.stdout);
}
