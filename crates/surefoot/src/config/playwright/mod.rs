//! Settings as Playwright MCP takes them: its config file, and its `PLAYWRIGHT_MCP_*` variables.

mod keys;
mod leaves;
pub mod variables;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use surefoot_core::suggest;

use self::keys::{Form, KEYS, Key, Use};
use self::leaves::{Leaf, Value};
use super::table::{Given, SETTINGS, Shape, foreign};
use super::{Config, Entry, file};

const MAX_BYTES: u64 = 1 << 20;

/// Its relative paths start at its own folder.
pub fn apply_file(config: &mut Config, path: &Path) -> Result<()> {
    let text = file::load(path, MAX_BYTES).and_then(|text| text.context("there is no such file"));
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    let place = |line: usize| format!("{}, line {line}", path.display());
    let leaves = leaves::read(&text).map_err(|(line, cause)| anyhow!("{}: {cause}.", place(line)))?;
    let base = path.parent().unwrap_or(path);

    let mut grouped: Vec<(&Key, Vec<&Leaf>)> = Vec::new();
    for leaf in leaves.iter().filter(|leaf| !is_empty_section(leaf)) {
        let Some(key) = KEYS.iter().find(|key| is_within(&leaf.path, key.path)) else {
            bail!("{}: {}", place(leaf.line), explain_unknown(&leaf.path));
        };
        match grouped.iter_mut().find(|(other, _)| other.path == key.path) {
            Some((_, earlier)) => earlier.push(leaf),
            None => grouped.push((key, vec![leaf])),
        }
    }
    // In the table's order, since some keys refine an earlier one.
    grouped.sort_by_key(|(key, _)| KEYS.iter().position(|other| other.path == key.path));

    let mut entries = Vec::new();
    let mut own = Vec::new();
    for (key, leaves) in grouped {
        let origin = format!("{}: {}", place(leaves[0].line), key.path);
        let Some(values) = values_of(key, &leaves).map_err(|problem| anyhow!("{origin} {problem}."))? else { continue };
        match key.usage {
            Use::Setting(name) => {
                let setting = SETTINGS.with_foreign().find(|setting| setting.name == name);
                let setting = setting.with_context(|| format!("{origin} is not supported."))?;
                if values.len() > 1 && !matches!(setting.shape, Shape::Many(..)) {
                    bail!("{origin} must be a single value.");
                }
                entries.push(Entry { setting, values, origin });
            }
            Use::Own(apply) => own.push((apply, values, origin)),
            Use::Moot(why) => config.notes.push(format!("{origin} has no effect: {why}.")),
            Use::Refused(why) => {
                foreign::refuse(&Given { values: &values, base }, why).map_err(|why| anyhow!("{origin} {why}."))?;
            }
        }
    }
    config.apply(&entries, base, None)?;
    for (apply, values, origin) in own {
        apply(config, &Given { values: &values, base }).map_err(|problem| super::complaint(&origin, &problem))?;
    }
    config.files.push(path.to_owned());
    Ok(())
}

fn is_within(path: &str, key: &str) -> bool {
    path.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_section(path: &str) -> bool {
    KEYS.iter().any(|key| key.path != path && is_within(key.path, path))
}

fn is_empty_section(leaf: &Leaf) -> bool {
    matches!(leaf.value, Value::Null | Value::EmptyObject) && is_section(&leaf.path)
}

fn explain_unknown(path: &str) -> String {
    if is_section(path) {
        return format!("{path} must hold keys, not a value.");
    }
    if path.starts_with("mcpServers") || path.starts_with("servers") {
        return "this is a client's config. --config takes Playwright MCP's own; see `surefoot setup`.".into();
    }
    // The last word tells keys apart, and finds one that is in the wrong section.
    let last = |path: &'static str| path.rsplit('.').next().unwrap_or(path);
    let word = path.rsplit('.').find_map(|word| suggest::closest(word, KEYS.iter().map(|key| last(key.path))));
    let likely = KEYS.iter().map(|key| key.path).filter(|key| Some(last(key)) == word);
    let likely = suggest::closest(path, likely.clone()).or_else(|| likely.clone().next());
    let hint = likely.map(|key| format!(" Did you mean {key}?")).unwrap_or_default();
    format!("there is no key {path:?}.{hint}")
}

/// A key's value as a flag would give it, or `None` if it is `null`. The error completes "KEY ...".
fn values_of(key: &Key, leaves: &[&Leaf]) -> Result<Option<Vec<String>>, String> {
    let member = |leaf: &Leaf| leaf.path.get(key.path.len() + 1..).map(str::to_owned);
    if let Some(again) = leaves
        .iter()
        .enumerate()
        .find_map(|(index, leaf)| leaves[..index].iter().any(|earlier| earlier.path == leaf.path).then_some(leaf))
    {
        return Err(format!("is given again on line {}. Keep one of them", again.line));
    }
    let whole = match leaves {
        [leaf] if member(leaf).is_none() => Some(&leaf.value),
        _ => None,
    };
    let pairs = || -> Option<Vec<String>> {
        let pair = |leaf: &&Leaf| match &leaf.value {
            Value::Text(text) => Some(format!("{}:{text}", member(leaf)?)),
            _ => None,
        };
        leaves.iter().map(pair).collect()
    };
    let values = match (key.form, whole) {
        (_, Some(Value::Null)) => return Ok(None),
        (Form::Any, Some(Value::List(items))) => items.clone(),
        (Form::Any, Some(Value::Text(text))) => vec![text.clone()],
        (Form::Any, _) => vec!["true".into()],
        (_, Some(Value::EmptyObject)) => return Ok(None),
        (Form::Plain | Form::Size, Some(Value::Text(text))) => vec![text.clone()],
        (Form::List, Some(Value::Text(text))) => split_list(text),
        (Form::Plain | Form::List, Some(Value::List(items))) => items.clone(),
        (Form::Opposite, Some(Value::Text(text))) => {
            vec![(!Given { values: std::slice::from_ref(text), base: Path::new("") }.switch()?).to_string()]
        }
        (Form::Pairs, None) => pairs().ok_or("must hold names with single values")?,
        (Form::Size, None) => {
            let pairs = pairs().filter(|pairs| pairs.len() == 2).unwrap_or_default();
            let side = |name: &str| pairs.iter().find_map(|pair| pair.strip_prefix(name));
            let (width, height) = side("width:").zip(side("height:")).ok_or("must hold width and height")?;
            vec![format!("{width}x{height}")]
        }
        (Form::Pairs, _) => return Err("must hold names with single values".into()),
        _ => return Err("must be a value or a list of values, not an object".into()),
    };
    Ok(Some(values))
}

/// INI has commas between a list's items. A switch for the browser may hold some itself.
fn split_list(text: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for part in text.split(',').map(str::trim) {
        match items.last_mut() {
            Some(switch) if switch.starts_with("--") && !part.starts_with("--") => *switch += &format!(",{part}"),
            _ => items.push(part.to_owned()),
        }
    }
    items
}
