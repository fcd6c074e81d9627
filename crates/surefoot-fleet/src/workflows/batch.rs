//! Hands a file's rows out in order. Each run of it does one page at most, so its history stays short.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Fuse, FusedFuture, FutureExt};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::{join_all, select};
use temporalio_sdk::{
    ContinueAsNewOptions, MemoValue, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::errands::{self, Errands, Outstanding};
use super::{BatchState, LONG_HISTORY, Question, RowWorkflow, since_epoch};
use crate::format::{Job, MEMO, Ticket, Verdict, page_id, row_id};
use crate::{Brake, Row, Tally};

const MAX_OFFERS: usize = 32;
const ROLL_CALL: Duration = Duration::from_secs(60);

#[workflow]
pub struct BatchWorkflow {
    state: BatchState,
    round: String,
    published: Tally,
    has_news: bool,
}

#[workflow_methods]
impl BatchWorkflow {
    #[init]
    fn new(ctx: &WorkflowContextView, state: BatchState) -> Self {
        Self { published: state.tally.clone(), state, round: ctx.first_execution_run_id().into(), has_news: false }
    }

    #[run(name = "surefoot.batch.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<Tally> {
        conduct(ctx).await
    }

    #[signal(name = "ended")]
    pub fn ended(&mut self, _ctx: &mut SyncWorkflowContext<Self>, verdict: Verdict) {
        if verdict.ticket.round == self.round {
            self.state.hear(&verdict);
            self.has_news = true;
        }
    }

    #[signal(name = "asks")]
    pub fn asks(&mut self, _ctx: &mut SyncWorkflowContext<Self>, question: Question) {
        if question.ticket.round == self.round {
            self.state.ask(question);
            self.has_news = true;
        }
    }

    #[signal(name = "brake")]
    pub fn brake(&mut self, _ctx: &mut SyncWorkflowContext<Self>, brake: Brake) {
        self.state.apply(brake);
        self.has_news = true;
    }

    #[update(name = "turn")]
    pub fn turn(&mut self, ctx: &mut SyncWorkflowContext<Self>, index: u64) -> Duration {
        self.has_news = true;
        self.state.take_turn(index, since_epoch(ctx.workflow_time()))
    }
}

type Context = WorkflowContext<BatchWorkflow>;

async fn conduct(ctx: &Context) -> WorkflowResult<Tally> {
    let page = page_id(ctx.workflow_id(), ctx.state(|batch| batch.state.page));
    let rows = match ctx.state(|batch| batch.state.has_more()) {
        true => ctx.execute_local_activity(Errands::read_page, page, errands::options()).await?,
        false => Vec::new(),
    };
    let mut roll_call = pin!(Fuse::terminated());
    let mut pause = pin!(Fuse::terminated());
    loop {
        ctx.state_mut(|batch| batch.has_news = false);
        stop_rows(ctx).await;
        let done = ctx.state(|batch| batch.state.tally.offered - batch.state.page_start);
        let left = usize::try_from(done).ok().and_then(|done| rows.get(done..)).unwrap_or_default();
        let (has_more, is_idle) = ctx.state(|batch| (batch.state.has_more(), batch.state.out.is_empty()));
        if !has_more && is_idle {
            publish(ctx)?;
            return Ok(ctx.state(|batch| batch.state.tally.clone()));
        }
        let turns_page = has_more && left.is_empty();
        if turns_page || ctx.history_length() > LONG_HISTORY {
            let mut state = ctx.state(|batch| batch.state.clone());
            if turns_page {
                state.page += 1;
                state.page_start = state.tally.offered;
            }
            // Left out, it would be the memo that this run began with.
            let options = ContinueAsNewOptions::builder().memo(state.memo().into()).build();
            match ctx.continue_as_new(state, options)? {}
        }

        let now = since_epoch(ctx.workflow_time());
        let (room, wait) = ctx.state(|batch| (batch.state.room(), batch.state.wait(now)));
        if room > 0 && wait.is_zero() {
            offer(ctx, &left[..room.min(left.len()).min(MAX_OFFERS)]).await?;
            continue;
        }
        if room > 0 && pause.is_terminated() {
            pause.set(ctx.timer(wait).fuse());
        }
        if roll_call.is_terminated() {
            roll_call.set(ctx.timer(ROLL_CALL).fuse());
        }
        publish(ctx)?;
        select! {
            news = ctx.wait_condition(|batch| batch.has_news) => news?,
            _ = pause => {}
            _ = roll_call => call_roll(ctx).await?,
        }
    }
}

fn ticket(ctx: &Context, round: &str, index: u64) -> Ticket {
    Ticket { batch: ctx.workflow_id().into(), round: round.into(), index }
}

async fn offer(ctx: &Context, rows: &[Row]) -> WorkflowResult<()> {
    let jobs: Vec<Job> = ctx.state_mut(|BatchWorkflow { state, round, .. }| {
        let job = |row: &Row| Job {
            ticket: ticket(ctx, round, state.hand_out(row)),
            plan: state.plan.clone(),
            row: row.clone(),
        };
        rows.iter().map(job).collect()
    });
    hear(ctx, ctx.execute_local_activity(Errands::offer, jobs, errands::options()).await?);
    Ok(())
}

async fn call_roll(ctx: &Context) -> WorkflowResult<()> {
    let rows: Vec<Outstanding> = ctx.state(|BatchWorkflow { state, round, .. }| {
        let outstanding = state.out.iter().map(|(index, row)| Outstanding {
            id: row_id(&state.plan, round, &row.key),
            ticket: ticket(ctx, round, *index),
            digest: row.digest.clone(),
        });
        outstanding.collect()
    });
    hear(ctx, ctx.execute_local_activity(Errands::look_for, rows, errands::options()).await?);
    Ok(())
}

fn hear(ctx: &Context, verdicts: Vec<Verdict>) {
    for verdict in &verdicts {
        ctx.state_mut(|batch| batch.state.hear(verdict));
    }
}

async fn stop_rows(ctx: &Context) {
    let keys = ctx.state_mut(|batch| batch.state.take_stops());
    let (plan, round) = ctx.state(|batch| (batch.state.plan.clone(), batch.round.clone()));
    let rows: Vec<_> = keys.iter().map(|key| ctx.external_workflow(row_id(&plan, &round, key), None)).collect();
    // One that has just closed has told the batch so.
    join_all(rows.iter().map(|row| row.signal(RowWorkflow::stop, round.clone(), Default::default()))).await;
}

fn publish(ctx: &Context) -> WorkflowResult<()> {
    let changed = ctx.state_mut(|BatchWorkflow { state, published, .. }| {
        let before = std::mem::replace(published, state.tally.clone());
        (before != state.tally).then(|| state.memo())
    });
    if let Some(memo) = changed {
        ctx.upsert_memo([(MEMO, Some(MemoValue::new(memo)))])?;
    }
    Ok(())
}
