import { expect, type Locator, type Page } from '@playwright/test';

/** The page's uncaught errors so far. */
function collectErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(`${error.name}: ${error.message}`));
  return errors;
}

/** The status of the last answer to each method and path. */
function collectResponses(page: Page): Map<string, number> {
  const responses = new Map<string, number>();
  page.on('response', (response) => {
    responses.set(`${response.request().method()} ${new URL(response.url()).pathname}`, response.status());
  });
  return responses;
}

/** For a request such as `POST /api/posts`. */
function statusOf(responses: Map<string, number>, request: string): number | null {
  return responses.get(request) ?? null;
}

/** The requests that may change something and have had no answer yet. Leaving the page would cut them off. */
function collectWrites(page: Page): Set<unknown> {
  const writes = new Set<unknown>();
  page.on('request', (request) => request.method() !== 'GET' && writes.add(request));
  page.on('response', (response) => writes.delete(response.request()));
  page.on('requestfailed', (request) => writes.delete(request));
  return writes;
}

/** The body of a GET with the page's cookies, or null if the site has no such thing. */
async function getBody(page: Page, path: string): Promise<string | null> {
  const response = await page.request.get(new URL(path, page.url()).href);
  if (response.status() === 404 || response.status() === 410) return null;
  await expect(response).toBeOK();
  return response.text();
}

/** The innermost row or card that has both the control and all these words. */
function recordWith(page: Page, control: Locator, ...words: string[]): Locator {
  const records = words.reduce((found, hasText) => found.filter({ hasText }), page.locator('body *', { has: control }));
  return records.filter({
    hasNot: words.reduce((found, hasText) => found.filter({ hasText }), page.locator('*', { has: control })),
  });
}

/** The control of any kind that has this name. */
function fieldNamed(scope: Page | Locator, name: string): Locator {
  const roles = ['textbox', 'searchbox', 'spinbutton', 'combobox', 'listbox', 'checkbox', 'radio', 'switch'] as const;
  const labelled = scope.getByLabel(name, { exact: true });
  return roles.reduce((found, role) => found.or(scope.getByRole(role, { name, exact: true })), labelled);
}

/** Runs an expression in the page. A function is given the element. */
function evaluateOn(element: Locator, source: string): Promise<unknown> {
  return element.evaluate((subject, text) => {
    const given = new Function(`return (${text}\n)`)();
    return typeof given === 'function' ? given(subject) : given;
  }, source);
}

/** Whether it is on the page now, or within a second. */
function isShown(locator: Locator): Promise<boolean> {
  const shown = locator.first().waitFor({ timeout: 1000 });
  return shown.then(
    () => true,
    () => false,
  );
}

/** Chooses in a select, or in a list that the page draws. */
async function choose(list: Locator, options: string[]): Promise<void> {
  if (await list.evaluate((element) => element instanceof HTMLSelectElement)) {
    await list.selectOption(options);
    return;
  }
  await list.click();
  for (const name of options) await list.page().getByRole('option', { name, exact: true }).click();
}

/** Gives a control of any kind its value. */
async function setField(field: Locator, value: string): Promise<void> {
  const states = ['aria-checked', 'aria-pressed', 'aria-selected', 'aria-expanded'];
  const state = await field.evaluate((element, names) => names.find((name) => element.hasAttribute(name)), states);
  const is = (selector: string) => field.evaluate((element, wanted) => element.matches(wanted), selector);
  if (await is('select')) await field.selectOption(value);
  else if (await is('[type=checkbox], [type=radio]')) await field.setChecked(value === 'true');
  else if (!state || (await is('input, textarea'))) await field.fill(value);
  else if ((await field.getAttribute(state)) !== value) await field.click();
}
