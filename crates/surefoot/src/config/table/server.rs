//! The settings of the MCP server and of the files that it writes. All have Playwright MCP's names.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{InProject, Setting, Shape};

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "config",
        shape: Shape::One("FILE"),
        help: "Take settings from a Playwright MCP config file, in JSON or INI",
        in_project: InProject::Refused,
        // It is read before the other settings of its source, so that they beat it.
        apply: |_, given| given.path().map(drop),
    },
    Setting {
        name: "output-max-size",
        shape: Shape::One("BYTES"),
        help: "Remove the oldest files in the output folder once it holds more than this; 0 is no limit",
        in_project: InProject::Refused,
        apply: |config, given| {
            let bytes: u64 = given.text().parse().map_err(|_| given.wanted("a whole number of bytes"))?;
            config.settings.output_max_size = Some(bytes).filter(|bytes| *bytes > 0);
            Ok(())
        },
    },
    Setting {
        name: "file-paths",
        shape: Shape::One("relative|absolute"),
        help: "How replies name files in the project. Default: relative",
        in_project: InProject::Allowed,
        apply: |config, given| {
            given.one_of(&["relative", "absolute"]).map(|way| config.settings.absolute_paths = way == "absolute")
        },
    },
    Setting {
        name: "save-session",
        shape: Shape::Switch,
        help: "Append every reply to session-TIME/session.md in the output folder",
        in_project: InProject::Only("false", |_, after| !after.settings.save_session),
        apply: |config, given| given.switch().map(|on| config.settings.save_session = on),
    },
    Setting {
        name: "save-video",
        shape: Shape::One("WxH"),
        help: "Save a video of each tab that is acted in to the output folder, scaled to fit a size such as 800x600",
        in_project: InProject::Refused,
        apply: |config, given| given.size().map(|size| config.settings.save_video = Some(size)),
    },
    Setting {
        name: "ignore-roots",
        shape: Shape::Switch,
        help: "Look for the project from the working folder, even if the MCP client names a root",
        in_project: InProject::Refused,
        apply: |config, given| given.switch().map(|on| config.server.ignores_roots = on),
    },
    Setting {
        name: "host",
        shape: Shape::One("ADDRESS"),
        help: "The loopback address for --port: 127.0.0.1, localhost or ::1. Default: 127.0.0.1",
        in_project: InProject::Refused,
        apply: |config, given| {
            let address = match given.text().trim_matches(['[', ']']) {
                "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
                text => {
                    text.parse::<IpAddr>().ok().filter(|own| *own == Ipv4Addr::LOCALHOST || *own == Ipv6Addr::LOCALHOST)
                }
            };
            let advice = ". The server has no TLS, so reach it from elsewhere through an SSH tunnel";
            config.server.address = Some(address.ok_or_else(|| given.wanted("a loopback address") + advice)?);
            Ok(())
        },
    },
    Setting {
        name: "allowed-hosts",
        shape: Shape::Many("HOST", ','),
        help: "More names by which --port may be reached, as through a proxy; * is any",
        in_project: InProject::Refused,
        apply: |config, given| {
            config.server.allowed_hosts = given.items();
            Ok(())
        },
    },
    Setting {
        name: "shared-browser-context",
        shape: Shape::Switch,
        help: "All sessions on --port are one client, with one current tab and one --isolated profile",
        in_project: InProject::Refused,
        apply: |config, given| given.switch().map(|on| config.server.is_one_client = on),
    },
];

impl super::Given<'_> {
    pub fn one_of(&self, words: &[&'static str]) -> Result<&'static str, String> {
        let word = words.iter().find(|word| word.eq_ignore_ascii_case(self.text()));
        word.copied().ok_or_else(|| self.wanted(&words.join(" or ")))
    }
}
