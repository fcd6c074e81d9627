//! A person at their own browser with our extension. The test plays them through a DevTools connection of its own.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::attaching::Own;
use crate::support::{World, until, within};

pub struct Person {
    pub browser: Own,
    /// The target of the extension's menu, which opens as a tab after installing.
    menu: String,
}

impl Person {
    /// `others` are the folders of more extensions.
    pub async fn with_extension(world: &World, browser: &str, others: &[&str]) -> Self {
        let state = world.cli(&["extension", "--json"]).await.exits(0).json();
        let load = format!("--load-extension={}", [&[state["folder"].as_str().unwrap()], others].concat().join(","));
        let browser = Own::start_with(world, browser, &[&load, "--enable-features=WebMCP", "about:blank"]).await;
        let mut person = Self { browser, menu: String::new() };
        person.menu = person.target("/menu.html").await;
        person
    }

    pub async fn paired(world: &World, name: &str, others: &[&str]) -> Self {
        let person = Self::with_extension(world, name, others).await;
        person.pair(name).await;
        person.reads("Paired as").await;
        person
    }

    pub async fn pair(&self, name: &str) {
        self.reads("Pair\n").await;
        self.in_menu(&format!("document.querySelector('input').value = '{name}'; pairing.requestSubmit()")).await;
    }

    pub async fn reads(&self, words: &str) {
        let has_words = async || {
            let text = self.in_menu("document.body?.innerText + '\\n'").await;
            text.as_str().is_some_and(|text| text.contains(words))
        };
        until(&format!("the menu to say {words}"), has_words).await;
    }

    pub async fn chooses(&self, label: &str) {
        self.reads(label).await;
        self.in_menu(&format!(
            "[...document.querySelectorAll('button')].find(each => each.innerText === '{label}').click()"
        ))
        .await;
    }

    pub async fn in_menu(&self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        self.send(&format!("/devtools/page/{}", self.menu), "Runtime.evaluate", params).await["result"]["value"].take()
    }

    /// The id of the target whose address has that in it, once there is one.
    pub async fn target(&self, address: &str) -> String {
        let mut id = None;
        until(address, async || {
            let all = self.send(&self.browser.path, "Target.getTargets", json!({})).await;
            let has_address = |each: &&Value| each["url"].as_str().unwrap().contains(address);
            id = all["targetInfos"].as_array().unwrap().iter().find(has_address).map(|each| each["targetId"].clone());
            id.is_some()
        })
        .await;
        id.unwrap().as_str().unwrap().to_owned()
    }

    /// Stops the extension's worker, as the browser may, and has the menu start it again.
    pub async fn restart_worker(&self) {
        let worker = self.target("/worker.js").await;
        self.send(&self.browser.path, "Target.closeTarget", json!({ "targetId": worker })).await;
    }

    async fn send(&self, path: &str, method: &str, params: Value) -> Value {
        let port = self.browser.port;
        let exchange = async {
            let stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            let address = format!("ws://127.0.0.1:{port}{path}");
            let (mut socket, _) = tokio_tungstenite::client_async(address, stream).await.unwrap();
            socket.send(json!({ "id": 1, "method": method, "params": params }).to_string().into()).await.unwrap();
            serde_json::from_str::<Value>(socket.next().await.unwrap().unwrap().to_text().unwrap()).unwrap()
        };
        within(method, exchange).await["result"].take()
    }
}
