// Gives an element's line its name, content, marks and ref.

import type { Line } from '../messages.generated';
import { clickables } from './clickable';
import { Coverage } from './coverage';
import { lineName } from './diagram';
import { frameIds } from './frames';
import { guessName } from './guess';
import { type KeptLines, tracked } from './kept_lines';
import { areasOf, describeField, isUnloadedFrame, urlOf } from './line';
import { LineWriter, nameByText, setContent, soleControl } from './line_writer';
import { marksOfControl, marksOfRecord } from './marks';
import { nameOf } from './name';
import { assignRefs, idOf, type OwnAction, type RefRequest } from './refs';
import { CHECKABLE, CONTAINERS, CONTROLS, FIELDS, NAMED_BY_CONTENT } from './role';
import type { Scope } from './scope';
import { clip, collapse } from './text';

/** A clickable box that is higher than this is more than the frame of the control in it. */
const MAX_FRAME_HEIGHT = 80;
/** Their items are controls of their own, even if a wrapper listens for them all. */
const ITEM_CONTAINERS = new Set(['menu', 'menubar', 'tablist', 'toolbar', 'tree']);

type VisitContent = (element: Element, writer: LineWriter, scope: Scope) => void;

/** For one walk. */
export class ElementLines {
  readonly requests: RefRequest[] = [];
  readonly coverage = new Coverage();

  constructor(
    private readonly visitContent: VisitContent,
    private readonly width: number,
    private readonly subject?: Element,
    private readonly kept?: KeptLines,
  ) {}

  /** Refs and covers can be told only once all lines are known. */
  finish(own: OwnAction | null): void {
    assignRefs(this.requests, own);
    this.coverage.markCovered();
  }

  marksOfRecord(element: Element, scope: Scope): string[] {
    return tracked(this.kept, scope, () => marksOfRecord(element, scope.inControl));
  }

  /** `null` if the element turns out to say nothing. */
  complete(element: Element, line: Line, box: DOMRect, isClickable: boolean, scope: Scope): Line | null {
    const { role } = line;
    const isControl = CONTROLS.has(role) || isClickable;
    line.name = tracked(this.kept, scope, () => nameOf(element, role));
    if (role === 'img' && document.contentType.startsWith('image/')) line.name ||= document.title;
    if (role === 'img') line.children = areasOf(element);
    if (line.children && scope.inView) this.kept?.spoil();
    if (role === 'img' && !line.name && !line.children && !isClickable && element !== this.subject) return null;
    if (scope.inView) line.inView = true;
    if (scope.revealed) line.revealed = true;
    if (role === 'link') line.url = urlOf(element);
    if (role === 'iframe' && isUnloadedFrame(element)) line.text = 'not loaded yet; scroll to it';
    else if (role === 'iframe') line.frame = frameIds.get(element);
    const total = Number(element.ariaRowCount ?? element.firstElementChild?.ariaSetSize);
    if (total > 0) line.states?.push(`total=${total}`);

    if (role !== 'iframe' && !isPicture(element, role) && !describeField(element, line)) {
      const inner = new LineWriter();
      const inControl =
        (scope.inControl && !ITEM_CONTAINERS.has(role)) ||
        (NAMED_BY_CONTENT.has(role) && role !== 'heading') ||
        (role === 'combobox' && scope.hasPointer && !element.role);
      const inClickable = (scope.inClickable && !ITEM_CONTAINERS.has(role)) || isClickable;
      this.visitContent(element, inner, { ...scope, lineDepth: scope.lineDepth + 1, inControl, inClickable });
      inner.endLine();
      setContent(line, inner.lines);
      if (isClickable && element.localName === 'g') nameByText(line);
    }

    const control = isClickable && element !== this.subject && box.height < MAX_FRAME_HEIGHT && soleControl(line);
    if (control) return control;
    const isBare = !line.name && !line.text && !line.children;
    const takesGuess = FIELDS.has(role)
      ? !line.name
      : isBare && isControl && !role.endsWith('cell') && !role.endsWith('header');
    const guess = takesGuess && tracked(this.kept, scope, () => lineName(element) || guessName(element, role));
    if (guess) Object.assign(line, { name: guess, isNameGuessed: true });
    if (isClickable) clickables.add(element);
    // An icon that is a character says less than its tooltip.
    const title =
      isControl &&
      !scope.inClickable &&
      !line.text &&
      !line.children &&
      !FIELDS.has(role) &&
      !/[\p{L}\p{N}]/u.test(line.name ?? '') &&
      element.getAttribute('title');
    if (title && title !== line.name) line.text = clip(collapse(title), 60);
    const isOffscreen = isControl && box.width > 0 && (box.right <= 0 || box.left >= this.width);
    if (isOffscreen && element.localName !== 'input') line.states?.push('offscreen');
    const isRecord = role === 'row' || role === 'listitem' || (role === 'generic' && isControl);
    const marks = isRecord ? this.marksOfRecord(element, scope) : marksOfControl(element, role);
    for (const mark of marks) if (!line.states?.includes(mark)) line.states?.push(mark);
    const isActionable = isControl || role === 'heading' || role === 'img';
    const isScroller = line.states?.some((state) => state.startsWith('scrollable'));
    if (isActionable || isScroller || CONTAINERS.has(role) || element === this.subject) {
      line.hasRef = true;
      // Words with a number beside a field may be a count or a status, which changes while the field stays the same.
      const isSteady = !guess || !(FIELDS.has(role) || CHECKABLE.has(role)) || !/\d/.test(guess);
      const name = (isSteady && line.name) || (isClickable ? wordsOfClickable(element) : '');
      const receive = (id: number): void => {
        line.id = id;
      };
      const request = { element, role, name, isActionable, receive };
      this.requests.push(request);
      this.kept?.noteRequest(request);
      if (isControl && scope.inView) {
        const control = { element, box, line };
        this.coverage.addControl(control);
        this.kept?.noteControl(control);
      }
    } else if (isBare && !role.endsWith('cell') && !role.endsWith('header')) {
      return null;
    } else {
      line.id = idOf(element);
    }
    if (!line.states?.length) line.states = undefined;
    return line;
  }
}

/** The options of a select are left out, since every row of a list has the same. */
function wordsOfClickable(element: Element): string {
  const selects = [...element.querySelectorAll('select')];
  return clip(
    collapse(selects.reduce((text, select) => text.replace(select.textContent, ' '), element.textContent)),
    80,
  );
}

/** An SVG with text in it is a diagram, unless it says that it is one picture. */
function isPicture(element: Element, role: string): boolean {
  return element.localName === 'svg' && (role === 'img' || !element.querySelector('text'));
}
