//! Changes to a tab that come by no key or pointer: its size, its media, its storage, and a script that may act.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::json;
use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Item;
use tokio::time::Instant;

use super::{Action, Control, Hands};
use crate::page::Evaluated;
use crate::{Error, Result, Traffic};

const SCRIPT_WRAPPER: &str = include_str!("../../page/script.js");

impl Hands<'_> {
    /// Starts to watch the top document, and that of `target`, which must be fresh. Nothing is sent.
    pub async fn prepare_page(&self, target: Option<Ref>, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let (mut worlds, mut control) = (vec![self.page.main_world().await?], Control::default());
        if let Some(target) = target {
            control = self.page.inspect(target).await?;
            worlds.insert(0, self.page.world_of(target.document).await?);
            worlds.dedup_by_key(|world| world.document);
        }
        for world in &worlds {
            self.page.ask::<IgnoredAny>(world, "begin", json!([])).await?;
        }
        Ok(self.action(control, worlds, traffic))
    }
}

impl Action<'_> {
    /// The page hears of such a change with its next frame.
    async fn expect_frame(&self) -> Result<()> {
        self.page.ask_extra::<IgnoredAny>(self.world()?, "expectFrame", json!([])).await.map(drop)
    }

    pub async fn resize(&mut self, (width, height): (u32, u32)) -> Result<()> {
        self.start();
        let device = self.page.state.lock().overrides.device.clone();
        let mut metrics = device.unwrap_or_else(|| json!({ "deviceScaleFactor": 0, "mobile": false }));
        (metrics["width"], metrics["height"]) = (width.into(), height.into());
        self.page.promptly(self.page.session.command("Emulation.setDeviceMetricsOverride", metrics)).await?;
        self.expect_frame().await
    }

    /// An empty value clears a feature.
    pub async fn emulate_media(&mut self, features: Vec<(&'static str, String)>) -> Result<()> {
        self.start();
        let (media, sessions) = self.page.update(|state| {
            state.overrides.media.extend(features);
            (state.overrides.emulated_media(), state.sessions())
        });
        sessions.iter().for_each(|session| session.send("Emulation.setEmulatedMedia", media.clone()));
        self.expect_frame().await
    }

    /// Returns whether it was read back.
    pub async fn change_storage(&mut self, item: Item<'_>) -> Result<bool> {
        self.start();
        self.page.ask_extra(self.world()?, "changeStorage", json!([item.area, item.key, item.value])).await
    }

    /// The result as JSON, cut at `max_chars`. `None` is `undefined`.
    pub async fn run_script(
        &mut self,
        source: &str,
        target: Option<Ref>,
        max_chars: usize,
        deadline: Instant,
        _permit: &SubmitPermit,
    ) -> Result<Option<String>> {
        let (page, world) = (self.page, self.world()?.clone());
        let (source, wrapper) = (source.trim().trim_end_matches(';'), SCRIPT_WRAPPER.trim_end().trim_end_matches(';'));
        let function = format!("function () {{ return ({wrapper})(this, {max_chars}, async () => ({source}\n)) }}");
        let mut params = json!({ "awaitPromise": true, "userGesture": true, "silent": true });
        let method = match target {
            Some(target) => {
                let element = async {
                    let node = world.describe(&world.object("element", json!([target.element])).await?).await?;
                    world.resolve(node.backend_node_id, false).await
                };
                params["objectId"] = page.promptly(element).await?.into();
                params["functionDeclaration"] = function.into();
                "Runtime.callFunctionOn"
            }
            None => {
                params["expression"] = format!("({function}).call(document)").into();
                "Runtime.evaluate"
            }
        };
        self.start();
        let evaluated = page.race(deadline, world.session.call::<Evaluated>(method, params)).await;
        world.release();
        match evaluated {
            Ok(Evaluated { exception_details: Some(details), .. }) => {
                Err(Error::Threw(details.exception.message().unwrap_or(details.text)))
            }
            Ok(Evaluated { result, .. }) => Ok(result.value.and_then(|value| value.as_str().map(str::to_owned))),
            // The script may have left the page, and its result with it.
            Err(error) => Err(crate::page::classify(error)),
        }
    }
}
