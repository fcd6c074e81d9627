//! All that differs between operating systems: where browsers live, how a pipe is passed, and who we are.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Editing shortcuts there need Meta, and do nothing unless the command is named.
pub const IS_MAC: bool = cfg!(target_os = "macos");

/// Chrome first, then Chromium, then Edge.
pub fn usual_places(search_path: &str) -> Vec<PathBuf> {
    let under = |roots: Vec<PathBuf>, names: &[&str]| -> Vec<PathBuf> {
        names.iter().flat_map(|name| roots.iter().map(move |root| root.join(name))).collect()
    };
    let variables = |names: &[&str]| names.iter().filter_map(std::env::var_os).map(PathBuf::from).collect::<Vec<_>>();
    if cfg!(windows) {
        let names = [
            r"Google\Chrome\Application\chrome.exe",
            r"Chromium\Application\chrome.exe",
            r"Microsoft\Edge\Application\msedge.exe",
        ];
        under(variables(&["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"]), &names)
    } else if IS_MAC {
        let apps = ["Google Chrome", "Chromium", "Microsoft Edge"]
            .map(|app| format!("Applications/{app}.app/Contents/MacOS/{app}"));
        under([vec![PathBuf::from("/")], variables(&["HOME"])].concat(), &apps.each_ref().map(String::as_str))
    } else {
        let mut folders: Vec<PathBuf> =
            std::env::split_paths(search_path).filter(|folder| folder.is_absolute()).collect();
        folders.extend(["/usr/bin", "/usr/local/bin", "/snap/bin"].map(PathBuf::from));
        under(folders, &["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge"])
    }
}

/// Where the browser that `--browser` names is installed. Any will do for `chromium`, though Chromium comes first.
pub fn channel_places(channel: &str, search_path: &str) -> Vec<PathBuf> {
    let usual = usual_places(search_path);
    if channel == "chromium" {
        let is_chromium = |path: &PathBuf| path.to_string_lossy().to_lowercase().contains("chromium");
        let (own, others): (Vec<_>, Vec<_>) = usual.into_iter().partition(is_chromium);
        return [own, others].concat();
    }
    let Product { maker, name, stage, program } = Product::of(channel);
    let variables = |names: &[&str]| names.iter().filter_map(std::env::var_os).map(PathBuf::from).collect::<Vec<_>>();
    let (roots, path) = if cfg!(windows) {
        let path = format!(r"{maker}\{name}{}\Application\{program}.exe", stage.replace("Canary", "SxS"));
        (variables(&["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"]), path)
    } else if IS_MAC {
        let app = format!("{maker} {name}{stage}");
        (
            [vec![PathBuf::from("/")], variables(&["HOME"])].concat(),
            format!("Applications/{app}.app/Contents/MacOS/{app}"),
        )
    } else {
        let folders =
            std::env::split_paths(search_path).filter(|folder| folder.is_absolute()).chain(["/usr/bin".into()]);
        let command = linux_name(channel);
        return folders.flat_map(|folder| [folder.join(&command), folder.join(format!("{command}-stable"))]).collect();
    };
    roots.iter().map(|root| root.join(&path)).collect()
}

/// The folder in which a person's own browser keeps its data.
pub fn data_folder_of(channel: &str) -> PathBuf {
    let Product { maker, name, stage, program } = Product::of(channel);
    let home = std::env::home_dir().unwrap_or_default();
    if cfg!(windows) {
        let local = std::env::var_os("LOCALAPPDATA").map_or_else(|| home.join(r"AppData\Local"), PathBuf::from);
        local.join(maker).join(format!("{name}{}", stage.replace("Canary", "SxS"))).join("User Data")
    } else if IS_MAC {
        let folder = if program == "msedge" {
            format!("{maker} {name}{stage}").into()
        } else {
            Path::new(maker).join(format!("{name}{stage}"))
        };
        home.join("Library/Application Support").join::<PathBuf>(folder)
    } else {
        home.join(".config").join(linux_name(channel))
    }
}

/// The parts of a channel's name on macOS and Windows.
struct Product {
    maker: &'static str,
    name: &'static str,
    stage: &'static str,
    program: &'static str,
}

impl Product {
    fn of(channel: &str) -> Self {
        let (family, stage) = channel.split_once('-').unwrap_or((channel, ""));
        let stage = match stage {
            "beta" => " Beta",
            "dev" => " Dev",
            "canary" => " Canary",
            _ => "",
        };
        match family {
            "msedge" => Self { maker: "Microsoft", name: "Edge", stage, program: "msedge" },
            "chrome" => Self { maker: "Google", name: "Chrome", stage, program: "chrome" },
            _ => Self { maker: "", name: "Chromium", stage, program: "chrome" },
        }
    }
}

fn linux_name(channel: &str) -> String {
    match channel {
        "chrome-dev" => "google-chrome-unstable".into(),
        chrome if chrome.starts_with("chrome") => format!("google-{chrome}"),
        other => other.replace("msedge", "microsoft-edge"),
    }
}

pub const INSTALL_ADVICE: &str = if cfg!(windows) {
    "winget install Google.Chrome"
} else if IS_MAC {
    "brew install --cask google-chrome"
} else {
    "sudo apt install chromium, or your distribution's equivalent"
};

/// The variables that lead to a display, or `None` if there is none.
pub fn display(environment: &BTreeMap<String, String>) -> Option<Vec<(String, String)>> {
    let is_set = |name: &str| environment.get(name).is_some_and(|value| !value.is_empty());
    if cfg!(windows) || IS_MAC || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        return Some(Vec::new());
    }
    // MCP clients strip these variables, but the user's own desktop is in a known place.
    let runtime = format!("/run/user/{}", user_id()?);
    if Path::new(&runtime).join("wayland-0").exists() {
        let found =
            [("XDG_RUNTIME_DIR", runtime.as_str()), ("WAYLAND_DISPLAY", "wayland-0"), ("XDG_SESSION_TYPE", "wayland")];
        return Some(found.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
    }
    let has_x = Path::new("/tmp/.X11-unix/X0").exists() && Path::new(&runtime).exists();
    has_x.then(|| vec![("DISPLAY".to_owned(), ":0".to_owned())])
}

/// Chromium's sandbox does not start for root.
pub fn is_root() -> bool {
    user_id() == Some(0)
}

#[cfg(unix)]
fn user_id() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

#[cfg(windows)]
fn user_id() -> Option<u32> {
    None
}

/// The process that has locked a profile, if it is alive. Chromium itself clears the lock of one that is not.
#[cfg(unix)]
pub fn profile_owner(profile: &Path) -> Option<i32> {
    let link = std::fs::read_link(profile.join("SingletonLock")).ok()?;
    let pid = link.to_str()?.rsplit_once('-')?.1.parse().ok()?;
    std::os::unix::net::UnixStream::connect(profile.join("SingletonSocket")).is_ok().then_some(pid)
}

#[cfg(windows)]
pub fn profile_owner(_profile: &Path) -> Option<i32> {
    None
}

/// Chromium reads descriptor 3 and writes descriptor 4, and exits when they close.
#[cfg(unix)]
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, Reader, Writer)> {
    use command_fds::{CommandFdExt, FdMapping};
    use tokio::net::unix::pipe;

    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let mappings = vec![
        FdMapping { parent_fd: their_input.into(), child_fd: 3 },
        FdMapping { parent_fd: their_output.into(), child_fd: 4 },
    ];
    let child = command.fd_mappings(mappings).map_err(io::Error::other)?.process_group(0).spawn()?;
    let reader = pipe::Receiver::from_owned_fd(our_input.into())?;
    let writer = pipe::Sender::from_owned_fd(our_output.into())?;
    Ok((child, Box::new(reader), Box::new(writer)))
}

#[cfg(windows)]
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, Reader, Writer)> {
    use std::os::windows::io::{AsRawHandle, OwnedHandle};

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let handles = [their_input.as_raw_handle(), their_output.as_raw_handle()];
    for handle in handles {
        // SAFETY: the handle is open and ours. The standard library has no way to let a child inherit one.
        #[allow(unsafe_code)]
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    let child =
        command.arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize)).spawn()?;
    let file = |handle: OwnedHandle| tokio::fs::File::from_std(handle.into());
    Ok((child, Box::new(file(our_input.into())), Box::new(file(our_output.into()))))
}

/// Ends the browser's helpers too, which a renderer in an endless loop would outlive.
#[cfg(unix)]
pub fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        _ = kill_process_group(group, Signal::KILL);
    }
}

/// Chromium keeps its helpers in a job object that ends with it.
#[cfg(windows)]
pub fn kill_group(_leader: u32) {}
