//! Isolated contexts: named groups of tabs with cookies and storage of their own, which never reach the disk.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::context_options::grant_permissions;
use super::staging_folder;
use super::tabs::Tabs;
use crate::cdp::Session;
use crate::cdp::browser::SetDownloadBehavior;
use crate::cdp::target::{CreateBrowserContext, DisposeBrowserContext};
use crate::page::{Connections, IsolatedContext};
use crate::{LaunchOptions, Result};

const MAX_CONTEXTS: usize = 20;

pub struct IsolatedContexts {
    root: Session,
    tabs: Arc<Tabs>,
    staging: PathBuf,
    permissions: Vec<String>,
    /// Those of the tabs that are in no isolated context.
    profile_connections: Arc<Connections>,
    known: Mutex<Vec<(IsolatedContext, Arc<Connections>)>>,
    /// So that two calls with a new name get the same context, and none is ended before it has its first tab.
    changing: tokio::sync::Mutex<()>,
}

impl IsolatedContexts {
    pub(super) fn new(root: &Session, tabs: &Arc<Tabs>, options: &LaunchOptions) -> Self {
        Self {
            root: root.clone(),
            tabs: Arc::clone(tabs),
            staging: staging_folder(options),
            permissions: options.context.permissions.clone(),
            profile_connections: Arc::new(Connections::new(root.clone(), None)),
            known: Mutex::default(),
            changing: tokio::sync::Mutex::default(),
        }
    }

    /// Whether a tab can be opened in the context of this name.
    pub fn has_room_for(&self, name: &str) -> bool {
        self.find(|context| context.name == name).is_some() || self.known.lock().len() < MAX_CONTEXTS
    }

    /// Ends the contexts that have no tab, with their cookies.
    pub async fn end_empty(&self) {
        let _changing = self.changing.lock().await;
        let used: Vec<String> = self.tabs.all().iter().filter_map(|page| page.isolated_context()).collect();
        for (context, _) in self.known.lock().extract_if(.., |(context, _)| !used.contains(&context.name)) {
            self.root.send(DisposeBrowserContext { browser_context_id: context.id });
        }
    }

    /// Gives the context's id. The context is not ended while the guard lives.
    pub(super) async fn get_or_create(&self, name: &str) -> Result<(String, tokio::sync::MutexGuard<'_, ()>)> {
        let changing = self.changing.lock().await;
        if let Some(context) = self.find(|context| context.name == name) {
            return Ok((context.id, changing));
        }
        let id = self.root.call(CreateBrowserContext { dispose_on_detach: true }).await?.browser_context_id;
        self.root.send(SetDownloadBehavior::save_in(&self.staging, Some(id.clone())));
        grant_permissions(&self.root, &self.permissions, Some(id.clone())).await?;
        let connections = Arc::new(Connections::new(self.root.clone(), Some(id.clone())));
        self.known.lock().push((IsolatedContext { name: name.to_owned(), id: id.clone() }, connections));
        Ok((id, changing))
    }

    pub(super) fn by_id(&self, id: &str) -> Option<IsolatedContext> {
        self.find(|context| context.id == id)
    }

    pub(super) fn connections(&self, context: Option<&IsolatedContext>) -> Arc<Connections> {
        let known = self.known.lock();
        let own = known.iter().find(|(other, _)| context.is_some_and(|context| context.id == other.id));
        Arc::clone(own.map_or(&self.profile_connections, |(_, connections)| connections))
    }

    pub(super) fn note_crash(&self, session: &Session) {
        self.profile_connections.note_crash(session);
        self.known.lock().iter().for_each(|(_, connections)| connections.note_crash(session));
    }

    fn find(&self, is_wanted: impl Fn(&IsolatedContext) -> bool) -> Option<IsolatedContext> {
        self.known.lock().iter().map(|(context, _)| context).find(|context| is_wanted(context)).cloned()
    }
}
