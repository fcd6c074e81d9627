// The extension's service worker. It offers the host a browser that has only the tabs which the agent may see.
import { host, inTurn, perform } from './commands';
import { forgetDownloads, reportEnded } from './downloads';

import { connect, link } from './link';
import type { Request, View } from './messages';
import { enteredTabs, leave, noteDropped, relayEvent } from './sessions';
import { access, load, pairing, save } from './stored';
import { noteActivated, noteChanged, notePopup, share, tabInFront, visibleTabs, withdraw } from './tabs';

const LOOK_FOR_HOST_MS = 500;

const ready = inTurn(async () => {
  await load();
  await Promise.all(visibleTabs().map((tab) => leave(tab)));
  for (const { windowId, id } of await chrome.tabs.query({ active: true })) noteActivated({ windowId, tabId: id ?? 0 });
});

function closed(): void {
  host.isAtWork = false;
  forgetDownloads();
  inTurn(() => Promise.all(enteredTabs().map((tab) => leave(tab))));
}

async function tick(): Promise<void> {
  await ready;
  // Calling the browser is also what keeps this worker running.
  await chrome.action.setBadgeText({ text: host.isAtWork && !pairing.isPaused ? 'ON' : '' });
  await connect({ perform, closed });
}

async function pause(isOn: boolean, isCancelled = false): Promise<void> {
  pairing.isPaused = isOn;
  if (isOn) await Promise.all(visibleTabs().map((tab) => withdraw(tab, isCancelled ? 'cancelled' : 'unshared')));
  await save();
}

async function obey(request: Request): Promise<View> {
  const { id = chrome.tabs.TAB_ID_NONE, url = '' } = (await tabInFront()) ?? {};
  const isFit = /^(https?|about):/.test(url);
  if (request.do === 'pair' && !pairing.isPaired) {
    pairing.name = request.name;
    link.isNameTaken = false;
    await save();
  }
  if (request.do === 'pause') await pause(request.isOn);
  if (request.do === 'share' && !request.isOn) await withdraw(id, 'unshared');
  if (request.do === 'share' && request.isOn && isFit && !pairing.isPaused) await share(id);
  return {
    name: pairing.name,
    isPaired: !!pairing.isPaired,
    isNameTaken: link.isNameTaken,
    isConnected: host.isAtWork,
    isPaused: !!pairing.isPaused,
    tabs: visibleTabs().length,
    tab: access.tabs[id] ? 'shared' : isFit ? 'private' : 'unfit',
  };
}

chrome.runtime.onMessage.addListener((request: Request, _, reply) => {
  ready.then(() => obey(request)).then(reply);
  return true;
});
chrome.runtime.onInstalled.addListener(async () => {
  await ready;
  if (!pairing.name) await chrome.tabs.create({ url: 'menu.html' });
});

chrome.debugger.onEvent.addListener(relayEvent);
chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
  await ready;
  const isCancelled = reason === 'canceled_by_user';
  if (tabId !== undefined) await noteDropped(tabId, isCancelled);
  if (isCancelled) await pause(true, isCancelled);
});
chrome.tabs.onActivated.addListener(noteActivated);
chrome.tabs.onUpdated.addListener((id, _, tab) => noteChanged(id, tab));
chrome.tabs.onRemoved.addListener((id) => ready.then(() => withdraw(id)));
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
  // A popup that only downloads has closed again by now.
  inTurn(() => notePopup(sourceTabId, tabId)).catch(() => {}),
);
chrome.downloads.onChanged.addListener(reportEnded);

// These start the worker with the browser, and again if it was stopped.
chrome.runtime.onStartup.addListener(tick);
chrome.alarms.onAlarm.addListener(tick);
chrome.alarms.create('start', { periodInMinutes: 0.1 });
setInterval(tick, LOOK_FOR_HOST_MS);
tick();
