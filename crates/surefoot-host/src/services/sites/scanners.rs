//! What a scan keeps from one page to the next: its throwaway profile, and each site's robots.txt.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::crawl::Robots;
use tokio::time::Instant;
use url::Url;

use crate::state::State;
use crate::state::activity::Activity;
use crate::state::profiles::Profiles;
use crate::state::session::{Session, SessionKind};

const MAX_CACHED: usize = 16;
const FRESH_FOR: Duration = Duration::from_secs(600);
/// How often the browser of a scan is asked whether it is still wanted.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Scanners {
    robots: Mutex<VecDeque<CachedRobots>>,
    /// For each client that scans, the owner of the profile that it scans in, and when that was last used.
    owners: Mutex<HashMap<u64, (Arc<Session>, Instant)>>,
    profiles: Arc<Profiles>,
    activity: Arc<Activity>,
}

/// For one client only, so that the next scan sees an edit to the file.
struct CachedRobots {
    client: u64,
    address: Url,
    at: Instant,
    robots: Arc<Robots>,
}

impl Scanners {
    pub fn new(state: &State) -> Self {
        Self {
            robots: Mutex::default(),
            owners: Mutex::default(),
            profiles: Arc::clone(&state.profiles),
            activity: Arc::clone(&state.activity),
        }
    }

    /// A client's own throwaway profile may be signed in, so its scan gets another, until the client goes or stops.
    pub fn profile_owner(self: &Arc<Self>, client: &Arc<Session>) -> Arc<Session> {
        let mut owners = self.owners.lock();
        let (owner, used_at) = owners.entry(client.id).or_insert_with(|| {
            tokio::spawn(Arc::clone(self).discard_when_done(Arc::clone(client)));
            (Session::new(SessionKind::Connection), Instant::now())
        });
        *used_at = Instant::now();
        Arc::clone(owner)
    }

    pub fn robots(&self, client: u64, address: &Url) -> Option<Arc<Robots>> {
        let fits = |cached: &&CachedRobots| {
            cached.client == client && cached.address == *address && cached.at.elapsed() < FRESH_FOR
        };
        self.robots.lock().iter().find(fits).map(|cached| Arc::clone(&cached.robots))
    }

    pub fn remember_robots(&self, client: u64, address: Url, robots: &Arc<Robots>) {
        let mut cache = self.robots.lock();
        cache.push_front(CachedRobots { client, address, at: Instant::now(), robots: Arc::clone(robots) });
        cache.truncate(MAX_CACHED);
    }

    async fn discard_when_done(self: Arc<Self>, client: Arc<Session>) {
        let owners = &self.owners;
        while client.is_connected()
            && owners.lock().get(&client.id).is_some_and(|(_, used_at)| used_at.elapsed() < FRESH_FOR)
        {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let folder = owners.lock().remove(&client.id).and_then(|(owner, _)| owner.isolated.get().cloned());
        if let Some(folder) = folder {
            let _working = self.activity.begin_work();
            self.profiles.discard(&folder).await;
        }
    }
}
