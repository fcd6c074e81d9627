// The writes that are paused in the browser, such as those that wait for approval. The browser sends them when the
// debugger leaves, so they are failed first.
import type { Params } from './protocol';
import { access, saveAccess } from './stored';

export function notePaused(debuggee: chrome.debugger.DebuggerSession, { requestId, request }: Params): void {
  if (/^(GET|HEAD|OPTIONS)$/.test((request as { method: string }).method)) return;
  access.paused[String(requestId)] = debuggee;
  saveAccess();
}

export function noteAnswered({ requestId }: Params): void {
  delete access.paused[String(requestId)];
}

/** It is too late for those of a tab whose debugger was dropped. They are only forgotten. */
export async function failPaused(tab: number): Promise<void> {
  const fail = ([requestId, debuggee]: [string, chrome.debugger.DebuggerSession]): Promise<unknown> => {
    noteAnswered({ requestId });
    return chrome.debugger.sendCommand(debuggee, 'Fetch.failRequest', { requestId, errorReason: 'Aborted' });
  };
  const own = Object.entries(access.paused).filter(([, debuggee]) => debuggee.tabId === tab);
  await Promise.allSettled(own.map(fail));
}
