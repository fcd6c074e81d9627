//! Patterns for origins, and the policy that they make: where a tab may send requests.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::encode::clip;

pub const MAX_PATTERNS: usize = 10_000;
/// Where a tab finds the project's own files. Requests to it are answered inside the browser.
pub const PROJECT_ORIGIN: &str = "http://surefoot.localhost";

/// `https://example.com`, `http://localhost:*`, `example.com` or `*.example.com`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    /// `None` is both http and https.
    is_secure: Option<bool>,
    /// With `is_suffix`, how the name ends: `.example.com`, or nothing for every host.
    host: String,
    is_suffix: bool,
    port: Port,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Port {
    /// The scheme's own.
    Usual,
    Any,
    Only(u16),
}

/// A request has to match one pattern of every list that allows, and none that blocks.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Policy {
    allowed: Vec<Vec<Pattern>>,
    blocked: Vec<Pattern>,
}

/// The parts of an address that make its origin. A WebSocket counts as the origin that answers its handshake.
struct OriginParts<'a> {
    is_secure: bool,
    host: &'a str,
    port: u16,
}

fn usual_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

fn is_secure(scheme: &str) -> Option<bool> {
    match scheme {
        "https" | "wss" => Some(true),
        "http" | "ws" => Some(false),
        _ => None,
    }
}

impl<'a> OriginParts<'a> {
    fn of(url: &'a Url) -> Option<Self> {
        let is_secure = is_secure(url.scheme())?;
        // A trailing dot does not change which machine a name means.
        Some(Self { is_secure, host: url.host_str()?.trim_end_matches('.'), port: url.port_or_known_default()? })
    }
}

/// The origin of an address, for messages. It omits the path, which may hold data that a page meant to send.
pub fn origin_of(address: &str) -> String {
    Url::parse(address).map_or_else(|_| "null".into(), |url| url.origin().ascii_serialization())
}

/// Whether an address is on this machine's loopback.
pub fn is_local(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| crate::evidence::code::is_under_development(&url))
}

impl Pattern {
    /// The error completes "NAME ...".
    pub fn parse(given: &str) -> Result<Self, String> {
        Self::read(&given.trim().to_lowercase()).map_err(|cause| {
            format!(
                "has {:?}, which {cause}. Write https://example.com, http://localhost:*, example.com or *.example.com",
                clip(given, 100)
            )
        })
    }

    /// Each value may itself be a list, with semicolons or commas.
    pub fn parse_all(values: &[String]) -> Result<Vec<Self>, String> {
        let parts = values.iter().flat_map(|value| value.split([';', ','])).filter(|part| !part.trim().is_empty());
        let patterns: Vec<Self> = parts.take(MAX_PATTERNS + 1).map(Self::parse).collect::<Result<_, _>>()?;
        if patterns.len() > MAX_PATTERNS { Err(format!("has over {MAX_PATTERNS} origins")) } else { Ok(patterns) }
    }

    fn read(text: &str) -> Result<Self, &'static str> {
        if text.contains(char::is_whitespace) {
            return Err("has a space: put ; or , between origins");
        }
        let (is_secure, rest) = match text.split_once("://") {
            None => (None, text),
            Some(("*", rest)) => (None, rest),
            Some((scheme, rest)) => (Some(is_secure(scheme).ok_or("is neither http nor https")?), rest),
        };
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        if rest.contains(['/', '\\', '?', '#', '@']) {
            return Err("is more than an origin: leave out the path and any user name");
        }
        let (name, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            None if rest == "*" => (rest, Port::Any),
            None => (rest, Port::Usual),
            Some((name, "*")) => (name, Port::Any),
            Some((name, digits)) => match digits.parse().map_err(|_| "has no port after its colon")? {
                port if is_secure.map(usual_port) == Some(port) => (name, Port::Usual),
                port => (name, Port::Only(port)),
            },
        };
        // It is read again without its last dots, since what is left may be a number, or nothing.
        let host_of = |name: &str| url::Host::parse(url::Host::parse(name)?.to_string().trim_end_matches('.'));
        let spelt = |name: &str| match host_of(name).map(|host| host.to_string()) {
            _ if name.contains('*') => Err("has a * that is neither in front nor the port"),
            Ok(host) if !host.starts_with('.') => Ok(host),
            _ => Err("names no host"),
        };
        let (host, is_suffix) = match name.strip_prefix("*.") {
            _ if name == "*" => (String::new(), true),
            Some(parent) => (format!(".{}", spelt(parent)?), true),
            None => (spelt(name)?, false),
        };
        Ok(Self { is_secure, host, is_suffix, port })
    }

    /// False for what has no origin on the web, such as `about:blank`.
    pub fn matches(&self, address: &str) -> bool {
        Url::parse(address).is_ok_and(|url| OriginParts::of(&url).is_some_and(|parts| self.has(&parts)))
    }

    fn has(&self, parts: &OriginParts) -> bool {
        let has_port = match self.port {
            Port::Usual => parts.port == usual_port(parts.is_secure),
            Port::Any => true,
            Port::Only(port) => parts.port == port,
        };
        has_port && self.is_secure.is_none_or(|own| own == parts.is_secure) && self.has_host(parts.host)
    }

    fn has_host(&self, host: &str) -> bool {
        if self.is_suffix { host.ends_with(&self.host) } else { host == self.host }
    }

    /// Whether it matches all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_secure.is_none_or(|own| Some(own) == other.is_secure)
            && (self.port == Port::Any || self.port == other.port)
            && (self.is_suffix || !other.is_suffix)
            && self.has_host(&other.host)
    }

    /// Whether all that it matches is on this machine's loopback.
    pub fn is_local(&self) -> bool {
        if self.is_suffix { self.host.ends_with(".localhost") } else { is_local(&format!("http://{}", self.host)) }
    }

    pub fn has_scheme(&self) -> bool {
        self.is_secure.is_some()
    }

    pub fn is_any_host(&self) -> bool {
        self.host.is_empty()
    }

    fn rule(&self) -> Value {
        let port = match self.port {
            Port::Usual => json!("usual"),
            Port::Any => json!("any"),
            Port::Only(port) => json!(port),
        };
        json!({ "isSecure": self.is_secure, "host": self.host, "isSuffix": self.is_suffix, "port": port })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.is_secure.map_or("", |is_secure| if is_secure { "https://" } else { "http://" });
        write!(f, "{scheme}{}{}", if self.is_suffix { "*" } else { "" }, self.host)?;
        match self.port {
            Port::Usual if self.is_any_host() => write!(f, ":{}", usual_port(self.is_secure == Some(true))),
            Port::Usual => Ok(()),
            Port::Any => f.write_str(":*"),
            Port::Only(port) => write!(f, ":{port}"),
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

/// `a, b, c`, cut after a few.
pub fn listed(patterns: &[Pattern]) -> String {
    let shown: Vec<String> = patterns.iter().take(8).map(Pattern::to_string).collect();
    shown.join(", ") + if patterns.len() > shown.len() { ", …" } else { "" }
}

impl Policy {
    /// An empty `allowed` allows everything.
    pub fn new(allowed: &[Pattern], blocked: &[Pattern]) -> Self {
        // A blocked host name without a scheme or port covers every port.
        let widened = |pattern: &Pattern| match (pattern.is_secure, pattern.port) {
            (None, Port::Usual) => Pattern { port: Port::Any, ..pattern.clone() },
            _ => pattern.clone(),
        };
        let allowed = (!allowed.is_empty()).then(|| allowed.to_vec());
        Self { allowed: allowed.into_iter().collect(), blocked: blocked.iter().map(widened).collect() }
    }

    /// A policy that allows only what both allow.
    pub fn and(mut self, other: &Self) -> Self {
        for list in &other.allowed {
            if !self.allowed.contains(list) {
                self.allowed.push(list.clone());
            }
        }
        if !self.blocked.ends_with(&other.blocked) {
            self.blocked.extend(other.blocked.iter().cloned());
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.blocked.is_empty()
    }

    /// An address that never reaches the network, such as `data:`, is allowed. One that does not parse is not.
    pub fn allows(&self, address: &str) -> bool {
        if self.is_empty() {
            return true;
        }
        let Ok(url) = Url::parse(address) else { return false };
        OriginParts::of(&url).is_none_or(|parts| {
            let has = |list: &Vec<Pattern>| list.iter().any(|pattern| pattern.has(&parts));
            !has(&self.blocked) && self.allowed.iter().all(has)
        })
    }

    /// Mirrors `Rules` in the page script that guards WebSockets.
    pub fn rules(&self) -> Value {
        let rules = |list: &Vec<Pattern>| list.iter().map(Pattern::rule).collect::<Vec<_>>();
        json!({ "allowed": self.allowed.iter().map(rules).collect::<Vec<_>>(), "blocked": rules(&self.blocked) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(text: &str) -> Vec<Pattern> {
        Pattern::parse_all(&[text.to_owned()]).unwrap()
    }

    #[test]
    fn a_pattern_matches_its_origins_and_no_look_alike() {
        for (pattern, matching, others) in [
            (
                "HTTPS://Shop.test:443/",
                "https://shop.test/a https://shop.test./ wss://shop.test/ https://u:p@shop.test",
                "http://shop.test https://shop.test:8443 https://a.shop.test https://shop.test.a.test https://shop.test@a.test",
            ),
            ("http://localhost:*", "http://localhost ws://localhost:81", "https://localhost http://127.0.0.1"),
            ("shop.test", "http://shop.test https://shop.test", "http://shop.test:81 http://myshop.test about:blank"),
            ("*.shop.test", "https://a.shop.test http://a.b.shop.test", "https://shop.test https://myshop.test"),
            ("127.0.0.1:81", "http://0x7f.1:81 https://127.0.0.1:81", "http://127.0.0.1"),
            ("http://[::1]", "http://[0::1]:80", "http://[::1]:81"),
            ("0..", "http://0.0.0.0", "http://0.test"),
            ("bücher.test", "https://xn--bcher-kva.test", "https://bucher.test"),
            ("*", "https://a.test:1 http://b.test", "data:,a"),
            ("https://*", "https://a.test:1", "http://a.test"),
        ] {
            let parsed = Pattern::parse(pattern).unwrap();
            for address in matching.split(' ') {
                assert!(parsed.matches(address), "{pattern} {address}");
            }
            for address in others.split(' ') {
                assert!(!parsed.matches(address), "{pattern} {address}");
            }
            assert_eq!(Pattern::parse(&parsed.to_string()).unwrap(), parsed);
        }
    }

    #[test]
    fn what_is_no_origin_is_refused() {
        for text in
            ["", "ftp://a.test", "https://a.test/admin", "a.test:x", "a*.test", "u@a.test", "a b", ".a.test", "。"]
        {
            assert!(Pattern::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn blocking_wins_and_every_list_must_allow() {
        let policy = Policy::new(&list("*.a.test:*; b.test"), &list("ads.a.test"));
        assert!(policy.allows("https://www.a.test") && policy.allows("https://b.test") && policy.allows("data:,"));
        assert!(!policy.allows("https://ads.a.test:81") && !policy.allows("https://c.test") && !policy.allows("?"));
        let narrowed = policy.and(&Policy::new(&list("b.test, c.test"), &[]));
        assert!(narrowed.allows("https://b.test"));
        assert!(!narrowed.allows("https://www.a.test") && !narrowed.allows("https://c.test"));
    }

    #[test]
    fn a_pattern_covers_only_narrower_ones() {
        let covers = |wide, narrow| list(wide)[0].covers(&list(narrow)[0]);
        assert!(covers("*.a.test", "https://b.a.test") && covers("*.a.test", "*.b.a.test") && covers("*", "a.test:1"));
        assert!(!covers("https://a.test", "a.test") && !covers("a.test", "a.test:*") && !covers("a.test", "*.a.test"));
    }
}
