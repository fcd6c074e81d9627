// The short actions on the desk page. What the page answers differs in every round.
import assert from 'node:assert/strict';

/** An action on the control with this role and name, which raw CDP finds by its id. */
function onControl({ action, role, name, input = () => undefined, answer }) {
  async function byCdp(browser, round) {
    await browser[action](`#${name.toLowerCase()}`, input(round));
    await browser.see('#status', answer(round));
  }
  return { action, role, name, input, answer, byCdp };
}

export const STAMP = onControl({
  action: 'click',
  role: 'button',
  name: 'Stamp',
  answer: (round) => `Stamped ${round} so far`,
});

export const RESERVE = onControl({
  action: 'click',
  role: 'button',
  name: 'Reserve',
  answer: (round) => `Reserved ${round} so`,
});

export const READER = onControl({
  action: 'type',
  role: 'textbox',
  name: 'Reader',
  input: (round) => `card ${round}`,
  answer: (round) => `Serving card ${round} now`,
});

/** A page tool. Raw CDP must have sent `WebMCP.enable`. */
export const LATE_FEE = {
  name: 'late_fee',
  input: (days) => ({ days }),
  answer: (days) => `The fee is ${days * 15} cents`,
  async byCdp(browser, days) {
    const call = { frameId: browser.frameId, toolName: this.name, input: this.input(days) };
    const { output } = await browser.until('WebMCP.toolResponded', () => browser.send('WebMCP.invokeTool', call));
    assert(output.includes(this.answer(days)), output);
  },
};
