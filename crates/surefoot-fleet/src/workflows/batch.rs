//! Dispatches a file's rows in order. Each run of the workflow does at most one page, so its history stays short.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Fuse, FusedFuture, FutureExt};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::{join_all, select};
use temporalio_sdk::{
    ContinueAsNewOptions, MemoValue, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::activities::{self, Activities, RowToCheck};
use super::{ApprovalNotice, BatchState, MAX_HISTORY_EVENTS, RowWorkflow, since_epoch};
use crate::format::{BatchPosition, Job, MEMO, RowEnd, page_id, row_id};
use crate::{BatchProgress, Row, StopMode};

const MAX_DISPATCHED_AT_ONCE: usize = 32;
const ROW_CHECK_INTERVAL: Duration = Duration::from_secs(60);

#[workflow]
pub struct BatchWorkflow {
    state: BatchState,
    batch_run: String,
    published: BatchProgress,
    has_changed: bool,
}

#[workflow_methods]
impl BatchWorkflow {
    #[init]
    fn new(ctx: &WorkflowContextView, state: BatchState) -> Self {
        Self {
            published: state.progress.clone(),
            state,
            batch_run: ctx.first_execution_run_id().into(),
            has_changed: false,
        }
    }

    #[run(name = "surefoot.batch.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<BatchProgress> {
        run_batch(ctx).await
    }

    #[signal(name = "ended")]
    pub fn ended(&mut self, _ctx: &mut SyncWorkflowContext<Self>, row_end: RowEnd) {
        if row_end.position.batch_run == self.batch_run {
            self.state.end_row(&row_end);
            self.has_changed = true;
        }
    }

    #[signal(name = "asks")]
    pub fn approval_notice(&mut self, _ctx: &mut SyncWorkflowContext<Self>, notice: ApprovalNotice) {
        if notice.position.batch_run == self.batch_run {
            self.state.set_approval_notice(notice);
            self.has_changed = true;
        }
    }

    #[signal(name = "brake")]
    pub fn stop(&mut self, _ctx: &mut SyncWorkflowContext<Self>, stop_mode: StopMode) {
        self.state.stop(stop_mode);
        self.has_changed = true;
    }

    #[update(name = "turn")]
    pub fn turn(&mut self, ctx: &mut SyncWorkflowContext<Self>, index: u64) -> Duration {
        self.has_changed = true;
        self.state.take_turn(index, since_epoch(ctx.workflow_time()))
    }
}

type Context = WorkflowContext<BatchWorkflow>;

async fn run_batch(ctx: &Context) -> WorkflowResult<BatchProgress> {
    let page = page_id(ctx.workflow_id(), ctx.state(|batch| batch.state.page));
    let rows = match ctx.state(|batch| batch.state.has_more()) {
        true => ctx.execute_local_activity(Activities::read_page, page, activities::options()).await?,
        false => Vec::new(),
    };
    let mut row_check = pin!(Fuse::terminated());
    let mut pause = pin!(Fuse::terminated());
    loop {
        ctx.state_mut(|batch| batch.has_changed = false);
        stop_rows(ctx).await;
        let done = ctx.state(|batch| batch.state.progress.dispatched - batch.state.page_start);
        let left = usize::try_from(done).ok().and_then(|done| rows.get(done..)).unwrap_or_default();
        let (has_more, is_idle) = ctx.state(|batch| (batch.state.has_more(), batch.state.running.is_empty()));
        if !has_more && is_idle {
            publish(ctx)?;
            return Ok(ctx.state(|batch| batch.state.progress.clone()));
        }
        let turns_page = has_more && left.is_empty();
        if turns_page || ctx.history_length() > MAX_HISTORY_EVENTS {
            let mut state = ctx.state(|batch| batch.state.clone());
            if turns_page {
                state.page += 1;
                state.page_start = state.progress.dispatched;
            }
            // Without this, the next run would inherit the memo that this run began with.
            let options = ContinueAsNewOptions::builder().memo(state.memo().into()).build();
            match ctx.continue_as_new(state, options)? {}
        }

        let now = since_epoch(ctx.workflow_time());
        let (capacity, wait) = ctx.state(|batch| (batch.state.capacity(), batch.state.time_until_dispatch(now)));
        if capacity > 0 && wait.is_zero() {
            dispatch(ctx, &left[..capacity.min(left.len()).min(MAX_DISPATCHED_AT_ONCE)]).await?;
            continue;
        }
        if capacity > 0 && pause.is_terminated() {
            pause.set(ctx.timer(wait).fuse());
        }
        if row_check.is_terminated() {
            row_check.set(ctx.timer(ROW_CHECK_INTERVAL).fuse());
        }
        publish(ctx)?;
        select! {
            changed = ctx.wait_condition(|batch| batch.has_changed) => changed?,
            _ = pause => {}
            _ = row_check => check_running_rows(ctx).await?,
        }
    }
}

fn position(ctx: &Context, batch_run: &str, index: u64) -> BatchPosition {
    BatchPosition { batch: ctx.workflow_id().into(), batch_run: batch_run.into(), index }
}

async fn dispatch(ctx: &Context, rows: &[Row]) -> WorkflowResult<()> {
    let jobs: Vec<Job> = ctx.state_mut(|BatchWorkflow { state, batch_run, .. }| {
        let job = |row: &Row| Job {
            position: position(ctx, batch_run, state.dispatch(row)),
            plan: state.plan.clone(),
            row: row.clone(),
        };
        rows.iter().map(job).collect()
    });
    end_rows(ctx, ctx.execute_local_activity(Activities::dispatch, jobs, activities::options()).await?);
    Ok(())
}

async fn check_running_rows(ctx: &Context) -> WorkflowResult<()> {
    let rows: Vec<RowToCheck> = ctx.state(|BatchWorkflow { state, batch_run, .. }| {
        let pending = state.running.iter().map(|(index, row)| RowToCheck {
            id: row_id(&state.plan, batch_run, &row.key),
            position: position(ctx, batch_run, *index),
            digest: row.digest.clone(),
        });
        pending.collect()
    });
    end_rows(ctx, ctx.execute_local_activity(Activities::find_ended, rows, activities::options()).await?);
    Ok(())
}

fn end_rows(ctx: &Context, row_ends: Vec<RowEnd>) {
    for row_end in &row_ends {
        ctx.state_mut(|batch| batch.state.end_row(row_end));
    }
}

async fn stop_rows(ctx: &Context) {
    let keys = ctx.state_mut(|batch| batch.state.take_stops());
    let (plan, batch_run) = ctx.state(|batch| (batch.state.plan.clone(), batch.batch_run.clone()));
    let rows: Vec<_> = keys.iter().map(|key| ctx.external_workflow(row_id(&plan, &batch_run, key), None)).collect();
    // A failed signal means that the row has just closed, and so has reported to the batch.
    join_all(rows.iter().map(|row| row.signal(RowWorkflow::stop, batch_run.clone(), Default::default()))).await;
}

fn publish(ctx: &Context) -> WorkflowResult<()> {
    let changed = ctx.state_mut(|BatchWorkflow { state, published, .. }| {
        let before = std::mem::replace(published, state.progress.clone());
        (before != state.progress).then(|| state.memo())
    });
    if let Some(memo) = changed {
        ctx.upsert_memo([(MEMO, Some(MemoValue::new(memo)))])?;
    }
    Ok(())
}
