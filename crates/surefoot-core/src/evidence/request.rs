//! What a request does, as far as its method, address and body say.

mod background;
mod names;
mod paging;

use serde_json::Value;
use url::Url;

pub use self::background::Background;
use super::code::is_under_development;
use super::{pattern, words};
use crate::unescape;

const SIGN_IN_WORDS: &str = "auth authenticate authorize login logon session sessions signin sso token";

/// A request or WebSocket message, parsed once.
#[derive(Debug, Clone)]
pub struct Request {
    /// An HTTP method, or `WS`.
    pub method: String,
    pub url: Url,
    /// The names that tell the request from other calls on its endpoint. A batch has several.
    names: Vec<String>,
    calls: Calls,
    body: Body,
    json: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Body {
    #[default]
    None,
    Text(String),
    /// The body is large or holds a file, and the browser did not pass it on.
    Unseen,
}

/// Where the names came from, which says how far they can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Calls {
    Parameters,
    JsonRpc,
    GraphQl { only_queries: bool },
}

impl Request {
    pub fn is_socket_message(&self) -> bool {
        self.method == "WS"
    }

    /// `None` for an address that reaches no site.
    pub fn new(method: &str, url: &str, body: Body) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))?;
        let json = serde_json::from_str(body.text()).unwrap_or_default();
        let mut request =
            Self { method: method.to_owned(), url, names: Vec::new(), calls: Calls::Parameters, body, json };
        request.find_names();
        Some(request)
    }

    /// Such as `model.party.create`, if its method and path do not say it all.
    pub fn operation(&self) -> Option<String> {
        (!self.names.is_empty()).then(|| self.names.join(if self.is_batch() { ", " } else { " " }))
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    pub fn is_rpc(&self) -> bool {
        self.calls != Calls::Parameters
    }

    pub fn is_json_rpc(&self) -> bool {
        self.calls == Calls::JsonRpc
    }

    /// Whether it may change something. `reads` are the user's patterns. When in doubt, it does.
    pub fn is_write(&self, page_url: &str, reads: &[String]) -> bool {
        let is_read = match self.method.as_str() {
            "GET" => !self.is_signed_command(),
            "HEAD" | "OPTIONS" => true,
            "POST" | "WS" => self.is_named_as_read(),
            _ => false,
        };
        let is_telemetry = self.is_for_telemetry() && self.is_third_party(page_url);
        !is_read && !is_telemetry && !self.is_stack_lookup() && !reads.iter().any(|read| self.matches(read))
    }

    /// Whether a GET has signs of a link that acts, as `/cart/add/7` and `?action=reorder` have.
    pub fn may_write_by_get(&self) -> bool {
        let is_command = |part: &str| matches!(&words::split(part)[..], [verb, rest @ ..] if rest.len() < 3 && words::has_write_verb(std::slice::from_ref(verb)));
        let in_query =
            self.url.query_pairs().any(|(name, value)| is_command(&name) || (name != "q" && is_command(&value)));
        self.method == "GET" && (self.has_nonce() || in_query || self.url.path().split('/').any(is_command))
    }

    pub fn matches(&self, pattern: &str) -> bool {
        pattern::matches(pattern, &self.method, &self.url, self.operation().as_deref())
    }

    pub fn is_third_party(&self, page_url: &str) -> bool {
        Url::parse(page_url).is_ok_and(|page| !is_same_site(&page, &self.url))
    }

    /// Whether its method or its name says that it changes something.
    pub fn is_named_as_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE") || words::has_write_verb(&self.last_words())
    }

    pub fn is_named_as_sign_in(&self) -> bool {
        names_sign_in(&self.last_words())
    }

    /// True for `/login/identifier`, and false for `/login/reset` and `/logins/7`.
    pub fn is_step_of_sign_in(&self) -> bool {
        let path = self.url.path();
        let is_under_sign_in =
            path.split('/').take(3).any(|part| words::is_in("login signin", &words::alphanumeric(part)));
        is_under_sign_in && self.names.is_empty() && !words::has_write_verb(&words::split(path))
    }

    /// Whether sending the request twice has the same effect as sending it once.
    pub fn is_idempotent(&self) -> bool {
        self.method == "PUT" || self.method == "PATCH"
    }

    /// Whether a label such as "Track parcel" names it.
    pub fn is_named_by(&self, label: &str) -> bool {
        let stem = |word: &String| word.trim_end_matches('s').to_owned();
        let own: Vec<String> = self.last_words().iter().map(stem).collect();
        words::split(label).iter().map(stem).any(|word| word.len() > 2 && own.contains(&word))
    }

    /// Those of `texts` that the request contains. A body that cannot be seen is assumed to contain them all.
    pub fn carried<'a>(&self, texts: &'a [String]) -> Vec<&'a String> {
        if texts.is_empty() || self.body == Body::Unseen {
            return texts.iter().collect();
        }
        let body = if self.json.is_null() { self.body.text().to_owned() } else { all_texts(&self.json) };
        let written = format!("{body} {}", self.url.query().unwrap_or_default());
        let sent =
            words::alphanumeric(&written) + &words::alphanumeric(&unescape::decoded(&written, unescape::from_address));
        // An editor puts markup between lines, so the start of a text stands for all of it.
        let start =
            |text: &str| words::alphanumeric(text.trim().lines().next().unwrap_or_default()).chars().take(24).collect();
        let is_sent = |start: String| start.chars().count() >= 3 && sent.contains(&start);
        texts.iter().filter(|text| is_sent(start(text)) || text.trim() == self.body.text().trim()).collect()
    }

    /// Whether `text` is the whole of one of its values. Unlike [`Self::carried`], this finds a text as short as `5`.
    pub fn has_value(&self, text: &str) -> bool {
        let (text, body) = (text.trim(), self.body.text());
        let is_in_pairs = |pairs: &str| url::form_urlencoded::parse(pairs.as_bytes()).any(|(_, value)| value == text);
        let is_in_body = match &self.json {
            Value::Null if body.starts_with("--") => body.contains(&format!("\r\n\r\n{text}\r\n--")),
            Value::Null => is_in_pairs(body),
            json => has_leaf(json, text),
        };
        is_in_body || self.url.query().is_some_and(is_in_pairs)
    }

    fn is_batch(&self) -> bool {
        self.is_rpc() && self.json.is_array()
    }

    fn is_named_as_read(&self) -> bool {
        let path = self.url.path();
        match self.calls {
            Calls::GraphQl { only_queries } => only_queries,
            Calls::JsonRpc if self.names == ["call"] => words::is_read_procedure(path),
            Calls::JsonRpc => self.rpc_methods().all(|name| name.is_some_and(words::is_read_procedure)),
            Calls::Parameters if self.is_socket_message() => {
                let is_listening = |name: &String| words::is_in("ping pong heartbeat subscribe unsubscribe", name);
                !self.names.is_empty() && self.names.iter().all(|name| is_listening(name) || words::is_read_name(name))
            }
            Calls::Parameters if self.names.is_empty() => words::is_read_name(path) && !path.contains("/saved/"),
            Calls::Parameters => {
                let is_read = |name: &String| name.eq_ignore_ascii_case("GET") && self.parameter("_method").is_some();
                self.names.iter().any(is_read)
                    || (self.names.iter().all(|name| words::is_read_name(name))
                        && !words::has_write_verb(&words::split(words::last_part(path))))
            }
        }
    }

    /// An error overlay asks its development server where in the source each error was thrown.
    fn is_stack_lookup(&self) -> bool {
        if self.method != "POST" || !is_under_development(&self.url) {
            return false;
        }
        let name = self.last_words();
        let joined = name.concat();
        ["stackframes", "stackframe", "symbolicate"].iter().any(|end| joined.ends_with(end))
            && !words::has_write_verb(&name)
    }

    /// A link with a verb and a one-time token is a command, though its method promises otherwise.
    fn is_signed_command(&self) -> bool {
        self.has_nonce() && words::has_write_verb(&self.last_words())
    }

    fn has_nonce(&self) -> bool {
        let is_nonce = |name: &str| ["nonce", "csrf", "xsrf", "sesskey"].iter().any(|sign| name.contains(sign));
        self.url.query_pairs().any(|(name, _)| is_nonce(&name.to_lowercase()) || words::is_in("token _token", &name))
    }

    /// The words that say what it does: the end of each name, or else of its path.
    fn last_words(&self) -> Vec<String> {
        if self.names.is_empty() {
            return words::split(words::last_part(self.url.path()));
        }
        self.names.iter().flat_map(|name| words::split(words::last_part(name))).collect()
    }
}

impl Body {
    /// From the browser's report, which may say that there is a body without giving it.
    pub fn new(has_body: bool, text: Option<&str>) -> Self {
        match text {
            Some(text) => Self::Text(text.to_owned()),
            None if has_body => Self::Unseen,
            None => Self::None,
        }
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

pub(super) fn names_sign_in(words: &[String]) -> bool {
    words::has_any(SIGN_IN_WORDS, words) || words.windows(2).any(|two| words::is_in("signin login", &two.concat()))
}

/// Every text and number in it, with its escapes undone.
pub(super) fn all_texts(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(all_texts).collect::<Vec<_>>().join(" "),
        Value::Object(members) => members.values().map(all_texts).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// The last two labels of its host, or three under a name such as `co.uk`.
fn site_of(url: &Url) -> Vec<&str> {
    let Some(domain) = url.domain() else { return url.host_str().into_iter().collect() };
    let is_under_country =
        domain.rsplit('.').nth(1).is_some_and(|label| words::is_in("ac co com edu gov ne net or org", label));
    domain.rsplit('.').take(if is_under_country { 3 } else { 2 }).collect()
}

pub fn is_same_site(one: &Url, other: &Url) -> bool {
    site_of(one) == site_of(other)
}

/// An `id` is left out, since each call of JSON-RPC has a small number there.
fn has_leaf(json: &Value, text: &str) -> bool {
    match json {
        Value::String(own) => own == text,
        Value::Number(own) => own.as_f64() == text.parse().ok(),
        Value::Array(items) => items.iter().any(|item| has_leaf(item, text)),
        Value::Object(members) => members.iter().any(|(name, member)| name != "id" && has_leaf(member, text)),
        Value::Null | Value::Bool(_) => false,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const PAGE: &str = "https://app.a.test/posts/new";

    /// From a line such as `POST /save {"a":1}`.
    pub fn request(line: &str) -> Request {
        let mut parts = line.splitn(3, ' ');
        let method = parts.next().unwrap();
        let address = parts.next().unwrap();
        let url = Url::parse(PAGE).unwrap().join(address).unwrap();
        Request::new(method, url.as_str(), Body::new(false, parts.next())).unwrap()
    }

    #[test]
    fn reads_are_told_from_writes() {
        let reads = ["POST /api/report*", "https://a.test/*/list", "POST /rpc *.resources"].map(String::from);
        for (line, wanted) in [
            ("POST /api/post", true),
            ("GET /api/post", false),
            ("GET /post.php?action=edit&post=7", false),
            ("GET /post.php?action=trash&post=7&_wpnonce=9f2c", true),
            ("POST /api/search", false),
            ("DELETE /api/search", true),
            ("POST /list", true),
            ("POST /inbox/7/read", true),
            ("POST /api/report/all?q=1", false),
            ("POST https://a.test/v2/list", false),
            ("POST https://www.google-analytics.com/j", false),
            ("POST https://notgoogle-analytics.com/j", true),
            ("POST /matomo.php", true),
            ("POST http://localhost:3000/__dev_original-stack-frames", false),
            ("POST http://localhost:8081/symbolicate", false),
            ("POST http://localhost:3000/save-stack-frames", true),
            ("POST /symbolicate", true),
            (r#"POST /gql [{"query":"{ me }"},{"query":"query A { a }"}]"#, false),
            (r#"POST /gql {"query":"query A { a } mutation B { b }"}"#, true),
            (r#"POST /gql {"operationName":"getA","extensions":{"persistedQuery":{}}}"#, true),
            (r#"POST /save {"query":"query plans"}"#, true),
            (r#"POST /save {"name":"x","query":"{app=\"a\"}"}"#, true),
            (r#"PUT /save {"query":"{ me }"}"#, true),
            (r#"POST /rpc {"id":1,"method":"model.icon.read","params":[]}"#, false),
            (r#"POST /rpc {"id":1,"method":"model.party.create","params":[]}"#, true),
            (r#"POST /rpc {"id":1,"method":"model.party.resources","params":[]}"#, false),
            (r#"POST /rpc [{"jsonrpc":"2.0","method":"a.get"},{"jsonrpc":"2.0","method":"a set"}]"#, true),
            (r#"POST /rpc [{"jsonrpc":"2.0","method":"a.resources"},{"jsonrpc":"2.0","method":"a.set"}]"#, true),
            (r#"POST /call/partner/read {"jsonrpc":"2.0","method":"call"}"#, false),
            (r#"POST /hooks {"method":"get","url":"https://b.test"}"#, true),
            ("POST /ajax.php action=query-attachments&page=1", false),
            ("POST /rules/save action=get_mail", true),
            (r#"POST /grants {"action":"read","user":"bo"}"#, true),
            ("POST /api/search _method=DELETE", true),
            ("POST /items?_method=GET", false),
            (r#"WS wss://a.test/ {"type":"subscribe"}"#, false),
            (r#"WS wss://a.test/search {"type":"message"}"#, true),
        ] {
            assert_eq!(request(line).is_write(PAGE, &reads), wanted, "{line}");
        }
    }

    #[test]
    fn a_telemetry_vendors_own_page_writes() {
        let saving = request("POST https://analytics.google.com/admin/property");
        assert!(!saving.is_write(PAGE, &[]));
        assert!(saving.is_write("https://analytics.google.com/", &[]));
    }

    #[test]
    fn an_operation_is_named_by_what_tells_calls_apart() {
        for (line, wanted) in [
            ("POST /save title=a", None),
            (r#"POST /gql {"query":"mutation { publish { id } }"}"#, Some("publish")),
            (r#"POST /gql {"operationName":"Publish","query":"mutation Publish { a }"}"#, Some("Publish")),
            (
                r#"POST /rpc [{"jsonrpc":"2.0","method":"a.get"},{"jsonrpc":"2.0","method":"b.set"}]"#,
                Some("a.get, b.set"),
            ),
            ("POST /index.php?rest_route=%2Fv2%2Fposts%2F7&_method=PUT", Some("/v2/posts/7 PUT")),
            ("POST /?_task=mail _action=send&_to=bo", Some("send")),
            ("POST /up --b\r\nContent-Disposition: form-data; name=\"action\"\r\n\r\nupload\r\n--b--", Some("upload")),
            (r#"POST /todo {"action":"Ring Ada\nat home"}"#, None),
        ] {
            assert_eq!(request(line).operation().as_deref(), wanted, "{line}");
        }
    }

    #[test]
    fn a_link_may_write_if_it_has_the_signs() {
        for (address, wanted) in [
            ("/cart/add/7", true),
            ("/orders?do=reorder&id=7", true),
            ("/l?token=abc", true),
            ("/orders/7", false),
            ("/post/7?page=2", false),
            ("/find?q=delete", false),
            ("/blog/save-time-with-these-tips", false),
        ] {
            assert_eq!(request(&format!("GET {address}")).may_write_by_get(), wanted, "{address}");
        }
    }

    #[test]
    fn entered_text_is_found_however_it_is_written() {
        let texts = ["Grüße, Ada".to_owned(), "One\nTwo".into(), "5".into()];
        let carried = |line: &str| request(line).carried(&texts).len();
        assert_eq!(carried("POST /save a=Gr%C3%BC%C3%9Fe%2C+Ada&n=5"), 1);
        assert_eq!(carried(r#"POST /save {"a":"Gr\u00fc\u00dfe, Ada","b":"<p>One</p><p>Two</p>"}"#), 2);
        assert_eq!(carried("POST /save 5"), 1);
        assert_eq!(carried("POST /save at=1755"), 0);
    }

    #[test]
    fn a_short_text_is_found_only_as_a_whole_value() {
        for (line, wanted) in [
            (r#"POST /save {"lines":[{"count":5.0}]}"#, true),
            (r#"POST /save {"count":"5"}"#, true),
            ("POST /save a=1&count=5", true),
            ("POST /save?count=5", true),
            ("POST /save --x\r\nContent-Disposition: form-data; name=\"count\"\r\n\r\n5\r\n--x--", true),
            ("POST /save at=1755", false),
            (r#"POST /save {"id":5,"count":55}"#, false),
        ] {
            assert_eq!(request(line).has_value("5"), wanted, "{line}");
        }
    }
}
