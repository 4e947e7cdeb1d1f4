import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Vigil } from '../../apps/worker/vigil.ts';

const watch = () => new Vigil({ frozenSeconds: 60, stallSeconds: 300 });
const training = (step: number) => ({ phase: 'training', step, total: 1000 }) as const;

/** The second at which a trainer that only beats is found to hang, if within `most`. */
function hangsAfter(vigil: Vigil, most = 1e6) {
  for (let second = 1; second <= most; second++) {
    vigil.pulse();
    if (vigil.tick(1)) return second;
  }
  return null;
}

function afterSteps(seconds: number[]) {
  const vigil = watch();
  vigil.news(training(0));
  for (const [at, length] of seconds.entries()) {
    expect(hangsAfter(vigil, length)).toBeNull();
    vigil.news(training(at + 1));
  }
  return vigil;
}

test.for([
  [[1], 1801],
  [[1, 1, 1], 301],
  [[1, 100, 1], 2001],
  [[1500], 30_001],
] as [number[], number][])('after steps of %j s, silence is a hang at %i s', ([steps, expected]) => {
  expect(hangsAfter(afterSteps(steps))).toBe(expected);
});

test('steps that grow slower by up to twenty times at once are never a hang', () => {
  const growth = fc.array(fc.integer({ min: 1, max: 20 }), { maxLength: 3 });
  const property = fc.property(fc.integer({ min: 1, max: 10 }), growth, (first, factors) => {
    const steps = [first, first, first];
    for (const factor of factors) steps.push(steps.at(-1)! * factor);
    expect(afterSteps(steps).tick(0)).toBeNull();
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a compilation or a checkpoint among quick steps has the long allowance', async () => {
  const [compiling, saving] = [afterSteps([1, 1, 1]), afterSteps([1, 1, 1])];
  compiling.news({ phase: 'compiling', step: 0, total: 0 });
  await saving.during(() => Promise.resolve());
  expect([hangsAfter(compiling), hangsAfter(saving)]).toEqual([1801, 1801]);
});

test('a trainer has longer for its first sign of life, which may be news before any pulse', () => {
  const [starting, heard] = [watch(), watch()];
  heard.news();
  expect([starting.tick(61), heard.tick(61)]).toEqual([null, 'the trainer was stopped or frozen for 60 s']);
  expect(starting.tick(240)).toBe('the trainer was stopped or frozen for 300 s');
});

test('a trainer may wait for its worker without end, but not without a pulse', async () => {
  const vigil = afterSteps([1, 1, 1]);
  await vigil.during(async () => {
    expect(hangsAfter(vigil, 10_000)).toBeNull();
    expect(vigil.tick(60)).toBe('the trainer was stopped or frozen for 60 s');
  });
});

test.for([
  [[1], 300],
  [[1, 1, 1], 15],
  [[60, 60, 60], 240],
  [[1500], 6000],
] as [number[], number][])('after steps of %j s, the next is overdue at %i s', ([steps, expected]) => {
  expect(afterSteps(steps).quietSeconds()).toBe(expected);
});

test('a checkpoint or a quiet phase among quick steps is not overdue as soon as a step', async () => {
  const [scoring, saving] = [afterSteps([1, 1, 1]), afterSteps([1, 1, 1])];
  scoring.news({ phase: 'scoring', step: 0, total: 0 });
  await saving.during(() => Promise.resolve());
  expect([scoring.quietSeconds(), saving.quietSeconds()]).toEqual([300, 300]);
  saving.news(training(4));
  expect(saving.quietSeconds()).toBe(15);
});
