import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from './load.mjs';

const { maskTimes } = await load('world/relative_time');
const { leadingNumber, summary, WordCollector, wordsOfHeading } = await load('world/record_words');

/** A piece in brackets is a link. */
function wordsOf(...pieces) {
  const collector = new WordCollector();
  for (const piece of pieces) {
    if (piece.startsWith('[')) collector.addLink(piece.slice(1, -1));
    else collector.addText(piece);
  }
  return collector.words();
}

test('a relative time is masked in each language that is known', () => {
  for (const time of [
    '3 days ago',
    'about an hour ago',
    '1h 20m left',
    'in 5 minutes',
    'just now',
    'vor 2 Stunden',
    'il y a 3 jours',
    'hace 5 minutos',
    '3분 전',
    '5分钟前',
  ]) {
    assert.equal(maskTimes(`Ada ${time}`), 'Ada ⏲', time);
  }
});

test('a length, a date and a plain number are no relative times', () => {
  for (const text of ['Cable 5m', '3 days', '2026-03-01', 'Order 12', 'in 5 colours'])
    assert.equal(maskTimes(text), text);
});

test("a record's lead is its first piece that says something", () => {
  for (const [pieces, wanted] of [
    [['  Ada \n Lovelace ', 'Paid'], 'Ada Lovelace'],
    [['•', '', 'Ada'], 'Ada'],
    [['2 hours ago', '5m', 'Ada'], 'Ada'],
    [['[Order 7]', 'Paid'], 'Order 7'],
    [[], ''],
  ]) {
    assert.equal(wordsOf(...pieces).lead, wanted, pieces.join('|'));
  }
});

test("times and links are kept apart from a record's text", () => {
  assert.deepEqual(wordsOf('Cable', '5m', '[Edit]', 'added 3 days ago'), {
    lead: 'Cable',
    text: 'Cable ⏲ added ⏲',
    pieces: ['Cable', '⏲', 'added 3 days ago'],
    spans: ['5m'],
    ages: ['3 days ago'],
    links: ['Edit'],
  });
});

test('a collector is full after forty pieces', () => {
  const collector = new WordCollector();
  for (let count = 0; count < 39; count++) collector.addText('cell');
  collector.addText(' ');
  assert.equal(collector.isFull, false);
  collector.addLink('more');
  assert.equal(collector.isFull, true);
});

test("a count in brackets is no part of a heading's words", () => {
  assert.equal(wordsOfHeading('Inbox (3)').text, 'Inbox');
  assert.equal(wordsOfHeading('Inbox (99+)').text, 'Inbox');
  assert.equal(wordsOfHeading('Invoice 3').text, 'Invoice 3');
});

test("only a short number that ends the lead may be a record's place", () => {
  for (const [lead, wanted] of [
    ['3', 3],
    ['3.', 3],
    ['Row 12', 12],
    ['0', 0],
    ['1001', null],
    ['3 apples', null],
    ['Ada', null],
  ]) {
    assert.equal(leadingNumber(wordsOf(lead)), wanted, lead);
  }
});

test('a summary has the links first, and no times', () => {
  assert.equal(summary(wordsOf('Paid', 'yesterday', '[Order 7]'), ['Ada']), 'Order 7 Paid Ada');
  assert.equal(summary(null, []), '');
});
