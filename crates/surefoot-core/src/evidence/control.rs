//! What a control is for, as far as its label and its form say.

use serde::Deserialize;
use ts_rs::TS;

use super::words;

const SIGN_IN_LABELS: &str = "signin login logon anmelden einloggen connexion seconnecter iniciarsesión entrar accedi \
    登录 ログイン 로그인";
const SEARCH_WORDS: &str =
    "search find filter lookup calculate preview suchen suche rechercher buscar cerca 搜索 検索 검색";

/// The page script fills in all but the label.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Submitter {
    /// The control's label. For Enter in a field, the label of its form's button.
    pub label: String,
    /// The control submits a form or answers a dialog, whatever its label.
    pub is_forms_button: bool,
    /// Using it changes a value, as with a checkbox or a list.
    pub is_field: bool,
    /// It is a search box, or the button of a form that has no other field.
    pub is_in_search: bool,
    /// Its form has one password, which is no new one, and at most a user's name beside it.
    pub is_in_sign_in_form: bool,
}

impl Submitter {
    /// For a submit without a control on the page: a dialog's OK, a reload that posts, or a page tool.
    pub fn named(label: &str) -> Self {
        Self { label: label.to_owned(), is_forms_button: true, ..Self::default() }
    }

    /// Whether a person would expect it to send something.
    pub fn is_meant_to_send(&self) -> bool {
        self.is_forms_button || words::is_write_label(&self.label)
    }

    /// Whether the label alone says that the control signs in.
    pub fn is_sign_in(&self) -> bool {
        let words = words::split(&self.label);
        let before_manner = words.split(|word| words::is_in("with using now", word)).next().unwrap_or_default();
        words::is_in(SIGN_IN_LABELS, &before_manner.concat())
    }

    /// Whether the control, like "Try again", sends what another control sent before.
    pub fn is_retry(&self) -> bool {
        let words = words::split(&self.label);
        let is_again = words.last().is_some_and(|word| word == "again") && words::has_any("try send submit", &words);
        words.len() <= 3 && (is_again || words::has_any("retry resend resubmit", &words))
    }

    pub fn is_search(&self) -> bool {
        let words = words::split(&self.label);
        let says_so = words.len() <= 3 && words.first().is_some_and(|word| words::is_in(SEARCH_WORDS, word));
        (says_so || self.is_in_search) && !words::is_write_label(&self.label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_and_searching_are_told_by_their_labels() {
        for (label, is_sign_in, is_search) in [
            ("Log In", true, false),
            ("Sign in with a passkey", true, false),
            ("Sign in visitor", false, false),
            ("Sign up", false, false),
            ("Search orders", false, true),
            ("Save search", false, false),
            ("Find and replace", false, false),
        ] {
            let control = Submitter::named(label);
            assert_eq!((control.is_sign_in(), control.is_search()), (is_sign_in, is_search), "{label}");
        }
    }
}
