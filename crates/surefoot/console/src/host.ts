// The way to the host. The token is kept only while a tab is open, and goes only to a server that shows it knows it.
import type { Answers, RequestFields, RequestName, ScreencastFrame } from './api';
import { route } from './route';

const KEPT = 'token';
const ANSWER_WAIT_MS = 60_000;
/** For what reads or writes a file of up to 256 MiB. */
const FILE_WAIT_MS = 660_000;
const OTHER_TAB_WAIT_MS = 1500;
/** The requests that change nothing. Any other is an order. */
const READS = /^(overview|picture|programs|places|receipts|runs?|tools|projects|batch(es)?|draft|spot|videos)$/;

/** The host does not answer. */
export class Unreachable extends Error {}
/** This page has no token that the host takes. */
export class Locked extends Error {}

let token: Promise<string> | undefined;
const otherTabs = new BroadcastChannel('token');

async function post(path: string, body: BodyInit, headers = {}, signal = AbortSignal.timeout(ANSWER_WAIT_MS)) {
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
  history.replaceState(null, '', given.has('tab') ? `/${route('live', given.get('tab') ?? '')}` : '/');
  const redeemed = given.has('ticket') ? await post('/ticket', given.get('ticket') ?? '').catch(() => null) : null;
  const found = redeemed?.ok ? await redeemed.text() : given.get('token');
  if (found) sessionStorage.setItem(KEPT, found);
  token = undefined;
}

/** A new tab gets the token from an open one. That one first makes sure that the host still is what serves this address. */
export async function shareToken(): Promise<void> {
  const given = new Promise((resolve) => {
    otherTabs.onmessage = async ({ data }: MessageEvent<string>) => {
      if (!data) return provenToken().then((own) => otherTabs.postMessage(own), resolve);
      if (!sessionStorage.getItem(KEPT)) sessionStorage.setItem(KEPT, data);
      resolve(data);
    };
    setTimeout(resolve, OTHER_TAB_WAIT_MS);
  });
  if (sessionStorage.getItem(KEPT)) return;
  otherTabs.postMessage('');
  await given;
}

async function provenToken(): Promise<string> {
  const [kept, nonce] = [sessionStorage.getItem(KEPT), crypto.randomUUID()];
  if (!kept) throw new Locked();
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(nonce + kept)));
  const wanted = [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  if ((await (await post('/proof', nonce)).text()) !== wanted) throw new Locked();
  return kept;
}

async function send(path: string, body: object, signal?: AbortSignal, more = {}): Promise<Response> {
  token ??= provenToken();
  const bearer = await token.catch((error) => {
    token = undefined;
    throw error;
  });
  const headers = { authorization: `Bearer ${bearer}`, 'content-type': 'application/json', ...more };
  const response = await post(path, body instanceof Blob ? body : JSON.stringify(body), headers, signal);
  if (response.ok) return response;
  if (response.status === 401) throw new Locked();
  if (response.status !== 409) throw new Error(await response.text());
  const { message, details } = await response.json();
  throw new Error([message, ...details].join('\n'));
}

export async function ask<Name extends RequestName>(name: Name, fields: RequestFields<Name>): Promise<Answers[Name]> {
  const body = { ask: name, ...fields };
  return READS.test(name) ? (await send('/api', body)).json() : order('/api', body, ANSWER_WAIT_MS);
}

/** It carries an id, so the host does it once even if the browser or a tunnel sends it again. */
export async function order<Answer>(path: string, body: object, waitMs = FILE_WAIT_MS): Promise<Answer> {
  return (await send(path, body, AbortSignal.timeout(waitMs), { 'idempotency-key': crypto.randomUUID() })).json();
}

/** Gives the id under which the host keeps the file. */
export async function upload(file: File): Promise<string> {
  return (await send(`/upload/${encodeURIComponent(file.name)}`, file, AbortSignal.timeout(FILE_WAIT_MS))).json();
}

export async function resultsOf(batch: string): Promise<Blob> {
  return (await send(`/rows/${batch}/results`, {}, AbortSignal.timeout(FILE_WAIT_MS))).blob();
}

export function download(file: Blob, name: string): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), ANSWER_WAIT_MS);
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
