//! Which of the files that an agent may name can also be given to a page.

use std::io::Read;
use std::path::{Path, PathBuf};

use surefoot_core::context::Endpoint;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;

use super::files;

const KEY_NAMES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"];
const KEY_ENDINGS: &[&str] = &["env", "jks", "kdbx", "keystore", "p12", "p8", "pfx", "ppk"];
/// A key may follow a certificate or the other fields of a service account.
const MAX_SNIFFED_BYTES: u64 = 16 << 10;
const MAX_FOLDER_ENTRIES: usize = 1000;

/// With links resolved.
pub fn uploadable(given: &str, settings: &Settings, home: &Path) -> Result<PathBuf, ToolError> {
    // The protocol passes only a path, so the page would get an empty file, or one of that machine's.
    if settings.attach.endpoint.as_ref().is_some_and(Endpoint::is_hosted) {
        let message = "a hosted browser cannot read this machine's files. Upload with a browser on this machine.";
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    let path = files::readable(given, settings, home)?;
    let kind = match () {
        () if settings.allow_unrestricted_file_access => return Ok(path),
        () if files::is_hidden(&path, settings) => "is a hidden file, or in a hidden folder",
        () if holds_credentials(&path, &start_of(&path)) => "looks like a key or another credential",
        () => return Ok(path),
    };
    let message = format!(
        "{given:?} {kind}, so it is not given to a page. To allow that, the user can start surefoot with {}.",
        files::FLAG
    );
    Err(ToolError::refused(Code::NotAllowed, message))
}

/// The files in a folder, if `given` is one. A page gets them all, so each has to be uploadable.
pub fn folder(given: &str, settings: &Settings, home: &Path) -> Result<Option<(PathBuf, Vec<PathBuf>)>, ToolError> {
    let folder = files::within_project(given, settings, home)?;
    if !folder.is_dir() {
        return Ok(None);
    }
    let unreadable = |error| ToolError::refused(Code::FileError, format!("{given:?} cannot be read: {error}."));
    let (mut found, mut left, mut entries) = (Vec::new(), vec![folder.clone()], 0);
    while let Some(next) = left.pop() {
        for entry in std::fs::read_dir(next).map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            entries += 1;
            if entries > MAX_FOLDER_ENTRIES {
                let message =
                    format!("{given:?} holds more than {MAX_FOLDER_ENTRIES} files and folders. Give a smaller one.");
                return Err(ToolError::refused(Code::InvalidArguments, message));
            }
            if path.is_dir() && !path.is_symlink() {
                left.push(path);
            } else {
                uploadable(&path.to_string_lossy(), settings, home)?;
                found.push(path);
            }
        }
    }
    Ok(Some((folder, found)))
}

/// Whether a page could be given this file or folder. One in the output folder passes, since a run may yet put it there.
pub fn check_upload(given: &str, settings: &Settings, home: &Path) -> Result<(), ToolError> {
    if files::within_project(given, settings, home)?.starts_with(settings.output_folder()) {
        return Ok(());
    }
    folder(given, settings, home)?.map_or_else(|| uploadable(given, settings, home).map(drop), |_| Ok(()))
}

fn start_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    _ = std::fs::File::open(path).and_then(|file| file.take(MAX_SNIFFED_BYTES).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn holds_credentials(path: &Path, start: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_public = start.contains("CERTIFICATE") || start.contains("PUBLIC KEY");
    let is_storage_state =
        start.trim_start_matches(['{', ' ', '\r', '\n']).starts_with("\"cookies\"") && start.contains("\"httpOnly\"");
    KEY_NAMES.contains(&name.as_str())
        || KEY_ENDINGS.contains(&ending)
        || ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().any(|mark| start.contains(mark))
        // Keynote files also end in .key. They are zip archives, which start with PK.
        || (matches!(ending, "key" | "pem") && !is_public && !start.starts_with("PK"))
        || is_storage_state
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_told_by_name_or_content() {
        for (name, start, is_key) in [
            ("id_rsa", "", true),
            ("prod.env", "A=1", true),
            ("tls.KEY", "x", true),
            ("account.json", r#"{"private_key": "-----BEGIN PRIVATE KEY-----"#, true),
            ("state.json", r#"{ "cookies": [{ "httpOnly": true"#, true),
            ("id_rsa.pub", "ssh-rsa AAAA", false),
            ("site.pem", "-----BEGIN CERTIFICATE-----", false),
            ("talk.key", "PK\u{3}\u{4}", false),
            ("bakery.json", r#"{"cookies": ["oat"]}"#, false),
        ] {
            assert_eq!(holds_credentials(Path::new(name), start), is_key, "{name}");
        }
    }
}
