//! Files that an agent may not give away or replace.

use serde_json::json;

use super::Bench;
use crate::support::{Answer, World};

const INPUT: &str = "<input type=file id=file onchange='files[0].text().then(note)'>";

async fn upload(bench: &Bench, path: &str) -> Answer {
    bench.call("browser_file_upload", json!({ "target": "#file", "paths": [path] })).await
}

#[tokio::test]
async fn hidden_files_keys_and_our_own_home_are_not_uploaded() {
    let mut world = World::new();
    world.home = world.workspace.join("state");
    let bench = Bench::in_world(world, &[]).await;
    bench.show(INPUT).await;
    for (path, content) in [
        (".env", "A=1"),
        (".git/config", "[core]"),
        ("deploy/id_ed25519", "key"),
        ("notes.txt", "-----BEGIN RSA PRIVATE KEY-----"),
        ("state/notes.txt", "ours"),
    ] {
        bench.world.write(path, content);
        upload(&bench, path).await.is("refused").has_code("not_allowed");
    }
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn the_users_home_is_no_project_and_the_output_folder_still_works() {
    let world = World::new();
    let home = world.workspace.display().to_string();
    let bench = Bench::in_world(world.with("HOME", &home), &[]).await;
    let private = bench.world.write("taxes.txt", "mine");
    bench.show(INPUT).await;
    upload(&bench, private.to_str().unwrap()).await.has_code("not_allowed").says("no project");
    bench.call("browser_snapshot", json!({ "filename": "page.md" })).await.succeeds();
    assert!(bench.world.home.join("output/page.md").is_file());
    upload(&bench, "page.md").await.succeeds();
}

#[tokio::test]
async fn a_tool_that_reads_replaces_files_only_in_the_output_folder_which_git_ignores() {
    let bench = Bench::new().await;
    bench.show("<h1>Words</h1>").await;
    for (tool, name) in [("browser_snapshot", "README.md"), ("browser_take_screenshot", "logo.png")] {
        let file = bench.world.write(name, "my work");
        bench.call(tool, json!({ "filename": name })).await.is("refused").says(".surefoot/output");
        assert_eq!(std::fs::read_to_string(file).unwrap(), "my work");
        for _ in 0..2 {
            bench.call(tool, json!({ "filename": format!(".surefoot/output/{name}") })).await.succeeds();
        }
    }
    assert_eq!(std::fs::read_to_string(bench.world.workspace.join(".surefoot/output/.gitignore")).unwrap(), "*\n");
}
