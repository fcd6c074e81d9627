//! Writes the console page's side of every message, and checks that the committed file is current.

use surefoot_browser::{MouseButton, PersonInput, Phase, Picker, Rectangle, ScreencastFrame};
use surefoot_core::approval::{Decision, Guard};
use surefoot_core::declared_tools::{Annotations, DeclaredTool, DeclaredToolKind, Location};
use surefoot_core::error::Code;
use surefoot_core::lint::{Finding, Report, Severity};
use surefoot_core::receipt::{Outcome, Receipt, Write, WriteState};
use surefoot_core::status::RunStatus;
use surefoot_core::typescript::{assert_current, declaration};
use surefoot_journal::Filter;
use surefoot_rows::batch::{Batch, BatchRow};

use super::messages::*;
use crate::api::teaching::{Draft, DraftAnswers, LessonStep};
use crate::programs::manage::ProgramChange;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../surefoot/console/src/messages.generated.ts");

macro_rules! declarations {
    ($($type:ty),*) => { [$(declaration::<$type>()),*] };
}

#[test]
fn the_consoles_types_are_current() {
    let declarations = declarations! {
        ConsoleRequest, Answers, ConsoleReply, Overview, OpenQuestion, TabInfo, DialogInfo, TakeoverRequestInfo, LiveRun,
        ActionInfo, RunInfo, RunHistory, SearchPage<()>, PageTools, OfferedTool, ProgramChange, Filter, Receipt, Outcome,
        Code, Write, WriteState, RunStatus, Decision, Guard, DeclaredTool, DeclaredToolKind, Annotations, Location, Report,
        Finding, Severity, PersonInput, Phase, MouseButton, ScreencastFrame, ProjectInfo, ProgramInfo, BatchPage, Batch,
        BatchRow, LessonInfo, LessonStep, Draft, DraftAnswers, SpotInfo, Picker, Rectangle, serde_json::Value
    };
    assert_current(FILE, &declarations);
}
