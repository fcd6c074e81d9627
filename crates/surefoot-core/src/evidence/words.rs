//! What the name of an operation, or the label of a control, says that it does.

/// Verbs that change something, and are seldom the name of a thing.
const WRITE_VERBS: &str = "accept activate add append apply approve archive assign ban buy cancel checkout clear clone \
    confirm copy create deactivate decline del delete deploy destroy disable duplicate enable execute exec follow import \
    insert invite mark merge modify move pay publish purge put refund register reject remove rename reorder replace \
    reset restore revoke save send set submit subscribe toggle transfer trash unfollow unpublish unsubscribe update \
    upload upsert upvote vote write \
    absenden bestellen eliminar enregistrer enviar envoyer guardar invia löschen salva salvar senden speichern supprimer \
    保存 削除 删除 发送 提交 送信 등록 보내기 삭제 저장";
/// Verbs that change something, and are also nouns. They count only at the start of a label.
const LEADING_WRITE_VERBS: &str =
    "book comment file like mute order place post purchase reply reserve rsvp schedule share sign turn";
/// These change something, and send no text that was typed.
const UNDOING_VERBS: &str = "archive cancel clear copy del delete destroy remove reset trash \
    eliminar löschen supprimer 削除 删除 삭제";
/// A name that starts with one of these verbs only reads.
const SEARCH_VERBS: &str = "autocomplete lookup preview search suggest suggestions typeahead";
/// These read when they start a name. Alone they may be a thing, as in `POST /list`.
const READ_VERBS: &str = "count describe fetch find get list load query read retrieve select";
const CONJUNCTIONS: &str = "and or then";

/// The words of a name in any spelling, in lower case: `getUser`, `get_user` and `Get user` are the same two.
pub fn split(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = ' ';
    for c in name.chars().take(300) {
        if c.is_alphanumeric() {
            if !last.is_alphanumeric() || (c.is_uppercase() && last.is_lowercase()) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.extend(c.to_lowercase());
            }
        }
        last = c;
    }
    words
}

/// `list` holds words with spaces between them.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

pub fn has_any(list: &str, words: &[String]) -> bool {
    words.iter().any(|word| is_in(list, word))
}

pub fn has_write_verb(words: &[String]) -> bool {
    has_any(WRITE_VERBS, words)
}

/// Whether a label such as "Save draft" or "Order again" promises a change. A sentence promises nothing.
pub fn is_write_label(label: &str) -> bool {
    let words = split(label);
    let leads = |word: &String| is_in(WRITE_VERBS, word) || is_in(LEADING_WRITE_VERBS, word);
    words.len() <= 5 && (words.first().is_some_and(leads) || has_write_verb(&words))
}

/// Whether a button with this label sends what was typed beside it, as "Add" does and "Clear" does not.
pub fn is_send_label(label: &str) -> bool {
    let words = split(label);
    let is_bare = label == "+" || matches!(&words[..], [only] if is_in("go ok", only));
    is_bare || (is_write_label(label) && !has_any(UNDOING_VERBS, &words))
}

/// Whether the name of a procedure plainly only reads, as `party.read` and `fields_view_get` do.
pub fn is_read_procedure(name: &str) -> bool {
    let words = split(last_part(name));
    let is_bare_read = matches!(&words[..], [only] if is_in(READ_VERBS, only));
    let is_getter = words.last().is_some_and(|word| word == "get");
    // A form's on-change call works out other fields, and stores nothing.
    let is_on_change = words.concat().starts_with("onchange");
    is_read_name(name) || ((is_bare_read || is_getter || is_on_change) && !has_write_verb(&words))
}

/// As [`is_read_procedure`], for a path or an `action`, where a bare `read` or `list` may be a value or a thing.
pub fn is_read_name(name: &str) -> bool {
    let words = split(last_part(name));
    let leads_with_read = match &words[..] {
        [first, ..] if is_in(SEARCH_VERBS, first) => true,
        [first, _, ..] => is_in(READ_VERBS, first) && first != "select",
        _ => false,
    };
    leads_with_read && !has_write_verb(&words) && !has_any(CONJUNCTIONS, &words)
}

/// `create` of `model.party.create` or of `/party/create.json`.
pub fn last_part(name: &str) -> &str {
    let is_ending = |part: &&str| part.is_empty() || is_in("php json aspx asp do action jsp cgi html", part);
    name.rsplit(['/', '.', ':']).find(|part| !is_ending(part)).unwrap_or_default()
}

/// Only the letters and digits, in lower case, so that escapes and formatting hide no match.
pub fn alphanumeric(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The text without what differs on every load: nonces, time stamps and random ids.
pub fn without_tokens(text: &str) -> String {
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let is_token = |run: &str| {
        let case_changes =
            run.as_bytes().windows(2).filter(|two| two[0].is_ascii_lowercase() != two[1].is_ascii_lowercase());
        (run.len() >= 6 && run.contains(|c: char| c.is_ascii_digit())) || (run.len() >= 16 && case_changes.count() >= 8)
    };
    text.split_inclusive(|c| !is_in_token(c))
        .map(|piece| {
            let run = piece.trim_end_matches(|c| !is_in_token(c));
            if is_token(run) { &piece[run.len()..] } else { piece }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_only_if_it_plainly_does() {
        for (name, as_procedure, as_path) in [
            ("model.party.search_read", true, true),
            ("getUser", true, true),
            ("pkg.Orders/ListOrders", true, true),
            ("/api/search.json", true, true),
            ("query-attachments", true, true),
            ("model.party.read", true, false),
            ("list", true, false),
            ("fields_view_get", true, false),
            ("on_change_with", true, false),
            ("mark_read", false, false),
            ("get_or_create", false, false),
            ("findAndModify", false, false),
            ("saveSearch", false, false),
            ("search_replace", false, false),
            ("selectPlan", false, false),
            ("archive_list", false, false),
            ("search.create", false, false),
            ("", false, false),
        ] {
            assert_eq!((is_read_procedure(name), is_read_name(name)), (as_procedure, as_path), "{name}");
        }
    }

    #[test]
    fn tokens_go_and_words_stay() {
        let text = "nonce='9f2c81d07a', at=1798712804, id=7, key=aBxYzQwErTyUiOpA, name=addEventListener";
        assert_eq!(without_tokens(text), "nonce='', at=, id=7, key=, name=addEventListener");
    }
}
