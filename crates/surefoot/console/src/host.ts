// The way to the host. The token is kept for this tab alone, and goes only to a server that shows it knows it.
import type { Answers, RequestFields, RequestName, ScreencastFrame } from './api';

const KEPT = 'token';
const ANSWER_WAIT_MS = 60_000;

/** The host does not answer. */
export class Unreachable extends Error {}
/** This page has no token that the host takes. */
export class Locked extends Error {}

let token: Promise<string> | undefined;

async function post(path: string, body: string, headers = {}, signal = AbortSignal.timeout(ANSWER_WAIT_MS)) {
  try {
    return await fetch(path, { method: 'POST', body, headers, signal });
  } catch {
    if (!signal.aborted) token = undefined;
    throw new Unreachable('The host does not answer, so that may not have been done.');
  }
}

/** Takes the token out of the address, where history and screenshots would keep it. */
export async function readAddress(): Promise<void> {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has('token') && !given.has('ticket')) return;
  history.replaceState(null, '', '/');
  const redeemed = given.has('ticket') ? await post('/ticket', given.get('ticket') ?? '').catch(() => null) : null;
  const found = redeemed?.ok ? await redeemed.text() : given.get('token');
  if (found) sessionStorage.setItem(KEPT, found);
  token = undefined;
}

async function provenToken(): Promise<string> {
  const [kept, nonce] = [sessionStorage.getItem(KEPT), crypto.randomUUID()];
  if (!kept) throw new Locked();
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(nonce + kept)));
  const wanted = [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  if ((await (await post('/proof', nonce)).text()) !== wanted) throw new Locked();
  return kept;
}

async function send(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  token ??= provenToken();
  const bearer = await token.catch((error) => {
    token = undefined;
    throw error;
  });
  const headers = { authorization: `Bearer ${bearer}`, 'content-type': 'application/json' };
  const response = await post(path, JSON.stringify(body), headers, signal);
  if (response.ok) return response;
  if (response.status === 401) throw new Locked();
  if (response.status !== 409) throw new Error(await response.text());
  const { message, details } = await response.json();
  throw new Error([message, ...details].join('\n'));
}

export async function ask<Name extends RequestName>(name: Name, fields: RequestFields<Name>): Promise<Answers[Name]> {
  return (await send('/api', { ask: name, ...fields })).json();
}

/** Resolves when the stream ends. */
export async function watch(tab: string, signal: AbortSignal, show: (frame: ScreencastFrame) => void): Promise<void> {
  const reader = (await send(`/screen/${tab}`, {}, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (rest + read.value).split('\n');
    rest = lines.pop() ?? '';
    const newest = lines.findLast(Boolean);
    if (newest) show(JSON.parse(newest));
  }
}
