//! The tools that Playwright MCP has beyond our default ones. `scripts/compat/playwright.sh` holds them against the real one;
//! these test what surefoot promises on top.

mod gestures;
mod listing;
mod logs;
mod site_state;
mod targets;
mod video;

use crate::support::{Agent, Site, World};

const IMPATIENT: [&str; 2] = ["--timeout-action", "400"];
const PRELUDE: &str = "<script>const post = (path, value) => fetch(path, { method: 'POST', body: value })</script>";

/// An agent that has the first of the pages open.
async fn start(flags: &[&str], pages: &[(&str, &str)]) -> (Agent, Site, World) {
    let (world, site) = (World::new(), Site::serve(&[]).await);
    pages.iter().for_each(|(path, html)| site.page(path, &format!("{PRELUDE}{html}")));
    let agent = world.agent_with(flags).await;
    agent.open(&site.url(pages[0].0)).await;
    (agent, site, world)
}

fn bodies(site: &Site, path: &str) -> Vec<String> {
    site.posts_to(path).into_iter().map(|post| post.body).collect()
}
