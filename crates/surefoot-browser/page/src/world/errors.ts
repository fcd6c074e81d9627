// Passes the probe's errors on to the host, and keeps those that come before the host can be told.

import { channel, ERRORS } from '../channel';
import { tellHost } from './host';

const MAX_KEPT = 200;
const MAX_EVENT = 40_000;

const kept: string[] = [];

export function sendKeptErrors(): void {
  while (kept[0] && tellHost({ kind: 'thrown', json: kept[0] })) kept.shift();
}

channel.addEventListener(ERRORS, (event) => {
  const { detail } = event as CustomEvent;
  if (typeof detail === 'string' && detail && detail.length <= MAX_EVENT && kept.length < MAX_KEPT) kept.push(detail);
  sendKeptErrors();
});
