// Turns part of the page into lines. The work is bounded: what is far from view on a long page, or past the
// quota, becomes a `more` line that can be opened later.
import { byIds, childrenOf, clip, collapse, contains, elementAt, focused, SILENT, shadowOf } from './dom';
import { frameIds } from './frames';
import { describeField, type Line, MAX_TEXT, scrollState, scrolls, statesOf, urlOf } from './line';
import { generatedText, guessName, nameOf } from './name';
import { hasTwin } from './record';
import { assignRefs, idOf, type OwnAction, type Sighting } from './refs';
import { CONTAINERS, CONTROLS, FIELDS, INLINE, LANDMARKS, NAMED_BY_CONTENT, roleOf } from './role';
import { listening, observeRoot } from './watch';

export interface Plan {
  /** How many elements to visit at most. */
  quota: number;
  /** Skip what is far from the viewport. */
  nearViewOnly?: boolean;
  /** Walked whatever the quota and the viewport say. It holds their ancestors too. */
  pinned?: Set<Element>;
  /** Start at this node. `pinned` holds its ancestors. */
  from?: Node;
  /** Shown with a ref even if it is a plain wrapper. */
  subject?: Element;
  own?: OwnAction | null;
  /** Called for each element that is visited; says whether it had been skipped by the walk before. */
  wasSkipped?: (element: Element, parent: Element | null) => boolean;
  onEnter?: (element: Element) => void;
  /** Called for boxes that are drawn though they seem empty. */
  onHollow?: (element: Element) => void;
}

const MAX_LINE_DEPTH = 40;
const MAX_DOM_DEPTH = 400;
const SCREENS_AROUND = 1.5;
const MAX_LAYERS = 200;
/** After this many siblings below the view, the rest are not even measured. */
const LONG_RUN = 40;

/** Collects lines, joining the text that runs on between them. */
class Sink {
  readonly lines: Line[] = [];
  private run = '';
  private start: Text | null = null;
  private flags: Pick<Line, 'inView' | 'revealed'> = {};

  write(text: string, node: Text | null, scope: Scope): void {
    if (!this.start && node && text.trim()) {
      this.start = node;
      this.flags = { inView: scope.inView || undefined, revealed: scope.revealed || undefined };
    }
    if (this.run.length <= MAX_TEXT * 2) this.run += text.slice(0, MAX_TEXT * 4);
  }

  endLine(): void {
    const text = collapse(this.run);
    if (text)
      this.lines.push({
        role: 'text',
        id: this.start ? idOf(this.start) : 0,
        text: clip(text, MAX_TEXT),
        ...this.flags,
      });
    this.run = '';
    this.start = null;
  }

  push(...lines: Line[]): void {
    this.endLine();
    for (const line of lines) this.lines.push(line);
  }
}

/** What an element inherits from those around it. */
interface Scope {
  lineDepth: number;
  domDepth: number;
  isVisible: boolean;
  inView: boolean;
  revealed: boolean;
  hasPointer: boolean;
  inControl: boolean;
  /** In a label whose control already shows these words as its name. */
  inLabel: boolean;
}

export function walk(root: Element, plan: Plan): { lines: Line[]; isPartial: boolean } {
  const walker = new Walker(plan);
  const sink = new Sink();
  const flags = { isVisible: true, inView: true, revealed: false, hasPointer: false, inControl: false, inLabel: false };
  walker.visit(root, null, sink, { lineDepth: 0, domDepth: 0, ...flags });
  sink.endLine();
  walker.finish();
  return { lines: sink.lines, isPartial: walker.isPartial };
}

class Walker {
  isPartial = false;
  private visits = 0;
  private hasStarted: boolean;
  private readonly seen = new Set<Element>();
  private readonly sightings: Sighting[] = [];
  private readonly layers: [Element, DOMRect][] = [];
  private readonly controlsInView: [Element, DOMRect, Line][] = [];
  private readonly active = focused();
  private readonly height = innerHeight;
  private readonly width = innerWidth;

  constructor(private readonly plan: Plan) {
    this.hasStarted = !plan.from;
  }

  finish(): void {
    assignRefs(this.sightings, this.plan.own ?? null);
    for (const [element, box, line] of this.controlsInView) {
      if (this.isCovered(element, box)) line.states = [...(line.states ?? []), 'covered'];
    }
  }

  /** A hit test is slow, so it is made only under something that is positioned over the page. */
  private isCovered(element: Element, box: DOMRect): boolean {
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const isOver = ([layer, at]: [Element, DOMRect]): boolean =>
      (layer.matches(':modal') || (x >= at.left && x <= at.right && y >= at.top && y <= at.bottom)) &&
      at.width * at.height > box.width * box.height * 2 &&
      !contains(layer, element);
    const layers = this.layers.filter(isOver);
    const hit = layers.length ? elementAt(x, y) : null;
    return !!hit && !hit.closest('label') && layers.some(([layer]) => contains(layer, hit));
  }

  visit(element: Element, parent: Element | null, sink: Sink, outer: Scope): void {
    const tag = element.localName;
    if (SILENT.has(tag) || this.seen.has(element)) return;
    if (tag === 'br') {
      sink.write(' ', null, outer);
      return;
    }
    this.seen.add(element);
    this.visits++;
    const revealed = this.plan.wasSkipped?.(element, parent) ?? false;
    const style = getComputedStyle(element);
    const { display, position } = style;
    if (display === 'none' || (display !== 'contents' && !element.checkVisibility())) return;
    if (element.ariaHidden === 'true' && isDecoration(element) && element !== this.plan.subject) return;

    const box = element.getBoundingClientRect();
    const isEmpty = box.width === 0 || box.height === 0;
    if (isEmpty && display !== 'contents' && style.overflow === 'hidden' && tag !== 'input') return;
    if (position !== 'static' && position !== 'relative' && this.layers.length < MAX_LAYERS)
      this.layers.push([element, box]);
    if (!isEmpty && !element.firstChild) this.plan.onHollow?.(element);
    const scope: Scope = {
      ...outer,
      domDepth: outer.domDepth + 1,
      isVisible: style.visibility === 'visible',
      inView: isEmpty
        ? outer.inView
        : box.bottom > 0 && box.top < this.height && box.right > 0 && box.left < this.width,
      revealed,
      hasPointer: style.cursor === 'pointer',
      inLabel: outer.inLabel || namesItsControl(element),
    };

    const role = scope.isVisible ? roleOf(element) : 'none';
    const isClickable =
      scope.isVisible && !isEmpty && !CONTROLS.has(role) && this.looksClickable(element, box, scope, outer);
    const scroll =
      element !== document.body && (scrolls(style.overflowY) || scrolls(style.overflowX))
        ? scrollState(element, scrolls(style.overflowX), scrolls(style.overflowY))
        : undefined;
    const isPlain = role === 'generic' || INLINE.has(role) || outer.lineDepth >= MAX_LINE_DEPTH;
    if (!isPlain || isClickable || scroll || element === this.plan.subject) {
      const line: Line = { role: INLINE.has(role) ? 'generic' : role, id: 0, states: statesOf(element, role) };
      if (element === this.active && element !== document.body) line.states?.push('active');
      if (scroll) line.states?.push(scroll);
      this.describe(element, line, box, isClickable, sink, scope);
    } else {
      this.flatten(element, display, sink, scope);
    }
  }

  private looksClickable(element: Element, box: DOMRect, scope: Scope, outer: Scope): boolean {
    if (outer.inControl || scope.inLabel || element === document.body) return false;
    if (scope.hasPointer && !outer.hasPointer) return true;
    const listens = listening.has(element) || element.hasAttribute('onclick');
    if (!listens && !(element.hasAttribute('tabindex') && (element as HTMLElement).tabIndex >= 0)) return false;
    // A listener on something this large handles its children's clicks, or dismisses a menu.
    const isHuge = box.width * box.height > (this.width * this.height) / 2;
    return (
      !isHuge && !CONTAINERS.has(roleOf(element)) && !element.querySelector('a[href], button, input, select, textarea')
    );
  }

  /** A wrapper leaves no line of its own, unless it is a card that keeps controls with their text. */
  private flatten(element: Element, display: string, sink: Sink, scope: Scope): void {
    if (display.startsWith('inline') || display === 'contents' || display === 'ruby' || scope.inControl) {
      const gap = display === 'inline' || display === 'contents' ? '' : ' ';
      sink.write(gap, null, scope);
      this.visitContent(element, sink, scope);
      sink.write(gap, null, scope);
      return;
    }
    const isTwin = scope.lineDepth < MAX_LINE_DEPTH && hasTwin(element);
    const inner = new Sink();
    this.visitContent(element, inner, { ...scope, lineDepth: scope.lineDepth + Number(isTwin) });
    inner.endLine();
    const { lines } = inner;
    if (isTwin && lines.length > 1 && lines.some((line) => CONTROLS.has(line.role))) {
      sink.push({
        role: 'generic',
        id: idOf(element),
        children: lines,
        inView: scope.inView,
        revealed: scope.revealed,
      });
    } else {
      sink.push(...lines);
    }
  }

  private describe(element: Element, line: Line, box: DOMRect, isClickable: boolean, sink: Sink, scope: Scope): void {
    const { role } = line;
    const isControl = CONTROLS.has(role) || isClickable;
    line.name = nameOf(element, role);
    if (role === 'img' && !line.name && !isClickable && element !== this.plan.subject) return;
    if (scope.inView) line.inView = true;
    if (scope.revealed) line.revealed = true;
    if (role === 'link') line.url = urlOf(element);
    if (role === 'iframe') line.frame = frameIds.get(element);
    const total = Number(element.ariaRowCount ?? element.firstElementChild?.ariaSetSize);
    if (total > 0) line.states?.push(`total=${total}`);

    if (role !== 'iframe' && element.localName !== 'svg' && !describeField(element, line)) {
      const inner = new Sink();
      const inControl = scope.inControl || (NAMED_BY_CONTENT.has(role) && role !== 'heading') || isClickable;
      this.visitContent(element, inner, { ...scope, lineDepth: scope.lineDepth + 1, inControl });
      inner.endLine();
      setContent(line, inner.lines);
    }

    const isBare = !line.name && !line.text && !line.children;
    if (isBare && isControl && !FIELDS.has(role)) line.name = guessName(element);
    if (isClickable) line.states?.push('cursor=pointer');
    const isStrict = isControl || role === 'heading' || role === 'img';
    const isScroller = line.states?.some((state) => state.startsWith('scrollable'));
    if (isStrict || isScroller || CONTAINERS.has(role) || element === this.plan.subject) {
      line.hasRef = true;
      const name = line.name || (isClickable ? clip(collapse(element.textContent), 80) : '');
      const receive = (id: number): void => {
        line.id = id;
      };
      this.sightings.push({ element, role, name, isStrict, receive });
      if (isControl && scope.inView) this.controlsInView.push([element, box, line]);
    } else if (isBare && !role.endsWith('cell') && !role.endsWith('header')) {
      return;
    } else {
      line.id = idOf(element);
    }
    if (!line.states?.length) line.states = undefined;
    sink.push(line);
  }

  private visitContent(element: Element, sink: Sink, scope: Scope): void {
    this.plan.onEnter?.(element);
    const root = shadowOf(element);
    if (root) observeRoot(root);
    const showsText = scope.isVisible && !scope.inLabel;
    // Generated text matters where it is all that an element shows.
    if (showsText && !element.firstChild && !root) {
      sink.write(generatedText(element, '::before') + generatedText(element, '::after'), null, scope);
    }
    const isFolded = element instanceof HTMLDetailsElement && !element.open;
    let gap: Gap | null = null;
    const closeGap = (): void => {
      if (gap) sink.push(gapLine(gap));
      gap = null;
    };
    for (const child of childrenOf(element)) {
      this.hasStarted ||= child === this.plan.from;
      if (child instanceof Text) {
        if (showsText && this.hasStarted && !gap && !isFolded) sink.write(child.data, child, scope);
      } else if (child instanceof Element) {
        const isPinned = this.plan.pinned?.has(child);
        if (!this.hasStarted && !isPinned) continue;
        if (!isPinned && this.shouldSkip(child, gap, scope)) {
          this.isPartial = true;
          gap ??= { first: child, last: child, count: 0, below: 0 };
          gap.last = child;
          gap.count++;
        } else if (!SILENT.has(child.localName)) {
          closeGap();
          this.visit(child, element, sink, scope);
        }
      }
    }
    closeGap();
    for (const owned of byIds(element, 'aria-owns'))
      if (!contains(owned, element)) this.visit(owned, null, sink, scope);
  }

  private shouldSkip(child: Element, gap: Gap | null, scope: Scope): boolean {
    if (gap && gap.below > LONG_RUN && child.nextElementSibling) return true;
    if (SILENT.has(child.localName)) return false;
    if (this.visits >= this.plan.quota || scope.domDepth > MAX_DOM_DEPTH) return true;
    if (!this.plan.nearViewOnly || scope.inControl) return false;
    const { top, bottom, height } = child.getBoundingClientRect();
    if (height === 0) return !!gap && !child.firstElementChild;
    const isBelow = top > this.height * (1 + SCREENS_AROUND);
    if (isBelow && gap) gap.below++;
    return (isBelow || bottom < -this.height * SCREENS_AROUND) && !LANDMARKS.has(roleOf(child));
  }
}

interface Gap {
  first: Element;
  last: Element;
  count: number;
  below: number;
}

/** Names the main headings in what was skipped, or else its first words. */
function gapLine({ first, last, count }: Gap): Line {
  const titles: string[] = [];
  for (const selector of ['h1, h2', 'h3, h4']) {
    let part: Element | null = first;
    for (let read = 0; part && read < 100 && titles.length < 6; read++) {
      const headings = part.matches(selector) ? [part] : [...part.querySelectorAll(selector)].slice(0, 6);
      titles.push(...headings.map((heading) => clip(collapse(heading.textContent), 40)));
      part = part === last ? null : part.nextElementSibling;
    }
    if (titles.length) break;
  }
  const text = titles.slice(0, 6).join(', ') || clip(collapse(first.textContent.slice(0, 300)), 40);
  return { role: 'more', id: idOf(first), skipped: count, text };
}

/** Icons and duplicates are hidden from assistive technology, but so is a whole page behind a dialog. */
function isDecoration(element: Element): boolean {
  if (element.localName === 'svg' || element.matches('input[tabindex="-1"], textarea[tabindex="-1"]')) return true;
  return element.getElementsByTagName('*').length < 4 && !element.matches('a, button, :has(a, button, input)');
}

function namesItsControl(element: Element): boolean {
  if (!(element instanceof HTMLLabelElement)) return false;
  const { control } = element;
  return !!control && !control.hasAttribute('aria-label') && control.checkVisibility({ visibilityProperty: true });
}

/** Leaves out content that only repeats the name. */
function setContent(line: Line, content: Line[]): void {
  const squeeze = (text = ''): string => text.replace(/\s/g, '');
  const name = squeeze(line.name);
  const isRepeat = (child: Line): boolean =>
    (child.role === 'text' || child.role === 'img' || child.role === 'paragraph') &&
    !child.children &&
    name.includes(squeeze(child.text ?? child.name));
  const rest = name && NAMED_BY_CONTENT.has(line.role) ? content.filter((child) => !isRepeat(child)) : content;
  const [only, second] = rest;
  if (only?.role === 'text' && !second) line.text = squeeze(only.text) === name ? undefined : only.text;
  else if (only) line.children = rest;
}
