//! What a tool declares about itself, so that no other code needs a list of tools.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::bundles::Bundle;
use super::call::{self, Scope, SubmitOptions, ViewOptions};
use super::paths::Paths;
use super::schema;
use crate::settings::{Evaluate, Settings, ToolList};

/// Implemented by a tool's arguments. The comments on their fields become the schema's descriptions.
pub trait Tool: DeserializeOwned + JsonSchema {
    const DEFINITION: Definition;

    fn behavior(&self) -> Behavior {
        Behavior::default()
    }
}

/// What is true of every call of a tool.
#[derive(Debug)]
pub struct Definition {
    /// The MCP tool's name.
    pub name: &'static str,
    pub kind: ToolKind,
    /// For the model. Listed schemas carry no descriptions, so this says what an argument's name does not.
    pub summary: &'static str,

    /// `None` for a tool that is always listed.
    pub bundle: Option<&'static Bundle>,
    /// Playwright MCP lists the tool by default, so `--tools playwright` lists it too.
    pub is_playwright_default: bool,
    /// Listed only with `--tools playwright`, since the default list is paid for in every conversation.
    pub rare_arguments: &'static [&'static str],
    /// An action takes the shared `find`, unless it has an argument of that name.
    pub has_own_find: bool,
    /// Why these settings switch the tool off, if they do.
    pub why_off: fn(&Settings) -> Option<&'static str>,

    /// The subcommand. `None` leaves the tool to `surefoot call`.
    pub command: Option<&'static str>,
    /// The arguments that the subcommand takes by position.
    pub positionals: &'static [&'static str],
    /// Command lines, without the leading `surefoot`.
    pub examples: &'static [&'static str],
    /// Lines that follow the examples in the subcommand's help.
    pub help: &'static str,

    /// The arguments that name an element.
    pub targets: Paths,
    /// The arguments that are entered in the page, each in the target of the same position. They may be passwords.
    pub texts: Paths,
    /// Other arguments in which a secret's name stands for its value.
    pub secret_texts: Paths,
    /// Values of these names, at any depth, are kept out of the journal. So are `texts` until they are known to be plain.
    pub private_names: &'static [&'static str],
    /// The argument that is an address to open.
    pub address: Option<&'static str>,
    /// Turns other spellings of the arguments into ours, before they are checked.
    pub normalize: fn(&mut Map<String, Value>),

    pub step_role: StepRole,
    pub step_value: StepValue,
    /// The arguments, beside `texts`, that become a recorded program's input.
    pub step_inputs: Option<(Paths, InputName)>,
    /// Drops from the arguments what a recorded step should not have.
    pub tidy_step: fn(&mut Map<String, Value>),

    /// Set by [`Definition::new`].
    pub arguments_schema: fn() -> Map<String, Value>,
    /// Set by [`Definition::new`].
    pub check_arguments: fn(Map<String, Value>) -> Result<Behavior, String>,
}

/// Decides which shared arguments a tool takes, and how clients are told to treat it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// Reads a tab. Takes `tab` and `task`.
    Read,
    /// Runs the caller's script: as a read, or with `--evaluate full` as a submit.
    Script,
    /// Acts on a tab. Takes `tab` and `task`, and accepts what [`ToolKind::Input`] lists.
    Act,
    /// Acts on a tab, and also lists `find`, `expect`, `idempotencyKey` and `resend`.
    Input,
    /// Reads the host.
    HostRead,
    /// Acts on the host.
    HostAct,
}

/// What is true of one call, given its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Behavior {
    pub tab: TabRequirement,
    /// The tab is chosen by its position in the list.
    pub tab_index: Option<usize>,
    /// A new tab is opened in the isolated context of this name.
    pub isolated_context: Option<String>,
    /// The call always comes to `begin_submit`. A program checks any other marked step before the step begins.
    pub always_submits: bool,
    /// The call stops every write before it leaves, so it is no commit and may be repeated freely.
    pub never_writes: bool,
    /// The call leaves the page or its dialog, so it is allowed on a page that the caller may not use.
    pub leaves_page: bool,
    /// `expect` is about another page than the present one.
    pub shows_other_page: bool,
    /// The call needs no earlier page, so a run that has lost its page can go on with it.
    pub opens_page: bool,
    /// The call changes nothing, though its tool can.
    pub only_lists: bool,
    /// The call is a read whose reply shows what changed meanwhile.
    pub shows_changes: bool,
    /// A call that failed halfway can be made again from its start.
    pub is_restartable: bool,
    /// The call names one of the page's tools, which can go missing as a control can.
    pub names_page_tool: bool,
    /// The call types one character, which may be part of a password.
    pub types_character: bool,
    /// The call is a read that a recorded program needs too.
    pub is_recorded_read: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TabRequirement {
    /// A tab that is open already.
    #[default]
    Existing,
    /// A tab is opened if there is none.
    Any,
    New,
}

/// What a tool's step is to a program. The recorder drops navigating, filling and viewing that led nowhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StepRole {
    #[default]
    Other,
    Navigates,
    Fills,
    Views,
    AnswersDialog,
    /// Its arguments hold logins or made-up answers, which do not belong in a file that is shared.
    NeverRecorded,
    /// No program may use the tool.
    NoStep,
}

/// What `steps.ID` is after a tool's step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StepValue {
    /// `url` and `download`.
    #[default]
    Page,
    /// The evidence `value`.
    Read,
    /// A page tool's output.
    Output,
    /// The text that an agent would read.
    ReplyText,
}

/// What a recorded input is named after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputName {
    Control,
    Key,
    Word(&'static str),
}

/// The part of a definition that a recorded action keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StepType {
    pub name: &'static str,
    pub role: StepRole,
    pub targets: Paths,
    pub texts: Paths,
    pub inputs: Option<(Paths, InputName)>,
}

/// One entry of `tools/list`.
#[derive(Debug)]
pub struct Listing {
    pub name: &'static str,
    pub summary: &'static str,
    pub schema: Map<String, Value>,
    pub is_read_only: bool,
}

impl ToolKind {
    pub fn reads_tab(self) -> bool {
        matches!(self, Self::Read | Self::Script)
    }

    pub fn uses_tab(self) -> bool {
        !matches!(self, Self::HostRead | Self::HostAct)
    }
}

impl Definition {
    /// A tool that is always listed, has no command, and declares nothing about its arguments.
    pub const fn new<T: Tool>(name: &'static str, kind: ToolKind, summary: &'static str) -> Self {
        Self {
            name,
            kind,
            summary,
            bundle: None,
            is_playwright_default: false,
            rare_arguments: &[],
            has_own_find: false,
            why_off: |_| None,
            command: None,
            positionals: &[],
            examples: &[],
            help: "",
            targets: &[],
            texts: &[],
            secret_texts: &[],
            private_names: &[],
            address: None,
            normalize: |_| {},
            step_role: StepRole::Other,
            step_value: StepValue::Page,
            step_inputs: None,
            tidy_step: |_| {},
            arguments_schema: schema::of::<T>,
            check_arguments: |arguments| call::decode::<T>(arguments).map(|tool| tool.behavior()),
        }
    }

    /// With default settings.
    pub fn is_read_only(&self) -> bool {
        self.kind.reads_tab() || self.kind == ToolKind::HostRead
    }

    pub(super) fn takes_find(&self) -> bool {
        matches!(self.kind, ToolKind::Act | ToolKind::Input) && !self.has_own_find
    }

    /// Whether the tool runs a script that has the right to act.
    pub fn runs_script(&self, settings: &Settings) -> bool {
        self.kind == ToolKind::Script && settings.evaluate == Evaluate::Full
    }

    /// Why a client with these settings may not call the tool.
    pub fn refusal(&self, settings: &Settings) -> Option<String> {
        match self.bundle {
            Some(bundle) if bundle.needs_caps && !bundle.is_named_in(settings) => {
                Some(format!("{} is off. The user can start surefoot with --caps {}.", self.name, bundle.name))
            }
            _ => (self.why_off)(settings).map(str::to_owned),
        }
    }

    /// The tool's name as a program's step, if it can be one.
    pub fn step_name(&self) -> Option<&'static str> {
        (self.kind.uses_tab() && self.step_role != StepRole::NoStep).then(|| self.name.trim_start_matches("browser_"))
    }

    pub fn step_type(&self) -> Option<StepType> {
        Some(StepType {
            name: self.step_name()?,
            role: self.step_role,
            targets: self.targets,
            texts: self.texts,
            inputs: self.step_inputs,
        })
    }

    /// The tool's own arguments, without those that tools share.
    pub fn own_schema(&self) -> Map<String, Value> {
        (self.arguments_schema)()
    }

    /// Every argument with its description: for help, the reference and `toolbox`.
    pub fn schema(&self) -> Map<String, Value> {
        let mut schema = self.own_schema();
        if self.takes_find() {
            schema::extend::<ViewOptions>(&mut schema);
        }
        if matches!(self.kind, ToolKind::Script | ToolKind::Act | ToolKind::Input) {
            schema::extend::<SubmitOptions>(&mut schema);
        }
        if self.kind.uses_tab() {
            schema::extend::<Scope>(&mut schema);
        }
        schema
    }

    /// `None` if `tools/list` leaves the tool out. What the listed schema leaves out is still accepted.
    pub fn listing(&self, settings: &Settings) -> Option<Listing> {
        let is_playwright = settings.tools == ToolList::Playwright;
        let is_wanted = self
            .bundle
            .is_none_or(|bundle| bundle.is_named_in(settings) || (is_playwright && self.is_playwright_default));
        if !is_wanted || self.refusal(settings).is_some() {
            return None;
        }

        let runs_script = self.runs_script(settings);
        let mut schema = self.own_schema();
        if self.takes_find() && (self.kind == ToolKind::Input || self.step_role == StepRole::Navigates) {
            schema::extend::<ViewOptions>(&mut schema);
        }
        if self.kind == ToolKind::Input {
            schema::extend::<SubmitOptions>(&mut schema);
        }
        if self.kind.uses_tab() {
            schema::extend::<Scope>(&mut schema);
        }
        if runs_script {
            schema::extend::<SubmitOptions>(&mut schema);
        }
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| is_playwright || !self.rare_arguments.contains(&name.as_str()));
        }
        schema::drop_descriptions(&mut schema);
        let summary = if runs_script { "Run JavaScript. It counts as a submit." } else { self.summary };
        Some(Listing { name: self.name, summary, schema, is_read_only: self.is_read_only() && !runs_script })
    }
}
