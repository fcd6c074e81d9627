//! The requests that all the tabs of a context have under way. One that ends leaves an idle connection behind.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::time::Instant;

/// A write waits for another request only until that is this old. An older one is seldom just about to end.
const RECENT: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct InFlight {
    /// Those that have lately begun, by id.
    recent: HashMap<String, RecentRequest>,
    /// Those that we keep paused, and that so use no connection.
    queued: HashSet<String>,
    /// How many of them are writes, by origin.
    queued_writes: HashMap<String, usize>,
}

struct RecentRequest {
    origin: String,
    began: Instant,
    ended: Option<Instant>,
}

/// As the browser spells an address, without parsing it.
pub fn origin_of(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or("", |(at, _)| &url[..at])
}

impl InFlight {
    pub fn begin(&mut self, id: &str, origin: &str) {
        self.recent.retain(|_, request| request.began.elapsed() < RECENT * 2);
        self.recent
            .insert(id.to_owned(), RecentRequest { origin: origin.to_owned(), began: Instant::now(), ended: None });
    }

    pub fn end(&mut self, id: &str) {
        if let Some(request) = self.recent.get_mut(id) {
            request.ended = Some(Instant::now());
        }
    }

    pub fn queue(&mut self, id: &str, origin: &str, is_write: bool) {
        self.queued.insert(id.to_owned());
        if is_write {
            *self.queued_writes.entry(origin.to_owned()).or_default() += 1;
        }
    }

    /// A queued request is about to leave.
    pub fn release(&mut self, id: &str, origin: &str) {
        self.queued.remove(id);
        self.begin(id, origin);
    }

    pub fn note_write_left(&mut self, origin: &str) {
        self.queued_writes.entry(origin.to_owned()).and_modify(|count| *count -= 1);
        self.queued_writes.retain(|_, count| *count > 0);
    }

    pub fn has_queued_write(&self, origin: &str) -> bool {
        self.queued_writes.contains_key(origin)
    }

    /// When the last request to `origin` stops being recent, if one is.
    pub fn busy_until(&self, origin: &str) -> Option<Instant> {
        let running = self.requests_to(origin).filter(|request| request.ended.is_none());
        running.map(|request| request.began + RECENT).max().filter(|until| *until > Instant::now())
    }

    /// Whether a request to `origin` has begun or ended since then.
    pub fn has_changed_since(&self, origin: &str, since: Instant) -> bool {
        self.requests_to(origin).any(|request| request.ended.unwrap_or(request.began) >= since)
    }

    fn requests_to(&self, origin: &str) -> impl Iterator<Item = &RecentRequest> {
        let is_to_origin =
            move |(id, request): &(&String, &RecentRequest)| request.origin == origin && !self.queued.contains(*id);
        self.recent.iter().filter(is_to_origin).map(|(_, request)| request)
    }
}
