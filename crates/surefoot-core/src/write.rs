//! Which requests may change something, and what their answers say of whether they did.

use serde_json::Value;
use url::Url;

use crate::receipt::{Write, WriteState};

/// Hosts that only collect analytics or errors.
const TELEMETRY_HOSTS: &[&str] = &[
    "google-analytics.com",
    "analytics.google.com",
    "googletagmanager.com",
    "doubleclick.net",
    "ingest.sentry.io",
    "ingest.us.sentry.io",
    "ingest.de.sentry.io",
    "api.segment.io",
    "api-js.mixpanel.com",
    "api.amplitude.com",
    "api2.amplitude.com",
    "browser-intake-datadoghq.com",
    "nr-data.net",
    "hotjar.io",
    "clarity.ms",
    "rs.fullstory.com",
    "i.posthog.com",
    "cloudflareinsights.com",
    "events.data.microsoft.com",
    "collector.github.com",
];
const TELEMETRY_PATHS: &[&str] =
    &["/g/collect", "/cdn-cgi/rum", "/_vercel/insights/event", "/_vercel/insights/view", "/gen_204", "/matomo.php"];
/// Our name for the failure of a request that was made after `browser_network_state_set` took the tab offline.
pub const SET_OFFLINE: &str = "OFFLINE";
/// Stands in a write's `error` while the browser keeps it back for a person.
pub const AWAITING_APPROVAL: &str = "AWAITING_APPROVAL";
/// Our name for the failure of a write that was kept back and never let go.
pub const NOT_APPROVED: &str = "NOT_APPROVED";
/// Errors that come before any byte of the request is sent.
const NEVER_LEFT: &[&str] = &[
    "ERR_CONNECTION_REFUSED",
    "ERR_NAME_NOT_RESOLVED",
    "ERR_ADDRESS_UNREACHABLE",
    "ERR_BLOCKED_BY_CLIENT",
    "ERR_UNSAFE_PORT",
    SET_OFFLINE,
    NOT_APPROVED,
    "ERR_CERT_",
    "ERR_PROXY_CONNECTION_FAILED",
];

/// `reads` are the user's patterns, such as `POST /api/search*`.
pub fn is_write(method: &str, url: &str, body: Option<&str>, reads: &[String]) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    matches!(url.scheme(), "http" | "https" | "ws" | "wss")
        && !matches!(method, "GET" | "HEAD" | "OPTIONS")
        && !is_telemetry(&url)
        && !body.is_some_and(is_graphql_query)
        && !reads.iter().any(|pattern| matches(pattern, method, &url))
}

/// Whether `[METHOD] PATH-OR-URL`, with `*` for anything, describes a request. The query counts only if it has one.
pub fn matches(pattern: &str, method: &str, url: &Url) -> bool {
    let (wanted_method, place) = pattern.trim().split_once(' ').unwrap_or((method, pattern.trim()));
    let place = place.trim();
    let from = if place.starts_with('/') { url::Position::BeforePath } else { url::Position::BeforeScheme };
    let to = if place.contains('?') { url::Position::AfterQuery } else { url::Position::AfterPath };
    wanted_method.eq_ignore_ascii_case(method) && glob(place, &url[from..to])
}

fn glob(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail)) else { return false };
    middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some()
}

fn is_telemetry(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let is_under = |domain: &&str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    TELEMETRY_HOSTS.iter().any(is_under) || TELEMETRY_PATHS.contains(&url.path())
}

/// A document that mentions a mutation at all counts as a write, as does one that is sent only as a hash.
fn is_graphql_query(body: &str) -> bool {
    let is_query = |operation: &Value| {
        operation["query"].as_str().is_some_and(|document| {
            let mut code = document.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            let first = code.next().unwrap_or_default();
            ["query", "{", "fragment"].iter().any(|start| first.starts_with(start))
                && document.contains('{')
                && !document.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "mutation")
        })
    };
    match serde_json::from_str(body) {
        Ok(Value::Array(batch)) => !batch.is_empty() && batch.iter().all(is_query),
        Ok(single) => is_query(&single),
        Err(_) => false,
    }
}

impl Write {
    pub fn pending(method: &str, url: &str) -> Self {
        let url = crate::encode::clip(url, 500).into_owned();
        Self { method: method.to_owned(), url, state: WriteState::Pending, status: None, error: None }
    }

    pub fn answer(&mut self, status: u16) {
        self.status = Some(status);
        self.error = None;
        self.state = match status {
            ..400 => WriteState::Accepted,
            // A gateway answered in the site's place.
            502 | 504 | 520 | 524 => WriteState::Unknown,
            _ => WriteState::Rejected,
        };
    }

    /// Does nothing once the site has answered: a body that is cut short changes no fact.
    pub fn fail(&mut self, error: &str) {
        if self.status.is_none() {
            let error = if self.was_kept_back() { NOT_APPROVED } else { error };
            let never_left = NEVER_LEFT.iter().any(|name| error.contains(name));
            self.state = if never_left { WriteState::Rejected } else { WriteState::Unknown };
            self.error = Some(error.trim_start_matches("net::").to_owned());
        }
    }

    pub fn is_held(&self) -> bool {
        self.error.as_deref() == Some(AWAITING_APPROVAL)
    }

    /// Whether it has not left, for want of a person's approval.
    pub fn was_kept_back(&self) -> bool {
        self.is_held() || self.error.as_deref() == Some(NOT_APPROVED)
    }

    /// The address without its query, and without its origin where that is the page's.
    pub fn place(&self, page_url: &str) -> String {
        let Ok(url) = Url::parse(&self.url) else { return self.url.clone() };
        let is_own = Url::parse(page_url).is_ok_and(|page| page.origin() == url.origin());
        let from = if is_own { url::Position::BeforePath } else { url::Position::BeforeHost };
        url[from..url::Position::AfterPath].to_owned()
    }

    /// How it ended, in a few words.
    pub fn ending(&self) -> String {
        match (self.status, &self.error, self.state) {
            (Some(status), ..) => status.to_string(),
            (_, Some(error), _) => error.clone(),
            (.., WriteState::Pending) => "no answer yet".into(),
            (.., WriteState::Accepted) => "handed to the socket".into(),
            (.., WriteState::Rejected | WriteState::Unknown) => "no answer".into(),
        }
    }
}

/// The write whose rejection makes the action a failure: one that no later try at the same place made good.
pub fn decisive_rejection<'a>(writes: &'a [Write], page_url: &str) -> Option<&'a Write> {
    let any_accepted = writes.iter().any(|write| write.state == WriteState::Accepted);
    writes.iter().enumerate().find_map(|(index, write)| {
        let place = write.place(page_url);
        let was_retried =
            writes[index..].iter().any(|later| later.state == WriteState::Accepted && later.place(page_url) == place);
        // Another site's refusal is beside the point when something else went through.
        let matters = place.starts_with('/') || !any_accepted;
        (write.state == WriteState::Rejected && !was_retried && matters).then_some(write)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_are_told_from_writes() {
        let reads = ["POST /api/search*".to_owned(), "https://a.test/*/list".to_owned()];
        for (method, url, body, wanted) in [
            ("POST", "https://a.test/api/post", None, true),
            ("DELETE", "https://a.test/api/search", None, true),
            ("GET", "https://a.test/api/post", None, false),
            ("POST", "https://a.test/api/search/all?q=1", None, false),
            ("POST", "https://a.test/v2/list", None, false),
            ("POST", "https://www.google-analytics.com/j", None, false),
            ("POST", "https://notgoogle-analytics.com/j", None, true),
            ("POST", "https://a.test/gql", Some(r#"[{"query":"{ me }"},{"query":"query A { a }"}]"#), false),
            ("POST", "https://a.test/gql", Some(r#"{"query":"query A { a } mutation B { b }"}"#), true),
            ("POST", "https://a.test/save", Some(r#"{"query":"query plans"}"#), true),
        ] {
            assert_eq!(is_write(method, url, body, &reads), wanted, "{method} {url} {body:?}");
        }
    }

    #[test]
    fn a_rejection_that_a_retry_made_good_is_no_failure() {
        let answered = |path: &str, status| {
            let mut write = Write::pending("POST", &format!("https://a.test{path}"));
            write.answer(status);
            write
        };
        let retried = [answered("/save", 401), answered("/token", 200), answered("/save", 201)];
        assert_eq!(decisive_rejection(&retried, "https://a.test/"), None);
        assert_eq!(decisive_rejection(&retried[..2], "https://a.test/"), Some(&retried[0]));
    }
}
