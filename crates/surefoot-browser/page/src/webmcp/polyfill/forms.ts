// Form tools for a browser that has none: finding them, and a call from the filling to the response.
import type { PolyfillAnswer } from '../../messages.generated';
import { apply, listen, wrap } from '../../probe/wrap';
import { elementsOf, type FormControl, parametersOf, submitButtonOf } from '../controls';
import { type Input, reasonOf } from '../types';
import { fill, schemaOf, takes } from './parameters';
import { completed, isOriginKeyed, isToolName } from './rules';

interface FormCall {
  input: Input;
  signal: AbortSignal;
  autosubmits: boolean;
  onFilled(): void;
}

interface Waiting {
  schema: string;
  end(answer: PolyfillAnswer | Promise<PolyfillAnswer>): void;
}

const { getAttribute } = Element.prototype;
const shadowRoots = new Set<WeakRef<ShadowRoot>>();
const waiting = new Map<HTMLFormElement, Waiting>();
/** The submits that end a call. */
const invoked = new WeakMap<Event, Waiting>();

/** By name. Of two with one name the first counts. */
export function findForms(): Map<string, HTMLFormElement> {
  const forms = new Map<string, HTMLFormElement>();
  for (const root of shadowRoots) if (!root.deref()) shadowRoots.delete(root);
  for (const root of isOriginKeyed() ? [document, ...[...shadowRoots].flatMap((root) => root.deref() ?? [])] : []) {
    for (const form of root.isConnected
      ? root.querySelectorAll<HTMLFormElement>('form[toolname][tooldescription]')
      : []) {
      const name = getAttribute.call(form, 'toolname') ?? '';
      if (isToolName(name) && !forms.has(name)) forms.set(name, form);
    }
  }
  return forms;
}

export function runForm(
  form: HTMLFormElement,
  { input, signal, autosubmits, onFilled }: FormCall,
): Promise<PolyfillAnswer> {
  return new Promise((resolve) => {
    const parameters = parametersOf(form);
    const button = submitButtonOf(form);
    if (!autosubmits && !button) return resolve({ status: 'threw', text: 'No submit button was found' });
    const wanted = Object.entries(input).map(([name, value]) => ({ name, value, parameter: parameters.get(name) }));
    const unfit = wanted.find(({ parameter, value }) => !parameter || !takes(parameter, value));
    if (unfit) return resolve({ status: 'unfit', text: `Invalid value for parameter ${unfit.name}` });

    waiting.get(form)?.end({ status: 'cancelled', text: 'a later call took the form over' });
    for (const { parameter, value } of wanted) if (parameter) fill(parameter, value);
    const call: Waiting = {
      schema: JSON.stringify(schemaOf(form)),
      end(answer): void {
        if (waiting.get(form) === call) waiting.delete(form);
        resolve(answer);
      },
    };
    waiting.set(form, call);
    signal.addEventListener('abort', () => call.end({ status: 'cancelled', text: '' }));
    onFilled();
    if (!autosubmits) return button?.focus();
    if (!waiting.has(form)) return;

    HTMLFormElement.prototype.requestSubmit.call(form, button);
    if (!waiting.has(form)) return;
    const invalid = (elementsOf(form) as FormControl[]).filter(
      (control) => control.willValidate && !control.validity.valid,
    );
    call.end({
      status: 'invalid',
      text: invalid.map(({ name, validationMessage }) => `${name}: ${validationMessage}`).join(' '),
    });
  });
}

export function checkWaitingForms(): void {
  for (const [form, call] of waiting) {
    const isAsItWas = [...findForms().values()].includes(form) && JSON.stringify(schemaOf(form)) === call.schema;
    if (!isAsItWas) call.end({ status: 'cancelled', text: 'its definition was updated' });
  }
}

/** Neither event leaves a shadow tree, so each root has its listeners. */
function watch(root: EventTarget): void {
  listen(root, 'submit', (event) => {
    const form = event.target as HTMLFormElement;
    const call = waiting.get(form);
    if (!call || !event.isTrusted) return;
    waiting.delete(form);
    invoked.set(event, call);
    // By then the page's handlers have had their chance to respond.
    setTimeout(() => call.end({ status: 'submitted', text: '' }));
  });
  listen(root, 'reset', (event) => {
    waiting.get(event.target as HTMLFormElement)?.end({ status: 'cancelled', text: 'by a form reset' });
  });
}

export function installFormApi(): void {
  watch(window);
  wrap(Element.prototype, 'attachShadow', (native, self, args) => {
    const root = apply(native, self, args) as ShadowRoot;
    shadowRoots.add(new WeakRef(root));
    watch(root);
    return root;
  });
  Object.defineProperties(SubmitEvent.prototype, {
    agentInvoked: {
      configurable: true,
      get(this: SubmitEvent): boolean {
        return invoked.has(this);
      },
    },
    respondWith: {
      configurable: true,
      writable: true,
      value(this: SubmitEvent, response: unknown): void {
        const call = invoked.get(this);
        if (!call || !this.defaultPrevented || this.eventPhase === Event.NONE) {
          throw new DOMException(
            'respondWith is for the submit of an agent, after preventDefault.',
            'InvalidStateError',
          );
        }
        const threw = (error: unknown): PolyfillAnswer => ({ status: 'threw', text: reasonOf(error) });
        call.end(Promise.resolve(response).then(completed).catch(threw));
      },
    },
  });
}
