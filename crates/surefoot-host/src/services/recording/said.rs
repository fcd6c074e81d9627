//! What a page says about the last submit.

use surefoot_browser::BeforeSubmit;
use surefoot_core::encode::clip;
use surefoot_core::evidence::feedback::{Message, Tone, is_error_text};

use crate::state::tab::Tab;

const MAX_TEXTS: usize = 30;
const MAX_ERRORS: usize = 3;
const MAX_TEXT_BYTES: usize = 300;

/// Confirmations first, then what was announced or `gone` again, and then whatever was drawn.
pub async fn after_write(tab: &Tab, gone: &[String]) -> Vec<String> {
    let feedback = tab.page.submits.feedback_since(&BeforeSubmit::default()).await;
    let confirmations = feedback.messages.into_iter().filter(|message| {
        message.is_fresh && (message.tone == Tone::Success || (message.tone == Tone::Warning && message.is_announced))
    });
    let (announced, plain): (Vec<_>, Vec<_>) =
        tab.page.content.drawn_texts().await.unwrap_or_default().into_iter().partition(|shown| shown.is_announced);
    let texts = confirmations
        .map(|message| message.text)
        .chain(announced.into_iter().rev().map(|shown| shown.text))
        .chain(gone.iter().rev().cloned())
        .chain(plain.into_iter().map(|shown| shown.text));
    let encoder = tab.encoder();
    texts.take(MAX_TEXTS).map(|text| clip(&encoder.redact(&text), MAX_TEXT_BYTES).into_owned()).collect()
}

/// The errors that have come up since, in the page's own words. None if it also confirms something.
pub async fn errors(tab: &Tab) -> Vec<String> {
    fresh_texts(tab, is_error).await
}

/// Why a submit that is known to have failed did. An alert counts too, whatever its words.
pub async fn reasons(tab: &Tab) -> Vec<String> {
    fresh_texts(tab, |message| message.is_announced || is_error(message)).await
}

fn is_error(message: &Message) -> bool {
    message.tone == Tone::Error || is_error_text(&message.text)
}

async fn fresh_texts(tab: &Tab, is_wanted: fn(&Message) -> bool) -> Vec<String> {
    let feedback = tab.page.submits.feedback_since(&BeforeSubmit::default()).await;
    let fresh: Vec<_> = feedback.messages.into_iter().filter(|message| message.is_fresh).collect();
    if fresh.iter().any(|message| message.tone == Tone::Success) {
        return Vec::new();
    }
    let messages = fresh.into_iter().filter(is_wanted);
    let marked = feedback.marked.into_iter().filter(|field| !field.reason.is_empty());
    let mut errors: Vec<String> = messages.map(|message| message.text).collect();
    for field in marked {
        if !errors.iter().any(|error| error.contains(&field.reason)) {
            errors.push(format!("{}: {}", field.label, field.reason));
        }
    }
    errors.truncate(MAX_ERRORS);
    errors
}
