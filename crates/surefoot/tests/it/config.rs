//! Settings: where they come from, which source wins, and what a project's file may not do.

use crate::support::World;

const PROJECT_FILE: &str = ".surefoot/config.toml";

#[tokio::test]
async fn a_project_file_cannot_widen_policy() {
    let world = World::new();
    world.write(world.home.join("config.toml"), "evaluate = 'off'\nisolated = true");
    let lines = [
        "executable-path = './browser'",
        "browser-arg = ['--mute-audio']",
        "no-sandbox = true",
        "allow-unrestricted-file-access = true",
        "reads = ['POST /*']",
        "profile = 'work'",
        "project = 'another'",
        "output-dir = '../elsewhere'",
        "output-dir = 'new/../../elsewhere'",
        "evaluate = 'read'",
        "isolated = false",
        "token = 'known-to-the-author'",
        "idle-timeout = 1",
        "client = 'another'",
    ];
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.outside(), world.workspace.join("link")).unwrap();
    for line in lines.into_iter().chain(cfg!(unix).then_some("output-dir = 'link/elsewhere'")) {
        let file = world.write(PROJECT_FILE, format!("# ours\n{line}"));
        let key = line.split(' ').next().unwrap();
        let refusal = world.cli(&["snapshot"]).await.exits(2);
        refusal.says(&format!("{}, line 2: {key} ", file.display())).says(&format!("pass --{key}"));
    }
    assert_eq!(world.host_pid().await, None);
}

#[tokio::test]
async fn a_broken_file_is_named_with_its_line_and_cause() {
    let world = World::new();
    for (contents, message) in [
        (&b"\nviewport-size = 1280x720"[..], "config.toml, line 2"),
        (b"headless = true\nheadless = false", "line 2: duplicate key"),
        ("headless =\u{a0}true".as_bytes(), "line 1: it has a special space (U+00A0)"),
        (b"timeout_action = 9", "Did you mean timeout-action?"),
        (b"timeout-action = '5s'", "line 1: timeout-action must be a whole number of milliseconds"),
        (b"timeout-action = 0", "from 1 to"),
        (b"headless = [true]", "must be a single value"),
        (b"caps = ['moove']", "Did you mean move?"),
        (b"[browser]\nheadless = true", "no sections"),
        (b"headless = true\nheaded = true", "contradicts"),
        (b"output-dir = \"out\\new\"", "single quotes"),
        (b"\n\noutput-dir = 'caf\xe9'", "line 3 is not UTF-8"),
        (&[b'#'; 300_000], "over 256 KiB"),
    ] {
        world.write(PROJECT_FILE, contents);
        world.cli(&["mcp"]).await.exits(2).says(message);
    }
    world.cli(&["host", "status"]).await.exits(0);
}

#[tokio::test]
async fn a_bad_variable_or_flag_is_named() {
    World::new().with("SUREFOOT_HEADLESS", "maybe").cli(&["mcp"]).await.exits(2).says("SUREFOOT_HEADLESS must be true");
    World::new().cli(&["mcp", "--profile", "../up"]).await.exits(2).says("--profile must be");
    World::new().cli(&["mcp", "--isolated", "--profile", "work"]).await.exits(2).says("contradicts");
}

#[cfg(unix)]
mod seen_by_the_host {
    use serde_json::{Value, json};
    use tokio::process::Command;

    use super::*;
    use crate::support::StandIn;

    async fn settings(host: &StandIn, command: &mut Command) -> Value {
        let _running = command.spawn().unwrap();
        host.accept().await.1["settings"].take()
    }

    #[tokio::test]
    async fn flags_beat_variables_which_beat_the_project_which_beats_the_user() {
        let world = World::new();
        let host = StandIn::listen(&world);
        let timeout = async |variable: &str, flags: &[&str]| {
            let mut command = world.command(&[flags, &["snapshot"]].concat());
            settings(&host, command.env("SUREFOOT_TIMEOUT_ACTION", variable)).await["timeout_action"].take()
        };
        assert_eq!(timeout("", &[]).await, 5000);
        world.write(world.home.join("config.toml"), "timeout-action = 1_000");
        assert_eq!(timeout("", &[]).await, 1000);
        world.write(PROJECT_FILE, "timeout-action = 2000");
        assert_eq!(timeout("", &[]).await, 2000);
        assert_eq!(timeout("3000", &[]).await, 3000);
        assert_eq!(timeout("3000", &["--timeout-action", "4000"]).await, 4000);
    }

    #[tokio::test]
    async fn each_flag_reaches_the_host() {
        let world = World::new().with("DISPLAY", ":77").with("SUREFOOT_READS", "POST /a, POST /b*");
        let host = StandIn::listen(&world);
        let below = world.write("src/deep/file", "").parent().unwrap().to_owned();
        let flags = "snapshot --headed --executable-path bin/b --browser-arg --a=1,2 --browser-arg=--b --no-sandbox \
            --viewport-size 800,600 --project p --profile work --timeout-navigation 9 --evaluate off \
            --allow-unrestricted-file-access --output-dir out --caps move";
        let flags: Vec<&str> = flags.split_whitespace().collect();
        let mut given = settings(&host, world.command(&flags).current_dir(&below)).await;
        assert_eq!(given["environment"].take()["DISPLAY"], ":77");
        let expected = json!({
            "workspace": world.workspace, "project": "p", "profile": "work", "headless": false,
            "executable_path": below.join("bin/b"), "browser_args": ["--a=1,2", "--b"], "no_sandbox": true,
            "viewport_size": [800, 600], "timeout_navigation": 9, "evaluate": "off", "output_dir": below.join("out"),
            "allow_unrestricted_file_access": true, "caps": ["move"], "reads": ["POST /a", "POST /b*"],
        });
        expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&given[name], value, "{name}"));
    }

    #[tokio::test]
    async fn a_project_file_may_narrow_however_it_was_saved() {
        let world = World::new();
        let host = StandIn::listen(&world);
        world.write(world.home.join("config.toml"), "allow-unrestricted-file-access = true\nprofile = 'work'");
        let text =
            "evaluate = 'off'\nisolated = true\nallow-unrestricted-file-access = false\noutput-dir = 'résultats'\n";
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            text.into(),
            text.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            world.write(PROJECT_FILE, bytes);
            let given = settings(&host, &mut world.command(&["snapshot"])).await;
            let names = ["evaluate", "isolated", "profile", "allow_unrestricted_file_access", "output_dir"];
            let expected = json!(["off", true, null, false, world.workspace.join("résultats")]);
            assert_eq!(json!(names.map(|name| &given[name])), expected);
        }
        world.write(PROJECT_FILE, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
        world.cli(&["snapshot"]).await.exits(2).says("may be UTF-16").says("Save the file as UTF-8");
    }
}
