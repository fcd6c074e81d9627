//! Hides a page's cookies in what it logs, sends or returns. A script can read them anyway, so this only prevents accidents.

use surefoot_core::encode::Encoder;

use super::logins;
use crate::state::tab::Tab;

/// A shorter cookie value, such as `true`, is hidden only beside its name.
const MIN_COOKIE_CHARS: usize = 8;

/// The tab's encoder, made to hide its cookies and passwords too.
pub async fn encoder(tab: &Tab) -> Result<Encoder, surefoot_browser::Error> {
    let passwords = tab.page.content.passwords().await?;
    tab.add_passwords(&passwords);
    let mut encoder = tab.encoder();
    let url = tab.page.status().url;
    // One that is too short to hide in running text is still hidden where it is a whole string.
    for short in passwords.iter().filter(|password| encoder.redact(password) == password.as_str()).collect::<Vec<_>>() {
        encoder.add_password(&serde_json::Value::from(short.as_str()).to_string());
    }
    for cookie in tab.page.cookies.list().await?.iter().filter(|cookie| logins::applies_to(&cookie.domain, &url)) {
        let is_distinct = cookie.value.len() >= MIN_COOKIE_CHARS;
        encoder.add_password(&if is_distinct {
            cookie.value.clone()
        } else {
            format!("{}={}", cookie.name, cookie.value)
        });
    }
    Ok(encoder)
}

/// For a page that may not answer now, whose known passwords are hidden all the same.
pub async fn encoder_if_possible(tab: &Tab) -> Encoder {
    encoder(tab).await.unwrap_or_else(|_| tab.encoder())
}
