//! `--approve`: nothing that it covers reaches the site before a person has said so, and then only once.

mod asking;
mod console;
mod elicitation;
mod holding;
mod operations;

use serde_json::Value;

use crate::support::{Answer, World, until};

const WRITES: &[&str] = &["--approve", "writes"];

impl Answer {
    /// Asserts that it waits for approval, and gives the question's id.
    #[track_caller]
    pub fn question(self) -> String {
        let answer = self.has_code("awaiting_approval").says("surefoot approve");
        answer.receipt["evidence"]["question"]["id"].as_str().unwrap().to_owned()
    }
}

impl World {
    async fn questions(&self) -> Vec<Value> {
        self.cli(&["approve", "--json"]).await.exits(0).json()["evidence"]["questions"].as_array().unwrap().clone()
    }

    /// The id of the one question that there comes to be.
    async fn next_question(&self) -> String {
        until("a question", async || self.questions().await.len() == 1).await;
        self.questions().await[0]["id"].as_str().unwrap().to_owned()
    }
}
