//! The Rust toolchain's documentation on loopback: large, real pages that were not written for these tests.

use std::path::PathBuf;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;

/// Serves until the test ends, and gives the origin.
pub async fn serve_docs() -> String {
    let sysroot = std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let root = PathBuf::from(String::from_utf8(sysroot).unwrap().trim()).join("share/doc/rust/html");
    assert!(root.join("std").is_dir(), "no docs in {}: run `rustup component add rust-docs`", root.display());
    let respond = async move |uri: Uri| {
        let kind = match uri.path().rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("svg") => "image/svg+xml",
            _ => "application/octet-stream",
        };
        match std::fs::read(root.join(&uri.path()[1..])) {
            Ok(body) if !uri.path().contains("..") => ([(header::CONTENT_TYPE, kind)], body).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, Router::new().fallback(respond)).await.unwrap() });
    origin
}
