//! Changes to a tab that come by no key or pointer: its size, its media, its storage, and a script that may act.

use surefoot_core::context::Context;
use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Item;
use tokio::time::Instant;

use super::Action;
use crate::cdp::browser::GetVersion;
use crate::cdp::runtime::{CallFunctionOn, Evaluate};
use crate::page::{EmulatedDevice, acting_function};
use crate::script::methods;
use crate::{Error, Result};

impl Action<'_> {
    pub async fn resize(&mut self, size: (u32, u32)) -> Result<()> {
        self.start();
        self.page.liveness.race(self.page.emulation.resize(size)).await?;
        self.ask(methods::expect_frame()).await
    }

    /// The device of a context, at a size. `None` goes back to what the tab was opened as.
    pub async fn emulate_device(&mut self, device: Option<(&Context, (u32, u32))>) -> Result<()> {
        let version = self.page.root.call(GetVersion {}).await?;
        let device = device.map(|(context, size)| EmulatedDevice::of(context, Some(size), version.number()));
        self.start();
        self.page.liveness.race(self.page.emulation.choose_device(device)).await?;
        self.ask(methods::expect_frame()).await
    }

    /// An empty value clears a feature.
    pub async fn emulate_media(&mut self, features: Vec<(&'static str, String)>) -> Result<()> {
        self.start();
        self.page.emulation.set_media(features);
        self.ask(methods::expect_frame()).await
    }

    /// Returns whether it was read back.
    pub async fn change_storage(&mut self, item: Item<'_>) -> Result<bool> {
        self.start();
        self.ask(methods::change_storage(item.area, item.key, item.value)).await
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
        let liveness = &self.page.liveness;
        let world = self.world()?.clone();
        let function = acting_function(source, max_chars);
        let element = match target {
            Some(target) => Some(liveness.race(world.element_in_page(target.element)).await?),
            None => None,
        };
        self.start();
        let evaluated = match element {
            Some(element) => {
                let call = CallFunctionOn::new(element, function);
                let call = CallFunctionOn { await_promise: true, user_gesture: true, silent: true, ..call };
                liveness.race_until(deadline, world.session.call(call)).await
            }
            None => {
                let call = Evaluate::new(format!("({function}).call(document)"));
                let call = Evaluate { await_promise: true, user_gesture: true, silent: true, ..call };
                liveness.race_until(deadline, world.session.call(call)).await
            }
        };
        world.release_objects();
        // The script may have left the page, and its result with it.
        let evaluated = evaluated.map_err(Error::gone_as_replaced)?;
        match evaluated.exception_details {
            Some(thrown) => Err(Error::Threw(thrown.message())),
            None => Ok(evaluated.result.into_string()),
        }
    }
}
