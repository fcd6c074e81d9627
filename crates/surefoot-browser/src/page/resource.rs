//! GETs a file by the browser's own network settings, without the page's knowing.

use super::frames::Frames;
use super::liveness::Liveness;
use crate::cdp::network::{CloseStream, LoadOptions, LoadResource, ReadStream};
use crate::model::network::header;
use crate::{NetError, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The start of a longer file will do, and no cookie is sent.
    PublicStart,
    /// With the profile's cookies. A file that says it is too long gives an empty body.
    Whole,
}

/// Gives the status, and at most `max_bytes` of the body.
pub async fn load(
    frames: &Frames,
    liveness: &Liveness,
    url: &str,
    wanted: Wanted,
    max_bytes: usize,
) -> Result<Result<(u16, Vec<u8>), NetError>> {
    let options = LoadOptions { disable_cache: true, include_credentials: wanted == Wanted::Whole };
    let loaded = frames.session.call(LoadResource { frame_id: frames.top.clone(), url: url.to_owned(), options });
    let resource = liveness.race(loaded).await?.resource;
    let (status, handle) = match (resource.http_status_code, &resource.stream) {
        (Some(status), Some(handle)) => (status, handle.clone()),
        (Some(status @ 400..), None) => return Ok(Ok((status, Vec::new()))),
        _ => return Ok(Err(resource.error())),
    };
    let length = header(&resource.headers, "content-length").and_then(|length| length.parse().ok());
    let is_too_long = wanted == Wanted::Whole && length > Some(max_bytes);
    let mut body = Vec::new();
    while body.len() < max_bytes && !is_too_long {
        let read = ReadStream { handle: handle.clone(), size: max_bytes - body.len() };
        let chunk = liveness.race(frames.session.call(read)).await?;
        let is_last = chunk.is_last();
        body.extend(chunk.into_bytes());
        if is_last {
            break;
        }
    }
    frames.session.send(CloseStream { handle });
    Ok(Ok((status, body)))
}
