// Plays one sequence against one server, and says what came of it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PAGE_STATE = `({
  address: location.href,
  title: document.title,
  text: document.body?.innerText.slice(0, 2000),
  fields: [...document.querySelectorAll('input, textarea, select')].map((field) =>
    field.files ? [...field.files].map((file) => file.name + ' ' + file.size)
    : field.selectedOptions ? [...field.selectedOptions].map((option) => option.value)
    : /checkbox|radio/.test(field.type) ? field.checked : field.value),
})`;

/**
 * @returns {Promise<{ errors: string[], writes: string[], page: object, result: unknown }>} The calls that failed, the
 * requests other than GET that the site received, the newest open page, and what the sequence returned.
 */
export async function play(sequence, server, { called, isVerbose }) {
  const { site } = server;
  const [errors, surprises] = [[], []];
  let count = 0;
  site.begin(sequence.pages ?? {});

  /** Gives `{ text, isError, images }`. A call that Playwright MCP is meant to fail says so with `mayFail`. */
  async function call(name, input = {}, { mayFail = false, client = server.client } = {}) {
    called.add(name);
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    const text = content.flatMap((part) => part.text ?? []).join('\n');
    if (isVerbose) console.log(`\n> ${server.name}: ${name} ${JSON.stringify(input)}\n${text}`);
    count += 1;
    if (isError) errors.push(`${count} ${name}`);
    if (isError && !mayFail) surprises.push(`${name}: ${text.slice(0, 400)}`);
    return { text, isError, images: content.filter((part) => part.type === 'image') };
  }

  const kit = {
    call,
    site,
    server,
    open: (path = '/', options = {}) =>
      call('browser_navigate', { url: new URL(server.fill(path), site.origin).href }, options),
    ask: (script, path) => site.ask(script, path),
    /** The ref on the first line of a fresh snapshot that holds this text. Each server numbers its own. */
    async ref(wanted) {
      const { text } = await call('browser_snapshot');
      const line = text.split(/\n| \| /).find((each) => each.includes(wanted) && each.includes('[ref='));
      if (!line) throw new Error(`no ref for ${wanted} in:\n${text}`);
      return /\[ref=(\w+)/.exec(line)[1];
    },
    /** A file in the working folder, or `null`. */
    read(name, encoding = 'utf8') {
      const path = join(server.folder, name);
      return existsSync(path) ? readFileSync(path, encoding) : null;
    },
  };

  const result = (await sequence.run(kit)) ?? null;
  const page = await site.ask(PAGE_STATE);
  const writes = site.requests
    .filter((request) => request.method !== 'GET')
    .map(({ method, path, body }) => `${method} ${path} ${body.replace(/-+WebKitFormBoundary\w+/g, '--')}`);
  // Two servers that both fail would otherwise agree.
  if (server.name === 'playwright' && surprises.length > 0) throw new Error(`Playwright MCP failed ${surprises[0]}`);
  const neutral = JSON.stringify({ errors, writes, page, result })
    .replaceAll(server.folder, '{folder}')
    .replace(new RegExp(`(127\\.0\\.0\\.1|localhost)(:|%3A)${site.port}`, 'g'), '$1');
  return { ...JSON.parse(neutral), surprises };
}
