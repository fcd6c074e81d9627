// Lets a script that only reads make the harmless calls that V8's side-effect check does not know to be harmless.
//
// While the script runs, each such built-in has a stand-in. That notes the call and gives a placeholder. The real call
// is then made outside the check, with arguments that have been through JSON, and the script runs again with the
// answer. Nothing of the script ever runs outside the check. The page's own code gets the built-in as it was.
/**
 * @param {Node} subject
 * @param {string[]} words Those of the script.
 */
(subject, words) => {
  /**
   * @typedef {(...args: any[]) => any} Callable
   * @typedef {{ self: unknown, key: string, call: () => unknown }} Need
   * @typedef {{ needs: Need[], steps: number, stoppedAt: string | null, answer: () => void }} Round
   * @typedef {(round: Round, native: Callable, self: any, args: any[]) => unknown} StandIn
   */
  const get = (/** @type {any} */ owner, /** @type {string} */ name) => owner[name];
  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
  /** @type {Map<unknown, Map<string, { value?: unknown, error?: unknown }>>} */
  const answers = new Map();
  /** @type {{ owner: object, name: string, own: PropertyDescriptor, replacement: PropertyDescriptor }[]} */
  const replacements = [];
  let lastStep = 0;

  // Code under the check can change only what it has made itself. So a stand-in finds the round among the arguments
  // of this function, which has them only while the script is running.
  /**
   * @param {Round} _round
   * @param {() => unknown} work
   */
  function enter(_round, work) {
    return work();
  }

  /** @type {(owner: object | undefined, name: string, part: 'value' | 'get', standIn: StandIn) => void} */
  const replace = (owner, name, part, standIn) => {
    const own = owner && getOwnPropertyDescriptor(owner, name);
    const native = own?.[part];
    if (!owner || !own?.configurable || typeof native !== 'function') return;
    if (replacements.some((each) => each.owner === owner && each.name === name)) return;
    const proxy = new Proxy(native, {
      apply: (_, self, args) =>
        enter.arguments ? standIn(enter.arguments[0], native, self, args) : apply(native, self, args),
      construct: (_, args, target) =>
        enter.arguments ? standIn(enter.arguments[0], native, null, args) : construct(native, args, target),
    });
    replacements.push({ owner, name, own, replacement: { ...own, [part]: proxy } });
  };

  /** @type {(name: string, placeholder: Callable, call: (native: Callable, self: any, args: any[]) => unknown) => StandIn} */
  const asking = (name, placeholder, call) => (round, native, self, args) => {
    const json = JSON.stringify(args);
    const key = `${name} ${json}`;
    const known = answers.get(self)?.get(key);
    if (known && 'error' in known) throw known.error;
    if (known) return Array.isArray(known.value) ? [...known.value] : known.value;
    round.needs.push({ self, key, call: () => call(native, self, JSON.parse(json)) });
    return placeholder(self);
  };

  /** A page's own function in a built-in's place might do anything. */
  const isNative = (/** @type {unknown} */ given) =>
    /\{ \[native code\] \}$/.test(Function.prototype.toString.call(given));

  /** @type {(owner: any, names: string, placeholder: Callable, convert?: Callable, part?: 'value' | 'get') => void} */
  const allow = (owner, names, placeholder, convert = (value) => value, part = 'value') => {
    for (const name of names.split(' ')) {
      const native = owner && getOwnPropertyDescriptor(owner, name)?.[part];
      if (typeof native !== 'function' || !isNative(native)) continue;
      replace(
        owner,
        name,
        part,
        asking(name, placeholder, (_, self, args) => convert(apply(native, self, args))),
      );
    }
  };

  /** @type {(source: any) => Record<string, unknown>} */
  const fieldsOf = (source) => {
    /** @type {Record<string, unknown>} */
    const fields = {};
    // The check stops `source[name]` in such a loop.
    for (const name in source) if (typeof get(source, name) !== 'function') fields[name] = get(source, name);
    return fields;
  };
  const list = (/** @type {Iterable<unknown>} */ items) => [...items];
  const itself = (/** @type {unknown} */ self) => self;
  const no = () => false;
  const empty = () => '';
  const none = () => list([]);

  // Written out like this, the check sees that they change only what the script has made.
  /** @type {(target: any, entries: Iterable<[string, unknown]>) => object} */
  const withEntries = (target, entries) => {
    for (const [name, value] of entries) target[name] = value;
    return target;
  };
  replace(Object, 'fromEntries', 'value', (_round, _native, _self, [entries]) => withEntries({}, entries));
  replace(Object, 'assign', 'value', (_round, _native, _self, [target, ...sources]) =>
    withEntries(
      target,
      sources.flatMap((source) => Object.entries(source ?? {})),
    ),
  );
  replace(DOMRectReadOnly.prototype, 'toJSON', 'value', (_round, _native, self) => fieldsOf(self));
  for (const { prototype } of [Document, DocumentFragment]) {
    replace(prototype, 'getElementById', 'value', (_round, _native, self, [id]) => {
      return [...self.querySelectorAll('[id]')].find((each) => each.getAttribute('id') === String(id)) ?? null;
    });
  }
  // The check allows this one, but each call gives a new object, for which no answer would be known in the next round.
  replace(window, 'getComputedStyle', 'value', (round, native, _self, [element, pseudo]) => {
    const standIn = asking(
      'getComputedStyle',
      () => native(element, pseudo),
      (_, self, args) => native(self, args[0]),
    );
    return isNative(native) ? standIn(round, native, element, [pseudo]) : native(element, pseudo);
  });
  allow(CSSStyleDeclaration.prototype, 'getPropertyValue getPropertyPriority item', empty);
  allow(Element.prototype, 'matches checkVisibility', no);
  allow(Element.prototype, 'closest', itself);
  allow(Element.prototype, 'getClientRects getAnimations', none, list);
  allow(Node.prototype, 'getRootNode', () => document);
  allow(
    HTMLElement.prototype,
    'dataset',
    () => ({}),
    (dataset) => ({ ...dataset }),
    'get',
  );
  allow(SVGGraphicsElement.prototype, 'getBBox', () => ({}), fieldsOf);
  allow(Document.prototype, 'elementFromPoint', () => document.documentElement);
  allow(Document.prototype, 'elementsFromPoint getAnimations', none);
  allow(Object.getPrototypeOf(document.fonts), 'check', no);
  allow(CustomElementRegistry.prototype, 'get', no);
  allow(CSS, 'supports escape', empty);
  allow(window, 'atob btoa', empty);
  allow(
    window,
    'matchMedia',
    () => ({}),
    ({ media, matches }) => ({ media, matches }),
  );
  allow(Performance.prototype, 'getEntries getEntriesByType getEntriesByName', none, (entries) =>
    JSON.parse(JSON.stringify(entries)).map((/** @type {object} */ entry) =>
      Object.setPrototypeOf(entry, {
        toJSON() {
          return this;
        },
      }),
    ),
  );
  allow(Reflect.get(window, 'PerformanceTiming')?.prototype, 'toJSON', () => ({}));

  // A copy, since the check refuses to list the items of the real one. What would change it is still the built-in.
  const storageMethods = Object.create(Storage.prototype, {
    length: {
      get() {
        return Object.keys(this).length;
      },
    },
    key: {
      value(/** @type {number} */ index) {
        return Object.keys(this)[index] ?? null;
      },
    },
    getItem: {
      value(/** @type {string} */ key) {
        return Object.keys(this).includes(`${key}`) ? this[key] : null;
      },
    },
  });
  const storageOf = (/** @type {object} */ items) => ({ __proto__: storageMethods, ...items });
  allow(window, 'localStorage sessionStorage', () => Object.create(storageMethods), storageOf, 'get');

  const blank = new URL('http://localhost/');
  const blankFields = fieldsOf(blank);
  const urlMethods = {
    toString() {
      return Reflect.get(this, 'href');
    },
    toJSON() {
      return Reflect.get(this, 'href');
    },
  };
  if (isNative(URL) && isNative(URLSearchParams)) {
    replace(window, 'URL', 'value', (round, native, self, args) => {
      const make = (/** @type {Callable} */ _, /** @type {unknown} */ _self, /** @type {unknown[]} */ given) => ({
        __proto__: urlMethods,
        ...fieldsOf(construct(native, given)),
      });
      return asking('URL', () => blankFields, make)(
        round,
        native,
        self,
        args.map((each) => each?.href ?? each),
      );
    });
    replace(
      window,
      'URLSearchParams',
      'value',
      asking(
        'URLSearchParams',
        () => blankFields.searchParams,
        (native, _, args) => construct(native, args),
      ),
    );
  }
  allow(URLSearchParams.prototype, 'get has toString', empty);
  allow(URLSearchParams.prototype, 'getAll', none);

  // V8 does not say what it stopped. So the other built-ins that the script names count a step before and after each
  // call, and a round can be ended at any step: the last one that is reached tells which call did not return.
  /** @type {(round: Round, name: string) => void} */
  const step = (round, name) => {
    if (++round.steps !== lastStep) return;
    round.stoppedAt = name;
    throw null;
  };
  /** @type {(name: string) => StandIn} */
  const counting = (name) => (round, native, self, args) => {
    step(round, name);
    const result = apply(native, self, args);
    step(round, '');
    return result;
  };
  const interfaces = `EventTarget Node Element HTMLElement HTMLInputElement HTMLSelectElement HTMLTextAreaElement
    HTMLFormElement HTMLMediaElement HTMLDialogElement HTMLCanvasElement Document DOMTokenList CSSStyleDeclaration
    Storage History Navigator Performance`.split(/\s+/);
  for (const owner of [window, ...interfaces.map((name) => Reflect.get(window, name)?.prototype)]) {
    for (const word of words.filter((each) => /^[a-z]/.test(each) && each !== 'constructor' && each !== 'eval')) {
      replace(owner, word, 'value', counting(`${word}()`));
    }
  }

  return {
    /** @param {number} step The one at which a round ends, or 0. */
    install(step) {
      lastStep = step;
      for (const { owner, name, replacement } of replacements) defineProperty(owner, name, replacement);
    },

    restore() {
      for (const { owner, name, own, replacement } of replacements) {
        const now = getOwnPropertyDescriptor(owner, name);
        const isOurs = now && now.value === replacement.value && now.get === replacement.get;
        if (isOurs) defineProperty(owner, name, own);
      }
    },

    /**
     * Gives the round if it needs answers. Otherwise it gives the script's text, or the name of the step it ended at.
     * @param {() => unknown} script
     */
    run(script) {
      /** @type {Round} */
      const round = {
        needs: [],
        steps: 0,
        stoppedAt: null,
        answer() {
          for (const { self, key, call } of round.needs) {
            const known = answers.get(self) ?? new Map();
            answers.set(self, known);
            try {
              if (!known.has(key)) known.set(key, { value: call() });
            } catch (error) {
              known.set(key, { error });
            }
          }
        },
      };
      let text;
      try {
        text = enter(round, () => {
          // The script must not find `enter` among its callers, and a strict function hides those.
          // biome-ignore lint/suspicious/noRedundantUseStrict: this file is evaluated as a script, not as a module.
          'use strict';
          return apply(script, subject, []);
        });
      } catch (error) {
        if (!round.needs.length && !lastStep) throw error;
      }
      if (lastStep) return round.stoppedAt ?? undefined;
      if (round.needs.length) return round;
      return typeof text === 'string' ? text : undefined;
    },
  };
};
