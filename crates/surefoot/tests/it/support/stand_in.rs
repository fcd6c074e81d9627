//! Takes the host's place, to see exactly what a front end says, and to be a host of another version.

use std::fs::{self, File};

use serde_json::{Value, json};
use tokio::net::UnixListener;

use super::{Raw, World, within};

pub struct StandIn {
    listener: UnixListener,
    _lock: File,
}

impl StandIn {
    pub fn listen(world: &World) -> Self {
        let _lock = Self::lock(world);
        Self { listener: UnixListener::bind(world.home.join("host.sock")).unwrap(), _lock }
    }

    /// Holds the home without listening, as a host does while it exits.
    pub fn lock(world: &World) -> File {
        fs::create_dir_all(&world.home).unwrap();
        let lock = File::create(world.home.join("host.lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    pub async fn greet(&self, version: &str) -> Raw {
        let (reader, writer) = within("a client", self.listener.accept()).await.unwrap().0.into_split();
        let mut client = Raw::new(reader, writer);
        client.send(json!({ "version": version, "pid": std::process::id() })).await;
        client
    }

    /// The next client, with its hello and its first call.
    pub async fn accept(&self) -> (Raw, Value, Value) {
        let mut client = self.greet(env!("CARGO_PKG_VERSION")).await;
        let (hello, call) = (client.receive().await["hello"].take(), client.receive().await["call"].take());
        (client, hello, call)
    }

    /// A host's reply to `call`.
    pub fn reply(call: &Value, outcome: &str) -> Value {
        let receipt = json!({ "outcome": outcome, "tool": call["tool"], "summary": "as told" });
        json!({ "reply": { "id": call["id"], "reply": { "text": outcome, "receipt": receipt } } })
    }
}
