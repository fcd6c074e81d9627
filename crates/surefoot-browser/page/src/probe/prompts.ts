// Turns down the browser's own prompts while an agent is at work. They would block the tab, and no protocol shows or
// answers them. The page gets what it would if a person had pressed Cancel.

import type { BrowserPrompt } from '../messages.generated';
import { hasActedWithin } from './cause';
import { type Args, apply, listen, wrap } from './wrap';

/** A person who uses the same window gets the prompts again after this long. */
const AFTER_ACTION_MS = 5000;
const BROWSERS_OWN = /^(https?|file|blob|data|about|javascript|filesystem|view-source|chrome[\w-]*|edge|devtools):/i;

export const prompts = new Set<BrowserPrompt>();

function turnsDown(prompt: BrowserPrompt): boolean {
  const isAgents = hasActedWithin(AFTER_ACTION_MS);
  if (isAgents) prompts.add(prompt);
  return isAgents;
}

const opensApp = (url: unknown): boolean => /^[a-z][a-z\d+.-]*:/i.test(`${url}`) && !BROWSERS_OWN.test(`${url}`);

function reject(
  owner: object | undefined,
  names: string[],
  prompt: BrowserPrompt,
  showsPrompt = (_args: Args) => true,
): void {
  for (const name of names) {
    wrap(owner, name, (native, self, args) =>
      showsPrompt(args) && turnsDown(prompt)
        ? Promise.reject(new DOMException('The prompt was dismissed.', 'NotAllowedError'))
        : apply(native, self, args),
    );
  }
}

export function turnDownPrompts(): void {
  listen(navigation, 'navigate', (event) => {
    if (opensApp((event as NavigateEvent).destination.url) && turnsDown('externalApp')) event.preventDefault();
  });
  wrap(window, 'open', (native, self, args) =>
    opensApp(args[0]) && turnsDown('externalApp') ? null : apply(native, self, args),
  );
  wrap(window, 'print', (native, self, args) => {
    if (!turnsDown('print')) return apply(native, self, args);
    for (const type of ['beforeprint', 'afterprint']) dispatchEvent(new Event(type));
    return undefined;
  });
  const prototypeOf = (name: string): object | undefined => Reflect.get(window, name)?.prototype;
  const isModal = ([options]: Args): boolean =>
    !!options && !/^(conditional|silent)$/.test(options.mediation) && !options.otp;
  reject(prototypeOf('CredentialsContainer'), ['get'], 'credential', isModal);
  reject(prototypeOf('CredentialsContainer'), ['create'], 'credential', (args) => isModal(args) && !!args[0].publicKey);
  for (const device of ['USB', 'HID', 'Bluetooth']) reject(prototypeOf(device), ['requestDevice'], 'picker');
  reject(prototypeOf('Serial'), ['requestPort'], 'picker');
  reject(prototypeOf('MediaDevices'), ['getDisplayMedia'], 'picker');
  reject(prototypeOf('PaymentRequest'), ['show'], 'picker');
  reject(prototypeOf('EyeDropper'), ['open'], 'picker');
  reject(Navigator.prototype, ['share'], 'picker');
  reject(window, ['showOpenFilePicker', 'showSaveFilePicker', 'showDirectoryPicker'], 'picker');
}
