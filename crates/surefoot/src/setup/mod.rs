//! Adds surefoot to an MCP client's config file, and leaves the rest of that file as it was.

pub mod check;
pub mod clients;
mod json;
mod playwright;
mod saved;
mod toml;

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use self::clients::{Client, Syntax};
pub use self::saved::Saved;

pub const NAME: &str = "surefoot";

/// A config file's text, which can be read as data and changed in place.
trait Document: std::fmt::Display {
    fn data(&self) -> Value;
    /// Sets these fields of the table at `path`, making it if need be, and keeps its others.
    fn set(&mut self, path: &[&str], fields: &Map<String, Value>) -> Result<()>;
}

pub struct Wanted<'a> {
    pub command: String,
    pub flags: Vec<String>,
    pub from_playwright: bool,
    pub workspace: &'a Path,
}

pub struct Edit {
    pub text: String,
    /// Our entry as the file will have it.
    pub entry: Value,
    /// The name of the Playwright MCP entry in the file, if it has one.
    pub playwright: Option<String>,
}

pub fn edit(client: &Client, text: &str, wanted: &Wanted) -> Result<Edit> {
    let mut document = parse(client, text)?;
    let data = document.data();
    let workspace = wanted.workspace.to_string_lossy();
    // `claude mcp add` files a server under the project that it was run in.
    let lists = [vec!["projects", &workspace, client.servers], vec![client.servers]];
    let found = lists.iter().map(|list| (list, playwright::find(at(&data, list)))).find(|(_, found)| !found.is_empty());
    let (their_list, found) = found.unwrap_or((&lists[1], Vec::new()));
    let own_list = lists.iter().find(|list| at(&data, list).get(NAME).is_some());

    let mut fields = Map::new();
    fields.extend(client.needs_type.then(|| ("type".into(), "stdio".into())));
    fields.insert("command".into(), wanted.command.as_str().into());
    let (list, carried) = match (found.as_slice(), wanted.from_playwright) {
        (_, false) => (own_list.unwrap_or(&lists[1]), Vec::new()),
        ([entry], true) => {
            fields.extend(entry.surroundings());
            (their_list, entry.flags()?)
        }
        ([], true) => bail!("no entry here starts @playwright/mcp. Check the file, or drop --from-playwright"),
        ([one, other, ..], true) => bail!(
            "both {:?} and {:?} start Playwright MCP. Drop --from-playwright, and give the flags after --",
            one.name,
            other.name
        ),
    };
    let path = [list.as_slice(), &[NAME]].concat();
    let arguments = [&["mcp".to_owned()], carried.as_slice(), &wanted.flags].concat();
    if arguments.len() > 1 || wanted.from_playwright || at(&data, &path).get("args").is_none() {
        fields.insert("args".into(), json!(arguments));
    }
    let is_current = fields.iter().all(|(name, value)| at(&data, &path).get(name) == Some(value));
    if !is_current {
        document.set(&path, &fields).with_context(|| format!("cannot add {}", path.join(".")))?;
    }
    Ok(Edit {
        text: if is_current { text.to_owned() } else { document.to_string() },
        entry: at(&document.data(), &path).clone(),
        playwright: found.first().map(|entry| entry.name.to_owned()),
    })
}

fn parse(client: &Client, text: &str) -> Result<Box<dyn Document>> {
    Ok(match client.syntax {
        Syntax::Json => Box::new(json::parse(text)?),
        Syntax::Toml => Box::new(toml::parse(text)?),
    })
}

fn at<'a>(data: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(data, |value, key| &value[key])
}
