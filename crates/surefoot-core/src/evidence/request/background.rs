//! Analytics, polls and saved preferences, as their names show them.

use serde_json::Value;

use super::Request;
use crate::evidence::words;

/// Hosts that collect analytics or errors for other sites.
const TELEMETRY_HOSTS: &str = "google-analytics.com analytics.google.com googletagmanager.com doubleclick.net \
    ingest.sentry.io ingest.us.sentry.io ingest.de.sentry.io api.segment.io api-js.mixpanel.com api.amplitude.com \
    api2.amplitude.com browser-intake-datadoghq.com nr-data.net hotjar.io clarity.ms rs.fullstory.com i.posthog.com \
    cloudflareinsights.com events.data.microsoft.com";
const TELEMETRY_PATHS: &str =
    "/g/collect /cdn-cgi/rum /_vercel/insights/event /_vercel/insights/view /gen_204 /matomo.php";
const ANALYTICS_WORDS: &str = "analytics beacon collect impression impressions metrics pageview pixel rum telemetry \
    track tracking vitals";
/// These words also name records, so they count only if the page ignores the answer.
const REPORT_WORDS: &str = "batch event events log logs stat stats";
const POLL_WORDS: &str = "bus comet heartbeat keepalive longpoll longpolling ping poll polling pong presence";
const HEARTBEATS: &str = r#"ping pong heartbeat keepalive 2 3 {} {"type":6}"#;
const PREFERENCE_WORDS: &str = "pref prefs preference preferences";

/// Work that a page does beside what it was asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Background {
    Analytics,
    Poll,
    Preference,
}

impl Request {
    /// `is_unawaited` says that the page does nothing with the answer.
    pub fn background(&self, is_unawaited: bool) -> Option<Background> {
        let last = self.last_words();
        let all = words::split(&format!("{} {}", self.url.path(), self.names.join(" ")));
        let is_view_state = all.windows(2).any(|two| words::is_in("ui view tree", &two[0]) && two[1] == "state");
        if words::has_any(PREFERENCE_WORDS, &all) || is_view_state || self.holds_only_preferences() {
            return Some(Background::Preference);
        }
        let is_tracked = words::has_any("analytics telemetry", &all) && !self.is_named_as_write();
        let is_report = is_unawaited && (self.has_event() || words::has_any(REPORT_WORDS, &last));
        if self.is_for_telemetry() || is_tracked {
            Some(Background::Analytics)
        } else if self.is_named_as_write() {
            None
        } else if words::has_any(ANALYTICS_WORDS, &last) || is_report {
            Some(Background::Analytics)
        } else if words::has_any(POLL_WORDS, &last) || self.is_heartbeat() {
            Some(Background::Poll)
        } else {
            None
        }
    }

    /// Whether the name fits both an analytics report and a record, as `POST /events` does.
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
        self.is_socket_message() && (is_in_frame || text.is_empty() || words::is_in(HEARTBEATS, &text))
    }

    pub(super) fn is_for_telemetry(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let is_under =
            |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        words::is_in(TELEMETRY_PATHS, self.url.path()) || TELEMETRY_HOSTS.split_ascii_whitespace().any(is_under)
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
}
