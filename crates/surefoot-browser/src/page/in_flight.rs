//! The requests that all the tabs of a context have under way. One that ends leaves an idle connection behind.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::time::Instant;

/// A write waits for a request until that is this old. An older one is seldom just about to end.
pub(super) const YOUNG: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(super) struct InFlight {
    /// Those that have lately begun, by id.
    young: HashMap<String, Young>,
    /// Those that we keep paused, and that so use no connection.
    queued: HashSet<String>,
    /// How many of them are writes, by origin.
    queued_writes: HashMap<String, usize>,
}

struct Young {
    origin: String,
    began: Instant,
    ended: Option<Instant>,
}

/// As the browser spells an address, without parsing it.
pub(super) fn origin_of(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or("", |(at, _)| &url[..at])
}

impl InFlight {
    pub fn begin(&mut self, id: &str, origin: &str) {
        self.young.retain(|_, request| request.began.elapsed() < YOUNG * 2);
        self.young.insert(id.to_owned(), Young { origin: origin.to_owned(), began: Instant::now(), ended: None });
    }

    pub fn end(&mut self, id: &str) {
        self.young.get_mut(id).into_iter().for_each(|request| request.ended = Some(Instant::now()));
    }

    pub fn queue(&mut self, id: &str, origin: &str, is_write: bool) {
        self.queued.insert(id.to_owned());
        if is_write {
            *self.queued_writes.entry(origin.to_owned()).or_default() += 1;
        }
    }

    /// It is about to leave.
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

    /// When the last request to `origin` stops being young, if one is.
    pub fn busy_until(&self, origin: &str) -> Option<Instant> {
        let running = self.neighbours(origin).filter(|request| request.ended.is_none());
        running.map(|request| request.began + YOUNG).max().filter(|until| *until > Instant::now())
    }

    /// Whether a request to `origin` has begun or ended since then.
    pub fn has_changed_since(&self, origin: &str, since: Instant) -> bool {
        self.neighbours(origin).any(|request| request.ended.unwrap_or(request.began) >= since)
    }

    fn neighbours(&self, origin: &str) -> impl Iterator<Item = &Young> {
        let is_neighbour =
            move |(id, request): &(&String, &Young)| request.origin == origin && !self.queued.contains(*id);
        self.young.iter().filter(is_neighbour).map(|(_, request)| request)
    }
}
