// Origin policy for what the DevTools protocol cannot intercept: WebSockets, WebTransport and background fetches.
// It runs before the page's or worker's own script, and afterwards uses no built-in that they could replace.

/** What `Policy::rules` in surefoot-core gives. */
interface Rules {
  allowed: Rule[][];
  blocked: Rule[];
}

interface Rule {
  isSecure: boolean | null;
  host: string;
  isSuffix: boolean;
  port: 'usual' | 'any' | number;
}

type Constructor = new (...args: unknown[]) => object;

/** The host passes these in. */
declare const rules: Rules;
/** A host and port to which no browser connects, so that a refusal looks like any other failure. */
declare const nowhere: string;

const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { endsWith, slice } = String.prototype;
const Address = URL;

function reader(name: string): (url: URL) => string {
  const read = getOwnPropertyDescriptor(URL.prototype, name)?.get as () => string;
  return (url) => apply(read, url, []);
}

const hrefOf = reader('href');
const protocolOf = reader('protocol');
const hostnameOf = reader('hostname');
const portOf = reader('port');

function isAllowed(url: URL): boolean {
  const isSecure = protocolOf(url) === 'wss:' || protocolOf(url) === 'https:';
  const usual = isSecure ? 443 : 80;
  const port = portOf(url) === '' ? usual : +portOf(url);
  let host = hostnameOf(url);
  while (host !== '' && host[host.length - 1] === '.') host = apply(slice, host, [0, -1]);

  const has = (list: Rule[]): boolean => {
    for (let index = 0; index < list.length; index++) {
      const rule = list[index] as Rule;
      const hasHost = rule.isSuffix ? apply(endsWith, host, [rule.host]) : rule.host === host;
      const hasPort = rule.port === 'any' || port === (rule.port === 'usual' ? usual : rule.port);
      if (hasHost && hasPort && (rule.isSecure ?? isSecure) === isSecure) return true;
    }
    return false;
  };
  for (let index = 0; index < rules.allowed.length; index++) {
    if (!has(rules.allowed[index] as Rule[])) return false;
  }
  return !has(rules.blocked);
}

function filter(name: string, scheme: string): void {
  const native: Constructor | undefined = Reflect.get(globalThis, name);
  if (!native) return;
  // Without a prototype, or a trap added to Object.prototype would be handed the browser's own constructor.
  const handler: ProxyHandler<Constructor> = Object.create(null);
  handler.construct = (_, args, target) => {
    if (args.length === 0) return construct(native, args, target);
    const given = `${args[0]}`;
    const base = typeof document === 'object' ? document.baseURI : location.href;
    let url: URL;
    try {
      url = new Address(given, base);
    } catch {
      throw new DOMException(`Failed to construct '${name}': The URL '${given}' is invalid.`, 'SyntaxError');
    }
    // The browser gets the address that was checked. The host learns of a refusal from the other one.
    args[0] = isAllowed(url)
      ? hrefOf(url)
      : `${scheme}://${nowhere}/${protocolOf(url)}//${hostnameOf(url)}:${portOf(url)}`;
    return construct(native, args, target);
  };
  const filtered = new Proxy(native, handler);
  defineProperty(globalThis, name, { value: filtered });
  defineProperty(native.prototype, 'constructor', { value: filtered });
}

filter('WebSocket', 'wss');
filter('WebSocketStream', 'wss');
filter('WebTransport', 'https');

// The browser makes these requests by itself, and follows their redirects.
const background: Constructor | undefined = Reflect.get(globalThis, 'BackgroundFetchManager');
if (background) {
  const value = (): Promise<never> => Promise.reject(new TypeError('Background fetch is off under an origin policy.'));
  defineProperty(background.prototype, 'fetch', { value });
}

export {};
