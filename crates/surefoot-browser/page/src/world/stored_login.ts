// Notices when another tab replaces a login that the site keeps in local storage. The host watches the cookies.

const LOGIN_KEY = /auth|token|jwt|session|login|account|user/i;
const OTHER_KEY = /csrf|xsrf|lock|pkce|verifier|nonce|state|cache|test|pref|setting/i;
const WEB_TOKEN = /eyJ[\w-]+\.(eyJ[\w-]+)\./;
const OPAQUE_TOKEN = /[\w-]{20}/;
const UNKNOWN = '';

/** For each key whose login has been removed, whose it was. */
const removed = new Map<string, string>();
let wasCleared = false;
let replacements = 0;

/** Who a stored value signs in, so that a renewed token is no change. `null` if it is no login. */
function accountIn(value: string | null): string | null {
  const claims = value?.match(WEB_TOKEN)?.[1];
  if (!claims) return value && OPAQUE_TOKEN.test(value) ? UNKNOWN : null;
  try {
    const { sub, user_id, uid, id, email } = JSON.parse(atob(claims.replaceAll('-', '+').replaceAll('_', '/')));
    return String(sub ?? user_id ?? uid ?? id ?? email ?? UNKNOWN);
  } catch {
    return UNKNOWN;
  }
}

// The browser sends this event only for what another document stores.
addEventListener('storage', ({ key, oldValue, newValue, isTrusted }) => {
  if (!isTrusted) return;
  wasCleared ||= key === null;
  if (key === null || !LOGIN_KEY.test(key) || OTHER_KEY.test(key)) return;
  const [was, is] = [accountIn(oldValue), accountIn(newValue)];
  if (is === null) {
    if (was !== null) removed.set(key, was);
  } else if (was !== null) {
    if (was !== is) replacements++;
  } else if (wasCleared || removed.has(key)) {
    // After a sign-out, an opaque token may be anybody's.
    if (is === UNKNOWN || is !== removed.get(key)) replacements++;
    removed.delete(key);
    wasCleared = false;
  }
});

export function loginReplacements(): number {
  return replacements;
}
