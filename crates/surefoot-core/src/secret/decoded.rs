//! Decodes a text's escapes in every order in which they may have been applied, and maps offsets back to the source.

use std::ops::Range;

use crate::unescape::{self, Unescape, from_address, from_html, from_script};

/// Enough for JSON in an address that is itself a parameter of another.
const MAX_LAYERS: usize = 3;

const ESCAPES: [(char, Unescape); 3] = [('%', from_address), ('\\', from_script), ('&', from_html)];

pub struct DecodedText {
    pub text: String,
    /// For each byte of `text`, and for its end, where that came from in the source.
    sources: Vec<usize>,
}

impl DecodedText {
    pub fn of(source: &str) -> Self {
        Self { text: source.to_owned(), sources: (0..=source.len()).collect() }
    }

    /// Visits this text, and then each way to decode it.
    pub fn for_each_decoding(&self, visit: &mut impl FnMut(&Self)) {
        self.decode_layers(MAX_LAYERS, visit);
    }

    fn decode_layers(&self, layers: usize, visit: &mut impl FnMut(&Self)) {
        visit(self);
        if layers == 0 {
            return;
        }
        for (mark, unescape) in ESCAPES {
            if self.text.match_indices(mark).any(|(at, _)| unescape(&self.text[at..]).is_some()) {
                let decoded = self.rewritten(|rest, out| unescape::push_next(rest, unescape, out));
                decoded.decode_layers(layers - 1, visit);
            }
        }
    }

    /// The text in lower case, with one space for each run of white space or of a form's plus signs.
    pub fn folded(&self) -> Self {
        self.rewritten(|rest, out| {
            let c = rest.chars().next()?;
            match c {
                _ if c == '+' || c.is_whitespace() => {
                    if !out.ends_with(' ') {
                        out.push(' ');
                    }
                }
                _ if c.is_ascii() => out.push(c.to_ascii_lowercase()),
                _ => out.extend(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
            }
            Some(c.len_utf8())
        })
    }

    /// `step` appends the replacement for the start of its input, and returns how many bytes it consumed.
    fn rewritten(&self, step: impl Fn(&str, &mut String) -> Option<usize>) -> Self {
        let mut text = String::new();
        let mut sources = Vec::with_capacity(self.sources.len());
        let mut at = 0;
        while let Some(length) = step(&self.text[at..], &mut text) {
            sources.resize(text.len(), self.sources[at]);
            at += length;
        }
        sources.push(self.sources[at]);
        Self { text, sources }
    }

    pub fn source_of(&self, range: Range<usize>) -> Range<usize> {
        self.sources[range.start]..self.sources[range.end]
    }
}
