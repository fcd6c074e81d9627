//! Where a secret is kept. A script stands in for libsecret's program, so that no real keychain is touched.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{is_private, piped};
use crate::support::World;

const SECRET_TOOL: &str = r#"#!/bin/sh
for account; do :; done
cd "$(dirname "$0")/entries" 2>/dev/null || { echo "no secret service" >&2; exit 1; }
case $1 in
  store) cat > "$account" ;;
  lookup) cat "$account" 2>/dev/null ;;
  clear) rm "$account" ;;
esac
"#;

#[tokio::test]
async fn a_secret_goes_to_the_keychain_if_one_answers_and_else_to_a_private_file() {
    let world = World::new();
    let (tools, store) = (world.outside().join("bin"), world.home.join("secrets.json"));
    let world = world.with("PATH", &format!("{}:/usr/bin:/bin", tools.display())).with("SUREFOOT_SECRET_STORE", "");
    std::fs::set_permissions(world.write(tools.join("secret-tool"), SECRET_TOOL), PermissionsExt::from_mode(0o700))
        .unwrap();
    let in_file = || std::fs::read_to_string(&store).unwrap().contains("correct horse");
    let entries =
        || std::fs::read_dir(tools.join("entries")).unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());

    let set = ["secret", "set", "PW", "--origin", "shop.test", "--secret-store=keychain"];
    piped(&world, &set, "correct horse").await.exits(1).says("no secret service");
    piped(&world, &set[..5], "correct horse").await.exits(0).says("secrets.json").says("no keychain took it");
    assert!(in_file() && is_private(&store) && is_private(&world.home));

    std::fs::create_dir(tools.join("entries")).unwrap();
    world.write(".env", "PW='correct horse'\nOTHER=1");
    world.cli(&["secret", "import", ".env", "PW", "--origin", "shop.test"]).await.exits(0).says("secret service");
    assert!(!in_file() && entries().eq([b"correct horse"]));
    let listed = json!([{ "name": "PW", "origins": ["https://shop.test"], "totp": false, "store": "keychain" }]);
    assert_eq!(world.cli(&["secret", "list", "--json"]).await.json()["secrets"], listed);
    world.cli(&["task", "begin", "--goal", "Use correct horse"]).await.says("Use <secret>PW</secret>");

    world.cli(&["secret", "remove", "PW"]).await.exits(0);
    assert_eq!(entries().count(), 0);
    world.cli(&["secret", "remove", "PW"]).await.exits(1).says("there is no secret");
    std::fs::write(&store, "{\n\"version\": \"correct horse\"").unwrap();
    let refused = piped(&world, &set[..5], "other").await.exits(1).says("secrets.json, line 2: it is damaged");
    assert!(in_file() && !refused.stderr.contains("horse"));
}
