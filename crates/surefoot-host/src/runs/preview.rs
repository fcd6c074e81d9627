//! What a step is about to send, for a person: at the end of a dry run, and when it asks for approval.

use serde_json::{Map, Value, json};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Request;

use super::evaluate::{self, Eyes};
use super::{Run, Step};
use crate::ops::target;
use crate::show;
use crate::tabs::Tab;

const MAX_VALUE_BYTES: usize = 300;

pub struct Preview {
    pub lines: Vec<String>,
    /// What a person's approval is of. These names are public.
    pub fields: Value,
}

impl Run {
    /// Fails if the step's control is not there.
    pub(super) async fn preview(&self, tab: &Tab, request: &Request, step: &Step) -> Result<Preview, Fault> {
        let (status, mut arguments) = (tab.page.status(), request.arguments.clone());
        let (target, is_frozen) = (arguments.shift_remove("target"), status.dialog.is_some());
        let control = target::resolve_optional(tab, target.as_ref().and_then(Value::as_str)).await?;
        let values = if is_frozen { Vec::new() } else { tab.page.fields_around(control).await.unwrap_or_default() };
        tab.hide(&tab.page.passwords().await.unwrap_or_default());
        let encoder = tab.encoder();
        // It may be a password that no field has shown to be one yet.
        arguments.retain(|name, _| !matches!(name.as_str(), "text" | "fields" | "promptText"));
        let parts = [
            Some(request.definition.name.trim_start_matches("browser_").to_owned()),
            target.as_ref().and_then(Value::as_str).map(|target| encoder.inline(&clip(target, MAX_VALUE_BYTES))),
            (!arguments.is_empty()).then(|| clip(&encoder.json(&arguments.into()), 2000).into_owned()),
            status.dialog.map(|dialog| format!("to {}", encoder.quote(&clip(&dialog.message, MAX_VALUE_BYTES)))),
        ];
        let (action, url) =
            (parts.into_iter().flatten().collect::<Vec<_>>().join(" "), show::address(&status.url, &encoder));
        let mut lines = vec![format!("- next: {action}"), format!("- on: {url} (profile {})", tab.profile.name)];
        if let Some(guard) = self.loaded.program.guard.as_ref().filter(|_| !is_frozen) {
            let found = evaluate::find(&guard.expression(), &self.variables(&step.locals), Eyes::On(tab), None).await;
            let verdict = if found.holds() { "holds" } else { "does not hold" };
            lines.push(format!("- guard {verdict}: {}", encoder.inline(&clip(guard.source(), 500))));
            lines.extend(found.lines(&encoder).iter().map(|line| format!("  {line}")));
        }
        if let Some(confirm) = step.confirm.as_ref().filter(|_| !is_frozen) {
            let found = evaluate::find(&confirm.expression(), &self.variables(&step.locals), Eyes::On(tab), None).await;
            lines.extend(found.holds().then(|| "- confirm holds already: the site may have this.".to_owned()));
        }
        let mut fields = Map::new();
        for (index, (name, value)) in values.iter().enumerate() {
            let (name, value) = (encoder.inline(&clip(name, 120)), encoder.redact(value));
            lines.push(format!("- {name}: {}", encoder.quote(&clip(&value, MAX_VALUE_BYTES))));
            fields.insert(
                if fields.contains_key(&name) { format!("{name} ({})", index + 1) } else { name },
                value.into(),
            );
        }
        Ok(Preview { lines, fields: json!({ "action": action, "url": url, "fields": fields }) })
    }

    pub(super) async fn end_dry_run(&self, tab: &Tab, request: &Request, step: &Step) -> Fault {
        let mut lines = Vec::new();
        if let Ok(preview) = self.preview(tab, request, step).await {
            self.state.lock().evidence.insert("preview".into(), preview.fields);
            lines = preview.lines;
        }
        lines.truncate(60);
        Fault::refused(Code::DryRun, "this is the first possible commit, so the dry run ends here.").with_details(lines)
    }
}
