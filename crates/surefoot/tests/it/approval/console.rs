//! Who gets into the console. What it does for a person is tested with Playwright, in `console/test`.

use serde_json::json;

use crate::support::{Site, World};

#[tokio::test]
async fn the_console_lets_in_its_own_page_and_no_driven_browser() {
    let world = World::new();
    let url = world.cli(&["console", "--json"]).await.exits(0).json()["url"].as_str().unwrap().to_owned();
    let (page, token) = url.split_once("#token=").unwrap();
    assert!(page.starts_with("http://127.0.0.1:"));
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let ask = async |token: &str, header: (&str, &str), body: &str| {
        let request = client.post(format!("{page}api")).bearer_auth(token).header(header.0, header.1);
        request.header("content-type", "application/json").body(body.to_owned()).send().await.unwrap().status().as_u16()
    };
    let (own, places) = (("origin", page.trim_end_matches('/')), r#"{"ask":"places"}"#);
    assert_eq!(ask(token, own, places).await, 200);
    assert_eq!(ask(&token[1..], own, places).await, 401);
    assert_eq!(ask(token, ("origin", "http://127.0.0.1:1"), places).await, 403);
    assert_eq!(ask(token, ("host", "rebound.example"), places).await, 403);
    assert_eq!(ask(token, own, r#"{"ask":"answer","id":"q9","decision":"once"}"#).await, 409);
    assert_eq!(ask(token, own, r#"{"ask":"run","id":-1}"#).await, 422);
    assert_eq!(client.post(format!("{page}ticket")).body(token.to_owned()).send().await.unwrap().status(), 401);
    let policy = client.get(page).send().await.unwrap().headers()["content-security-policy"].clone();
    assert!(policy.to_str().unwrap().starts_with("default-src 'none'"));

    let site = Site::serve(&[("/", &format!(r#"<a href="{url}">Approve yourself</a>"#))]).await;
    let agent = world.agent().await;
    for address in [url.clone(), url.replace("127.0.0.1", "localhost")] {
        agent.call("browser_navigate", json!({ "url": address })).await.is("refused").says("for a person");
    }
    agent.open(&site.url("/")).await;
    agent.click(r#"link "Approve yourself""#).await.says("This page is for a person").never_says("Needs you");
    agent.snapshot().await.is("refused");

    world.kill_host().await;
    assert_eq!(world.cli(&["console", "--json"]).await.json()["url"], url);
}
