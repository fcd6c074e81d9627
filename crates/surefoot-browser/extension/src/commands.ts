// The commands that are for a browser as a whole. An extension's debugger has none, so they are made of tabs' ones.
import { type Command, emit, type Params, Refusal } from './protocol';
import { enter, enteredTabs, forward, leave, sessionOf, tabOf } from './sessions';
import { pairing } from './stored';
import { announceAll, closeTab, find, openTab, targetInFront } from './tabs';

export const host = { isAtWork: false };

async function attach({ targetId }: Params): Promise<object> {
  const [tab, targetInfo] = find(targetId);
  if (!sessionOf(tab)) emit('Target.attachedToTarget', { sessionId: await enter(tab), targetInfo });
  return { sessionId: sessionOf(tab) };
}

function throughAnyTab(method: string, params: Params): Promise<unknown> {
  const [session] = enteredTabs().map(sessionOf);
  if (!session) throw new Refusal('reaches cookies only through a tab. Open a page first.');
  return forward(session, method, params);
}

const ONE_AT_A_TIME: Record<string, (params: Params) => Promise<unknown>> = {
  async 'Target.setDiscoverTargets'() {
    host.isAtWork = true;
    await announceAll();
  },
  async 'Target.createTarget'({ url }) {
    if (url !== 'about:blank')
      throw new Refusal('cannot open a hidden tab, which a storage state, a locale and a time zone need.');
    return { targetId: (await openTab()).targetId };
  },
  'Target.attachToTarget': attach,
  async 'Target.detachFromTarget'({ sessionId }) {
    const tab = tabOf(String(sessionId));
    if (tab !== undefined) await leave(tab);
  },
};

const AT_ONCE: Record<string, (params: Params) => Promise<unknown>> = {
  'Browser.getVersion': async () => ({ product: /\w*Chrome\/[\d.]+/.exec(navigator.userAgent)?.[0] ?? '' }),
  'Target.closeTarget': async ({ targetId }) => closeTab(find(targetId)[0]),
  'Target.getTargetInfo': async ({ targetId }) => ({ targetInfo: find(targetId)[1] }),
  // The host asks only to learn which tab is in front.
  async 'Target.getTargets'() {
    const target = await targetInFront();
    return { targetInfos: target ? [{ ...target, type: 'tab', embedderData: { tabActive: true } }] : [] };
  },
  'Target.createBrowserContext': () => Promise.reject(new Refusal('cannot make an isolated context. Use a profile.')),
  'Storage.getCookies': (params) => throughAnyTab('Storage.getCookies', params),
  'Storage.setCookies': (params) => throughAnyTab('Storage.setCookies', params),
};

let queue: Promise<unknown> = Promise.resolve();

/** For changes to which tabs are open and entered, which would otherwise overtake each other. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

export async function perform({ method, params = {}, sessionId }: Command): Promise<unknown> {
  if (sessionId) return forward(sessionId, method, params);
  if (pairing.isPaused && method !== 'Target.setDiscoverTargets')
    throw new Refusal(
      'was disconnected by the user. If they want you to go on, they choose "Allow agents again" in its menu.',
    );
  const queued = ONE_AT_A_TIME[method];
  if (queued) return inTurn(() => queued(params));
  return (
    AT_ONCE[method]?.(params) ??
    Promise.reject(new Refusal(`cannot do ${method}, which would affect the whole browser. Use a profile.`))
  );
}
