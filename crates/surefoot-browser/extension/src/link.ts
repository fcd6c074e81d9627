// The connection to the host.
//
// A host that listens puts its port and two new tokens into this extension's folder, which only its user can read. Each
// side shows one token, so neither a page nor another user's process can stand in for the other.
import { type Command, messageOf, sendThrough } from './protocol';
import { pairing, save } from './stored';

/** A host that was killed has left its address behind. */
const RETRY_MS = 5000;

interface Address {
  port?: number;
  version: string;
  extensionToken: string;
  hostToken: string;
}

interface Welcome {
  hostToken: string;
  verdict: 'paired' | 'taken' | 'unknown';
}

export interface Handler {
  /** One that never ends is never answered. */
  perform(command: Command): Promise<unknown>;
  closed(): void;
}

export const link = { isNameTaken: false };
let isOpen = false;
let failed = { token: '', at: 0 };

export async function connect(handler: Handler): Promise<void> {
  if (isOpen || !pairing.name) return;
  const read = fetch('host.json', { cache: 'no-store' }).then((file) => file.json());
  const address: Address | undefined = await read.catch(() => undefined);
  if (isOpen || !address?.port || (address.hostToken === failed.token && Date.now() - failed.at < RETRY_MS)) return;
  // A newer host has replaced this extension's files.
  if (address.version !== chrome.runtime.getManifest().version) return chrome.runtime.reload();
  open(address, handler);
}

function open({ port, extensionToken, hostToken }: Address, handler: Handler): void {
  isOpen = true;
  let isWelcome = false;
  const socket = new WebSocket(`ws://127.0.0.1:${port}/${extensionToken}`);
  socket.onopen = () =>
    socket.send(JSON.stringify({ id: pairing.id, name: pairing.name, isPairing: !pairing.isPaired }));
  socket.onmessage = ({ data }) => {
    if (isWelcome) return answer(socket, JSON.parse(data), handler);
    const welcome: Welcome = JSON.parse(data);
    if (welcome.hostToken !== hostToken) return socket.close();
    isWelcome = welcome.verdict === 'paired';
    link.isNameTaken = welcome.verdict === 'taken';
    pairing.isPaired = isWelcome;
    if (isWelcome) sendThrough(socket);
    else pairing.name = undefined;
    return save();
  };
  socket.onclose = () => {
    isOpen = false;
    sendThrough(undefined);
    if (isWelcome) handler.closed();
    else if (pairing.name) failed = { token: hostToken, at: Date.now() };
  };
}

async function answer(socket: WebSocket, command: Command, handler: Handler): Promise<void> {
  const outcome = await handler.perform(command).then(
    (result) => ({ result: result ?? {} }),
    (error) => ({ error: { message: messageOf(error) } }),
  );
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ id: command.id, ...outcome }));
}
