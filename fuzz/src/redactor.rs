//! A secret is found in every spelling that docs/reference/logins.md names.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use surefoot_core::secret::Redactor;

use crate::{in_form, in_json, in_markup, texts};

const MARKER: &str = "<secret>PW</secret>";
/// A secret's two ends. The input is its middle, so that what is left of it can be told from the text around it.
const ENDS: [&str; 2] = ["Kxqz", "Wvjy"];

pub fn check(bytes: &[u8]) {
    let [ways, middle, before, after] = texts(bytes);
    let mut any = Redactor::with_parameters(&["token".into()]);
    any.add("PW", &middle, true);
    any.redact(&format!("{before}{middle}{after}"));
    // Any of the ends' letters, once unescaped, might join up to one.
    if format!("{middle}{before}{after}").to_lowercase().contains(['q', 'j']) {
        return;
    }
    let [case, coding, layers @ ..] = ways.as_bytes() else { return };
    let layered = |text: String| layers.iter().take(3).fold(text, |text, way| escaped(&text, *way));

    let secret = ENDS.join(&middle);
    let redactor = redactor_for(&secret);
    let cased = match case % 3 {
        0 => secret.clone(),
        1 => secret.to_uppercase(),
        _ => secret.to_lowercase(),
    };
    assert_redacts(&redactor, &layered(format!("{before}{cased}{after}")));

    let whole = format!("{before}{secret}{after}");
    let coded = match coding % 3 {
        0 => STANDARD.encode(whole),
        1 => URL_SAFE_NO_PAD.encode(whole),
        _ => whole.bytes().map(|byte| format!("{byte:02X}")).collect(),
    };
    assert_redacts(&redactor, &layered(coded));

    let spelt = format!("{}{}", ENDS[0], escaped(&middle, layers.first().copied().unwrap_or_default()));
    let cut = spelt.floor_char_boundary(ENDS[0].len() + usize::from(*coding));
    assert_redacts(&redactor, &format!("{before} {}…", &spelt[..cut]));

    let short = format!("Kq{}j", middle.chars().take(4).collect::<String>());
    if short.chars().count() >= 4 {
        let shown = redactor_for(&short).redact(&layered(format!("{before}({short}){after}"))).into_owned();
        assert!(shown.contains(MARKER), "{short:?} in {shown:?}");
    }
}

fn redactor_for(secret: &str) -> Redactor {
    let mut redactor = Redactor::default();
    redactor.add("PW", secret, true);
    redactor
}

#[track_caller]
fn assert_redacts(redactor: &Redactor, text: &str) {
    let shown = redactor.redact(text);
    let has_end = ENDS.iter().any(|end| shown.to_lowercase().contains(&end.to_lowercase()));
    assert!(shown.contains(MARKER) && !has_end, "{text:?} became {shown:?}");
}

fn escaped(text: &str, way: u8) -> String {
    let each = |escape: fn(char) -> String| -> String {
        text.chars().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { escape(c) }).collect()
    };
    match way % 8 {
        0 => in_form(text),
        1 => in_form(text).replace('+', "%20"),
        2 => in_json(text),
        3 => each(|c| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()),
        4 => in_markup(text).replace('é', "&eacute;"),
        5 => each(|c| format!("&#{};", u32::from(c))),
        6 => each(|c| format!("&#x{:08X};", u32::from(c))),
        _ => text.to_owned(),
    }
}
