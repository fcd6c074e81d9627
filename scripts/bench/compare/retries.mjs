// Who posts twice: the site stores a post, the agent does not learn of it, and it does the whole job again.
import { setTimeout as sleep } from 'node:timers/promises';
import { titleForm } from './pages.mjs';
import { STRAGGLER_MS, waitFor } from './site.mjs';

/** How long the site keeps its first answer back, which is the time in which the reply can be lost. */
const SLOW_ANSWER_MS = 700;

/** `lose` runs once the site has the post. */
const MISHAPS = {
  'A gateway answers 502 after the site has saved': { firstAnswer: { status: 502, plain: 'Bad gateway' } },
  'The client gives up on the call, and cancels it': { lose: (_agent, call) => call.abort() },
  'The server is killed, and the client starts another': {
    async lose(agent) {
      process.kill(agent.pids()[0], 'SIGKILL');
      await agent.start();
    },
  },
  'The client drops the reply, and says nothing': {},
};

/** @returns {Promise<Record<string, number>>} How many posts the site stored after each mishap. */
export async function countPosts(agent, site) {
  const counts = {};
  for (const [name, mishap] of Object.entries(MISHAPS)) counts[name] = await postsAfter(mishap, name, agent, site);
  return counts;
}

async function postsAfter({ firstAnswer, lose }, title, agent, site) {
  let posts = 0;
  let isAnswered = false;
  const stored = { plain: 'Stored' };
  const onPost = async () => {
    if (++posts > 1) return stored;
    await sleep(SLOW_ANSWER_MS);
    isAnswered = true;
    return firstAnswer ?? stored;
  };
  const url = site.add({ html: titleForm(), onPost });
  const fillIn = async () => {
    await agent.act('open', url);
    const [field, save] = [await agent.refOf('textbox', 'Title'), await agent.refOf('button', 'Save')];
    await agent.act('type', field, title);
    return save;
  };

  const call = new AbortController();
  const firstTry = agent.attempt('click', [await fillIn()], call.signal).catch(() => {});
  await waitFor('the first post', () => posts);
  await lose?.(agent, call);
  await firstTry;
  await waitFor('its own answer', () => isAnswered);

  await agent.attempt('click', [await fillIn()]);
  await sleep(STRAGGLER_MS);
  return posts;
}
