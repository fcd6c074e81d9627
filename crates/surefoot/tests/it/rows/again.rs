//! Rows that come again with another key, or from another folder.

use serde_json::json;

use super::*;

const WITH_NOTE: &str = r#"
input: { type: object, properties: { title: { type: string }, note: { type: string }, team: { type: string }, scan: { type: string } } }
steps:
  - navigate: /new
  - file_upload: { target: '#scan', paths: "${{ input.scan }}" }
    if: input.scan != null
  - type: { target: textbox "Title", text: "${{ input.title }}" }
  - click: button "Save"
    commit: true
success: get('/list').contains('<' + input.title + '>')
"#;

#[tokio::test]
async fn no_change_to_the_command_or_the_file_sends_a_row_again() {
    let (store, world, seen) = (Store::serve().await, World::new(), &mut 0);
    store.install(&world, "save", WITH_NOTE).await;

    world.write("there.pdf", "%PDF");
    world.write("rows.csv", "title,scan\nA-1,\nA-2,there.pdf\nA-3,missing.pdf\n");
    let problems = world.cli(&each(&[])).await.exits(3).says("there is no file").json()["problems"].clone();
    assert_eq!((problems.as_array().unwrap().len(), &problems[0]["row"]), (1, &json!(4)));
    assert!(store.site.requests().is_empty());

    world.write("rows.csv", "title,note\nA-1,Lunch\nbad,Taxi\nA-3,Bus\nA-4,Bus\n");
    world.cli(&each(&["--rows", "2-3"])).await.exits(1);
    assert_eq!(world.cli(&each(&["--rows", "4"])).await.exits(0).json()["total"], 1);
    assert_eq!(statuses(&world), ["succeeded", "failed", "succeeded"]);
    assert_eq!(store.news(seen), ["A-1", "A-3"]);

    world.write("rows.csv", "title,note\nA-1,Team lunch\nA-2,Taxi\nA-3,Bus\n");
    world.cli(&each(&[])).await.exits(3).says("Team lunch").says("--same-rows 2");
    assert_eq!(world.cli(&each(&["--check", "--same-rows", "2"])).await.exits(0).json()["rows"][0]["earlier"], "r1");
    assert_eq!(world.cli(&each(&[])).await.exits(0).json()["earlier"], 2);
    assert_eq!(store.news(seen), ["A-2"]);

    world.write("rows.csv", "title,note\nA-2,Taxi\nA-3,Bus\nA-5,Ferry\n");
    assert_eq!(world.cli(&each(&["--key-column", "title"])).await.exits(0).json()["earlier"], 2);
    let with_team = each(&["--key-column", "title", "--input", r#"{"team":"red"}"#]);
    assert_eq!(world.cli(&with_team).await.exits(0).json()["earlier"], 3);
    assert_eq!(store.news(seen), ["A-5"]);
}

#[tokio::test]
async fn keys_follow_a_moved_folder_and_a_copy_asks() {
    let (store, mut world, seen) = (Store::serve().await, World::new(), &mut 0);
    let keyed = ["run", "save", "--input", r#"{"title":"once"}"#, "--key", "k"];
    let set_up = async |world: &World, store: &Store| {
        store.install(world, "save", SAVE).await;
        world.write("rows.csv", "title\na\n");
    };
    set_up(&world, &store).await;
    world.cli(&each(&[])).await.exits(0);
    world.cli(&keyed).await.exits(0);
    assert_eq!(store.news(seen), ["a", "once"]);

    // A program of the same name for another site has nothing to do with the folder that is gone.
    let (moved, other_store) = (world.outside().join("moved"), Store::serve().await);
    std::fs::rename(&world.workspace, &moved).unwrap();
    world.workspace = world.outside().join("unrelated");
    set_up(&world, &other_store).await;
    assert_eq!(world.cli(&each(&["--check"])).await.exits(0).json()["rows"][0]["earlier"], json!(null));

    world.workspace = moved;
    enable(&world, "save").await;
    world.cli(&keyed).await.exits(0).says("succeeded r2");
    assert_eq!(world.cli(&each(&[])).await.exits(0).json()["earlier"], 1);

    world.workspace = world.outside().join("copy");
    set_up(&world, &store).await;
    world.cli(&keyed).await.exits(3).says("use another key");
    world.cli(&each(&[])).await.exits(3).says("from the folder");
    assert!(store.news(seen).is_empty());
    world.cli(&each(&["--new-rows", "2", "--new-rows", "40"])).await.exits(0);
    assert_eq!(store.news(seen), ["a"]);
}
