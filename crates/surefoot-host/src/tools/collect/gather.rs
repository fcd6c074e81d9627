//! Reads a page, turns it, and decides when the list has ended. It says so only on evidence.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use surefoot_browser::{Error, ListPlace, ListView};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::seen_rows::Novelty;
use surefoot_core::target::Ref;
use surefoot_rows::{MAX_FILE_BYTES, MAX_ROWS};
use tokio::time::Instant;

use super::places::{ListTarget, NextControl, Pager};
use super::turn::{NoWrites, Turn};
use super::{counted, file};
use crate::action::context::ActionContext;
use crate::result::{explain, wording};
use crate::state::collection::Collection;

/// No page is turned this near to the end of a call's time.
const TURN_MARGIN: Duration = Duration::from_secs(5);
/// How long a page that shows no sign of work has to bring rows.
const QUIET_WAIT: Duration = Duration::from_millis(1500);
/// A pager may be drawn, or be enabled again, a moment after its rows.
const PAGER_WAIT: Duration = Duration::from_millis(500);
const RECHECK: Duration = Duration::from_millis(100);
const STILL_LOADING: &str = "the page is still loading rows, and the wait has ended (--timeout-navigation).";

pub enum Ending {
    /// With the evidence.
    End(String),
    /// A limit was reached, and another call can go on.
    Paused(String),
    Stopped(ToolError),
}

struct Gathering<'a, 'b> {
    cx: &'b mut ActionContext<'a>,
    list: ListTarget,
    collection: &'b mut Collection,
    no_writes: NoWrites<'a>,
    /// How many rows the list says that it has.
    total: Option<u64>,
    /// What the page announced when it last brought rows.
    notice: String,
}

/// What a look at the list found.
enum Sight {
    Rows,
    Nothing(Box<ListView>),
    NoList,
}

type Flow<T = ()> = Result<ControlFlow<Ending, T>, ToolError>;

pub async fn all(
    cx: &mut ActionContext<'_>,
    list: ListTarget,
    pager: &Pager,
    collection: &mut Collection,
    max_pages: u64,
) -> Ending {
    let no_writes = NoWrites::begin(cx).await;
    let mut gathering = Gathering { cx, list, collection, no_writes, total: None, notice: String::new() };
    let ending = gathering.run(pager, max_pages).await.unwrap_or_else(Ending::Stopped);
    let Collection { rows, seen, .. } = &*gathering.collection;
    match gathering.total.filter(|total| rows + seen.repeats < *total) {
        Some(total) if matches!(ending, Ending::End(_)) => Ending::Stopped(incomplete(format!(
            "the list says that it has {total} rows. Start at its first page, and pass the control for the next page as next."
        ))),
        _ => ending,
    }
}

fn incomplete(message: impl Into<String>) -> ToolError {
    ToolError::failed(Code::Incomplete, message)
}

impl Gathering<'_, '_> {
    async fn run(&mut self, pager: &Pager, max_pages: u64) -> Result<Ending, ToolError> {
        if let Break(ending) = self.read_first_page(pager).await? {
            return Ok(ending);
        }
        let mut pages = 1;
        loop {
            let control = match pager {
                Pager::None => return self.end_without_pager().await,
                Pager::Absent => return Ok(Ending::End("the page has no next".into())),
                Pager::Scroll => None,
                Pager::Control(next) => match self.await_control(next).await? {
                    Continue(control) => Some((control, &next.permit)),
                    Break(ending) => return Ok(ending),
                },
            };
            if let Some(ending) = self.limit(pages, max_pages)? {
                return Ok(ending);
            }
            let Self { cx, no_writes, list, collection, .. } = self;
            let turned = match control {
                Some((control, permit)) => Turn::press(cx, no_writes, control, permit).await,
                None => Turn::scroll(cx, no_writes, (&list.list, &collection.look), false).await,
            };
            pages += 1;
            let turn = match turned {
                // The page drew its pager again just before the press.
                Err(error) if error.code == Code::Stale => continue,
                turned => turned?,
            };
            self.collection.is_turning = true;
            let stall = match self.await_rows(&turn).await {
                Ok(Continue(None)) => continue,
                Ok(Continue(Some(stall))) => stall,
                Ok(Break(ending)) => return Ok(ending),
                Err(error) => {
                    self.collection.is_turning = error.code == Code::Cancelled;
                    return Err(error);
                }
            };
            self.collection.is_turning = false;
            match pager {
                Pager::Scroll if turn.can_go_on => self.check_stall(&turn, &stall, false)?,
                _ => return self.end_at_stall(&turn, &stall, pager),
            }
        }
    }

    async fn read_first_page(&mut self, pager: &Pager) -> Flow {
        let tab = self.cx.tab;
        let is_new = self.collection.pages == 0;
        if is_new && pager.scrolls() {
            Turn::scroll(self.cx, &self.no_writes, (&self.list.list, &self.collection.look), true).await?;
        }
        let view = self.list.view(tab, &self.collection.look).await?;
        let view =
            view.ok_or_else(|| ToolError::refused(Code::NotFound, "the target is not shown. Open the list first."))?;
        let is_known = is_new
            || view.place == ListPlace::Lost
            || self.collection.seen.resume(&view.digests, view.place == ListPlace::Follows);
        if !is_known && !self.collection.is_turning {
            return Err(incomplete(
                "this page shows none of the file's rows. Go to a page that was collected, or name another file.",
            ));
        }
        let has_rows = matches!(self.take(view).await?, Sight::Rows);
        // The rows of a first page may be on their way, and so may those that the last call asked for.
        if !has_rows && (is_new || self.collection.is_turning) {
            let turn = Turn::earlier(tab);
            match self.await_rows(&turn).await? {
                Break(ending) => return Ok(Break(ending)),
                Continue(Some(stall)) if is_new => {
                    let Sight::Nothing(view) = &stall else { return Err(self.list_gone()) };
                    self.notice.clone_from(&view.notice);
                    self.check_stall(&turn, &stall, true)?;
                    file::add_columns(self.cx.call, self.collection, &view.columns)?;
                    self.collection.pages = 1;
                }
                Continue(_) => {}
            }
        }
        self.collection.is_turning = false;
        Ok(Continue(()))
    }

    fn limit(&self, pages: u64, max_pages: u64) -> Result<Option<Ending>, ToolError> {
        let call = self.cx.call;
        if self.cx.tab.takeover().is_some() && !call.session.is_person() {
            return Err(ToolError::failed(Code::TakenOver, "a person has taken the tab over."));
        }
        if self.collection.rows >= MAX_ROWS || self.collection.bytes >= MAX_FILE_BYTES {
            let most = format!("{MAX_ROWS} rows or {} MiB", MAX_FILE_BYTES >> 20);
            return Err(incomplete(format!("a file holds at most {most}. Collect the rest into another.")));
        }
        if call.is_run() {
            call.renew_time();
        }
        Ok(match () {
            () if pages >= max_pages => Some(Ending::Paused(format!("it stopped at maxPages, which is {max_pages}"))),
            () if Instant::now() + TURN_MARGIN >= call.deadline() => {
                Some(Ending::Paused("the call's time ran out".into()))
            }
            () => None,
        })
    }

    async fn await_control(&mut self, next: &NextControl) -> Flow<Ref> {
        let began = Instant::now();
        loop {
            let why = match next.now(self.cx.tab).await? {
                Ok(control) => return Ok(Continue(control)),
                Err(why) => why,
            };
            // A page may draw its rows in parts, and keep its pager off until it has them all.
            let is_busy = matches!(self.look().await?, Sight::Nothing(view) if view.is_busy);
            if began.elapsed() >= if is_busy { self.cx.call.limits().action } else { PAGER_WAIT } {
                return if is_busy { Err(incomplete(STILL_LOADING)) } else { Ok(Break(Ending::End(why.into()))) };
            }
            self.await_change().await?;
        }
    }

    /// Gives the last sight if no rows came. If the call's time ran out first, the collection is still turning.
    async fn await_rows(&mut self, turn: &Turn) -> Flow<Option<Sight>> {
        let tab = self.cx.tab;
        let began = Instant::now();
        let mut busy_at = began;
        loop {
            self.no_writes.check(&self.cx.traffic, false)?;
            let sight = match self.look().await? {
                Sight::Rows => return Ok(Continue(None)),
                sight => sight,
            };
            let limits = self.cx.call.limits();
            let is_working = turn.is_still_working && began.elapsed() < limits.action;
            if is_working || turn.is_fetching(tab) || matches!(&sight, Sight::Nothing(view) if view.is_busy) {
                busy_at = Instant::now();
            }
            if busy_at.elapsed() >= QUIET_WAIT || began.elapsed() >= limits.navigation {
                return Ok(Continue(Some(sight)));
            }
            if Instant::now() + RECHECK * 5 >= limits.deadline {
                return match self.cx.call.is_run() || self.collection.pages == 0 {
                    true => Err(incomplete(STILL_LOADING)),
                    false => Ok(Break(Ending::Paused("the call's time ran out".into()))),
                };
            }
            self.await_change().await?;
        }
    }

    async fn await_change(&self) -> Result<(), ToolError> {
        let changed =
            async { tokio::join!(self.cx.tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 4)) };
        self.cx.call.cancellable(changed).await.map(drop)
    }

    /// Takes the rows that are new.
    async fn look(&mut self) -> Result<Sight, ToolError> {
        let tab = self.cx.tab;
        tab.page.check().map_err(|error| tab.explain(&error))?;
        self.cx.call.check_origin(self.cx.context)?;
        let status = tab.page.status();
        if let Some(name) = status.load_error {
            return Err(ToolError::failed(Code::NavigationFailed, explain::load_error(&name)));
        }
        if let Some(code) = status.http_status.filter(|code| *code >= 400) {
            return Err(ToolError::failed(Code::HttpError, explain::http_error(code)));
        }
        match self.list.view(tab, &self.collection.look).await? {
            Some(view) => self.take(view).await,
            None => Ok(Sight::NoList),
        }
    }

    async fn take(&mut self, mut view: ListView) -> Result<Sight, ToolError> {
        let Self { cx, collection, list, .. } = self;
        let tab = cx.tab;
        if !view.digests.is_empty() {
            tab.add_passwords(&tab.page.content.passwords().await.unwrap_or_default());
        }
        let encoder = tab.encoder();
        for name in &mut view.columns {
            *name = encoder.redact(name).into_owned();
        }
        // What matches the target on an error page or a sign-in page is another table.
        let shared = view.columns.iter().filter(|name| collection.columns.contains(name)).count();
        let has_other_columns = shared * 2 <= collection.columns.len().min(view.columns.len());
        if collection.rows > 0 && (view.asks_for_password || (has_other_columns && !view.digests.is_empty())) {
            return Ok(Sight::NoList);
        }
        let kept = match collection.seen.admit(&view.digests, &view.identified, view.place == ListPlace::Follows) {
            Novelty::Unchanged => return Ok(Sight::Nothing(Box::new(view))),
            Novelty::Loop => {
                return Err(incomplete(
                    "next led back to a page that was read already. Check whether the file has all rows.",
                ));
            }
            Novelty::Rows(kept) => kept,
        };
        file::add_columns(cx.call, collection, &view.columns)?;
        collection.pages += u64::from(kept.contains(&true));
        let mut from = kept.iter().position(|is_kept| *is_kept).unwrap_or(kept.len());
        while from < kept.len() {
            let rows = tab.page.lists.take_rows(&list.list, from).await;
            let rows = rows.and_then(|rows| if rows.is_empty() { Err(Error::Replaced) } else { Ok(rows) });
            let rows = rows.map_err(|error| tab.explain(&error))?;
            let wanted = rows.iter().zip(&kept[from..]).filter(|(_, is_kept)| **is_kept);
            let redacted =
                |(row, _): (&Vec<String>, _)| row.iter().map(|cell| encoder.redact(cell).into_owned()).collect();
            file::add_rows(cx.call, collection, &view.columns, &wanted.map(redacted).collect::<Vec<_>>())?;
            from += rows.len();
        }
        collection.is_turning = false;
        collection.look.cards = collection.look.cards.take().or(view.cards);
        let progress = format!("{} from {}", counted(collection.rows, "row"), counted(collection.pages, "page"));
        *cx.call.session.progress.lock() = Some(progress);
        self.total = view.total;
        self.notice = view.notice;
        Ok(Sight::Rows)
    }

    async fn end_without_pager(&mut self) -> Result<Ending, ToolError> {
        let tab = self.cx.tab;
        if let Ok(Some(name)) = tab.page.lists.likely_pager(&self.list.list).await {
            self.cx.result.note(format!("the page has {}; to follow it, pass it as next", tab.encoder().quote(&name)));
        }
        Ok(Ending::End("with no next, it read only this page".into()))
    }

    /// Fails if something other than the list's end may be why no rows came.
    fn check_stall(&self, turn: &Turn, sight: &Sight, is_last: bool) -> Result<(), ToolError> {
        let tab = self.cx.tab;
        self.no_writes.check(&self.cx.traffic, true)?;
        let Sight::Nothing(view) = sight else { return Err(self.list_gone()) };
        let cause = if let Some(failure) = turn.failure(tab) {
            format!("no more rows came, and {failure}.")
        } else if view.is_busy || turn.is_fetching(tab) {
            STILL_LOADING.into()
        } else if view.place == ListPlace::Lost {
            "the last row that was read is no longer drawn, so rows may have been skipped.".into()
        } else if is_last && !view.notice.is_empty() && view.notice != self.notice {
            format!("no more rows came, and the page says (page data): {}", tab.encoder().quote(&view.notice))
        } else {
            return Ok(());
        };
        Err(incomplete(cause))
    }

    fn end_at_stall(&self, turn: &Turn, sight: &Sight, pager: &Pager) -> Result<Ending, ToolError> {
        self.check_stall(turn, sight, true)?;
        match pager {
            Pager::Scroll => Ok(Ending::End("scrolling brought no more rows".into())),
            _ if self.collection.pages > 1 || turn.has_fetched(self.cx.tab) => {
                Ok(Ending::End("next brought no more rows".into()))
            }
            _ => Err(incomplete("next changed nothing in the list. Check that it is this list's pager.")),
        }
    }

    fn list_gone(&self) -> ToolError {
        let tab = self.cx.tab;
        let address = wording::address(&tab.page.status().url, &tab.encoder());
        let next = "If the session has ended, sign in, open the list and call again with the same filename.";
        let advice = if self.cx.call.is_run() { "The session may have ended." } else { next };
        incomplete(format!("the page at {} does not have the list. {advice}", clip(&address, 150)))
    }
}
