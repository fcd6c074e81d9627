// Reads what a ref is bound to. `same_control.ts` compares two such readings.

import { type RecordInfo, RecordReader } from './record';
import { currentRoute, followsRoute, type Route } from './route';
import { type Row, RowReader } from './row';
import { collapse } from './text';

export interface Identity {
  role: string;
  name: string;
  href: string | null;
  record: RecordInfo | null;
  /** The words beside a button that is in no list, which would be its card's if it joined one. */
  beside: RecordInfo | null;
  row: Row | null;
  form: FormKey | null;
  /** Set for a control that only the page's address ties to a subject. */
  route: Route | null;
  /** In milliseconds. */
  seenAt: number;
}

/** Which form a field is in. */
interface FormKey {
  /** What the form, the field's group and the field are called. */
  names: string;
  /** Where it is sent, and by which button. This changes when a new record has been saved. */
  purpose: string;
}

/** Reads identities, remembering what it read for as long as the page does not change. */
export class IdentityReader {
  private readonly records = new RecordReader();
  private readonly rows = new RowReader();
  private readonly purposes = new Map<Element, string>();
  private readonly route: Route;

  constructor(isOwnMove: boolean) {
    this.route = currentRoute(isOwnMove);
  }

  /** Only a control that can be acted on, `isActionable`, has a record. */
  of(element: Element, role: string, name: string, isActionable: boolean, earlier?: Identity | null): Identity {
    const record = isActionable ? this.records.around(element, role, earlier?.record) : null;
    const isAlone = isActionable && !record?.isRepeated;
    const isControl = isActionable && role !== 'heading' && role !== 'img';
    return {
      role,
      name,
      href: element.getAttribute('href'),
      record,
      beside: isAlone && role === 'button' ? this.records.beside(element) : null,
      row: isControl ? this.rows.around(element, earlier?.row) : null,
      form: element.matches('input, textarea, select') ? this.formOf(element as HTMLInputElement) : null,
      route: isAlone && followsRoute(element, role) ? this.route : null,
      seenAt: performance.now(),
    };
  }

  private formOf(field: HTMLInputElement): FormKey {
    // A form's fields mask its members, and are often called name or action.
    const read = (name: string): string => (field.form && Element.prototype.getAttribute.call(field.form, name)) ?? '';
    const legend = field.closest('fieldset')?.querySelector('legend')?.textContent;
    // Numbers in these are made up anew each time, or count rows.
    const names = [read('name'), read('aria-label'), legend, field.name].map((each) =>
      each?.replace(/\S*[\d:«]\S*/g, ''),
    );
    if (field.form && !this.purposes.has(field.form)) {
      const button = Element.prototype.querySelector.call(field.form, '[type=submit], button:not([type])');
      const label = button?.getAttribute('value') ?? button?.textContent;
      this.purposes.set(field.form, [read('id').replace(/.*[\d:«].*/, ''), read('action').split('?')[0], label].join());
    }
    return { names: collapse(names.join()), purpose: (field.form && this.purposes.get(field.form)) ?? '' };
  }
}
