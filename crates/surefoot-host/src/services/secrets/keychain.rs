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

/// The freedesktop.org Secret Service, over D-Bus.
///
/// keyring-core's store wraps the same client, but knows only this process's own bus and names the account `username`.
/// The host needs its client's bus, and existing entries have the attribute `account`.
#[cfg(not(any(target_os = "macos", windows)))]
mod system {
    use std::collections::{BTreeMap, HashMap};
    use std::time::Duration;

    use secret_service::{EncryptionType, Error, Item, SecretService};
    use surefoot_core::encode::clip;
    use zbus::connection::Builder;

    use super::SERVICE;

    /// Long enough for a person to unlock the keyring.
    const TIMEOUT: Duration = Duration::from_secs(60);

    pub struct Keychain {
        /// Without one, the session bus is looked for in the usual places.
        bus_address: Option<String>,
        timeout: Duration,
    }

    impl Keychain {
        pub const NAME: &str = "the desktop's secret service";

        pub fn new(environment: &BTreeMap<String, String>) -> Self {
            Self { bus_address: environment.get("DBUS_SESSION_BUS_ADDRESS").cloned(), timeout: TIMEOUT }
        }

        pub fn set(&self, account: &str, value: &str) -> Result<(), String> {
            self.call(async |service| {
                let keyring = match service.get_default_collection().await {
                    Err(Error::NoResult) => service.create_collection("Default keyring", "default").await?,
                    found => found?,
                };
                if keyring.is_locked().await? {
                    keyring.unlock().await?;
                }
                let label = format!("{SERVICE}: {account}");
                keyring.create_item(&label, attributes(account), value.as_bytes(), true, "text/plain").await?;
                Ok(())
            })
        }

        pub fn get(&self, account: &str) -> Result<String, String> {
            let bytes = self.call(async |service| {
                let items = unlocked_items(service, account).await?;
                items.first().ok_or(Error::NoResult)?.get_secret().await
            })?;
            String::from_utf8(bytes).map_err(|_| "its entry is not UTF-8".into())
        }

        pub fn remove(&self, account: &str) -> Result<(), String> {
            self.call(async |service| {
                for item in unlocked_items(service, account).await? {
                    item.delete().await?;
                }
                Ok(())
            })
        }

        /// Runs `request` on a connection of its own, which the timeout closes along with any prompt.
        fn call<T: Send>(
            &self,
            request: impl AsyncFnOnce(&SecretService) -> Result<T, Error> + Send,
        ) -> Result<T, String> {
            let run = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                let runtime = runtime.map_err(|error| error.to_string())?;
                let exchange = async {
                    let service = self.connect().await;
                    let service =
                        service.map_err(|error| format!("no secret service answers ({})", describe(error)))?;
                    request(&service).await.map_err(describe)
                };
                let answer = runtime.block_on(async { tokio::time::timeout(self.timeout, exchange).await });
                runtime.shutdown_background();
                answer.unwrap_or_else(|_| Err("it did not answer".into()))
            };
            // The caller's thread may be running a runtime already, and runtimes do not nest.
            std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().spawn_scoped(scope, run).map_err(|error| error.to_string())?;
                thread.join().unwrap_or_else(|_| Err("its answer could not be read".into()))
            })
        }

        async fn connect(&self) -> Result<SecretService<'static>, Error> {
            let bus = self.bus_address.as_deref().map_or_else(Builder::session, Builder::address);
            SecretService::connect_with_existing(EncryptionType::Dh, bus.build().await?).await
        }
    }

    /// Stored entries are found by these, so they can never change.
    fn attributes(account: &str) -> HashMap<&str, &str> {
        HashMap::from([("service", SERVICE), ("account", account)])
    }

    async fn unlocked_items<'a>(service: &'a SecretService<'_>, account: &str) -> Result<Vec<Item<'a>>, Error> {
        let mut found = service.search_items(attributes(account)).await?;
        for item in found.locked {
            item.unlock().await?;
            found.unlocked.push(item);
        }
        Ok(found.unlocked)
    }

    fn describe(error: Error) -> String {
        match error {
            Error::NoResult => "it no longer has that entry".into(),
            Error::Locked | Error::Prompt | Error::PromptDisconnected => "it is locked".into(),
            Error::Zbus(cause) => clip(&cause.to_string(), 200).into_owned(),
            other => clip(&other.to_string(), 200).into_owned(),
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[tokio::test]
        async fn a_bus_that_never_answers_is_given_up() {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("bus");
            let _silent = std::os::unix::net::UnixListener::bind(&path).unwrap();
            let bus_address = Some(format!("unix:path={}", path.display()));
            let keychain = Keychain { bus_address, timeout: Duration::from_millis(100) };
            assert_eq!(keychain.get("PW@1"), Err("it did not answer".into()));
        }
    }
}
