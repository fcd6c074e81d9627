//! From a place in a script or a style sheet to the place in the developer's source.
//!
//! Nothing is fetched until a place is asked for. A map that is too large, broken, slow or on another origin is skipped,
//! and the place then stays as it is.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use parking_lot::Mutex;
use sourcemap::DecodedMap;
use surefoot_core::origin::is_local;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::frames::Frames;
use super::interception::Interception;
use super::liveness::Liveness;
use super::resource::{self, Wanted};
use crate::Place;
use crate::cdp::Session;
use crate::cdp::debugger::{self, ParsedScript};
use crate::cdp::network::GetResponseBody;
use crate::model::network::{NetworkEvent, Progress, Resource, header};

/// For a script or style sheet, and for its map.
const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 5000;
const MAX_MAPS: usize = 16;
/// A longer line was not written by hand.
const MAX_CODE_BYTES: usize = 400;

type Loading<T> = Shared<BoxFuture<'static, T>>;

pub struct SourceMaps {
    loader: Loader,
    /// The scripts and style sheets that the page has fetched, by address. No other is ever asked for again, since
    /// a GET of a page may act.
    files: Mutex<HashMap<String, File>>,
    maps: Mutex<HashMap<String, Loading<Option<Arc<Map>>>>>,
    evaluated: Arc<Mutex<Evaluated>>,
}

/// A place, with what its source map says of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub place: Place,
    /// It is in a package or in a bundler's own code.
    pub is_library: bool,
}

#[derive(Clone)]
struct File {
    request: String,
    session: Session,
    /// Where its headers say that its map is.
    map_url: Option<String>,
}

/// The scripts that have a name but no address, as a bundler's evaluated modules do.
#[derive(Default)]
struct Evaluated {
    listing: Option<Loading<()>>,
    by_name: HashMap<String, ParsedScript>,
}

pub(super) struct Map {
    decoded: DecodedMap,
    /// What the names of its sources are relative to.
    base: Url,
}

#[derive(Clone)]
struct Loader {
    frames: Arc<Frames>,
    liveness: Arc<Liveness>,
    interception: Arc<Interception>,
}

impl SourceMaps {
    pub(super) fn new(frames: &Arc<Frames>, liveness: &Arc<Liveness>, interception: &Arc<Interception>) -> Self {
        let loader = Loader {
            frames: Arc::clone(frames),
            liveness: Arc::clone(liveness),
            interception: Arc::clone(interception),
        };
        Self { loader, files: Mutex::default(), maps: Mutex::default(), evaluated: Arc::default() }
    }

    /// Gives `place` itself if no map has it by the deadline. A later call goes on with what this one began.
    pub async fn source_of(&self, place: &Place, deadline: Instant) -> Source {
        let unmapped = Source { place: place.clone(), is_library: place.is_library() };
        if unmapped.is_library || place.line == 0 {
            return unmapped;
        }
        let map = match self.map_of(&place.file) {
            Some(loading) => timeout_at(deadline, loading).await.ok().flatten(),
            None => None,
        };
        let Some((mut source, map)) = map.and_then(|map| Some((map.source_of(place)?, map))) else { return unmapped };
        if is_local(&self.loader.frames.url()) {
            let line = map.source_text_of(place).and_then(|text| text.lines().nth(source.place.line as usize - 1));
            source.place.code =
                line.map(str::trim).filter(|line| (1..=MAX_CODE_BYTES).contains(&line.len())).map(str::to_owned);
        }
        source
    }

    /// The innermost frames that are in the developer's own code, each line once.
    pub async fn own_frames(&self, stack: &[Place], most: usize, deadline: Instant) -> Vec<Place> {
        let mut own: Vec<Place> = Vec::new();
        for frame in stack {
            if own.len() == most {
                break;
            }
            let Source { place, is_library } = self.source_of(frame, deadline).await;
            if !is_library && !own.iter().any(|known| known.file == place.file && known.line == place.line) {
                own.push(place);
            }
        }
        own
    }

    /// For a style sheet, whose `reference` to its map the browser knows. `owner` is its address, or else its page's.
    pub(super) async fn map_of_sheet(&self, reference: String, owner: Url) -> Option<Arc<Map>> {
        self.loader.map_at(reference, owner).await
    }

    /// GETs a source file, if the tab's origin policy allows it.
    pub(super) async fn load(&self, url: &Url) -> Option<Vec<u8>> {
        self.loader.load(url).await
    }

    pub(super) fn note_network_event(&self, event: &NetworkEvent, session: &Session) {
        let Progress::Answered { resource: Resource::Script | Resource::Style, response, .. } = &event.progress else {
            return;
        };
        let mut files = self.files.lock();
        if files.len() >= MAX_FILES {
            files.clear();
        }
        let map_url = ["sourcemap", "x-sourcemap"].iter().find_map(|name| header(&response.headers, name));
        let file =
            File { request: event.request.clone(), session: session.clone(), map_url: map_url.map(str::to_owned) };
        // New code may have come under an old name.
        self.maps.lock().retain(|name, _| *name != response.url && files.contains_key(name));
        *self.evaluated.lock() = Evaluated::default();
        if response.url.starts_with("http") {
            files.insert(response.url.clone(), file);
        }
    }

    pub(super) fn note_parsed(&self, script: ParsedScript) {
        let by_name = &mut self.evaluated.lock().by_name;
        let is_latest = by_name.get(&script.url).is_none_or(|known| known.number() < script.number());
        let is_library = Place::in_file(&script.url, None).is_library();
        if is_latest && !is_library && !script.url.starts_with("http") && by_name.len() < MAX_FILES {
            by_name.insert(script.url.clone(), script);
        }
    }

    fn map_of(&self, name: &str) -> Option<Loading<Option<Arc<Map>>>> {
        if let Some(known) = self.maps.lock().get(name) {
            return Some(known.clone());
        }
        let loader = self.loader.clone();
        let file = self.files.lock().get(name).cloned();
        let loading = match file {
            Some(file) => loader.map_of_file(Url::parse(name).ok()?, file).boxed(),
            // Listing scripts takes a large page's process a while, which only its developer has a use for.
            None if name.starts_with("http") || !is_local(&loader.frames.url()) => return None,
            None => loader.map_of_evaluated(name.to_owned(), Arc::clone(&self.evaluated)).boxed(),
        };
        let mut maps = self.maps.lock();
        if maps.len() >= MAX_MAPS {
            maps.clear();
        }
        Some(maps.entry(name.to_owned()).or_insert(loading.shared()).clone())
    }
}

impl Loader {
    async fn map_of_file(self, url: Url, file: File) -> Option<Arc<Map>> {
        let reference = match file.map_url {
            Some(reference) => reference,
            None => {
                // The browser's copy is the one that ran, but it keeps only small and recent ones.
                let text =
                    match self.liveness.race(file.session.call(GetResponseBody { request_id: file.request })).await {
                        Ok(kept) => kept.into_bytes(),
                        Err(_) => self.load(&url).await?,
                    };
                reference_in(&String::from_utf8_lossy(&text))?.to_owned()
            }
        };
        self.map_at(reference, url).await
    }

    async fn map_of_evaluated(self, name: String, evaluated: Arc<Mutex<Evaluated>>) -> Option<Arc<Map>> {
        let listing = {
            let mut evaluated = evaluated.lock();
            // A script may have been evaluated since the last listing.
            if !evaluated.by_name.contains_key(&name) {
                evaluated.listing.take_if(|listing| listing.peek().is_some());
            }
            let list =
                || join_all(self.frames.sessions().iter().map(debugger::list_scripts)).map(drop).boxed().shared();
            evaluated.listing.get_or_insert_with(list).clone()
        };
        listing.await;
        let reference = evaluated.lock().by_name.get(&name)?.source_map_url.clone();
        self.map_at(reference, Url::parse(&self.frames.url()).ok()?).await
    }

    /// `owner` is the address of the file that has the reference, or else of its page.
    async fn map_at(&self, reference: String, owner: Url) -> Option<Arc<Map>> {
        if reference.is_empty() || reference.len() > MAX_BYTES {
            return None;
        }
        let (bytes, base) = match reference.starts_with("data:") {
            true => (None, owner),
            false => {
                let url = owner.join(&reference).ok().filter(|url| url.origin() == owner.origin())?;
                (Some(self.load(&url).await?), url)
            }
        };
        let decode = move || match bytes {
            Some(bytes) => sourcemap::decode_slice(&bytes),
            None => sourcemap::decode_data_url(&reference),
        };
        let decoded = tokio::task::spawn_blocking(decode).await.ok()?.ok()?;
        Some(Arc::new(Map { decoded, base }))
    }

    async fn load(&self, url: &Url) -> Option<Vec<u8>> {
        if !self.interception.policy().allows(url.as_str()) {
            return None;
        }
        let (status, body) = match self.interception.project_file(url.as_str()) {
            Some(file) => (file.status, file.body),
            None => {
                resource::load(&self.frames, &self.liveness, url.as_str(), Wanted::Whole, MAX_BYTES).await.ok()?.ok()?
            }
        };
        (status == 200 && body.len() < MAX_BYTES).then_some(body)
    }
}

impl Map {
    /// The text of the file that a place comes from, if the map has it.
    pub(super) fn source_text_of(&self, place: &Place) -> Option<&str> {
        let token = self.decoded.lookup_token(place.line - 1, place.column.saturating_sub(1))?;
        token.sourcemap().get_source_contents(token.get_src_id())
    }

    pub(super) fn source_of(&self, place: &Place) -> Option<Source> {
        let token = self.decoded.lookup_token(place.line - 1, place.column.saturating_sub(1))?;
        let name = token.get_source().filter(|name| !name.is_empty())?;
        // Bundlers write paths on the developer's disk that way.
        let file = if name.starts_with('/') { name.to_owned() } else { self.base.join(name).ok()?.into() };
        let place = Place::from_zero_based(file, token.get_src_line(), token.get_src_col());
        let is_ignored = token.sourcemap().ignore_list().any(|source| *source == token.get_src_id());
        Some(Source { is_library: is_ignored || place.is_library(), place })
    }
}

/// The address in a script's or a style sheet's last `sourceMappingURL` comment.
fn reference_in(text: &str) -> Option<&str> {
    let (before, rest) = text.rsplit_once("# sourceMappingURL=")?;
    let reference = rest.split_whitespace().next()?.trim_end_matches("*/");
    // In a string, it is about some other code.
    let is_comment = (before.ends_with("//") || before.ends_with("/*")) && !reference.contains(['"', '\'', '\\', '`']);
    is_comment.then_some(reference)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_names_a_map() {
        for (text, wanted) in [
            ("a()\n//# sourceMappingURL=old.map\n//# sourceMappingURL=a.js.map\n", Some("a.js.map")),
            ("a{}/*# sourceMappingURL=a.css.map*/", Some("a.css.map")),
            (r#"eval("a()\n//# sourceMappingURL=data:x\n")"#, None),
            ("a()", None),
        ] {
            assert_eq!(reference_in(text), wanted);
        }
    }

    #[test]
    fn an_indexed_map_gives_each_sections_source_and_its_libraries() {
        let section = |line, source, more| {
            let map = format!(r#"{{"version":3,"sources":["{source}"],"names":[],"mappings":"AAEA"{more}}}"#);
            format!(r#"{{"offset":{{"line":{line},"column":0}},"map":{map}}}"#)
        };
        let sections = [section(1, "../src/a.js", ""), section(5, "b.js", r#","ignoreList":[0]"#)].join(",");
        let decoded =
            sourcemap::decode_slice(format!(r#"{{"version":3,"sections":[{sections}]}}"#).as_bytes()).unwrap();
        let map = Map { decoded, base: Url::parse("http://a.test/out/a.js.map").unwrap() };
        let at = |line| {
            let source = map.source_of(&Place::from_zero_based("", line, 4))?;
            Some((source.place.file, source.place.line, source.is_library))
        };
        assert_eq!(at(0), None);
        assert_eq!(at(1), Some(("http://a.test/src/a.js".into(), 3, false)));
        assert_eq!(at(5), Some(("http://a.test/out/b.js".into(), 3, true)));
    }
}
