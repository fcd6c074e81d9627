//! A click or a dialog in the tab that a window is showing makes Chromium raise that window, and take the keyboard from
//! the person. So each window of ours shows a tab that is never listed, and agents work in the tabs behind it.

use std::collections::HashMap;

use super::hidden_tab::open_unlisted;
use crate::Result;
use crate::cdp::Session;
use crate::cdp::runtime::Evaluate;
use crate::cdp::target::{ActivateTarget, CreateTarget, GetTargetInfo};

const NOTICE: &str = "document.title = 'surefoot';
    document.body.style = 'font: 16px/1.5 system-ui; max-width: 36em; margin: 4em auto';
    document.body.textContent = 'Agents work in the tabs behind this one, so that they do not take your keyboard. '
        + 'Click a tab to watch it, and come back here before you turn to another window.'";

/// The target of each, by the name of its isolated context.
#[derive(Default)]
pub struct FrontTabs(tokio::sync::Mutex<HashMap<Option<String>, String>>);

impl FrontTabs {
    /// Opens the context's window, unless its front tab is still there.
    pub async fn open(&self, root: &Session, name: Option<&str>, browser_context_id: Option<String>) -> Result<()> {
        let (mut known, name) = (self.0.lock().await, name.map(str::to_owned));
        if let Some(target_id) = known.get(&name).cloned()
            && root.call(GetTargetInfo { target_id }).await.is_ok()
        {
            return Ok(());
        }

        let place = CreateTarget { new_window: true, browser_context_id, ..Default::default() };
        let (target, session) = open_unlisted(root, place).await?;
        session.send(Evaluate::new(NOTICE));
        known.insert(name, target);
        Ok(())
    }

    /// Chromium has raised the window for a popup. Left in front, the popup would raise it again at each click.
    pub fn cover_popup(&self, root: &Session, name: Option<String>) {
        let known = self.0.try_lock().ok();
        if let Some(target_id) = known.and_then(|known| known.get(&name).cloned()) {
            root.send(ActivateTarget { target_id });
        }
    }
}
