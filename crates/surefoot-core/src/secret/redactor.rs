//! Finds secrets in text however a page has spelt them, and puts their names in their place.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

use super::decoded::DecodedText;
use super::marker;
use super::search::{every_occurrence, heads, tails};
use crate::receipt::Receipt;

const REDACTED: &str = "<redacted>";
/// A shorter secret is redacted only where it is the whole text, or it would blank ordinary words.
const MIN_CHARS: usize = 4;
/// A shorter secret is redacted only in its own case, and where it is not part of a longer word or number.
const DISTINCT_CHARS: usize = 8;
/// Page scripts cut some texts with no mark, but none shorter than this.
const MIN_UNMARKED_CUT_BYTES: usize = 200;
/// Four bytes as `%XX`, or a pair of `\uXXXX`.
const MAX_ESCAPE_CHARS: usize = 12;
const MAX_KNOWN_SECRETS: usize = 2000;

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<KnownSecret>,
    /// Names of address parameters whose values are redacted.
    parameters: Vec<String>,
}

#[derive(Clone)]
struct KnownSecret {
    marker: String,
    value: String,
    /// The case-folded spellings to search for. A secret under `DISTINCT_CHARS` has none.
    spellings: Vec<String>,
    in_base64: Vec<String>,
    /// The secret has been sent to a page, so its fragments are redacted too. Before that, redacting a fragment would
    /// only confirm a guess.
    was_sent: bool,
}

/// Where a text may have been cut. Each list ascends.
#[derive(Default)]
struct Cuts {
    /// Where the kept text may end. `marks` has the cut for each. The two differ if the cut went through an escape.
    ends: Vec<usize>,
    marks: Vec<usize>,
    /// Where the text goes on after a cut.
    starts: Vec<usize>,
}

type Span<'a> = (Range<usize>, &'a str);

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.secrets.iter().map(|secret| &secret.marker)).finish()
    }
}

impl Redactor {
    pub fn with_parameters(parameters: &[String]) -> Self {
        Self { secrets: Vec::new(), parameters: parameters.iter().map(|name| name.to_lowercase()).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.parameters.is_empty()
    }

    pub fn add(&mut self, name: &str, value: &str, was_sent: bool) {
        let value = value.trim();
        if let Some(known) = self.secrets.iter_mut().find(|secret| secret.value == value) {
            known.was_sent |= was_sent;
        } else if !value.is_empty() {
            // Evict an old one-time code. Only those accumulate, and they are short and have been sent.
            let evictable = self.secrets.iter().position(|secret| secret.spellings.is_empty() && secret.was_sent);
            if let Some(index) = evictable
                && self.secrets.len() >= MAX_KNOWN_SECRETS
            {
                self.secrets.remove(index);
            }
            self.secrets.push(KnownSecret::new(name, value, was_sent));
        }
    }

    /// Redacts a page's text before it is put into a reply.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace(text, true)
    }

    /// Redacts a receipt as a last check. It leaves short secrets alone, which here could not be told from a ref.
    pub fn redact_receipt(&self, receipt: &mut Receipt) {
        if self.is_empty() {
            return;
        }
        let mut texts = vec![&mut receipt.summary];
        texts.extend(&mut receipt.url);
        for write in &mut receipt.writes {
            texts.push(&mut write.url);
            texts.extend(&mut write.operation);
            texts.extend(&mut write.reason);
        }
        for text in texts {
            self.redact_reply_text(text);
        }
        receipt.evidence.edit_as_json(|fields| self.redact_reply_fields(fields));
    }

    /// Redacts the text of a reply, by the rule of [`Self::redact_receipt`].
    pub fn redact_reply_text(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.replace(text, false) {
            *text = redacted;
        }
    }

    fn redact_reply_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_reply_text(text),
            Value::Array(items) => {
                for item in items {
                    self.redact_reply_value(item);
                }
            }
            Value::Object(fields) => self.redact_reply_fields(fields),
            _ => {}
        }
    }

    fn redact_reply_fields(&self, fields: &mut serde_json::Map<String, Value>) {
        for (mut name, mut value) in std::mem::take(fields) {
            self.redact_reply_text(&mut name);
            self.redact_reply_value(&mut value);
            fields.insert(name, value);
        }
    }

    fn replace<'a>(&self, text: &'a str, includes_short: bool) -> Cow<'a, str> {
        let mut spans: Vec<Span> = self.parameter_values(text).map(|span| (span, REDACTED)).collect();
        if !self.secrets.is_empty() {
            DecodedText::of(text).for_each_decoding(&mut |decoded| {
                let folded = decoded.folded();
                let cuts = if self.secrets.iter().any(|secret| secret.was_sent) {
                    Cuts::of(&folded.text)
                } else {
                    Cuts::default()
                };
                for secret in &self.secrets {
                    let mut found = secret.find(&folded, &cuts);
                    if includes_short {
                        found.extend(secret.find_short(decoded));
                    }
                    spans.extend(found.into_iter().map(|span| (span, secret.marker.as_str())));
                }
            });
        }
        if spans.is_empty() {
            return text.into();
        }
        // A text may be redacted twice, and a secret may be a word of its own marker.
        let markers = self.secrets.iter().flat_map(|secret| occurrences(text, &secret.marker));
        let mut is_marker = vec![false; text.len() + 1];
        for span in markers {
            is_marker[span].fill(true);
        }
        spans.retain(|(span, _)| !is_marker[span.clone()].iter().all(|is| *is));
        spans.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut redacted = String::new();
        let mut done = 0;
        for (span, replacement) in spans {
            if span.start >= done {
                redacted += &text[done..span.start];
                redacted += replacement;
            }
            done = done.max(span.end);
        }
        (redacted + &text[done..]).into()
    }

    fn parameter_values<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let signs = text.match_indices('=').take(if self.parameters.is_empty() { 0 } else { usize::MAX });
        let mut done = 0;
        signs.filter_map(move |(at, _)| {
            let is_named = |name: &String| {
                let start = at.saturating_sub(name.len());
                text.get(start..at).is_some_and(|own| own.eq_ignore_ascii_case(name))
                    && text[..start].ends_with(['?', '&', '#', ';'])
            };
            let value = (at >= done && self.parameters.iter().any(is_named)).then(|| &text[at + 1..])?;
            let length = value.find(|c: char| c.is_whitespace() || "&#\"<>\\".contains(c)).unwrap_or(value.len());
            done = at + 1 + length;
            (length > 0).then_some(at + 1..done)
        })
    }
}

fn occurrences<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(needle).map(|(at, found)| at..at + found.len())
}

fn fold(text: &str) -> String {
    DecodedText::of(text).folded().text
}

impl KnownSecret {
    fn new(name: &str, value: &str, was_sent: bool) -> Self {
        let is_distinct = |text: &String| text.chars().count() >= DISTINCT_CHARS;
        let mut spellings = Vec::new();
        // A page may leave the secret's own % or & unescaped, and decoding the page's text then decodes those too.
        DecodedText::of(value).for_each_decoding(&mut |decoded| spellings.push(decoded.folded().text));
        // The spelling in a downloaded file's name.
        spellings.push(fold(&value.replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-")));
        spellings.push(data_encoding::HEXLOWER.encode(value.as_bytes()));

        let in_json = Value::from(value).to_string();
        let in_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let in_component = ["!", "~", "'", "(", ")"].iter().fold(in_form.replace('+', "%20"), |text, mark| {
            text.replace(&format!("%{:02X}", mark.as_bytes()[0]), mark)
        });
        let in_latin1: Option<Vec<u8>> = value.chars().map(|c| u8::try_from(c).ok()).collect();
        let plains =
            [value, &in_json[1..in_json.len() - 1], &in_form, &in_component].map(|text| text.as_bytes().to_vec());
        let mut in_base64 = Vec::new();
        for (plain, shift) in
            plains.into_iter().chain(in_latin1).flat_map(|plain| [0, 1, 2].map(|by| (plain.clone(), by)))
        {
            let whole = STANDARD_NO_PAD.encode([&[0, 0][..shift], &plain].concat());
            // The characters at either end also depend on the bytes around it.
            let own = whole.get((shift * 8).div_ceil(6)..(shift + plain.len()) * 8 / 6).unwrap_or_default();
            in_base64.extend([fold(own), fold(&own.replace('+', "-").replace('/', "_"))]);
        }
        for list in [&mut spellings, &mut in_base64] {
            list.retain(is_distinct);
            list.sort();
            list.dedup();
        }
        if fold(value).chars().count() < DISTINCT_CHARS {
            spellings.clear();
        }
        Self { marker: marker(name), value: value.to_owned(), spellings, in_base64, was_sent }
    }

    fn find(&self, folded: &DecodedText, cuts: &Cuts) -> Vec<Range<usize>> {
        let text = folded.text.as_str();
        let mut found: Vec<_> = self.spellings.iter().flat_map(|spelling| occurrences(text, spelling)).collect();
        for span in self.in_base64.iter().flat_map(|spelling| occurrences(text, spelling)) {
            // The neighbouring characters hold the secret's first and last bits.
            let is_digit = |c: char| c.is_ascii_alphanumeric();
            let before = text[..span.start].ends_with(is_digit);
            let after = text[span.end..].starts_with(is_digit);
            found.push(span.start - usize::from(before)..span.end + usize::from(after));
        }
        if self.was_sent {
            found.extend(self.spellings.iter().flat_map(|spelling| cuts.fragments(text, spelling, MIN_CHARS)));
            found.extend(self.in_base64.iter().flat_map(|spelling| cuts.fragments(text, spelling, MIN_CHARS + 2)));
        }
        found.into_iter().map(|span| folded.source_of(span)).collect()
    }

    fn find_short(&self, decoded: &DecodedText) -> Vec<Range<usize>> {
        let text = decoded.text.as_str();
        let value = self.value.as_str();
        if !self.spellings.is_empty() || (value.chars().count() < MIN_CHARS && text != value) {
            return Vec::new();
        }
        let joins = |one: Option<char>, other: Option<char>| {
            one.zip(other).is_some_and(|(one, other)| {
                (one.is_alphabetic() && other.is_alphabetic()) || (one.is_numeric() && other.is_numeric())
            })
        };
        let stands_alone = |span: &Range<usize>| {
            !joins(text[..span.start].chars().next_back(), value.chars().next())
                && !joins(value.chars().next_back(), text[span.end..].chars().next())
        };
        let in_form = value.replace(' ', "+");
        let found = every_occurrence(text, value).chain(every_occurrence(text, &in_form));
        found.filter(stands_alone).map(|span| decoded.source_of(span)).collect()
    }
}

impl Cuts {
    fn of(text: &str) -> Self {
        let mut marks: Vec<_> = occurrences(text, "…").chain(occurrences(text, "...")).collect();
        marks.sort_by_key(|mark| mark.start);
        let mut cuts = Self { starts: marks.iter().map(|mark| mark.end).collect(), ..Self::default() };
        let unmarked = (text.len() >= MIN_UNMARKED_CUT_BYTES).then_some(text.len()..text.len());
        let mut done = 0;
        for mark in marks.into_iter().chain(unmarked) {
            // An address's escapes of half a character have been read as Latin-1.
            let opens_escape = |(_, c): &(usize, char)| matches!(c, '%' | '\\' | '&' | '\u{c0}'..='\u{ff}');
            let near = text[done..mark.start].char_indices().rev().take(MAX_ESCAPE_CHARS);
            let escapes: Vec<_> = near.filter(opens_escape).map(|(at, _)| done + at).collect();
            cuts.ends.extend(escapes.into_iter().rev().chain([mark.start]));
            cuts.marks.resize(cuts.ends.len(), mark.start);
            done = mark.end;
        }
        cuts
    }

    /// What is left of `spelling` on either side of each cut, if that is `least` bytes or more.
    fn fragments(&self, text: &str, spelling: &str, least: usize) -> Vec<Range<usize>> {
        if self.ends.is_empty() {
            return Vec::new();
        }
        // The end of a text may be no cut at all, so a longer fragment is required there.
        let is_long_enough =
            |(head, mark): &(Range<usize>, &usize)| head.len() >= least + 2 * usize::from(**mark == text.len());
        let heads = heads(text, &self.ends, spelling).into_iter().zip(&self.marks).filter(is_long_enough);
        let tails = tails(text, &self.starts, spelling).into_iter().filter(|tail| tail.len() >= least);
        heads.map(|(head, mark)| head.start..*mark).chain(tails).collect()
    }
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};
    use proptest::prelude::*;

    use super::*;

    const MARKER: &str = "<secret>PW</secret>";

    fn redactor_for(value: &str) -> Redactor {
        let mut redactor = Redactor::default();
        redactor.add("PW", value, true);
        redactor
    }

    fn escaped(text: &str, way: u8) -> String {
        match way {
            0 => url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
            1 => Value::from(text).to_string(),
            2 => text.replace('&', "&amp;").replace('<', "&#60;").replace('"', "&quot;").replace('\'', "&#x27;"),
            3 => text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
            _ => text.to_owned(),
        }
    }

    #[test]
    fn a_secret_is_found_in_any_case_and_spacing_and_in_pieces() {
        let redactor = redactor_for("Grüße  p@ss/Word");
        for spelt in ["GRÜSSE P@SS/WORD", "grüße\np@ss\\/word", "Gr%FC%DFe++p%40ss%2fWord", "Grüße--p-ss-Word"] {
            assert_eq!(redactor.redact(&format!("a{spelt}b")), format!("a{MARKER}b"), "{spelt}");
        }
        assert_eq!(redactor.redact("is Gr%C3%BC%C3%9Fe%20p%4…"), format!("is {MARKER}…"));
        assert_eq!(redactor.redact("...ss/Word it is"), format!("...{MARKER} it is"));
        assert!(redactor.redact(&format!("{}Grüße p@", "x".repeat(300))).ends_with(MARKER));
    }

    #[test]
    fn a_guess_at_a_secret_that_no_page_has_is_not_confirmed() {
        let mut redactor = Redactor::default();
        redactor.add("PW", "correct-horse", false);
        assert_eq!(redactor.redact("correct…"), "correct…");
    }

    #[test]
    fn a_short_secret_spares_words_and_our_own_syntax() {
        assert_eq!(redactor_for("4711").redact("pin4711 47110"), format!("pin{MARKER} 47110"));
        assert_eq!(
            (redactor_for("e2").redact("e2"), redactor_for("e2").redact("ref=e2")),
            (MARKER.into(), "ref=e2".into())
        );
        let mut line = "button [ref=e4711]".to_owned();
        redactor_for("4711").redact_reply_text(&mut line);
        assert_eq!(line, "button [ref=e4711]");
        assert_eq!(redactor_for("secret").redact(&redactor_for("secret").redact("secret")), MARKER);
    }

    #[test]
    fn listed_parameters_lose_their_values() {
        let redactor = Redactor::with_parameters(&["token".into()]);
        let redacted = redactor.redact("/a?Token=x1&my_token=2#token=y z token=3");
        assert_eq!(redacted, "/a?Token=<redacted>&my_token=2#token=<redacted> z token=3");
        assert_eq!(redactor.redact(&redacted), redacted);
    }

    #[test]
    fn rarer_spellings_are_found_too() {
        for (value, spelt) in [
            ("STRAẞE-no-1", "straße-no-1"),
            ("Café-für-1", "Caf&eacute;-f&uuml;r-1"),
            ("it’s–5€@home", "it&rsquo;s&ndash;5&euro;&commat;home"),
            ("smile😀&more", "smile&#x0001F600;&AMP;more"),
            ("a\tb1", r"a\tb1"),
            ("form\u{c}feed\u{8}", r"form\ffeed\b"),
        ] {
            assert_eq!(redactor_for(value).redact(spelt), MARKER, "{spelt}");
        }
        assert_eq!(redactor_for("ab-ab").redact("xab-ab-ab"), format!("xab-{MARKER}"));
    }

    #[test]
    fn a_cut_through_any_escape_leaves_nothing() {
        for cut in ["p%40ss%F0%9F%9…", "p%40ss%F0%9F…", r"p@ss\ud83d\ude…", "p@ss&#12851…"] {
            assert_eq!(redactor_for("p@ss😀word").redact(cut), format!("{MARKER}…"), "{cut}");
        }
    }

    #[test]
    fn a_parameter_inside_a_hidden_one_is_not_searched_again() {
        assert_eq!(Redactor::with_parameters(&["a".into()]).redact(&"?a=".repeat(100_000)), "?a=<redacted>");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_layering_of_escapes_shows_it(odd in "[ %&<\"'\\\\+/;#é😀a4]{0,8}", ways in proptest::array::uniform3(0..5u8)) {
            let value = format!("Kxqz{odd}Wvjy");
            let spelt = ways.iter().fold(format!("=({value})"), |text, way| escaped(&text, *way));
            let redacted = redactor_for(&value).redact(&spelt).into_owned();
            prop_assert!(redacted.contains(MARKER) && !redacted.contains("Kxqz") && !redacted.contains("Wvjy"), "{}", redacted);
        }

        #[test]
        fn base64_is_found_at_any_alignment(value in "[!-~]{8,30}", before in "[a-z:]{0,5}", after in "[a-z]{0,3}") {
            for engine in [STANDARD, URL_SAFE] {
                let redacted = redactor_for(&value).redact(&engine.encode(format!("{before}{value}{after}"))).into_owned();
                prop_assert!(redacted.contains(MARKER) && redacted.len() <= MARKER.len() + 14, "{}", redacted);
            }
        }

        #[test]
        fn no_text_causes_a_panic(value in "\\PC{1,12}", text in "(\\PC|[%\\\\&#;u=?a0-9…]|%C3|ß|İ){0,40}") {
            let mut redactor = Redactor::with_parameters(&["a".into()]);
            redactor.add("PW", &value, true);
            redactor.redact(&format!("{text}{value}{text}"));
        }
    }
}
