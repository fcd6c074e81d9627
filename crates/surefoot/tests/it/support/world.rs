//! One test's home and project, with a host of its own that is stopped afterwards.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Agent, until, within};

pub struct World {
    pub home: PathBuf,
    pub workspace: PathBuf,
    variables: Vec<(String, String)>,
    scratch: TempDir,
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("surefoot-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let workspace = root.join("project");
        std::fs::create_dir_all(workspace.join(".git")).unwrap();
        Self { home: root.join("home"), workspace, variables: Vec::new(), scratch }.with("SUREFOOT_HEADLESS", "true")
    }

    /// Sets a variable for every process started from now on. An empty value unsets a setting.
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((variable.into(), value.into()));
        self
    }

    /// The folder above the home and the project, for files that belong to neither.
    pub fn outside(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes a file, with its folders. A relative path starts at the project.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// An MCP client with a `surefoot mcp` of its own. All agents of a world share its host.
    pub async fn agent(&self) -> Agent {
        self.agent_with(&[]).await
    }

    pub async fn agent_with(&self, flags: &[&str]) -> Agent {
        Agent::start(self.command(&[&["mcp"], flags].concat())).await
    }

    /// The browser is started by a shell script, in which `$browser` is the real one. It hears on 3 and answers on 4.
    #[cfg(unix)]
    pub async fn agent_with_wrapped_browser(&self, script: &str) -> Agent {
        use std::os::unix::fs::PermissionsExt;

        let real = self.browser_path().await;
        let wrapper = self.write(self.outside().join("browser"), format!("#!/bin/sh\nbrowser='{real}'\n{script}\n"));
        std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
        self.agent_with(&["--executable-path", wrapper.to_str().unwrap()]).await
    }

    /// The binary in this world, with its three streams piped. It is killed when its handle is dropped.
    pub fn command(&self, arguments: &[&str]) -> tokio::process::Command {
        let mut command = tokio::process::Command::from(self.blocking_command(arguments));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    fn blocking_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surefoot"));
        // Of the developer's own settings, only those that say how to start a browser on this machine stay.
        let kept = ["SUREFOOT_EXECUTABLE_PATH", "SUREFOOT_NO_SANDBOX"];
        let is_setting =
            |name: &str| ["SUREFOOT_", "PLAYWRIGHT_MCP_", "TEMPORAL_"].iter().any(|start| name.starts_with(start));
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name)) {
            if !kept.contains(&name.as_str()) {
                command.env_remove(name);
            }
        }
        command.args(arguments).current_dir(&self.workspace).env("SUREFOOT_HOME", &self.home);
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs the command line to its end.
    pub async fn cli(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments)).await
    }

    /// What `host status --json` prints.
    pub async fn status(&self) -> Value {
        self.cli(&["host", "status", "--json"]).await.json()
    }

    pub async fn host_pid(&self) -> Option<u32> {
        self.status().await["pid"].as_u64().map(|pid| pid as u32)
    }

    /// The executable that `doctor` finds.
    pub async fn browser_path(&self) -> String {
        let doctor = self.cli(&["doctor", "--json"]).await.json();
        let browser = doctor["checks"].as_array().unwrap().iter().find(|check| check["name"] == "browser").unwrap();
        let detail = browser["detail"].as_str().unwrap();
        regex::Regex::new(" at (.+?), headless").unwrap().captures(detail).unwrap()[1].to_owned()
    }

    pub async fn browser_pids(&self) -> Vec<u32> {
        let status = self.status().await;
        let pids = status["browsers"].as_array().unwrap().iter().filter_map(|browser| browser["pid"].as_u64());
        pids.map(|pid| pid as u32).collect()
    }

    /// Kills the host with no warning, and waits until it is gone.
    pub async fn kill_host(&self) {
        let pid = self.host_pid().await.expect("a running host");
        signal(pid, "KILL");
        until("the host to die", async || !is_alive(pid)).await;
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.blocking_command(&["host", "stop"]).output();
        if std::thread::panicking()
            && let Ok(log) = std::fs::read_to_string(self.home.join("host.log"))
        {
            eprintln!("host.log:\n{log}");
        }
    }
}

impl Ran {
    pub async fn of(command: &mut tokio::process::Command) -> Self {
        Self::wait(command.spawn().unwrap()).await
    }

    pub async fn wait(child: tokio::process::Child) -> Self {
        let output = within("a command to end", child.wait_with_output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that one of the two streams holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }
}

/// Sends a signal, named as for `kill`, to one process.
pub fn signal(pid: u32, name: &str) {
    let kill = format!("kill -s {name} {pid}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success(), "{kill}");
}

/// A zombie counts as dead: in a container, nothing may be there to reap it.
pub fn is_alive(pid: u32) -> bool {
    let state = if cfg!(target_os = "linux") {
        // Its sockets stay open until its last thread has ended, which may be well after the first.
        if std::fs::read_dir(format!("/proc/{pid}/task")).is_ok_and(|threads| threads.count() > 1) {
            return true;
        }
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        stat.rsplit(") ").next().unwrap().to_owned()
    } else {
        String::from_utf8(Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout)
            .unwrap()
    };
    !state.trim().is_empty() && !state.trim().starts_with(['Z', 'X'])
}
