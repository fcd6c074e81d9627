//! Runs the program that prints a secret. Its error output is never read, since that may hold the value.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use surefoot_core::secret::{MAX_VALUE_BYTES, SecretCommand};
use surefoot_core::settings::Settings;
use surefoot_core::text;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

/// Long enough for a person to unlock the vault, and within a call's time.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Dropping the future ends the program. The error is a whole sentence.
pub async fn value(secret: &SecretCommand, settings: &Settings, home: &Path) -> Result<String, String> {
    let program = &secret.program;
    let mut command = Command::new(program);
    // Not in the project's folder, whose files may be anybody's.
    command.args(&secret.arguments).current_dir(home).envs(&settings.environment);
    command.envs(secret.variables.iter().map(|(name, value)| (name, &value.0)));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| {
        let advice = if Path::new(program).is_absolute() { "" } else { " Its full path in config.toml may help." };
        format!("{program} cannot be started ({}).{advice}", error.kind())
    })?;
    let run = async {
        let mut bytes = Vec::new();
        if let Some(output) = child.stdout.take() {
            _ = output.take(MAX_VALUE_BYTES as u64 + 1).read_to_end(&mut bytes).await;
        }
        if bytes.len() > MAX_VALUE_BYTES {
            return Err(format!("{program} printed over {} KiB.", MAX_VALUE_BYTES >> 10));
        }
        match child.wait().await {
            Ok(status) if status.success() => Ok(bytes),
            Ok(status) => Err(format!("{program} failed ({status}). Its vault may be locked.")),
            Err(error) => Err(format!("{program} failed ({error}).")),
        }
    };
    let late = |_| format!("{program} did not end in {} s. It may be waiting to be unlocked.", TIMEOUT.as_secs());
    let bytes = tokio::time::timeout(TIMEOUT, run).await.map_err(late)??;
    let printed = text::decode(&bytes).ok().filter(|printed| !printed.trim().is_empty());
    Ok(printed.ok_or_else(|| format!("{program} printed no text."))?.trim_end_matches('\n').to_owned())
}
