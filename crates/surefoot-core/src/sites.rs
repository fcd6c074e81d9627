//! Which pages were seen to offer which tools. WebMCP itself tells of a tool only on the page that has it.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::encode::{Encoder, clip};
use crate::rank::{self, Passage};

pub const MAX_PAGES: usize = 2000;
pub const MAX_PAGES_PER_SITE: usize = 100;
const MAX_TOOLS_PER_PAGE: usize = 50;
const MAX_DESCRIPTION_BYTES: usize = 200;
const MAX_PATH_BYTES: usize = 200;
const MAX_OTHER_PAGES_BYTES: usize = 180;
/// A run of letters and digits this long is taken for a key.
const KEY_CHARS: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownPage {
    pub origin: String,
    pub path: String,
    /// Sorted by name. With none, the page is to be forgotten.
    pub tools: Vec<KnownTool>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KnownTool {
    pub name: String,
    pub description: String,
}

/// One tool of a site, at the shortest address that offers it. These names are public.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SiteTool<'a> {
    pub site: &'a str,
    pub url: String,
    pub name: &'a str,
    pub description: &'a str,
}

impl KnownPage {
    /// Keeps no credentials, query or fragment. `None` if even the page's path may hold a secret.
    pub fn new<'a>(url: &str, tools: impl Iterator<Item = (&'a str, &'a str)>, encoder: &Encoder) -> Option<Self> {
        let origin = origin_of(url)?;
        let url = Url::parse(url).ok()?;
        // What follows a semicolon is a session id, on servers that put it in the path.
        let path = url.path().split(';').next().unwrap_or_default();
        if path.len() > MAX_PATH_BYTES || path.split('/').any(is_like_a_key) || encoder.redact(path) != path {
            return None;
        }
        let known = |(name, description): (&str, &str)| KnownTool {
            name: encoder.redact(name).into_owned(),
            description: clip(&encoder.redact(description), MAX_DESCRIPTION_BYTES).into_owned(),
        };
        let mut tools: Vec<KnownTool> = tools.take(MAX_TOOLS_PER_PAGE).map(known).collect();
        tools.sort();
        tools.dedup_by(|one, other| one.name == other.name);
        Some(Self { origin, path: path.to_owned(), tools })
    }
}

/// `None` for an address that is not http or https.
pub fn origin_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?.origin().ascii_serialization())
}

/// Tells a token or a UUID from a slug such as `red-shoes-2`.
fn is_like_a_key(segment: &str) -> bool {
    let is_scrambled = |word: &str| {
        let turns =
            word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
        turns >= 3 || word.len() >= KEY_CHARS || (capitals >= 4 && word.bytes().any(|byte| byte.is_ascii_lowercase()))
    };
    let is_uuid = segment.len() == 36 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_uuid || (segment.len() >= 12 && segment.split(['-', '_', '.', '%']).any(is_scrambled))
}

/// Every site's tools, by site.
pub fn site_tools(pages: &[KnownPage]) -> Vec<SiteTool<'_>> {
    let mut pages: Vec<&KnownPage> = pages.iter().collect();
    pages.sort_by_key(|page| (&page.origin, page.path.len(), &page.path));
    let mut seen = HashSet::new();
    let all = pages.into_iter().flat_map(|page| page.tools.iter().map(move |tool| (page, tool)));
    all.filter(|(page, tool)| seen.insert((&page.origin, &tool.name)))
        .map(|(page, tool)| SiteTool {
            site: &page.origin,
            url: format!("{}{}", page.origin, page.path),
            name: &tool.name,
            description: &tool.description,
        })
        .collect()
}

/// The tools that best answer the query, which may also name a site.
pub fn search<'a>(pages: &'a [KnownPage], query: &str, limit: usize) -> Vec<SiteTool<'a>> {
    let all = site_tools(pages);
    let texts: Vec<String> =
        all.iter().map(|tool| format!("{} {} {}", tool.name, tool.description, tool.url)).collect();
    let passages: Vec<Passage> = texts.iter().map(|text| Passage { text, section: 0, is_control: false }).collect();
    rank::rank(query, &passages, &[], limit).hits.into_iter().map(|index| all[index].clone()).collect()
}

/// One short line on the tools that this site offers elsewhere, and not `here`.
pub fn describe_other_pages(
    pages: &[KnownPage],
    path: Option<&str>,
    here: &[&str],
    encoder: &Encoder,
) -> Option<String> {
    let others: Vec<KnownPage> = pages.iter().filter(|page| Some(page.path.as_str()) != path).cloned().collect();
    let mut by_path: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for tool in site_tools(&others).into_iter().filter(|tool| !here.contains(&tool.name)) {
        by_path.entry(tool.url[tool.site.len()..].to_owned()).or_default().push(tool.name);
    }
    let list: Vec<String> = by_path.iter().map(|(path, names)| format!("{path} ({})", names.join(", "))).collect();
    let list = list.join(", ");
    let more = if list.len() > MAX_OTHER_PAGES_BYTES { " (site_search has all)" } else { "" };
    (!list.is_empty()).then(|| {
        format!("Tools seen elsewhere on this site{more}: {}", encoder.inline(&clip(&list, MAX_OTHER_PAGES_BYTES)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(url: &str, tools: &[(&str, &str)]) -> Option<KnownPage> {
        KnownPage::new(url, tools.iter().copied(), &Encoder::default())
    }

    #[test]
    fn no_secret_of_an_address_is_kept() {
        let kept = |path: &str| page(&format!("https://me:pw@a.test{path}"), &[]).map(|page| page.origin + &page.path);
        assert_eq!(kept("/cart;jsessionid=7?token=1#key").unwrap(), "https://a.test/cart");
        for plain in ["/products/red-trail-running-shoes-2024", "/orders/1234567", "/myAccountPage.html"] {
            assert!(kept(plain).is_some(), "{plain}");
        }
        for secret in ["/reset/9f86d081884c7d65", "/s/123e4567-e89b-12d3-a456-426614174000/edit", "/i/xKqPzLmRtWvy"] {
            assert_eq!(kept(secret), None, "{secret}");
        }
        assert_eq!(page("file:///a.html", &[]), None);
    }

    #[test]
    fn a_search_finds_a_tool_by_its_words_or_its_site() {
        let pages = [
            page("https://air.test/long/way", &[("searchFlights", "Finds a plane seat.")]).unwrap(),
            page("https://air.test/go", &[("searchFlights", "Finds a plane seat.")]).unwrap(),
            page("https://pizza.test/", &[("add_topping", "Puts cheese on it.")]).unwrap(),
        ];
        let found = |query| search(&pages, query, 9).into_iter().map(|hit| hit.url).collect::<Vec<_>>();
        assert_eq!(found("book a flight"), ["https://air.test/go"]);
        assert_eq!(found("pizza"), ["https://pizza.test/"]);
        assert_eq!(found("mortgage"), [""; 0]);
    }

    #[test]
    fn the_line_on_other_pages_is_short_and_leaves_out_what_is_here() {
        let pages = [page("https://a.test/cart", &[("pay", ""), ("search", "")]).unwrap()];
        let line =
            |pages: &[KnownPage], here: &[&str]| describe_other_pages(pages, Some("/"), here, &Encoder::default());
        assert_eq!(line(&pages, &["search"]).unwrap(), "Tools seen elsewhere on this site: /cart (pay)");
        assert_eq!(line(&pages, &["search", "pay"]), None);
        let many: Vec<_> =
            (0..99).filter_map(|n| page(&format!("https://a.test/{n}"), &[(&format!("t{n}"), "")])).collect();
        assert!(line(&many, &[]).unwrap().len() < 250);
    }
}
