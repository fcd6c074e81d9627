// ARIA roles, as Chromium's accessibility tree gives them.
import { closest, hasMoreElementsThan, isClippedAway, isVisible, parentOf, styleOf } from './dom';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

export const FIELDS = words('textbox searchbox combobox listbox spinbutton slider');
export const CHECKABLE = words('checkbox radio switch menuitemcheckbox menuitemradio');
export const CONTROLS = new Set([...FIELDS, ...CHECKABLE, ...words('button link menuitem option tab treeitem')]);
export const LANDMARKS = words('banner navigation main complementary contentinfo search form region');
/** Given a ref, so that they can be read, opened or scrolled. */
export const CONTAINERS = new Set([
  ...LANDMARKS,
  ...words(`alert alertdialog application article dialog feed grid iframe list log menu menubar progressbar meter
    radiogroup status table tablist tabpanel timer toolbar tree treegrid`),
]);
/** Their text runs on in the line around them. */
export const INLINE = words(`code deletion emphasis insertion mark strong subscript superscript time none rowgroup
  sectionheader sectionfooter`);
export const NAMED_BY_CONTENT = new Set([
  ...CHECKABLE,
  ...words('button heading link menuitem option tab tooltip treeitem'),
]);

const KNOWN = new Set([
  ...CONTROLS,
  ...CONTAINERS,
  ...INLINE,
  ...words(`blockquote caption cell columnheader definition document figure generic gridcell group heading img listitem
    marquee math note paragraph row rowheader scrollbar separator term tooltip`),
]);

const DROPDOWN_BOX = /(dropdown|select|combo|picker)[-_]*(trigger|toggle|button|btn|control|selection|display)(\s|$)/i;
const SYNONYMS = new Map(Object.entries({ presentation: 'none', image: 'img', directory: 'list' }));

const BY_TAG = new Map(
  Object.entries({
    article: 'article',
    blockquote: 'blockquote',
    button: 'button summary',
    caption: 'caption',
    code: 'code',
    definition: 'dd',
    deletion: 'del s',
    dialog: 'dialog',
    emphasis: 'em',
    figure: 'figure',
    form: 'form',
    group: 'fieldset details optgroup address hgroup',
    heading: 'h1 h2 h3 h4 h5 h6',
    iframe: 'iframe frame',
    insertion: 'ins',
    list: 'ul ol menu',
    main: 'main',
    mark: 'mark',
    math: 'math',
    meter: 'meter',
    navigation: 'nav',
    option: 'option',
    paragraph: 'p',
    progressbar: 'progress',
    search: 'search',
    separator: 'hr',
    status: 'output',
    strong: 'strong',
    subscript: 'sub',
    superscript: 'sup',
    table: 'table',
    term: 'dt dfn',
    textbox: 'textarea',
    time: 'time',
  }).flatMap(([role, tags]) => [...words(tags)].map((tag) => [tag, role] as const)),
);

const BY_INPUT_TYPE = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    file: 'button',
    image: 'button',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);

/** The tags to which `implicitRole` gives a role by more than their name. */
const SOMETIMES = Object.entries({
  'a, area': 'link',
  input: `textbox combobox ${[...BY_INPUT_TYPE.values()].join(' ')}`,
  select: 'listbox combobox',
  'img, svg': 'img',
  'header, footer': 'banner contentinfo sectionheader sectionfooter',
  aside: 'complementary',
  section: 'region',
  li: 'listitem',
  'div, span': 'textbox combobox',
  'body, [contenteditable]': 'textbox',
  tr: 'row',
  'td, th': 'cell gridcell rowheader columnheader',
});

/** A selector for every element that may have one of these roles, and some more. */
export function selectorOfRoles(roles: string[]): string {
  if (roles.includes('generic') || roles.includes('none')) return '*';
  const tags = [...BY_TAG, ...SOMETIMES].filter(([, own]) => own.split(' ').some((role) => roles.includes(role)));
  return ['[role]', ...tags.map(([tag]) => tag)].join();
}

export function roleOf(element: Element): string {
  const explicit = element
    .getAttribute('role')
    ?.toLowerCase()
    .split(/\s+/)
    .map((token) => SYNONYMS.get(token) ?? token)
    .find((token) => KNOWN.has(token));
  if (element.localName === 'iframe' && element instanceof HTMLIFrameElement) return 'iframe';
  if (!explicit) return implicitRole(element);
  if (!CONTROLS.has(explicit) && element.hasAttribute('contenteditable') && isEditingHost(element)) return 'textbox';
  // What takes focus cannot be presentational.
  return explicit === 'none' && (element as HTMLElement).tabIndex >= 0 ? implicitRole(element) : explicit;
}

export const HEADING = 'h1, h2, h3, h4, h5, h6, [role=heading]';

export function levelOf(heading: Element): number {
  const level = Number(heading.ariaLevel);
  return Number.isInteger(level) && level > 0 ? level : Number(/^h(\d)$/.exec(heading.localName)?.[1] ?? 2);
}

export function isLabelled(element: Element): boolean {
  return element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby') || element.hasAttribute('title');
}

/** The text and the selection of an editor that draws them itself. */
interface EditContext {
  text: string;
  updateSelection(start: number, end: number): void;
}

export function editContextOf(element: Element): EditContext | undefined {
  // A form's field may have this name.
  return element.localName === 'form'
    ? undefined
    : ((element as { editContext?: EditContext }).editContext ?? undefined);
}

export function isEditingHost(element: Element): boolean {
  if (editContextOf(element)) return true;
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return element === document.body || !element.parentElement?.isContentEditable;
}

function isWithin(element: Element, selector: string): boolean {
  return closest(parentOf(element), (each) => each.matches(selector)) !== null;
}

function implicitRole(element: Element): string {
  const tag = element.localName;
  if ((element.hasAttribute('contenteditable') || tag === 'body') && isEditingHost(element)) return 'textbox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : 'generic';
    case 'input': {
      const { type, list } = element as HTMLInputElement;
      const role = BY_INPUT_TYPE.get(type) ?? 'textbox';
      return list && (role === 'textbox' || role === 'searchbox') ? 'combobox' : role;
    }
    case 'select': {
      const { multiple, size } = element as HTMLSelectElement;
      return multiple || size > 1 ? 'listbox' : 'combobox';
    }
    case 'img':
      return element.getAttribute('alt') === '' && !isLabelled(element) ? 'none' : 'img';
    case 'svg':
      return isLabelled(element) || element.querySelector(':scope > title') ? 'img' : 'generic';
    case 'header':
    case 'footer':
      if (isWithin(element, 'article, aside, main, nav, section, [role=main], [role=article]')) return `section${tag}`;
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'aside':
      return isLabelled(element) || !isWithin(element, 'article, aside, nav, section') ? 'complementary' : 'generic';
    case 'section':
      return isLabelled(element) ? 'region' : 'generic';
    case 'li':
      return element.parentElement && roleOf(element.parentElement) === 'none' ? 'none' : 'listitem';
    case 'div':
    case 'span':
      return editContextOf(element) ? 'textbox' : isDropdown(element) ? 'combobox' : 'generic';
    case 'tr':
    case 'td':
    case 'th':
      return tablePartRole(element);
    default:
      return BY_TAG.get(tag) ?? 'generic';
  }
}

/** The box of a dropdown that has no ARIA, as its class and its pointer show. */
function isDropdown(element: Element): boolean {
  const hasClass = (each: Element): boolean => DROPDOWN_BOX.test(each.getAttribute('class') ?? '');
  if (!hasClass(element) || styleOf(element).cursor !== 'pointer' || hasMoreElementsThan(element, 20)) return false;
  const isPart = closest(
    parentOf(element),
    (each) => each.matches('[role=combobox], button, a[href]') || hasClass(each),
  );
  return !isPart && !element.querySelector('input, select, button, a[href], [role]') && !!element.textContent.trim();
}

/** By its ARIA, or for a button by its class or its arrow. */
export function opensPopup(element: Element): boolean {
  if (element.ariaHasPopup) return element.ariaHasPopup !== 'false';
  if (element.localName !== 'button' && element.role !== 'button') return false;
  const hasArrow =
    /[▾▼⌄⏷]\s*$/.test(element.textContent) || !!element.querySelector('[class*=caret], [class*=chevron-down]');
  const hasClass =
    DROPDOWN_BOX.test(element.getAttribute('class') ?? '') || !!element.parentElement?.matches('[class$=dropdown]');
  return hasArrow || hasClass || element.matches('[aria-expanded], [popovertarget]');
}

function tablePartRole(part: Element): string {
  const table = part.closest('table');
  const tableRole = table ? roleOf(table) : 'none';
  if (tableRole === 'none') return 'none';
  if (part.localName === 'tr') return 'row';
  if (part.localName === 'td') return tableRole === 'table' ? 'cell' : 'gridcell';
  const scope = part.getAttribute('scope');
  if (scope) return scope.startsWith('row') ? 'rowheader' : 'columnheader';
  const besideData = [part.nextElementSibling, part.previousElementSibling].some(
    (cell) => cell?.localName === 'td' && cell.hasChildNodes(),
  );
  return besideData && !part.closest('thead') ? 'rowheader' : 'columnheader';
}

/** Icons and duplicates are hidden from assistive technology, but so is a whole page behind a dialog. */
export function isDecoration(element: Element): boolean {
  if (element.localName === 'svg' || element.matches('input[tabindex="-1"], textarea[tabindex="-1"]')) return true;
  return element.getElementsByTagName('*').length < 4 && !element.matches('a, button, :has(a, button, input)');
}

/** A library that draws its own list or chips keeps the form's field, out of sight and out of the keyboard's reach. */
export function isReplacedField(element: Element): boolean {
  if (element.getAttribute('tabindex') !== '-1') return false;
  if (element.localName === 'select')
    return element.ariaHidden === 'true' || !isVisible(element) || isClippedAway(element);
  const isTextField = element.matches('textarea, input:is([type=text], [type=email], :not([type]))');
  const { offsetLeft, offsetWidth } = element as HTMLElement;
  return isTextField && offsetLeft + offsetWidth < 0;
}
