//! Serves the demo's pages on loopback. Its own record of what it received is what the replies are checked against.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::watch;

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript";
const FILES: &[(&str, &str, &str)] = &[
    ("/chess.html", HTML, include_str!("pages/chess.html")),
    ("/chess.js", SCRIPT, include_str!("pages/chess.js")),
    ("/rules.js", SCRIPT, include_str!("pages/rules.js")),
    ("/club.html", HTML, include_str!("pages/club.html")),
    ("/club.js", SCRIPT, include_str!("pages/club.js")),
    ("/style.css", "text/css", include_str!("pages/style.css")),
];
const REDRAW_WAIT: Duration = Duration::from_secs(20);

pub struct Site {
    address: SocketAddr,
    record: Shared,
}

type Shared = watch::Sender<Record>;

struct Record {
    posts: Vec<Post>,
    saved_games: Vec<String>,
    /// Counts the changes to `saved_games`.
    version: u64,
    /// The version that the page last said it shows.
    drawn: u64,
}

impl Record {
    fn delete(&mut self, name: &str) {
        self.saved_games.retain(|saved| saved != name);
        self.version += 1;
    }
}

struct Post {
    path: String,
    body: String,
    status: StatusCode,
}

impl Site {
    /// Serves until the process ends.
    pub async fn serve() -> io::Result<Self> {
        let saved_games = vec!["Practice".into(), "Club final".into(), "Blitz night".into()];
        let record = Shared::new(Record { posts: Vec::new(), saved_games, version: 1, drawn: 0 });
        let mut router = Router::new()
            .route("/api/games", post(|state, uri, body| keep(state, uri, body, StatusCode::CREATED)))
            .route("/api/moves", post(|state, uri, body| keep(state, uri, body, StatusCode::CREATED)))
            .route("/api/tournament", post(|state, uri, body| keep(state, uri, body, StatusCode::FORBIDDEN)))
            .route("/api/saved/{drawn}", get(list_saved_games))
            .route("/api/delete", post(delete_saved_game));
        for &(path, kind, content) in FILES {
            router = router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], content) }));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        tokio::spawn(axum::serve(listener, router.with_state(record.clone())).into_future());
        Ok(Self { address, record })
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The bodies of the posts to `path` that succeeded.
    pub fn accepted(&self, path: &str) -> Vec<String> {
        self.bodies(|post| post.path == path && post.status.is_success())
    }

    pub fn rejected(&self, path: &str) -> Vec<String> {
        self.bodies(|post| post.path == path && !post.status.is_success())
    }

    fn bodies(&self, is_wanted: impl Fn(&Post) -> bool) -> Vec<String> {
        self.record.borrow().posts.iter().filter(|post| is_wanted(post)).map(|post| post.body.clone()).collect()
    }

    pub fn saved_games(&self) -> Vec<String> {
        self.record.borrow().saved_games.clone()
    }

    /// Deletes a game behind the page's back, and returns once the page has drawn the new list.
    pub async fn delete_saved_game(&self, name: &str) -> Result<()> {
        self.record.send_modify(|record| record.delete(name));
        let mut changes = self.record.subscribe();
        let drawn = changes.wait_for(|record| record.drawn == record.version);
        tokio::time::timeout(REDRAW_WAIT, drawn).await.context("the page did not draw the new list")??;
        Ok(())
    }
}

async fn keep(State(record): State<Shared>, uri: Uri, body: String, status: StatusCode) -> StatusCode {
    record.send_modify(|record| record.posts.push(Post { path: uri.path().into(), body, status }));
    status
}

/// The page polls this, and names the version that it shows.
async fn list_saved_games(State(record): State<Shared>, Path(drawn): Path<u64>) -> impl IntoResponse {
    record.send_modify(|record| record.drawn = drawn);
    let record = record.borrow();
    let list = json!({ "version": record.version, "names": record.saved_games });
    ([(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")], list.to_string())
}

async fn delete_saved_game(State(record): State<Shared>, name: String) -> StatusCode {
    record.send_modify(|record| record.delete(&name));
    StatusCode::OK
}
