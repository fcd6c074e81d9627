// Runs in the page's own world, before the page. It adds the older API, notes what the browser does not report, and in
// a browser without WebMCP supplies all of it. The page can tamper with it, so the host checks what matters again.

import { channel } from '../channel';
import type { ToolListing } from '../messages.generated';
import { toJson } from '../probe/json';
import { apply, listen } from '../probe/wrap';
import { installLegacyApi } from './legacy';
import { lastFormRejection, notes, rejections, watchRegistrations, watchResponses } from './notes';
import { installPolyfill, serve } from './polyfill/api';
import { PRESENT, REQUEST, RESULT, type Request } from './protocol';
import type { Context } from './types';

const dispatch = EventTarget.prototype.dispatchEvent;
const { parse } = JSON;
const NativeCustomEvent = CustomEvent;

function tell(type: string, detail: unknown): void {
  apply(dispatch, channel, [new NativeCustomEvent(type, { detail: toJson(detail ?? null) })]);
}

function install(): void {
  const isNative = 'modelContext' in Document.prototype;
  if (!isNative) installPolyfill();
  // The browser connects a document's context when it is first read, which a page without tools should not pay for.
  const read = Object.getOwnPropertyDescriptor(Document.prototype, 'modelContext')?.get;
  const context = (): Context => read?.call(document);
  watchRegistrations(isNative ? Reflect.get(window, 'ModelContext')?.prototype : Object.getPrototypeOf(context()));
  if (isNative) watchResponses();
  if (!('modelContext' in navigator)) installLegacyApi(context);

  listen(channel, PRESENT, (event) => event.preventDefault());
  listen(channel, REQUEST, (event) => {
    const request: Request = parse((event as CustomEvent<string>).detail);
    if (!isNative) tell(RESULT, serve(request, tell));
    else if (request.kind === 'list') tell(RESULT, { tools: [...notes.values()], rejections } satisfies ToolListing);
    else tell(RESULT, lastFormRejection());
  });
}

// A cross-site frame that returns from the back/forward cache is given our scripts a second time.
if (isSecureContext && channel.dispatchEvent(new Event(PRESENT, { cancelable: true }))) install();
