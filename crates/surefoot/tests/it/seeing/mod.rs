//! What an agent sees of a page: snapshots, changes, searches, reads and pictures.

mod brevity;
mod changes;
mod checking;
mod collect;
mod docs;
mod evaluate;
mod find;
mod folds;
mod forgery;
mod inspecting;
mod odd_pages;
#[cfg(unix)]
mod oracle;
mod passwords;
mod read;
#[cfg(unix)]
mod roles;
mod screenshots;
mod structure;
mod toolchain;

use serde_json::{Value, json};

use crate::support::{Agent, Answer, Site, World};

/// No reply is longer unless more was asked for.
const BUDGET: usize = 10_000;

/// One browser for several related cases.
struct Stage {
    agent: Agent,
    site: Site,
    world: World,
}

impl Stage {
    async fn new() -> Self {
        Self::with(&[]).await
    }

    async fn with(flags: &[&str]) -> Self {
        let world = World::new();
        let agent = world.agent_with(flags).await;
        Self { agent, site: Site::serve(&[]).await, world }
    }

    /// Opens a page of this markup, at an address of its own.
    async fn show(&self, html: &str) -> Answer {
        let path = format!("/page-{}", self.site.requests().len());
        self.site.page(&path, html);
        within_budget(self.agent.open(&self.site.url(&path)).await)
    }

    /// Any call, which has to keep to the budget.
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        within_budget(self.agent.call(tool, arguments).await)
    }

    async fn snapshot_of(&self, target: &str) -> Answer {
        self.call("browser_snapshot", json!({ "target": target })).await.succeeds()
    }

    async fn find(&self, text: &str) -> Answer {
        self.call("browser_find", json!({ "text": text })).await.succeeds()
    }

    async fn read(&self, arguments: Value) -> Answer {
        self.call("browser_read", arguments).await.succeeds()
    }

    async fn evaluate(&self, function: &str) -> Answer {
        self.call("browser_evaluate", json!({ "function": function })).await
    }

    async fn click(&self, target: &str) -> Answer {
        within_budget(self.agent.click(target).await.succeeds())
    }
}

#[track_caller]
fn within_budget(answer: Answer) -> Answer {
    assert!(answer.text.len() <= BUDGET, "{} bytes:\n{}", answer.text.len(), answer.text);
    answer
}

/// Markup for each number from 1 to `count`.
fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (1..=count).map(part).collect()
}

/// A table whose rows each have a button that posts the row's number.
fn orders(count: usize) -> String {
    let rows = repeated(count, |n| format!("<tr><td>Order {n}<td>Open<td><button value={n}>Ship</button>"));
    format!(
        "<h1>Orders</h1><button id=close>Close the last</button><table id=orders>{rows}</table><script>
        document.querySelector('#close').onclick = () => orders.rows[{count} - 1].cells[1].textContent = 'Closed';
        orders.onclick = event => fetch('/api/ship', {{ method: 'POST', body: event.target.value }})</script>"
    )
}
