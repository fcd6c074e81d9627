//! Chromium's own accessibility tree, from a browser that the product has no part in.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use crate::support::within;

pub struct Oracle {
    browser: Child,
    replies: BufReader<ChildStdout>,
    session: Option<String>,
    last_id: u64,
    _profile: tempfile::TempDir,
}

impl Oracle {
    pub async fn start(executable: &str, window: &str) -> Self {
        let profile = tempfile::tempdir().unwrap();
        // The protocol's pipe is descriptors 3 and 4.
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1"#, executable])
            .args(["--headless", "--no-sandbox", "--remote-debugging-pipe", "--no-first-run"])
            .args(["--disable-background-networking", "--disable-component-update"])
            .args([format!("--user-data-dir={}", profile.path().display()), format!("--window-size={window}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let replies = BufReader::new(browser.stdout.take().unwrap());
        let mut oracle = Self { browser, replies, session: None, last_id: 0, _profile: profile };
        let target = oracle.call("Target.createTarget", json!({ "url": "about:blank" })).await;
        let attached =
            oracle.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true })).await;
        oracle.session = attached["sessionId"].as_str().map(String::from);
        oracle
    }

    /// The nodes of a page once it has loaded. The first is the root.
    pub async fn tree(&mut self, url: &str) -> Vec<Value> {
        self.call("Page.navigate", json!({ "url": url })).await;
        let loaded = "new Promise(done => document.readyState == 'complete' ? done() : addEventListener('load', done))";
        self.call("Runtime.evaluate", json!({ "expression": loaded, "awaitPromise": true })).await;
        self.call("Accessibility.getFullAXTree", json!({})).await["nodes"].as_array().unwrap().clone()
    }

    pub async fn close(mut self) {
        drop(self.browser.stdin.take());
        within("the oracle to exit", self.browser.wait()).await.unwrap();
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.as_str().into();
        }
        self.browser.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).await.unwrap();
        loop {
            let mut bytes = Vec::new();
            within(method, self.replies.read_until(0, &mut bytes)).await.unwrap();
            assert_eq!(bytes.pop(), Some(0), "the oracle's browser has gone");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }
}
