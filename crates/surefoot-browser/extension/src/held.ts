// Keeps a write that waits for approval from leaving. When the debugger is dropped, the browser sends every request that
// was paused, so each that stays paused also gets a rule which blocks it.
import type { Params } from './protocol';

/** An ordinary write is paused for less, and so pays for no rule. */
const HELD_AFTER_MS = 50;
/** By then the browser has let a dropped debugger's requests go. */
const RELEASE_MS = 2000;
const MAX_FILTER_CHARS = 1000;

interface Paused {
  tab: number;
  timer: number;
  /** Set once it is asked for. */
  rule?: Promise<number>;
}

const rules = chrome.declarativeNetRequest;
const paused = new Map<string, Paused>();
let lastRule = 0;

async function block(tab: number, url: string): Promise<number> {
  const id = ++lastRule;
  const condition: chrome.declarativeNetRequest.RuleCondition = {
    urlFilter: `|${url.slice(0, MAX_FILTER_CHARS)}`,
    excludedRequestMethods: ['get', 'head', 'options'],
    // Without this list, a rule passes over a form that is sent as a page.
    resourceTypes: Object.values(rules.ResourceType),
    // A service worker's requests belong to no tab.
    tabIds: [tab, chrome.tabs.TAB_ID_NONE],
  };
  await rules.updateSessionRules({ addRules: [{ id, action: { type: 'block' }, condition }] }).catch(console.error);
  return id;
}

export function notePaused(tab: number, { requestId, request }: Params): void {
  const { url, method } = request as { url: string; method: string };
  if (/^(GET|HEAD|OPTIONS)$/.test(method)) return;
  const entry: Paused = {
    tab,
    timer: setTimeout(() => {
      entry.rule = block(tab, url);
    }, HELD_AFTER_MS),
  };
  paused.set(String(requestId), entry);
}

async function lift(entries: Paused[]): Promise<void> {
  const ids = await Promise.all(entries.flatMap((entry) => entry.rule ?? []));
  await rules.updateSessionRules({ removeRuleIds: ids });
}

/** Before the host's answer to a paused request. It gives what that answer has to wait for, if anything. */
export function noteAnswered(request: string): Promise<void> | undefined {
  const entry = paused.get(request);
  paused.delete(request);
  clearTimeout(entry?.timer);
  return entry?.rule && lift([entry]);
}

/** The tab's paused writes. Their rules end once the debugger has been gone for a moment. */
export function takePaused(tab: number): string[] {
  const own = [...paused].filter(([, entry]) => entry.tab === tab);
  for (const [request, entry] of own) {
    paused.delete(request);
    clearTimeout(entry.timer);
  }
  setTimeout(() => lift(own.map(([, entry]) => entry)), RELEASE_MS);
  return own.map(([request]) => request);
}

/** For those that an earlier worker left. */
export async function endOldRules(): Promise<void> {
  const removeRuleIds = (await rules.getSessionRules()).map((rule) => rule.id);
  lastRule = Math.max(0, ...removeRuleIds);
  setTimeout(() => rules.updateSessionRules({ removeRuleIds }), RELEASE_MS);
}
