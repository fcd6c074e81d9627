//! A run as a test of an application on this machine. It has a new profile, and fails on any uncaught error.
//!
//! A program that reaches nothing but loopback needs no enabling for this: an agent could do each of its steps itself.

use std::sync::Arc;

use serde_json::{Map, Value};
use surefoot_core::approval::Level;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::origin::is_local;
use surefoot_core::program::{Body, Program};
use surefoot_core::settings::Settings;
use surefoot_journal::RunSpec;

use super::runner::Runner;
use super::start::{self, Kind};
use super::{Run, report};
use crate::programs::store::LoadedProgram;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::page_errors;
use crate::state::caller::Caller;
use crate::state::profile;
use crate::state::session::{Session, SessionKind};

/// Starts a test's `input_hash`, which a digest never does.
pub const HASH_PREFIX: &str = "test:";
pub const ADVICE: &str = "It was a test. Run it again once the application or the program is put right.";
const MAX_ERRORS_SHOWN: usize = 5;

pub fn is_test(spec: &RunSpec) -> bool {
    spec.input_hash.starts_with(HASH_PREFIX)
}

pub async fn test(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    name: &str,
    input: Map<String, Value>,
    base_url: Option<&str>,
) -> Result<ToolResult, ToolError> {
    let store = &runner.store;
    let written = store.load(caller.settings, &store.find(caller.settings, name)?)?;
    let is_enabled = store.pin_of(&written.path).await?.is_some_and(|pin| pin.hash == written.hash);
    let mut program = match base_url {
        Some(url) => written.program.moved_to(url).map_err(|why| invalid(format!("{why}.")))?,
        None => (*written.program).clone(),
    };
    check_reach(&program, is_enabled)?;
    // What a program calls a read needs no approval, which only a person may decide.
    if !is_enabled && caller.settings.approve.strictest() != Level::Off {
        program.reads.clear();
    }
    program.profile = Some(profile::ISOLATED.to_owned());
    let input = input_for(&program, input)?;

    let LoadedProgram { path, source, python, hash, .. } = &*written;
    let (path, source, python, hash) = (path.clone(), source.clone(), python.clone(), hash.clone());
    let loaded = LoadedProgram { program: program.into(), path, source, python, hash };
    let settings = Settings {
        isolated: true,
        profile: None,
        user_data_dir: None,
        attach: Default::default(),
        headless: caller.settings.headless.or(Some(true)),
        ..caller.settings.clone()
    };
    // A throwaway profile belongs to a client, so each test is one.
    let owner = Session::new(SessionKind::Connection);
    let id = start::begin(runner, &caller.for_other(&settings, &owner), loaded.into(), input, None, Kind::Test).await?;
    report::when_ended(runner, caller, id, false).await
}

pub fn input_for(program: &Program, given: Map<String, Value>) -> Result<Map<String, Value>, ToolError> {
    let advice = "A test takes each value from its input, from the field's default, or from the first of its examples.";
    start::accepted(program, program.test_input(given)).map_err(|error| error.with_details([advice.to_owned()]))
}

fn check_reach(program: &Program, is_enabled: bool) -> Result<(), ToolError> {
    let name = &program.name;
    let shown = |origin: &str| Encoder::default().inline(&clip(origin, 200));
    let first = program.first_origin();
    if !is_local(&first) {
        let advice = "Give the application's address with --base-url or baseUrl, such as http://localhost:3000";
        let message =
            format!("a test is of an application on this machine, and {name} starts at {}. {advice}.", shown(&first));
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    let cause = match (program.remote_origins().first(), &program.body) {
        _ if is_enabled => return Ok(()),
        (Some(origin), _) => format!("also reaches {}", shown(origin)),
        (None, Body::Python(_)) => "runs Python".to_owned(),
        (None, Body::Steps { .. }) => return Ok(()),
    };
    let message = format!("{name} {cause}, so a person has to read it and run `surefoot program enable {name}`.");
    Err(ToolError::refused(Code::NotEnabled, message))
}

/// Fails a test whose pages have thrown. A step that failed anyway keeps its own error, and gains the likely cause.
pub async fn with_page_errors<T>(run: &Run, done: Result<T, ToolError>) -> Result<T, ToolError> {
    if !is_test(&run.spec) {
        return done;
    }
    let mut lines = Vec::new();
    for tab in run.tabs.own() {
        tab.page.errors.hear_from_all_frames().await;
        let mut errors = tab.page.errors.uncaught_since(run.task.began);
        errors.truncate(MAX_ERRORS_SHOWN);
        for mut error in page_errors::describe(&tab, &errors, run.task.began, &run.settings).await {
            error.is_caused = true;
            lines.push(error.line());
        }
    }
    let (mut error, rest) = match (done, lines.split_first()) {
        (done, None) => return done,
        (Ok(_), Some((first, rest))) => (ToolError::failed(Code::PageError, first), rest),
        (Err(error), Some(_)) => (error, lines.as_slice()),
    };
    for line in rest {
        if !error.details.iter().any(|said| said.contains(line)) {
            error.details.push(format!("- {line}"));
        }
    }
    Err(error)
}
