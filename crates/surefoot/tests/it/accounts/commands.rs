//! Secrets that a password manager's command prints.

use crate::support::{Site, World};

#[tokio::test]
async fn a_command_runs_only_for_its_origin_and_its_value_is_never_shown() {
    let page = r#"<input aria-label="Password" oninput="out.textContent = value"><p id="out"></p>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let origin = site.url("");
    let section = |name: &str, script: &str| {
        format!("[secret.{name}]\ncommand = ['sh', '-c', '{script}']\norigins = ['{origin}']\nvariables = ['VAULT']\n")
    };
    let sections = [
        section("PASSWORD", r#"touch ran; echo "Kxqzr-$VAULT""#),
        section("LOCKED", "echo Kxqzr-out; echo Kxqzr-error >&2; exit 7"),
        section("ENDLESS", "yes Kxqzr"),
    ];
    world.write(world.home.join("config.toml"), format!("headless = true\n{}", sections.concat()));
    world.cli(&["secret", "list"]).await.exits(0).says(&format!("PASSWORD: for {origin} (from sh)"));
    // The host starts without the variable.
    world.cli(&["toolbox"]).await.exits(0);
    let world = world.with("VAULT", "wvjyt");
    let agent = world.agent().await;
    let enter = async |name| agent.type_into(r#"textbox "Password""#, name).await.never_says("Kxqzr");

    agent.open(&site.other_url("/")).await.never_says("PASSWORD");
    enter("PASSWORD").await.has_code("wrong_origin").says("config.toml");
    assert!(!world.home.join("ran").exists());
    agent.open(&site.url("/")).await.says("ENDLESS, LOCKED, PASSWORD");
    enter("LOCKED").await.has_code("secret_unavailable").says("exit status: 7");
    enter("ENDLESS").await.has_code("secret_unavailable").says("over 16 KiB");
    enter("PASSWORD").await.is("verified");
    assert_eq!(site.ask("out.textContent").await, "Kxqzr-wvjyt");
    assert!(world.home.join("ran").exists());
    agent.snapshot().await.says("<secret>PASSWORD</secret>").never_says("Kxqzr");
    let settings = agent.call("browser_get_config", serde_json::json!({})).await.succeeds();
    settings.never_says("wvjyt").never_says("Kxqzr");

    for in_project in [sections[0].as_str(), "secret.PW = { command = ['true'], origins = ['a.test'] }"] {
        world.write(".surefoot/config.toml", in_project);
        world.cli(&["toolbox"]).await.exits(2).says("line 1: a project's file cannot name a secret's command");
    }
}
