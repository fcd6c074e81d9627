//! site_scan: one page of a crawl. The command line keeps the queue, so a crawl may outlast any call.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::crawl::{self, MAX_ROBOTS_BYTES, Robots};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint::counted;
use surefoot_core::receipt::ToolEntry;
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};
use url::Url;

use super::Handler;
use super::common::output_file;
use super::common::visit::{self, Visit};
use crate::action::call::Call;
use crate::result::explain::{self, invalid};
use crate::result::{ToolResult, wording};
use crate::services::files;
use crate::services::sites::known;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteScan {
    /// The one page to visit.
    pub url: String,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
}

impl Tool for SiteScan {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::SITES),
        ..Definition::new::<Self>(
            "site_scan",
            ToolKind::HostAct,
            "Visit one page logged out, if robots.txt allows: remember its tools and give its links.",
        )
    };
}

impl Handler for SiteScan {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let wait = visit::wait_of(self.wait)?;
        let url = Url::parse(&files::address(&self.url, call.settings)?).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| invalid("only http and https sites can be scanned."))?;
        let settings = Settings { isolated: true, headless: Some(true), ..call.settings.clone() };
        let session =
            visit::visitor(&call.state.profiles, &settings, &call.services.scanners.profile_owner(call.session))?;
        let visit = Visit::open(call, &session, &settings).await?;
        visit.tab().page.survey.refuse_downloads();
        let scanned = scan(call, &visit, &url, wait).await;
        visit.close().await;
        scanned
    }
}

async fn scan(call: &Call<'_>, visit: &Visit<'_>, url: &Url, wait: Duration) -> Result<ToolResult, ToolError> {
    let tab = visit.tab();
    let robots = robots(call, visit, url).await?;
    if !robots.allows(url) {
        return Err(ToolError::refused(
            Code::RobotsDisallowed,
            "the site's robots.txt forbids it to be scanned. Open its pages one by one instead.",
        ));
    }
    let mut result = ToolResult::read(call.tool(), "");
    result.has_headline = true;
    result.receipt.evidence.crawl_delay = Some(robots.delay().as_secs_f64());
    let arrived = visit.go(url.as_str(), wait).await;
    let encoder = tab.encoder();
    let reached = tab.page.status().url;
    let shown = wording::address(&reached, &encoder);
    let landing = Url::parse(&reached).ok();
    let landing = landing.filter(|landing| landing.origin() == url.origin() && robots.allows(landing));
    let tools = known::own_tools(tab);
    let page = known::known_page(tab, &tools).filter(|_| landing.is_some());
    // A page that has gone is forgotten too.
    let is_gone = arrived.as_ref().is_err_and(|error| error.code == Code::HttpError);
    if let Some(page) = page.clone().filter(|_| arrived.is_ok() || is_gone) {
        call.services.sites.store(page).await?;
    }
    let landing = arrived.and_then(|()| {
        landing.ok_or_else(|| {
            ToolError::failed(Code::NotAllowed, format!("it leads to {shown}, which is outside this scan."))
        })
    });
    let landing = match landing {
        Ok(landing) => landing,
        Err(error) => {
            result.fail(error);
            return Ok(result);
        }
    };

    let links =
        call.cancellable(tab.page.survey.links()).await?.map_err(|error| explain::browser_error(&error, &encoder))?;
    let mut links = crawl::pages_among(&links, &landing);
    links.retain(|link| Url::parse(link).is_ok_and(|link| robots.allows(&link)));
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut summary = format!("{} at {shown}", counted(names.len(), "tool"));
    if !names.is_empty() {
        summary += &format!(": {}", encoder.inline(&clip(&names.join(", "), 200)));
        summary += if page.is_none() { " (not kept, since the address may hold a secret)" } else { "" };
    }
    result.receipt.summary = summary;
    result.receipt.url = Some(clip(&reached, 2000).into_owned());
    output_file::list_within(
        call.budget,
        &mut result,
        links.iter().map(|link| format!("- link: {}", encoder.inline(link))),
        "the receipt has them",
    );
    result.receipt.evidence.tools = Some(names.iter().map(|name| ToolEntry::Name((*name).to_owned())).collect());
    result.receipt.evidence.links = Some(links);
    Ok(result)
}

async fn robots(call: &Call<'_>, visit: &Visit<'_>, url: &Url) -> Result<Arc<Robots>, ToolError> {
    let address = url
        .join("/robots.txt")
        .map_err(|_| invalid("that is not a site's address. Give one such as https://example.com."))?;
    if let Some(robots) = call.services.scanners.robots(call.session.id, &address) {
        return Ok(robots);
    }
    let robots = match call.cancellable(visit.tab().page.survey.fetch(address.as_str(), MAX_ROBOTS_BYTES)).await? {
        Ok(Ok((status, body))) => Robots::new(status, &body),
        Ok(Err(name)) => return Err(ToolError::failed(Code::NavigationFailed, explain::load_error(&name))),
        Err(_) => Err("it could not be fetched".into()),
    };
    let unread = |why| format!("the site's robots.txt has to allow a scan, but {why}. Try again later.");
    let robots = Arc::new(robots.map_err(|why| ToolError::refused(Code::RobotsDisallowed, unread(why)))?);
    call.services.scanners.remember_robots(call.session.id, address, &robots);
    Ok(robots)
}
