//! Calls our script in a frame's isolated world.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Page;
use super::script_events::BINDING;
use crate::cdp::{Session, json};
use crate::{Error, Problem, Result};

const WORLD_NAME: &str = "surefoot";
const WORLD_SCRIPT: &str = include_str!("../../page/dist/world.js");
const PROBE_SCRIPT: &str = include_str!("../../page/dist/probe.js");
const WEBMCP_SCRIPT: &str = include_str!("../../page/dist/webmcp.js");
/// A page that takes longer than this to answer is taken to be stuck.
pub const ANSWER_DEADLINE: Duration = Duration::from_secs(12);
const OBJECT_GROUP: &str = "surefoot";

/// Our script in one document. Calls on it fail with [`Error::Replaced`] once that document has gone.
#[derive(Clone)]
pub struct World {
    pub frame: String,
    pub document: u64,
    pub session: Session,
    pub(super) context: i64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Evaluated {
    pub result: Remote,
    pub exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Remote {
    pub value: Option<Value>,
    pub object_id: Option<String>,
    pub description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Exception {
    pub text: String,
    pub exception: Remote,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DomNode {
    pub backend_node_id: u64,
    pub shadow_root_type: String,
    pub shadow_roots: Vec<DomNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Ok(T),
    Refused(Box<Problem>),
    Threw(String),
    Replaced,
}

pub fn install(session: &Session) {
    let method = "Page.addScriptToEvaluateOnNewDocument";
    session.send(method, json!({ "source": WORLD_SCRIPT, "worldName": WORLD_NAME, "runImmediately": true }));
    session.send(method, json!({ "source": PROBE_SCRIPT, "runImmediately": true }));
    session.send(method, json!({ "source": WEBMCP_SCRIPT, "runImmediately": true }));
}

impl Remote {
    /// The message of a thrown value, without its stack.
    pub fn message(&self) -> Option<String> {
        let text = self.description.clone().or_else(|| Some(self.value.as_ref()?.as_str()?.to_owned()))?;
        Some(text.split("\n    at ").next().unwrap_or_default().to_owned())
    }
}

/// Chromium has only words for a context that has gone.
pub fn classify(error: Error) -> Error {
    let signs = ["context", "navigated or closed", "No frame", "Session with given id", "given id does not belong"];
    match error {
        Error::Protocol { message, .. } if signs.iter().any(|sign| message.contains(sign)) => Error::Replaced,
        error => error,
    }
}

impl World {
    /// Sends at once.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let expression = format!("surefoot.call({},\"{method}\",{arguments})", self.document);
        let params = json!({ "expression": expression, "contextId": self.context, "awaitPromise": true });
        self.answer(self.session.call("Runtime.evaluate", params))
    }

    /// Calls a method whose answer is not waited for.
    pub fn tell(&self, method: &str, arguments: Value) {
        drop(self.call::<IgnoredAny>(method, arguments));
    }

    /// Calls a method whose first argument is a node that the protocol knows.
    pub async fn call_with_node<T: DeserializeOwned>(&self, method: &str, node: u64, more: Value) -> Result<T> {
        let object = self.resolve(node, true).await?;
        let function =
            format!("function () {{ return surefoot.call({}, \"{method}\", [this, ...{more}]) }}", self.document);
        let params = json!({ "objectId": object, "functionDeclaration": function, "awaitPromise": true });
        self.answer(self.session.call("Runtime.callFunctionOn", params)).await
    }

    /// Calls a method that gives an object, which lives until [`World::release`].
    pub async fn object(&self, method: &str, arguments: Value) -> Result<String> {
        let expression = format!("surefoot.run({},\"{method}\",{arguments})", self.document);
        let params = json!({ "expression": expression, "contextId": self.context, "objectGroup": OBJECT_GROUP });
        let evaluated: Evaluated = self.session.call("Runtime.evaluate", params).await.map_err(classify)?;
        let object = evaluated.result.object_id.filter(|_| evaluated.exception_details.is_none());
        object.ok_or_else(|| Problem::Stale { was: None, now: None }.into())
    }

    pub async fn describe(&self, object: &str) -> Result<DomNode> {
        #[derive(Deserialize)]
        struct Described {
            node: DomNode,
        }
        let params = json!({ "objectId": object, "depth": 0, "pierce": true });
        Ok(self.session.call::<Described>("DOM.describeNode", params).await.map_err(classify)?.node)
    }

    /// A node as an object in our world, or in the page's.
    pub async fn resolve(&self, node: u64, in_our_world: bool) -> Result<String> {
        #[derive(Deserialize)]
        struct Resolved {
            object: Remote,
        }
        let mut params = json!({ "backendNodeId": node, "objectGroup": OBJECT_GROUP });
        if in_our_world {
            params["executionContextId"] = self.context.into();
        }
        self.session
            .call::<Resolved>("DOM.resolveNode", params)
            .await
            .map_err(classify)?
            .object
            .object_id
            .ok_or(Error::Replaced)
    }

    /// Lets the document do what only follows a person's input, such as opening a window.
    pub fn give_user_activation(&self) {
        self.session
            .send("Runtime.evaluate", json!({ "expression": "0", "contextId": self.context, "userGesture": true }));
    }

    pub fn release(&self) {
        self.session.send("Runtime.releaseObjectGroup", json!({ "objectGroup": OBJECT_GROUP }));
    }

    fn answer<T: DeserializeOwned, F: Future<Output = Result<Evaluated>>>(
        &self,
        reply: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let document = self.document;
        async move {
            // Without a string, the context id has come to mean another world.
            let Some(Value::String(text)) = reply.await.map_err(classify)?.result.value else {
                return Err(Error::Replaced);
            };
            match json::decode(&text) {
                Ok(Answer::Ok(value)) => Ok(value),
                Ok(Answer::Refused(problem)) => Err(problem.in_document(document).into()),
                Ok(Answer::Threw(message)) => Err(Error::Threw(message)),
                Ok(Answer::Replaced) => Err(Error::Replaced),
                Err(error) => Err(Error::Protocol { method: "page script", message: error.to_string() }),
            }
        }
    }
}

impl Page {
    pub(crate) async fn ask<T: DeserializeOwned>(&self, world: &World, method: &str, arguments: Value) -> Result<T> {
        self.check()?;
        self.promptly(world.call(method, arguments)).await
    }

    pub(crate) async fn promptly<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        self.race(Instant::now() + ANSWER_DEADLINE, call).await
    }

    pub(crate) async fn main_world(&self) -> Result<World> {
        self.world(&self.target).await
    }

    pub(crate) async fn world_of(&self, document: u64) -> Result<World> {
        self.check()?;
        let frame = self.state.lock().frames.frame_of_document(document).cloned().ok_or(Error::Replaced)?;
        Some(self.world(&frame).await?).filter(|world| world.document == document).ok_or(Error::Replaced)
    }

    pub(crate) fn is_current(&self, world: &World) -> bool {
        self.state.lock().frames.get(&world.frame).is_some_and(|frame| frame.document == Some(world.document))
    }

    /// Our script in a frame's present document, if that has been looked at.
    pub(crate) fn known_world(&self, id: &str) -> Option<World> {
        let state = self.state.lock();
        let frame = state.frames.get(id)?;
        Some(World {
            frame: id.to_owned(),
            document: frame.document?,
            session: frame.session.clone()?,
            context: frame.context?,
        })
    }

    pub(crate) fn known_worlds(&self) -> Vec<World> {
        let frames: Vec<String> = self.state.lock().frames.iter().map(|(id, _)| id.clone()).collect();
        frames.iter().filter_map(|frame| self.known_world(frame)).collect()
    }

    /// Finds our script in a frame's present document, and gives that document its number.
    pub(crate) async fn world(&self, id: &str) -> Result<World> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }
        self.check()?;
        let (session, document, context) = {
            let mut state = self.state.lock();
            let frame = state.frames.get_mut(id).ok_or(Error::Replaced)?;
            let session = frame.session.clone().ok_or(Error::Replaced)?;
            (session, *frame.document.get_or_insert_with(|| self.numbers.document()), frame.context)
        };
        let mut world = World { frame: id.to_owned(), document, session, context: context.unwrap_or_default() };
        if context.is_some() {
            return Ok(world);
        }

        let created = world
            .session
            .call::<Created>("Page.createIsolatedWorld", json!({ "frameId": id, "worldName": WORLD_NAME }));
        world.context = self.promptly(created).await.map_err(classify)?.execution_context_id;
        if !self.is_current(&world) {
            return Err(Error::Replaced);
        }
        // Without the `Runtime` domain, a binding reaches only the documents that exist when it is added.
        world.session.send("Runtime.addBinding", json!({ "name": BINDING, "executionContextName": WORLD_NAME }));
        let mut adopted = self.ask::<IgnoredAny>(&world, "adopt", json!([])).await;
        if matches!(adopted, Err(Error::Replaced)) && self.is_current(&world) {
            // A frame's first, empty document gets no script by itself.
            world.session.send("Runtime.evaluate", json!({ "expression": WORLD_SCRIPT, "contextId": world.context }));
            adopted = self.ask(&world, "adopt", json!([])).await;
        }
        adopted?;
        self.update(|state| {
            let frame = state.frames.get_mut(id).filter(|frame| frame.document == Some(document));
            frame.map(|frame| frame.context = Some(world.context)).ok_or(Error::Replaced)
        })?;
        if self.has_keeper() {
            world.tell("holdSockets", json!([true]));
        }
        Ok(world)
    }
}
