//! A loopback site. It is the ground truth: it records what it receives, and can ask the page itself.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::sse::{Event, Sse};
use axum::response::{Html, IntoResponse, Response};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinHandle;

use super::within;

const PROBE: &str = include_str!("probe.js");

/// Serves the pages it is given, and `/api/NAME?ms=N&status=S`, which answers `{}` after N ms.
pub struct Site {
    port: u16,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

#[derive(Debug, Clone)]
pub struct Received {
    pub method: Method,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
}

/// Holds back the responses of one path until it is released or dropped. The requests are recorded at once.
pub struct Gate {
    is_open: watch::Sender<bool>,
    arrivals: watch::Sender<usize>,
}

type Handler = Arc<dyn Fn(Received) -> BoxFuture<'static, Response> + Send + Sync>;

#[derive(Default)]
struct Shared {
    handlers: Mutex<HashMap<String, Handler>>,
    gates: Mutex<HashMap<String, Gate>>,
    received: watch::Sender<Vec<Received>>,
    newest_page: watch::Sender<Option<mpsc::UnboundedSender<String>>>,
    answer: Mutex<Option<oneshot::Sender<Value>>>,
}

impl Site {
    /// Each page is a path and its HTML, as for [`Site::page`].
    pub async fn serve(pages: &[(&str, &str)]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared::default());
        let router = Router::new().fallback(respond).layer(DefaultBodyLimit::disable()).with_state(shared.clone());
        let server = tokio::spawn(async move { axum::serve(listener, router).await.unwrap() });
        let site = Self { port, shared, server };
        pages.iter().for_each(|(path, html)| site.page(path, html));
        site
    }

    /// Adds or replaces a page, for any method. It gains a doctype, and in a top frame the probe behind [`Site::ask`].
    ///
    /// `{site}` and `{other}` in it become this site's two origins.
    pub fn page(&self, path: &str, html: &str) {
        let html = html.replace("{site}", &self.url("")).replace("{other}", &self.other_url(""));
        self.handle(path, move |request| std::future::ready(request.page(&html)));
    }

    /// Answers `path` with whatever axum can send. [`Received::page`] makes a page with the probe.
    pub fn handle<F>(&self, path: &str, handler: impl Fn(Received) -> F + Send + Sync + 'static)
    where
        F: Future<Output: IntoResponse> + Send + 'static,
    {
        let handler: Handler = Arc::new(move |request| {
            let response = handler(request);
            Box::pin(async move { response.await.into_response() })
        });
        self.shared.handlers.lock().insert(path.into(), handler);
    }

    pub fn gate(&self, path: &str) -> Gate {
        let gate = Gate { is_open: watch::Sender::new(false), arrivals: watch::Sender::new(0) };
        let twin = Gate { is_open: gate.is_open.clone(), arrivals: gate.arrivals.clone() };
        self.shared.gates.lock().insert(path.into(), twin);
        gate
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same server under a name that a browser takes for another site.
    pub fn other_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// Every request so far, but the probe's.
    pub fn requests(&self) -> Vec<Received> {
        self.shared.received.borrow().clone()
    }

    /// Every request so far that was no GET.
    pub fn posts(&self) -> Vec<Received> {
        self.requests().into_iter().filter(|request| request.method != Method::GET).collect()
    }

    pub fn posts_to(&self, path: &str) -> Vec<Received> {
        self.posts().into_iter().filter(|request| request.path == path).collect()
    }

    /// The first such request, as soon as there is one.
    pub async fn wait_for_post(&self, path: &str) -> Received {
        self.wait_for_posts(path, 1).await.remove(0)
    }

    pub async fn wait_for_posts(&self, path: &str, count: usize) -> Vec<Received> {
        let mut changes = self.shared.received.subscribe();
        while self.posts_to(path).len() < count {
            within(&format!("post {count} to {path}"), changes.changed()).await.unwrap();
        }
        self.posts_to(path)
    }

    /// Evaluates JavaScript in the newest top-level page, behind the product's back. A promise is awaited.
    pub async fn ask(&self, script: &str) -> Value {
        let (sender, answer) = oneshot::channel();
        *self.shared.answer.lock() = Some(sender);
        let question = Value::from(script).to_string();
        let mut pages = self.shared.newest_page.subscribe();
        loop {
            let page = pages.borrow_and_update().clone();
            if page.is_some_and(|page| page.send(question.clone()).is_ok()) {
                break;
            }
            within("a page to load", pages.changed()).await.unwrap();
        }
        // A page that was on its way out never answers, so its successor is asked too.
        let ask_successors = async {
            while pages.changed().await.is_ok() {
                pages.borrow_and_update().iter().for_each(|page| drop(page.send(question.clone())));
            }
        };
        tokio::select! {
            biased;
            value = within("the page to answer", answer) => value.unwrap(),
            () = ask_successors => unreachable!("the site outlives its questions"),
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Received {
    pub fn page(&self, html: &str) -> Response {
        let is_top = self.headers.get("sec-fetch-dest").is_some_and(|destination| destination == "document");
        let probe = if is_top { format!("<script>{PROBE}</script>") } else { String::new() };
        ([(header::CACHE_CONTROL, "no-cache")], Html(format!("<!doctype html>{html}{probe}"))).into_response()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }
}

impl Gate {
    /// Waits until a request is being held.
    pub async fn reached(&self) {
        within("a request at the gate", self.arrivals.subscribe().wait_for(|count| *count > 0)).await.unwrap();
    }

    pub fn release(&self) {
        self.is_open.send_replace(true);
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.release();
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path().to_owned();
    if path == "/_ask" {
        let (sender, mut questions) = mpsc::unbounded_channel();
        shared.newest_page.send_replace(Some(sender));
        let event = |question| Ok::<_, Infallible>(Event::default().data(question));
        let events = futures_util::stream::poll_fn(move |cx| questions.poll_recv(cx).map(|next| next.map(event)));
        return Sse::new(events).into_response();
    }
    if path == "/_answer" {
        shared.answer.lock().take().map(|asker| asker.send(serde_json::from_str(&query["value"]).unwrap()));
        return StatusCode::NO_CONTENT.into_response();
    }

    let request = Received { method, path, query, headers, body: String::from_utf8_lossy(&body).into_owned() };
    shared.received.send_modify(|received| received.push(request.clone()));
    let gate = shared.gates.lock().get(&request.path).map(|gate| {
        gate.arrivals.send_modify(|count| *count += 1);
        gate.is_open.subscribe()
    });
    if let Some(mut gate) = gate {
        let _ = gate.wait_for(|is_open| *is_open).await;
    }
    let handler = shared.handlers.lock().get(&request.path).cloned();
    match handler {
        Some(handler) => handler(request).await,
        None if request.path.starts_with("/api/") => {
            let number = |name: &str| request.query.get(name).map(|value| value.parse::<u16>().unwrap());
            if let Some(milliseconds) = number("ms") {
                tokio::time::sleep(Duration::from_millis(milliseconds.into())).await;
            }
            let status = StatusCode::from_u16(number("status").unwrap_or(200)).unwrap();
            (status, [(header::CONTENT_TYPE, "application/json")], "{}").into_response()
        }
        None => (StatusCode::NOT_FOUND, Html("<!doctype html><title>Not found</title>Not found")).into_response(),
    }
}
