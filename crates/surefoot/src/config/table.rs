//! Every setting, defined once. Its flag, its variable, its key and its row in the reference derive from this table.

mod browser;
pub mod foreign;
mod server;

use std::path::{Path, PathBuf};

use surefoot_core::operation::BUNDLES;
use surefoot_core::operation::bundles::GUARDED;
use surefoot_core::origin::Pattern;
use surefoot_core::settings::Evaluate;
use surefoot_core::suggest;

use super::{Config, secrets};
use crate::home::expand_tilde;

pub struct Setting {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
    pub in_project: InProject,
    /// The error completes "NAME ...".
    pub apply: fn(&mut Config, &Given<'_>) -> Result<(), String>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Switch,
    /// With what help calls the value.
    One(&'static str),
    /// With what help calls a value, and the character between values in a variable.
    Many(&'static str, char),
}

/// A project's file comes with the code, which may be anybody's.
#[derive(Clone, Copy)]
pub enum InProject {
    Allowed,
    /// What is allowed, in words and as a test of the config before and after.
    Only(&'static str, fn(&Config, &Config) -> bool),
    Refused,
}

/// A setting's value from any source, as text.
pub struct Given<'a> {
    pub values: &'a [String],
    /// Where a relative path starts.
    pub base: &'a Path,
}

pub struct Table(&'static [&'static [Setting]]);

pub const SETTINGS: Table = Table(&[GENERAL, browser::SETTINGS, server::SETTINGS]);

const GENERAL: &[Setting] = &[
    Setting {
        name: "headless",
        shape: Shape::Switch,
        help: "Show no browser window. Default: a window where there is a display",
        in_project: InProject::Allowed,
        apply: |config, given| given.switch().map(|on| config.settings.headless = Some(on)),
    },
    Setting {
        name: "headed",
        shape: Shape::Switch,
        help: "Show the browser's window",
        in_project: InProject::Allowed,
        apply: |config, given| given.switch().map(|on| config.settings.headless = Some(!on)),
    },
    Setting {
        name: "executable-path",
        shape: Shape::One("PATH"),
        help: "The browser to start. Default: Chrome, Chromium or Edge in its usual place",
        in_project: InProject::Refused,
        apply: |config, given| given.program().map(|path| config.settings.executable_path = Some(path)),
    },
    Setting {
        name: "browser-arg",
        shape: Shape::Many("SWITCH", ' '),
        help: "One more switch for the browser; may be repeated",
        in_project: InProject::Refused,
        apply: |config, given| given.list().map(|switches| config.settings.browser_args = switches),
    },
    Setting {
        name: "no-sandbox",
        shape: Shape::Switch,
        help: "Start the browser without its sandbox",
        in_project: InProject::Only("false", |_, after| !after.settings.no_sandbox),
        apply: |config, given| given.switch().map(|on| config.settings.no_sandbox = on),
    },
    Setting {
        name: "viewport-size",
        shape: Shape::One("WIDTHxHEIGHT"),
        help: "The page's size in pixels, such as 1280x720",
        in_project: InProject::Allowed,
        apply: |config, given| given.size().map(|size| config.settings.viewport_size = Some(size)),
    },
    Setting {
        name: "project",
        shape: Shape::One("NAME"),
        help: "Name the project, in place of its folder",
        in_project: InProject::Refused,
        apply: |config, given| given.name().map(|name| config.settings.project = Some(name)),
    },
    Setting {
        name: "profile",
        shape: Shape::One("NAME"),
        help: "Use this set of logins, shared between projects. Default: the project's own",
        in_project: InProject::Refused,
        apply: |config, given| {
            config.settings.isolated = false;
            given.name().map(|name| config.settings.profile = Some(name))
        },
    },
    Setting {
        name: "isolated",
        shape: Shape::Switch,
        help: "Use a profile that is thrown away with the client",
        in_project: InProject::Only("true, or as the user has it", |before, after| {
            after.settings.isolated || !before.settings.isolated
        }),
        apply: |config, given| {
            config.settings.isolated = given.switch()?;
            config.settings.profile.take_if(|_| config.settings.isolated);
            Ok(())
        },
    },
    Setting {
        name: "timeout-action",
        shape: Shape::One("MS"),
        help: "How long to wait for a control to become usable, and for what an action started. Default: 5000",
        in_project: InProject::Allowed,
        apply: |config, given| given.timeout().map(|ms| config.settings.timeout_action = ms),
    },
    Setting {
        name: "timeout-navigation",
        shape: Shape::One("MS"),
        help: "How long to wait for a page, and for the answer to a write. Default: 20000",
        in_project: InProject::Allowed,
        apply: |config, given| given.timeout().map(|ms| config.settings.timeout_navigation = ms),
    },
    Setting {
        name: "evaluate",
        shape: Shape::One("off|read|full"),
        help: "What browser_evaluate may do; with full it may act, as a submit. Default: read",
        in_project: InProject::Only("what the user has, or less", |before, after| {
            after.settings.evaluate as u8 <= before.settings.evaluate as u8
        }),
        apply: |config, given| {
            config.settings.evaluate = match given.text().to_lowercase().as_str() {
                "off" => Evaluate::Off,
                "read" => Evaluate::Read,
                "full" => Evaluate::Full,
                _ => return Err(given.wanted("off, read or full")),
            };
            Ok(())
        },
    },
    Setting {
        name: "allow-unrestricted-file-access",
        shape: Shape::Switch,
        help: "Allow file: pages, and files outside the project's folder",
        in_project: InProject::Only("false", |_, after| !after.settings.allow_unrestricted_file_access),
        apply: |config, given| given.switch().map(|on| config.settings.allow_unrestricted_file_access = on),
    },
    Setting {
        name: "allowed-origins",
        shape: Shape::Many("ORIGINS", ';'),
        help: "The only origins that pages may reach, such as 'https://example.com;http://localhost:*'",
        in_project: InProject::Only("a part of the user's list", |before, after| {
            let (user, own) = (&before.settings.allowed_origins, &after.settings.allowed_origins);
            user.is_empty() || (!own.is_empty() && own.iter().all(|own| user.iter().any(|user| user.covers(own))))
        }),
        apply: |config, given| {
            // An unset shell variable must not lift a limit.
            match Pattern::parse_all(given.values)? {
                list if !list.is_empty() => config.settings.allowed_origins = list,
                _ if given.values.is_empty() => {}
                _ => return Err("is empty. To allow every origin, write *".into()),
            }
            Ok(())
        },
    },
    Setting {
        name: "blocked-origins",
        shape: Shape::Many("ORIGINS", ';'),
        help: "Origins that pages may not reach, even if allowed. The lists of all sources add up",
        in_project: InProject::Allowed,
        apply: |config, given| {
            Pattern::parse_all(given.values).map(|list| config.settings.blocked_origins.extend(list))
        },
    },
    Setting {
        name: "approve",
        shape: Shape::Many("[ORIGIN=]LEVEL", ';'),
        help: "What a person has to approve: writes, consequential or off. Default: off",
        in_project: InProject::Only("stricter than the user's", |before, after| {
            after.settings.approve.only_tightens(&before.settings.approve)
        }),
        apply: |config, given| {
            given.values.iter().flat_map(|list| list.split(';')).try_for_each(|each| config.settings.approve.add(each))
        },
    },
    Setting {
        name: "secrets",
        shape: Shape::One("FILE"),
        help: "A dotenv file of secrets that the agent may type by name, on any site. `surefoot secret` binds them to one",
        in_project: InProject::Refused,
        apply: |config, given| secrets::use_file(&mut config.settings, given.path()?),
    },
    Setting {
        name: "secret-store",
        shape: Shape::One("auto|keychain|file"),
        help: "Where `surefoot secret` keeps new values. Default: auto, the keychain if there is one",
        in_project: InProject::Refused,
        apply: |config, given| {
            let store = serde_json::from_value(given.text().to_lowercase().into());
            store.map(|store| config.settings.secret_store = store).map_err(|_| given.wanted("auto, keychain or file"))
        },
    },
    Setting {
        name: "redact-url-params",
        shape: Shape::Many("NAMES", ','),
        help: "Hide the values of these parameters in addresses, such as token,code. The lists of all sources add up",
        in_project: InProject::Allowed,
        apply: |config, given| {
            let names = given.values.iter().flat_map(|value| value.split(',')).map(str::trim);
            config.settings.redact_url_params.extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
            Ok(())
        },
    },
    Setting {
        name: "output-dir",
        shape: Shape::One("PATH"),
        help: "Where downloads and screenshots go. Default: .surefoot/output in the project",
        in_project: InProject::Only("a folder inside the project", |_, after| {
            after.settings.output_dir.as_ref().is_some_and(|folder| is_inside(folder, &after.settings.workspace))
        }),
        apply: |config, given| given.path().map(|path| config.settings.output_dir = Some(path)),
    },
    Setting {
        name: "caps",
        shape: Shape::Many("BUNDLE", ','),
        help: "List the tools of these bundles too, such as move. It also switches on vision, storage and network",
        in_project: InProject::Only(
            "bundles other than vision, storage and network, or as the user has it",
            |before, after| {
                after
                    .settings
                    .caps
                    .iter()
                    .all(|cap| !GUARDED.contains(&cap.as_str()) || before.settings.caps.contains(cap))
            },
        ),
        apply: |config, given| given.bundles().map(|caps| config.settings.caps = caps),
    },
    Setting {
        name: "tools",
        shape: Shape::One("default|playwright"),
        help: "With playwright, list every default tool of Playwright MCP that surefoot has",
        in_project: InProject::Allowed,
        apply: |config, given| given.choice("default or playwright").map(|list| config.settings.tools = list),
    },
    Setting {
        name: "no-webmcp",
        shape: Shape::Switch,
        help: "Neither name nor call the tools that pages offer",
        in_project: InProject::Only("true, or as the user has it", |before, after| {
            after.settings.no_webmcp || !before.settings.no_webmcp
        }),
        apply: |config, given| given.switch().map(|on| config.settings.no_webmcp = on),
    },
    Setting {
        name: "list-page-tools",
        shape: Shape::Switch,
        help: "Also list the current page's tools to the MCP client, as webmcp_NAME",
        in_project: InProject::Only("false, or as the user has it", |before, after| {
            !after.settings.list_page_tools || before.settings.list_page_tools
        }),
        apply: |config, given| given.switch().map(|on| config.settings.list_page_tools = on),
    },
    Setting {
        name: "test-id-attribute",
        shape: Shape::One("NAME"),
        help: "The attribute that getByTestId reads, or several with commas. Default: data-testid",
        in_project: InProject::Allowed,
        apply: |config, given| {
            let is_name =
                |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c));
            if !given.text().split(',').map(str::trim).all(is_name) {
                return Err(given.wanted("an attribute's name, such as data-test"));
            }
            config.settings.test_id_attribute = Some(given.text().to_owned());
            Ok(())
        },
    },
    Setting {
        name: "console-level",
        shape: Shape::One("error|warning|info|debug"),
        help: "Follow each tab's console from the start, and say when it has news of this level or a graver one",
        in_project: InProject::Allowed,
        apply: |config, given| {
            given.choice("error, warning, info or debug").map(|level| config.settings.console_level = Some(level))
        },
    },
    Setting {
        name: "snapshot-mode",
        shape: Shape::One("full|none"),
        help: "With none, an action's reply shows neither the page nor what changed. Default: full",
        in_project: InProject::Allowed,
        apply: |config, given| given.choice("full or none").map(|mode| config.settings.snapshot_mode = mode),
    },
    Setting {
        name: "snapshot-boxes",
        shape: Shape::Switch,
        help: "browser_snapshot gives each ref its box in the viewport",
        in_project: InProject::Allowed,
        apply: |config, given| given.switch().map(|on| config.settings.snapshot_boxes = on),
    },
    Setting {
        name: "image-responses",
        shape: Shape::One("allow|omit|only"),
        help: "Whether a screenshot's reply has text and picture, only the text, or only the picture. Default: allow",
        in_project: InProject::Allowed,
        apply: |config, given| given.choice("allow, omit or only").map(|way| config.settings.image_responses = way),
    },
    Setting {
        name: "reads",
        shape: Shape::Many("REQUEST", ','),
        help: "A request that changes nothing despite its method, such as 'POST /api/search*'; may be repeated",
        in_project: InProject::Refused,
        apply: |config, given| given.list().map(|reads| config.settings.reads = reads),
    },
    Setting {
        name: "python",
        shape: Shape::One("PATH"),
        help: "The interpreter of Python programs. Default: python3 on PATH",
        in_project: InProject::Refused,
        apply: |config, given| given.program().map(|path| config.settings.python = Some(path)),
    },
    Setting {
        name: "python-timeout",
        shape: Shape::One("MS"),
        help: "How long a Python program may take between two steps. Default: 60000",
        in_project: InProject::Allowed,
        apply: |config, given| given.timeout().map(|ms| config.settings.python_timeout = ms),
    },
    Setting {
        name: "idle-timeout",
        shape: Shape::One("MS"),
        help: "How long the host stays with nothing to do; 0 is for ever. Default: 3600000",
        in_project: InProject::Refused,
        apply: |config, given| given.milliseconds().map(|ms| config.idle_timeout = Some(ms)),
    },
    Setting {
        name: "client",
        shape: Shape::One("NAME"),
        help: "Which command-line client this is; each has its own current tab. Default: cli",
        in_project: InProject::Refused,
        apply: |config, given| given.name().map(|name| config.client = name),
    },
    Setting {
        name: "token",
        shape: Shape::One("TOKEN"),
        help: "The bearer token for --port. Default: a random one, kept in the home",
        in_project: InProject::Refused,
        apply: |config, given| {
            let token = given.text();
            if token.len() < 16 || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err("must be at least 16 ASCII characters, with no spaces".into());
            }
            config.token = Some(token.to_owned());
            Ok(())
        },
    },
];

/// Switches and settings that one source may not both turn on.
pub const OPPOSITES: &[(&str, &str)] = &[
    ("headless", "headed"),
    ("isolated", "profile"),
    ("isolated", "user-data-dir"),
    ("profile", "user-data-dir"),
    ("cdp-endpoint", "isolated"),
    ("cdp-endpoint", "profile"),
    ("cdp-endpoint", "user-data-dir"),
    ("device", "mobile"),
    ("sandbox", "no-sandbox"),
];

impl Table {
    pub fn iter(&self) -> impl Iterator<Item = &'static Setting> + use<> {
        self.0.iter().copied().flatten()
    }

    /// Also the flags that are only Playwright MCP's.
    pub fn with_foreign(&self) -> impl Iterator<Item = &'static Setting> + use<> {
        self.iter().chain(foreign::FLAGS)
    }
}

impl Setting {
    pub fn variable(&self) -> String {
        format!("SUREFOOT_{}", self.name.to_uppercase().replace('-', "_"))
    }

    /// The values in a variable.
    pub fn split(&self, value: String) -> Vec<String> {
        match self.shape {
            Shape::Many(_, separator) => value.split(separator).map(str::to_owned).collect(),
            Shape::Switch | Shape::One(_) => vec![value],
        }
    }
}

impl Given<'_> {
    pub fn text(&self) -> &str {
        self.values.last().map_or("", |value| value.trim())
    }

    pub fn wanted(&self, what: &str) -> String {
        format!("must be {what}, not {:?}", self.text())
    }

    pub fn switch(&self) -> Result<bool, String> {
        match self.text().to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err(self.wanted("true or false")),
        }
    }

    /// One of an enum's values, as it is serialized.
    fn choice<T: serde::de::DeserializeOwned>(&self, what: &str) -> Result<T, String> {
        serde_json::from_value(self.text().to_lowercase().into()).map_err(|_| self.wanted(what))
    }

    fn milliseconds(&self) -> Result<u64, String> {
        self.text().parse().map_err(|_| self.wanted("a whole number of milliseconds"))
    }

    /// An hour is far beyond what a call may take, and keeps the arithmetic on deadlines from overflowing.
    fn timeout(&self) -> Result<u64, String> {
        let milliseconds = self.milliseconds()?;
        if (1..=3_600_000).contains(&milliseconds) { Ok(milliseconds) } else { Err(self.wanted("from 1 to 3600000")) }
    }

    pub fn size(&self) -> Result<(u32, u32), String> {
        let side = |text: &str| text.trim().parse().ok().filter(|pixels| (1..=10_000).contains(pixels));
        let sides = self.text().split_once(['x', 'X', '×', ',']);
        let size = sides.and_then(|(width, height)| side(width).zip(side(height)));
        size.ok_or_else(|| self.wanted("a size such as 1280x720, at most 10000 a side"))
    }

    /// Names become folders in the home.
    fn name(&self) -> Result<String, String> {
        let name = self.text();
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !name.starts_with('.');
        if is_plain && (1..=64).contains(&name.chars().count()) {
            return Ok(name.to_owned());
        }
        Err(self.wanted("1 to 64 letters, digits, '-', '_' or '.', with no '.' first"))
    }

    pub fn path(&self) -> Result<PathBuf, String> {
        if self.text().is_empty() || self.text().contains(char::is_control) {
            return Err(self.wanted("a path") + ". In a file, put a path with backslashes in single quotes");
        }
        Ok(self.base.join(expand_tilde(Path::new(self.text()))))
    }

    /// A bare name is looked for on `PATH`, as a shell would.
    fn program(&self) -> Result<PathBuf, String> {
        let path = self.path()?;
        let search = std::env::var_os("PATH").filter(|_| !self.text().contains(std::path::is_separator));
        let mut candidates = search.iter().flat_map(std::env::split_paths).map(|folder| folder.join(self.text()));
        Ok(candidates.find(|file| file.is_absolute() && file.is_file()).unwrap_or(path))
    }

    fn list(&self) -> Result<Vec<String>, String> {
        Ok(self.values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect())
    }

    fn bundles(&self) -> Result<Vec<String>, String> {
        let known: Vec<&str> = BUNDLES.iter().map(|bundle| bundle.name).collect();
        let names = self.values.iter().flat_map(|value| value.split(',')).map(str::trim);
        let check = |name: &str| {
            if known.contains(&name) {
                return Ok(name.to_owned());
            }
            if matches!(name, "devtools" | "tracing") {
                return Err(format!(
                    "has no bundle {name}: surefoot records no traces or video. Leave it out; receipts (`surefoot runs`) \
                     and the logs bundle say what happened"
                ));
            }
            let hint = suggest::hint(name, known.iter().copied());
            Err(format!("has no bundle {name:?}.{hint} The bundles are: {}", known.join(", ")))
        };
        // Playwright MCP's names for the tools that are always there.
        let is_core = |name: &str| name.starts_with("core") || name == "tabs";
        names.filter(|name| !name.is_empty() && !is_core(name)).map(check).collect()
    }
}

/// Follows links as far as the path exists. What does not exist yet may not climb back out.
fn is_inside(path: &Path, folder: &Path) -> bool {
    let Some(existing) = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()) else { return false };
    let climbs = |rest: &Path| rest.components().any(|part| part == std::path::Component::ParentDir);
    match (existing.canonicalize(), folder.canonicalize()) {
        (Ok(real), Ok(folder)) => real.starts_with(folder) && !path.strip_prefix(existing).is_ok_and(climbs),
        _ => false,
    }
}
