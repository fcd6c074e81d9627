//! What a request does, as far as its method, address and body say.

use serde_json::Value;
use url::Url;

use super::{pattern, words};
use crate::unescape;

/// Hosts that collect analytics or errors for other sites.
const TELEMETRY_HOSTS: &str = "google-analytics.com analytics.google.com googletagmanager.com doubleclick.net \
    ingest.sentry.io ingest.us.sentry.io ingest.de.sentry.io api.segment.io api-js.mixpanel.com api.amplitude.com \
    api2.amplitude.com browser-intake-datadoghq.com nr-data.net hotjar.io clarity.ms rs.fullstory.com i.posthog.com \
    cloudflareinsights.com events.data.microsoft.com";
const TELEMETRY_PATHS: &str =
    "/g/collect /cdn-cgi/rum /_vercel/insights/event /_vercel/insights/view /gen_204 /matomo.php";
/// Parameters that tell the calls on one endpoint apart.
const OPERATION_PARAMETERS: &[&str] = &["rest_route", "action", "_action", "_method"];
const GRAPHQL_KEYS: &str = "query variables operationName extensions id";
const ANALYTICS_WORDS: &str = "analytics beacon collect impression impressions metrics pageview pixel rum telemetry \
    track tracking vitals";
/// These also name records, so they count only on a request that is sent as a report would be.
const REPORT_WORDS: &str = "batch event events log logs stat stats";
const POLL_WORDS: &str = "bus comet heartbeat keepalive longpoll longpolling ping poll polling pong presence";
const HEARTBEATS: &str = r#"ping pong heartbeat keepalive 2 3 {} {"type":6}"#;
const PREFERENCE_WORDS: &str = "pref prefs preference preferences";
const SIGN_IN_WORDS: &str = "auth authenticate authorize login logon session sessions signin sso token";
const MAX_NAME_BYTES: usize = 100;
const MAX_NAMES: usize = 20;

/// A request or WebSocket message, read once for all that is asked of it.
#[derive(Debug, Clone)]
pub struct Request {
    /// An HTTP method, or `WS`.
    pub method: String,
    pub url: Url,
    /// What tells it from other calls on its endpoint. A batch has several.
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
    /// It is large or holds a file, and the browser did not pass it on.
    Unseen,
}

/// Where the names came from, which says how far they can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Calls {
    Parameters,
    JsonRpc,
    GraphQl { only_queries: bool },
}

/// Work that a page does beside what it was asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Background {
    Analytics,
    Poll,
    Preference,
}

impl Request {
    /// `None` for an address that reaches no site.
    pub fn new(method: &str, url: &str, body: Body) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"))?;
        let json = serde_json::from_str(body.text()).unwrap_or_default();
        let mut request =
            Self { method: method.to_owned(), url, names: Vec::new(), calls: Calls::Parameters, body, json };
        (request.calls, request.names) =
            request.graphql().or_else(|| request.json_rpc()).unwrap_or_else(|| request.named());
        request.names.retain(|name| is_name(name));
        request.names.dedup();
        request.names.truncate(MAX_NAMES);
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

    /// Whether it may change something. `reads` are the user's patterns. When in doubt, it does.
    pub fn is_write(&self, page_url: &str, reads: &[String]) -> bool {
        let is_read = match self.method.as_str() {
            "GET" => !self.is_signed_command(),
            "HEAD" | "OPTIONS" => true,
            "POST" | "WS" => self.is_named_as_read(),
            _ => false,
        };
        let is_telemetry = self.is_for_telemetry() && self.is_third_party(page_url);
        !is_read && !is_telemetry && !reads.iter().any(|read| self.matches(read))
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
        Url::parse(page_url).is_ok_and(|page| site_of(&page) != site_of(&self.url))
    }

    /// Whether its method or its name says that it changes something.
    pub fn is_named_as_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE") || words::has_write_verb(&self.last_words())
    }

    pub fn is_named_as_sign_in(&self) -> bool {
        names_sign_in(&self.last_words())
    }

    /// As `/login/identifier` is, and `/login/reset` and `/logins/7` are not.
    pub fn is_step_of_sign_in(&self) -> bool {
        let path = self.url.path();
        let is_under_sign_in = path.split('/').take(3).any(|part| words::is_in("login signin", &words::bare(part)));
        is_under_sign_in && self.names.is_empty() && !words::has_write_verb(&words::split(path))
    }

    /// Its name is that of a report, and may as well be a record's, as in `POST /events`.
    pub fn is_named_as_report(&self) -> bool {
        words::has_any(REPORT_WORDS, &self.last_words()) && !self.is_named_as_write()
    }

    /// Whether more than its name says that it is analytics.
    pub fn is_plainly_analytics(&self) -> bool {
        self.background(false) == Some(Background::Analytics) || self.has_event()
    }

    fn has_event(&self) -> bool {
        ["event", "events", "event_name", "eventName"].iter().any(|key| !self.json[key].is_null())
    }

    /// The common protocols' messages that keep a socket open.
    fn is_heartbeat(&self) -> bool {
        let text =
            self.body.text().trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '"').to_lowercase();
        let is_in_frame = self.json.as_array().is_some_and(|frame| frame.iter().any(|part| part == "heartbeat"));
        self.method == "WS" && (is_in_frame || text.is_empty() || words::is_in(HEARTBEATS, &text))
    }

    /// Sending it twice leaves what sending it once does.
    pub fn is_idempotent(&self) -> bool {
        self.method == "PUT" || self.method == "PATCH"
    }

    /// Whether a label such as "Track parcel" names it.
    pub fn is_named_by(&self, label: &str) -> bool {
        let stem = |word: &String| word.trim_end_matches('s').to_owned();
        let own: Vec<String> = self.last_words().iter().map(stem).collect();
        words::split(label).iter().map(stem).any(|word| word.len() > 2 && own.contains(&word))
    }

    /// `is_unawaited` says that the page does nothing with the answer.
    pub fn background(&self, is_unawaited: bool) -> Option<Background> {
        let (last, all) = (self.last_words(), words::split(&format!("{} {}", self.url.path(), self.names.join(" "))));
        let is_view_state = all.windows(2).any(|two| words::is_in("ui view tree", &two[0]) && two[1] == "state");
        if words::has_any(PREFERENCE_WORDS, &all) || is_view_state || self.holds_only_preferences() {
            return Some(Background::Preference);
        }
        let is_tracked = words::has_any("analytics telemetry", &all) && !self.is_named_as_write();
        let is_report = is_unawaited && (self.has_event() || words::has_any(REPORT_WORDS, &last));
        match () {
            () if self.is_for_telemetry() || is_tracked => Some(Background::Analytics),
            () if self.is_named_as_write() => None,
            () if words::has_any(ANALYTICS_WORDS, &last) || is_report => Some(Background::Analytics),
            () if words::has_any(POLL_WORDS, &last) || self.is_heartbeat() => Some(Background::Poll),
            () => None,
        }
    }

    /// Those of `texts` that it sends along. A body that cannot be seen is taken to hold them all.
    pub fn carried<'a>(&self, texts: &'a [String]) -> Vec<&'a String> {
        if texts.is_empty() || self.body == Body::Unseen {
            return texts.iter().collect();
        }
        let body = if self.json.is_null() { self.body.text().to_owned() } else { all_texts(&self.json) };
        let written = format!("{body} {}", self.url.query().unwrap_or_default());
        let sent = words::bare(&written) + &words::bare(&unescape::undone(&written, unescape::from_address));
        // An editor puts markup between lines, so the start of a text stands for all of it.
        let start = |text: &str| words::bare(text.trim().lines().next().unwrap_or_default()).chars().take(24).collect();
        let is_sent = |start: String| start.chars().count() >= 3 && sent.contains(&start);
        texts.iter().filter(|text| is_sent(start(text)) || text.trim() == self.body.text().trim()).collect()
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
            Calls::Parameters if self.method == "WS" => {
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

    /// A link with a verb and a one-time token is a command, though its method promises otherwise.
    fn is_signed_command(&self) -> bool {
        self.has_nonce() && words::has_write_verb(&self.last_words())
    }

    fn has_nonce(&self) -> bool {
        let is_nonce = |name: &str| ["nonce", "csrf", "xsrf", "sesskey"].iter().any(|sign| name.contains(sign));
        self.url.query_pairs().any(|(name, _)| is_nonce(&name.to_lowercase()) || words::is_in("token _token", &name))
    }

    fn is_for_telemetry(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let is_under =
            |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        words::is_in(TELEMETRY_PATHS, self.url.path()) || TELEMETRY_HOSTS.split_ascii_whitespace().any(is_under)
    }

    /// The words that say what it does: the end of each name, or else of its path.
    fn last_words(&self) -> Vec<String> {
        if self.names.is_empty() {
            return words::split(words::last_part(self.url.path()));
        }
        self.names.iter().flat_map(|name| words::split(words::last_part(name))).collect()
    }

    fn holds_only_preferences(&self) -> bool {
        let only_member =
            |value: &'_ Value| value.as_object().filter(|members| members.len() == 1)?.keys().next().cloned();
        let mut value = &self.json;
        while let Some(name) = only_member(value) {
            if words::has_any(PREFERENCE_WORDS, &words::split(&name)) {
                return true;
            }
            value = &value[name];
        }
        false
    }

    fn batch(&self) -> &[Value] {
        self.json.as_array().map_or(std::slice::from_ref(&self.json), Vec::as_slice)
    }

    /// A document that mentions a mutation at all is no query, nor is one that is sent only as a hash.
    fn graphql(&self) -> Option<(Calls, Vec<String>)> {
        let is_operation = |call: &Value| {
            let has_own_keys =
                call.as_object().is_some_and(|call| call.keys().all(|key| words::is_in(GRAPHQL_KEYS, key)));
            has_own_keys && (document_of(call).is_some() || call["extensions"]["persistedQuery"].is_object())
        };
        let is_query = |call: &Value| document_of(call).is_some_and(|words| !words.contains(&"mutation"));
        let name = |call: &Value| {
            let in_document = || document_of(call)?.into_iter().find(|word| !words::is_in("query mutation", word));
            call["operationName"].as_str().or_else(in_document).map(str::to_owned)
        };
        let calls = self.batch();
        (!calls.is_empty() && calls.iter().all(is_operation)).then(|| {
            (Calls::GraphQl { only_queries: calls.iter().all(is_query) }, calls.iter().filter_map(name).collect())
        })
    }

    /// `None` for a member of a batch that is no call.
    fn rpc_methods(&self) -> impl Iterator<Item = Option<&str>> {
        self.batch().iter().map(|call| {
            let has_own_keys = call.as_object()?.keys().all(|key| words::is_in("jsonrpc id method params", key));
            let is_call = call.get("jsonrpc").is_some() || (has_own_keys && call.get("params").is_some());
            call["method"].as_str().filter(|_| is_call)
        })
    }

    fn json_rpc(&self) -> Option<(Calls, Vec<String>)> {
        let names: Vec<String> = self.rpc_methods().map(|name| name.map(str::to_owned)).collect::<Option<_>>()?;
        (!names.is_empty()).then_some((Calls::JsonRpc, names))
    }

    fn named(&self) -> (Calls, Vec<String>) {
        let in_message = ["type", "op", "event"].iter().filter(|_| self.method == "WS");
        let in_message = in_message.filter_map(|name| Some(self.json[name].as_str()?.to_owned()));
        let names = OPERATION_PARAMETERS.iter().filter_map(|name| self.parameter(name));
        (Calls::Parameters, names.chain(in_message).collect())
    }

    /// From the address, or else from the body in any of a form's encodings.
    fn parameter(&self, wanted: &str) -> Option<String> {
        let text = self.body.text();
        let in_pairs = |pairs: &str| {
            url::form_urlencoded::parse(pairs.as_bytes())
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value.into_owned())
        };
        let in_body = || match &self.json {
            Value::Null if text.starts_with("--") => {
                Some(text.split_once(&format!("; name=\"{wanted}\"\r\n\r\n"))?.1.lines().next()?.to_owned())
            }
            Value::Null => in_pairs(text),
            json => json[wanted].as_str().map(str::to_owned),
        };
        self.url.query().and_then(in_pairs).or_else(in_body)
    }
}

impl Body {
    /// As the browser reports one.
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

/// Anything else may be what a person typed, which does not belong in a receipt.
fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:$".contains(c))
}

/// The words of a call's GraphQL document, if it has one.
fn document_of(call: &Value) -> Option<Vec<&str>> {
    let mut code = call["query"]
        .as_str()?
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .peekable();
    let first = code.peek()?;
    let starts_as_one = ["query", "mutation", "{", "fragment"].iter().any(|start| first.starts_with(start));
    let words =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty());
    (starts_as_one && call["query"].as_str()?.contains('{')).then(|| words.collect())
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

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const PAGE: &str = "https://app.a.test/posts/new";

    /// From a line such as `POST /save {"a":1}`.
    pub fn request(line: &str) -> Request {
        let mut parts = line.splitn(3, ' ');
        let (method, address) = (parts.next().unwrap(), parts.next().unwrap());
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
}
