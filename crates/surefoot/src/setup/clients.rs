//! Where each MCP client keeps its servers.

use std::path::{Path, PathBuf};

use surefoot_core::machine::{Machine, below};

use crate::platform;

pub struct Client {
    pub name: &'static str,
    pub title: &'static str,
    pub syntax: Syntax,
    /// The key of its table of servers.
    pub servers: &'static str,
    pub needs_type: bool,
    folder: Folder,
    file: &'static str,
    /// From the project's folder.
    pub project_file: Option<&'static str>,
}

pub enum Syntax {
    Json,
    Toml,
}

enum Folder {
    /// Below the user's home folder, unless the variable names another place.
    Home(&'static str, Option<&'static str>),
    /// Below the user's home folder, or below the folder that the variable puts in its place.
    OtherHome(&'static str, &'static str),
    /// Below the system's place for desktop applications' settings.
    Settings(&'static str),
    /// Like `Settings`, except where Windows gives the application a copy of its own.
    ClaudeDesktop,
}

const USUAL: Client = Client {
    name: "",
    title: "",
    syntax: Syntax::Json,
    servers: "mcpServers",
    needs_type: false,
    folder: Folder::Home("", None),
    file: "mcp.json",
    project_file: None,
};

pub const CLIENTS: &[Client] = &[
    Client {
        name: "claude-code",
        title: "Claude Code",
        needs_type: true,
        folder: Folder::Home("", Some("CLAUDE_CONFIG_DIR")),
        file: ".claude.json",
        project_file: Some(".mcp.json"),
        ..USUAL
    },
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        folder: Folder::ClaudeDesktop,
        file: "claude_desktop_config.json",
        ..USUAL
    },
    Client {
        name: "codex",
        title: "Codex",
        syntax: Syntax::Toml,
        servers: "mcp_servers",
        folder: Folder::Home(".codex", Some("CODEX_HOME")),
        file: "config.toml",
        project_file: Some(".codex/config.toml"),
        ..USUAL
    },
    Client {
        name: "cursor",
        title: "Cursor",
        folder: Folder::Home(".cursor", None),
        project_file: Some(".cursor/mcp.json"),
        ..USUAL
    },
    Client {
        name: "vscode",
        title: "VS Code",
        servers: "servers",
        needs_type: true,
        folder: Folder::Settings("Code/User"),
        project_file: Some(".vscode/mcp.json"),
        ..USUAL
    },
    Client {
        name: "gemini",
        title: "Gemini CLI",
        folder: Folder::OtherHome(".gemini", "GEMINI_CLI_HOME"),
        file: "settings.json",
        project_file: Some(".gemini/settings.json"),
        ..USUAL
    },
];

impl Client {
    /// `None` if the user has no home folder.
    pub fn user_file(&self) -> Option<PathBuf> {
        self.user_file_on(&platform::machine(), Path::exists)
    }

    fn user_file_on(&self, machine: &Machine, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let folder = match self.folder {
            Folder::Home(path, variable) => match variable.and_then(|name| machine.variable(name)) {
                Some(chosen) => chosen.to_owned(),
                None => machine.in_user_home(path)?,
            },
            Folder::OtherHome(path, variable) => {
                below(machine.variable(variable).or(machine.user_home.as_deref())?, path)
            }
            Folder::Settings(path) => below(&machine.settings_folder()?, path),
            Folder::ClaudeDesktop => {
                let shared = machine.settings_folder()?.join("Claude");
                let package = machine.claude_desktop_app_data().filter(|package| exists(package));
                // A package reads the shared file until it has its own, so a new one would hide the other servers.
                let is_read = |own: &PathBuf| exists(&own.join(self.file)) || !exists(&shared.join(self.file));
                package.map(|package| below(&package, "Roaming/Claude")).filter(is_read).unwrap_or(shared)
            }
        };
        Some(folder.join(self.file))
    }
}

#[cfg(test)]
mod tests {
    use surefoot_core::machine::System::{self, Linux, Mac, Windows};

    use super::*;

    fn file(name: &str, system: System, variables: &[(&str, &str)], existing: &[&str]) -> PathBuf {
        let client = CLIENTS.iter().find(|client| client.name == name).unwrap();
        let machine = Machine::new(system, Some("~".into()), variables.iter().copied());
        client.user_file_on(&machine, |path| existing.iter().any(|file| Path::new(file).starts_with(path))).unwrap()
    }

    #[test]
    fn each_system_has_its_place_for_a_clients_file() {
        let cases: [(_, _, &[_], _); _] = [
            ("vscode", Linux, &[], "~/.config/Code/User/mcp.json"),
            ("vscode", Linux, &[("XDG_CONFIG_HOME", "/own")], "/own/Code/User/mcp.json"),
            ("vscode", Mac, &[("XDG_CONFIG_HOME", "/own")], "~/Library/Application Support/Code/User/mcp.json"),
            ("vscode", Windows, &[("AppData", "D:/Roaming")], "D:/Roaming/Code/User/mcp.json"),
            ("claude-desktop", Mac, &[], "~/Library/Application Support/Claude/claude_desktop_config.json"),
            ("claude-code", Windows, &[], "~/.claude.json"),
            ("codex", Mac, &[("CODEX_HOME", "/own")], "/own/config.toml"),
            ("gemini", Linux, &[("GEMINI_CLI_HOME", "")], "~/.gemini/settings.json"),
            ("gemini", Linux, &[("GEMINI_CLI_HOME", "/own")], "/own/.gemini/settings.json"),
        ];
        for (name, system, variables, wanted) in cases {
            assert_eq!(file(name, system, variables, &[]), Path::new(wanted));
        }
    }

    #[test]
    fn on_windows_claude_desktop_gets_the_file_that_it_reads() {
        let package = "~/AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache";
        let own = &*format!("{package}/Roaming/Claude/claude_desktop_config.json");
        let shared = "~/AppData/Roaming/Claude/claude_desktop_config.json";
        let cases: [(&[_], _); _] =
            [(&[], shared), (&[package], own), (&[package, shared], shared), (&[own, shared], own)];
        for (existing, wanted) in cases {
            assert_eq!(file("claude-desktop", Windows, &[], existing), Path::new(wanted), "{existing:?}");
        }
    }
}
