import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exportSweep } from '../../lib/store/archive/export.ts';
import { importSweep } from '../../lib/store/archive/import.ts';
import { getCurvePoints, listExperiments } from '../../lib/store/queries/experiments.ts';
import { deleteSweep } from '../../lib/store/sweeps/delete.ts';
import { SHORT_LEASE, testLab } from '../support/cluster.ts';
import { type Lab, openLab, scriptedWeights } from '../support/lab.ts';
import { until } from '../support/until.ts';

const CELL = { model: 'transformer', validationFraction: 0.05, testLimit: 2 };

/** The third epoch is the best, and two without a gain follow it. */
const validation = [5, 4, 2, 3, 2, 1, 1];
const crashAt = (step: number) => ({ validation, at: { [step]: 'exit' }, firstTryOnly: true });

let lab: Lab;
beforeAll(async () => {
  lab = await openLab(SHORT_LEASE);
  // Every step leaves a checkpoint, so a run resumes just where it broke.
  const env = { VERBALAB_CHECKPOINT_SECONDS: '0' };
  const script = { '*': { validation }, 1: crashAt(8), 2: crashAt(16), 3: crashAt(23) };
  await lab.startWorker({ script, env, args: ['--slots', '2'] });
});
afterAll(() => lab.close());

async function outcomesOf(from: Lab, id: string) {
  expect(await from.finished(id)).toBe('succeeded');
  const results = await from.results(id);
  const { items } = await listExperiments(from.store, id, { limit: 10 });
  return Promise.all(
    items.map(async ({ id: experiment, training }, at) => ({
      weights: results[at]!.predictions[0]!.template.split(' ').at(-1),
      training: { ...training, secondsPerStep: null },
      curves: await getCurvePoints(from.store, experiment),
    })),
  );
}

const stepsOf = (from: Lab, seed: number) => from.trace('step').filter((line) => line.seed === seed).length;

test('a run that breaks before, at or after its best epoch ends as an unbroken one, and so does its archive', async () => {
  const { id } = await lab.submit(
    { seed: [0, 1, 2, 3] },
    { ...CELL, epochs: 7, keepBest: 'loss', patience: 2 },
  );
  const outcomes = await outcomesOf(lab, id);
  for (const [seed, { weights, training, curves }] of outcomes.entries()) {
    expect(weights).toBe(scriptedWeights(seed, 15));
    expect(training).toMatchObject({ steps: 25, keptEpoch: 3, stoppedAfterEpoch: 5 });
    expect(curves.scores.map(({ loss }) => loss)).toEqual(validation.slice(0, 5));
    expect(curves.loss).toEqual(outcomes[0]!.curves.loss);
  }
  const resumed = (await lab.attempts()).flatMap(({ resumedFromStep }) => resumedFromStep ?? []);
  expect(resumed).toHaveLength(3);
  await until('only weights are left', () => {
    return readdirSync(join(lab.home, 'artifacts')).every((name) => name.includes('-weights-'));
  });

  const archive = Buffer.concat(await exportSweep(lab.store, id).toArray());
  await deleteSweep(lab.store, id);
  await importSweep(lab.store, Readable.from([archive]), { owner: 'local' });
  expect(await outcomesOf(lab, id)).toEqual(outcomes);
});

test('patience alone keeps the last epoch, and stops the longer runs with no further step', async () => {
  const { id } = await lab.submit({ epochs: [6, 7] }, { ...CELL, seed: 4, patience: 2 });
  for (const { weights, training } of await outcomesOf(lab, id)) {
    expect(weights).toBe(scriptedWeights(4, 25));
    expect(training).toMatchObject({ steps: 25, keptEpoch: 5, stoppedAfterEpoch: 5 });
  }
  expect(stepsOf(lab, 4)).toBe(25);
});

test('the last epoch is a candidate between the points of evalEvery, but not for a longer run', async () => {
  const { id } = await lab.submit({ epochs: [3, 4] }, { ...CELL, seed: 5, keepBest: 'loss', evalEvery: 2 });
  const found = (await outcomesOf(lab, id)).map(({ weights, curves }) => [
    weights,
    curves.scores.map(({ epoch }) => epoch),
  ]);
  expect(found).toEqual([
    [scriptedWeights(5, 15), [2, 3]],
    [scriptedWeights(5, 20), [2, 4]],
  ]);
  expect(stepsOf(lab, 5)).toBe(20);
});

test('a chain outlives a worker that dies between its runs, and draws the losses of separate runs', async () => {
  const own = await testLab(SHORT_LEASE);
  // So many that each run has its loss points at other steps.
  const stepsPerEpoch = 121;
  const { id } = await own.submit({ epochs: [10, 2, 5] }, { ...CELL, seed: 6, evalEvery: 2 });
  const first = await own.startWorker({
    script: { '*': { stepsPerEpoch, at: { [2 * stepsPerEpoch + 1]: 'kill worker' } } },
  });
  await first.exited;
  await own.startWorker({ script: { '*': { stepsPerEpoch } }, args: ['--slots', '2'] });

  const outcomes = await outcomesOf(own, id);
  for (const [at, epochs] of [10, 2, 5].entries()) {
    const { weights, curves } = outcomes[at]!;
    const steps = epochs * stepsPerEpoch;
    const spacing = Math.ceil(steps / 500);
    const losses = Array.from({ length: Math.ceil(steps / spacing) }, (_, point) => {
      const step = Math.min(steps, (point + 1) * spacing);
      const since = Array.from({ length: step - point * spacing }, (_, n) => 1 / (point * spacing + n + 1));
      return { step, loss: since.reduce((sum, loss) => sum + loss) / since.length };
    });
    expect(weights).toBe(scriptedWeights(6, steps));
    expect(curves.loss).toEqual(losses);
    expect(curves.scores).toEqual(outcomes[0]!.curves.scores.slice(0, Math.floor(epochs / 2)));
  }
  expect(outcomes[0]!.curves.scores).toHaveLength(5);
  // The killed worker's trainer may run on for a moment.
  const byTheSecond = own.trace('step').filter(({ worker }) => worker !== first.pid);
  expect(byTheSecond).toHaveLength(8 * stepsPerEpoch);
});
