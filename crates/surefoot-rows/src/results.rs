//! The results file: a line for each row. Results come from pages, so no cell may become a formula.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

/// What became of one row. These names are public.
#[derive(Debug, Serialize)]
pub struct Line<'a> {
    pub row: u64,
    pub status: &'a str,
    pub run: Option<&'a str>,
    pub code: Option<&'a str>,
    pub message: Option<&'a str>,
    pub key: &'a str,
    pub input: &'a Map<String, Value>,
    pub result: &'a Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Separated(char),
    JsonLines,
}

pub struct Results {
    file: File,
    format: Format,
    inputs: Vec<String>,
    /// If this is empty, the whole result goes into one cell.
    results: Vec<String>,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" => Some(Self::Separated(',')),
            "tsv" => Some(Self::Separated('\t')),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            _ => None,
        }
    }
}

impl Results {
    /// `inputs` and `results` name the fields that get a column each.
    pub fn create(path: &Path, format: Format, inputs: Vec<String>, results: Vec<String>) -> io::Result<Self> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        let mut created = Self { file: File::create(path)?, format, inputs, results };
        if let Format::Separated(separator) = format {
            let mut names: Vec<String> = ["row", "status", "run", "code", "message"].map(String::from).into();
            names.extend(created.inputs.iter().map(|name| format!("input.{name}")));
            names.extend(created.results.iter().map(|name| format!("result.{name}")));
            if created.results.is_empty() {
                names.push("result".into());
            }
            // Without the mark, Excel takes UTF-8 for a legacy encoding.
            write!(created.file, "\u{feff}{}", separated(names.into_iter().map(Value::from), separator))?;
        }
        Ok(created)
    }

    /// Writes unbuffered, so that the file is complete up to wherever the command ends.
    pub fn write(&mut self, line: &Line<'_>) -> io::Result<()> {
        let text = match self.format {
            Format::JsonLines => serde_json::to_string(line)? + "\n",
            Format::Separated(separator) => {
                let own = [line.row.into(), line.status.into(), line.run.into(), line.code.into(), line.message.into()];
                let inputs = self.inputs.iter().map(|name| line.input.get(name).cloned().unwrap_or_default());
                let results = self.results.iter().map(|name| line.result[name].clone());
                let whole = self.results.is_empty().then(|| line.result.clone());
                separated(own.into_iter().chain(inputs).chain(results).chain(whole), separator)
            }
        };
        self.file.write_all(text.as_bytes())
    }
}

/// One line of CSV or TSV, with its line break.
pub fn separated(values: impl Iterator<Item = Value>, separator: char) -> String {
    let cell = |value: Value| {
        let text = match value {
            Value::Null => return String::new(),
            Value::Number(number) => return number.to_string(),
            Value::String(text) => escape_formulas(&text, separator),
            other => escape_formulas(&other.to_string(), separator),
        };
        if text.contains([separator, ';', '"', '\r', '\n']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    values.map(cell).collect::<Vec<_>>().join(&separator.to_string()) + "\r\n"
}

/// Puts `'` before what would start a formula. A spreadsheet that expects another separator ignores the quotes and
/// starts cells in the middle of this one, so those places count too.
fn escape_formulas(text: &str, separator: char) -> String {
    let cuts = if separator == ',' { ";\t\r\n" } else { ",;\t\r\n" };
    let mut safe = String::new();
    let mut is_at_start = true;
    for c in text.chars().filter(|c| !c.is_control() || c.is_whitespace()) {
        if is_at_start && "=+-@＝＋－＠".contains(c) {
            safe.push('\'');
        }
        safe.push(c);
        is_at_start = cuts.contains(c) || (is_at_start && (c.is_whitespace() || c == '"'));
    }
    safe
}
