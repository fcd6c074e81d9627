// Runs in the page's own world, before the page. It adds the older API, notes what the browser does not report, and in
// a browser without WebMCP supplies all of it. The page can tamper with it, so the host checks what matters again.
import { channel } from '../channel';
import { apply, listen } from '../probe/wrap';
import { installLegacyApi } from './legacy';
import { lastRejection, notes, troubles, watchRegistrations, watchResponses } from './notes';
import { installOwnApi, serve } from './own/api';
import { REQUEST, RESULT, type Request } from './protocol';
import type { Context } from './types';

const dispatch = EventTarget.prototype.dispatchEvent;
const { parse, stringify } = JSON;
const NativeCustomEvent = CustomEvent;

function tell(type: string, detail: unknown): void {
  apply(dispatch, channel, [new NativeCustomEvent(type, { detail: stringify(detail ?? null) })]);
}

function install(): void {
  const isNative = 'modelContext' in Document.prototype;
  if (!isNative) installOwnApi();
  const context: Context = Reflect.get(document, 'modelContext');
  watchRegistrations(Object.getPrototypeOf(context));
  if (isNative) watchResponses();
  if (!('modelContext' in navigator)) installLegacyApi(context);

  listen(channel, REQUEST, (event) => {
    const request: Request = parse((event as CustomEvent<string>).detail);
    if (!isNative) tell(RESULT, serve(request, tell));
    else tell(RESULT, request.kind === 'list' ? { tools: [...notes.values()], troubles } : lastRejection());
  });
}

if (isSecureContext) install();
