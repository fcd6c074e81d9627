//! Puts a tab's parts together, and prepares each of its sessions before that runs.

use std::sync::{Arc, Weak};

use surefoot_core::origin::Policy;

use super::{
    Changes, CodeVersions, Connections, Console, Content, Cookies, Dialogs, Downloads, Elements, Emulation, Errors,
    Frames, HeldWrites, HttpCache, Inspector, Interception, Lists, Liveness, Locators, Mouse, Network, Numbers,
    Overrides, Page, PausedRequests, Person, Popups, RequestLog, Screen, Scripts, Snapshots, SourceMaps, Submits,
    Survey, TabEvent, ToolCalls, Tools, Video,
};
use crate::cdp::{self, Session};

pub struct PageOptions {
    pub number: u64,
    pub target: String,
    pub url: String,
    /// `None` for a tab of somebody else's browser that is only listed.
    pub session: Option<Session>,
    pub root: Session,
    pub opener: Option<Arc<Page>>,
    /// It binds the tab along with its opener's.
    pub policy: Policy,
    pub viewport: Option<(u32, u32)>,
    pub isolated_context: Option<IsolatedContext>,
    pub connections: Arc<Connections>,
    pub numbers: Arc<dyn Numbers>,
    /// The browser runs on this machine.
    pub is_local: bool,
}

#[derive(Clone)]
pub struct IsolatedContext {
    pub name: String,
    /// The browser's.
    pub id: String,
}

impl Page {
    /// For a tab that has yet to run, or one that is only listed.
    pub(crate) fn open(options: PageOptions) -> Arc<Self> {
        let opener = options.opener.clone();
        let viewport = options.viewport;
        let page = Arc::new(Self::compose(options));
        if let Some(opener) = &opener {
            opener.popups.add(&page.frames, &page.liveness);
            opener.events.push(TabEvent::PopupOpened(page.number));
            page.network.inherit(&opener.network);
            page.downloads.inherit(&opener.downloads);
            page.frames.expect_navigation();
        }
        if page.is_connected {
            page.set_up(&page.session);
            if let Some(opener) = &opener {
                page.overrides.set(opener.overrides.get());
                page.http_cache.inherit(&opener.http_cache);
            }
            page.emulation.set_up_tab(viewport);
        }
        page
    }

    fn compose(options: PageOptions) -> Self {
        let PageOptions { number, target, url, root, opener, policy, isolated_context, numbers, .. } = options;
        let is_connected = options.session.is_some();
        // The browser knows no session by this id, and so refuses any command for a tab that is only listed.
        let session = options.session.unwrap_or_else(|| root.sibling("unconnected"));
        let opener = opener.as_ref();
        // An action waits for its popups too, so a change in one of them wakes whatever waits on the opener.
        let changes = opener.map_or_else(Changes::default, |opener| opener.changes.clone());
        let input = Arc::default();
        let events = Arc::default();

        let frames = Arc::new(Frames::new(&target, &url, &session, &changes));
        let dialogs = Arc::new(Dialogs::new(&changes));
        let liveness = Arc::new(Liveness::new(&dialogs, &changes));
        let network = Arc::new(Network::new(&frames, &options.connections, options.is_local, &changes));
        let request_log = Arc::new(RequestLog::new(&frames, &liveness));
        let interception =
            Arc::new(Interception::new(&frames, &network, policy, opener.map(|opener| &opener.interception)));
        let scripts = Arc::new(Scripts::new(&frames, &liveness, numbers, interception.approver().is_some()));
        let paused_requests = Arc::new(PausedRequests::new(&network, &interception, options.connections));
        let held_writes = HeldWrites::new(
            number,
            opener.is_some(),
            &scripts,
            &network,
            &request_log,
            &interception,
            &paused_requests,
        );
        let console = Arc::new(Console::new(&frames, &liveness, &input));
        let overrides = Arc::new(Overrides::new(&frames, &console, &interception));
        let code_versions = Arc::new(CodeVersions::new(&frames));
        let tool_calls = Arc::new(ToolCalls::new(&scripts, &changes));
        let tools = Arc::new(Tools::new(&scripts, &tool_calls));
        let screen = Arc::new(Screen::new(&scripts, &root));
        Self {
            number,
            downloads: Arc::new(Downloads::new(&events, &changes)),
            video: Video::new(&scripts, &screen),
            screen,
            cookies: Cookies::new(&root, &session, isolated_context.as_ref().map(|context| context.id.clone())),
            held_writes: Arc::new(held_writes),
            snapshots: Snapshots::new(&scripts, &tools),
            content: Content::new(&scripts),
            locators: Locators::new(&scripts, &overrides),
            elements: Elements::new(&scripts),
            inspector: Inspector::new(&scripts),
            lists: Lists::new(&scripts),
            person: Person::new(&scripts),
            submits: Submits::new(&scripts, &code_versions),
            survey: Survey::new(&scripts, &tools, &root),
            errors: Errors::new(&scripts),
            source_maps: SourceMaps::new(&frames, &liveness, &interception),
            http_cache: HttpCache::new(&frames, opener.is_none() && !frames.is_blank()),
            emulation: Emulation::new(&frames),
            mouse: Mouse::new(&scripts, &changes),
            popups: Popups::new(&changes),
            opener: opener.map_or_else(Weak::new, Arc::downgrade),
            isolated_context: isolated_context.map(|context| context.name),
            frames,
            dialogs,
            console,
            overrides,
            network,
            request_log,
            interception,
            tools,
            tool_calls,
            liveness,
            scripts,
            paused_requests,
            code_versions,
            target,
            session,
            root,
            input,
            changes,
            events,
            is_connected,
        }
    }

    /// For the session of the tab, or of a frame in another process, before it runs.
    fn set_up(&self, session: &Session) {
        session.send(cdp::page::Enable {});
        cdp::network::watch(session);
        Scripts::install(session);
        self.interception.set_up(session);
        session.send(cdp::webmcp::Enable {});
        session.send(cdp::page::SetInterceptFileChooser { enabled: true });
        session.send(cdp::target::SetAutoAttach::to_children());
        self.frames.learn_existing(session);
    }

    /// Sends at once, and resolves when all that was sent before has been answered.
    pub(crate) fn await_set_up(&self) -> impl Future<Output = crate::Result<()>> + use<> {
        // Commands are answered in order, and this one changes nothing.
        let (last, liveness) = (self.session.run(cdp::page::Enable {}), Arc::clone(&self.liveness));
        async move { liveness.race(last).await }
    }

    /// A frame from another site has a process and a session of its own.
    pub(crate) fn attach_frame(&self, session: &Session, frame: &str) {
        self.frames.update(|tree| tree.move_to(frame, &session.id));
        self.tools.forget_document(frame);
        self.set_up(session);
        self.console.set_up_frame(session);
        self.overrides.set_up_frame(session);
        self.http_cache.set_up_frame(session);
        self.emulation.set_up_frame(session);
    }

    pub(crate) fn attach_worker(&self, session: &Session) {
        cdp::network::watch(session);
        self.interception.set_up_worker(session);
    }

    /// What a service worker sends for the tab is the tab's.
    pub(crate) fn attach_service_worker(&self, session: &Session) {
        self.network.add_service_worker(session);
        self.interception.pause_requests_of(session);
    }
}
