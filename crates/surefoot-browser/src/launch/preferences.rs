//! The preferences that a profile of ours starts with. A folder that the user's own browser made is left as it is.

use std::io;
use std::path::Path;

use serde_json::{Value, json};
use surefoot_core::machine::System;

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
    let before = preferences.clone();
    // These also reach the profiles that were made without them.
    for (section, key, value) in [
        ("policy", "url_blocklist", json!(["*"])),
        ("policy", "url_allowlist", json!(OWN_ADDRESSES)),
        // After a sign-in with a weak password, Chrome would block the tab with a dialog that no snapshot shows.
        ("profile", "password_manager_leak_detection", json!(false)),
    ] {
        let section =
            preferences.as_object_mut().and_then(|all| all.entry(section).or_insert(json!({})).as_object_mut());
        if let Some(section) = section {
            section.entry(key).or_insert(value);
        }
    }
    if preferences == before {
        return Ok(());
    }
    let draft = file.with_extension("new");
    std::fs::write(&draft, preferences.to_string())?;
    std::fs::rename(draft, file)
}

/// Windows and macOS keep that preference in a signed file, and drop the one that [`seed`] writes.
pub fn drops_session_cookies(profile: &Path, system: System) -> bool {
    let folder = profile.join("Default");
    let file = folder.join(if system == System::Linux { "Preferences" } else { "Secure Preferences" });
    let stored: Value = serde_json::from_slice(&std::fs::read(file).unwrap_or_default()).unwrap_or_default();
    folder.join("Sessions").is_file() && stored["session"]["restore_on_startup"] != 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_keeps_session_cookies_only_on_linux() {
        let profile = tempfile::tempdir().unwrap();
        let drops = || {
            [System::Linux, System::Mac, System::Windows].map(|system| drops_session_cookies(profile.path(), system))
        };
        assert_eq!(drops(), [false; 3], "a folder that we did not make is left alone");
        seed(profile.path()).unwrap();
        assert_eq!(drops(), [false, true, true]);
        std::fs::write(profile.path().join("Default/Secure Preferences"), ours().to_string()).unwrap();
        assert_eq!(drops(), [false; 3]);
    }

    #[test]
    fn an_earlier_profile_gains_what_it_lacks_and_keeps_its_choices() {
        let profile = tempfile::tempdir().unwrap();
        let file = profile.path().join("Default/Preferences");
        seed(profile.path()).unwrap();
        std::fs::write(&file, r#"{ "policy": { "url_blocklist": [] }, "profile": { "name": "Work" } }"#).unwrap();
        seed(profile.path()).unwrap();
        let stored: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        assert_eq!(stored["profile"], json!({ "name": "Work", "password_manager_leak_detection": false }));
        assert_eq!(stored["policy"]["url_blocklist"], json!([]));
    }
}
