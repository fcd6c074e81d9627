//! The system's own store for passwords. Calls block, perhaps until a person has answered a prompt.

pub use self::system::Keychain;

const SERVICE: &str = "surefoot";

#[cfg(any(target_os = "macos", windows))]
mod system {
    use std::collections::BTreeMap;

    #[cfg(target_os = "macos")]
    use apple_native_keyring_store::keychain::Store;
    use keyring_core::api::CredentialStoreApi;
    use keyring_core::{Entry, Error};
    #[cfg(windows)]
    use windows_native_keyring_store::Store;

    pub struct Keychain;

    fn entry(account: &str) -> Result<Entry, Error> {
        Store::new()?.build(super::SERVICE, account, None)
    }

    impl Keychain {
        pub const NAME: &str = if cfg!(windows) { "the Windows Credential Manager" } else { "the macOS keychain" };

        pub fn new(_environment: &BTreeMap<String, String>) -> Self {
            Self
        }

        pub fn set(&self, account: &str, value: &str) -> Result<(), String> {
            entry(account).and_then(|entry| entry.set_password(value)).map_err(|error| error.to_string())
        }

        pub fn get(&self, account: &str) -> Result<String, String> {
            entry(account).and_then(|entry| entry.get_password()).map_err(|error| error.to_string())
        }

        pub fn remove(&self, account: &str) -> Result<(), String> {
            match entry(account).and_then(|entry| entry.delete_credential()) {
                Ok(()) | Err(Error::NoEntry) => Ok(()),
                Err(error) => Err(error.to_string()),
            }
        }
    }
}

/// Through libsecret's own program, which spares every process a D-Bus client.
#[cfg(not(any(target_os = "macos", windows)))]
mod system {
    use std::collections::BTreeMap;
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;
    use std::process::{Command, Output, Stdio};
    use std::time::{Duration, Instant};

    use surefoot_core::encode::clip;

    /// Time for a person to unlock it.
    const DEADLINE: Duration = Duration::from_secs(60);
    const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

    pub struct Keychain {
        environment: BTreeMap<String, String>,
    }

    impl Keychain {
        pub const NAME: &str = "the desktop's secret service";

        pub fn new(environment: &BTreeMap<String, String>) -> Self {
            let mut environment = environment.clone();
            // MCP clients strip the variable, but the user's own bus is in a known place.
            let usual = std::fs::metadata("/proc/self").ok().map(|own| format!("/run/user/{}/bus", own.uid()));
            if let Some(path) = usual.filter(|path| std::path::Path::new(path).exists()) {
                environment.entry(BUS.into()).or_insert(format!("unix:path={path}"));
            }
            Self { environment }
        }

        pub fn set(&self, account: &str, value: &str) -> Result<(), String> {
            let label = format!("--label={}: {account}", super::SERVICE);
            self.run(&["store", &label], account, value)?.ok_or("it was refused")?;
            // A long value is cut short with only a warning.
            (self.get(account)? == value).then_some(()).ok_or("it did not keep the whole value".into())
        }

        pub fn get(&self, account: &str) -> Result<String, String> {
            Ok(self.run(&["lookup"], account, "")?.ok_or("it is locked, or no longer has that entry")?)
        }

        pub fn remove(&self, account: &str) -> Result<(), String> {
            self.run(&["clear"], account, "").map(drop)
        }

        /// `None` if there is no such entry, which the program says by failing in silence.
        fn run(&self, verb: &[&str], account: &str, input: &str) -> Result<Option<String>, String> {
            let mut command = Command::new("secret-tool");
            command.args(verb).args(["service", super::SERVICE, "account", account]).envs(&self.environment);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = command.spawn().map_err(|error| format!("secret-tool cannot be run: {error}"))?;
            // A value fits in a pipe, so neither side waits for the other.
            _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
            let deadline = Instant::now() + DEADLINE;
            while matches!(child.try_wait(), Ok(None)) {
                if Instant::now() > deadline {
                    _ = (child.kill(), child.wait());
                    return Err("it did not answer".into());
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            let Output { status, stdout, stderr } = child.wait_with_output().map_err(|error| error.to_string())?;
            match String::from_utf8_lossy(&stderr).lines().next() {
                _ if status.success() => Ok(Some(String::from_utf8_lossy(&stdout).into_owned())),
                None => Ok(None),
                Some(said) => Err(clip(said, 200).into_owned()),
            }
        }
    }
}
