//! A text with its escapes undone, in each order that they may have been applied, and the way back to its offsets.

use std::ops::Range;

/// Enough for JSON in an address that is itself a parameter of another.
const MAX_LAYERS: usize = 3;

/// Reads one escape at the start of a text: its character, and its length.
type Unescape = fn(&str) -> Option<(char, usize)>;

const ESCAPES: [(char, Unescape); 3] = [('%', from_address), ('\\', from_script), ('&', from_markup)];

/// Markup's names for the characters from U+00A1 on.
const LATIN_1: &str = "iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 \
    acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring \
    AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times \
    Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave \
    eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute \
    ucirc uuml yacute thorn yuml";

pub struct View {
    pub text: String,
    /// For each byte of `text`, and for its end, where that came from in the source.
    sources: Vec<usize>,
}

impl View {
    pub fn of(source: &str) -> Self {
        Self { text: source.to_owned(), sources: (0..=source.len()).collect() }
    }

    /// Visits this view, and then each other reading of it.
    pub fn each_reading(&self, visit: &mut impl FnMut(&Self)) {
        self.read(MAX_LAYERS, visit);
    }

    fn read(&self, layers: usize, visit: &mut impl FnMut(&Self)) {
        visit(self);
        for (mark, unescape) in ESCAPES.into_iter().filter(|_| layers > 0) {
            if self.text.match_indices(mark).any(|(at, _)| unescape(&self.text[at..]).is_some()) {
                let peeled = self.rewritten(|rest, out| {
                    let (c, length) = unescape(rest).or_else(|| rest.chars().next().map(|c| (c, c.len_utf8())))?;
                    out.push(c);
                    Some(length)
                });
                peeled.read(layers - 1, visit);
            }
        }
    }

    /// In one case, with one space for each run of white space or of a form's plus signs.
    pub fn folded(&self) -> Self {
        self.rewritten(|rest, out| {
            let c = rest.chars().next()?;
            match c {
                _ if c == '+' || c.is_whitespace() => out.extend((!out.ends_with(' ')).then_some(' ')),
                _ if c.is_ascii() => out.push(c.to_ascii_lowercase()),
                _ => out.extend(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
            }
            Some(c.len_utf8())
        })
    }

    /// `step` writes what the start of its text becomes, and says how much it took.
    fn rewritten(&self, step: impl Fn(&str, &mut String) -> Option<usize>) -> Self {
        let (mut text, mut sources, mut at) = (String::new(), Vec::with_capacity(self.sources.len()), 0);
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

fn hex(text: &str, range: Range<usize>) -> Option<u32> {
    let digits = text.get(range).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

fn from_address(text: &str) -> Option<(char, usize)> {
    let byte = |index: usize| Some(hex(text.get(index * 3..)?.strip_prefix('%')?, 0..2)? as u8);
    let first = byte(0)?;
    let bytes: Option<Vec<u8>> = (0..first.leading_ones().max(1) as usize).map(byte).collect();
    let in_utf8 = bytes.and_then(|bytes| str::from_utf8(&bytes).ok()?.chars().next());
    // Older pages send their forms in Latin-1.
    Some(in_utf8.map_or((first.into(), 3), |c| (c, c.len_utf8() * 3)))
}

fn from_script(text: &str) -> Option<(char, usize)> {
    match text.strip_prefix('\\')?.chars().next()? {
        'u' => {
            let first = hex(text, 2..6)?;
            let second = hex(text, 8..12).filter(|_| text[6..].starts_with("\\u"));
            let c = char::decode_utf16([first as u16, second.unwrap_or_default() as u16]).next()?.ok()?;
            Some((c, c.len_utf16() * 6))
        }
        'x' => Some((char::from_u32(hex(text, 2..4)?)?, 4)),
        'n' => Some(('\n', 2)),
        'r' => Some(('\r', 2)),
        't' => Some(('\t', 2)),
        'f' => Some(('\u{c}', 2)),
        'b' => Some(('\u{8}', 2)),
        c => c.is_ascii_punctuation().then_some((c, 2)),
    }
}

fn from_markup(text: &str) -> Option<(char, usize)> {
    let end = text.strip_prefix('&')?.bytes().take(16).position(|byte| byte == b';')? + 1;
    let c = match &text[1..end] {
        "amp" | "AMP" => '&',
        "lt" | "LT" => '<',
        "gt" | "GT" => '>',
        "quot" | "QUOT" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        name if !name.starts_with('#') => LATIN_1.split(' ').zip('¡'..).find(|(known, _)| *known == name)?.1,
        name => match &name[1..] {
            number if number.starts_with(['x', 'X']) => char::from_u32(hex(number, 1..number.len())?)?,
            number => char::from_u32(number.parse().ok()?)?,
        },
    };
    Some((c, end + 1))
}
