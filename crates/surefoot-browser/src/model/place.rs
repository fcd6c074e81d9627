//! A place in a script or a style sheet: reading it from a stack, and naming it as its developer would.

use percent_encoding::percent_decode_str;
use surefoot_core::evidence::request::is_same_site;
use url::Url;

/// As many frames of a stack as are kept.
pub const MAX_FRAMES: usize = 12;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// An address, or whatever a source map calls the file. It is the page's text.
    pub file: String,
    /// From 1. Zero if only the file is known.
    pub line: u32,
    /// From 1.
    pub column: u32,
    /// The line as it was written, if a source map has it and the page is under development. It is the page's text.
    pub code: Option<String>,
}

impl Place {
    pub fn in_file(file: impl Into<String>, line: Option<u32>) -> Self {
        Self { file: file.into(), line: line.unwrap_or_default(), ..Self::default() }
    }

    /// For the protocol's and the source maps' numbers, which start at 0.
    pub fn from_zero_based(file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { file: file.into(), line: line.saturating_add(1), column: column.saturating_add(1), code: None }
    }

    /// The frames of a stack as V8 writes it, innermost first. Those with no file are left out.
    pub fn all_in(stack: &str) -> Vec<Self> {
        stack.lines().filter_map(Self::of_frame).take(MAX_FRAMES).collect()
    }

    fn of_frame(line: &str) -> Option<Self> {
        let frame = line.strip_prefix("    at ")?;
        // An address may have brackets of its own, but no space.
        let place = frame.strip_suffix(')').and_then(|frame| frame.split_once(" (")).map_or(frame, |(_, place)| place);
        let (rest, column) = place.trim_start_matches("async ").rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':').filter(|(file, _)| file.contains(':') && !file.contains(' '))?;
        Some(Self { file: file.to_owned(), line: line.parse().ok()?, column: column.parse().ok()?, code: None })
    }

    pub fn is_of_site(&self, page_url: &str) -> bool {
        is_of_site(&self.file, page_url)
    }

    /// Whether the file's name alone shows that it is a package's, a bundler's or an extension's.
    pub fn is_library(&self) -> bool {
        let name = self.file.split('?').next().unwrap_or_default();
        let marks = ["node_modules", "/@vite/", "/@react-refresh", "/webpack/runtime/", "/webpack/bootstrap"];
        marks.iter().any(|mark| name.contains(mark)) || name.contains("[turbopack]") || name.contains("-extension://")
    }

    /// The file without what the server or the bundler put before it. A file on the developer's disk keeps its whole path.
    pub fn short_file(&self, page_url: &str) -> String {
        let Ok(url) = Url::parse(&self.file) else { return self.file.clone() };
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let is_own = Url::parse(page_url).is_ok_and(|page| page.origin() == url.origin());
        match url.scheme() {
            "file" => path.into_owned(),
            "data" | "blob" => format!("{}:", url.scheme()),
            "http" | "https" if !is_own => format!("{}{path}", url.authority()),
            _ if path == "/" => path.into_owned(),
            _ if let Some(on_disk) = path.strip_prefix("/@fs") => on_disk.to_owned(),
            _ => path.trim_start_matches('/').trim_start_matches("[project]/").to_owned(),
        }
    }
}

/// What has no site, such as a bundler's evaluated module, is taken for the page's.
pub(super) fn is_of_site(address: &str, page: &str) -> bool {
    let on_web = |address| Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match (on_web(address), on_web(page)) {
        (Some(url), Some(page)) => is_same_site(&url, &page),
        (Some(_), None) => false,
        (None, _) => !address.contains("-extension://"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_with_a_file_are_read_from_a_stack() {
        let stack = "Error: at http://a.test/message.js:1:1
    at save (http://a.test:81/app.js?v=1:3:14)
    at JSON.parse (<anonymous>)
    at apply (<anonymous>:1:200)
    at async http://a.test/b.js:4:1
    at eval (eval at run (http://a.test/c.js:1:1), <anonymous>:1:1)
    at Total (webpack-internal:///(app)/./Shop.jsx:15:18)
    at huge (http://a.test/d.js:99999999999:1)";
        let read: Vec<_> =
            Place::all_in(stack).into_iter().map(|each| format!("{} {}", each.file, each.line)).collect();
        assert_eq!(
            read,
            ["http://a.test:81/app.js?v=1 3", "http://a.test/b.js 4", "webpack-internal:///(app)/./Shop.jsx 15"]
        );
    }

    #[test]
    fn files_are_named_as_in_the_project() {
        for (file, wanted) in [
            ("http://a.test/src/My%20Cart.jsx?t=17", "src/My Cart.jsx"),
            ("http://a.test/", "/"),
            ("http://a.test/@fs/home/ada/lib.ts", "/home/ada/lib.ts"),
            ("https://cdn.test:8/x.js", "cdn.test:8/x.js"),
            ("webpack://_N_E/./app/page.jsx", "app/page.jsx"),
            ("turbopack:///[project]/app/page.jsx", "app/page.jsx"),
            ("file:///home/ada/app/page.jsx", "/home/ada/app/page.jsx"),
            ("/home/ada/app/page.jsx", "/home/ada/app/page.jsx"),
        ] {
            assert_eq!(Place::from_zero_based(file, 0, 0).short_file("http://a.test/shop"), wanted);
        }
    }
}
