use super::*;

#[tokio::test]
async fn a_worker_that_wakes_cannot_send_the_commit_that_another_was_given() {
    let (store, temporal) = (Store::serve().await, Temporal::start().await);
    let (first, second) = tokio::join!(temporal.machine(&store, SAVE), temporal.machine(&store, SAVE));
    let sleeper = Worker::start(&first, &["--slots", "1"]).await;
    let form = store.site.gate("/new");
    second.write("rows.csv", "title\nslow-1\n");
    let command = second.command(&on_fleet(&["--worker-timeout", "3"])).spawn().unwrap();

    // Its host goes on to the commit, and waits there for a grant.
    form.reached().await;
    sleeper.signal("STOP");
    form.release();
    let other = Worker::start(&second, &[]).await;
    store.until_stored("slow-1").await;
    assert_eq!(other.metric("surefoot_worker_slots_busy").await, 1);

    sleeper.signal("CONT");
    until("the old attempt to end", async || sleeper.metric("surefoot_worker_attempt_seconds_count").await > 0).await;
    assert_eq!(sleeper.metric(r#"surefoot_worker_claim_seconds_count{program="save",answer="granted"}"#).await, 0);
    store.releases.send_replace(());
    Ran::wait(command).await.exits(0);
    assert_eq!(store.site.posts().len(), 1);
}

#[tokio::test]
async fn claims_outlast_their_machine_and_the_server() {
    let (store, mut temporal) = (Store::serve().await, Temporal::start().await);
    let (first, second) = tokio::join!(temporal.machine(&store, SAVE), temporal.machine(&store, SAVE));
    let mut doomed = Worker::start(&first, &["--slots", "2"]).await;
    second.write("rows.csv", "title\nslow-1\nslow-blind\nlast\n");
    let mut command = second.command(&on_fleet(&["--worker-timeout", "3"])).spawn().unwrap();
    let mut said = Said::by(&mut command);

    store.until_stored("slow-1").await;
    store.until_stored("slow-blind").await;
    doomed.process.kill().await.unwrap();
    first.kill_host().await;
    temporal.kill().await;
    temporal.revive().await;
    let _other = Worker::start(&second, &[]).await;

    // The site confirms one of the two that were cut off, and cannot be asked about the other.
    said.until("row 3 uncertain").await;
    let ended = Ran::wait(command).await.exits(4).json();
    assert_eq!(statuses(&second), ["succeeded", "uncertain", "succeeded"]);
    let row = ended["troubles"][0]["run"].as_str().unwrap();
    second.cli(&["settle", row, "not-done"]).await.exits(3).says("may still be sent");
    second.cli(&on_fleet(&[])).await.exits(4);
    second.cli(&["settle", row, "done"]).await.exits(0);
    assert_eq!(second.cli(&on_fleet(&[])).await.exits(0).json()["earlier"], 3);
    assert_eq!(store.news(&mut 0), ["last", "slow-1", "slow-blind"]);
}

#[tokio::test]
async fn the_journal_knows_local_rows_and_those_that_temporal_has_forgotten() {
    let (store, temporal, seen) = (Store::serve().await, Temporal::start(), &mut 0);
    let (temporal, empty) = tokio::join!(temporal, Temporal::start());
    let world = temporal.machine(&store, SAVE).await;
    let _worker = Worker::start(&world, &[]).await;
    world.write("rows.csv", "title\nlocal\n");
    world.cli(&each(&[])).await.exits(0);
    world.write("rows.csv", "title\nfirst\nlocal\nsecond\n");
    assert_eq!(world.cli(&on_fleet(&[])).await.exits(0).json()["earlier"], 1);
    assert_eq!(world.cli(&each(&["--key-column", "title"])).await.exits(0).json()["earlier"], 3);
    assert_eq!(results(&world, "out.jsonl")[0]["result"]["echo"], "first");

    world.write("rows.csv", "title\nfirst\nslow-unheard\n");
    world.cli(&on_fleet(&["--detach"])).await.exits(5);
    store.until_stored("slow-unheard").await;
    world.cli(&each(&[])).await.exits(3).says("does not know how it ended");

    // A server that knows none of it stands for one whose retention has passed.
    let address = format!("127.0.0.1:{}", empty.port);
    world.cli(&on_fleet(&["--temporal", &address])).await.exits(3).says("--same-rows 3");
    assert_eq!(world.cli(&on_fleet(&["--temporal", &address, "--same-rows", "3"])).await.exits(0).json()["earlier"], 2);
    assert_eq!(store.news(seen), ["first", "local", "second", "slow-unheard"]);
}
