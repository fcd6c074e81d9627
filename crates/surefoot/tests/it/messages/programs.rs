//! What a run that does not succeed says, to a shell and to an agent.

use super::{Sheet, impatient_world};
use crate::support::Site;

const PAGE: &str = r#"<h1>Post</h1><button>Idle</button>
    <button onclick="fetch('/api/save', { method: 'POST' })">Save</button>
    <button onclick="fetch('/api/break?status=500', { method: 'POST' })">Break</button>"#;

const PROGRAMS: &[(&str, &str)] = &[
    (
        "titled",
        "input: { type: object, required: [title], properties: { title: { type: string } } }\nsteps: [navigate: /]",
    ),
    ("drifts", "steps:\n  - navigate: /\n  - click: button \"Save post\"\n    commit: true"),
    ("guarded", "guard: shows('Draft')\nsteps:\n  - navigate: /\n  - click: button \"Save\""),
    (
        "idle",
        "steps:\n  - navigate: /\n  - click: button \"Idle\"\n    commit: true\nsuccess: get('/list').contains('Post')",
    ),
    (
        "proven",
        "steps:\n  - navigate: /\n  - click: button \"Save\"\n    commit: true\nsuccess: get('/list').contains('Post')",
    ),
    ("breaks", "steps:\n  - navigate: /\n  - click: button \"Break\"\n    commit: true"),
    ("unfit", "steps: [navigate: /]\nresult: { type: number }\nreturns: text"),
    ("pageless", "steps: [click: h1]"),
    ("slow", "steps: [navigate: /slow]"),
    ("exits", "python: exits.py"),
];

const CALLS: &str = r#"
    run {"action":"start"}
    run {"action":"test"}
    run {"action":"status"}
    run {"action":"list","program":"titled"}
    run {"action":"start","program":"titled","baseUrl":"{site}"}
    run {"action":"test","program":"titled","baseUrl":"{site}/path"}
    run {"action":"status","id":"a999"}
    run {"action":"resume","id":"r999"}
    run {"action":"start","program":"titeld"}
    run {"action":"start","program":"draft"}
    run {"action":"start","program":"titled","input":{"titel":"Notes"}}
    run {"action":"start","program":"drifts"}
"#;

const COMMANDS: &str = r#"
    run draft
    run titled
    ~ run titled --key first --input '{"title":"One"}'
    run titled --key first --input '{"title":"Two"}'
    run drifts --key other
    run guarded
    run idle
    run proven --dry-run
    run proven
    run breaks
    run unfit
    run pageless
    run exits
    run exits --python {root}/python
    program enable titled --proposed
"#;

/// Each is a Python file. One that starts with a space is the rest of a `main` that has opened the page.
const PYTHON_MISTAKES: &[&str] = &[
    "def run(program): pass",
    "def main(program): return {1, 2}",
    " raise ValueError('no such order')",
    " program.click('button \"Save\"', commit='yes')",
    " program.click('button \"Save\"', resend=True)",
    " program.click('button \"Save\"', confirm=\"shows('Saved')\")",
    " program.click('button \"Save\"', expect='shows(')",
    " program.call('browser_snapshot', commit=True)",
    " program.call('run')",
    " program.returns(title='title'); program.navigate('/')",
];

#[tokio::test]
async fn mistakes_in_python() {
    let (world, site) = (impatient_world(), Site::serve(&[("/", PAGE)]).await);
    world.write(".surefoot/programs/post.yaml", format!("surefoot: 1\norigins: [{}]\npython: post.py", site.url("")));
    let mut sheet = Sheet::new("python", &world).at(&site);
    for mistake in PYTHON_MISTAKES {
        let start = if mistake.starts_with(' ') { "def main(program):\n program.navigate('/')\n" } else { "" };
        world.write(".surefoot/programs/post.py", format!("{start}{mistake}\n"));
        world.cli(&["program", "enable", "post"]).await.exits(0);
        let ran = world.cli(&["run", "post", "--json"]).await;
        sheet.ran(&format!("run post, where post.py has: {}", mistake.trim()), &ran);
    }
    sheet.compare();
    assert!(site.posts_to("/api/save").is_empty());
}

#[tokio::test]
async fn runs_that_do_not_succeed() {
    let (world, site) = (impatient_world(), Site::serve(&[("/", PAGE)]).await);
    site.handle("/list", |_| async { "Post" });
    let slow = site.gate("/slow");
    let write = |name: &str, body: &str| {
        let source = format!("surefoot: 1\norigins: [{}]\n{body}", site.url(""));
        world.write(format!(".surefoot/programs/{name}.yaml"), source);
    };
    write("draft", "steps: [navigate: /]");
    world.write(".surefoot/programs/exits.py", "import os\n\ndef main(program):\n    os._exit(7)\n");
    for &(name, body) in PROGRAMS {
        write(name, body);
        world.cli(&["program", "enable", name]).await.exits(0);
    }

    let mut sheet = Sheet::new("runs", &world).at(&site);
    let agent = world.agent().await;
    sheet.calls(&agent, CALLS).await;
    sheet.commands(COMMANDS).await;
    let running = world.cli(&["run", "slow", "--wait", "1", "--json"]).await;
    sheet.ran("run slow --wait 1", &running);
    slow.reached().await;
    let id = running.json()["id"].as_str().unwrap().to_owned();
    sheet.commands(&format!("run slow\nsettle {id} done\nruns stop {id}\nruns status {id}\nruns stop {id}")).await;
    sheet.commands(&format!("settle {id} not-done")).await;
    sheet.compare();
}
