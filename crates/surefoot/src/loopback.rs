//! What every server on a loopback port checks, since other users and web pages can reach that port too.

use anyhow::{Result, anyhow};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use subtle::ConstantTimeEq;

pub fn random_token() -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| anyhow!("no randomness: {error}"))?;
    Ok(hex(&random))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Any port passes, so that a tunnel works. What stops DNS rebinding is the name.
pub fn allowed_host(headers: &HeaderMap, more: &[String]) -> Option<Authority> {
    let host: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
    let mut names = ["127.0.0.1", "localhost", "[::1]"].into_iter().chain(more.iter().map(String::as_str));
    names.any(|name| name == "*" || host.host().eq_ignore_ascii_case(name) || host == name).then_some(host)
}

/// True too for a request that no web page made.
pub fn has_own_origin(headers: &HeaderMap, host: &Authority) -> bool {
    let own = format!("http://{host}");
    headers.get_all(header::ORIGIN).iter().all(|origin| origin.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub fn is_token(given: &str, token: &str) -> bool {
    given.as_bytes().ct_eq(token.as_bytes()).into()
}
