//! Where each system has its browsers and their data.

use std::path::{Path, PathBuf};

use surefoot_core::machine::{Machine, System, below};

/// Where to look for the browser that `--browser` names, or else for Chrome, then Chromium, then Edge.
pub fn candidates(machine: &Machine, channel: Option<&str>) -> Vec<PathBuf> {
    let channels = match channel {
        None => vec!["chrome", "chromium", "msedge"],
        // Playwright's name for its default browser, so any will do.
        Some("chromium") => vec!["chromium", "chrome", "msedge"],
        Some(channel) => vec![channel],
    };
    let roots = roots(machine);
    let programs = channels.into_iter().flat_map(|channel| programs(machine.system, channel));
    programs.flat_map(|program| roots.iter().map(move |root| below(root, &program))).collect()
}

fn roots(machine: &Machine) -> Vec<PathBuf> {
    match machine.system {
        System::Linux => {
            let search_path = machine.variable("PATH").and_then(Path::to_str).unwrap_or_default();
            let folders = search_path.split(':').filter(|folder| folder.starts_with('/'));
            folders.chain(["/usr/bin", "/usr/local/bin", "/snap/bin"]).map(PathBuf::from).collect()
        }
        System::Mac => {
            [Some("/Applications".into()), machine.in_user_home("Applications")].into_iter().flatten().collect()
        }
        System::Windows => {
            // MCP clients strip the variables for these two folders, and Edge is in the second.
            let drive = machine.variable("SYSTEMDRIVE").unwrap_or(Path::new("C:")).display();
            let shared = [("PROGRAMFILES", "Program Files"), ("PROGRAMFILES(X86)", "Program Files (x86)")];
            let shared = shared.map(|(variable, usual)| {
                machine.variable(variable).map_or_else(|| format!(r"{drive}\{usual}").into(), Path::to_owned)
            });
            machine.local_app_data().into_iter().chain(shared).collect()
        }
    }
}

/// From a root.
fn programs(system: System, channel: &str) -> Vec<String> {
    let product = Product::of(channel);
    match system {
        System::Linux => {
            let name = linux_name(channel);
            let other = format!("{name}-{}", if channel == "chromium" { "browser" } else { "stable" });
            vec![name, other]
        }
        System::Mac => vec![format!("{0}.app/Contents/MacOS/{0}", product.title())],
        System::Windows => vec![format!("{}/Application/{}.exe", product.windows_folder(), product.program)],
    }
}

/// The folder in which a person's own browser keeps its data.
pub fn data_folder(machine: &Machine, channel: &str) -> Option<PathBuf> {
    let product = Product::of(channel);
    let (root, path) = match machine.system {
        System::Linux => (machine.settings_folder(), linux_name(channel)),
        System::Mac if product.maker == "Google" => {
            (machine.settings_folder(), format!("Google/{}{}", product.name, product.stage))
        }
        System::Mac => (machine.settings_folder(), product.title()),
        System::Windows => (machine.local_app_data(), format!("{}/User Data", product.windows_folder())),
    };
    Some(below(&root?, &path))
}

pub fn install_advice(system: System) -> &'static str {
    match system {
        System::Linux => "sudo apt install chromium, or your distribution's equivalent",
        System::Mac => "brew install --cask google-chrome",
        System::Windows => "winget install Google.Chrome",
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

    fn title(&self) -> String {
        format!("{} {}{}", self.maker, self.name, self.stage).trim_start().to_owned()
    }

    fn windows_folder(&self) -> String {
        format!("{}/{}{}", self.maker, self.name, self.stage.replace("Canary", "SxS"))
    }
}

fn linux_name(channel: &str) -> String {
    match channel {
        "chrome-dev" => "google-chrome-unstable".into(),
        chrome if chrome.starts_with("chrome") => format!("google-{chrome}"),
        other => other.replace("msedge", "microsoft-edge"),
    }
}

#[cfg(test)]
mod tests {
    use System::{Linux, Mac, Windows};

    use super::*;

    fn machine(system: System, variables: &[(&str, &str)]) -> Machine {
        Machine::new(system, Some("~".into()), variables.iter().copied())
    }

    fn shown(path: &Path) -> String {
        path.to_string_lossy().replace('\\', "/")
    }

    #[test]
    fn an_installed_browser_is_found_on_each_system() {
        let edge = "C:/Program Files (x86)/Microsoft/Edge/Application/msedge.exe";
        let chrome = "~/AppData/Local/Google/Chrome/Application/chrome.exe";
        let chromium = "/Applications/Chromium.app/Contents/MacOS/Chromium";
        let mac_chrome = "~/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        // The system, its variables, --browser, and what is installed, with the wanted one first.
        let cases: [(_, &[_], _, &[_]); _] = [
            (Windows, &[], None, &[edge]),
            (Windows, &[], None, &[chrome, edge]),
            (Windows, &[], Some("msedge"), &[edge, chrome]),
            (Windows, &[("SystemDrive", "D:")], None, &["D:/Program Files/Google/Chrome/Application/chrome.exe"]),
            (Windows, &[("ProgramFiles", r"E:\Apps")], None, &["E:/Apps/Chromium/Application/chrome.exe", edge]),
            (Windows, &[], Some("chrome-canary"), &["~/AppData/Local/Google/Chrome SxS/Application/chrome.exe"]),
            (Mac, &[], None, &[mac_chrome, chromium]),
            (Mac, &[], Some("chromium"), &[chromium, mac_chrome]),
            (
                Mac,
                &[],
                Some("msedge-beta"),
                &["/Applications/Microsoft Edge Beta.app/Contents/MacOS/Microsoft Edge Beta"],
            ),
            (Linux, &[], None, &["/usr/bin/google-chrome-stable", "/usr/bin/chromium"]),
            (Linux, &[("PATH", ".:/opt/bin")], None, &["/opt/bin/chromium", "./chromium", "/usr/bin/chromium"]),
            (Linux, &[], Some("chromium"), &["/usr/bin/microsoft-edge"]),
            (Linux, &[], Some("chrome-dev"), &["/usr/bin/google-chrome-unstable", "/usr/bin/google-chrome"]),
        ];
        for (system, variables, channel, installed) in cases {
            let places = candidates(&machine(system, variables), channel);
            let found = places.iter().map(|path| shown(path)).find(|path| installed.contains(&path.as_str()));
            assert_eq!(found.as_deref(), Some(installed[0]));
        }
    }

    #[test]
    fn each_browser_has_its_own_data_folder() {
        for (system, channel, wanted) in [
            (Linux, "chrome", "~/.config/google-chrome"),
            (Linux, "msedge-dev", "~/.config/microsoft-edge-dev"),
            (Mac, "chrome-beta", "~/Library/Application Support/Google/Chrome Beta"),
            (Mac, "chromium", "~/Library/Application Support/Chromium"),
            (Mac, "msedge", "~/Library/Application Support/Microsoft Edge"),
            (Windows, "chromium", "~/AppData/Local/Chromium/User Data"),
            (Windows, "msedge", "~/AppData/Local/Microsoft/Edge/User Data"),
        ] {
            assert_eq!(shown(&data_folder(&machine(system, &[]), channel).unwrap()), wanted);
        }
    }
}
