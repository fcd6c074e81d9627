// Turns part of the page into lines. The work is bounded: what is far from view on a long page, or past the
// quota, becomes a `more` line that can be opened later.

import type { Line } from '../messages.generated';
import { type Appearance, appearanceOf, hasAppearance } from './appearance';
import { isPointerCursor, looksClickable } from './clickable';
import {
  byIds,
  childrenFrom,
  childrenOf,
  contains,
  focused,
  isLaidOut,
  parentOf,
  SILENT,
  selfAndAncestors,
  shadowOf,
  styleOf,
} from './dom';
import { ElementLines } from './element_lines';
import { hasShownLabel } from './field';
import { type KeptLines, tracked } from './kept_lines';
import { ownScrollState, statesOf } from './line';
import { type Gap, gapLine, joinShortTexts, LineWriter } from './line_writer';
import { forgetComparedRows, isStruck, signOf } from './marks';
import { isModal, roleOfLayer } from './modal';
import { generatedText, namesItsControl } from './name';
import { hasSimilarSibling } from './record';
import { idOf, type OwnAction } from './refs';
import { CONTROLS, editContextOf, FIELDS, INLINE, isDecoration, isReplacedField, LANDMARKS, roleOf } from './role';
import { keyOf, type Scope, TOP } from './scope';
import { skipSiblings } from './skip_siblings';
import { observeRoot } from './watch';

export interface WalkOptions {
  /** How many elements to visit at most. */
  quota: number;
  /** Skip what is far from the viewport. */
  nearViewOnly?: boolean;
  /** Walked whatever the quota and the viewport say. It includes their ancestors. */
  pinned?: Set<Element>;
  /** Stop before this node. */
  until?: Node;
  /** Shown with a ref even if it is a plain wrapper. */
  subject?: Element;
  own?: OwnAction | null;
  kept?: KeptLines;
  /** Called for each element that is visited; says whether it had been skipped by the walk before. */
  wasSkipped?: (element: Element, parent: Element | null) => boolean;
  onEnter?: (element: Element) => void;
  /** Called for boxes that may draw more than they seem to contain. */
  onPossibleHost?: (element: Element) => void;
}

/** Deeper than this, only controls and headings get lines; from twice as deep, nothing does. */
const MAX_LINE_DEPTH = 24;
const MAX_DOM_DEPTH = 400;
const SCREENS_AROUND = 1.5;
/** After this many siblings below the view, the rest are not even measured. */
const LONG_RUN = 40;
const LINE_ALLOWANCE = 50;
/** Their lines depend on other parts of the page, as a field's does on its label. */
const NEVER_KEPT_IN_VIEW = new Set(['input', 'select', 'textarea', 'label']);

/** An element that is laid out. */
interface Measured {
  element: Element;
  appearance: Appearance;
  isEmpty: boolean;
  inView: boolean;
  revealed: boolean;
}

export interface Walked {
  lines: Line[];
  isPartial: boolean;
}

export function walk(root: Element, options: WalkOptions): Walked {
  const walker = new Walker(options);
  const writer = new LineWriter();
  walker.visit(root, null, writer, TOP);
  return walker.finish(writer);
}

/** `from` and all that follows it inside `within`. It climbs, so that what comes before costs nothing. */
export function walkOnward(from: Node, within: Element, options: WalkOptions): Walked {
  const walker = new Walker(options);
  const writer = new LineWriter();
  let node = from;
  for (const parent of selfAndAncestors(parentOf(from))) {
    const style = styleOf(parent);
    const { visibility, display } = style;
    const scope = {
      ...TOP,
      isVisible: visibility === 'visible',
      hasPointer: isPointerCursor(style),
      keepsBreaks: !!parent.closest('pre'),
    };
    walker.visitNodes(parent, childrenFrom(parent, node, node === from), writer, scope);
    if (parent === within) break;
    if (!display.startsWith('inline') && display !== 'contents') writer.endLine();
    node = parent;
  }
  return walker.finish(writer);
}

class Walker {
  private isPartial = false;
  private visits = 0;
  private hasEnded = false;
  private readonly aroundEnd: Set<Node>;
  private readonly seen = new Set<Element>();
  private readonly elementLines: ElementLines;
  private readonly active = focused();
  private readonly body = document.body;
  private readonly height = innerHeight;
  private readonly width = innerWidth;
  private readonly viewport = `${this.width} ${this.height}`;

  constructor(private readonly options: WalkOptions) {
    this.aroundEnd = new Set(options.until ? selfAndAncestors(parentOf(options.until)) : []);
    this.elementLines = new ElementLines(this.visitContent.bind(this), this.width, options.subject, options.kept);
    forgetComparedRows();
  }

  finish(writer: LineWriter): Walked {
    writer.endLine();
    this.elementLines.finish(this.options.own ?? null);
    return { lines: writer.lines, isPartial: this.isPartial };
  }

  visit(element: Element, parent: Element | null, writer: LineWriter, outer: Scope): void {
    const tag = element.localName;
    if (SILENT.has(tag)) return;
    if (this.seen.has(element) || element.hasAttribute('aria-owns')) this.options.kept?.spoil();
    if (this.seen.has(element)) return;
    if (tag === 'br') {
      writer.write(' ', null, outer);
      return;
    }
    this.seen.add(element);
    this.visits++;
    const { kept, subject } = this.options;
    kept?.note(element);
    if (outer.inView && NEVER_KEPT_IN_VIEW.has(tag)) kept?.spoil();
    const revealed = this.options.wasSkipped?.(element, parent) ?? false;
    const style = styleOf(element);
    const { display } = style;
    if (!isLaidOut(element, display) && !hasShownLabel(element)) {
      if (outer.inView) kept?.require(() => style.display === display);
      return;
    }
    const isLeftOut = (element.ariaHidden === 'true' && isDecoration(element)) || isReplacedField(element);
    if (isLeftOut && element !== subject) return;

    const appearance = appearanceOf(element, display);
    const { box } = appearance;
    const isEmpty = box.width === 0 || box.height === 0;
    // The body's overflow is the viewport's, and clips nothing to the body's own box.
    if (isEmpty && display !== 'contents' && style.overflow === 'hidden' && tag !== 'input' && element !== this.body) {
      if (outer.inView) kept?.spoil();
      for (const child of unclippedChildren(element)) this.visit(child, element, writer, outer);
      return;
    }
    const inView = isEmpty
      ? outer.inView
      : box.bottom > 0 && box.top < this.height && box.right > 0 && box.left < this.width;
    // It may come into view while the block around it stays where it is.
    if (outer.inView && !inView) kept?.require(() => hasAppearance(element, appearance));
    const seen: Measured = { element, appearance, isEmpty, inView, revealed };
    const isBlock = !isEmpty && !/inline|cell/.test(display) && !outer.inControl && !outer.inClickable;
    const setting =
      kept &&
      isBlock &&
      element.firstElementChild &&
      kept.settingOf(element, box, `${keyOf(outer)} ${inView} ${this.viewport}`);
    const lines = setting ? this.keptOrNew(kept, seen, parent, setting, writer, outer) : this.read(seen, writer, outer);
    if (lines) writer.push(...lines);
  }

  private keptOrNew(
    kept: KeptLines,
    seen: Measured,
    parent: Element | null,
    setting: unknown[],
    writer: LineWriter,
    outer: Scope,
  ): Line[] | null {
    const known = kept.find(seen.element, parent, setting);
    const inside = known?.reading.elements ?? [];
    if (known && this.visits + inside.length < this.options.quota && !inside.some((each) => this.seen.has(each))) {
      this.visits += inside.length;
      for (const each of inside) this.seen.add(each);
      return kept.reuse(known, seen.element, this.elementLines.requests, this.elementLines.coverage);
    }
    const block = kept.begin(seen.element, setting);
    const lines = this.read(seen, writer, outer);
    kept.end(block, lines);
    return lines;
  }

  /** Gives a block's lines. What runs on in the line around it is written to `writer` instead. */
  private read(
    { element, appearance, isEmpty, inView, revealed }: Measured,
    writer: LineWriter,
    outer: Scope,
  ): Line[] | null {
    const tag = element.localName;
    const { kept } = this.options;
    const { display, position, box } = appearance;
    const isLayer = position !== 'static' && position !== 'relative';
    if (isLayer) this.elementLines.coverage.addLayer(element, box);
    if (inView) kept?.require(() => hasAppearance(element, appearance) && !editContextOf(element));
    if (!isEmpty && (!element.firstElementChild || tag.includes('-'))) this.options.onPossibleHost?.(element);
    const scope: Scope = {
      lineDepth: outer.lineDepth,
      inControl: outer.inControl,
      inClickable: outer.inClickable,
      domDepth: outer.domDepth + 1,
      isVisible: styleOf(element).visibility === 'visible',
      inView,
      revealed,
      hasPointer: isPointerCursor(appearance),
      inLabel: outer.inLabel || (tag === 'label' && namesItsControl(element)),
      keepsBreaks: outer.keepsBreaks || tag === 'pre',
    };

    const ownRole = scope.isVisible || hasShownLabel(element) ? roleOf(element) : 'none';
    const role = ownRole === 'generic' && position === 'fixed' && !isEmpty ? roleOfLayer(element) : ownRole;
    const mayBeClickable =
      scope.isVisible && !isEmpty && !CONTROLS.has(role) && !outer.inControl && !scope.inLabel && element !== this.body;
    const around = { hasOwnPointer: scope.hasPointer && !outer.hasPointer, inClickable: outer.inClickable };
    const isClickable = mayBeClickable && tracked(kept, scope, () => looksClickable(element, appearance, around));
    const scroll =
      display === 'inline' || element === this.body ? undefined : tracked(kept, scope, () => ownScrollState(element));
    if (scroll || position === 'fixed' || position === 'sticky' || role === 'iframe') kept?.spoil();
    if (inView && (isLayer || FIELDS.has(role) || role.endsWith('dialog'))) kept?.spoil();
    const isTooDeep =
      outer.lineDepth >=
      MAX_LINE_DEPTH * (CONTROLS.has(role) || role === 'heading' || role === 'iframe' || isClickable ? 2 : 1);
    const saysMore = (role !== 'generic' && !INLINE.has(role)) || isClickable || scroll;
    if ((saysMore && !isTooDeep) || element === this.options.subject) {
      const line: Line = { role: INLINE.has(role) ? 'generic' : role, id: 0, states: statesOf(element, role) };
      if (element === this.active && element !== this.body) line.states?.push('active');
      if (scroll) line.states?.push(scroll);
      if (isStruck(appearance)) line.states?.push('struck');
      if (role.endsWith('dialog') && (role !== ownRole || isModal(element))) line.isModal = true;
      const described = this.elementLines.complete(element, line, box, isClickable, scope);
      return described && [described];
    }
    const mark = isStruck(appearance) && element.textContent.trim() ? '~~' : '';
    const isBlank = !isEmpty && !element.firstChild && scope.isVisible;
    const sign = isBlank ? tracked(kept, scope, () => signOf(element, scope)) : '';
    writer.write(sign, null, scope);
    return this.flatten(element, display, mark, writer, scope);
  }

  /** A wrapper leaves no line of its own, unless it is a card that keeps controls with their text. `mark` goes around its text. */
  private flatten(element: Element, display: string, mark: string, writer: LineWriter, scope: Scope): Line[] | null {
    if (
      display.startsWith('inline') ||
      display === 'contents' ||
      display === 'ruby' ||
      scope.inControl ||
      scope.inClickable ||
      mark
    ) {
      const gap = display === 'inline' || display === 'contents' || element.matches('code, kbd') ? '' : ' ';
      writer.write(gap + mark, null, scope);
      this.visitContent(element, writer, scope);
      writer.write(mark + gap, null, scope);
      return null;
    }
    const isInList =
      scope.lineDepth < MAX_LINE_DEPTH && tracked(this.options.kept, scope, () => hasSimilarSibling(element));
    const inner = new LineWriter();
    this.visitContent(element, inner, { ...scope, lineDepth: scope.lineDepth + Number(isInList) });
    inner.endLine();
    const lines = element === this.body ? inner.lines : joinShortTexts(inner.lines);
    const hasControl = (line: Line): boolean => CONTROLS.has(line.role) || (line.role === 'generic' && !!line.hasRef);
    if (!isInList || lines.length < 2 || !lines.some(hasControl)) return lines;
    const { inView, revealed } = scope;
    const marks = this.elementLines.marksOfRecord(element, scope);
    return [
      {
        role: 'generic',
        id: idOf(element),
        children: lines,
        states: marks.length ? marks : undefined,
        inView,
        revealed,
      },
    ];
  }

  private visitContent(element: Element, writer: LineWriter, scope: Scope): void {
    this.options.onEnter?.(element);
    const root = shadowOf(element);
    if (root) observeRoot(root);
    const showsText = scope.isVisible && !scope.inLabel;
    // Generated text matters where it is all that an element shows.
    if (showsText && !element.firstChild && !root) {
      const drawn = tracked(
        this.options.kept,
        scope,
        () => generatedText(element, '::before') + generatedText(element, '::after'),
      );
      writer.write(drawn, null, scope);
    }
    this.visitNodes(element, childrenOf(element), writer, scope);
    if (!element.hasAttribute('aria-owns')) return;
    for (const owned of byIds(element, 'aria-owns')) {
      if (!this.hasEnded && !contains(owned, element)) this.visit(owned, null, writer, scope);
    }
  }

  visitNodes(element: Element, nodes: Iterable<Node>, writer: LineWriter, scope: Scope): void {
    const isFolded = element.localName === 'details' && !element.hasAttribute('open');
    const showsText = scope.isVisible && !scope.inLabel && !isFolded;
    let gap: Gap | null = null;
    let rest = nodes[Symbol.iterator]();
    for (let next = rest.next(); !next.done; next = rest.next()) {
      const child = next.value;
      this.hasEnded ||= child === this.options.until;
      if (this.hasEnded) break;
      if (child instanceof Text) {
        if (showsText && !gap) writer.write(child.data, child, scope);
      } else if (child instanceof Element) {
        if (!this.options.pinned?.has(child) && this.shouldSkip(child, gap, scope)) {
          this.isPartial = true;
          this.options.kept?.spoil();
          gap ??= { first: child, last: child, count: 0, below: 0 };
          gap.last = child;
          gap.count++;
          this.hasEnded = this.aroundEnd.has(child);
          const skippedTo = gap.count % (LONG_RUN + 2) === 0 && child.parentElement === element && this.skipAhead(gap);
          if (skippedTo) rest = childrenFrom(element, skippedTo, true)[Symbol.iterator]();
        } else if (!SILENT.has(child.localName)) {
          if (gap) writer.push(gapLine(gap));
          gap = null;
          this.visit(child, element, writer, scope);
        }
      }
    }
    if (gap) writer.push(gapLine(gap));
  }

  /** Adds to a gap what would be skipped anyway, and gives the sibling after that. */
  private skipAhead(gap: Gap): Element | undefined {
    if (this.options.until) return;
    const isAbove = (each: Element): boolean => each.getBoundingClientRect().bottom < -this.height * SCREENS_AROUND;
    const skipsRest = gap.below > LONG_RUN || this.visits >= this.options.quota;
    const found = skipSiblings(gap.last, this.options.pinned ?? [], skipsRest ? undefined : isAbove);
    gap.count += found?.passed ?? 0;
    gap.last = found?.next.previousElementSibling ?? gap.last;
    return found?.next;
  }

  private shouldSkip(child: Element, gap: Gap | null, scope: Scope): boolean {
    if (gap && gap.below > LONG_RUN && child.nextElementSibling) return true;
    if (SILENT.has(child.localName)) return false;
    const over = this.visits - this.options.quota;
    // A line that is under way is finished first, so that no fold starts in the middle of one.
    if (over >= 0 && (gap || over >= LINE_ALLOWANCE || !isInMidLine(child))) return true;
    if (scope.domDepth > MAX_DOM_DEPTH) return true;
    if (!this.options.nearViewOnly || scope.inControl) return false;
    const { top, bottom, height } = child.getBoundingClientRect();
    if (height === 0) return !!gap && !child.firstElementChild;
    const isBelow = top > this.height * (1 + SCREENS_AROUND);
    if (isBelow && gap) gap.below++;
    return (isBelow || bottom < -this.height * SCREENS_AROUND) && !LANDMARKS.has(roleOf(child));
  }
}

/** A box that is positioned against something further out is not clipped by its parent. */
function unclippedChildren(parent: Element): Element[] {
  const escapes = (child: Element): boolean =>
    /^(absolute|fixed)$/.test(getComputedStyle(child).position) && (child as HTMLElement).offsetParent !== parent;
  return parent.childElementCount < LONG_RUN ? [...parent.children].filter(escapes) : [];
}

function isInMidLine(element: Element): boolean {
  const { display } = getComputedStyle(element);
  return display.startsWith('inline') || display === 'table-cell';
}
