//! An order from the page carries an id. Its repeat does nothing, and gets the first one's answer.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::response::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use super::Served;

const HEADER: &str = "idempotency-key";
const MAX_KEPT: usize = 1000;
const MAX_ID_BYTES: usize = 100;

type Answer = Shared<BoxFuture<'static, Option<(Parts, Bytes)>>>;

/// The latest, oldest first.
#[derive(Default)]
pub struct Orders(Mutex<VecDeque<(Vec<u8>, Answer)>>);

/// Whatever it lets through goes on to its end, even if the page hangs up.
pub async fn once(State(served): State<Arc<Served>>, request: Request, next: Next) -> Response {
    let id = request.headers().get(HEADER).map(|id| id.as_bytes().to_vec());
    if id.as_ref().is_some_and(|id| id.len() > MAX_ID_BYTES) {
        return (StatusCode::BAD_REQUEST, "An order's id must be at most 100 bytes long.\n").into_response();
    }
    let answer = {
        let mut orders = served.orders.0.lock();
        let first = orders.iter().find(|(known, _)| Some(known) == id.as_ref()).map(|(_, answer)| answer.clone());
        first.unwrap_or_else(|| {
            let answer = carry_out(request, next);
            orders.extend(id.map(|id| (id, answer.clone())));
            if orders.len() > MAX_KEPT {
                orders.pop_front();
            }
            answer
        })
    };
    match answer.await {
        Some((parts, body)) => Response::from_parts(parts, Body::from(body)),
        None => (
            StatusCode::INTERNAL_SERVER_ERROR,
            "This is a bug in surefoot. Please report it, with host.log from surefoot's home.\n",
        )
            .into_response(),
    }
}

fn carry_out(request: Request, next: Next) -> Answer {
    let work = tokio::spawn(async move {
        let (parts, body) = next.run(request).await.into_parts();
        Some((parts, axum::body::to_bytes(body, usize::MAX).await.ok()?))
    });
    async move { work.await.ok().flatten() }.boxed().shared()
}
