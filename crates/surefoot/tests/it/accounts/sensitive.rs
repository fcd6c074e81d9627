//! Values that nobody declared as secrets, and secrets that name no origin.

use serde_json::json;

use crate::support::{Site, World};

const FORM: &str = r#"<form method=post action=/paid><input aria-label=Number name=a><input aria-label="API key" name=b>
    <input aria-label=City name=c><button>Pay</button></form>"#;

#[tokio::test]
async fn card_numbers_and_keys_stay_out_of_the_journal() {
    let (site, world) = (Site::serve(&[("/", FORM), ("/paid", "Paid")]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    for (field, text) in [("Number", "4242 4242 4242 4242"), ("API key", "k-51e2a9c7"), ("City", "Trondheim")] {
        agent.type_into(&format!("textbox \"{field}\""), text).await.is("verified");
    }
    agent.click("button \"Pay\"").await.succeeds();
    let read = |name: &str| String::from_utf8_lossy(&std::fs::read(world.home.join(name)).unwrap()).into_owned();
    let journal = read("journal.sqlite") + &read("journal.sqlite-wal");
    assert!(journal.contains("Trondheim") && !journal.contains("4242 4242") && !journal.contains("k-51e2a9c7"));
}

#[tokio::test]
async fn a_secret_from_a_file_is_bound_to_the_first_origin_that_gets_it() {
    let (site, world) = (Site::serve(&[("/", FORM)]).await, World::new());
    let file = world.write(world.outside().join("logins.env"), "SHOP_KEY=k-51e2a9c7\n");
    let agent = world.agent_with(&["--secrets", file.to_str().unwrap()]).await;
    agent.open(&site.url("/")).await;
    agent.type_into("textbox \"API key\"", "SHOP_KEY").await.is("verified");
    agent.open(&site.other_url("/")).await.never_says("SHOP_KEY");
    agent.type_into("textbox \"API key\"", "SHOP_KEY").await.has_code("wrong_origin").says("secret set");
    assert_eq!(site.ask("document.forms[0].b.value").await, "");
    agent.call("toolbox", json!({})).await.says(&format!("SHOP_KEY for {}", site.url("")));
}
