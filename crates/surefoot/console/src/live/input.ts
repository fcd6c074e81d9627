// Passes what a person does over the picture on to the tab, in order.
import type { PersonInput, SpotInfo } from '../api';
import { ask } from '../host';

const BUTTONS = ['left', 'middle', 'right'] as const;
const SECOND_ESCAPE_MS = 600;
const LINE_PIXELS = 40;

interface Relay {
  tab: string;
  /** In the tab's own pixels. */
  pageWidth: () => number;
  leave: () => void;
  /** For a press that would open one of the browser's own. */
  showPicker: (spot: SpotInfo) => void;
  complain: (error: Error) => void;
}

const isMove = (input?: PersonInput): boolean => input?.kind === 'mouse' && input.phase === 'move' && !input.buttons;

let sending = Promise.resolve();

/** What ends the person's input, such as handing the tab back, must not overtake it. */
export const inputHasArrived = (): Promise<void> => sending;

/** One request at a time. What comes meanwhile goes with the next. */
function queueFor({ tab, showPicker, complain }: Relay): (input: PersonInput) => void {
  const waiting: PersonInput[] = [];
  const sendWaiting = async (): Promise<void> => {
    const inputs = waiting.splice(0);
    if (!inputs.length) return;
    const picker = await ask('input', { tab, inputs }).catch((error: Error) => {
      // The rest was meant for a page that had got this.
      waiting.length = 0;
      if (!inputs.every(isMove)) complain(error);
    });
    if (picker) showPicker(picker);
  };
  return (input) => {
    if (isMove(input) && isMove(waiting.at(-1))) waiting.pop();
    waiting.push(input);
    sending = sending.then(sendWaiting);
  };
}

function modifiersOf(event: MouseEvent | KeyboardEvent): number {
  if (event.getModifierState('AltGraph')) return event.shiftKey ? 8 : 0;
  return [event.altKey, event.ctrlKey, event.metaKey, event.shiftKey].reduce((bits, on, at) => bits | (+on << at), 0);
}

function textOf({ key }: KeyboardEvent, modifiers: number): string {
  const isCommand = (modifiers & 6) !== 0;
  if (isCommand) return '';
  return key === 'Enter' ? '\r' : [...key].length === 1 ? key : '';
}

/** Returns what ends it. */
export function relayInput(surface: HTMLTextAreaElement, relay: Relay): () => void {
  const [send, stop] = [queueFor(relay), new AbortController()];
  const on = <Name extends keyof HTMLElementEventMap>(name: Name, hear: (event: HTMLElementEventMap[Name]) => void) =>
    surface.addEventListener(name, hear, { signal: stop.signal, passive: false });

  const pointOf = (event: MouseEvent): { x: number; y: number } => {
    const { left, top, width } = surface.getBoundingClientRect();
    const scale = relay.pageWidth() / width;
    return { x: (event.clientX - left) * scale, y: (event.clientY - top) * scale };
  };
  const mouse = (phase: 'move' | 'down' | 'up') => (event: MouseEvent) => {
    const { buttons, detail } = event;
    const button = phase === 'move' ? (buttons & 1 ? 'left' : 'none') : (BUTTONS[event.button] ?? 'none');
    const clicks = Math.min(detail, 3);
    send({ kind: 'mouse', phase, ...pointOf(event), button, buttons, clicks, modifiers: modifiersOf(event) });
  };
  // So that a drag may end outside the picture.
  on('pointerdown', (event) => surface.setPointerCapture(event.pointerId));
  on('mousedown', mouse('down'));
  on('mousemove', mouse('move'));
  on('mouseup', mouse('up'));
  on('contextmenu', (event) => event.preventDefault());
  on('wheel', (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? LINE_PIXELS : 1;
    send({ kind: 'wheel', ...pointOf(event), deltaX: event.deltaX * unit, deltaY: event.deltaY * unit });
  });

  let escapedAt = Number.NEGATIVE_INFINITY;
  const key = (isDown: boolean) => (event: KeyboardEvent) => {
    const [{ key, code, keyCode }, modifiers] = [event, modifiersOf(event)];
    const isPaste = (modifiers & 6 && key.toLowerCase() === 'v') || (event.shiftKey && key === 'Insert');
    if (event.isComposing || keyCode === 229 || /^(Dead|Unidentified)$/.test(key) || isPaste) return;
    event.preventDefault();
    if (isDown && key === 'Escape') {
      if (event.timeStamp - escapedAt < SECOND_ESCAPE_MS) return relay.leave();
      escapedAt = event.timeStamp;
    }
    send({ kind: 'key', isDown, key, code, keyCode, text: textOf(event, modifiers), modifiers });
  };
  on('keydown', key(true));
  on('keyup', key(false));

  const enter = (text: string): void => {
    surface.value = '';
    send({ kind: text ? 'text' : 'compose', text });
  };
  on('compositionupdate', (event) => send({ kind: 'compose', text: event.data }));
  on('compositionend', (event) => enter(event.data));
  // A paste, an emoji picker or a keyboard on the screen.
  on('input', (event) => {
    if (!(event as InputEvent).isComposing && surface.value) enter(surface.value);
  });
  return () => stop.abort();
}
