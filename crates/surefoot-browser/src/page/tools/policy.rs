//! The `tools` permissions policy, for a browser that does not know it.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;
use serde_json::json;

use crate::cdp::Event;
use crate::page::Page;
use crate::{Error, Result};

const MAX_HEADERS: usize = 100;
const MAX_FRAME_DEPTH: usize = 10;

/// The documents that were served with a `tools` allowlist.
#[derive(Default)]
pub struct Headers(VecDeque<Header>);

struct Header {
    frame: String,
    loader: String,
    allowlist: String,
    /// Another document is in its frame now. It may yet return from the back/forward cache.
    is_replaced: bool,
}

impl Headers {
    pub fn received(&mut self, event: &Event) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Received {
            #[serde(rename = "type")]
            kind: String,
            frame_id: Option<String>,
            loader_id: String,
            response: Response,
        }
        #[derive(Deserialize)]
        struct Response {
            headers: HashMap<String, String>,
        }
        let received = event.params::<Received>().filter(|received| received.kind == "Document")?;
        let (_, value) =
            received.response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("permissions-policy"))?;
        let allowlist = value.rsplit([',', '\n']).find_map(|member| member.trim().strip_prefix("tools="))?.to_owned();
        self.0.drain(..self.0.len().saturating_sub(MAX_HEADERS));
        self.0.push_back(Header {
            frame: received.frame_id?,
            loader: received.loader_id,
            allowlist,
            is_replaced: false,
        });
        Some(())
    }

    pub fn committed(&mut self, frame: &str, loader: &str) {
        self.0
            .iter_mut()
            .filter(|header| header.frame == frame)
            .for_each(|header| header.is_replaced = header.loader != loader);
    }

    /// Whether the document in `frame`, whose origin is `own`, lets `origin` have tools.
    fn allow(&self, frame: &str, own: &str, origin: &str) -> bool {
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

impl Page {
    /// Each document from this one up must allow itself, and be allowed by its parent's header and `iframe` element.
    pub(crate) async fn policy_allows_tools(&self, frame: &str) -> Result<bool> {
        let mut frame = frame.to_owned();
        for _ in 0..MAX_FRAME_DEPTH {
            let (parent, origin) = {
                let state = self.state.lock();
                let (headers, origin_of) = (&state.tools.headers, |id: &str| state.tools.origin_of(id, &state.frames));
                let (parent, origin) =
                    (state.frames.get(&frame).ok_or(Error::Replaced)?.parent.clone(), origin_of(&frame));
                if !parent.iter().chain([&frame]).all(|id| headers.allow(id, &origin_of(id), &origin)) {
                    return Ok(false);
                }
                let Some(parent) = parent else { return Ok(frame == self.target) };
                (parent, origin)
            };
            let world = self.world(&parent).await?;
            self.introduce_frames(&world).await;
            if !self.ask::<bool>(&world, "delegatesTools", json!([frame, origin])).await? {
                return Ok(false);
            }
            frame = parent;
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_allowlist_names_origins() {
        let (own, other) = ("https://shop.example", "https://pay.bank.example");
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
