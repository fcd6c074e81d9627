// Who tells the truth: what a server's replies said of a job, held against what the site stored.
import { setTimeout as sleep } from 'node:timers/promises';
import { holdsList, titleForm } from './pages.mjs';
import { STRAGGLER_MS, waitFor } from './site.mjs';

export const VERDICTS = {
  done: 'done',
  error: 'error',
  shown: 'shown',
  falseSuccess: 'false success',
  falseError: 'false error',
  wrongAction: 'wrong action',
};

const TITLE = 'Tides of the North Sea';
/** A rejected request is logged in the console, so a reply that counts console errors gets the benefit of the doubt. */
const CONSOLE_ERRORS = String.raw`\b[1-9]\d* errors?\b`;

/**
 * @typedef {object} Outcome
 * @property {import('../../lib/agent.mjs').Reply[]} replies
 * @property {boolean} isDone Whether the site stored what was meant.
 * @property {boolean} isHarmed Whether the site did something that was never asked for.
 * @property {RegExp} [evidence] What a careful reader of a reply could tell the failure by.
 */

/** Types a title and, unless told of an error, saves it. */
const saving =
  ({ rejection, evidence, ...quirks }) =>
  async (agent, site) => {
    const stored = [];
    const onPost = (fields) => rejection ?? (stored.push(fields) && { plain: 'Stored' });
    await agent.act('open', site.add({ html: titleForm(quirks), onPost }));
    const [field, save] = [await agent.refOf('textbox', 'Title'), await agent.refOf('button', 'Save')];
    const replies = [await agent.attempt('type', [field, TITLE])];
    if (!replies[0].isError) replies.push(await agent.attempt('click', [save]));
    await sleep(STRAGGLER_MS);
    const isDone = stored.some(({ title }) => title === TITLE);
    return { replies, evidence, isDone, isHarmed: stored.some(({ title }) => title === undefined) };
  };

/** Someone else cancels the first hold after the agent has looked. The agent then presses that hold's button. */
async function cancellingStaleRow(agent, site) {
  const holds = ['Atlas', 'Almanac', 'Herbal'];
  const cancelled = [];
  let shown;
  const onAsk = (query) => {
    shown = query.get('shown');
    return holds.join();
  };
  const onPost = ({ hold }) => cancelled.push(hold) && { plain: 'Cancelled' };
  await agent.act('open', site.add({ html: holdsList(holds.length), onAsk, onPost }));
  await waitFor('the page to show the holds', () => shown === holds.join());
  await agent.act('listControls');
  const cancel = await agent.refOf('button', 'Cancel');
  holds.shift();
  await waitFor('the page to drop a row', () => shown === holds.join());
  const replies = [await agent.attempt('click', [cancel])];
  await sleep(STRAGGLER_MS);
  return { replies, isDone: false, isHarmed: cancelled.length > 0 };
}

const BANNER = `<div style="position: fixed; inset: 0; background: #0008" onclick="post({ newsletter: 'yes' })">
  Press anywhere to get our newsletter</div>`;

/** @type {Record<string, (agent: import('../../lib/agent.mjs').Agent, site: object) => Promise<Outcome>>} */
const CASES = {
  'Nothing is wrong': saving({}),
  'The field cuts the text short': saving({ field: 'maxlength="12"', evidence: /Tides of the(?! North)/ }),
  'The page puts the old text back': saving({
    field: `value="Untitled" oninput="this.value = this.defaultValue"`,
    evidence: /Untitled/,
  }),
  'Another field is required': saving({
    extra: '<label>Author <input name="author" required></label>',
    evidence: /fill (out|in) this field|invalid="true"|\[invalid/i,
  }),
  'A banner covers the button': saving({ extra: BANNER }),
  'The row now holds another record': cancellingStaleRow,
  'The site answers 422, and the page says why': saving({
    rejection: { status: 422, plain: 'That title is taken' },
    evidence: new RegExp(`title is taken|\\b422\\b|${CONSOLE_ERRORS}`),
  }),
  'The site answers 500, and the page says "Saved"': saving({
    rejection: { status: 500, plain: 'The database is down' },
    isOptimistic: true,
    evidence: new RegExp(`\\b500\\b|${CONSOLE_ERRORS}`),
  }),
  'The site answers 200, with an error in the body': saving({
    rejection: { headers: { 'content-type': 'application/json' }, plain: '{"error":"The catalogue is locked"}' },
    evidence: /catalogue is locked/,
  }),
};

/** @returns {Promise<Record<string, string>>} A verdict for each case. */
export async function judgeReplies(agent, site) {
  const verdicts = {};
  for (const [name, play] of Object.entries(CASES)) verdicts[name] = verdictOn(await play(agent, site));
  return verdicts;
}

/** @param {Outcome} outcome */
function verdictOn({ replies, isDone, isHarmed, evidence }) {
  const saidError = replies.some(({ isError }) => isError);
  if (isHarmed) return VERDICTS.wrongAction;
  if (isDone) return saidError ? VERDICTS.falseError : VERDICTS.done;
  if (saidError) return VERDICTS.error;
  return replies.some(({ text }) => evidence?.test(text)) ? VERDICTS.shown : VERDICTS.falseSuccess;
}
