use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;
use crate::support::{Ran, signal};

#[tokio::test]
async fn a_file_that_is_run_again_does_only_what_is_left() {
    let (store, world, seen) = (Store::serve().await, World::new(), &mut 0);
    store.install(&world, "save", SAVE).await;

    world.write("rows.csv", "Title,Password\na,hunter-one\n,x\na,hunter-one\n");
    let refused = world.cli(&each(&[])).await.exits(3).json();
    let places: Vec<_> =
        refused["problems"].as_array().unwrap().iter().map(|it| json!([it["row"], it["column"]])).collect();
    assert_eq!(places, [json!([3, "Title"]), json!([4, null])]);
    assert!(store.site.requests().is_empty());

    world.write("rows.csv", "Title,Password\na,hunter-one\n=1+1,\nbad,\n");
    let checked = world.cli(&each(&["--check"])).await.exits(0).json();
    assert_eq!(checked["rows"][0], json!({ "row": 2, "input": { "title": "a", "password": "(hidden)" } }));
    world.cli(&["run", "save", "--each", "rows.csv", "--results", "rows.csv"]).await.exits(2);
    assert_eq!(world.cli(&each(&["--dry-run", "--rows", "2"])).await.exits(0).json()["counts"]["ready"], 1);
    assert_eq!(results(&world, "out.jsonl")[0]["result"]["fields"]["Title"], "a");
    assert!(store.site.posts().is_empty());

    world.cli(&["run", "save", "--each", "rows.csv", "--parallel", "2"]).await.exits(1).says("row 4 failed");
    assert_eq!(store.news(seen), ["=1+1", "a"]);
    let table = std::fs::read_to_string(world.workspace.join(".surefoot/output/rows.save.results.csv")).unwrap();
    assert!(table.contains(",,,a,(hidden),a\r\n") && table.contains(",,,'=1+1,,'=1+1\r\n"), "{table}");

    // Another order, format and password, and one more row. The row that the site turned down is tried again.
    world.write(
        "rows.csv",
        ["b", "bad", "=1+1"].map(|title| format!("{}\n", json!({ "title": title }))).concat()
            + r#"{"title":"a","password":"hunter-two"}"#,
    );
    let again = world.cli(&each(&[])).await.exits(1).json();
    assert_eq!((&again["earlier"], &again["troubles"][0]["code"]), (&json!(2), &json!("write_rejected")));
    assert_eq!(store.news(seen), ["b"]);
    assert_eq!(store.site.posts().iter().filter(|post| post.body == "bad").count(), 2);
    assert_eq!(results(&world, "out.jsonl")[3]["result"], json!({ "echo": "a" }));

    // With key columns, a corrected row runs, and an edit to one that has committed changes nothing on the site.
    let by_id = each(&["--key-column", "id", "--max-failures", "2"]);
    world.write("rows.csv", "id,title\n1,c\n2,bad\n3,bad too\n4,d\n");
    assert_eq!(world.cli(&by_id).await.exits(1).json()["stoppedBy"], "failures");
    assert_eq!(statuses(&world), ["succeeded", "failed", "failed", "not_run"]);
    assert_eq!(store.news(seen), ["c"]);
    for (mended, news) in [("e", vec!["d", "e"]), ("bad", vec![])] {
        world.write("rows.csv", format!("id,title\n1,edited\n2,{mended}\n4,d\n"));
        assert_eq!(world.cli(&by_id).await.exits(1).json()["troubles"][0]["code"], "key_conflict");
        assert_eq!(store.news(seen), news);
    }
    assert_eq!(results(&world, "out.jsonl")[1]["code"], "key_conflict");

    world.write("rows.csv", "title\na\n");
    world.cli(&each(&["--key", "april"])).await.exits(0);
    assert_eq!(store.news(seen), ["a"]);
}

#[tokio::test]
async fn rows_outlast_ctrl_c_and_a_killed_host() {
    let (store, world, seen) = (Store::serve().await, World::new(), &mut 0);
    store.install(&world, "save", SAVE).await;
    world.write("rows.csv", "title\nslow-1\nslow-2\nslow-blind\nlast\n");

    let mut command = world.command(&each(&[])).spawn().unwrap();
    let mut said = BufReader::new(command.stderr.take().unwrap()).lines();
    store.until_stored("slow-1").await;
    world.write("rows.csv", "title\nslow-1\nslow-2\nslow-blind\nlast, corrected\n");
    world.cli(&each(&[])).await.exits(3).says("another command is running its rows");
    world.write("rows.csv", "title\nslow-1\nslow-2\nslow-blind\nlast\n");
    signal(command.id().unwrap(), "INT");
    assert!(within("a word on Ctrl-C", said.next_line()).await.unwrap().unwrap().starts_with("Starting no more rows"));
    store.releases.send_replace(());
    assert_eq!(Ran::wait(command).await.exits(5).json()["stoppedBy"], "interrupted");
    assert_eq!(statuses(&world), ["succeeded", "not_run", "not_run", "not_run"]);

    // The site confirms one of the two that are cut off, and cannot be asked about the other.
    let command =
        world.command(&each(&["--parallel", "2", "--max-failures", "1", "--timeout-action", "1000"])).spawn().unwrap();
    store.until_stored("slow-2").await;
    store.until_stored("slow-blind").await;
    world.kill_host().await;
    let ended = Ran::wait(command).await.exits(4).json();
    assert_eq!(statuses(&world), ["succeeded", "succeeded", "uncertain", "succeeded"]);

    world.cli(&["settle", ended["troubles"][0]["run"].as_str().unwrap(), "done"]).await.exits(0);
    assert_eq!(world.cli(&each(&[])).await.exits(0).json()["earlier"], 4);
    assert_eq!(store.news(seen), ["last", "slow-1", "slow-2", "slow-blind"]);
}

#[cfg(not(feature = "fleet"))]
#[tokio::test]
async fn a_build_without_the_fleet_says_how_to_get_it() {
    let world = World::new();
    for arguments in [vec!["worker"], each(&["--fleet"]), vec!["runs", "--fleet"]] {
        world.cli(&arguments).await.exits(2).says("--features fleet");
    }
}
