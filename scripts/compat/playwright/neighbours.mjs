// What some flags point at: a proxy, a site with an untrusted certificate, and a browser that is already running.
// Each is a sequence's `prepare`, listens on loopback, and ends with the server.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CHROMIUM } from '../../lib/chromium.mjs';

async function listen(server, listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  server.onStop(() => listener.close().closeAllConnections());
  return `127.0.0.1:${listener.address().port}`;
}

/** It wants `gate:word`, answers every request itself, and passes nothing on. */
export async function proxy(server) {
  const proxied = [];
  const listener = http.createServer(({ url, headers }, response) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('gate:word')}`) {
      return response.writeHead(407, { 'proxy-authenticate': 'Basic' }).end();
    }
    if (url.endsWith('/page')) proxied.push(url);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>From the proxy</h1>');
  });
  return { proxy: await listen(server, listener), proxied };
}

export async function untrustedSite(server) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(server.folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
  execFileSync('openssl', [...request, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const served = [];
  const listener = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) => {
    if (url === '/') served.push(url);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Secure</h1>');
  });
  return { untrusted: `https://${await listen(server, listener)}`, served };
}

/** `{endpoint}` is its own address, and `{guarded}` a WebSocket to it that wants the header `X-Key: k1`. */
export async function runningBrowser(server) {
  const switches = '--headless --no-sandbox --remote-debugging-port=0 --disable-background-networking'.split(' ');
  const profile = `--user-data-dir=${join(server.folder, 'own')}`;
  const args = [...switches, '--disable-component-update', profile, 'about:blank'];
  const browser = spawn(CHROMIUM, args, { stdio: ['ignore', 'ignore', 'pipe'], detached: true });
  const ended = once(browser, 'exit');
  server.onStop(() => process.kill(-browser.pid, 'SIGKILL') && ended);
  for await (const line of createInterface(browser.stderr)) {
    const [, port, path] = /DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)(\S+)/.exec(line) ?? [];
    if (!port) continue;
    browser.stderr.resume();
    const guard = http.createServer().on('upgrade', (request, near) => {
      if (request.headers['x-key'] !== 'k1') return near.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      const far = connect(Number(port), '127.0.0.1');
      const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      far.write(`GET ${path} HTTP/1.1\r\n${headers.join('')}\r\n`);
      for (const socket of [near, far]) socket.on('error', () => {});
      near.pipe(far).pipe(near);
    });
    return { endpoint: `http://127.0.0.1:${port}`, guarded: `ws://${await listen(server, guard)}${path}` };
  }
  throw new Error('the browser did not start');
}
