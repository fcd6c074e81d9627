use serde_json::json;

use super::*;
use crate::support::{Ran, is_alive, until};

const HEADER: &str = "
input: { type: object, properties: { case: { type: string } } }
result: { type: object, properties: { echo: { type: [string, 'null'] } } }
python: cases.py
";

fn run(case: &str, flags: &[&str]) -> Vec<String> {
    let input = json!({ "case": case }).to_string();
    [&["run", "cases", "--json", "--input", &input], flags].concat().into_iter().map(String::from).collect()
}

fn start(world: &World, case: &str, flags: &[&str]) -> tokio::process::Child {
    world.command(&run(case, flags).iter().map(String::as_str).collect::<Vec<_>>()).spawn().unwrap()
}

/// The processes that the case `spin` names once it is spinning.
async fn spinning(world: &World) -> Vec<u32> {
    let file = world.workspace.join("pids");
    until("the program to spin", async || file.exists()).await;
    let pids = std::fs::read_to_string(&file).unwrap().split(' ').map(|pid| pid.parse().unwrap()).collect();
    std::fs::remove_file(file).unwrap();
    pids
}

#[tokio::test]
async fn a_program_commits_once_and_fails_clearly() {
    let (store, world, seen) = (Store::serve().await, World::new(), &mut 0);
    world.write(".surefoot/programs/cases.py", include_str!("cases.py"));
    world.write("json.py", "raise SystemExit('a file in the project stood in for the standard library')");
    store.install(&world, "cases", HEADER).await;
    let ended = async |case: &str, flags: &[&str]| Ran::wait(start(&world, case, flags)).await;

    let dry = ended("noise", &["--dry-run"]).await.exits(0).json();
    assert_eq!((&dry["code"], store.site.posts().len()), (&json!("dry_run"), 0));
    let noisy = ended("noise", &[]).await.exits(0).json();
    assert_eq!(noisy["result"], json!({ "echo": "noise" }));
    assert!(noisy["evidence"]["printed"].as_str().unwrap().contains("from a child"), "{noisy}");
    assert_eq!(std::fs::read_to_string(world.workspace.join("log")).unwrap(), "left open");
    assert_eq!(store.news(seen), ["noise"]);

    for (case, code, words) in [
        ("raises", "python_error", "cases.py raised KeyError: 'nothing'"),
        ("raises", "python_error", "return {}[\"nothing\"]"),
        ("rejected", "write_rejected", "cases.py line "),
        ("exits", "python_error", "exit status: 7"),
        ("floods", "python_error", "printed over 1 MiB"),
        ("no_json", "python_error", "main returned no JSON"),
        ("wrong_result", "invalid_result", "echo"),
    ] {
        let failed = ended(case, &[]).await.exits(1).json();
        assert!(failed["code"] == code && failed["text"].as_str().unwrap().contains(words), "{failed:#}");
    }
    ended("noise", &["--python", "/no/such/python"]).await.exits(1).says("Install Python 3.10");

    let hung = start(&world, "spin", &["--python-timeout", "1500"]);
    let pids = spinning(&world).await;
    Ran::wait(hung).await.exits(1).says("took no step for 1.5 s").says("in spin");
    until("a hung program to end", async || !pids.iter().copied().any(is_alive)).await;

    let (spinner, cut_off) = (start(&world, "spin", &[]), start(&world, "two_commits", &["--key", "k"]));
    let pids = spinning(&world).await;
    store.until_stored("slow").await;
    world.kill_host().await;
    until("the program to die with its host", async || !pids.iter().copied().any(is_alive)).await;
    tokio::join!(Ran::wait(spinner), Ran::wait(cut_off));
    let picked_up = ended("two_commits", &["--key", "k"]).await.exits(0).json();
    assert_eq!(picked_up["result"], json!({ "echo": "after New" }));
    assert_eq!(store.news(seen), ["after New", "slow"]);

    world.write(".surefoot/programs/cases.py", "def main(program): pass");
    ended("noise", &[]).await.exits(3).says("has changed since it was enabled");
    world.write(".surefoot/config.toml", "python = 'python3'");
    ended("noise", &[]).await.exits(2).says("not allowed in a project's file");
}

#[tokio::test]
async fn the_package_drives_the_host() {
    let (store, world) = (Store::serve().await, World::new());
    store.install(&world, "save", SAVE).await;
    let numbers: String = (0..5000).map(|number| format!("{number} ")).collect();
    store.site.page("/long", &format!(r#"<button>a "b" \ >> c</button><main>{numbers}</main>"#));
    let tests = repository().join("python/tests/test_package.py");
    Ran::of(python(&world, &["-W", "error", tests.to_str().unwrap()]).env("SITE", store.site.url(""))).await.exits(0);
    assert_eq!(store.news(&mut 0), ["by-run", "by-script", "by-script"]);
}
