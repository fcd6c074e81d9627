//! Applies a client's context options: once to the browser, and to each tab, frame and worker before it runs.

use std::sync::{Arc, OnceLock};

use surefoot_core::context::{Context, Geolocation, PERMISSIONS, VERSION_MARK};
use surefoot_core::storage_state::web_origin;

use super::hidden_tab::HiddenTabs;
use crate::cdp::browser::{GetVersion, GrantPermissions};
use crate::cdp::emulation::{
    Orientation, SetDeviceMetrics, SetGeolocation, SetIgnoreCertificateErrors, SetLocale, SetTimezone, SetTouch,
};
use crate::cdp::fetch::Challenge;
use crate::cdp::network::{
    EmulateConditions, SetBypassServiceWorker, SetExtraHeaders, SetUserAgent, UserAgentMetadata,
};
use crate::cdp::page::{AddScript, SetBypassCsp};
use crate::cdp::target::TargetKind;
use crate::cdp::{self, AnyCommand, Command, Session};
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
        let product = root.call(GetVersion {}).await?.product;
        let version = product.rsplit('/').next().unwrap_or_default();
        let for_every_session = for_requests(context, version);
        _ = self.commands.set(Commands { for_every_session, for_documents: for_documents(context, scripts) });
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
        let Some(Commands { for_every_session, for_documents }) = self.commands.get() else { return };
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
        if self.commands.get().is_none() {
            return;
        }
        if let Some(size) = self.viewport {
            page.emulation.set_device(device(&self.context, size));
        }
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

fn device(context: &Context, (width, height): (u32, u32)) -> SetDeviceMetrics {
    let mobile = context.is_mobile == Some(true);
    SetDeviceMetrics {
        width,
        height,
        device_scale_factor: context.device_scale.unwrap_or(0.0),
        mobile,
        screen_width: context.screen.map(|(width, _)| width),
        screen_height: context.screen.map(|(_, height)| height),
        screen_orientation: mobile.then_some(if width > height {
            Orientation::LANDSCAPE
        } else {
            Orientation::PORTRAIT
        }),
    }
}

fn for_requests(context: &Context, version: &str) -> Vec<AnyCommand> {
    let mut commands = Vec::new();
    if context.user_agent.is_some() || context.locale.is_some() {
        // An empty one leaves the browser's own.
        let user_agent = context.user_agent.as_deref().unwrap_or_default().replace(VERSION_MARK, version);
        let user_agent_metadata = (!user_agent.is_empty()).then(|| client_hints(&user_agent));
        commands
            .push(SetUserAgent { user_agent, accept_language: context.locale.clone(), user_agent_metadata }.into_any());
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

/// What `navigator.userAgentData` and the `Sec-CH-UA` headers say, in step with the user agent.
fn client_hints(agent: &str) -> UserAgentMetadata {
    let systems =
        [("Android", "Android"), ("iPhone", "iOS"), ("iPad", "iOS"), ("Mac OS X", "macOS"), ("Linux", "Linux")];
    let platform = systems.iter().find(|(sign, _)| agent.contains(sign)).map_or("Windows", |(_, name)| name);
    UserAgentMetadata { platform, mobile: agent.contains("Mobile"), ..UserAgentMetadata::default() }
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
