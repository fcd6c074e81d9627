//! What an agent may do, and what it is never shown.

use std::path::Path;

use surefoot_core::origin::Pattern;
use surefoot_core::settings::Evaluate;
use surefoot_core::tool::bundles::BUNDLES;

use super::{InProject, Setting, Shape};
use crate::config::secrets;

pub const SETTINGS: &[Setting] = &[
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
            let user = &before.settings.allowed_origins;
            let own = &after.settings.allowed_origins;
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
        help: "A dotenv file of secrets that the agent may type by name. Each goes only to the first origin that gets it",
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
                after.settings.caps.iter().all(|cap| {
                    BUNDLES.iter().all(|bundle| !bundle.needs_caps || bundle.name != cap)
                        || before.settings.caps.contains(cap)
                })
            },
        ),
        apply: |config, given| given.bundles().map(|caps| config.settings.caps = caps),
    },
];

/// Follows links as far as the path exists. What does not exist yet may not climb back out.
fn is_inside(path: &Path, folder: &Path) -> bool {
    let Some(existing) = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()) else { return false };
    let climbs = |rest: &Path| rest.components().any(|part| part == std::path::Component::ParentDir);
    match (existing.canonicalize(), folder.canonicalize()) {
        (Ok(real), Ok(folder)) => real.starts_with(folder) && !path.strip_prefix(existing).is_ok_and(climbs),
        _ => false,
    }
}
