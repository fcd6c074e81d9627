//! The settings that choose a browser and say how it presents itself. All have Playwright MCP's names.

use std::collections::BTreeMap;

use axum::http::{HeaderName, HeaderValue};
use surefoot_core::context::{CHANNELS, Endpoint, PERMISSIONS, Private};
use surefoot_core::devices::{self, Device};
use surefoot_core::suggest;

use super::{Given, InProject, Setting, Shape};

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "browser",
        shape: Shape::One("NAME"),
        help: "Which installed browser to start: chrome or msedge (also with -beta, -dev, -canary), or chromium",
        in_project: InProject::Refused,
        apply: |config, given| given.channel().map(|channel| config.settings.channel = Some(channel)),
    },
    Setting {
        name: "user-data-dir",
        shape: Shape::One("PATH"),
        help: "Use this folder as the profile, such as one that Playwright MCP made",
        in_project: InProject::Refused,
        apply: |config, given| {
            let settings = &mut config.settings;
            settings.isolated = false;
            settings.profile = None;
            settings.attach.endpoint = None;
            given.path().map(|path| settings.user_data_dir = Some(path))
        },
    },
    Setting {
        name: "storage-state",
        shape: Shape::One("FILE"),
        help: "Start an isolated profile with the cookies and local storage in this file, which is never written",
        in_project: InProject::Refused,
        apply: |config, given| {
            let path = given.path()?;
            let state = surefoot_host::read_storage_state(&path).map_err(unusable)?;
            config.notes.extend(state.left_out());
            config.settings.context.storage_state = Some(path);
            Ok(())
        },
    },
    Setting {
        name: "device",
        shape: Shape::One("NAME"),
        help: "Take the screen, touch and user agent of a device, such as 'iPhone 15' or 'Pixel 7 landscape'",
        in_project: InProject::Allowed,
        apply: |config, given| {
            let advise = |why| format!("{why} For any other, pass --viewport-size and --user-agent");
            Device::named(given.text()).map(|device| config.device = Some(device)).map_err(advise)
        },
    },
    Setting {
        name: "mobile",
        shape: Shape::Switch,
        help: "The same as --device 'Pixel 10'",
        in_project: InProject::Allowed,
        apply: |config, given| {
            let phone = Device::named(devices::MOBILE)?;
            config.device =
                if given.switch()? { Some(phone) } else { config.device.take().filter(|own| *own != phone) };
            Ok(())
        },
    },
    Setting {
        name: "user-agent",
        shape: Shape::One("TEXT"),
        help: "What the browser says that it is",
        in_project: InProject::Allowed,
        apply: |config, given| given.line().map(|agent| config.settings.context.user_agent = Some(agent)),
    },
    Setting {
        name: "ignore-https-errors",
        shape: Shape::Switch,
        help: "Accept certificates that are not trusted",
        in_project: InProject::Only("false", |_, after| !after.settings.context.ignore_https_errors),
        apply: |config, given| given.switch().map(|on| config.settings.context.ignore_https_errors = on),
    },
    Setting {
        name: "block-service-workers",
        shape: Shape::Switch,
        help: "Keep pages from registering and using service workers",
        in_project: InProject::Only("true, or as the user has it", |before, after| {
            after.settings.context.block_service_workers || !before.settings.context.block_service_workers
        }),
        apply: |config, given| given.switch().map(|on| config.settings.context.block_service_workers = on),
    },
    Setting {
        name: "grant-permissions",
        shape: Shape::Many("PERMISSION", ','),
        help: "Give every site these, such as geolocation or clipboard-read",
        in_project: InProject::Refused,
        apply: |config, given| {
            let known: Vec<&str> = PERMISSIONS.iter().map(|(name, _)| *name).collect();
            let names = given.items();
            if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
                let hint = suggest::hint(name, known.iter().copied());
                return Err(format!("has no permission {name:?}.{hint} They are: {}", known.join(", ")));
            }
            config.settings.context.permissions = names;
            Ok(())
        },
    },
    Setting {
        name: "proxy-server",
        shape: Shape::One("URL"),
        help: "Send requests through this proxy, such as http://user:password@host:3128 or socks5://host:1080",
        in_project: InProject::Refused,
        apply: |config, given| {
            // Those of a weaker source were for another proxy.
            config.settings.context.proxy_credentials = None;
            config.settings.context.set_proxy(given.text())
        },
    },
    Setting {
        name: "proxy-bypass",
        shape: Shape::Many("HOSTS", ','),
        help: "Hosts that are reached without the proxy, such as localhost,.example.com",
        in_project: InProject::Refused,
        apply: |config, given| {
            config.settings.context.proxy_bypass = given.items();
            Ok(())
        },
    },
    Setting {
        name: "init-script",
        shape: Shape::Many("FILE", ','),
        help: "JavaScript that runs in every document before the page's own; may be repeated",
        in_project: InProject::Refused,
        apply: |config, given| {
            let checked = |value: &String| {
                let path = Given { values: std::slice::from_ref(value), base: given.base }.path()?;
                surefoot_host::read_init_script(&path).map(|_| path).map_err(unusable)
            };
            config.settings.context.init_scripts = given.list()?.iter().map(checked).collect::<Result<_, _>>()?;
            Ok(())
        },
    },
    Setting {
        name: "cdp-endpoint",
        shape: Shape::One("PLACE"),
        help: "Attach to a running browser: its http(s): or ws(s): address, its data folder, or its name, such as chrome",
        in_project: InProject::Refused,
        apply: |config, given| {
            let endpoint = match Endpoint::parse(given.text())? {
                Some(endpoint) => endpoint,
                None if given.path()?.is_dir() => Endpoint::Folder(given.path()?),
                None => {
                    let hint = suggest::hint(given.text(), CHANNELS.iter().copied());
                    return Err(given.wanted("an address, a data folder or a browser's name") + "." + &hint);
                }
            };
            attach_to(endpoint, &mut config.settings);
            Ok(())
        },
    },
    Setting {
        name: "extension",
        shape: Shape::Switch,
        help: "Work in your everyday browser. `surefoot extension` sets that up",
        in_project: InProject::Refused,
        apply: |config, given| {
            let settings = &mut config.settings;
            match given.switch()? {
                true => attach_to(Endpoint::Extension, settings),
                false => drop(settings.attach.endpoint.take_if(|endpoint| *endpoint == Endpoint::Extension)),
            }
            Ok(())
        },
    },
    Setting {
        name: "extension-profile",
        shape: Shape::One("NAME"),
        help: "Which paired browser profile --extension uses, if there are several",
        in_project: InProject::Refused,
        apply: |config, given| {
            config.settings.attach.extension_profile = Some(given.text().to_owned());
            Ok(())
        },
    },
    Setting {
        name: "cdp-header",
        shape: Shape::Many("HEADER", '\n'),
        help: "Sent to --cdp-endpoint, as 'Name: Value'; may be repeated",
        in_project: InProject::Refused,
        apply: |config, given| given.headers().map(|headers| config.settings.attach.headers = headers),
    },
    Setting {
        name: "cdp-timeout",
        shape: Shape::One("MS"),
        help: "How long one call waits for --cdp-endpoint to accept. Default, and at most: 30000",
        in_project: InProject::Allowed,
        apply: |config, given| given.milliseconds().map(|ms| config.settings.attach.timeout = Some(ms)),
    },
];

fn attach_to(endpoint: Endpoint, settings: &mut surefoot_core::settings::Settings) {
    settings.isolated = false;
    settings.profile = None;
    settings.user_data_dir = None;
    settings.attach.endpoint = Some(endpoint);
}

fn unusable(cause: String) -> String {
    format!("cannot be used: {cause}")
}

impl Given<'_> {
    fn channel(&self) -> Result<String, String> {
        let name = self.text().to_lowercase();
        match name.as_str() {
            known if CHANNELS.contains(&known) => Ok(name),
            "chrome-for-testing" => Ok("chromium".into()),
            "webkit" | "safari" | "firefox" | "moz-firefox" => Err(format!(
                "{name} is not supported: surefoot drives only Chrome, Chromium and Edge. Use one of those, or keep Playwright MCP for {name}"
            )),
            _ => {
                let hint = suggest::hint(&name, CHANNELS.iter().copied());
                Err(format!("has no browser {name:?}.{hint} They are: {}", CHANNELS.join(", ")))
            }
        }
    }

    /// A list in which each value may be a list with commas.
    pub fn items(&self) -> Vec<String> {
        let items = self.values.iter().flat_map(|value| value.split(',')).map(str::trim);
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    pub fn line(&self) -> Result<String, String> {
        let is_line = !self.text().is_empty() && !self.text().contains(char::is_control);
        is_line.then(|| self.text().to_owned()).ok_or_else(|| self.wanted("one line of text"))
    }

    /// The error repeats none, since a header may be a credential.
    pub fn headers(&self) -> Result<BTreeMap<String, Private>, String> {
        let header = |line: &String| {
            let (name, value) = line.split_once(':').map(|(name, value)| (name.trim(), value.trim()))?;
            HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())?;
            Some((name.to_owned(), Private(value.to_owned())))
        };
        let headers: Option<_> = self.list()?.iter().map(header).collect();
        headers.ok_or_else(|| "must read like 'Name: Value', on one line and with no space in the name".into())
    }
}
