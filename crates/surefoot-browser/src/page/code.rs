//! Follows the version of a page's scripts, where the page is one that a developer is working on.

use std::collections::HashMap;
use std::sync::Arc;

use surefoot_core::evidence::code::{self, CodeVersion};
use url::Url;

use super::Page;
use super::requests::response_body;
use crate::cdp::Session;

/// How many scripts of one page are read, for want of an ETag.
const MAX_READ: usize = 20;

/// Of the top document.
#[derive(Default)]
pub(crate) struct Scripts {
    pub version: CodeVersion,
    /// Those that are to be read once they have arrived, by request.
    arriving: HashMap<String, Url>,
    read_count: usize,
}

impl Page {
    pub(super) fn note_script(&self, id: &str, url: &str, etag: Option<&str>) {
        let Some(url) = Url::parse(url).ok().filter(code::is_under_development) else { return };
        let scripts = &mut self.state.lock().scripts;
        if etag.is_some() {
            scripts.version.add_script(&url, etag);
        } else if scripts.read_count < MAX_READ {
            scripts.read_count += 1;
            scripts.arriving.insert(id.to_owned(), url);
        }
    }

    pub(super) fn read_script(self: &Arc<Self>, id: &str, session: &Session) {
        let Some(url) = self.state.lock().scripts.arriving.remove(id) else { return };
        let (page, body) = (Arc::clone(self), response_body(session, id));
        let generation = self.state.lock().frames.main().generation;
        tokio::spawn(async move {
            let Ok(body) = body.await else { return };
            let mut state = page.state.lock();
            if state.frames.main().generation == generation {
                state.scripts.version.add_script(&url, code::digest_of(&String::from_utf8_lossy(&body)));
            }
        });
    }
}
