//! Ubuntu's Chromium is a snap. It has a /tmp of its own, and cannot use a hidden folder of the user's home, so its
//! profiles are kept in the snap's own folder.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use surefoot_core::machine::{Machine, System};

const PROGRAM: &str = "/snap/bin/chromium";
const MAX_SCRIPT_BYTES: u64 = 8 << 10;

/// Also true for a link to it, and for the script that Ubuntu has as `chromium-browser`.
pub fn is_snap(executable: &Path) -> bool {
    let mut start = Vec::new();
    _ = std::fs::File::open(executable).and_then(|file| file.take(MAX_SCRIPT_BYTES).read_to_end(&mut start));
    executable.canonicalize().is_ok_and(|real| starts_snap(&real, &String::from_utf8_lossy(&start)))
}

/// Each program in /snap/bin is a link to `snap` itself.
fn starts_snap(real: &Path, start: &str) -> bool {
    real.ends_with("bin/snap") || (start.starts_with("#!") && start.contains(PROGRAM))
}

/// The folder that the snap uses in place of `folder`, or `None` if it can use that one.
///
/// It repeats the whole path, so that the stand-in of a parent holds those of its children.
pub fn stand_in(machine: &Machine, folder: &Path) -> Option<PathBuf> {
    let inside = folder.strip_prefix(machine.user_home.as_ref()?);
    if machine.system != System::Linux || inside.is_ok_and(|inside| !inside.to_string_lossy().starts_with('.')) {
        return None;
    }
    let mut stand_in = machine.in_user_home("snap/chromium/common/surefoot")?;
    stand_in.extend(folder.components().filter(|part| matches!(part, Component::Normal(_))));
    Some(stand_in)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_snap_is_known_by_its_link_or_its_script() {
        assert!(starts_snap(Path::new("/usr/bin/snap"), "\x7fELF"));
        assert!(starts_snap(Path::new("/usr/bin/chromium-browser"), "#!/bin/sh\nexec /snap/bin/chromium \"$@\""));
        assert!(!starts_snap(Path::new("/usr/bin/chromium"), "#!/bin/sh\nexec /usr/lib/chromium/chromium \"$@\""));
    }

    #[test]
    fn only_a_folder_that_the_snap_cannot_use_has_a_stand_in() {
        for (system, folder, wanted) in [
            (System::Linux, "/home/ada/.local/p", Some("/home/ada/snap/chromium/common/surefoot/home/ada/.local/p")),
            (System::Linux, "/tmp/p", Some("/home/ada/snap/chromium/common/surefoot/tmp/p")),
            (System::Linux, "/home/ada/agents/.p", None),
            (System::Mac, "/tmp/p", None),
        ] {
            let machine = Machine::new(system, Some("/home/ada".into()), [("PATH", "")]);
            assert_eq!(stand_in(&machine, Path::new(folder)), wanted.map(PathBuf::from));
        }
    }
}
