// What using a control would submit, and what that is for.
import type { Control } from '../messages.generated';
import { dialogSubjects } from './dialog_subject';
import { closest, isRendered } from './dom';
import { checkedOf, currentValue, FIELD, hasShownLabel, isPassword, kindOf } from './field';
import { nameOf } from './name';
import { isInList, submitIdentity } from './refs';
import { CHECKABLE, roleOf } from './role';
import { otherCardTest, sentWith } from './sent_fields';
import { collapse } from './text';

const MAX_FIELDS = 300;
const USER_NAME = /user|login|e-?mail|account|phone/i;

export function describeSubmit(
  element: Element,
  role: string,
  name: string,
): Pick<Control, 'identity' | 'otherWays' | 'postsTo' | 'submitter'> {
  const submitter = submitterFor(element);
  const isInOtherCard = otherCardTest(submitter);
  const fields = sentWith(element, FIELD)
    .slice(0, MAX_FIELDS)
    .filter((field) => isRendered(field) || hasShownLabel(field) || field.matches('[type=file]'))
    .filter((field) => field === element || !(isUnrelated(field, submitter) || isInOtherCard(field)));
  const texts = fields.filter((field) => /^(line|area|editor)$/.test(kindOf(field, '')));
  // With no text to send, the page's address is what says which record it is about.
  const subject = texts.some(currentValue) || isInList(submitter) ? [] : idsInAddress();
  const own = [submitIdentity(submitter), fields.map(valueForIdentity), ...subject];
  // A dialog that names its row is the same submit, however it was opened.
  const about = (row: string): string => JSON.stringify(!row || own.join().includes(row) ? own : [...own, row]);
  // A submit whose row is not certain is stored with none, and so holds back that of any row.
  const rows = dialogSubjects(submitter);
  const [identity = '', ...others] = new Set((rows.length === 1 ? [...rows, ''] : ['', ...rows]).map(about));
  const button = formsButtonAt(submitter);
  const kind = kindOf(element, role);
  return {
    identity,
    otherWays: others.map((other) => ({ label: null, identity: other })),
    postsTo: (button && postedTo(button)) ?? null,
    submitter: {
      label:
        (submitter === element ? name : nameOf(submitter, 'button')) || collapse(element.textContent.slice(0, 100)),
      isFormsButton: !!button,
      isField: CHECKABLE.has(role) || role === 'option' || kind === 'select' || kind === 'check' || kind === 'radio',
      isInSearch: isForSearch(element) || (!!button && texts.length === 1 && texts.every(isForSearch)),
      isInSignInForm: isSignInForm(texts),
    },
  };
}

/** Search boxes, filters and other rows' fields are left out, so that using one between two tries keeps them equal. */
function isUnrelated(field: Element, submitter: Element): boolean {
  const isFilter = (): boolean => field.matches('input') && /^filter\b/i.test(nameOf(field, 'textbox'));
  const [row, ownRow] = [field, submitter].map((each) => each.closest('tr, [role=row]'));
  const isInOtherRow =
    !!row && !!ownRow && row !== ownRow && row.parentElement === ownRow.parentElement && !field.closest('form');
  // A form sends its own search box.
  const { form } = field as HTMLInputElement;
  const isSent = !!form && form.contains(submitter) && !ownRow;
  return isInOtherRow || (!isSent && (isFilter() || isForSearch(field)));
}

/** Only short numbers. Longer ids, and those with letters, may be a session's, and new with each try. */
function idsInAddress(): string[] {
  const { pathname, hash, searchParams } = new URL(location.href);
  const inQuery = [...searchParams].filter(([name]) => /(^|_)id$|Id$/.test(name)).map(([, value]) => value);
  return [...`${pathname}/${hash}`.split('/'), ...inQuery].filter((part) => /^\d{1,9}$/.test(part));
}

export function isForSearch(element: Element): boolean {
  if (!(element instanceof HTMLInputElement) || kindOf(element, '') !== 'line') return false;
  // A list's search box picks what the form then sends.
  if (element.role === 'combobox' || element.hasAttribute('aria-autocomplete')) return false;
  const isInSearch = !!closest(element, (each) => each.matches('search, [role=search]'));
  return isInSearch || roleOf(element) === 'searchbox' || /^search\b/i.test(nameOf(element, 'textbox'));
}

/** Enter in a form's field is the same submit as a click on its default button. */
export function submitterFor(element: Element): Element {
  const { form } = element as HTMLInputElement;
  if (!(form instanceof HTMLFormElement) || kindOf(element, '') !== 'line') return element;
  return (
    [...form.querySelectorAll('button, input')].find((each) => (each as HTMLInputElement).type === 'submit') ?? element
  );
}

function valueForIdentity(field: Element): string {
  if (field.matches('[type=checkbox], [type=radio]')) return checkedOf(field);
  // Even a hash of a password should not be stored.
  return isPassword(field) ? `${currentValue(field).length}` : currentValue(field);
}

function formsButtonAt(element: Element): HTMLInputElement | undefined {
  const button = closest(element, (each) => each.matches('button, input')) as HTMLInputElement | null;
  return button?.form && /^(submit|image)$/.test(button.type) ? button : undefined;
}

function postedTo(button: HTMLInputElement): string | undefined {
  // A form's fields mask its members, and are often called method or action.
  const read = (name: string): string | null =>
    button.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(button.form, name);
  if (read('method')?.toLowerCase() !== 'post') return;
  const action = read('action') || location.href;
  const base = button.baseURI;
  return URL.canParse(action, base) ? new URL(action, base).href : undefined;
}

function isSignInForm(texts: Element[]): boolean {
  const [password, second] = texts.filter(isPassword);
  if (!password || second || password.matches('[autocomplete*=new-password]') || texts.length > 2) return false;
  const hints = (field: Element): string =>
    [
      ...['name', 'id', 'type', 'autocomplete'].map((name) => field.getAttribute(name)),
      nameOf(field, 'textbox'),
    ].join();
  return texts.every((field) => field === password || USER_NAME.test(hints(field)));
}
