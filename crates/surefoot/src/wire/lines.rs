//! Reads JSON from clients within fixed limits, keeping enough of a refused message to address the refusal.

use std::io;

use serde::de::DeserializeOwned;
use serde_json::Value;
use surefoot_core::error::{Code, ToolError};
use surefoot_host::Reply;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

pub const MAX_BYTES: usize = 4 << 20;
pub const MAX_DEPTH: usize = 64;
const OUTLINE_BYTES: usize = 8 << 10;
const OUTLINE_DEPTH: usize = 2;
const OUTLINE_STRING_BYTES: usize = 256;

/// A message that cannot be used.
#[derive(Debug)]
pub struct Unusable {
    pub flaw: Flaw,
    /// Its two outer levels, with `null` for what lies deeper. `Null` if even those are no JSON.
    pub outline: Value,
}

#[derive(Debug, PartialEq)]
pub enum Flaw {
    TooLarge,
    TooDeep,
    Malformed(String),
}

impl Unusable {
    pub fn message(&self) -> String {
        match &self.flaw {
            Flaw::TooLarge => format!("the request is over {} MiB. Send less at a time.", MAX_BYTES >> 20),
            Flaw::TooDeep => format!("the request is nested over {MAX_DEPTH} levels deep. Flatten it."),
            Flaw::Malformed(cause) => format!("the request cannot be read: {cause}."),
        }
    }

    pub fn reply(&self, tool: &str) -> Reply {
        let code = if matches!(self.flaw, Flaw::Malformed(_)) { Code::InvalidArguments } else { Code::RequestTooLarge };
        Reply::of_error(tool, &ToolError::refused(code, self.message()))
    }
}

pub struct Lines<R> {
    reader: BufReader<R>,
    message: Message,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(32 << 10, reader), message: Message::default() }
    }

    /// The next line that is not blank, or `None` at the end. Dropping the future loses nothing.
    ///
    /// A last line with no newline is dropped: its sender hung up, or believes that it was not sent.
    pub async fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<Result<T, Unusable>>> {
        loop {
            let available = self.reader.fill_buf().await?;
            if available.is_empty() {
                return Ok(None);
            }
            let end = available.iter().position(|byte| *byte == b'\n');
            let taken = end.map_or(available.len(), |end| end + 1);
            self.message.push(&available[..end.unwrap_or(taken)]);
            self.reader.consume(taken);
            if end.is_some() {
                let message = std::mem::take(&mut self.message);
                if message.flaw.is_some() || !message.bytes.trim_ascii().is_empty() {
                    return Ok(Some(message.parse()));
                }
            }
        }
    }
}

/// One message as it arrives. Past a limit it keeps only the outline, since clients may put the id last.
#[derive(Default)]
pub struct Message {
    bytes: Vec<u8>,
    flaw: Option<Flaw>,
    outline: Vec<u8>,
    depth: usize,
    string: Option<Vec<u8>>,
    is_escaped: bool,
}

impl Message {
    pub fn push(&mut self, bytes: &[u8]) {
        for byte in bytes.iter() {
            self.scan(*byte);
        }
        if self.bytes.len() + bytes.len() > MAX_BYTES {
            self.flaw.get_or_insert(Flaw::TooLarge);
        }
        match self.flaw {
            None => self.bytes.extend_from_slice(bytes),
            Some(_) => self.bytes = Vec::new(),
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.flaw == Some(Flaw::TooLarge)
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, Unusable> {
        let bytes = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        let flaw = match self.flaw {
            Some(flaw) => flaw,
            None => match serde_json::from_slice(bytes) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => Flaw::Malformed(describe(&error)),
            },
        };
        Err(Unusable { flaw, outline: serde_json::from_slice(&self.outline).unwrap_or_default() })
    }

    fn scan(&mut self, byte: u8) {
        if let Some(string) = &mut self.string {
            if string.len() < OUTLINE_STRING_BYTES {
                string.push(byte);
            }
            if byte == b'"' && !self.is_escaped {
                let string = self.string.take().unwrap_or_default();
                let is_sound = self.depth <= OUTLINE_DEPTH && serde_json::from_slice::<String>(&string).is_ok();
                self.sketch(if is_sound { &string } else { b"\"\"" });
            }
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            return;
        }
        match byte {
            b'"' => self.string = Some(vec![byte]),
            b'{' | b'[' => {
                self.sketch(if self.depth == OUTLINE_DEPTH { b"null" } else { std::slice::from_ref(&byte) });
                self.depth += 1;
                if self.depth > MAX_DEPTH {
                    self.flaw.get_or_insert(Flaw::TooDeep);
                }
            }
            b'}' | b']' => {
                self.sketch(&[byte]);
                self.depth = self.depth.saturating_sub(1);
            }
            _ if byte.is_ascii_graphic() => self.sketch(&[byte]),
            _ => {}
        }
    }

    fn sketch(&mut self, bytes: &[u8]) {
        if self.depth <= OUTLINE_DEPTH && self.outline.len() < OUTLINE_BYTES {
            self.outline.extend_from_slice(bytes);
        }
    }
}

fn describe(error: &serde_json::Error) -> String {
    if error.is_data() {
        // serde's own words would quote the value, which may be a password.
        return "it is JSON, but not a message of this protocol".into();
    }
    let text = error.to_string();
    // serde_json has no kind for this, and calls most lone surrogates an "unexpected end of hex escape".
    if text.contains("surrogate") || text.contains("hex escape") {
        return format!("column {} has half of a surrogate pair; send whole characters", error.column());
    }
    format!("it is not JSON ({text})")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(text: &str) -> Result<Value, Unusable> {
        let mut message = Message::default();
        for chunk in text.as_bytes().chunks(7) {
            message.push(chunk);
        }
        assert!(message.bytes.len() <= MAX_BYTES);
        message.parse()
    }

    #[test]
    fn limits_are_exact() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(check(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(check(&nested(MAX_DEPTH + 1)).unwrap_err().flaw, Flaw::TooDeep);
        let string = |bytes: usize| format!("\"{}\"", "[".repeat(bytes - 2));
        assert!(check(&string(MAX_BYTES)).is_ok());
        assert_eq!(check(&string(MAX_BYTES + 1)).unwrap_err().flaw, Flaw::TooLarge);
    }

    #[test]
    fn the_outline_keeps_an_id_that_comes_last() {
        let unusable = check(r#"{"p": {"n":"\udc00", "q":"a\"}\\", "a":{"t":["}"]}}, "id":"\u00e9"}"#).unwrap_err();
        assert_eq!(unusable.outline, json!({"p": {"n": "", "q": "a\"}\\", "a": null}, "id": "é"}));
        assert!(unusable.message().contains("surrogate"));
    }
}
