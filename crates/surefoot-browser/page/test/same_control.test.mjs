import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from './load.mjs';

const { WordCollector } = await load('world/record_words');
const { driftingWords, isSame, tookOtherData } = await load('world/same_control');

/** The decisions only compare elements, so any object can stand for one. */
const ELEMENTS = { first: {}, second: {}, card: {} };

/** Its pieces are parted by `|`, and one in brackets is a link. */
function record(kind, text, element = ELEMENTS.first) {
  const collector = new WordCollector();
  for (const piece of text.split('|')) {
    if (piece.startsWith('[')) collector.addLink(piece.slice(1, -1));
    else collector.addText(piece);
  }
  return { ...collector.words(), kind, isRepeated: kind === 'card', element: new WeakRef(element) };
}

const button = (fields) => ({
  role: 'button',
  name: 'Delete',
  href: null,
  record: null,
  beside: null,
  row: null,
  form: null,
  route: null,
  seenAt: 0,
  ...fields,
});
const inCard = (text, fields) => button({ record: record('card', text), ...fields });
const inDialog = (text) => button({ record: record('dialog', text) });
const under = (heading, element, fields) => button({ record: record('heading', heading, element), ...fields });
const inRow = (values, labels = []) => button({ row: { element: new WeakRef(ELEMENTS.first), values, labels } });
const later = (seconds, identity) => ({ ...identity, seenAt: seconds * 1000 });

const SURROUNDINGS = { isNamedByWords: () => true, isUnchangedOutside: () => false, typed: '' };
const NAMELESS = { isNamedByWords: () => false };

function check(cases) {
  for (const [name, before, after, wanted, surroundings] of cases) {
    assert.equal(isSame(before, after, { ...SURROUNDINGS, ...surroundings }), wanted, name);
  }
}

test('a control is known by its role, name, form and route', () => {
  const form = (names) => button({ form: { names, purpose: '' } });
  check([
    ['unchanged', button(), button(), true],
    ['another role', button(), button({ role: 'link' }), false],
    ['another name', button(), button({ name: 'Restore' }), false],
    ['a name that counts down', button({ name: 'Resend (30s)' }), later(3, button({ name: 'Resend (27s)' })), true],
    ['a name with another count', button({ name: 'Delete 3' }), later(1, button({ name: 'Delete 2' })), false],
    ['another form', form('billing'), form('shipping'), false],
    ['another route', button({ route: { address: '/1' } }), button({ route: { address: '/2' } }), false],
  ]);
});

test('a control in a list is known by its record', () => {
  check([
    ['the same words', inCard('Ada|Paid'), inCard('Ada|Paid'), true],
    ['other data in the row', inCard('Ada|Paid'), inCard('Bob|Paid'), false],
    ['another status', inCard('Ada|Paid'), inCard('Ada|Refunded'), false],
    ['an age that grew', inCard('Ada|2 minutes ago'), inCard('Ada|3 minutes ago'), true],
    ['a link that comes on hover', inCard('[Ada]|Paid'), inCard('[Ada]|Paid|[Edit]'), true],
    ['another link', inCard('Paid|[Ada]'), inCard('Paid|[Bob]'), false],
    ['a countdown', inCard('Lot 7|04:59'), later(3, inCard('Lot 7|04:56')), true],
    ['a slot that is named by its time', inCard('10:31|Free'), later(1, inCard('10:30|Free')), false],
    ['a length, where words name the row', inCard('Cable|5m'), inCard('Cable|10m'), true],
    ['a length, where they do not', inCard('Cable|5m'), inCard('Cable|10m'), false, NAMELESS],
    ['no record any more', inCard('Ada'), button(), false],
  ]);
});

test('a price may move only once it has been seen to drift', () => {
  const [first, second, third] = ['101.20', '101.40', '101.10'].map((price) => inCard(`ACME|${price}`));
  const drifting = driftingWords(first, second, new Set());
  assert.deepEqual([...drifting], [1]);
  check([
    ['the first move', first, second, false],
    ['a later one', second, third, true, { drifting }],
    ['a jump', second, inCard('ACME|140.00'), false, { drifting }],
  ]);
  assert.equal(driftingWords(first, inCard('BOLT|101.40'), drifting).size, 0);
  assert.equal(driftingWords(first, inCard('ACME|140.00'), drifting).size, 0);
});

test("a row is known by its fields' values, and by its labels where it has no words", () => {
  check([
    ['a value that was replaced', inRow(['Alpha']), inRow(['Beta']), false],
    ['a field that was filled', inRow(['']), inRow(['Alpha']), true],
    ['a field that was filled, in a row with no words', inRow(['']), inRow(['Alpha']), false, NAMELESS],
    ['another image', inRow([], ['a.png']), inRow([], ['b.png']), false, NAMELESS],
    ['a button that comes on hover', inRow([], ['a.png']), inRow([], ['a.png', 'Edit']), true, NAMELESS],
  ]);
});

test('a heading may be edited, and a dialog may gain a sentence', () => {
  check([
    ['another subject', under('Invoice 7'), under('Invoice 8'), false],
    ['a mark of editing', under('Notes'), under('Notes (edited)'), true],
    ['a copy', under('Notes'), under('Notes (copy)'), false],
    ['a number', under('Notes'), under('Notes 2'), false],
    ['another element', under('Notes'), under('Notes (edited)', ELEMENTS.second), false],
    ['what the agent typed', under('Untitled'), under('Trip to Rome'), true, { typed: 'Trip to Rome' }],
    ['a sentence', inDialog('Delete?|Ada'), inDialog('Delete?|Ada|This cannot be undone.'), true],
    ['an item', inDialog('Delete?|Ada'), inDialog('Delete?|Ada|Bob'), false],
  ]);
});

test('a card that was alone stays itself when it is regrouped', () => {
  const beside = record('card', 'Ada', ELEMENTS.card);
  const alone = under('To do', ELEMENTS.first, { beside });
  const moved = under('Done', ELEMENTS.second, { beside });
  check([
    ['it joins a list', alone, inCard('Ada'), true],
    ['a list takes its place', alone, inCard('Bob'), false],
    ['it moves under another heading', alone, moved, true, { isUnchangedOutside: () => true }],
    ['its heading was replaced', alone, moved, false],
  ]);
});

test('filling, clearing and counting are not other data', () => {
  for (const [name, before, after, wanted] of [
    ['filled', inRow(['']), inRow(['Alpha']), false],
    ['cleared', inRow(['Alpha']), inRow(['']), false],
    ['counted up', inCard('Likes 3'), inCard('Likes 4'), false],
    ['another value', inRow(['Alpha']), inRow(['Beta']), true],
    ['other words', inCard('Ada'), inCard('Bob'), true],
  ]) {
    assert.equal(tookOtherData(before, after), wanted, name);
  }
});
