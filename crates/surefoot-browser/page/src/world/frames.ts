// Which frame is in each iframe element. Only the DevTools protocol knows, so the host tells us.

export const frameIds = new WeakMap<Element, string>();
const owners = new Map<string, WeakRef<Element>>();

export function adoptFrame(owner: Element, frame: string): void {
  frameIds.set(owner, frame);
  owners.set(frame, new WeakRef(owner));
  for (const [id, each] of owners) if (!each.deref()?.isConnected) owners.delete(id);
}

export function ownerOf(frame: string): Element | undefined {
  return owners.get(frame)?.deref();
}

/** Where a point in a frame's viewport lies in this one: past its border and padding, and scaled as it is. */
export function pointThrough(owner: Element, x: number, y: number): { x: number; y: number; scale: number } {
  const box = owner.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = owner as HTMLElement;
  const { paddingLeft, paddingTop } = getComputedStyle(owner);
  const scale = box.width / (offsetWidth || 1);
  return {
    x: box.left + (owner.clientLeft + Number.parseFloat(paddingLeft) + x) * scale,
    y: box.top + (owner.clientTop + Number.parseFloat(paddingTop) + y) * (box.height / (offsetHeight || 1)),
    scale,
  };
}
