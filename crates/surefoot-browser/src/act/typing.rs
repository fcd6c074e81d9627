//! The keyboard: keys, inserted text and composed text.

use futures_util::future::try_join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surefoot_core::permit::SubmitPermit;
use tokio::time::Instant;

use super::{Action, Chord};
use crate::Result;

type Command = (&'static str, Value);

impl Action<'_> {
    async fn send(&self, commands: Vec<Command>) -> Result<()> {
        let sent: Vec<_> =
            commands.into_iter().map(|(method, params)| self.page.session.command(method, params)).collect();
        self.page.promptly(try_join_all(sent)).await.map(drop)
    }

    pub async fn press(&mut self, chord: &Chord, _permit: &SubmitPermit) -> Result<()> {
        self.start();
        self.send(key_events(chord.events())).await
    }

    pub async fn press_harmless(&mut self, chord: super::keys::HarmlessChord<'_>) -> Result<()> {
        self.start();
        self.send(key_events(chord.0.events())).await
    }

    /// Focuses the field and selects what `text` is to replace. It refuses a value of the wrong format.
    pub async fn enter(&mut self, text: &str, append: bool) -> Result<()> {
        self.start();
        self.note_entered(text);
        self.page.ask::<IgnoredAny>(self.world()?, "enter", json!([text, append])).await.map(drop)
    }

    /// Sets a date, colour or range. Returns the value in the browser's own spelling.
    pub async fn pick(&mut self, text: &str) -> Result<String> {
        self.start();
        self.note_entered(text);
        self.page.ask(self.world()?, "pick", json!([text])).await
    }

    /// Replaces the selection in one edit, as pasting does.
    pub async fn insert(&self, text: &str) -> Result<()> {
        let Some(last) = text.chars().next_back() else {
            return self.send(key_events(Chord::delete().strokes())).await;
        };
        let mut commands = inserted(text);
        // Many search boxes listen only for a key going up.
        let key_up = Chord::typing(last).filter(|_| last.is_alphanumeric()).and_then(|chord| chord.strokes().pop());
        commands.extend(key_events(key_up));
        self.send(commands).await
    }

    /// Types key by key, letting the page react to each. It stops at the deadline.
    pub async fn type_keys(&self, text: &str, deadline: Instant) -> Result<()> {
        let mut rest = text;
        while let Some(c) = rest.chars().next().filter(|_| Instant::now() < deadline) {
            // What has no key goes in whole, so that no character is split. A line break is text too: Enter might send.
            let (length, commands) = match Chord::typing(c) {
                Some(chord) => (1, key_events(chord.strokes())),
                None => {
                    let length = rest.find(|c| Chord::typing(c).is_some()).unwrap_or(rest.len());
                    (length, inserted(&rest[..length]))
                }
            };
            self.send(commands).await?;
            self.page.ask::<IgnoredAny>(self.world()?, "afterKey", json!([])).await?;
            rest = &rest[length..];
        }
        Ok(())
    }
}

fn key_events(events: impl IntoIterator<Item = Value>) -> Vec<Command> {
    events.into_iter().map(|event| ("Input.dispatchKeyEvent", event)).collect()
}

/// Korean, Chinese and Japanese come through an input method, and some pages listen only for that.
fn inserted(text: &str) -> Vec<Command> {
    let is_composed = |c| matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
    let mut commands = vec![("Input.insertText", json!({ "text": text }))];
    if text.chars().any(is_composed) && !text.contains('\n') {
        let end = text.encode_utf16().count();
        commands.insert(
            0,
            ("Input.imeSetComposition", json!({ "text": text, "selectionStart": end, "selectionEnd": end })),
        );
    }
    commands
}
