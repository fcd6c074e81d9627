//! toolbox: the tools that are not listed, and the whole schema of any tool.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::work::Toolbox;
use surefoot_core::operation::{BUNDLES, Tool};
use surefoot_core::suggest;

use crate::call::Call;
use crate::draft::{Draft, Section};

pub async fn run(call: &Call<'_>, toolbox: &Toolbox) -> Result<Draft, Fault> {
    let in_bundle = |name: &str| -> Vec<&Tool> {
        Tool::all().iter().filter(|tool| tool.definition.bundle.is_some_and(|bundle| bundle.name == name)).collect()
    };
    let mut draft = Draft::read(call.tool(), "toolbox");
    let Some(name) = toolbox.name.as_deref() else {
        for bundle in BUNDLES {
            let names: Vec<&str> = in_bundle(bundle.name).iter().map(|tool| tool.definition.name).collect();
            draft.note(format!("{}: {} ({})", bundle.name, bundle.summary, names.join(", ")));
        }
        crate::secrets::list(call, &mut draft);
        draft.add(
            Section::Result,
            "Call these through batch. toolbox with the name of a bundle, or of any tool, gives its arguments.",
        );
        crate::programs::discover::list(call, &mut draft).await;
        return Ok(draft);
    };

    let tools = Tool::named(name).map_or_else(|| in_bundle(name), |tool| vec![tool]);
    if crate::programs::path_of(call, name).is_some() {
        match crate::programs::discover::contracts(call, name).await {
            contracts if tools.is_empty() => return contracts,
            contracts => contracts.into_iter().for_each(|contracts| draft.absorb(contracts)),
        }
    }
    if tools.is_empty() {
        let known = BUNDLES.iter().map(|bundle| bundle.name).chain(Tool::all().iter().map(|tool| tool.definition.name));
        let (shown, hint) = (Encoder::default().quote(&clip(name, 80)), suggest::hint(name, known));
        return Err(Fault::refused(
            Code::NotFound,
            format!("there is no bundle or tool {shown}.{hint} Without a name, toolbox lists the bundles."),
        ));
    }
    for tool in &tools {
        // The arguments that all of a bundle's tools share are not worth repeating.
        let schema = if tools.len() == 1 { tool.schema() } else { tool.own_schema() };
        draft.note(format!(
            "{}: {}\n  - inputSchema: {}",
            tool.definition.name,
            tool.definition.summary,
            serde_json::Value::from(schema)
        ));
    }
    Ok(draft)
}
