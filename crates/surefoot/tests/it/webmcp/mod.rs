//! Page tools, on the browser's WebMCP and again on our own. Each file's cases share one browser of each kind.

/// Runs each `async fn(&Stage)` in turn, once with the browser's WebMCP and once with the feature off.
macro_rules! on_both {
    ($($case:ident),+ $(,)?) => {
        async fn run_cases(is_native: bool) {
            use futures_util::FutureExt;
            let (stage, mut failed) = (super::Stage::new(is_native).await, Vec::new());
            $(if std::panic::AssertUnwindSafe(Box::pin($case(&stage))).catch_unwind().await.is_err() {
                failed.push(stringify!($case));
            })+
            assert!(failed.is_empty(), "{failed:?}");
        }

        #[tokio::test]
        async fn native() {
            run_cases(true).await;
        }

        #[tokio::test]
        async fn own() {
            run_cases(false).await;
        }
    };
}

mod calls;
mod effects;
mod forms;
mod frames;
mod launch;
mod libraries;
mod offers;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Agent, Answer, Site, World};

/// Gives a page `add(name, execute, more, options)`, which also records each rejection in `errors`.
const ADD: &str = "<script>var errors = {}, add = (name, execute = () => 'Done', more, options) => document.modelContext
    .registerTool({ name, description: 'Works.', execute, ...more }, options).catch(error => { errors[name] = error.name })</script>";

struct Stage {
    site: Site,
    agent: Agent,
    world: World,
    is_native: bool,
    pages: AtomicUsize,
}

impl Stage {
    async fn new(is_native: bool) -> Self {
        Self::with(is_native, &[]).await
    }

    async fn with(is_native: bool, flags: &[&str]) -> Self {
        let (site, world) = (Site::serve(&[]).await, World::new());
        let agent = world.agent_with(&Self::flags(is_native, flags)).await;
        Self { site, agent, world, is_native, pages: AtomicUsize::new(0) }
    }

    fn flags<'a>(is_native: bool, more: &[&'a str]) -> Vec<&'a str> {
        let off: &[&str] = if is_native { &[] } else { &["--browser-arg=--disable-features=WebMCP"] };
        // Users can switch the cache on, and tools must then come back with their page.
        let cache: &[&str] = &["--browser-arg=--enable-features=BackForwardCache"];
        [off, cache, more].concat()
    }

    fn page(&self, path: &str, html: &str) {
        self.site.page(path, &format!("{ADD}{html}"));
    }

    fn page_with_header(&self, path: &str, (name, value): (&'static str, &'static str), html: &str) {
        let html = format!("{ADD}{html}").replace("{other}", &self.site.other_url(""));
        self.site.handle(path, move |request| std::future::ready(([(name, value)], request.page(&html))));
    }

    async fn open(&self, html: &str) -> Answer {
        let path = format!("/page{}", self.pages.fetch_add(1, Ordering::Relaxed));
        self.page(&path, html);
        self.agent.open(&self.site.url(&path)).await
    }

    async fn open_script(&self, script: &str) -> Answer {
        self.open(&format!("<p id=note>Ready</p><script>{script}</script>")).await
    }

    async fn call(&self, name: &str, input: Value) -> Answer {
        self.agent.call("page_tool", json!({ "name": name, "input": input })).await
    }

    async fn run(&self, name: &str) -> Answer {
        self.call(name, json!({})).await
    }

    async fn list(&self) -> Answer {
        self.agent.call("page_tool", json!({})).await.succeeds()
    }

    async fn find(&self, words: &str) -> Answer {
        self.agent.call("page_tool", json!({ "find": words })).await.succeeds()
    }

    async fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = serde_json::from_value(self.list().await.evidence("tools").clone()).unwrap();
        names.sort();
        names
    }
}

trait Evidence {
    fn evidence(&self, name: &str) -> &Value;
}

impl Evidence for Answer {
    fn evidence(&self, name: &str) -> &Value {
        &self.receipt["evidence"][name]
    }
}
