// What the host is asked, and what it answers. Mirrors `Ask` in surefoot-host/src/console.

export type Json = null | boolean | number | string | Json[] | { [name: string]: Json };
export type Outcome = 'verified' | 'delivered' | 'refused' | 'failed' | 'uncertain';
export type Status = 'running' | 'waiting' | 'succeeded' | 'failed' | 'uncertain' | 'stopped';

export type Decision = 'deny' | 'once' | 'always';

export interface Write {
  method: string;
  url: string;
  operation?: string;
  reason?: string;
  side?: boolean;
  state: 'pending' | 'accepted' | 'rejected' | 'unknown';
  status?: number;
  error?: string;
}

export interface Receipt {
  id?: string;
  outcome: Outcome;
  code?: string;
  tool: string;
  summary: string;
  tab?: string;
  url?: string;
  profile?: string;
  task?: string;
  evidence: Record<string, Json>;
  writes: Write[];
}

export interface Action {
  project: string;
  at: number;
  isSettled: boolean;
  arguments: Record<string, Json>;
  receipt: Receipt;
}

export interface Run {
  id: number;
  isProgram: boolean;
  project: string;
  profile: string;
  goal: string;
  guard: string | null;
  success: string | null;
  status: Status;
  began: number;
  ended: number | null;
  receipt: Receipt | null;
  key?: string | null;
  input?: Record<string, Json>;
  /** The step whose commit may have taken effect. */
  doubt?: string | null;
}

export interface RunRecord {
  run: Run;
  actions: Action[];
  isCut: boolean;
}

export interface Question {
  id: string;
  at: number;
  project: string;
  profile: string;
  tab: string | null;
  run: string | null;
  program: string | null;
  prompt: string | null;
  action: string;
  url: string | null;
  destination: string | null;
  operation: string | null;
  isHeld: boolean;
  cause: string | null;
  client: string | null;
  hasPicture: boolean;
  guard: { source: string; holds: boolean; readings: string[] } | null;
  warnings: string[];
  fields: [string, string][];
}

export interface Tab {
  name: string;
  title: string;
  url: string;
  profile: string;
  project: string;
  holder: string | null;
  task: number | null;
  isBusy: boolean;
  isTaken: boolean;
  isWatched: boolean;
  hasCrashed: boolean;
  dialog: { kind: string; message: string } | null;
  plea: { reason: string; at: number } | null;
}

export interface LiveRun {
  id: number;
  project: string;
  program: string;
  step: string | null;
  isWaiting: boolean;
}

export interface Overview {
  pid: number;
  isHalted: boolean;
  trouble: string | null;
  questions: Question[];
  tabs: Tab[];
  runs: LiveRun[];
  doubtfulActions: Action[];
  uncertainRuns: Run[];
  lastAction: number;
}

export interface Change {
  path: string;
  project: string;
  name: string;
  description: string;
  origins: string[];
  isProposed: boolean;
  wasEnabled: boolean;
  isPython: boolean;
  hash: string;
  diffs: string[];
}

export interface Filter {
  text: string;
  outcome: string;
  project: string;
  profile: string;
  onlyWrites: boolean;
}

export interface Page<T> {
  found: T[];
  before: number | null;
}

export interface Tool {
  fullName: string;
  offer: {
    description: string;
    kind: 'script' | 'form' | 'autosubmit_form';
    origin?: string;
    annotations?: { readOnlyHint: boolean; consequentialHint: boolean };
    inputSchema: Json;
  };
}

export interface Finding {
  code: string;
  severity: 'error' | 'warning';
  message: string;
  fix: string;
}

export interface Reply {
  text: string;
  receipt: Receipt;
}

export interface Frame {
  jpeg: string;
  width: number;
  height: number;
}

/** Mirrors `PersonInput`. */
export type Input =
  | {
      kind: 'mouse';
      phase: 'move' | 'down' | 'up';
      x: number;
      y: number;
      button: string;
      buttons: number;
      clicks: number;
      modifiers: number;
    }
  | { kind: 'wheel'; x: number; y: number; deltaX: number; deltaY: number }
  | { kind: 'key'; isDown: boolean; key: string; code: string; keyCode: number; text: string; modifiers: number }
  | { kind: 'compose' | 'text'; text: string }
  | { kind: 'dialog'; accept: boolean; text: string };

type OfTab = { tab: string };
type Search = { filter: Filter; before: number | null };

/** Each request's fields, and its answer. */
export interface Asks {
  overview: [{ isInView: boolean }, Overview];
  picture: [{ id: string }, string | null];
  answer: [{ id: string; decision: Decision }, null];
  settle: [{ project: string; id: string; isDone: boolean }, Reply];
  programs: [object, Change[]];
  enable: [{ project: string; name: string; isProposed: boolean; hash: string }, Reply];
  takeOver: [OfTab, null];
  input: [OfTab & { inputs: Input[] }, null];
  handBack: [OfTab, null];
  decline: [OfTab, null];
  stopRun: [{ project: string; id: string }, Reply];
  halt: [{ isHalted: boolean }, null];
  places: [object, [project: string, profile: string][]];
  receipts: [Search, Page<Action>];
  runs: [Search, Page<Run>];
  run: [{ project: string; id: number }, RunRecord];
  tools: [OfTab, { tools: Tool[]; lint: { errors: number; warnings: number; findings: Finding[] } }];
  callTool: [OfTab & { name: string; input: Record<string, Json> }, Reply];
}
