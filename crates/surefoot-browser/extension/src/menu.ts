// The toolbar button's menu. It is also the page that opens after installing.
import type { Request, View } from './messages';

const REFRESH_MS = 500;

const part = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

function statusOf({ name, isPaired, isNameTaken, isConnected, isPaused, tabs }: View): string {
  if (isNameTaken) return 'Another browser profile has that name. Choose a different one.';
  if (!name) return 'Pair this browser profile once. Your agent then works in tabs of its own, signed in as you.';
  if (!isPaired) return 'Waiting for surefoot. Run "surefoot extension" in a terminal.';
  if (isPaused) return `Paired as "${name}", and disconnected. No agent can use this browser.`;
  const seen = tabs === 1 ? '1 tab' : `${tabs} tabs`;
  return `Paired as "${name}". ${isConnected ? `An agent is connected, and can see ${seen}.` : 'No agent is connected.'}`;
}

function offer(id: string, isOffered: boolean, label: string, request: Request): void {
  const button = part(id);
  button.hidden = !isOffered;
  if (button.textContent !== label) button.textContent = label;
  // The second click of a double click would undo the first.
  button.onclick = (event) => event.detail > 1 || ask(request);
}

async function ask(request: Request): Promise<void> {
  const view: View = await chrome.runtime.sendMessage(request);
  const status = statusOf(view);
  if (part('status').textContent !== status) part('status').textContent = status;
  part('pairing').hidden = !!view.name;
  if (!view.name && document.activeElement === document.body) part('name').focus();
  const isShared = view.tab === 'shared';
  const canShare = view.isPaired && !view.isPaused && view.tab !== 'unfit';
  offer('share', canShare, isShared ? 'Stop sharing this tab' : 'Share this tab', { do: 'share', isOn: !isShared });
  offer('pause', view.isPaired, view.isPaused ? 'Allow agents again' : 'Disconnect', {
    do: 'pause',
    isOn: !view.isPaused,
  });
}

part('pairing').onsubmit = (event) => {
  event.preventDefault();
  ask({ do: 'pair', name: part<HTMLInputElement>('name').value });
};
ask({ do: 'look' });
setInterval(() => ask({ do: 'look' }), REFRESH_MS);
