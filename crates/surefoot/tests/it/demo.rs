//! `surefoot demo`, as a newcomer runs it.

use crate::support::World;

/// A world whose temporary folder is its own, so that what the demo leaves behind shows.
fn world() -> World {
    let world = World::new();
    let temporary = world.outside().join("t");
    std::fs::create_dir(&temporary).unwrap();
    world.with("TMPDIR", temporary.to_str().unwrap())
}

#[track_caller]
fn assert_nothing_is_left(world: &World) {
    let left: Vec<_> = std::fs::read_dir(world.outside().join("t")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(left.iter().all(|path| !path.to_string_lossy().contains("/t/surefoot")), "{left:?}");
    assert!(!world.home.exists(), "the user's own home was used");
}

#[tokio::test]
async fn every_step_holds_and_nothing_is_left() {
    // The user's policy and profile are not the demo's.
    let world = world().with("SUREFOOT_PROFILE", "work").with("SUREFOOT_READS", "POST /api/*");
    let transcript = world.cli(&["demo", "--json"]).await.exits(0).json();
    assert_eq!(transcript["ok"], true);
    let steps = transcript["steps"].as_array().unwrap();
    let codes: Vec<_> = steps.iter().filter_map(|step| step["receipt"]["code"].as_str()).collect();
    assert_eq!(codes, ["mismatch", "write_rejected", "stale"]);
    let reads = steps.iter().filter(|step| step["tool"] == "browser_read");
    let values: Vec<_> = reads.map(|step| step["receipt"]["evidence"]["value"].as_str()).collect();
    assert_eq!(values, [Some("white"), Some("black"), Some("e4, white pawn"), Some("e2, empty"), None]);
    assert_nothing_is_left(&world);
}

#[tokio::test]
async fn a_step_that_goes_wrong_fails_the_demo_with_its_cause() {
    let world = world();
    let ran = world.cli(&["demo", "--executable-path", "./nowhere"]).await.exits(1);
    ran.says("> browser_navigate").says("The demo failed").says("nowhere").says("Correct --executable-path");
    let transcript = world.cli(&["--json", "--executable-path", "./nowhere", "demo"]).await.exits(1).json();
    assert_eq!((&transcript["ok"], &transcript["steps"][0]["checks"][0]["ok"]), (&false.into(), &false.into()));
    assert_nothing_is_left(&world);
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupted_demo_cleans_up() {
    use tokio::io::{AsyncBufReadExt, BufReader};

    use crate::support::{signal, within};

    let world = world();
    let mut demo = world.command(&["demo"]).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    while !within("a reply", lines.next_line()).await.unwrap().unwrap().starts_with("> browser_click") {}
    signal(demo.id().unwrap(), "INT");
    crate::support::Ran::wait(demo).await.exits(1);
    assert_nothing_is_left(&world);
}
