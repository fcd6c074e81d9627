//! Reads a secrets file as Node's dotenv does, since Playwright MCP's users have them in that dialect: nothing is
//! substituted for `$`, and a backslash is itself. What dotenv would skip or cut short in silence is an error here.

use super::{MAX_SECRETS, MAX_VALUE_BYTES, NAME_RULE, Secret, is_name};
use crate::text;

pub const MAX_BYTES: u64 = 1 << 20;

/// The error gives the line and the cause, and repeats nothing that the file holds.
pub fn parse(bytes: &[u8]) -> Result<Vec<Secret>, String> {
    let whole = text::decode(bytes).map_err(|error| error.to_string())?;
    let mut secrets = Vec::<Secret>::new();
    let mut rest = whole.as_str();
    loop {
        rest = rest.trim_start();
        let line = rest.lines().next().unwrap_or_default();
        if line.is_empty() {
            return Ok(secrets);
        }
        if line.starts_with('#') {
            rest = &rest[line.len()..];
            continue;
        }
        let offset = whole.len() - rest.len();
        let failure = |cause: &str| format!("line {}: {cause}.", text::line_at(&whole, offset));
        let (secret, after) = entry(rest, line).map_err(|cause| failure(&cause))?;
        secrets.retain(|earlier| earlier.name != secret.name);
        // Templates list their names with no values.
        if !secret.value.is_empty() {
            secrets.push(secret);
        }
        if secrets.len() > MAX_SECRETS {
            return Err(failure(&format!("there are over {MAX_SECRETS} secrets")));
        }
        rest = after;
    }
}

/// The entry at the start of `text`, whose first line is `line`, and what follows it.
fn entry<'a>(text: &'a str, line: &str) -> Result<(Secret, &'a str), String> {
    let at = line.find('=').into_iter().chain(line.find(": ")).min();
    let at = at.ok_or("it has no =. A line reads like NAME=value, and a value of several lines goes in quotes")?;
    let name = match line[..at].split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if is_name(name) => name,
        _ => return Err(format!("a name must be {NAME_RULE}. A line reads like NAME=value")),
    };
    let text = text[at + 1..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    let (value, after) = match text.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => quoted(&text[1..], quote)?,
        Some('“' | '”' | '‘' | '’' | '„') => {
            return Err("its value is in curly quotes. Retype them as \" or '".into());
        }
        _ => bare(text)?,
    };
    if value.len() > MAX_VALUE_BYTES {
        return Err(format!("its value is over {} KiB", MAX_VALUE_BYTES >> 10));
    }
    Ok((Secret { name: name.to_owned(), value }, after))
}

fn bare(text: &str) -> Result<(String, &str), &'static str> {
    let (line, after) = text.split_once('\n').unwrap_or((text, ""));
    match line.split_once('#') {
        // dotenv drops the rest and a shell keeps it, so either reading may type a wrong password.
        Some((value, _)) if !value.is_empty() && !value.ends_with(char::is_whitespace) => {
            Err("its value has a #. Put the value in quotes, or a space before the comment")
        }
        Some((value, _)) => Ok((value.trim().to_owned(), after)),
        None => Ok((line.trim().to_owned(), after)),
    }
}

/// `text` starts after the opening quote.
fn quoted(text: &str, quote: char) -> Result<(String, &str), &'static str> {
    let split = |end: usize| text[end + 1..].split_once('\n').unwrap_or((&text[end + 1..], ""));
    let next_after = |end: usize| text[end + 1..].chars().find(|c| *c == '\n' || !c.is_whitespace());
    let ends_line = |end: &usize| matches!(next_after(*end), None | Some('\n' | '#'));
    let first_line = text.find('\n').unwrap_or(text.len());
    let mut quotes = text.match_indices(quote).map(|(end, _)| end);
    // After the first line only the next quote can close the value, or a missing quote would swallow later entries.
    let is_decisive = |end: &usize| ends_line(end) || (*end > first_line && !text[..*end].ends_with('\\'));
    let end = quotes.find(is_decisive).filter(ends_line).ok_or("its quote is not closed at the end of the value")?;
    let value = if quote == '"' { text[..end].replace("\\n", "\n").replace("\\r", "\r") } else { text[..end].into() };
    Ok((value, split(end).1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Vec<String> {
        parse(bytes).unwrap().into_iter().map(|secret| format!("{}={}", secret.name, secret.value)).collect()
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let text = "\u{feff}# Logins\r\n\r\nA=first\r\nexport B = 'a #b $c\\n' # why\r\n  C=\"x\\ny\"\r\nEMPTY=\r\n\
                    D: it's a=b \r\nKEY=\"one\r\ntwo\"\r\nA=Grüße # again\r\nE=\"say \"hi\"\"";
        let wanted = ["B=a #b $c\\n", "C=x\ny", "D=it's a=b", "KEY=one\ntwo", "A=Grüße", "E=say \"hi\""];
        assert_eq!(read(text.as_bytes()), wanted);
        assert_eq!(read(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), wanted);
    }

    #[test]
    fn a_broken_file_gives_the_line_and_no_value() {
        for (line, cause) in [
            ("hunter2", "no ="),
            ("my hunter2=x", "a name must be"),
            ("B=\"hunter2\nC=\"other\"", "not closed"),
            ("B='hunter2' more", "not closed"),
            ("B=hunter2#1", "has a #"),
            (&format!("B={}", "\"x".repeat(400_000)), "not closed"),
            ("B=“hunter2”", "curly"),
        ] {
            let error = parse(format!("A=1\n{line}\n").as_bytes()).unwrap_err();
            assert!(error.starts_with("line 2: ") && error.contains(cause) && !error.contains("hunter"), "{error}");
        }
    }
}
