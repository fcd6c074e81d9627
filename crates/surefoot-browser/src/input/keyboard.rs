//! The keyboard: keys, inserted text and composed text.

use futures_util::future::try_join_all;
use surefoot_core::permit::SubmitPermit;
use tokio::time::Instant;

use super::chord::is_composed;
use super::{Action, Chord, HarmlessChord};
use crate::Result;
use crate::cdp::input::{InsertText, KeyEvent, SetComposition};
use crate::cdp::{AnyCommand, Command};
use crate::script::methods;

impl Action<'_> {
    pub async fn press(&mut self, chord: &Chord, _permit: &SubmitPermit) -> Result<()> {
        self.start();
        self.send_together(keys(chord.events())).await
    }

    pub async fn press_harmless(&mut self, HarmlessChord(chord): HarmlessChord<'_>) -> Result<()> {
        self.start();
        self.send_together(keys(chord.events())).await
    }

    /// Replaces the selection in one edit, as pasting does.
    pub async fn insert(&self, text: &str) -> Result<()> {
        let Some(last) = text.chars().next_back() else {
            return self.send_together(keys(Chord::delete().strokes())).await;
        };
        let mut commands = insertion(text);
        // Many search boxes listen only for a key going up.
        let key_up = Chord::typing(last).filter(|_| last.is_alphanumeric()).and_then(|chord| chord.strokes().pop());
        commands.extend(keys(key_up));
        self.send_together(commands).await
    }

    /// As [`Action::insert`], for an editor that would indent or join inserted lines, and for many lines: the browser
    /// takes quadratic time to insert those.
    pub async fn paste(&self, text: &str) -> Result<()> {
        match self.ask(methods::paste(text)).await?.as_str() {
            "" => Ok(()),
            rest => self.insert(rest).await,
        }
    }

    /// For an editor that keeps its selection to itself: selects all, or puts the caret at the end.
    pub async fn select_by_keys(&self, is_all: bool) -> Result<()> {
        self.send_together(keys(if is_all { Chord::select_all() } else { Chord::end_of_text() }.events())).await?;
        self.ask(methods::next_frame()).await
    }

    /// The whole text of such an editor, which draws only a part of it. The clipboard is not touched.
    pub async fn copy_all(&self) -> Result<Option<String>> {
        self.select_by_keys(true).await?;
        let text = self.ask(methods::copy()).await?;
        self.select_by_keys(false).await.map(|()| text)
    }

    /// Inserts each line, with Enter between them.
    pub async fn insert_paragraphs(&self, text: &str, _permit: &SubmitPermit) -> Result<()> {
        for (index, line) in text.lines().enumerate() {
            if index > 0 {
                self.send_together(keys(Chord::enter().events())).await?;
                self.ask(methods::next_frame()).await?;
            }
            if !line.is_empty() {
                self.insert(line).await?;
                self.ask(methods::after_key()).await?;
            }
        }
        Ok(())
    }

    /// Presses a key, and lets the page react to it before the next.
    pub async fn tap(&mut self, chord: HarmlessChord<'_>) -> Result<()> {
        self.press_harmless(chord).await?;
        self.ask(methods::after_key()).await
    }

    /// Types key by key, letting the page react to each. It stops at the deadline.
    pub async fn type_keys(&self, text: &str, deadline: Instant) -> Result<()> {
        let mut rest = text;
        while let Some(c) = rest.chars().next().filter(|_| Instant::now() < deadline) {
            // What has no key goes in whole, so that no character is split. A line break is text too: Enter might send.
            let (length, commands) = match Chord::typing(c) {
                Some(chord) => (c.len_utf8(), keys(chord.strokes())),
                None => {
                    let length = rest.find(|c| Chord::typing(c).is_some()).unwrap_or(rest.len());
                    (length, insertion(&rest[..length]))
                }
            };
            self.send_together(commands).await?;
            self.ask(methods::after_key()).await?;
            rest = &rest[length..];
        }
        Ok(())
    }

    /// In one round trip.
    async fn send_together(&self, commands: Vec<AnyCommand>) -> Result<()> {
        let sent: Vec<_> = commands.into_iter().map(|command| self.page.session.run(command)).collect();
        self.page.liveness.race(try_join_all(sent)).await.map(drop)
    }
}

fn keys(events: impl IntoIterator<Item = KeyEvent>) -> Vec<AnyCommand> {
    events.into_iter().map(Command::into_any).collect()
}

fn insertion(text: &str) -> Vec<AnyCommand> {
    let mut commands = Vec::new();
    if text.chars().any(is_composed) && !text.contains('\n') {
        commands.push(SetComposition::new(text).into_any());
    }
    commands.push(InsertText { text: text.to_owned() }.into_any());
    commands
}
