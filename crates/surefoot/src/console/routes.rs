//! The console's page, and what that page calls. These routes are no promise.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use surefoot_core::error::ToolError;
use surefoot_host::ConsoleRequest;
use tokio::io::AsyncReadExt;

use super::rows::RunFile;
use super::{Served, orders};
use crate::loopback;

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../console/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("../../console/icon.svg")),
    ("/console.js", "text/javascript; charset=utf-8", include_str!("../../console/dist/console.js")),
    ("/console.css", "text/css; charset=utf-8", include_str!("../../console/dist/console.css")),
];
const HEADERS: &[(&str, &str)] = &[
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];
/// A write to a page that has gone is what ends its stream.
const HEARTBEAT: Duration = Duration::from_secs(1);
const FRAME_GAP: Duration = Duration::from_millis(40);

type Shared = State<Arc<Served>>;

/// Except for an upload, a body is at most 2 MB, which is the library's own limit.
pub fn router(served: Arc<Served>) -> Router {
    let guarded = Router::new()
        .route("/api", post(api))
        .route("/rows", post(run_file))
        .route("/rows/{batch}/stop", post(stop_file))
        .route("/chooser/{tab}", post(answer_chooser))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&served), orders::once))
        .route("/screen/{tab}", post(screen))
        .route("/upload/{name}", post(upload))
        .route("/rows/{batch}/results", post(results))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&served), check_token));
    FILES
        .iter()
        .fold(guarded, |router, &(path, kind, content)| {
            router.route(path, get(([(header::CONTENT_TYPE, kind)], content)))
        })
        .route("/proof", post(proof))
        .route("/ticket", post(ticket))
        .layer(middleware::from_fn(check_source))
        .with_state(served)
}

async fn check_source(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let mut response = match loopback::allowed_host(headers, &[]) {
        None => (StatusCode::FORBIDDEN, "Host must be 127.0.0.1 or localhost.\n").into_response(),
        Some(host) if !loopback::has_own_origin(headers, &host) => {
            (StatusCode::FORBIDDEN, "Other web pages may not call the console.\n").into_response()
        }
        Some(_) => next.run(request).await,
    };
    for (name, value) in HEADERS.iter() {
        _ = response.headers_mut().insert(*name, HeaderValue::from_static(value));
    }
    response
}

async fn check_token(State(served): Shared, request: Request, next: Next) -> Response {
    match loopback::bearer(request.headers()).is_some_and(|given| loopback::is_token(given, &served.address.token)) {
        true => next.run(request).await,
        false => (StatusCode::UNAUTHORIZED, "Open the address that `surefoot console` prints.\n").into_response(),
    }
}

/// Shows that this server knows the token, before a page that has lost its host sends it here.
async fn proof(State(served): Shared, nonce: Bytes) -> String {
    loopback::hex(&Sha256::new().chain_update(nonce).chain_update(&served.address.token).finalize())
}

async fn ticket(State(served): Shared, given: String) -> Result<String, StatusCode> {
    served.redeem(&given).then(|| served.address.token.clone()).ok_or(StatusCode::UNAUTHORIZED)
}

fn refusal(error: &ToolError) -> Response {
    let body = json!({ "code": error.code, "message": error.message, "details": error.details });
    (StatusCode::CONFLICT, Json(body)).into_response()
}

fn answered(result: Result<impl Serialize, ToolError>) -> Response {
    result.map_or_else(|error| refusal(&error), |answer| Json(answer).into_response())
}

async fn api(State(served): Shared, Json(request): Json<ConsoleRequest>) -> Response {
    if matches!(request, ConsoleRequest::Halt { is_halted: true }) {
        served.running_files.stop_all();
    }
    answered(served.console.answer(request).await)
}

async fn upload(State(served): Shared, Path(name): Path<String>, body: Body) -> Response {
    answered(served.uploads.add(name, body).await)
}

async fn answer_chooser(State(served): Shared, Path(tab): Path<String>, Json(uploads): Json<Vec<String>>) -> Response {
    let path_of = |id: &String| served.uploads.get(id).map(|upload| upload.folder.path().join(&upload.name));
    match uploads.iter().map(path_of).collect::<Result<Vec<_>, _>>() {
        Ok(files) => answered(served.console.give_files(&tab, &files).await),
        Err(error) => refusal(&error),
    }
}

async fn run_file(State(served): Shared, Json(order): Json<RunFile>) -> Response {
    let started = async {
        let settings = served.console.settings_for_work(&order.project)?;
        served.running_files.start(&served.home, &settings, served.uploads.get(&order.upload)?, &order).await
    };
    answered(started.await)
}

async fn stop_file(State(served): Shared, Path(batch): Path<String>) -> Response {
    answered(served.running_files.stop(&batch))
}

async fn results(State(served): Shared, Path(batch): Path<String>) -> Response {
    let file = match served.console.results(&batch).await {
        Ok(file) => tokio::fs::File::from_std(file),
        Err(error) => return refusal(&error),
    };
    let chunks = futures_util::stream::try_unfold(file, async |mut file| {
        let mut chunk = Vec::with_capacity(64 << 10);
        file.read_buf(&mut chunk).await.map(|bytes| (bytes > 0).then_some((chunk, file)))
    });
    ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], Body::from_stream(chunks)).into_response()
}

/// One frame a line, for as long as the page reads them.
async fn screen(State(served): Shared, Path(tab): Path<String>) -> Response {
    let screen = match served.console.watch(&tab).await {
        Ok(screen) => screen,
        Err(error) => return refusal(&error),
    };
    let lines = futures_util::stream::unfold((screen, served), async |(mut screen, served)| {
        tokio::time::sleep(FRAME_GAP).await;
        let line = match served.closing.run_until_cancelled(tokio::time::timeout(HEARTBEAT, screen.next())).await? {
            Ok(frame) => crate::wire::encode(&*frame?),
            Err(_) => b"\n".to_vec(),
        };
        Some((Ok::<_, Infallible>(line), (screen, served)))
    });
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}
