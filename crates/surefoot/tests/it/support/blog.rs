//! A site to publish on, by script and by plain form, and the ways to lose a reply or a process.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Agent, Answer, Site, World, until};

pub const PUBLISH: &str = r#"button "Publish""#;
pub const TITLE: &str = r#"textbox "Title""#;

/// Serves `/script?to=PATH`, which posts with `fetch`, and `/plain?to=PATH`, a form. Each load has a new CSRF token.
pub async fn blog() -> Site {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let site = Site::serve(&[("/posted", "<h1>Thank you</h1>"), ("/other", "<h1>Elsewhere</h1>")]).await;
    let by_script =
        "event.preventDefault(); fetch(this.action, { method: 'POST', body: new URLSearchParams(new FormData(this)) })
        .then(answer => out.textContent = answer.ok ? 'Published' : 'Error')";
    for (path, on_submit) in [("/script", by_script), ("/plain", "")] {
        site.handle(path, move |request| {
            let (to, token) = (&request.query["to"], LOADS.fetch_add(1, Ordering::Relaxed));
            std::future::ready(request.page(&format!(
                r#"<h1>New post</h1><form method="post" action="{to}" onsubmit="{on_submit}">
                <input type="hidden" name="csrf" value="{token}"><label>Title <input name="title"></label>
                <button>Publish</button></form><p id="out"></p>"#
            )))
        });
    }
    site
}

impl Site {
    /// How many posts carried this title, which is one word.
    pub fn published(&self, title: &str) -> usize {
        self.posts().iter().filter(|post| post.body.ends_with(&format!("title={title}"))).count()
    }
}

impl Agent {
    /// Opens a form of [`blog`] and fills it.
    pub async fn compose(&self, url: &str, title: &str) -> Answer {
        let opened = self.open(url).await;
        self.type_into(TITLE, title).await.succeeds();
        opened
    }

    /// Presses Publish, with further arguments.
    pub async fn publish(&self, mut arguments: Value) -> Answer {
        arguments["target"] = PUBLISH.into();
        self.call("browser_click", arguments).await
    }

    pub async fn start_publishing(&self) -> super::Call {
        self.send("browser_click", json!({ "target": PUBLISH })).await
    }

    /// What an agent does that knows nothing of an earlier try.
    pub async fn start_over(&self, url: &str, title: &str) -> Answer {
        self.compose(url, title).await;
        self.publish(json!({})).await
    }
}

impl Answer {
    pub fn field(&self, name: &str) -> String {
        self.receipt[name].as_str().unwrap_or_else(|| panic!("no {name} for:\n{}", self.text)).to_owned()
    }

    /// Asserts that it was refused as a repeat, and gives the first one's id.
    #[track_caller]
    pub fn held_by(self) -> String {
        let answer = self.is("refused").has_code("unsettled");
        answer.receipt["evidence"]["first"]["id"].as_str().unwrap().to_owned()
    }
}

impl World {
    /// Waits until the host has noticed that only so many clients are left.
    pub async fn until_clients(&self, count: u64) {
        until("clients to leave", async || self.status().await["clients"] == count).await;
    }

    pub async fn until_running(&self, count: u64) {
        until("calls to start or end", async || self.status().await["runningCalls"] == count).await;
    }
}

/// The processes below `pid`, with their command lines. Only for Linux.
pub fn descendants(pid: u32) -> Vec<(u32, String)> {
    let read = |pid: u32, file: &str| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let parent_of = |pid: u32| read(pid, "stat").rsplit(") ").next()?.split(' ').nth(1)?.parse::<u32>().ok();
    let all = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let is_below = |other: &u32| std::iter::successors(parent_of(*other), |up| parent_of(*up)).any(|up| up == pid);
    all.filter(is_below).map(|other| (other, read(other, "cmdline"))).collect()
}

pub fn renderers(browser: u32) -> impl Iterator<Item = u32> {
    descendants(browser).into_iter().filter(|(_, command)| command.contains("--type=renderer")).map(|(pid, _)| pid)
}

/// Unlike `signal`, it allows for a process that has ended by itself since it was listed.
pub fn kill_if_alive(pid: u32) {
    _ = std::process::Command::new("sh").args(["-c", &format!("kill -9 {pid}")]).output();
}

/// Kills the renderers of a browser that the test started.
pub fn kill_renderers(browser: u32) {
    renderers(browser).for_each(kill_if_alive);
}
