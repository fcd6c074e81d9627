//! The HTTP transport of 2024-11-05: `GET /sse` opens a stream that carries every answer, and messages are posted.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc::{self, Receiver, Sender, UnboundedSender};

use super::{Server, http, refusal};
use crate::link::Link;

const MAX_SESSIONS: usize = 200;
const MAX_QUEUED: usize = 64;

type Parameters = Query<HashMap<String, String>>;
/// Gives a new session its server, and the link that ends with it if it has one of its own.
type Opener = Box<dyn Fn() -> (Server, Option<Arc<Link>>) + Send + Sync>;

struct Sessions {
    open: Opener,
    known: Mutex<HashMap<String, Session>>,
}

#[derive(Clone)]
struct Session {
    posted: Sender<ClientJsonRpcMessage>,
    answers: UnboundedSender<String>,
}

struct Stream {
    posted: Receiver<ClientJsonRpcMessage>,
    answers: UnboundedSender<String>,
    link: Option<Arc<Link>>,
}

pub fn router(open: Opener) -> Router {
    let sessions = Arc::new(Sessions { open, known: Mutex::default() });
    Router::new().route("/sse", axum::routing::get(begin).post(take)).with_state(sessions)
}

async fn begin(State(sessions): State<Arc<Sessions>>, Query(given): Parameters) -> Response {
    let Some(id) = crate::loopback::random_token().ok().filter(|_| sessions.known.lock().len() < MAX_SESSIONS) else {
        return (StatusCode::SERVICE_UNAVAILABLE, "200 sessions are open. Close some.\n").into_response();
    };
    let (post, posted) = mpsc::channel(MAX_QUEUED);
    let (answers, mut queued) = mpsc::unbounded_channel();
    sessions.known.lock().insert(id.clone(), Session { posted: post, answers: answers.clone() });
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    // A client that could give the token only in the address gives it back the same way.
    let query = query.append_pair("sessionId", &id).extend_pairs(given.get_key_value("token")).finish();
    let (server, link) = (sessions.open)();
    tokio::spawn(async move {
        if let Ok(service) = server.serve(Stream { posted, answers, link }).await {
            _ = service.waiting().await;
        }
        sessions.known.lock().remove(&id);
    });
    let first = stream::iter([Event::default().event("endpoint").data(format!("/sse?{query}"))]);
    let rest = stream::poll_fn(move |context| queued.poll_recv(context));
    let events = first.chain(rest.map(|answer: String| Event::default().event("message").data(answer)));
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response()
}

async fn take(State(sessions): State<Arc<Sessions>>, Query(given): Parameters, request: Request) -> Response {
    let Some(id) = given.get("sessionId") else {
        return (StatusCode::BAD_REQUEST, "GET /sse gives the address to post to. Newer clients use /mcp.\n")
            .into_response();
    };
    let gone = || (StatusCode::NOT_FOUND, "That session has ended. GET /sse begins another.\n").into_response();
    let Some(session) = sessions.known.lock().get(id).cloned() else { return gone() };
    let Some((message, _)) = http::receive_in_time(request.into_body()).await else { return http::too_slow() };
    let is_taken = match message.parse::<ClientJsonRpcMessage>() {
        Ok(message) => session.posted.send(message).await.is_ok(),
        // Its sender waits for the answer on the stream.
        Err(unusable) if unusable.outline.get("id").is_some() => {
            session.answers.send(refusal(&unusable).to_string()).is_ok()
        }
        Err(unusable) => return (StatusCode::BAD_REQUEST, axum::Json(refusal(&unusable))).into_response(),
    };
    if is_taken { StatusCode::ACCEPTED.into_response() } else { gone() }
}

impl Transport<RoleServer> for Stream {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let text = serde_json::to_string(&message).map_err(io::Error::from);
        std::future::ready(text.and_then(|text| self.answers.send(text).map_err(|_| io::ErrorKind::BrokenPipe.into())))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = tokio::select! {
            message = self.posted.recv() => message,
            () = self.answers.closed() => None,
        };
        // The library would let running calls go on, and act for a client that has left.
        if let Some(link) = self.link.as_ref().filter(|_| message.is_none()) {
            link.hang_up();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
