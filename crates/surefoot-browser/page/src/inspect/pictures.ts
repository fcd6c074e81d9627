// Compares two pictures of the page, and names the element in each region that changed.
import { shared } from '../extras/world';
import type { Difference, Point, Rectangle } from '../messages.generated';
import { subjectOf } from './subject';

/** Changes within about this many pixels of each other are one region. */
const CELL = 16;
/** Of 255. A smaller difference in a colour is the renderer's own noise. */
const MIN_DIFFERENCE = 8;
const MIN_PIXELS = 3;
const CARET_WIDTH = 2;
const SCROLLBAR_WIDTH = 17;
const MAX_REGIONS = 10;
const MARGIN = 60;
/** Models scale anything larger down. */
const MAX_SIDE = 1568;

interface Region {
  left: number;
  top: number;
  right: number;
  bottom: number;
  pixels: number;
}

export async function comparePictures(before: string, now: string, corner: Point): Promise<Difference | null> {
  const [first, second] = await Promise.all([decode(before).catch(() => null), decode(now)]);
  if (!first) return null;
  // A screenshot of the whole page leaves out the room of its scrollbar.
  const isAsWide = Math.abs(first.width - second.width) <= SCROLLBAR_WIDTH;
  const width = (isAsWide ? Math.min : Math.max)(first.width, second.width);
  const height = Math.max(first.height, second.height);
  const marked = pixelsOf(second, width, height);
  const cells = markChanges(pixelsOf(first, width, height), marked);
  const inPage = ({ left, top, right, bottom }: Region): Rectangle => ({
    x: left + corner.x,
    y: top + corner.y,
    width: right - left,
    height: bottom - top,
  });
  const regions = joinCells(cells, Math.ceil(width / CELL)).filter(
    (region) => region.pixels >= MIN_PIXELS && !isCaret(inPage(region)),
  );
  const largest = regions.toSorted((one, other) => other.pixels - one.pixels).slice(0, MAX_REGIONS);
  return {
    sizeBefore: [first.width, first.height],
    size: [second.width, second.height],
    regions: largest
      .sort((one, other) => one.top - other.top)
      .map(inPage)
      .map((area) => ({ area, subject: subjectOf(elementIn(area)) })),
    count: regions.length,
    picture: regions.length ? await encode(marked, regions.reduce(union)) : null,
  };
}

function decode(base64: string): Promise<ImageBitmap> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes]));
}

function penOf(width: number, height: number): OffscreenCanvasRenderingContext2D {
  const pen = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (!pen) throw new Error('the picture is too large to compare');
  return pen;
}

function pixelsOf(picture: ImageBitmap, width: number, height: number): ImageData {
  const pen = penOf(width, height);
  pen.drawImage(picture, 0, 0);
  return pen.getImageData(0, 0, width, height);
}

/** Paints `now` red where it differs and pale elsewhere. Gives the changes in each cell that has any, by its index. */
function markChanges(before: ImageData, now: ImageData): Map<number, Region> {
  const cells = new Map<number, Region>();
  const columns = Math.ceil(now.width / CELL);
  const [old, pixels] = [new Uint32Array(before.data.buffer), new Uint32Array(now.data.buffer)];
  for (let index = 0; index < pixels.length; index++) {
    const pixel = pixels[index] ?? 0;
    if (!differs(pixel, old[index] ?? 0)) {
      pixels[index] = ((pixel >>> 2) & 0x3f3f3f) + 0xffc0c0c0;
      continue;
    }
    pixels[index] = 0xff0000ff;
    const x = index % now.width;
    const y = (index - x) / now.width;
    const key = Math.floor(y / CELL) * columns + Math.floor(x / CELL);
    const cell = cells.get(key) ?? { left: x, top: y, right: x, bottom: y, pixels: 0 };
    if (!cell.pixels++) cells.set(key, cell);
    cell.left = Math.min(cell.left, x);
    cell.right = Math.max(cell.right, x + 1);
    cell.bottom = y + 1;
  }
  return cells;
}

function differs(one: number, other: number): boolean {
  for (let shift = 0; one !== other && shift < 32; shift += 8) {
    if (Math.abs(((one >>> shift) & 255) - ((other >>> shift) & 255)) > MIN_DIFFERENCE) return true;
  }
  return false;
}

function union(one: Region, other: Region): Region {
  return {
    left: Math.min(one.left, other.left),
    top: Math.min(one.top, other.top),
    right: Math.max(one.right, other.right),
    bottom: Math.max(one.bottom, other.bottom),
    pixels: one.pixels + other.pixels,
  };
}

/** Each group of cells that touch. */
function joinCells(cells: Map<number, Region>, columns: number): Region[] {
  const regions: Region[] = [];
  for (const [start, first] of cells) {
    let region = first;
    const pending = [start];
    cells.delete(start);
    for (let key = pending.pop(); key !== undefined; key = pending.pop()) {
      const sideways = [-1, 0, 1].filter((step) => (key % columns) + step >= 0 && (key % columns) + step < columns);
      for (const near of [-columns, 0, columns].flatMap((down) => sideways.map((step) => key + down + step))) {
        const cell = cells.get(near);
        if (!cell) continue;
        cells.delete(near);
        pending.push(near);
        region = union(region, cell);
      }
    }
    regions.push(region);
  }
  return regions;
}

function isCaret(area: Rectangle): boolean {
  return area.width <= CARET_WIDTH && elementIn(area).matches(':read-write');
}

/** The smallest element that has nearly all of the area in it, or else the one that is most like the area. */
function elementIn(area: Rectangle): Element {
  const size = area.width * area.height;
  let around = { element: shared.pageRoot(), size: Number.POSITIVE_INFINITY };
  let alike = { element: shared.pageRoot(), share: 0 };
  for (const element of shared.queryAll('*')) {
    const box = element.getBoundingClientRect();
    const across = Math.min(box.right + scrollX, area.x + area.width) - Math.max(box.left + scrollX, area.x);
    const down = Math.min(box.bottom + scrollY, area.y + area.height) - Math.max(box.top + scrollY, area.y);
    if (across <= 0 || down <= 0 || element.matches('html, body, svg *') || !shared.isRendered(element)) continue;
    const own = box.width * box.height;
    const share = (across * down) / (own + size - across * down);
    if (across * down >= size * 0.9 && own <= around.size) around = { element, size: own };
    if (share >= alike.share) alike = { element, share };
  }
  // An element that has shrunk or moved leaves changed pixels outside itself.
  return alike.share > 0.3 || !Number.isFinite(around.size) ? alike.element : around.element;
}

/** The part that has the changes, as a PNG in base64. */
async function encode(marked: ImageData, changed: Region): Promise<string> {
  const left = Math.max(changed.left - MARGIN, 0);
  const top = Math.max(changed.top - MARGIN, 0);
  const width = Math.min(changed.right + MARGIN, marked.width) - left;
  const height = Math.min(changed.bottom + MARGIN, marked.height) - top;
  const scale = Math.min(MAX_SIDE / Math.max(width, height), 1);
  const pen = penOf(Math.ceil(width * scale), Math.ceil(height * scale));
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(await createImageBitmap(marked, left, top, width, height), 0, 0, pen.canvas.width, pen.canvas.height);
  const reader = new FileReader();
  reader.readAsDataURL(await pen.canvas.convertToBlob());
  await new Promise((resolve) => reader.addEventListener('loadend', resolve));
  return `${reader.result}`.replace(/^.*,/, '');
}
