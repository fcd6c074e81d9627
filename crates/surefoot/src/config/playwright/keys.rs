//! Every key of Playwright MCP's config file, and what becomes of it here.

use surefoot_core::context::{Credentials, Geolocation, Private};
use surefoot_core::storage_state::web_origin;

use crate::config::Config;
use crate::config::table::Given;
use crate::config::table::foreign::{NO_RECORDING, NO_SERVER};

pub struct Key {
    pub path: &'static str,
    pub form: Form,
    pub usage: Use,
}

#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    List,
    /// True where the setting is false.
    Opposite,
    /// `{ width, height }`.
    Size,
    /// An object, given on as `name:value` for each member.
    Pairs,
    /// Not looked into.
    Any,
}

type Apply = fn(&mut Config, &Given<'_>) -> Result<(), String>;

#[derive(Clone, Copy)]
pub enum Use {
    /// It is the flag with this name.
    Setting(&'static str),
    /// It has no flag.
    Own(Apply),
    Moot(&'static str),
    Refused(&'static str),
}

const fn flag(path: &'static str, form: Form, name: &'static str) -> Key {
    Key { path, form, usage: Use::Setting(name) }
}

const fn own(path: &'static str, form: Form, apply: Apply) -> Key {
    Key { path, form, usage: Use::Own(apply) }
}

const fn moot(path: &'static str, why: &'static str) -> Key {
    Key { path, form: Form::Any, usage: Use::Moot(why) }
}

const fn refused(path: &'static str, why: &'static str) -> Key {
    Key { path, form: Form::Any, usage: Use::Refused(why) }
}

use Form::{Any, List, Opposite, Pairs, Plain, Size};

const OWN_LAUNCH: &str = "surefoot's host starts and ends the browser in its own way";

#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    flag("browser.browserName", Plain, "browser"),
    flag("browser.isolated", Plain, "isolated"),
    flag("browser.userDataDir", Plain, "user-data-dir"),
    flag("browser.cdpEndpoint", Plain, "cdp-endpoint"),
    flag("browser.cdpHeaders", Pairs, "cdp-header"),
    flag("browser.cdpTimeout", Plain, "cdp-timeout"),
    flag("browser.initScript", List, "init-script"),
    flag("browser.initPage", Any, "init-page"),
    refused("browser.remoteEndpoint", NO_SERVER),
    refused("browser.remoteHeaders", NO_SERVER),

    flag("browser.launchOptions.channel", Plain, "browser"),
    flag("browser.launchOptions.executablePath", Plain, "executable-path"),
    flag("browser.launchOptions.headless", Plain, "headless"),
    flag("browser.launchOptions.chromiumSandbox", Plain, "sandbox"),
    flag("browser.launchOptions.args", List, "browser-arg"),
    flag("browser.launchOptions.proxy.server", Plain, "proxy-server"),
    flag("browser.launchOptions.proxy.bypass", List, "proxy-bypass"),
    own("browser.launchOptions.proxy.username", Plain, proxy_username),
    own("browser.launchOptions.proxy.password", Plain, proxy_password),
    moot("browser.launchOptions.downloadsPath", "downloads go to --output-dir"),
    moot("browser.launchOptions.artifactsDir", "files go to --output-dir"),
    moot("browser.launchOptions.tracesDir", NO_RECORDING),
    moot("browser.launchOptions.slowMo", "surefoot never waits for a fixed time"),
    moot("browser.launchOptions.firefoxUserPrefs", "it is for Firefox"),
    moot("browser.launchOptions.ignoreDefaultArgs", OWN_LAUNCH),
    moot("browser.launchOptions.timeout", OWN_LAUNCH),
    moot("browser.launchOptions.handleSIGINT", OWN_LAUNCH),
    moot("browser.launchOptions.handleSIGTERM", OWN_LAUNCH),
    moot("browser.launchOptions.handleSIGHUP", OWN_LAUNCH),
    refused("browser.launchOptions.devtools", "put --auto-open-devtools-for-tabs in args"),
    refused("browser.launchOptions.env", "give --executable-path a script that sets the variables"),

    flag("browser.contextOptions.viewport", Size, "viewport-size"),
    flag("browser.contextOptions.userAgent", Plain, "user-agent"),
    flag("browser.contextOptions.storageState", Plain, "storage-state"),
    flag("browser.contextOptions.ignoreHTTPSErrors", Plain, "ignore-https-errors"),
    flag("browser.contextOptions.permissions", List, "grant-permissions"),
    flag("browser.contextOptions.proxy.server", Plain, "proxy-server"),
    flag("browser.contextOptions.proxy.bypass", List, "proxy-bypass"),
    own("browser.contextOptions.proxy.username", Plain, proxy_username),
    own("browser.contextOptions.proxy.password", Plain, proxy_password),
    own("browser.contextOptions.serviceWorkers", Plain, |config, given| {
        given.one_of(&["allow", "block"]).map(|word| config.settings.context.block_service_workers = word == "block")
    }),
    own("browser.contextOptions.screen", Size, |config, given| {
        given.size().map(|size| config.settings.context.screen = Some(size))
    }),
    own("browser.contextOptions.deviceScaleFactor", Plain, |config, given| {
        let scale = number(given.text(), 0.1, 10.0).ok_or_else(|| given.wanted("a number from 0.1 to 10"));
        scale.map(|scale| config.settings.context.device_scale = Some(scale))
    }),
    own("browser.contextOptions.isMobile", Plain, |config, given| {
        given.switch().map(|on| config.settings.context.is_mobile = Some(on))
    }),
    own("browser.contextOptions.hasTouch", Plain, |config, given| {
        given.switch().map(|on| config.settings.context.has_touch = Some(on))
    }),
    own("browser.contextOptions.locale", Plain, |config, given| {
        given.line().map(|locale| config.settings.context.locale = Some(locale))
    }),
    own("browser.contextOptions.timezoneId", Plain, |config, given| {
        given.line().map(|zone| config.settings.context.timezone = Some(zone))
    }),
    own("browser.contextOptions.geolocation", Pairs, geolocation),
    own("browser.contextOptions.extraHTTPHeaders", Pairs, |config, given| {
        given.headers().map(|headers| config.settings.context.headers = headers)
    }),
    own("browser.contextOptions.httpCredentials", Pairs, http_credentials),
    own("browser.contextOptions.colorScheme", Plain, |config, given| {
        media(config, given, "prefers-color-scheme", &["light", "dark", "no-preference"])
    }),
    own("browser.contextOptions.reducedMotion", Plain, |config, given| {
        media(config, given, "prefers-reduced-motion", &["reduce", "no-preference"])
    }),
    own("browser.contextOptions.forcedColors", Plain, |config, given| {
        media(config, given, "forced-colors", &["active", "none"])
    }),
    own("browser.contextOptions.contrast", Plain, |config, given| {
        media(config, given, "prefers-contrast", &["more", "no-preference"])
    }),
    own("browser.contextOptions.bypassCSP", Plain, |config, given| {
        given.switch().map(|on| config.settings.context.bypass_csp = on)
    }),
    own("browser.contextOptions.offline", Plain, |config, given| {
        given.switch().map(|on| config.settings.context.offline = on)
    }),
    own("browser.contextOptions.javaScriptEnabled", Plain, |_, given| {
        only_true(given, "surefoot reads a page by script")
    }),
    own("browser.contextOptions.acceptDownloads", Plain, |_, given| {
        only_true(given, "downloads are always saved in --output-dir")
    }),
    moot("browser.contextOptions.strictSelectors", "a target must always match one element"),
    refused("browser.contextOptions.baseURL", "give browser_navigate whole addresses"),
    refused("browser.contextOptions.clientCertificates", "install them in your own browser, and use --cdp-endpoint"),
    refused("browser.contextOptions.recordHar", NO_RECORDING),
    refused("browser.contextOptions.recordVideo", "use saveVideo or --save-video, which write to the output folder"),

    flag("extension", Plain, "extension"),
    flag("background", Plain, "background"),
    flag("tabGroup", Opposite, "no-tab-group"),
    flag("sessionName", Plain, "session-name"),
    flag("sessionColor", Plain, "session-color"),
    own("server.port", Plain, port),
    flag("server.host", Plain, "host"),
    flag("server.allowedHosts", List, "allowed-hosts"),
    flag("sharedBrowserContext", Plain, "shared-browser-context"),
    flag("capabilities", List, "caps"),
    flag("webmcp", Opposite, "no-webmcp"),
    flag("network.allowedOrigins", List, "allowed-origins"),
    flag("network.blockedOrigins", List, "blocked-origins"),
    flag("allowUnrestrictedFileAccess", Plain, "allow-unrestricted-file-access"),
    flag("ignoreRoots", Plain, "ignore-roots"),
    refused("secrets", "put them in a file for --secrets, or use `surefoot secret set`"),
    flag("redactUrlParams", List, "redact-url-params"),
    flag("outputDir", Plain, "output-dir"),
    flag("outputMaxSize", Plain, "output-max-size"),
    flag("outputMode", Plain, "output-mode"),
    flag("filePaths", Plain, "file-paths"),
    flag("saveSession", Plain, "save-session"),
    refused("saveTrace", NO_RECORDING),
    flag("saveVideo", Size, "save-video"),
    flag("snapshot.mode", Plain, "snapshot-mode"),
    flag("snapshot.boxes", Plain, "snapshot-boxes"),
    flag("imageResponses", Plain, "image-responses"),
    flag("console.level", Plain, "console-level"),
    flag("codegen", Plain, "codegen"),
    flag("testIdAttribute", Plain, "test-id-attribute"),
    flag("timeouts.action", Plain, "timeout-action"),
    flag("timeouts.navigation", Plain, "timeout-navigation"),
    flag("timeouts.settle", Plain, "timeout-settle"),
    flag("timeouts.idle", Plain, "idle-timeout"),
    moot("timeouts.expect", "checks wait as long as timeouts.action says"),
];

pub fn port(config: &mut Config, given: &Given<'_>) -> Result<(), String> {
    config.server.port = Some(given.text().parse().map_err(|_| given.wanted("a port from 0 to 65535"))?);
    Ok(())
}

fn number(text: &str, least: f64, most: f64) -> Option<f64> {
    text.trim().parse().ok().filter(|number| (least..=most).contains(number))
}

fn only_true(given: &Given<'_>, why: &str) -> Result<(), String> {
    given.switch()?.then_some(()).ok_or_else(|| format!("cannot be false, since {why}. Remove it"))
}

fn media(config: &mut Config, given: &Given<'_>, feature: &str, words: &[&'static str]) -> Result<(), String> {
    given.one_of(words).map(|word| drop(config.settings.context.media.insert(feature.into(), word.into())))
}

fn proxy_username(config: &mut Config, given: &Given<'_>) -> Result<(), String> {
    config.settings.context.proxy_credentials.get_or_insert_default().username = given.values.concat();
    Ok(())
}

fn proxy_password(config: &mut Config, given: &Given<'_>) -> Result<(), String> {
    config.settings.context.proxy_credentials.get_or_insert_default().password = Private(given.values.concat());
    Ok(())
}

/// The values of an object's members, in the order of `names`.
fn members<'a, const N: usize>(given: &Given<'a>, names: [&str; N]) -> Result<[Option<&'a str>; N], String> {
    let pairs = || given.values.iter().filter_map(|pair| pair.split_once(':'));
    if let Some((odd, _)) = pairs().find(|(name, _)| !names.contains(name)) {
        return Err(format!("has no key {odd:?}. Its keys are: {}", names.join(", ")));
    }
    Ok(names.map(|wanted| pairs().find(|(name, _)| *name == wanted).map(|(_, value)| value)))
}

fn geolocation(config: &mut Config, given: &Given<'_>) -> Result<(), String> {
    let [latitude, longitude, accuracy] = members(given, ["latitude", "longitude", "accuracy"])?;
    let place = || {
        Some(Geolocation {
            latitude: number(latitude?, -90.0, 90.0)?,
            longitude: number(longitude?, -180.0, 180.0)?,
            accuracy: number(accuracy.unwrap_or("0"), 0.0, f64::MAX)?,
        })
    };
    let wanted = "needs a latitude from -90 to 90 and a longitude from -180 to 180, and takes an accuracy in metres";
    config.settings.context.geolocation = Some(place().ok_or(wanted)?);
    Ok(())
}

fn http_credentials(config: &mut Config, given: &Given<'_>) -> Result<(), String> {
    // In Playwright, `send` has no bearing on a browser's requests either.
    let [username, password, origin, _] = members(given, ["username", "password", "origin", "send"])?;
    let (username, password) = username.zip(password).ok_or("needs a username and a password")?;
    let origin =
        origin.map(|origin| web_origin(origin).ok_or("has an origin that does not start with http:// or https://"));
    let username = username.to_owned();
    let password = Private(password.to_owned());
    config.settings.context.http_credentials = Some(Credentials { username, password, origin: origin.transpose()? });
    Ok(())
}
