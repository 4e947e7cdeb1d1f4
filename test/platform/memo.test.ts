import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { batched, memo } from '../../lib/platform/memo.ts';

test('callers share one run, and get its result even where others have pushed it out', async () => {
  const remembered = memo(2);
  const compute = vi.fn((key) => sleep(5, key));
  const keys = [0, 0, 1, 2, 3, null];
  expect(await Promise.all(keys.map((key) => remembered([key], () => compute(key))))).toEqual(keys);
  expect(compute).toHaveBeenCalledTimes(5);
});

test('a failure is not kept, and a result only for its life', async () => {
  const remembered = memo(2, (value) => (value === 'brief' ? 1 : undefined));
  await expect(remembered([], () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(await remembered([], async () => 'brief')).toBe('brief');
  await sleep(20);
  expect(await remembered([], async () => 'lasting')).toBe('lasting');
  await sleep(20);
  expect(await remembered([], async () => 'other')).toBe('lasting');
});

test('a batched question is answered by a run that began after it, shared with those who waited', async () => {
  const ask = batched<number>();
  let runs = 0;
  const run = async () => {
    const number = ++runs;
    await new Promise(setImmediate);
    if (number === 1) throw new Error('first');
    return number;
  };
  const answers = await Promise.allSettled([
    ask(['a'], run),
    ask(['a'], run),
    ask(['b'], run),
    ask(['a'], run),
  ]);
  expect(answers.map((one: any) => one.value ?? one.reason.message)).toEqual(['first', 3, 2, 3]);
  expect(await ask(['a'], run)).toBe(4);
});
