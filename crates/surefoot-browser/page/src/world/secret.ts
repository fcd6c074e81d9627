// Enters a secret by the document's own editing commands, which cannot reach any other document.
import type { WorldMethods } from '../messages.generated';
import { actionTarget } from './act';
import { focused } from './dom';
import { afterKey, focusField, pick } from './edit';
import { kindOf, secretFields } from './field';
import { capture } from './watch';

function isTextControl(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** From now on it counts as a password field, and is drawn as one. */
function conceal(field: Element): void {
  secretFields.add(field);
  // In an editor, the page itself would read dots.
  if (isTextControl(field)) field.style.setProperty('-webkit-text-security', 'disc', 'important');
}

/** With the events of a key, which some fields need in order to move on. */
function insert(text: string, key: string): void {
  const field = focused();
  if (!field) return;
  const shared = { bubbles: true, composed: true, cancelable: true };
  const code = key.toUpperCase().charCodeAt(0);
  const keyEvent = (type: string): boolean =>
    (focused() ?? field).dispatchEvent(new KeyboardEvent(type, { ...shared, key, keyCode: code, which: code }));
  conceal(field);
  const isWanted =
    (text !== key || keyEvent('keydown')) &&
    field.dispatchEvent(new InputEvent('beforeinput', { ...shared, inputType: 'insertText', data: text }));
  if (isWanted) {
    conceal(focused() ?? field);
    document.execCommand('insertText', false, text);
  }
  keyEvent('keyup');
}

export const secretMethods = {
  trueOrigin: (): string => self.origin,

  async giveSecret(value: string, append: boolean, isByKey: boolean): Promise<void> {
    const target = actionTarget();
    if (kindOf(target, '') === 'picker') {
      conceal(target);
      pick(value);
      return;
    }
    await focusField(value, append);
    const keys = [...value];
    if (isByKey) {
      for (const key of keys) {
        insert(key, key);
        await afterKey();
      }
    } else {
      insert(value, keys.at(-1) ?? '');
    }
    // The page may have spread a code over the boxes beside this one.
    if (target instanceof HTMLInputElement && target.value.length === 1) {
      for (const box of (target.form ?? document).querySelectorAll('input')) {
        if (box.value.length === 1 && value.includes(box.value) && kindOf(box, '') === 'line') conceal(box);
      }
    }
  },
} satisfies Partial<WorldMethods>;

// The clipboard would carry the secret to any site. The browser stops these for a password field too.
capture(['copy', 'cut', 'dragstart'], (event) => {
  const field = focused();
  if (field && secretFields.has(field)) event.preventDefault();
});
