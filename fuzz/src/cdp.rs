//! The pipe gives the same messages however its bytes arrive, and no page text spoils one.

// By path, since they are private, and the rest of their crate would double the build.
#[path = "../../crates/surefoot-browser/src/cdp/framing.rs"]
mod framing;
#[path = "../../crates/surefoot-browser/src/cdp/json.rs"]
mod json;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use serde_json::Value;
use tokio::io::BufReader;

pub fn check(bytes: &[u8]) {
    let [chunk, limit, stream @ ..] = bytes else { return };
    let limit = usize::from(*limit);
    let mut wanted: Vec<&[u8]> = stream
        .split(|byte| *byte == 0)
        .map(|message| if message.len() > limit { &message[..0] } else { message })
        .collect();
    wanted.pop();
    for chunk in [1, usize::from(*chunk) + 1, 1 << 16] {
        assert_eq!(messages(stream, chunk, limit), wanted);
    }

    let text = String::from_utf8_lossy(stream);
    let decoded = json::decode::<Value>(&text).ok();
    if let Ok(strict) = serde_json::from_str::<Value>(&text) {
        assert_eq!(decoded, Some(strict));
    }
    let units: Vec<u16> = stream.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair)).collect();
    let written = |unit: &u16| match u8::try_from(*unit) {
        Ok(byte) => crate::in_json(&char::from(byte).to_string()),
        Err(_) => format!("\\u{unit:04x}"),
    };
    let string = format!("\"{}\"", units.iter().map(written).collect::<String>());
    assert_eq!(json::decode::<String>(&string).unwrap(), String::from_utf16_lossy(&units));
}

fn messages(stream: &[u8], chunk: usize, limit: usize) -> Vec<Vec<u8>> {
    let mut reader = BufReader::with_capacity(chunk, stream);
    let next = || match pin!(framing::next_message(&mut reader, limit)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(message) => message,
        Poll::Pending => unreachable!("a slice never waits"),
    };
    std::iter::from_fn(next).collect()
}
