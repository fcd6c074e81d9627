//! `surefoot check`. To an agent a check that found faults has succeeded, but a script needs an exit code to stop on.

use anyhow::Result;
use serde_json::{Map, Value};

use super::call::{self, Printout, Shell};
use super::output::Exit;

pub async fn run(shell: Shell, tool: &str, arguments: Map<String, Value>) -> Result<Exit> {
    let mut has_findings = false;
    let finish = |printout: &mut Printout| {
        let evidence = &printout.receipt.evidence;
        let faults = evidence.value.as_ref().and_then(Value::as_u64).unwrap_or_default();
        has_findings = faults > 0 || evidence.changed_regions.is_some_and(|count| count > 0);
        Ok(())
    };
    let exit = call::run_with(shell, tool, arguments, finish).await?;
    Ok(if exit == Exit::Success && has_findings { Exit::Failed } else { exit })
}
