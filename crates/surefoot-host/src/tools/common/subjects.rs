//! Names the elements of one document as their developer knows them.

use surefoot_browser::Subject;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::target::Ref;

use crate::services::page_errors;

#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub encoder: &'a Encoder,
    pub document: u64,
}

impl Naming<'_> {
    /// Such as `p.price "Total" [ref=e7]`.
    pub fn subject(self, Subject { element, selector, words }: &Subject) -> String {
        let words = (!words.is_empty()).then(|| self.encoder.quote(&clip(&self.encoder.redact(words), 50)));
        let reference = element.map(|element| format!("[ref={}]", Ref { document: self.document, element }));
        [Some(self.code(selector, 80)), words, reference].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// A selector, a value or an address from the page.
    pub fn code(self, text: &str, max_bytes: usize) -> String {
        self.encoder.inline(&page_errors::in_one_line(text, max_bytes, self.encoder))
    }
}
