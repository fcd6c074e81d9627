// What the author's checks and a scan need of a document. It is sent to our isolated world only when one of them asks.
import type { Barrier, SurveyedDocument, SurveyedForm, SurveyMethods } from '../messages.generated';
import { isOriginKeyed } from '../webmcp/polyfill/rules';

interface Policy {
  features(): string[];
  allowsFeature(name: string): boolean;
}

const MAX_FORMS = 200;
const MAX_CONTROLS = 200;
const MAX_LINKS = 1000;
const MAX_TEXT = 2000;
const MAX_STEPS = 6;
const SUBMITS = 'button:not([type=button], [type=reset]), input[type=submit], input[type=image]';
const FIELDS = 'select, textarea, input:not([type=submit], [type=image], [type=button], [type=reset])';

/** A form's controls hide its own properties of the same name, so these are read from the prototypes. */
function read<T>(prototype: object, property: string, element: Element): T {
  return Reflect.get(prototype, property, element);
}

function attribute(element: Element, name: string): string | null {
  return Element.prototype.getAttribute.call(element, name)?.slice(0, MAX_TEXT) ?? null;
}

function* matching(selector: string, root: ParentNode = document): Generator<Element> {
  yield* root.querySelectorAll(selector);
  for (const element of root.querySelectorAll('*')) {
    const shadow = read<ShadowRoot | null>(Element.prototype, 'shadowRoot', element);
    if (shadow) yield* matching(selector, shadow);
  }
}

/** The shortest path up from the element that nothing else in its tree matches. */
function selectorOf(element: Element): string {
  const root = Node.prototype.getRootNode.call(element) as Document | ShadowRoot;
  const steps: string[] = [];
  for (
    let at: Element | null = element;
    at && steps.length < MAX_STEPS;
    at = read(Node.prototype, 'parentElement', at)
  ) {
    const tag = CSS.escape(read(Element.prototype, 'localName', at));
    const siblings = read<ParentNode>(Node.prototype, 'parentNode', at).children;
    const kin = [...(siblings instanceof HTMLCollection ? siblings : [at])].filter(
      (other) => other.tagName === at?.tagName,
    );
    for (const name of ['id', 'toolname', 'name']) {
      const value = attribute(at, name);
      const step = name === 'id' ? `#${CSS.escape(value ?? '')}` : `${tag}[${name}=${CSS.escape(value ?? '')}]`;
      const path = [step, ...steps].join(' > ');
      if (value && root.querySelectorAll(path).length === 1) return path;
    }
    steps.unshift(kin.length > 1 ? `${tag}:nth-of-type(${kin.indexOf(at) + 1})` : tag);
  }
  return steps.join(' > ');
}

function describe(form: Element): SurveyedForm {
  const elements = [...read<HTMLFormControlsCollection>(HTMLFormElement.prototype, 'elements', form)];
  const fields = elements.filter((element) => element.matches(FIELDS)) as HTMLInputElement[];
  return {
    selector: selectorOf(form),
    name: attribute(form, 'toolname'),
    description: attribute(form, 'tooldescription') ?? '',
    canSubmit:
      elements.some((element) => element.matches(SUBMITS)) || !!Element.prototype.querySelector.call(form, SUBMITS),
    controls: fields.slice(0, MAX_CONTROLS).map((field) => ({
      selector: selectorOf(field),
      name: attribute(field, 'name') ?? '',
      type: field.type,
      isDisabled: field.matches(':disabled'),
      isReadOnly: field.readOnly === true,
    })),
  };
}

function barrier(): Barrier | null {
  if (!isSecureContext) return 'insecureContext';
  const policy: Policy | undefined = Reflect.get(Document.prototype, 'featurePolicy', document);
  if (policy?.features().includes('tools') && !policy.allowsFeature('tools')) return 'permissionsPolicy';
  return isOriginKeyed() ? null : 'originAgentCluster';
}

function survey(): SurveyedDocument {
  const forms = [...matching('form[toolname], form[tooldescription]')].filter(
    (form) => form instanceof HTMLFormElement,
  );
  return { url: location.href.slice(0, MAX_TEXT), barrier: barrier(), forms: forms.slice(0, MAX_FORMS).map(describe) };
}

/** Those that the page does not ask crawlers to leave alone. */
function links(): string[] {
  if (document.querySelector('meta[name=robots i]:is([content*=nofollow i], [content=none i])')) return [];
  const anchors = [...matching(':is(a, area)[href]:not([download], [rel~=nofollow i])')] as HTMLAnchorElement[];
  const own = anchors.filter((anchor) => anchor.origin === location.origin && anchor.href.length <= MAX_TEXT);
  return [...new Set(own.map((anchor) => anchor.href))].slice(0, MAX_LINKS);
}

Object.assign(globalThis, { surefootSurvey: { survey, links } satisfies SurveyMethods });
