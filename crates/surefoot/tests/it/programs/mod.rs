//! Saved programs: running, recovering, managing, recording and repairing them.

mod collecting;
mod drafts;
mod managing;
mod recording;
#[cfg(unix)]
mod recovering;
mod replaying;
mod running;
mod success;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::support::{Agent, Answer, Ran, Site, World};

const FORM: &str = r#"<h1>New post</h1><label>Title <input id="t"></label><p id="out"></p>
    <button onclick="fetch('/api/publish', { method: 'POST', body: t.value }).then(() => out.textContent = 'Published')">Publish</button>"#;

const PUBLISH: &str = r#"
input: { type: object, required: [title], properties: { title: { type: string } } }
steps:
  - navigate: /new
  - type: { target: textbox "Title", text: "${{ input.title }}" }
  - click: button "Publish"
    commit: true
    confirm: get('/posts').contains(input.title)
"#;

/// A site whose `/posts` lists what `/api/publish` has taken. A post that a gate holds is not listed yet.
struct Press {
    site: Site,
    listed: Arc<Mutex<Vec<String>>>,
}

impl Press {
    async fn open() -> Self {
        let (site, listed) =
            (Site::serve(&[("/", "<h1>Home</h1>"), ("/new", FORM)]).await, Arc::<Mutex<Vec<String>>>::default());
        let (taking, listing) = (listed.clone(), listed.clone());
        site.handle("/api/publish", move |request| {
            taking.lock().push(request.body);
            std::future::ready("")
        });
        site.handle("/posts", move |_| std::future::ready(listing.lock().join("\n")));
        Self { site, listed }
    }

    /// How often the site was sent this title.
    fn sent(&self, title: &str) -> usize {
        self.site.posts().iter().filter(|post| post.body == title).count()
    }
}

impl World {
    /// Writes a program for `site`, given what follows its `origins`.
    fn write_program(&self, name: &str, site: &Site, rest: &str) {
        self.write(
            format!(".surefoot/programs/{name}.yaml"),
            format!("surefoot: 1\norigins: [{}]{rest}", site.url("")),
        );
    }

    async fn install(&self, name: &str, site: &Site, rest: &str) {
        self.write_program(name, site, rest);
        self.cli(&["program", "enable", name]).await.exits(0);
    }

    async fn set_secret(&self, name: &str, value: &str, site: &Site) {
        let mut setting =
            self.command(&["secret", "set", name, "--secret-store=file", "--origin", &site.url("")]).spawn().unwrap();
        setting.stdin.take().unwrap().write_all(value.as_bytes()).await.unwrap();
        Ran::wait(setting).await.exits(0);
    }

    fn start_run(&self, name: &str, input: Value, flags: &[&str]) -> tokio::process::Child {
        self.command(&[&["run", name, "--json", "--input", &input.to_string()], flags].concat()).spawn().unwrap()
    }

    async fn run(&self, name: &str, input: Value, flags: &[&str]) -> Ran {
        Ran::wait(self.start_run(name, input, flags)).await
    }
}

impl Agent {
    async fn start_run(&self, program: &str, input: Value) -> Answer {
        self.call("run", json!({ "action": "start", "program": program, "input": input })).await
    }

    async fn on_run(&self, action: &str, id: &str) -> Answer {
        self.call("run", json!({ "action": action, "id": id })).await
    }
}

impl Answer {
    fn run_field(&self, name: &str) -> &str {
        self.receipt["evidence"]["run"][name]
            .as_str()
            .unwrap_or_else(|| panic!("no {name} of a run in:\n{}", self.text))
    }
}

impl Ran {
    /// Asserts a run's status, and gives its id.
    #[track_caller]
    fn has_status(&self, status: &str) -> String {
        assert_eq!(self.json()["status"], status, "{}", self.json()["text"]);
        self.json()["id"].as_str().unwrap().to_owned()
    }
}
