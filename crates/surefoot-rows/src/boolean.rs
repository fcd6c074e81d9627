//! Yes and no as people write them, and as a spreadsheet saves its booleans in its own language.

use crate::cell::to_ascii_forms;

const YES: &str = "true yes y 1 ja j wahr waar sant sann sand oui vrai sí si sì verdadero vero sim verdadeiro tak prawda \
    ano áno pravda kyllä tosi igen igaz da да истина так evet ναι はい 有 有り あり 是 是的 对 對 真 예 네 참 ○ ◯ 〇 ✓ ✔ ☑ ✅";
const NO: &str = "false no n 0 nein falsch nee onwaar nej nei falskt falsk usann non faux falso não nao nie fałsz \
    ne nepravda ei epätosi nem hamis nu нет ложь ні hayır όχι いいえ 無 無し なし 否 不是 不 无 假 아니요 아니오 거짓 × ☐ ❌";
/// A cross ticks a box in Europe, and means no in Japan and Korea.
const AMBIGUOUS: &str = "x ✗ ✘";

pub fn read(text: &str) -> Option<bool> {
    [(YES, true), (NO, false)].into_iter().find(|(words, _)| is_among(words, text)).map(|(_, value)| value)
}

pub fn is_ambiguous(text: &str) -> bool {
    is_among(AMBIGUOUS, text)
}

fn is_among(words: &str, text: &str) -> bool {
    let text = to_ascii_forms(text).to_lowercase();
    // The selector only asks for a mark to be drawn as an emoji.
    words.split(' ').any(|word| word == text.trim_end_matches('\u{fe0f}'))
}
