#!/usr/bin/env node
// Measures how much of a profile's storage a kill loses. A page stores the time ten times a second, and is read again
// after the kill. It fails if killing the host alone loses more than a second. Needs `npm ci`. SUREFOOT_BIN names the
// binary (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { begin, descendantsOf, end, Home, isAlive, kill, serve } from '../lib/rig.mjs';

// Chromium saves cookies 30 s after a change, so the default falls just before its second save.
const { seconds } = begin({ seconds: 58 });

const KINDS = ['session cookie', 'cookie', 'local storage', 'IndexedDB'];
const MOST_LOST_WITH_HOST = 1;

const site = await serve(() => ({
  html: `<body><script type="module">
    const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result); });
    const opening = indexedDB.open('d');
    opening.onupgradeneeded = () => opening.result.createObjectStore('s');
    const database = await done(opening);
    const store = () => database.transaction('s', 'readwrite').objectStore('s');
    const cookies = new URLSearchParams(document.cookie.replaceAll('; ', '&'));
    const times = [cookies.get('session'), cookies.get('lasting'), localStorage.time, await done(store().get('time'))];
    document.body.append('holds ' + times.map((time) => time ?? 0).join(','));
    setInterval(() => {
      document.cookie = 'session=' + Date.now();
      document.cookie = 'lasting=' + Date.now() + '; max-age=9999';
      localStorage.time = Date.now();
      store().put(Date.now(), 'time');
    }, 100);
  </script>`,
}));

async function stored(home) {
  const agent = await home.connect();
  await agent.call('browser_navigate', { url: site });
  await agent.call('browser_wait_for', { text: 'holds' });
  const { text } = await agent.call('browser_snapshot', {});
  return /holds ([\d,]+)/.exec(text)[1].split(',').map(Number);
}

/** For each kind, the seconds between what was kept and the kill. */
async function lost(victimsOf) {
  const home = new Home();
  await stored(home);
  await sleep(seconds * 1000);
  const victims = victimsOf(await home.processes());
  const killed = Date.now();
  victims.forEach(kill);
  while (victims.some(isAlive)) await sleep(20);
  return (await stored(home)).map((time) => (time ? Math.max(0, killed - time) / 1000 : Infinity));
}

const kills = {
  'the host': ({ host }) => [host],
  "the browser's main process": ({ browser }) => [browser],
  'every process at once': ({ host, browser }) => [...descendantsOf(browser), browser, host],
};
const losses = await Promise.all(Object.values(kills).map(lost));
const shown = (loss) => (loss === Infinity ? 'all' : `${loss.toFixed(1)} s`);
console.log(`| Killed | ${KINDS.join(' | ')} |\n|${'---|'.repeat(KINDS.length + 1)}`);
Object.keys(kills).forEach((name, index) => {
  console.log(`| ${name} | ${losses[index].map(shown).join(' | ')} |`);
});
await end(Math.max(...losses[0]) > MOST_LOST_WITH_HOST ? 1 : 0);
