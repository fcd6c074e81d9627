//! Resolves the settings that depend on each other, once every source has been read.

use anyhow::{Result, bail, ensure};
use surefoot_core::context::Endpoint;

use super::Config;

pub fn resolve(config: &mut Config) -> Result<()> {
    let Config { settings, notes, device, .. } = config;
    if let Some(device) = device {
        device.fill_in(settings);
    }
    // Both of these turn the other two off, so whichever of those is on came from a stronger source.
    if settings.isolated || settings.profile.is_some() {
        settings.user_data_dir = None;
        settings.attach.endpoint = None;
    }

    let context = &settings.context;
    if let Some(endpoint) = &settings.attach.endpoint {
        let flag = if *endpoint == Endpoint::Extension { "--extension" } else { "--cdp-endpoint" };
        let browser_wide = [
            ("proxy-server", context.proxy_server.is_some()),
            ("storage-state", context.storage_state.is_some()),
            ("grant-permissions", !context.permissions.is_empty()),
        ];
        if let Some((name, _)) = browser_wide.iter().find(|(_, is_set)| *is_set) {
            bail!(
                "--{name} cannot go with {flag}, since it would change a browser that surefoot did not start. Keep one of them."
            );
        }
        if !settings.allowed_origins.is_empty() || !settings.blocked_origins.is_empty() {
            notes.push(format!("with {flag}, origin policy can miss a popup's first requests, and a shared worker's."));
        }
        let for_a_start = [
            ("headless", settings.headless == Some(true)),
            ("browser", settings.channel.is_some()),
            ("executable-path", settings.executable_path.is_some()),
            ("browser-arg", !settings.browser_args.is_empty()),
            ("no-sandbox", settings.no_sandbox),
        ];
        let unused = for_a_start.iter().filter(|(_, is_set)| *is_set);
        notes.extend(unused.map(|(name, _)| format!("--{name} has no effect: with {flag}, no browser is started.")));
    } else if !settings.attach.headers.is_empty() || settings.attach.timeout.is_some() {
        notes.push("--cdp-header and --cdp-timeout have no effect without --cdp-endpoint.".into());
    }

    if settings.attach.extension_profile.is_some() && settings.attach.endpoint != Some(Endpoint::Extension) {
        notes.push("--extension-profile has no effect without --extension.".into());
    }

    match &context.proxy_server {
        Some(server) => ensure!(
            !server.starts_with("socks") || context.proxy_credentials.is_none(),
            "Chromium cannot sign in to a SOCKS proxy. Give --proxy-server an http: one."
        ),
        None if context.proxy_credentials.is_some() || !context.proxy_bypass.is_empty() => {
            notes.push("--proxy-bypass and a proxy's credentials have no effect without --proxy-server.".into());
        }
        None => {}
    }

    if context.storage_state.is_some() && !settings.isolated {
        ensure!(
            settings.profile.is_none() && settings.user_data_dir.is_none(),
            "--storage-state would overwrite a lasting profile's logins at every start. \
             Pass --isolated in place of the profile, or load the file once with `surefoot profile import`."
        );
        settings.isolated = true;
        notes.push("--storage-state implies --isolated. To keep its logins, use `surefoot profile import`.".into());
    }

    if let Some(folder) = settings.output_dir.as_ref().filter(|_| settings.output_max_size.is_some()) {
        let real = |path: &std::path::Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut precious = [Some(settings.workspace.clone()), std::env::home_dir()].into_iter().flatten();
        ensure!(
            !precious.any(|other| real(&other).starts_with(real(folder))),
            "--output-max-size would remove your own files from {}. Give --output-dir a folder of its own.",
            folder.display()
        );
    }
    Ok(())
}
