// Which tabs the agent can see: those that it opened, and those that the person shared. No other reaches the host.
import { type Disconnect, emit, Refusal } from './protocol';
import { lastInputIn, leave, sessionOf } from './sessions';
import { access, save } from './stored';

/** A shared tab's popup is the agent's only if it comes so soon after the agent's input. */
const POPUP_MS = 10_000;
const GROUP = 'surefoot';
const BLANK_WAIT_MS = 3000;
const RECHECK_MS = 10;

export interface Target {
  targetId: string;
  type: string;
  url: string;
  title: string;
  openerId?: string;
}

/** The tabs that the host has been told of. */
const announced = new Map<number, Target>();
/** The tab that was in front of each window before the present one. */
const earlierActive = new Map<number, number[]>();

export const visibleTabs = (): number[] => Object.keys(access.tabs).map(Number);

export function find(targetId: unknown): [tab: number, target: Target] {
  const found = [...announced].find(([, target]) => target.targetId === targetId);
  if (!found) throw new Refusal('no longer has that tab: it has closed, or the user has stopped sharing it.');
  return found;
}

async function announce(tab: number, openerId?: string): Promise<Target | undefined> {
  const found = (await chrome.debugger.getTargets()).find((each) => each.tabId === tab && each.type === 'page');
  if (!found || !access.tabs[tab] || announced.has(tab)) return announced.get(tab);
  const targetInfo = { targetId: found.id, type: 'page', url: found.url, title: found.title, openerId };
  announced.set(tab, targetInfo);
  emit('Target.targetCreated', { targetInfo });
  return targetInfo;
}

export async function announceAll(): Promise<void> {
  announced.clear();
  for (const tab of visibleTabs()) await announce(tab);
}

export function noteChanged(tab: number, { url = '', title = '' }: chrome.tabs.Tab): void {
  if (access.tabs[tab]) markShared(tab);
  const target = announced.get(tab);
  if (target) emit('Target.targetInfoChanged', { targetInfo: Object.assign(target, { url, title }) });
}

/** A navigation clears a tab's own badge. */
function markShared(tabId: number): void {
  if (access.tabs[tabId] === 'shared') chrome.action.setBadgeText({ tabId, text: '✓' }).catch(() => {});
}

export async function share(tab: number): Promise<void> {
  access.tabs[tab] = 'shared';
  markShared(tab);
  await Promise.all([save(), announce(tab)]);
}

/** Without a reason, the tab has closed. */
export async function withdraw(tabId: number, reason?: Disconnect): Promise<void> {
  if (!access.tabs[tabId]) return;
  const target = announced.get(tabId);
  delete access.tabs[tabId];
  announced.delete(tabId);
  const left = leave(tabId, reason);
  if (target) emit('Target.targetDestroyed', { targetId: target.targetId });
  await Promise.allSettled([left, save(), chrome.action.setBadgeText({ tabId, text: null as unknown as string })]);
}

async function addToGroup(tab: number): Promise<void> {
  const { windowId } = await chrome.tabs.get(tab);
  const [known] = await chrome.tabGroups.query({ title: GROUP });
  const place = known ? { groupId: known.id } : { createProperties: { windowId } };
  const group = await chrome.tabs.group({ tabIds: tab, ...place });
  await chrome.tabGroups.update(group, { title: GROUP, color: 'green' });
}

/** A group that closes with its last tab would stay in the bookmarks bar. */
export async function closeTab(tab: number): Promise<void> {
  if (access.tabs[tab] === 'own') await chrome.tabs.ungroup(tab).catch(() => {});
  await chrome.tabs.remove(tab);
}

async function adopt(tab: number, openerId?: string): Promise<Target | undefined> {
  access.tabs[tab] = 'own';
  const target = await announce(tab, openerId);
  // A popup window has no groups, and neither have some browsers.
  const { type } = await chrome.windows.get((await chrome.tabs.get(tab)).windowId);
  if (type === 'normal') await addToGroup(tab).catch(() => {});
  await save();
  return target;
}

async function createBlank(): Promise<number | undefined> {
  const url = 'about:blank';
  const [window] = await chrome.windows.getAll({ windowTypes: ['normal'] });
  if (window) return (await chrome.tabs.create({ url, active: false })).id;
  return (await chrome.windows.create({ url, focused: false }))?.tabs?.[0]?.id;
}

export async function openTab(): Promise<Target> {
  const tab = await createBlank();
  if (tab === undefined)
    throw new Refusal('could not open a tab. Ask the user to check that a window of the browser is open.');
  // The blank page, if it came late, would take the place of the agent's first.
  const deadline = Date.now() + BLANK_WAIT_MS;
  while ((await chrome.tabs.get(tab)).status !== 'complete' && Date.now() < deadline)
    await new Promise((resolve) => setTimeout(resolve, RECHECK_MS));
  const target = await adopt(tab);
  if (!target) throw new Refusal('opened a tab, which closed at once. Try again.');
  return target;
}

export function noteActivated({ windowId, tabId }: { windowId: number; tabId: number }): void {
  earlierActive.set(windowId, [tabId, ...(earlierActive.get(windowId) ?? [])].slice(0, 2));
}

export async function notePopup(source: number, tab: number): Promise<void> {
  const isByAgent = Date.now() - lastInputIn(source) < POPUP_MS;
  if (!sessionOf(source) || !(isByAgent || access.tabs[source] === 'own')) return;
  await Promise.all([adopt(tab, announced.get(source)?.targetId), isByAgent && putBehind(tab)]);
}

/** The browser brings a popup forward, where it would take what the person types. */
async function putBehind(tab: number): Promise<void> {
  const { windowId, active } = await chrome.tabs.get(tab);
  const earlier = earlierActive.get(windowId)?.find((each) => each !== tab);
  if (earlier === undefined) await chrome.windows.update(windowId, { focused: false });
  else if (active) await chrome.tabs.update(earlier, { active: true });
}

export async function tabInFront(): Promise<chrome.tabs.Tab | undefined> {
  return (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];
}

export async function targetInFront(): Promise<Target | undefined> {
  return announced.get((await tabInFront())?.id ?? chrome.tabs.TAB_ID_NONE);
}
