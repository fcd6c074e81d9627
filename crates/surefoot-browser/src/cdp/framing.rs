//! Cuts the pipe's bytes into messages, each of which ends with a NUL.

use tokio::io::{AsyncBufRead, AsyncBufReadExt};

/// How much is kept of each end of a message that is too long.
const END_BYTES: usize = 16_000;

/// `None` at the end of the pipe. A message of over `max_bytes` comes as an empty one, unless it is a paused request.
pub async fn next_message(reader: &mut (impl AsyncBufRead + Unpin), max_bytes: usize) -> Option<Vec<u8>> {
    let mut message = Vec::new();
    let mut is_cut = false;
    loop {
        let chunk = reader.fill_buf().await.ok().filter(|chunk| !chunk.is_empty())?;
        let end = chunk.iter().position(|&byte| byte == 0);
        let taken = end.unwrap_or(chunk.len());
        message.extend_from_slice(&chunk[..taken]);
        is_cut |= message.len() > max_bytes;
        if is_cut && message.len() > 2 * END_BYTES {
            message = [&message[..END_BYTES], &message[message.len() - END_BYTES..]].concat();
        }
        reader.consume(taken + usize::from(end.is_some()));
        if end.is_some() {
            return Some(if is_cut { without_body(&message).unwrap_or_default() } else { message });
        }
    }
}

/// A request that nobody lets go stays paused for good, so one with a huge body is passed on without that.
fn without_body(ends: &[u8]) -> Option<Vec<u8>> {
    let ends = String::from_utf8_lossy(ends);
    let head = ends.split_once(r#","headers":"#)?.0;
    let tail = &ends[ends.rfind(r#"},"frameId":"#)?..];
    head.starts_with(r#"{"method":"Fetch.requestPaused""#).then(|| format!(r#"{head},"hasPostData":true{tail}"#).into())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[tokio::test]
    async fn a_paused_request_that_is_too_long_loses_only_its_body() {
        let message = |method: &str, request: Value| json!({ "method": method, "params": { "requestId": "7", "request": request, "frameId": "F" }, "sessionId": "S" });
        let huge = json!({ "url": "http://a.test/", "headers": {}, "postData": "x".repeat(100_000) });
        let pipe = format!("{}\0{}\0", message("Fetch.requestPaused", huge.clone()), message("Other.event", huge));
        let mut reader = tokio::io::BufReader::with_capacity(1000, pipe.as_bytes());
        let first: Value = serde_json::from_slice(&next_message(&mut reader, 50_000).await.unwrap()).unwrap();
        assert_eq!(first, message("Fetch.requestPaused", json!({ "url": "http://a.test/", "hasPostData": true })));
        assert_eq!(next_message(&mut reader, 50_000).await.unwrap(), b"");
    }
}
