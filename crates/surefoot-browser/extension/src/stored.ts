// What outlasts the worker, which the browser may stop at any time.

/** Kept for good. */
export interface Pairing {
  /** Tells this browser profile from another that chose the same name. */
  id: string;
  name?: string;
  /** The host has accepted the name. */
  isPaired?: boolean;
  /** The person has disconnected. */
  isPaused?: boolean;
}

/** Kept until the browser closes. */
interface Access {
  /** The tabs that the agent can see, by id. Its own are those that it opened. */
  tabs: Record<number, 'own' | 'shared'>;

  /** The session of each paused write, by the request's id. */
  paused: Record<string, chrome.debugger.DebuggerSession>;
}

export const pairing: Pairing = { id: crypto.randomUUID() };
export const access: Access = { tabs: {}, paused: {} };

export async function load(): Promise<void> {
  Object.assign(pairing, (await chrome.storage.local.get('pairing')).pairing);
  Object.assign(access, (await chrome.storage.session.get('access')).access);
}

export const saveAccess = (): Promise<void> => chrome.storage.session.set({ access });

export async function save(): Promise<void> {
  await Promise.all([chrome.storage.local.set({ pairing }), saveAccess()]);
}
