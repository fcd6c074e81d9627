// The pointer by coordinates, and what a drag needs to know of the page.
import type { PointTarget, Rectangle } from '../messages.generated';
import { shared } from './world';

/** A person may be using the same window, so a watch that the host forgot expires. */
const EXPIRY_MS = 15_000;
const MAX_HOLD_MS = 1100;
/** Lists that sort themselves look where the pointer is about every 50 ms, on a timer that no event announces. */
const POLL_MS = 60;
const MAX_SORTING_MS = 300;

let watch: { start?: Event; over?: Event; hasFiles: boolean; expires: number } | null = null;

/** What is at a point, as the control that a press there would work. Null if that is outside the viewport. */
export function prepareAt(x: number, y: number): PointTarget | null {
  if (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight) return null;
  shared.refreshRefs();
  const hit = shared.elementAt(x, y) ?? shared.pageRoot();
  const control = shared.closest(hit, (each) => shared.CONTROLS.has(shared.roleOf(each)));
  const isFrame = shared.roleOf(hit) === 'iframe';
  const element = isFrame ? hit : (control ?? hit);
  const origin = isFrame ? shared.pointThrough(hit, 0, 0) : null;
  const inner = origin && { x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale };
  const spot = { control: shared.describeControl(element, { x, y }), isControl: !!control, inner };
  shared.begin(element);
  return spot;
}

/** The middle of an element, brought into view. Its ref is not checked again, since the drag may have changed it. */
export function centreOf(id: number): Rectangle {
  const element = shared.nodeOf(id);
  if (!(element instanceof Element) || !element.isConnected) throw new shared.Refusal({ problem: 'stale' });
  const middle = (): Rectangle => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { x: (left + right) / 2, y: (top + bottom) / 2, width: 0, height: 0 };
  };
  // What is being dragged may lie over it, so being anywhere in the stack is enough.
  const root = element.getRootNode() as Document | ShadowRoot;
  if (!root.elementsFromPoint(middle().x, middle().y).some((each) => shared.contains(element, each))) {
    element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  }
  return middle();
}

export function boxesOf(ids: number[]): (Rectangle | null)[] {
  return ids.map((id) => {
    const element = shared.nodeOf(id);
    return element instanceof Element ? element.getBoundingClientRect().toJSON() : null;
  });
}

export async function awaitHold(): Promise<void> {
  await shared.settle(MAX_HOLD_MS, false);
}

export async function awaitSorting(): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await shared.settle(MAX_SORTING_MS, false);
}

export function expectDrag(hasFiles: boolean): void {
  watch = { hasFiles, expires: performance.now() + EXPIRY_MS };
}

/** Whether the press has become a drag of the browser's own, as against one that the page draws. */
export function isDragging(): boolean {
  return !!watch?.start && !watch.start.defaultPrevented;
}

/** Whether the browser itself puts what is dropped into the element. */
function takesDrop(event: Event, hasFiles: boolean): boolean {
  const [element] = event.composedPath();
  if (!(element instanceof HTMLElement)) return false;
  return hasFiles ? element.matches('input[type=file]:enabled') : element.matches(':read-write');
}

export function acceptsDrop(): boolean {
  const over = watch?.over;
  const element = over && shared.elementAt((over as DragEvent).clientX, (over as DragEvent).clientY);
  return !!over && (over.defaultPrevented || !!element?.matches(':read-write, input[type=file]:enabled'));
}

shared.capture(['dragstart', 'dragover', 'drop'], (event) => {
  if (!watch || !event.isTrusted || performance.now() > watch.expires) return;
  if (event.type === 'dragstart') watch.start = event;
  if (event.type === 'dragover') watch.over = event;
  if (event.type !== 'drop') return;
  // The browser opens a dropped file or address that the page leaves to it, past every check on where a tab may go.
  if (!takesDrop(event, watch.hasFiles)) {
    const isLast = (heard: Event): boolean => heard.cancelBubble || heard.currentTarget === window;
    const cancel = (heard: Event): void => {
      if (heard === event && isLast(heard)) heard.preventDefault();
    };
    const [element] = event.composedPath();
    // An editor ignores an event that is already cancelled, so there it is cancelled after the page has heard it.
    if (element instanceof HTMLElement && element.isContentEditable) {
      for (const each of event.composedPath()) each.addEventListener('drop', cancel, { once: true });
    } else event.preventDefault();
  }
  watch = null;
});
