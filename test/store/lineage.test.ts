import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { HISTORY_FILE } from '../../lib/domain/attempt.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { storeFiles } from '../../lib/store/artifacts/files.ts';
import { beginArtifact, commitCheckpoint, useArtifacts } from '../../lib/store/artifacts/ledger.ts';
import { StaleAttemptError } from '../../lib/store/database/errors.ts';
import { estimatePlan, estimateSweep } from '../../lib/store/queries/estimate.ts';
import { listExperiments } from '../../lib/store/queries/experiments.ts';
import { failAttempt, handBack } from '../../lib/store/scheduler/end.ts';
import { hasHeir } from '../../lib/store/scheduler/lineage.ts';
import { countWaitingJobs } from '../../lib/store/scheduler/queue.ts';
import { recordReport } from '../../lib/store/scheduler/report.ts';
import { cancelSweep } from '../../lib/store/sweeps/cancel.ts';
import { deleteSweep } from '../../lib/store/sweeps/delete.ts';
import { retrySweep } from '../../lib/store/sweeps/retry.ts';
import { findReuse } from '../../lib/store/sweeps/reuse.ts';
import { claim, finishJobs, recordAll, writeArtifact } from '../support/attempts.ts';
import { type Lab, openLab } from '../support/lab.ts';

let lab: Lab;
beforeAll(async () => void (lab = await openLab()));
afterAll(() => lab.close());
afterEach(async () => {
  for (const { id } of await lab.db.sweep.findMany()) await deleteSweep(lab.store, id);
});

const MODEL = { model: 'transformer', batchSize: 32 };
const STEPS_AN_EPOCH = 5;
const DIVERGED = [
  { kind: 'diverged', message: 'the loss is NaN' },
  { inStep: true, retrySeconds: 0 },
] as const;

type Claimed = NonNullable<Awaited<ReturnType<typeof claim>>>;

const submit = (epochs: number[], more = {}, base = {}) =>
  lab.submit({ epochs }, { ...MODEL, ...base }, more);
const next = async () => (await claim(lab.store))!;
const startOf = async ({ trainingKey }: Claimed) =>
  (await useArtifacts(lab.db, trainingKey, 'checkpoint'))[0]?.step ?? 0;

async function checkpoint({ attemptId }: Claimed, step: number) {
  const { store } = lab;
  const path = await beginArtifact(store, attemptId, 'checkpoint', step);
  await store.artifacts.create(path);
  writeFileSync(join(store.artifacts.localFolder(path), HISTORY_FILE), '{}');
  await commitCheckpoint(store, attemptId, path, await storeFiles(store.artifacts, path));
}

async function finish(job: Claimed) {
  const steps = job.settings.epochs * STEPS_AN_EPOCH;
  if (await hasHeir(lab.store, job.trainingKey)) await checkpoint(job, steps);
  await writeArtifact(lab.store, job.attemptId, 'weights', steps);
  await recordAll(lab.store, job.attemptId);
}

test('runs go shortest first, one at a time, each from the end of the one before', async () => {
  const { id } = await submit([10, 2, 5]);
  const { items } = await listExperiments(lab.store, id, { limit: 10 });
  expect(items.map(({ waitingReason }) => waitingReason)).toEqual([
    'it goes on from the same run with epochs=5',
    null,
    'it goes on from the same run with epochs=2',
  ]);
  for (const [epochs, start] of [
    [2, 0],
    [5, 10],
    [10, 25],
  ]) {
    expect(await countWaitingJobs(lab.db)).toBe(1);
    const job = await next();
    expect([job.settings.epochs, await startOf(job), await next()]).toEqual([epochs, start, null]);
    await finish(job);
  }
  expect(await lab.statusOf(id)).toBe('succeeded');
  expect(await lab.db.artifact.count({ where: { kind: 'checkpoint', state: 'stored' } })).toBe(0);
});

test('nothing waits where the shorter run is not the start of the longer', async () => {
  await submit([2, 5], {}, { schedule: 'linear' });
  await submit([2, 5], {}, { model: 'copy' });
  await submit([2], {}, { seed: 1 });
  await submit([5], {}, { seed: 2 });
  expect(await countWaitingJobs(lab.db)).toBe(6);
});

test("a run waits for another sweep's only once that is under way", async () => {
  await submit([2]);
  await submit([5], { priority: 1 });
  expect((await next()).settings.epochs).toBe(5);
  await submit([10]);
  expect((await next()).settings.epochs).toBe(2);
  expect(await next()).toBeNull();
});

test.each([
  ['cancelled', (id: string) => cancelSweep(lab.store, id)],
  ['deleted', (id: string) => deleteSweep(lab.store, id)],
  ['diverged', (_id: string, job: Claimed) => failAttempt(lab.store, job.attemptId, ...DIVERGED)],
])('the longer run takes over what a %s one had reached', async (_how, end) => {
  const { id } = await submit([2]);
  const short = await next();
  await submit([5]);
  await checkpoint(short, 7);
  await end(id, short);
  await expect(checkpoint(short, 9)).rejects.toThrow(StaleAttemptError);
  const long = await next();
  expect([long.settings.epochs, await startOf(long)]).toEqual([5, 7]);
});

test('a run that an older worker trained leaves nothing, and holds nothing up', async () => {
  await submit([2, 5]);
  const short = await next();
  await writeArtifact(lab.store, short.attemptId, 'checkpoint', 7);
  await writeArtifact(lab.store, short.attemptId, 'weights', 10);
  const long = await next();
  expect([long.settings.epochs, await startOf(long)]).toEqual([5, 0]);
});

test('the estimates count shared epochs once', async () => {
  // At a second a step, and a second for each test set of 2 rows, of which there are 40.
  await submit([1], {}, { seed: 9 });
  await finishJobs(lab.store);
  const testing = 20;
  const estimate = async (base: object, epochs = [2, 10, 5]) => {
    const { experiments } = await lab.plan({ epochs }, { ...MODEL, ...base });
    return estimatePlan(lab.store, experiments, await findReuse(lab.db, experiments));
  };
  expect(await estimate({ schedule: 'cosine' })).toBe(17 * STEPS_AN_EPOCH + 3 * testing);
  expect(await estimate({})).toBe(10 * STEPS_AN_EPOCH + 3 * testing);

  const { id } = await submit([2, 10, 5]);
  // A dry run of the same cells reuses their trainings, and has to wait for them as long.
  const expectLeft = async (seconds: number) =>
    expect([await estimateSweep(lab.store, id), await estimate({})]).toEqual([seconds, seconds]);
  await expectLeft(50 + 3 * testing);
  expect(await estimate({}, [10, 12])).toBe(60 + 2 * testing);
  const job = await next();
  const report = (progress: any) =>
    recordReport(lab.store, job.attemptId, { progress, losses: [{ step: 5, loss: 1 }], log: [] });
  await report({ phase: 'training', step: 5, total: 10, secondsLeft: 5 });
  await expectLeft(45 + 3 * testing);
  await report({ phase: 'decoding', step: 0, total: 8 });
  await expectLeft(45 + 3 * testing);
  await finish(job);
  await expectLeft(40 + 2 * testing);
});

test('whatever befalls the runs, none starts beyond its end and none waits for ever', async () => {
  const random = seededRandom(1, 'lineage');
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  let inherited = 0;
  for (let round = 0; round < 120; round++) {
    const sweep = pick(await lab.db.sweep.findMany({ orderBy: { createdAt: 'asc' } }))?.id;
    const act = pick(['submit', 'submit', 'cancel', 'delete', 'retry', 'run', 'run', 'run'])!;
    const epochs = [1, 2, 3, 4, 5, 6].filter(() => random() < 0.5);
    if (act === 'submit' || !sweep) await submit([...epochs, 7], {}, { seed: pick([1, 2, 3]) });
    else if (act !== 'run')
      await { cancel: cancelSweep, delete: deleteSweep, retry: retrySweep }[act]!(lab.store, sweep);
    else if ((await lab.db.job.count()) > 0) {
      const job = await next();
      const start = await startOf(job);
      const steps = job.settings.epochs * STEPS_AN_EPOCH;
      expect(start).toBeLessThanOrEqual(steps);
      if (start > 0 && (await lab.db.attempt.count({ where: { trainingKey: job.trainingKey } })) === 1)
        inherited++;
      if (start + 1 < steps) await checkpoint(job, start + 1);
      const fate = random();
      if (fate < 0.6) await finish(job);
      else if (fate < 0.8) await handBack(lab.store, job.attemptId);
      else await failAttempt(lab.store, job.attemptId, ...DIVERGED);
    }
  }
  expect(inherited).toBeGreaterThan(3);
  await finishJobs(lab.store);
  expect(await lab.db.job.count()).toBe(0);
});
