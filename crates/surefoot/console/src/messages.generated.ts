// Generated from the Rust types. To remake it, run:
//   UPDATE_MESSAGES=1 scripts/test --lib typescript && npm run format

export type ConsoleRequest =
  | { ask: 'overview'; isInView: boolean }
  | { ask: 'picture'; id: string }
  | { ask: 'answer'; id: string; decision: Decision }
  | { ask: 'withdraw'; id: string }
  | { ask: 'settle'; project: string; id: string; isDone: boolean }
  | { ask: 'programs' }
  | { ask: 'enable'; project: string; name: string; isProposed: boolean; hash: string }
  | { ask: 'takeOver'; tab: string }
  | { ask: 'input'; tab: string; inputs: Array<PersonInput> }
  | { ask: 'handBack'; tab: string }
  | { ask: 'decline'; tab: string }
  | { ask: 'stopRun'; project: string; id: string }
  | { ask: 'halt'; isHalted: boolean }
  | { ask: 'places' }
  | { ask: 'receipts'; filter: Filter; before: number | null }
  | { ask: 'runs'; filter: Filter; before: number | null }
  | { ask: 'run'; project: string; id: number }
  | { ask: 'videos'; project: string; id: number }
  | { ask: 'tools'; tab: string }
  | { ask: 'callTool'; tab: string; name: string; input: { [key in string]: JsonValue } }
  | { ask: 'projects' }
  | { ask: 'batches'; text: string }
  | { ask: 'batch'; id: string; status: string; text: string; from: number }
  | { ask: 'teach'; project: string; name: string; url: string }
  | { ask: 'draft'; tab: string; pointed: string | null }
  | { ask: 'saveDraft'; tab: string; answers: DraftAnswers }
  | { ask: 'spot'; tab: string; x: number; y: number }
  | { ask: 'point'; tab: string; target: string; note: string };

/** The answer to each request. */
export type Answers = {
  overview: Overview;
  picture: string | null;
  answer: null;
  withdraw: null;
  settle: ConsoleReply;
  programs: Array<ProgramChange>;
  enable: ConsoleReply;
  takeOver: null;
  input: SpotInfo | null;
  handBack: null;
  decline: null;
  stopRun: ConsoleReply;
  halt: null;
  places: Array<[string, string]>;
  receipts: SearchPage<ActionInfo>;
  runs: SearchPage<RunInfo>;
  run: RunHistory;
  videos: Array<[string, string | null]>;
  tools: PageTools;
  callTool: ConsoleReply;
  projects: Array<ProjectInfo>;
  batches: Array<Batch>;
  batch: BatchPage;
  teach: string;
  draft: Draft;
  saveDraft: ConsoleReply;
  spot: SpotInfo | null;
  point: null;
};

/** For a request that the command line could have made too. */
export type ConsoleReply = {
  receipt: Receipt;
  /** The lines after the verdict. */
  details: Array<string>;
};

export type Overview = {
  pid: number;
  isHalted: boolean;
  /** A tab is open, or the history has something. */
  hasBeenUsed: boolean;
  /** Why the journal cannot be read. */
  journalError: string | null;
  questions: Array<OpenQuestion>;
  /** Approved, and not sent until their agents call again. */
  unusedApprovals: Array<OpenQuestion>;
  tabs: Array<TabInfo>;
  runs: Array<LiveRun>;
  uncertainActions: Array<ActionInfo>;
  uncertainRuns: Array<RunInfo>;
  /** Differs whenever the history does. */
  historyVersion: number;
};

export type OpenQuestion = {
  at: number;
  hasPicture: boolean;
  /** The action that made a held write. */
  cause: string | null;
  client: string | null;
  /** Such as `q3`. */
  id: string;
  project: string;
  profile: string;
  tab: string | null;
  /** The run or task that asks. */
  run: string | null;
  program: string | null;
  /** A program's own words for it. */
  prompt: string | null;
  action: string;
  url: string | null;
  /** Where it goes, where that is known. */
  destination: string | null;
  /** The name under which a person can allow it for good, if they can. */
  operation: string | null;
  /** The page has made the request, and the browser is keeping it back. */
  isHeld: boolean;
  guard: Guard | null;
  warnings: Array<string>;
  fields: Array<[string, string]>;
};

export type TabInfo = {
  name: string;
  title: string;
  url: string;
  profile: string;
  project: string;
  holder: string | null;
  task: number | null;
  isBusy: boolean;
  /** Since its last action. */
  idleMs: number;
  isInRun: boolean;
  isTaken: boolean;
  isWatched: boolean;
  hasCrashed: boolean;
  hasChooser: boolean;
  /** How many of the things that a person pointed at its agent has yet to hear of. */
  pointed: number;
  lesson: LessonInfo | null;
  dialog: DialogInfo | null;
  takeoverRequest: TakeoverRequestInfo | null;
};

export type DialogInfo = { kind: string; message: string; defaultAnswer: string };

export type TakeoverRequestInfo = { isForPointing: boolean; reason: string; at: number };

export type LiveRun = { id: number; project: string; program: string; step: string | null; isWaiting: boolean };

export type ActionInfo = {
  project: string;
  at: number;
  isSettled: boolean;
  arguments: JsonValue;
  /** What its form had, or what a person was shown. */
  fields: Array<[string, string]>;
  receipt: Receipt;
};

/** A run or a task. */
export type RunInfo = {
  id: number;
  isProgram: boolean;
  project: string;
  profile: string;
  goal: string;
  guard: string | null;
  success: string | null;
  status: RunStatus;
  began: number;
  ended: number | null;
  receipt: Receipt | null;
  key: string | null;
  input: JsonValue | null;
  /** The step whose commit may have taken effect. */
  uncertainStep: string | null;
};

export type RunHistory = { run: RunInfo; isCut: boolean; actions: Array<ActionInfo> };

export type SearchPage<T> = {
  found: Array<T>;
  /** Where the search goes on, if it does. */
  before: number | null;
};

export type PageTools = { tools: Array<OfferedTool>; lint: LintReport };

export type OfferedTool = { fullName: string; offer: DeclaredTool };

/** Something that a person could enable, or has to mend. */
export type ProgramChange = {
  path: string;
  project: string;
  name: string;
  description: string;
  origins: Array<string>;
  isProposed: boolean;
  wasEnabled: boolean;
  isPython: boolean;
  hash: string;
  diffs: Array<string>;
  mistakes: Array<string>;
};

/** An empty field matches everything. */
export type Filter = {
  /** Every word has to occur. ASCII letters match in either case. */
  text: string;
  /** A receipt's outcome, or a run's status. */
  outcome: string;
  project: string;
  profile: string;
  onlyWrites: boolean;
};

/** The record of one call: what was asked, what was read back, what was sent. */
export type Receipt = {
  /** Such as `a41`. Only actions have one; reads are not journalled. */
  id?: string;
  outcome: Outcome;
  /** Why it is not a success, or ended early. */
  code?: Code;
  tool: string;
  /** The verdict in one line. */
  summary: string;
  tab?: string;
  url?: string;
  profile?: string;
  task?: string;
  evidence: { [key in string]: JsonValue };
  writes: Array<Write>;
};

export type Outcome = 'verified' | 'delivered' | 'refused' | 'failed' | 'uncertain';

export type Code = string;

/** A request or WebSocket message that an action caused and that may change something. */
export type Write = {
  /** An HTTP method, or `WS`. */
  method: string;
  url: string;
  /** What tells it from other calls on its endpoint, such as a JSON-RPC method. */
  operation?: string;
  state: WriteState;
  status?: number;
  /** Why the site has not answered, or may have it twice. */
  error?: string;
  /** The site's words for what went wrong. */
  reason?: string;
  /** It is analytics, a poll or the like, and does not decide the outcome. */
  side?: boolean;
};

export type WriteState = 'pending' | 'accepted' | 'rejected' | 'unknown';

/** These names are public: programs match on them. */
export type RunStatus = 'running' | 'waiting' | 'succeeded' | 'failed' | 'uncertain' | 'stopped';

/** A person's answer to a question. */
export type Decision = 'deny' | 'once' | 'always';

export type Guard = {
  source: string;
  holds: boolean;
  /** Each value that it read, on an encoded line. */
  readings: Array<string>;
};

/** One tool. These names are public: commands print them, and saved files hold them. */
export type DeclaredTool = {
  name: string;
  /** Only for a tool of another origin's frame, so that a site's list is the same wherever the site is served. */
  origin?: string;
  description: string;
  kind: DeclaredToolKind;
  /** `None` if the page gave none at all. */
  annotations?: Annotations;
  inputSchema: JsonValue;
};

export type DeclaredToolKind = 'script' | 'form' | 'autosubmit_form';

export type Annotations = { readOnlyHint: boolean; consequentialHint: boolean; untrustedContentHint: boolean };

/** Lines and columns count from 1. */
export type Location = { url: string; line?: number; column?: number; selector?: string };

export type LintReport = {
  errors: number;
  warnings: number;
  /** Errors first, and at most [`MAX_FINDINGS`]. The counts include the rest. */
  findings: Array<Finding>;
};

/** These names are public. The message has passed the encoder; the rest is redacted, and encoded when printed. */
export type Finding = {
  code: string;
  severity: Severity;
  tool?: string;
  message: string;
  location: Location;
  fix: string;
};

export type Severity = 'error' | 'warning';

/** What the console sends. `modifiers` and `buttons` are the protocol's bits. */
export type PersonInput =
  | {
      kind: 'mouse';
      phase: Phase;
      x: number;
      y: number;
      button: MouseButton;
      buttons: number;
      clicks: number;
      modifiers: number;
    }
  | { kind: 'wheel'; x: number; y: number; deltaX: number; deltaY: number }
  | { kind: 'key'; isDown: boolean; key: string; code: string; keyCode: number; text: string; modifiers: number }
  | { kind: 'compose'; text: string }
  | { kind: 'text'; text: string }
  | { kind: 'dialog'; accept: boolean; text: string }
  | { kind: 'pick'; target: string; value: string }
  | { kind: 'go'; steps: number };

export type Phase = 'move' | 'down' | 'up';

export type MouseButton = 'none' | 'left' | 'middle' | 'right' | 'back' | 'forward';

/** The size is the viewport's, in CSS pixels. */
export type ScreencastFrame = {
  /** In base64. */
  jpeg: string;
  width: number;
  height: number;
};

/** A project that a client has come from, with the enabled programs that take input. */
export type ProjectInfo = { project: string; programs: Array<ProgramInfo> };

export type ProgramInfo = { name: string; description: string; input: JsonValue };

export type BatchPage = {
  batch: Batch;
  rows: Array<BatchRow>;
  /** Where the rows go on, if they do. */
  next: number | null;
};

export type Batch = {
  id: string;
  project: string;
  program: string;
  file: string;
  isDry: boolean;
  total: number;
  began: number;
  /** Nothing while it runs, and if its command was killed. */
  ended: number | null;
  isRunning: boolean;
  /** The fields that came from columns. */
  fields: Array<string>;
  keyFields: Array<string>;
  resultFields: Array<string>;
  /** How many rows have each status. */
  counts: { [key in string]: number };
  /** How many of those that succeeded had done so in an earlier batch. */
  earlier: number;
  /** A person may settle these later. */
  uncertainRuns: Array<string>;
  hasFailedTooOften: boolean;
};

/** A [`Line`] as it is read back. */
export type BatchRow = {
  row: number;
  status: string;
  run: string | null;
  code: string | null;
  message: string | null;
  key: string;
  input: { [key in string]: JsonValue };
  result: JsonValue;
};

export type LessonInfo = { name: string; steps: Array<LessonStep> };

export type LessonStep = { outcome: Outcome; summary: string };

/** What the person is asked about. */
export type Draft = {
  /** Each input's name, and what it was this time. */
  inputs: Array<[string, JsonValue]>;
  /** The name and origin of each secret that stands for a typed password. */
  secrets: Array<[string, string]>;
  /** What the page said after the last write, as far as every run will show it. */
  suggestions: Array<string>;
  /** The same of the text that was pointed at. */
  pointed: string | null;
};

export type DraftAnswers = {
  /** A new name for each input. Without one, the value is the same in every run. */
  names: { [key in string]: string | null };
  /** The new names of those that may be left empty. */
  optional: Array<string>;
  /** The words that show that it worked. */
  shows: string;
  /** The passwords to keep, by their secrets' names. */
  passwords: { [key in string]: string };
};

/** What is at a point of a tab's picture. All its texts are the page's. */
export type SpotInfo = { target: string; label: string; text: string; area: Rectangle; picker: Picker | null };

/** A list or a calendar that the browser draws outside the page, so that no picture has it. */
export type Picker = {
  /** `select`, or an input's type. */
  kind: string;
  /** For a select, the number of its chosen option. */
  value: string;
  /** Each option's label, and whether it can be chosen. */
  options: Array<[string, boolean]>;
};

/** In CSS pixels. */
export type Rectangle = { x: number; y: number; width: number; height: number };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;
