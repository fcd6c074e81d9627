//! Sites that work below HTTP: one whose connections break, and one that takes WebSocket messages.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

/// A server on loopback, with all that it has been sent.
pub struct RawSite {
    pub port: u16,
    stored: Arc<Mutex<Vec<String>>>,
    server: JoinHandle<()>,
}

impl RawSite {
    /// Serves `html` over kept-alive connections. It stores each POST, and then drops its connection with no answer.
    /// `/stream` is an event stream that tells of each one.
    pub async fn dropping(html: &'static str) -> Self {
        let (news, _) = tokio::sync::broadcast::channel::<()>(16);
        Self::start(move |stream, stored| {
            let news = news.clone();
            async move { _ = drop_posts(BufReader::new(stream), html, stored, news).await }
        })
        .await
    }

    /// Stores each message, and sends it back.
    pub async fn echoing() -> Self {
        Self::start(|stream, stored| async move {
            let Ok(mut socket) = tokio_tungstenite::accept_async(stream).await else { return };
            while let Some(Ok(message)) = socket.next().await {
                stored.lock().extend(message.is_text().then(|| message.to_string()));
                _ = socket.send(message).await;
            }
        })
        .await
    }

    async fn start<F>(serve: impl Fn(TcpStream, Arc<Mutex<Vec<String>>>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, stored) = (listener.local_addr().unwrap().port(), Arc::default());
        let shared = Arc::clone(&stored);
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(serve(stream, Arc::clone(&shared)));
            }
        });
        Self { port, stored, server }
    }

    pub fn stored(&self) -> Vec<String> {
        self.stored.lock().clone()
    }
}

impl Drop for RawSite {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn drop_posts(
    mut stream: BufReader<TcpStream>,
    html: &str,
    stored: Arc<Mutex<Vec<String>>>,
    news: tokio::sync::broadcast::Sender<()>,
) -> std::io::Result<()> {
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        if head.starts_with("POST") {
            let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).await?;
            stored.lock().push(String::from_utf8_lossy(&body[..body.len().min(100)]).into_owned());
            _ = news.send(());
            return Ok(());
        }
        if head.starts_with("GET /stream") {
            let mut news = news.subscribe();
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n").await?;
            while news.recv().await.is_ok() {
                stream.write_all(b"data: stored\n\n").await?;
            }
        }
        let page =
            format!("HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: {}\r\n\r\n{html}", html.len());
        stream.write_all(page.as_bytes()).await?;
    }
}
