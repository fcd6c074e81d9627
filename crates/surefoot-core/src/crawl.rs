//! The rules of a scan: what robots.txt allows, which links to visit, and in what order.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use texting_robots::Robot;
use url::Url;

/// The name that a site's robots.txt can address.
pub const AGENT: &str = "surefoot";
/// As RFC 9309 asks.
pub const MAX_ROBOTS_BYTES: usize = 500 << 10;
const MAX_QUEUED: usize = 10_000;
const MAX_LINK_BYTES: usize = 2000;
const FILE_ENDINGS: &str = "7z apk atom avi avif bin bz2 css csv deb dmg doc docx epub exe gif gz ico ics iso jpeg jpg js \
    json mov mp3 mp4 msi odt ogg pdf pkg png ppt pptx rar rpm rss svg tar tgz txt wasm wav webm webp woff2 xls xlsx xml xz zip";

pub struct Robots(Option<Robot>);

impl Robots {
    /// A site without a robots.txt allows everything. If the file cannot be fetched, nothing is allowed and the error
    /// says why.
    pub fn new(status: u16, body: &[u8]) -> Result<Self, String> {
        match status {
            200..300 => {
                let robot = Robot::new(AGENT, &body[..body.len().min(MAX_ROBOTS_BYTES)]);
                robot.map(|robot| Self(Some(robot))).map_err(|_| "its rules cannot be read".into())
            }
            400..500 if status != 429 => Ok(Self(None)),
            _ => Err(format!("it answered {status}")),
        }
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.0.as_ref().is_none_or(|robot| robot.allowed(url.as_str()))
    }

    pub fn delay(&self) -> Duration {
        let seconds = self.0.as_ref().and_then(|robot| robot.delay).unwrap_or_default();
        Duration::try_from_secs_f32(seconds).unwrap_or(Duration::MAX)
    }
}

/// The links that lead to other pages of the same origin. One with a query is a search, a filter or an action.
pub fn pages_among(links: &[String], page: &Url) -> Vec<String> {
    let mut seen = HashSet::new();
    let to_page = |link: &String| {
        let mut url =
            Url::parse(link).ok().filter(|url| url.origin() == page.origin() && link.len() <= MAX_LINK_BYTES)?;
        url.set_fragment(None);
        let ending = url.path().rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).unwrap_or_default();
        let is_plain = url.scheme() == page.scheme() && url.query().is_none() && url.authority() == page.authority();
        (is_plain && !FILE_ENDINGS.split(' ').any(|known| known == ending)).then(|| String::from(url))
    };
    links.iter().filter_map(to_page).filter(|url| seen.insert(url.clone())).collect()
}

/// The pages of one site that are still to be visited, nearest first.
pub struct Frontier {
    queue: VecDeque<(String, u32)>,
    known: HashSet<String>,
    max_depth: u32,
}

impl Frontier {
    pub fn new(start: &str, max_depth: u32) -> Self {
        Self { queue: [(start.to_owned(), 0)].into(), known: HashSet::new(), max_depth }
    }

    /// A page, and how many links from the start it is.
    pub fn pop(&mut self) -> Option<(String, u32)> {
        self.queue.pop_front()
    }

    /// Records a visit. `url` is where it ended, which a redirect may have changed.
    pub fn visited(&mut self, url: &str, depth: u32, links: impl IntoIterator<Item = String>) {
        let url = url.split('#').next().unwrap_or_default();
        self.known.insert(url.to_owned());
        self.queue.retain(|(queued, _)| queued != url);
        if depth >= self.max_depth {
            return;
        }
        for link in links {
            if self.queue.len() < MAX_QUEUED && self.known.insert(link.clone()) {
                self.queue.push_back((link, depth + 1));
            }
        }
    }

    pub fn waiting(&self) -> usize {
        self.queue.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(path: &str) -> Url {
        Url::parse(&format!("https://a.test{path}")).unwrap()
    }

    #[test]
    fn our_own_group_beats_the_general_one() {
        let text =
            "\u{feff}User-agent: *\r\nDisallow: /\r\n\r\nUser-Agent: Surefoot\r\nDisallow: /a*/x$\r\nCrawl-delay: 2.5";
        let robots = Robots::new(200, text.as_bytes()).unwrap();
        assert_eq!([robots.allows(&at("/ab/x")), robots.allows(&at("/ab/xy"))], [false, true]);
        assert_eq!(robots.delay(), Duration::from_millis(2500));
    }

    #[test]
    fn a_missing_file_allows_and_a_failing_one_forbids() {
        assert!(Robots::new(404, b"User-agent: *\nDisallow: /").unwrap().allows(&at("/")));
        assert!(Robots::new(503, b"").is_err() && Robots::new(429, b"").is_err());
    }

    #[test]
    fn only_plain_pages_of_the_origin_are_followed() {
        let own = ["/a#top", "/a", "/b?add=1", "/c.PDF", "/v1.2/d.html"].map(|path| at(path).to_string());
        let other =
            ["http://a.test/e", "https://a.test:8/e", "https://u:p@a.test/e", "blob:https://a.test/1", "mailto:a"];
        let links = [own.to_vec(), other.map(String::from).to_vec()].concat();
        assert_eq!(pages_among(&links, &at("/")), ["https://a.test/a", "https://a.test/v1.2/d.html"]);
    }
}
