//! Finds the entry that starts Playwright MCP, and what of it carries over.

use serde_json::{Map, Value};

/// The fields that say where and with which variables a server starts.
const SURROUNDINGS: &[&str] = &["env", "env_vars", "envFile", "cwd"];

pub struct Entry {
    pub name: String,
    pub flags: Vec<String>,
    pub surroundings: Map<String, Value>,
}

pub fn find(servers: &Value) -> Option<Entry> {
    servers.as_object()?.iter().find_map(|(name, server)| {
        let arguments = server["args"].as_array().into_iter().flatten();
        let mut words: Vec<&str> =
            [&server["command"]].into_iter().chain(arguments).filter_map(Value::as_str).collect();
        // Cursor's own install link puts the whole command line in `command`.
        if let [line] = words[..]
            && line.starts_with("npx ")
        {
            words = line.split_whitespace().collect();
        }
        let after = words.iter().position(|word| is_playwright(word))? + 1;
        // `npx -p @playwright/mcp playwright-mcp` names it twice, and `npm exec` puts `--` first.
        let flags = words[after..].iter().skip_while(|word| is_playwright(word) || **word == "--");
        let kept = SURROUNDINGS.iter().filter_map(|field| Some((field.to_string(), server.get(field)?.clone())));
        Some(Entry {
            name: name.clone(),
            flags: flags.map(|flag| flag.to_string()).collect(),
            surroundings: kept.collect(),
        })
    })
}

fn is_playwright(word: &str) -> bool {
    let word = word.replace('\\', "/");
    let program = word.rsplit('/').next().unwrap_or_default().trim_end_matches(".cmd");
    word.contains("@playwright/mcp") || ["playwright-mcp", "mcp-server-playwright"].contains(&program)
}
