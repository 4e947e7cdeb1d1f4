import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXACT } from '../../lib/engine/room.ts';
import { searchInBatches } from '../../lib/models/seq2seq/batches.ts';
import { greedySearch } from '../../lib/models/seq2seq/greedy.ts';
import { OutOfMemoryError } from '../../lib/platform/errors.ts';

const tokens = { start: 0, end: 1, padding: 0 };
const LOOPS = Infinity;

/** Source n writes the token n + 2, and then the end as its token number `ends[n]`. */
function decode(ends, cap, cacheTokens, mostRows = Infinity) {
  let steps = 0;
  const progress = [];
  const search = (batch, own) => {
    if (batch.length > mostRows) throw new OutOfMemoryError();
    let [rows, length] = [batch, 0];
    const stepper = {
      rearrange: (parents) => (rows = parents.map((parent) => rows[parent])),
      best() {
        steps++;
        length++;
        return rows.map((source) => (length === ends[source] ? tokens.end : source + 2));
      },
    };
    return greedySearch(stepper, batch.length, { tokens, beams: 1, maxNewTokens: cap, ...own });
  };
  const outputs = searchInBatches(search, {
    lengths: ends.map(() => 100),
    caps: ends.map(() => cap),
    beams: 1,
    cacheTokens,
    room: EXACT,
    onProgress: (done) => progress.push(done),
  });
  return { outputs, steps, progress };
}

test('every output is whole, whatever the batches, and progress rises to the last', () => {
  const end = fc.oneof(
    { weight: 12, arbitrary: fc.integer({ min: 1, max: 5 }) },
    fc.integer({ min: 6, max: 60 }),
  );
  fc.assert(
    fc.property(
      fc.array(end, { minLength: 1, maxLength: 120, size: 'max' }),
      fc.integer({ min: 1, max: 50 }),
      fc.integer({ min: 1, max: 10_000 }),
      fc.integer({ min: 1, max: 60 }),
      (ends, cap, cacheTokens, mostRows) => {
        const { outputs, progress } = decode(ends, cap, cacheTokens, mostRows);
        expect(outputs).toEqual(
          ends.map((length, source) =>
            length <= cap
              ? { ids: [...Array(length - 1).fill(source + 2), tokens.end], stopReason: 'end' }
              : { ids: Array(cap).fill(source + 2), stopReason: 'length' },
          ),
        );
        expect(progress).toEqual(progress.toSorted((a, b) => a - b));
        expect(progress.at(-1)).toBe(ends.length);
      },
    ),
    { seed: 1 },
  );
});

test('outputs that loop in ten batches share one long tail', () => {
  const ends = Array.from({ length: 1000 }, (_, source) => (source % 50 === 0 ? LOOPS : 10));
  expect(decode(ends, 512, 100 * 208).steps).toBe(10 * 20 + 512);
});

test('a single batch is not decoded twice', () => {
  expect(decode([LOOPS, ...Array(99).fill(10)], 512, 100 * 208).steps).toBe(512);
});
