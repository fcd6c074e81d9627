import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from './load.mjs';

const { differences, isCounting, isDrifting } = await load('world/changing_words');

test('a word counts when it keeps time', () => {
  for (const [old, now, next, elapsed, wanted] of [
    ['04:59', '04:56', '', 3, true],
    ['0:07', '0:10', '', 3, true],
    ['1:00:01', '0:59:58', '', 3, true],
    ['30s', '27s', '', 3, true],
    ['30', '27', 'seconds', 3, true],
    ['(9)', '(6)', '', 3, true],
    // A page that was hidden makes up for its lost ticks at once.
    ['04:59', '04:17', '', 1, true],
    ['04:59', '02:17', '', 1, false],
    // A slot that moved, a count of messages, and a quantity.
    ['10:30', '10:15', '', 1, false],
    ['(3)', '(4)', '', 1, false],
    ['(9)', '(2)', '', 1, false],
    ['30', '27', 'items', 3, false],
    ['30s', '27m', '', 3, false],
  ]) {
    assert.equal(isCounting(old, now, next, elapsed), wanted, `${old} to ${now} ${next} in ${elapsed} s`);
  }
});

test('a word drifts when it is a percentage, or a price that moved a little', () => {
  for (const [old, now, wanted] of [
    ['12%', '87%', true],
    ['$101.20', '$101.95', true],
    ['1.204,50', '1.210,00', true],
    ['$101.20', '$120.00', false],
    ['$101.20', '€101.20', false],
    // An order's number, a version and a date.
    ['#1001', '#1002', false],
    ['10.2.1', '10.2.2', false],
    ['01.02.2026', '01.02.2027', false],
  ]) {
    assert.equal(isDrifting(old, now), wanted, `${old} to ${now}`);
  }
});

test('texts are compared word by word only if they have as many words', () => {
  assert.deepEqual(differences(['a', 'b', 'c'], ['a', 'x', 'y']), [1, 2]);
  assert.deepEqual(differences(['a'], ['a']), []);
  assert.equal(differences(['a'], ['a', 'b']), null);
});
