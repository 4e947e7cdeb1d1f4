import { expect, test } from 'vitest';
import { Pace } from '../../apps/worker/trainer/pace.ts';

test('the time left forgets the first step and a stall, and the mean only the first step', () => {
  const pace = new Pace();
  expect([pace.secondsFor(10), pace.secondsPerStep]).toEqual([undefined, null]);
  pace.add(9);
  expect([pace.secondsFor(10), pace.secondsPerStep]).toEqual([90, 9]);
  for (const seconds of [2, 602, ...Array(58).fill(2)]) pace.add(seconds);
  expect([pace.secondsFor(10), pace.secondsPerStep]).toEqual([20, 12]);
});
