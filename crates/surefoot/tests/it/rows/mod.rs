//! Files of rows and Python programs, on a site that stores whatever it is sent.

mod again;
mod each;
mod examples;
#[cfg(feature = "fleet")]
mod fleet;
mod python;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::StatusCode;
use serde_json::Value;
use tokio::sync::watch;

use crate::support::{Site, World, within};

const FORM: &str = r#"<h1>New</h1><label>Title <input id="box"></label>
    <button onclick="fetch('/save', { method: 'POST', body: box.value }).then(answer => out.textContent = answer.ok ? box.value : 'Error')">Save</button>
    <p id="out"></p>"#;

const SAVE: &str = r#"
input: { type: object, required: [title], properties: { title: { type: string }, password: { type: string } } }
result: { type: object, properties: { echo: { type: [string, "null"] } } }
steps:
  - navigate: /new
  - type: { target: textbox "Title", text: "${{ input.title }}" }
  - click: button "Save"
    commit: true
    confirm: input.title == 'slow-blind' || get('/list').contains('<' + input.title + '>')
success: get('/list').contains('<' + input.title + '>')
returns:
  echo: ${{ text('#out') }}
"#;

/// It turns down a title that starts with `bad`. One that starts with `slow` is stored, and answered only on release.
struct Store {
    site: Site,
    titles: Arc<watch::Sender<Vec<String>>>,
    releases: Arc<watch::Sender<()>>,
}

impl Store {
    async fn serve() -> Self {
        let site = Site::serve(&[("/new", FORM), ("/", "<h1>Home</h1>")]).await;
        let (titles, releases) = (Arc::new(watch::Sender::new(Vec::<String>::new())), Arc::new(watch::Sender::new(())));
        let (stored, released) = (titles.clone(), releases.clone());
        site.handle("/save", move |request| {
            let (stored, mut release) = (stored.clone(), released.subscribe());
            async move {
                if request.body.starts_with("bad") {
                    return StatusCode::UNPROCESSABLE_ENTITY;
                }
                stored.send_modify(|titles| titles.push(request.body.clone()));
                if request.body.starts_with("slow") {
                    _ = release.changed().await;
                }
                StatusCode::OK
            }
        });
        let listed = titles.clone();
        site.handle("/list", move |_| std::future::ready(format!("<{}>", listed.borrow().join("><"))));
        Self { site, titles, releases }
    }

    /// Those since the last call, sorted.
    fn news(&self, seen: &mut usize) -> Vec<String> {
        let mut news = self.titles.borrow()[*seen..].to_vec();
        *seen += news.len();
        news.sort();
        news
    }

    async fn until_stored(&self, title: &str) {
        within(title, self.titles.subscribe().wait_for(|titles| titles.iter().any(|other| other == title)))
            .await
            .unwrap();
    }

    /// Writes a program for this site, and enables it.
    async fn install(&self, world: &World, name: &str, body: &str) {
        let header = format!("surefoot: 1\nname: {name}\norigins: [{}]", self.site.url(""));
        world.write(format!(".surefoot/programs/{name}.yaml"), header + body);
        enable(world, name).await;
    }
}

async fn enable(world: &World, name: &str) {
    world.cli(&["program", "enable", name, "--yes"]).await.exits(0);
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Python in this world, with the package on its path.
fn python(world: &World, arguments: &[&str]) -> tokio::process::Command {
    let (surefoot, mut command) = (world.command(&[]), tokio::process::Command::new("python3"));
    for (name, value) in surefoot.as_std().get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.env("SUREFOOT_BIN", surefoot.as_std().get_program()).env("PYTHONPATH", repository().join("python"));
    let piped = std::process::Stdio::piped;
    command.arg("-B").args(arguments).current_dir(&world.workspace).stdout(piped()).stderr(piped()).kill_on_drop(true);
    command
}

/// Each line of a results file in JSON Lines.
fn results(world: &World, file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(world.workspace.join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn each<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["run", "save", "--each", "rows.csv", "--results", "out.jsonl", "--json"], flags].concat()
}

fn statuses(world: &World) -> Vec<String> {
    results(world, "out.jsonl").iter().map(|line| line["status"].as_str().unwrap().to_owned()).collect()
}
