//! The preferences that a profile of ours starts with. A folder that the user's own browser made is left as it is.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

/// The browser's own kinds of address. Any other would open an app, after a dialog that blocks the tab unseen.
const OWN_ADDRESSES: &[&str] = &[
    "http://*",
    "https://*",
    "file://*",
    "data:*",
    "blob:*",
    "about:*",
    "filesystem:*",
    "view-source:*",
    "chrome://*",
    "chrome-extension://*",
    "chrome-untrusted://*",
    "devtools://*",
    "edge://*",
];

fn ours() -> Value {
    json!({
        // The viewer for a PDF shows an agent nothing, so it is saved.
        "plugins": { "always_open_pdf_externally": true },
        "credentials_enable_service": false,
        // Keeps session cookies when the last window closes.
        "session": { "restore_on_startup": 1 },
        // The protocol cannot apply an origin policy to pages that are loaded ahead of a click.
        "net": { "network_prediction_options": 2 },
        "profile": { "default_content_setting_values": { "automatic_downloads": 1 } },
    })
}

pub fn seed(profile: &Path) -> io::Result<()> {
    let folder = profile.join("Default");
    let file = folder.join("Preferences");
    let mut preferences = if !file.exists() {
        std::fs::create_dir_all(&folder)?;
        // Files where the browser wants folders: it cannot save its tabs, and so never loads them again unasked.
        for name in ["Sessions", "Sessions_Encrypted"] {
            _ = std::fs::File::create_new(folder.join(name));
        }
        ours()
    } else if folder.join("Sessions").is_file() {
        // The browser mends a file that cannot be read.
        serde_json::from_slice(&std::fs::read(&file)?).unwrap_or_default()
    } else {
        return Ok(());
    };
    let policy = preferences.as_object_mut().and_then(|all| all.entry("policy").or_insert(json!({})).as_object_mut());
    let Some(policy) = policy.filter(|policy| !policy.contains_key("url_blocklist")) else { return Ok(()) };
    policy.extend([("url_blocklist".into(), json!(["*"])), ("url_allowlist".into(), json!(OWN_ADDRESSES))]);
    let draft = file.with_extension("new");
    std::fs::write(&draft, preferences.to_string())?;
    std::fs::rename(draft, file)
}
