//! Finds the entries that start Playwright MCP, and what of one carries over.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

/// The fields that say where and with which variables a server starts.
const SURROUNDINGS: &[&str] = &["env", "env_vars", "envFile", "cwd"];
const SHELL_SYNTAX: &[char] = &['"', '\'', '\\', '$', '%', '`', '&', '|', ';', '<', '>'];

pub struct Entry<'a> {
    pub name: &'a str,
    server: &'a Value,
    /// Its command line, from the word that names Playwright MCP.
    words: Vec<&'a str>,
}

/// Those that are switched off count only if there is no other.
pub fn find(servers: &Value) -> Vec<Entry<'_>> {
    let entries = servers.as_object().into_iter().flatten().filter_map(|(name, server)| {
        let arguments = server["args"].as_array().into_iter().flatten();
        let words = [&server["command"]].into_iter().chain(arguments).filter_map(Value::as_str);
        let words: Vec<&str> = words.skip_while(|word| !word.split_whitespace().any(is_playwright)).collect();
        (!words.is_empty()).then_some(Entry { name, server, words })
    });
    let (off, on): (Vec<_>, Vec<_>) =
        entries.partition(|entry| entry.server["disabled"] == true || entry.server["enabled"] == false);
    if on.is_empty() { off } else { on }
}

impl Entry<'_> {
    pub fn flags(&self) -> Result<Vec<String>> {
        // `sh -c`, `cmd /c` and Cursor's install link put a whole command line in one word.
        let inline: Vec<&str> =
            self.words[0].split_whitespace().skip_while(|word| !is_playwright(word)).skip(1).collect();
        if inline.iter().any(|word| word.contains(SHELL_SYNTAX)) {
            bail!(
                "the flags of {:?} use shell syntax, so they cannot be copied. Drop --from-playwright, and give them after --",
                self.name
            );
        }
        let after = inline.into_iter().chain(self.words[1..].iter().copied());
        // `npx -p @playwright/mcp playwright-mcp` names it twice, and `npm exec` puts `--` first.
        Ok(after.skip_while(|word| is_playwright(word) || *word == "--").map(str::to_owned).collect())
    }

    pub fn surroundings(&self) -> Map<String, Value> {
        SURROUNDINGS.iter().filter_map(|field| Some((field.to_string(), self.server.get(field)?.clone()))).collect()
    }
}

fn is_playwright(word: &str) -> bool {
    let word = word.replace('\\', "/");
    let program = word.rsplit('/').next().unwrap_or_default().trim_end_matches(".cmd");
    word.contains("@playwright/mcp") || ["playwright-mcp", "mcp-server-playwright"].contains(&program)
}
