//! Our script in the isolated world of one document, and the calls to it.

use serde::de::DeserializeOwned;

use crate::cdp::dom::{DescribeNode, DomNode, ResolveNode};
use crate::cdp::runtime::{CallFunctionOn, Evaluate, Evaluated, ReleaseObjectGroup};
use crate::cdp::{Session, json};
use crate::script::{Call, CallResult, ElementHandle, NodeCall, methods};
use crate::{Error, Problem, Result};

const OBJECT_GROUP: &str = "surefoot";

/// Calls on it fail with [`Error::Replaced`] once its document has gone.
#[derive(Clone)]
pub struct World {
    pub frame: String,
    pub document: u64,
    pub session: Session,
    pub(super) context: i64,
}

impl World {
    /// Sends at once. It does not race the page's dialogs, as `Scripts::ask` does.
    pub fn call<R: DeserializeOwned>(&self, call: &Call<R>) -> impl Future<Output = Result<R>> + use<R> {
        let expression = format!("surefoot.call({},\"{}\",[{}])", self.document, call.method, call.arguments);
        let reply = self.session.call(Evaluate { await_promise: true, ..self.evaluation(expression) });
        let document = self.document;
        async move { decode_result(reply.await, document) }
    }

    /// Calls a method whose answer is not waited for.
    pub fn tell(&self, call: Call<()>) {
        drop(self.call(&call));
    }

    /// The node lives until [`World::release_objects`].
    pub async fn call_with_node<R: DeserializeOwned>(&self, node: u64, NodeCall(call): NodeCall<R>) -> Result<R> {
        let object = self.resolve(node, Some(self.context)).await?;
        let Call { method, arguments, .. } = call;
        let function =
            format!("function () {{ return surefoot.call({}, \"{method}\", [this, {arguments}]) }}", self.document);
        let reply = self.session.call(CallFunctionOn { await_promise: true, ..CallFunctionOn::new(object, function) });
        decode_result(reply.await, self.document)
    }

    /// Gives the id of the method's result, which lives until [`World::release_objects`].
    pub async fn object(&self, call: Call<ElementHandle>) -> Result<String> {
        let expression = format!("surefoot.run({},\"{}\",[{}])", self.document, call.method, call.arguments);
        let command = Evaluate { object_group: Some(OBJECT_GROUP), ..self.evaluation(expression) };
        let evaluated = self.session.call(command).await.map_err(Error::gone_as_replaced)?;
        let object = evaluated.result.object_id.filter(|_| evaluated.exception_details.is_none());
        object.ok_or_else(|| Problem::Stale { was: None, now: None }.into())
    }

    pub async fn describe(&self, object_id: String) -> Result<DomNode> {
        let described = self.session.call(DescribeNode { object_id, depth: 0, pierce: true });
        Ok(described.await.map_err(Error::gone_as_replaced)?.node)
    }

    /// The protocol's id for the element that a method gives.
    pub async fn node(&self, call: Call<ElementHandle>) -> Result<u64> {
        Ok(self.describe(self.object(call).await?).await?.backend_node_id)
    }

    /// A ref's element as an object in the page's own world.
    pub async fn element_in_page(&self, element: u64) -> Result<String> {
        self.resolve(self.node(methods::element(element)).await?, None).await
    }

    pub fn release_objects(&self) {
        self.session.send(ReleaseObjectGroup { object_group: OBJECT_GROUP });
    }

    /// Lets the document do what only follows a person's input, such as opening a window.
    pub fn give_user_activation(&self) {
        self.session.send(Evaluate { user_gesture: true, ..self.evaluation("0") });
    }

    /// The command that evaluates an expression in this world.
    pub(super) fn evaluation(&self, expression: impl Into<String>) -> Evaluate {
        Evaluate { context_id: Some(self.context), ..Evaluate::new(expression) }
    }

    async fn resolve(&self, backend_node_id: u64, execution_context_id: Option<i64>) -> Result<String> {
        let resolved =
            self.session.call(ResolveNode { backend_node_id, object_group: OBJECT_GROUP, execution_context_id });
        resolved.await.map_err(Error::gone_as_replaced)?.object.object_id.ok_or(Error::Replaced)
    }
}

fn decode_result<R: DeserializeOwned>(reply: Result<Evaluated>, document: u64) -> Result<R> {
    // If the result is no string, the context id has come to mean another world.
    let text = reply.map_err(Error::gone_as_replaced)?.result.into_string().ok_or(Error::Replaced)?;
    match json::decode(&text).map_err(Error::unreadable_answer)? {
        CallResult::Ok(value) => Ok(value),
        CallResult::Refused(problem) => Err(problem.in_document(document).into()),
        CallResult::Threw(message) => Err(Error::Threw(message)),
        CallResult::Replaced => Err(Error::Replaced),
    }
}
