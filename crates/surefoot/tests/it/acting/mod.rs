//! Acting on a page: the input lands, and the reply about it is true.

mod clicks;
mod committed;
mod components;
mod controls;
mod files;
mod forms;
mod freshness;
mod interruptions;
mod private_files;
mod prompts;
mod reaching;
mod readback;
mod records;
mod refusals;
mod settling;
mod typing;
mod unfinished;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Agent, Answer, Site, World};

/// For tests in which a wait is meant to run out.
const IMPATIENT: &[&str] = &["--timeout-action", "400"];
/// A page notes what reached it with `note`, and writes to the site with `post`.
const PRELUDE: &str = "<script>
    const notes = [], note = what => void notes.push(what), $ = selector => document.querySelector(selector);
    const post = (path, value) => fetch(path, { method: 'POST', body: JSON.stringify(value ?? null) });
</script>";

/// One browser for a test's pages. It prints each reply, which a failing test then shows.
struct Bench {
    agent: Agent,
    site: Site,
    world: World,
    pages: AtomicUsize,
}

impl Bench {
    async fn new() -> Self {
        Self::with(&[]).await
    }

    async fn with(flags: &[&str]) -> Self {
        Self::in_world(World::new(), flags).await
    }

    async fn in_world(world: World, flags: &[&str]) -> Self {
        let site = Site::serve(&[]).await;
        Self { agent: world.agent_with(flags).await, site, world, pages: AtomicUsize::new(0) }
    }

    fn serve(&self, path: &str, html: &str) {
        self.site.page(path, &format!("{PRELUDE}{html}"));
    }

    /// Opens a new page with this content.
    async fn show(&self, html: &str) -> Answer {
        let path = format!("/page{}", self.pages.fetch_add(1, Ordering::Relaxed));
        self.serve(&path, html);
        self.go(&path).await.succeeds()
    }

    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let (shown, began) = (arguments.to_string(), std::time::Instant::now());
        let answer = self.agent.call(tool, arguments).await;
        println!("> {tool} {shown} ({} ms)\n{}", began.elapsed().as_millis(), answer.text);
        answer
    }

    async fn go(&self, path: &str) -> Answer {
        self.call("browser_navigate", json!({ "url": self.site.url(path) })).await
    }

    async fn click(&self, target: &str) -> Answer {
        self.call("browser_click", json!({ "target": target })).await
    }

    async fn type_into(&self, target: &str, text: &str) -> Answer {
        self.call("browser_type", json!({ "target": target, "text": text })).await
    }

    async fn append(&self, target: &str, text: &str) -> Answer {
        self.call("browser_type", json!({ "target": target, "text": text, "slowly": true })).await
    }

    async fn type_and_submit(&self, target: &str, text: &str) -> Answer {
        self.call("browser_type", json!({ "target": target, "text": text, "submit": true })).await
    }

    async fn select(&self, target: &str, values: &[&str]) -> Answer {
        self.call("browser_select_option", json!({ "target": target, "values": values })).await
    }

    async fn fill(&self, fields: &[(&str, &str)]) -> Answer {
        let fields: Vec<_> = fields.iter().map(|(target, value)| json!({ "target": target, "value": value })).collect();
        self.call("browser_fill_form", json!({ "fields": fields })).await
    }

    async fn press(&self, key: &str) -> Answer {
        self.call("browser_press_key", json!({ "key": key })).await
    }

    async fn answer_dialog(&self, accept: bool) -> Answer {
        self.call("browser_handle_dialog", json!({ "accept": accept })).await
    }

    async fn ask(&self, script: &str) -> Value {
        self.site.ask(script).await
    }

    /// What the page has noted.
    async fn notes(&self) -> Value {
        self.ask("notes").await
    }

    /// The JSON bodies that the site received at `path`.
    fn posted(&self, path: &str) -> Value {
        self.site.posts_to(path).iter().map(|post| post.json()).collect()
    }
}
