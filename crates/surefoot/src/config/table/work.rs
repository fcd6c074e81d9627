//! What a client is offered and told, and how its programs and its host run.

use super::{InProject, Setting, Shape};

pub const SETTINGS: &[Setting] = &[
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
        help: "A request that changes nothing despite its method, such as 'POST /api/report*' or 'POST /rpc report.*'; may be repeated",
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
