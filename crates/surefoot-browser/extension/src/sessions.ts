// The debugger's sessions: one for each tab that the host has entered, and those of its frames and workers.
import { noteDownload } from './downloads';
import { failPaused, noteAnswered, notePaused } from './paused';
import { type Disconnect, emit, messageOf, type Params, Refusal } from './protocol';

const OTHER_EXTENSION = /URL of different extension/;
const DETACHED = /^(Detached while|Debugger is not attached)/;
/** The browser drops the debugger just before it removes a tab that closes. */
const CLOSING_MS = 100;
const NEVER = new Promise<never>(() => {});

interface Entered {
  session: string;
  lastInput: number;
}

const entered = new Map<number, Entered>();
const debuggees = new Map<string, { tabId: number; sessionId?: string }>();

export const enteredTabs = (): number[] => [...entered.keys()];
export const sessionOf = (tab: number): string | undefined => entered.get(tab)?.session;
export const tabOf = (session: string): number | undefined => debuggees.get(session)?.tabId;
export const lastInputIn = (tab: number): number => entered.get(tab)?.lastInput ?? 0;

export async function enter(tabId: number): Promise<string> {
  await chrome.debugger.attach({ tabId }, '1.3').catch((error) => {
    const message = messageOf(error);
    throw new Refusal(
      OTHER_EXTENSION.test(message)
        ? "cannot enter a tab that has another extension's frame, such as a password manager's. Ask the user to close that frame, or open the page again."
        : `was refused that tab by the browser: ${message}`,
    );
  });
  const session = crypto.randomUUID();
  entered.set(tabId, { session, lastInput: 0 });
  debuggees.set(session, { tabId });
  return session;
}

/** Gives the session that the tab had. */
function forget(tab: number): string | undefined {
  const session = sessionOf(tab);
  entered.delete(tab);
  for (const [id, debuggee] of debuggees) if (debuggee.tabId === tab) debuggees.delete(id);
  return session;
}

/** Also for a tab that an earlier worker had entered, since the browser keeps the debugger there. */
export async function leave(tabId: number, reason?: Disconnect): Promise<void> {
  const session = forget(tabId);
  if (session) emit('Target.detachedFromTarget', { sessionId: session, reason });
  await failPaused(tabId);
  await chrome.debugger.detach({ tabId }).catch(() => {});
}

/** The browser has dropped the debugger. */
export async function noteDropped(tab: number, isCancelled: boolean): Promise<void> {
  const session = forget(tab);
  failPaused(tab);
  if (session)
    emit('Target.detachedFromTarget', {
      sessionId: session,
      reason: isCancelled ? 'cancelled' : await whyDropped(tab),
    });
}

async function whyDropped(tab: number): Promise<Disconnect | undefined> {
  await new Promise((resolve) => setTimeout(resolve, CLOSING_MS));
  const { url, pendingUrl } = await chrome.tabs.get(tab).catch(() => ({}) as chrome.tabs.Tab);
  if (url === undefined) return undefined;
  return /^(https?|about):/.test(pendingUrl ?? url) ? 'other_extension' : 'forbidden_page';
}

/** A command to a tab that has been left is never answered: the host is told why by the end of its session. */
export async function forward(session: string, method: string, params: Params): Promise<unknown> {
  const debuggee = debuggees.get(session);
  if (!debuggee) throw new Error('Session with given id not found.');
  const tab = entered.get(debuggee.tabId);
  if (tab && method.startsWith('Input.')) tab.lastInput = Date.now();
  if (method.startsWith('Fetch.')) noteAnswered(params);
  return chrome.debugger.sendCommand(debuggee, method, params).catch((error) => {
    const message = messageOf(error);
    if (OTHER_EXTENSION.test(message)) return leave(debuggee.tabId, 'other_extension').then(() => NEVER);
    if (DETACHED.test(message)) return NEVER;
    if (method === 'DOM.setFileInputFiles' && message === 'Not allowed')
      throw new Refusal(
        'may not read files. Ask the user to turn on "Allow access to file URLs" in its details at chrome://extensions.',
      );
    throw /^Not allowed|wasn't found$/.test(message) ? new Refusal(`may not use ${method} in this browser.`) : error;
  });
}

export function relayEvent(
  { tabId, sessionId }: chrome.debugger.DebuggerSession,
  method: string,
  given?: object,
): void {
  const params = (given ?? {}) as Params;
  const session = tabId === undefined ? undefined : sessionOf(tabId);
  if (tabId === undefined || !session) return;
  const child = String(params.sessionId);
  if (method === 'Target.attachedToTarget') debuggees.set(child, { tabId, sessionId: child });
  if (method === 'Target.detachedFromTarget') debuggees.delete(child);
  if (method === 'Fetch.requestPaused') notePaused({ tabId, sessionId }, params);
  if (method === 'Page.downloadWillBegin') noteDownload(params);
  else emit(method, params, sessionId ?? session);
}
