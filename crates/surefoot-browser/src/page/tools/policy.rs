//! The `tools` allowlists in documents' `Permissions-Policy` headers, for a browser that does not know them.

use std::collections::VecDeque;

use crate::model::network::{Headers, header};

const MAX_HEADERS: usize = 100;

#[derive(Default)]
pub struct PolicyHeaders(VecDeque<PolicyHeader>);

struct PolicyHeader {
    frame: String,
    /// The navigation that brought it.
    load: String,
    allowlist: String,
    /// Another document is in its frame now. It may yet return from the back/forward cache.
    is_replaced: bool,
}

impl PolicyHeaders {
    pub fn note_answer(&mut self, frame: &str, load: &str, headers: &Headers) {
        let mut members = header(headers, "permissions-policy").unwrap_or_default().rsplit([',', '\n']);
        let Some(allowlist) = members.find_map(|member| member.trim().strip_prefix("tools=")) else { return };
        self.0.drain(..self.0.len().saturating_sub(MAX_HEADERS));
        self.0.push_back(PolicyHeader {
            frame: frame.to_owned(),
            load: load.to_owned(),
            allowlist: allowlist.to_owned(),
            is_replaced: false,
        });
    }

    pub fn note_new_document(&mut self, frame: &str, load: &str) {
        for header in self.0.iter_mut().filter(|header| header.frame == frame) {
            header.is_replaced = header.load != load;
        }
    }

    /// Whether the document in `frame`, whose origin is `own`, lets `origin` have tools.
    pub fn allow(&self, frame: &str, own: &str, origin: &str) -> bool {
        let header = self.0.iter().rfind(|header| header.frame == frame && !header.is_replaced);
        header.is_none_or(|header| lists(&header.allowlist, own, origin))
    }
}

fn lists(allowlist: &str, own: &str, origin: &str) -> bool {
    allowlist.split(['(', ')', ' ', ';']).any(|item| match item {
        "*" => true,
        "self" => origin == own,
        _ => match item.trim_matches('"').trim_end_matches('/').split_once('*') {
            Some((scheme, domain)) => domain.starts_with('.') && origin.starts_with(scheme) && origin.ends_with(domain),
            None => item.starts_with('"') && item.trim_matches('"').trim_end_matches('/') == origin,
        },
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_allowlist_names_origins() {
        let own = "https://shop.example";
        let other = "https://pay.bank.example";
        for (allowlist, wanted) in [
            ("()", [false, false]),
            ("*", [true, true]),
            ("(self)", [true, false]),
            ("self;report-to=main", [true, false]),
            (r#"(self "https://pay.bank.example/")"#, [true, true]),
            (r#"("https://*.bank.example")"#, [false, true]),
            (r#"("https://bank.example")"#, [false, false]),
        ] {
            assert_eq!([own, other].map(|origin| super::lists(allowlist, own, origin)), wanted, "{allowlist}");
        }
    }
}
