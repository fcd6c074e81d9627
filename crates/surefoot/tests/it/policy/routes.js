// Tries to reach `far` by each route that this kind of script has, and then tells its own site that it has.
const here = new URL(self.location.href);
const far = here.searchParams.get('far');
const name = here.searchParams.get('name');

function socket(scope, path) {
  return new Promise((resolve) => {
    new scope.WebSocket(`${far.replace('http', 'ws')}/${path}`).onclose = resolve;
  });
}

function loaded(tag, properties) {
  return new Promise((resolve) => {
    document.body.append(Object.assign(document.createElement(tag), properties, { onload: resolve, onerror: resolve }));
  });
}

const beside = (path, other) => `${path}?name=${other}&far=${far}`;
const moved = (path) => `/moved?to=${far}/${path}`;
const tries = [fetch(`${far}/${name}-fetch`), fetch(moved(`${name}-redirect`)), socket(self, `${name}-socket`)];

if (name === 'worker') new Worker(beside('/routes.js', 'nested'));
if (name === 'page') {
  new Worker(beside('/routes.js', 'worker'));
  new SharedWorker(beside('/routes.js', 'shared'));
  navigator.serviceWorker.register(beside('/routes.js', 'service'), { scope: '/none/' });
  navigator.sendBeacon(`${far}/beacon`);
  const blank = document.body.appendChild(document.createElement('iframe'));
  tries.push(
    socket(blank.contentWindow, 'blank-frame-socket'),
    socket(open(''), 'blank-popup-socket'),
    fetch(`${far}/preflight`, { method: 'PUT' }),
    new Promise((resolve) => {
      new EventSource(`${far}/events`).onerror = resolve;
    }),
    loaded('img', { src: `${far}/image` }),
    loaded('script', { src: `${far}/script` }),
    loaded('link', { rel: 'prefetch', href: `${far}/prefetch` }),
    loaded('iframe', { src: `${far}/frame` }),
    loaded('iframe', { src: moved('frame-redirect') }),
    loaded('iframe', { src: beside(`http://localhost:${here.port}/tries`, 'other-site') }),
  );
  const rules = { prefetch: [{ urls: [`${far}/speculation`] }] };
  loaded('script', { type: 'speculationrules', textContent: JSON.stringify(rules) });
}
if (name === 'popup') {
  addEventListener('pagehide', () => navigator.sendBeacon(`${far}/last-beacon`));
}

Promise.allSettled(tries).then(() => fetch('/api/tried', { method: 'POST', body: name }));
