//! Applies a client's context options: once to the browser, and to each tab, frame and worker before it runs.

use std::sync::{Arc, OnceLock};

use surefoot_core::context::{Context, Geolocation, PERMISSIONS};
use surefoot_core::storage_state::web_origin;

use super::hidden_tab::HiddenTabs;
use crate::cdp::browser::{GetVersion, GrantPermissions};
use crate::cdp::emulation::{SetGeolocation, SetIgnoreCertificateErrors, SetLocale, SetTimezone, SetTouch};
use crate::cdp::fetch::Challenge;
use crate::cdp::network::{EmulateConditions, SetBypassServiceWorker, SetExtraHeaders};
use crate::cdp::page::{AddScript, SetBypassCsp};
use crate::cdp::target::TargetKind;
use crate::cdp::{self, AnyCommand, Command, Session};
use crate::page::EmulatedDevice;
use crate::{LaunchOptions, Page, Result, script};

const MEDIA: [&str; 4] = ["prefers-color-scheme", "prefers-reduced-motion", "forced-colors", "prefers-contrast"];

pub struct ContextOptions {
    context: Context,
    viewport: Option<(u32, u32)>,
    /// Never set for the default context.
    commands: OnceLock<Commands>,
}

struct Commands {
    for_every_session: Vec<AnyCommand>,
    for_documents: Vec<AnyCommand>,
    device: EmulatedDevice,
}

impl ContextOptions {
    pub fn new(options: &LaunchOptions) -> Self {
        Self { context: options.context.clone(), viewport: options.viewport, commands: OnceLock::new() }
    }

    pub async fn set_up_browser(&self, root: &Session, hidden_tabs: &HiddenTabs, scripts: Vec<String>) -> Result<()> {
        let context = &self.context;
        if *context == Context::default() {
            return Ok(());
        }
        let device = EmulatedDevice::of(context, self.viewport, root.call(GetVersion {}).await?.number());
        let for_every_session = for_requests(context, &device);
        _ = self.commands.set(Commands { for_every_session, for_documents: for_documents(context, scripts), device });
        grant_permissions(root, &context.permissions, None).await?;
        let region = region(context);
        if !region.is_empty() {
            // Only a page can say whether the browser knows the locale and the time zone.
            let tab = hidden_tabs.open().await?;
            for command in region {
                tab.session.run(command).await?;
            }
        }
        Ok(())
    }

    pub fn set_up_session(&self, session: &Session, kind: TargetKind) {
        let Some(Commands { for_every_session, for_documents, .. }) = self.commands.get() else { return };
        // The commands for requests need the session's network events, which these workers may not have on yet.
        if matches!(kind, TargetKind::SharedWorker | TargetKind::ServiceWorker) && !for_every_session.is_empty() {
            cdp::network::watch(session);
        }
        let is_document = matches!(kind, TargetKind::Page | TargetKind::Iframe);
        for command in for_every_session.iter().chain(for_documents.iter().filter(|_| is_document)) {
            session.send(command.clone());
        }
    }

    /// Sets what a tab keeps for itself, since tools can change it later.
    pub fn set_up_tab(&self, page: &Page) {
        let Some(Commands { device, .. }) = self.commands.get() else { return };
        page.emulation.open_as(device.clone());
        page.emulation.set_media(MEDIA.iter().filter_map(|name| Some((*name, self.context.media.get(*name)?.clone()))));
        let for_site = self.context.http_credentials.clone();
        let for_proxy = self.context.proxy_credentials.clone();
        if for_site.is_none() && for_proxy.is_none() {
            return;
        }
        // A proxy's password never goes to a site, nor a site's to a proxy.
        page.interception.set_authenticator(Arc::new(move |challenge: &Challenge| {
            let known = if challenge.is_from_proxy { &for_proxy } else { &for_site }.as_ref()?;
            let is_meant = known.origin.is_none() || known.origin == web_origin(&challenge.origin);
            is_meant.then(|| (known.username.clone(), known.password.0.clone()))
        }));
    }
}

/// In the profile's own context, or in an isolated one. `given` are the permissions' names on the web.
pub async fn grant_permissions(root: &Session, given: &[String], browser_context_id: Option<String>) -> Result<()> {
    if given.is_empty() {
        return Ok(());
    }
    let granted = PERMISSIONS.iter().filter(|(name, _)| given.iter().any(|given| given == name));
    root.run(GrantPermissions { permissions: granted.map(|(_, kind)| *kind).collect(), browser_context_id }).await
}

fn for_requests(context: &Context, device: &EmulatedDevice) -> Vec<AnyCommand> {
    let mut commands = Vec::new();
    if context.user_agent.is_some() || context.locale.is_some() {
        commands.push(device.agent.clone().into_any());
    }
    if !context.headers.is_empty() {
        let headers = context.headers.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect();
        commands.push(SetExtraHeaders { headers }.into_any());
    }
    if context.offline {
        commands.push(EmulateConditions::offline(true).into_any());
    }
    commands
}

fn region(context: &Context) -> Vec<AnyCommand> {
    let locale = context.locale.clone().map(|locale| SetLocale { locale }.into_any());
    let timezone = context.timezone.clone().map(|timezone_id| SetTimezone { timezone_id }.into_any());
    locale.into_iter().chain(timezone).collect()
}

fn for_documents(context: &Context, mut scripts: Vec<String>) -> Vec<AnyCommand> {
    let mut commands = region(context);
    if let Some(Geolocation { latitude, longitude, accuracy }) = context.geolocation {
        commands.push(SetGeolocation { latitude, longitude, accuracy }.into_any());
    }
    if context.has_touch == Some(true) {
        commands.push(SetTouch { enabled: true }.into_any());
    }
    if context.ignore_https_errors {
        commands.push(SetIgnoreCertificateErrors { ignore: true }.into_any());
    }
    if context.bypass_csp {
        commands.push(SetBypassCsp { enabled: true }.into_any());
    }
    if context.block_service_workers {
        // The script stops new ones, and the command those that the profile already has.
        scripts.push(script::NO_SERVICE_WORKERS.to_owned());
        commands.push(SetBypassServiceWorker { bypass: true }.into_any());
    }
    commands.extend(scripts.into_iter().map(|source| AddScript { source, ..AddScript::default() }.into_any()));
    commands
}
