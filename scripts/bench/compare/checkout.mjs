// The long job: search the shop for a named jacket, and order it.
import { closing } from '../../lib/agent.mjs';
import { bySnapshots, checkOrder, JOB, ORDER_NUMBER, PRODUCT } from '../page-tools/agents.mjs';
import { openShop } from '../page-tools/shop.mjs';

export const checkOutByAgent = (agent) =>
  costOfOrder(agent, (url) => bySnapshots(agent, url, () => agent.searchFor('link', PRODUCT.name)));

/** @param {import('./cdp.mjs').RawBrowser} browser */
export const checkOutByCdp = (browser) =>
  costOfOrder(browser, async (url) => {
    const follow = (selector) => browser.loading(() => browser.click(selector));
    await browser.open(url);
    await browser.type('[name=q]', JOB.query);
    await follow('[role=search] button');
    await follow(`[href="/products/${PRODUCT.id}"]`);
    await browser.evaluate((size) => {
      document.querySelector('[name=size]').value = size;
    }, JOB.size);
    await browser.click('#add button');
    await browser.see('#notice', 'Check out');
    await follow('#notice a');
    for (const [name, value] of Object.entries(JOB.address)) await browser.type(`[name=${name}]`, value);
    await follow('main button');
    return ORDER_NUMBER.exec(await browser.evaluate(() => document.title))?.[0];
  });

async function costOfOrder(driver, buy) {
  return closing(await openShop(), (shop) => driver.costOf(async () => checkOrder(shop, await buy(shop.url))));
}
