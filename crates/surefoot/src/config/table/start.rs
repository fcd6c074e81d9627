//! Which browser is started, with which logins, and how long it is waited for.

use super::{InProject, Setting, Shape};

pub const SETTINGS: &[Setting] = &[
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
];
