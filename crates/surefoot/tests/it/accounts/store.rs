//! Where a secret is kept. Each test has a D-Bus session and a GNOME keyring of its own, so no real keychain is touched.
//!
//! libsecret's `secret-tool` is the independent witness of what the keyring holds.

use std::process::Stdio;

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::{is_private, piped};
use crate::support::{Ran, World, until};

const BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";

/// A private session bus, which starts no service by itself. Its processes are killed when it is dropped.
struct Desktop {
    folder: tempfile::TempDir,
    daemons: Vec<Child>,
}

impl Desktop {
    async fn start() -> Self {
        let mut desktop = Self { folder: tempfile::tempdir().unwrap(), daemons: Vec::new() };
        let policy = r#"<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>"#;
        let config = format!("<busconfig><type>session</type><listen>{}</listen>{policy}</busconfig>", desktop.bus());
        std::fs::write(desktop.folder.path().join("bus.conf"), config).unwrap();
        let bus = desktop.spawn("dbus-daemon", &["--nofork", "--config-file=bus.conf"], "").await;
        desktop.daemons.push(bus);
        until("the bus", async || desktop.folder.path().join("bus").exists()).await;
        desktop
    }

    fn bus(&self) -> String {
        format!("unix:path={}/bus", self.folder.path().display())
    }

    async fn start_keyring(&mut self) {
        let arguments = ["--foreground", "--unlock", "--components=secrets"];
        let keyring = self.spawn("gnome-keyring-daemon", &arguments, "test password").await;
        self.daemons.push(keyring);
        let store = ["store", "--label=probe", "service", "probe"];
        until("the keyring", async || self.secret_tool(&store, "probe").await.code == Some(0)).await;
    }

    async fn secret_tool(&self, arguments: &[&str], input: &str) -> Ran {
        Ran::wait(self.spawn("secret-tool", arguments, input).await).await
    }

    /// The values of surefoot's entries.
    async fn values(&self) -> Vec<String> {
        let found = self.secret_tool(&["search", "--all", "service", "surefoot"], "").await.exits(0);
        found.stdout.lines().filter_map(|line| line.strip_prefix("secret = ")).map(str::to_owned).collect()
    }

    async fn spawn(&self, program: &str, arguments: &[&str], input: &str) -> Child {
        let folder = self.folder.path();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", folder).env("XDG_RUNTIME_DIR", folder).env("LANG", "C.UTF-8").env(BUS_VARIABLE, self.bus());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}. scripts/test installs it."));
        // A program that fails at once never reads its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        child
    }
}

#[tokio::test]
async fn a_secret_goes_to_the_keychain_if_one_answers_and_else_to_a_private_file() {
    let mut desktop = Desktop::start().await;
    let world = World::new().with(BUS_VARIABLE, &desktop.bus()).with("SUREFOOT_SECRET_STORE", "");
    let store = world.home.join("secrets.json");
    let in_file = || std::fs::read_to_string(&store).unwrap().contains("correct horse");

    let set = ["secret", "set", "PW", "--origin", "shop.test", "--secret-store=keychain"];
    piped(&world, &set, "correct horse").await.exits(1).says("no secret service");
    piped(&world, &set[..5], "correct horse").await.exits(0).says("secrets.json").says("no keychain took it");
    assert!(in_file() && is_private(&store) && is_private(&world.home));

    desktop.start_keyring().await;
    world.write(".env", "PW='correct horse'\nOTHER=1");
    world.cli(&["secret", "import", ".env", "PW", "--origin", "shop.test"]).await.exits(0).says("secret service");
    assert!(!in_file());
    assert_eq!(desktop.values().await, ["correct horse"]);
    let listed = json!([{ "name": "PW", "origins": ["https://shop.test"], "totp": false, "store": "keychain" }]);
    assert_eq!(world.cli(&["secret", "list", "--json"]).await.json()["secrets"], listed);
    world.cli(&["task", "begin", "--goal", "Use correct horse"]).await.says("Use <secret>PW</secret>");

    world.cli(&["secret", "remove", "PW"]).await.exits(0);
    assert_eq!(desktop.values().await, [""; 0]);
    world.cli(&["secret", "remove", "PW"]).await.exits(1).says("there is no secret");
    std::fs::write(&store, "{\n\"version\": \"correct horse\"").unwrap();
    let refused = piped(&world, &set[..5], "other").await.exits(1).says("secrets.json, line 2: it is damaged");
    assert!(in_file() && !refused.stderr.contains("horse"));
}

#[tokio::test]
async fn a_secret_that_secret_tool_stored_is_found_on_the_clients_own_bus() {
    let mut desktop = Desktop::start().await;
    desktop.start_keyring().await;
    let store = ["store", "--label=surefoot: PW@1", "service", "surefoot", "account", "PW@1"];
    desktop.secret_tool(&store, "correct hörse").await.exits(0);

    // The host is started by a client that knows of no working bus.
    let world = World::new().with(BUS_VARIABLE, &format!("{}-absent", desktop.bus()));
    world.cli(&["task", "begin", "--goal", "Start the host"]).await.exits(0);
    let secrets = json!({ "PW": { "origins": ["https://shop.test"], "store": "keychain", "account": "PW@1" } });
    world.write(world.home.join("secrets.json"), json!({ "version": 1, "secrets": secrets }).to_string());

    let world = world.with(BUS_VARIABLE, &desktop.bus());
    let set = ["secret", "set", "LONG", "--origin", "shop.test", "--secret-store=keychain"];
    let longest = "x".repeat(16 << 10);
    piped(&world, &set, &longest).await.exits(0);
    world.cli(&["task", "begin", "--goal", "Use correct hörse"]).await.says("Use <secret>PW</secret>");
    world.cli(&["secret", "remove", "PW"]).await.exits(0);
    assert_eq!(desktop.values().await, [longest]);
}
