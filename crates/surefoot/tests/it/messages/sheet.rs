//! Collects inputs with their messages, and compares them with one snapshot file.

use regex::Regex;
use serde_json::Value;

use crate::support::{Agent, Answer, Ran, Site, World};

/// What differs between runs or machines, and what stands for it.
const PLACEHOLDERS: &[(&str, &str)] = &[
    (r"(127\.0\.0\.1|localhost):\d{4,5}\b", "${1}:PORT"),
    (r"\b(?:f\d+)?e\d+\b", "e#"),
    (r"\b([aqrt])\d+\b", "${1}#"),
    (r"\b\d+ (?:s|min) ago", "# s ago"),
    (r"\b\d+\.\d s\b", "#.# s"),
    (r"os error \d+", "os error #"),
    (r"\b[0-9a-f]{12,}\b", "HASH"),
    (r"\b\d+@[\w.-]+ has", "WORKER has"),
];

/// In a table, `{root}` is the folder above the project and the home, and `{site}` and `{other}` are a site's origins.
/// A line that starts with `~` prepares the next ones: it has to succeed, and is not kept.
pub struct Sheet<'a> {
    name: &'static str,
    world: &'a World,
    site: Option<&'a Site>,
    entries: Vec<String>,
}

impl<'a> Sheet<'a> {
    pub fn new(name: &'static str, world: &'a World) -> Self {
        Self { name, world, site: None, entries: Vec::new() }
    }

    pub fn at(self, site: &'a Site) -> Self {
        Self { site: Some(site), ..self }
    }

    /// Each line is a tool's name and its arguments.
    pub async fn calls(&mut self, agent: &Agent, table: &str) {
        for (line, is_kept) in rows(table) {
            let line = self.fill(line);
            let (tool, arguments) = line.split_once(' ').unwrap();
            let arguments = serde_json::from_str(arguments).unwrap_or_else(|error| panic!("{line}: {error}"));
            let answer = agent.call(tool, arguments).await;
            if is_kept {
                self.answer(&line, &answer);
            } else {
                answer.succeeds();
            }
        }
    }

    /// Each line is what follows `surefoot` in a shell.
    pub async fn commands(&mut self, table: &str) {
        for (line, is_kept) in rows(table) {
            let line = self.fill(line);
            let ran = self.run(&line).await;
            if is_kept {
                self.ran(&line, &ran);
            } else {
                ran.exits(0);
            }
        }
    }

    /// Runs one command with each of the texts in the file at `path`, which is removed afterwards.
    pub async fn files(&mut self, path: &str, command: &str, texts: &[&str]) {
        for text in texts {
            let text = self.fill(text);
            let file = self.world.write(path, &text);
            let ran = self.run(command).await;
            let shown: String = text.lines().map(|line| format!("\n  | {}", line.replace('\0', "\\0"))).collect();
            self.ran(&format!("{command}, where {path} has:{shown}"), &ran);
            std::fs::remove_file(file).unwrap();
        }
    }

    pub fn answer(&mut self, call: &str, answer: &Answer) {
        let code = if answer.code().is_empty() { answer.outcome() } else { answer.code() };
        self.add(&format!("> {call}"), &format!("[{code}]"), &first_section(&answer.text));
    }

    /// For a command that was given `--json`, whose `text` is what it prints without that.
    pub fn ran(&mut self, command: &str, ran: &Ran) {
        let json: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        let code = json["code"].as_str().or(json["outcome"].as_str()).unwrap_or("no code");
        let text = first_section(json["text"].as_str().unwrap_or(&ran.stdout));
        let ending = format!("[{code}] exit {}", ran.code.unwrap());
        // Which of these notes come depends on how this machine starts its browser.
        let notes = ran.stderr.lines().filter(|line| !line.ends_with("no browser is started."));
        let message = notes.chain([text.as_str()]).collect::<Vec<_>>().join("\n");
        self.add(&format!("$ surefoot {command}"), &ending, &message);
    }

    pub fn add(&mut self, input: &str, ending: &str, message: &str) {
        let entry = format!("{input}\n{ending}\n{}", message.trim_end());
        self.entries.push(entry.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"));
    }

    pub fn compare(self) {
        let text = self.entries.join("\n\n").replace(self.root(), "ROOT");
        let text = PLACEHOLDERS.iter().fold(text, |text, (pattern, placeholder)| {
            Regex::new(pattern).unwrap().replace_all(&text, *placeholder).into_owned()
        });
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(self.name, text);
        });
    }

    async fn run(&self, line: &str) -> Ran {
        let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is not closed: {line}"));
        let words: Vec<&str> = std::iter::once("--json").chain(words.iter().map(String::as_str)).collect();
        self.world.cli(&words).await
    }

    fn root(&self) -> &str {
        self.world.workspace.parent().unwrap().to_str().unwrap()
    }

    fn fill(&self, text: &str) -> String {
        let text = text.replace("{root}", self.root());
        let Some(site) = self.site else { return text };
        text.replace("{site}", &site.url("")).replace("{other}", &site.other_url(""))
    }
}

/// Each line, with whether it is kept.
fn rows(table: &str) -> impl Iterator<Item = (&str, bool)> {
    let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.strip_prefix("~ ").map_or((line, true), |rest| (rest, false)))
}

/// The verdict and the lines under it, without the page that follows.
fn first_section(text: &str) -> String {
    let is_heading = |line: &&str| line.starts_with("### ");
    text.lines().skip_while(is_heading).take_while(|line| !is_heading(line)).collect::<Vec<_>>().join("\n")
}
