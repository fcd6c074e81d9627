//! site_scan: one page of a crawl. The command line keeps the queue, so a crawl may outlast any call.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use surefoot_core::crawl::{self, MAX_ROBOTS_BYTES, Robots};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lint::counted;
use surefoot_core::operation::sites::SiteScan;
use surefoot_core::settings::Settings;
use url::Url;

use super::visit::{self, Visit};
use super::{list_within, memory};
use crate::call::Call;
use crate::client::Session;
use crate::draft::Draft;
use crate::host::Shared;
use crate::ops::invalid;
use crate::{explain, files, show};

const MAX_CACHED: usize = 16;
const FRESH_FOR: Duration = Duration::from_secs(600);
/// How often the browser of a scan is asked whether it is still wanted.
const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Scanners {
    robots: Mutex<VecDeque<Cached>>,
    /// For each client that scans, the owner of the profile that it scans in, and when that was last used.
    owners: Mutex<HashMap<u64, (Arc<Session>, Instant)>>,
}

/// For one client only, so that the next scan sees an edit to the file.
struct Cached {
    client: u64,
    address: Url,
    at: Instant,
    robots: Arc<Robots>,
}

pub async fn run(call: &Call<'_>, asked: &SiteScan) -> Result<Draft, Fault> {
    let wait = visit::wait_of(asked.wait)?;
    let url = Url::parse(&files::address(&asked.url, call.settings)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| invalid("only http and https sites can be scanned."))?;
    let settings = Settings { isolated: true, headless: Some(true), ..call.settings.clone() };
    let session = call.host.sites.scanners.stand_in(call, &settings)?;
    let visit = Visit::open(call, &session, &settings).await?;
    visit.tab().page.survey.refuse_downloads();
    let scanned = scan(call, &visit, &url, wait).await;
    visit.close().await;
    scanned
}

impl Scanners {
    /// A client's own throwaway profile may be signed in, so its scan gets another, until the client goes or stops.
    fn stand_in(&self, call: &Call, settings: &Settings) -> Result<Arc<Session>, Fault> {
        let mut owners = self.owners.lock();
        let (owner, used_at) = owners.entry(call.session.id).or_insert_with(|| {
            tokio::spawn(discard_when_done(Arc::clone(call.host), Arc::clone(call.session)));
            (Session::new(false), Instant::now())
        });
        *used_at = Instant::now();
        visit::stand_in(call.host, settings, owner)
    }
}

async fn discard_when_done(host: Arc<Shared>, client: Arc<Session>) {
    let owners = &host.sites.scanners.owners;
    while client.is_connected()
        && owners.lock().get(&client.id).is_some_and(|(_, used_at)| used_at.elapsed() < FRESH_FOR)
    {
        tokio::time::sleep(LOOK_EVERY).await;
    }
    let folder = owners.lock().remove(&client.id).and_then(|(owner, _)| owner.isolated.get().cloned());
    if let Some(folder) = folder {
        let _working = host.working();
        host.discard_profile(&folder).await;
    }
}

async fn scan(call: &Call<'_>, visit: &Visit<'_>, url: &Url, wait: Duration) -> Result<Draft, Fault> {
    let (tab, robots) = (visit.tab(), robots(call, visit, url).await?);
    if !robots.allows(url) {
        return Err(Fault::refused(Code::RobotsDisallowed, "the site's robots.txt forbids it."));
    }
    let mut draft = Draft::read(call.tool(), "");
    draft.has_verdict = true;
    draft.witness("crawlDelay", robots.delay().as_secs_f64());
    let arrived = visit.go(url.as_str(), wait).await;
    let (encoder, reached) = (tab.encoder(), tab.page.status().url);
    let (shown, landing) = (show::address(&reached, &encoder), Url::parse(&reached).ok());
    let landing = landing.filter(|landing| landing.origin() == url.origin() && robots.allows(landing));
    let tools = memory::own_tools(tab);
    let page = memory::known_page(tab, &tools).filter(|_| landing.is_some());
    // A page that has gone is forgotten too.
    let is_gone = arrived.as_ref().is_err_and(|fault| fault.code == Code::HttpError);
    if let Some(page) = page.clone().filter(|_| arrived.is_ok() || is_gone) {
        memory::store(call.host, page).await?;
    }
    let landing = arrived.and_then(|()| {
        landing
            .ok_or_else(|| Fault::failed(Code::NotAllowed, format!("it leads to {shown}, which is outside this scan.")))
    });
    let landing = match landing {
        Ok(landing) => landing,
        Err(fault) => {
            draft.fail(fault);
            return Ok(draft);
        }
    };

    let links =
        call.unless_called_off(tab.page.survey.links()).await?.map_err(|error| explain::fault(&error, &encoder))?;
    let mut links = crawl::pages_among(&links, &landing);
    links.retain(|link| Url::parse(link).is_ok_and(|link| robots.allows(&link)));
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut summary = format!("{} at {shown}", counted(names.len(), "tool"));
    if !names.is_empty() {
        summary += &format!(": {}", encoder.inline(&clip(&names.join(", "), 200)));
        summary += if page.is_none() { " (not kept, since the address may hold a secret)" } else { "" };
    }
    (draft.receipt.summary, draft.receipt.url) = (summary, Some(clip(&reached, 2000).into_owned()));
    list_within(
        call,
        &mut draft,
        links.iter().map(|link| format!("- link: {}", encoder.inline(link))),
        "the receipt has them",
    );
    draft.witness("tools", json!(names));
    draft.witness("links", links);
    Ok(draft)
}

async fn robots(call: &Call<'_>, visit: &Visit<'_>, url: &Url) -> Result<Arc<Robots>, Fault> {
    let (cache, client) = (&call.host.sites.scanners.robots, call.session.id);
    let address = url.join("/robots.txt").map_err(|_| invalid("that is no site's address."))?;
    let fits =
        |cached: &&Cached| cached.client == client && cached.address == address && cached.at.elapsed() < FRESH_FOR;
    if let Some(cached) = cache.lock().iter().find(fits) {
        return Ok(Arc::clone(&cached.robots));
    }
    let robots = match call.unless_called_off(visit.tab().page.survey.fetch(address.as_str(), MAX_ROBOTS_BYTES)).await?
    {
        Ok(Ok((status, body))) => Robots::new(status, &body),
        Ok(Err(name)) => return Err(Fault::failed(Code::NavigationFailed, explain::load_error(&name))),
        Err(_) => Err("it did not come".into()),
    };
    let unread = |why| format!("the site's robots.txt may forbid it, and {why}. Try again later.");
    let robots = Arc::new(robots.map_err(|why| Fault::refused(Code::RobotsDisallowed, unread(why)))?);
    let mut cache = cache.lock();
    cache.push_front(Cached { client, address, at: Instant::now(), robots: Arc::clone(&robots) });
    cache.truncate(MAX_CACHED);
    Ok(robots)
}
