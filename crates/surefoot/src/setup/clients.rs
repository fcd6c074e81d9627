//! Where each MCP client keeps its servers.

use std::path::PathBuf;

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
    /// Below the system's place for desktop applications' settings.
    Settings(&'static str),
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
        folder: Folder::Settings("Claude"),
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
        folder: Folder::Home(".gemini", None),
        file: "settings.json",
        project_file: Some(".gemini/settings.json"),
        ..USUAL
    },
];

impl Client {
    /// `None` if the user has no home folder.
    pub fn user_file(&self) -> Option<PathBuf> {
        let folder = match self.folder {
            Folder::Home(below, variable) => {
                match variable.and_then(std::env::var_os).filter(|path| !path.is_empty()) {
                    Some(path) => path.into(),
                    None => std::env::home_dir()?.join(below),
                }
            }
            Folder::Settings(below) => platform::settings_folder()?.join(below),
        };
        Some(folder.join(self.file))
    }
}
