//! Cuts the pipe's bytes into messages, each of which ends with a NUL.

use tokio::io::{AsyncBufRead, AsyncBufReadExt};

/// `None` at the end of the pipe. A message of over `max_bytes` comes as an empty one.
pub async fn next_message(reader: &mut (impl AsyncBufRead + Unpin), max_bytes: usize) -> Option<Vec<u8>> {
    let (mut message, mut length) = (Vec::new(), 0);
    loop {
        let chunk = reader.fill_buf().await.ok().filter(|chunk| !chunk.is_empty())?;
        let end = chunk.iter().position(|&byte| byte == 0);
        let taken = end.unwrap_or(chunk.len());
        length += taken;
        if length <= max_bytes {
            message.extend_from_slice(&chunk[..taken]);
        } else {
            message = Vec::new();
        }
        reader.consume(taken + usize::from(end.is_some()));
        if end.is_some() {
            return Some(message);
        }
    }
}
