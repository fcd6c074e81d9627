//! Asks a list for more rows, while the browser keeps every write from leaving.

use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_browser::{
    ActionResult, HeldWrite, InputDelivery, List, ListLook, LoggedRequest, Pointer, Purpose, Traffic, WriteApprover,
};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::request::{Background, Body, Request};
use surefoot_core::permit::SubmitPermit;
use surefoot_core::receipt::Write;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use crate::action::context::ActionContext;
use crate::state::tab::Tab;

/// Stops the tab's writes until it is dropped.
pub struct NoWrites<'a> {
    tab: &'a Tab,
    refuser: Arc<Refuser>,
}

struct Refuser {
    reads: Vec<String>,
    /// The last write that was stopped since the page was turned.
    stopped: Mutex<Option<Write>>,
}

/// One asking for more rows.
pub struct Turn {
    /// The number of the tab's last request before it.
    last_request: u64,
    /// The list was scrolled, and can be scrolled further.
    pub can_go_on: bool,
    /// The page's own work had not ended when the wait for it did.
    pub is_still_working: bool,

    has_navigated: bool,
}

impl<'a> NoWrites<'a> {
    pub async fn begin(cx: &ActionContext<'a>) -> Self {
        let refuser = Arc::new(Refuser { reads: cx.call.settings.reads.clone(), stopped: Mutex::default() });
        cx.tab.page.held_writes.set_refuser(Some(Arc::downgrade(&refuser) as _));
        let no_writes = Self { tab: cx.tab, refuser };
        cx.tab.page.interception.await_applied().await;
        no_writes
    }

    /// The name of the last write that was stopped since the page was turned.
    pub fn stopped(&self) -> Option<String> {
        let name = self.refuser.stopped.lock().as_ref()?.name(&self.tab.page.status().url);
        Some(self.tab.encoder().inline(&clip(&name, 150)))
    }

    /// Fails if the last turn caused a write, or with `is_stuck`, if any write may be why it brought nothing.
    pub fn check(&self, traffic: &Traffic, is_stuck: bool) -> Result<(), ToolError> {
        let page = self.tab.page.status().url;
        let is_caused =
            traffic.has_main_write(|write| write.is_caused && self.refuser.needs_approval(&page, &write.request));
        let Some(name) = self.stopped().filter(|_| is_caused || is_stuck) else { return Ok(()) };
        let advice = "If it only reads, the user can say so with --reads.";
        Err(ToolError::refused(
            Code::PagerWrites,
            format!("next would send {name}, which may change something, so that was stopped before it left. {advice}"),
        ))
    }
}

impl Drop for NoWrites<'_> {
    fn drop(&mut self) {
        self.tab.page.held_writes.set_refuser(None);
    }
}

impl WriteApprover for Refuser {
    fn needs_approval(&self, page: &str, request: &Request) -> bool {
        let is_harmless = matches!(request.background(false), Some(Background::Analytics | Background::Poll));
        request.is_write(page, &self.reads) && !request.only_turns_page() && !is_harmless
    }

    /// Dropping the write fails it.
    fn hold(&self, write: HeldWrite) {
        // A list that cannot save which page it is on still turns.
        if write.is_page || write.request.background(false).is_none() {
            *self.stopped.lock() = Some(Write::pending(&write.request));
        }
    }
}

impl Turn {
    /// For a page that an earlier call asked for.
    pub fn earlier(tab: &Tab) -> Self {
        Self {
            last_request: tab.page.request_log.count(),
            can_go_on: false,
            is_still_working: false,
            has_navigated: false,
        }
    }

    pub async fn press(
        cx: &mut ActionContext<'_>,
        no_writes: &NoWrites<'_>,
        control: Ref,
        permit: &SubmitPermit,
    ) -> Result<Self, ToolError> {
        let turn = Self::begin(cx, no_writes);
        let deadline = Instant::now() + cx.call.limits().action;
        loop {
            let mut action = cx.ready(control, Purpose::Click).await?;
            cx.send(action.click(&Pointer::default(), permit)).await?;
            let after = cx.settle_unseen(&mut action).await;
            if after.report.as_ref().is_none_or(|report| report.delivery != InputDelivery::Missed) {
                return Ok(turn.ended(&after));
            }
            if Instant::now() >= deadline {
                return Err(ToolError::failed(Code::Unstable, "next kept moving, and could not be pressed."));
            }
        }
    }

    pub async fn scroll(
        cx: &mut ActionContext<'_>,
        no_writes: &NoWrites<'_>,
        (list, look): (&List, &ListLook),
        to_top: bool,
    ) -> Result<Self, ToolError> {
        let turn = Self::begin(cx, no_writes);
        let input_lock = cx.input_lock;
        let traffic = Arc::clone(&cx.traffic);
        let Some((mut action, can_go_on)) = cx.send(input_lock.scroll_list(list, look, to_top, &traffic)).await? else {
            return Ok(turn);
        };
        Ok(Self { can_go_on, ..turn.ended(&cx.settle_unseen(&mut action).await) })
    }

    /// Each turn has traffic of its own, since one action's is bounded. None is approved, whoever asks.
    fn begin(cx: &mut ActionContext<'_>, no_writes: &NoWrites<'_>) -> Self {
        no_writes.refuser.stopped.lock().take();
        cx.traffic = Traffic::new(&cx.call.settings.reads);
        cx.traffic.set_submit("", Submitter::default());
        Self::earlier(cx.tab)
    }

    fn ended(self, after: &ActionResult) -> Self {
        Self { is_still_working: after.is_still_working, has_navigated: after.has_navigated, ..self }
    }

    pub fn has_fetched(&self, tab: &Tab) -> bool {
        self.has_navigated || !self.requests(tab).is_empty()
    }

    pub fn is_fetching(&self, tab: &Tab) -> bool {
        self.requests(tab).iter().any(|request| request.status.is_none() && request.error.is_none())
    }

    /// Says how a request of the turn failed, if one did.
    pub fn failure(&self, tab: &Tab) -> Option<String> {
        let failed = |request: &LoggedRequest| match (&request.status, &request.error) {
            (Some((status, _)), _) if *status >= 400 => Some(format!("the site answered {status}")),
            (None, Some(error)) if !error.contains("ABORTED") => Some(format!("a request failed with {error}")),
            _ => None,
        };
        self.requests(tab).iter().rev().find_map(failed).map(|failure| tab.encoder().inline(&failure))
    }

    /// Those that may carry rows. A page that loads them as it is scrolled does so with no cause that could be traced.
    fn requests(&self, tab: &Tab) -> Vec<LoggedRequest> {
        let may_carry_rows = |logged: &LoggedRequest| {
            let request = Request::new(&logged.method, &logged.url, Body::None);
            logged.number > self.last_request
                && matches!(logged.kind.as_str(), "Fetch" | "XHR" | "Document")
                && request.is_some_and(|request| request.background(false).is_none())
        };
        tab.page.request_log.list(true).into_iter().filter(may_carry_rows).collect()
    }
}
