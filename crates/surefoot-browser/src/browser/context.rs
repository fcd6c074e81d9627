//! Applies a client's context options: once to the browser, and to each tab, frame and worker before it runs.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use surefoot_core::context::{Context, PERMISSIONS, VERSION_MARK};
use surefoot_core::storage_state::web_origin;

use super::Browser;
use super::storage::Errand;
use crate::cdp::Session;
use crate::{Challenge, Page, Result};

const NO_SERVICE_WORKERS: &str = include_str!("../../page/no-service-workers.js");
const MEDIA: [&str; 4] = ["prefers-color-scheme", "prefers-reduced-motion", "forced-colors", "prefers-contrast"];

/// What every session is sent, and what only those of documents are.
pub(super) type Emulation = OnceLock<(Commands, Commands)>;
type Commands = Vec<(&'static str, Value)>;

impl Browser {
    /// Comes before the first tab. `scripts` are the texts of the context's init scripts.
    pub async fn set_context(&self, scripts: Vec<String>) -> Result<()> {
        let context = &self.options.context;
        if *context == Context::default() {
            return Ok(());
        }
        let product = self.version().await?;
        let version = product.rsplit('/').next().unwrap_or_default();
        _ = self.emulation.set((for_requests(context, version), for_documents(context, scripts)));
        self.grant_permissions(None).await?;
        if context.timezone.is_some() || context.locale.is_some() {
            // Only a page can say whether it knows these.
            let errand = Errand::start(self).await?;
            for (method, params) in region(context) {
                errand.session.command(method, params).await?;
            }
        }
        Ok(())
    }

    /// In the profile's own context, or in an isolated one.
    pub(super) async fn grant_permissions(&self, context_id: Option<&str>) -> Result<()> {
        let given = &self.options.context.permissions;
        if given.is_empty() {
            return Ok(());
        }
        let granted = PERMISSIONS.iter().filter(|(name, _)| given.iter().any(|given| given == name));
        let mut params = json!({ "permissions": granted.map(|(_, kind)| *kind).collect::<Vec<_>>() });
        if let Some(id) = context_id {
            params["browserContextId"] = id.into();
        }
        self.root.command("Browser.grantPermissions", params).await
    }

    /// `kind` is the target's type.
    pub(super) fn emulate(&self, session: &Session, kind: &str) {
        let Some((requests, documents)) = self.emulation.get() else { return };
        let is_document = matches!(kind, "page" | "iframe");
        if !is_document && kind != "worker" && !requests.is_empty() {
            crate::page::watch_network(session);
        }
        for (method, params) in requests.iter().chain(documents.iter().filter(|_| is_document)) {
            session.send(method, params.clone());
        }
    }

    /// For a new tab, which has yet to run.
    pub(super) fn outfit(&self, page: &Page) {
        if self.emulation.get().is_none() {
            return;
        }
        let Context { http_credentials, proxy_credentials, media, .. } = &self.options.context;
        let device = self.options.viewport.map(|size| self.options.context_metrics(size));
        device.iter().for_each(|metrics| page.session.send("Emulation.setDeviceMetricsOverride", metrics.clone()));
        page.update(|state| {
            // The tools that change one of these start from here.
            state.overrides.device = device;
            state.overrides.media.extend(MEDIA.iter().filter_map(|name| Some((*name, media.get(*name)?.clone()))));
            page.session.send("Emulation.setEmulatedMedia", state.overrides.emulated_media());
        });
        if http_credentials.is_none() && proxy_credentials.is_none() {
            return;
        }
        let (for_site, for_proxy) = (http_credentials.clone(), proxy_credentials.clone());
        // A proxy's password never goes to a site, nor a site's to a proxy.
        page.set_authenticator(Some(Arc::new(move |challenge: &Challenge| {
            let known = if challenge.source == "Proxy" { &for_proxy } else { &for_site }.as_ref()?;
            let is_meant = known.origin.is_none() || known.origin == web_origin(&challenge.origin);
            is_meant.then(|| (known.username.clone(), known.password.0.clone()))
        })));
    }
}

impl crate::LaunchOptions {
    /// The parameters that give a tab this viewport, on the context's device.
    fn context_metrics(&self, (width, height): (u32, u32)) -> Value {
        let (scale, is_mobile) = (self.context.device_scale.unwrap_or(0.0), self.context.is_mobile == Some(true));
        let mut metrics = json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": is_mobile });
        if let Some((width, height)) = self.context.screen {
            (metrics["screenWidth"], metrics["screenHeight"]) = (width.into(), height.into());
        }
        if is_mobile {
            let (kind, angle) = if width > height { ("landscapePrimary", 90) } else { ("portraitPrimary", 0) };
            metrics["screenOrientation"] = json!({ "type": kind, "angle": angle });
        }
        metrics
    }
}

fn for_requests(context: &Context, version: &str) -> Commands {
    let mut commands = Commands::new();
    if context.user_agent.is_some() || context.locale.is_some() {
        // An empty one leaves the browser's own.
        let agent = context.user_agent.as_deref().unwrap_or_default().replace(VERSION_MARK, version);
        let mut params = json!({ "userAgent": agent });
        if let Some(locale) = &context.locale {
            params["acceptLanguage"] = locale.as_str().into();
        }
        if !agent.is_empty() {
            params["userAgentMetadata"] = client_hints(&agent);
        }
        commands.push(("Network.setUserAgentOverride", params));
    }
    if !context.headers.is_empty() {
        commands.push(("Network.setExtraHTTPHeaders", json!({ "headers": context.headers })));
    }
    if context.offline {
        let params = json!({ "offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
        commands.push(("Network.emulateNetworkConditions", params));
    }
    commands
}

/// What `navigator.userAgentData` and the `Sec-CH-UA` headers say, in step with the user agent.
fn client_hints(agent: &str) -> Value {
    let systems =
        [("Android", "Android"), ("iPhone", "iOS"), ("iPad", "iOS"), ("Mac OS X", "macOS"), ("Linux", "Linux")];
    let platform = systems.iter().find(|(sign, _)| agent.contains(sign)).map_or("Windows", |(_, name)| name);
    let is_mobile = agent.contains("Mobile");
    json!({ "platform": platform, "platformVersion": "", "architecture": "", "model": "", "mobile": is_mobile })
}

fn region(context: &Context) -> Commands {
    let locale = context.locale.iter().map(|name| ("Emulation.setLocaleOverride", json!({ "locale": name })));
    let zone = context.timezone.iter().map(|name| ("Emulation.setTimezoneOverride", json!({ "timezoneId": name })));
    locale.chain(zone).collect()
}

fn for_documents(context: &Context, mut scripts: Vec<String>) -> Commands {
    let mut commands = region(context);
    commands.extend(context.geolocation.map(|place| ("Emulation.setGeolocationOverride", json!(place))));
    let switched = [
        (context.has_touch == Some(true), "Emulation.setTouchEmulationEnabled", json!({ "enabled": true })),
        (context.ignore_https_errors, "Security.setIgnoreCertificateErrors", json!({ "ignore": true })),
        (context.bypass_csp, "Page.setBypassCSP", json!({ "enabled": true })),
        // For those that the profile already has.
        (context.block_service_workers, "Network.setBypassServiceWorker", json!({ "bypass": true })),
    ];
    commands.extend(switched.into_iter().filter(|(is_on, ..)| *is_on).map(|(_, method, params)| (method, params)));
    scripts.extend(context.block_service_workers.then(|| NO_SERVICE_WORKERS.to_owned()));
    commands.extend(scripts.iter().map(|text| ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": text }))));
    commands
}
