import { describe, expect, test } from 'vitest';
import { readShipped } from '../../lib/datasets/builtin.ts';
import { packRows } from '../../lib/datasets/pack.ts';
import { readDataset } from '../../lib/datasets/readers/read.ts';
import { splitStatistics } from '../../lib/datasets/statistics.ts';
import { SPLITS } from '../../lib/domain/dataset.ts';
import { scoreExamples } from '../../lib/metrics/scores.ts';
import { saveDatasetSplit } from '../../lib/store/sweeps/datasets.ts';
import { testLab, useCluster } from '../support/cluster.ts';
import { scriptedWeights } from '../support/lab.ts';
import { hasServers } from '../support/servers.ts';

const cluster = useCluster();

describe.skipIf(!hasServers)('on Postgres and Redis', () => {
  test('evaluations with the same inputs and decoding settings share one decoding', async () => {
    const lab = await cluster.lab();
    const sweep = await lab.submit({
      scoreOn: ['sentence', 'template'],
      brackets: ['keep', 'strip'],
      beams: [1, 2],
    });
    await lab.startWorker({ script: {} });

    expect(await lab.finished(sweep.id)).toBe('succeeded');
    expect(sweep.counts).toEqual({ experiments: 8, trainings: 1, reused: 0 });
    expect(lab.trace('open')).toMatchObject([{ seesDatabase: false }]);
    expect(lab.trace('decode')).toHaveLength(2);
  });

  test('curves use the validation split or the held-out questions where there are any, and else the test set', async () => {
    const lab = await cluster.lab();
    await lab.startWorker({ script: {} });
    const { id } = await lab.submit({ validationFraction: [0, 0.1] }, { epochs: 4, evalEvery: 2 });
    await lab.finished(id);

    const [tested, validated] = await lab.results(id);
    const curveOf = ({ trainingKey }: any) =>
      lab.db.curvePoint.findMany({ where: { trainingKey }, orderBy: { epoch: 'asc' } });
    expect(await curveOf(tested)).toMatchObject([
      { epoch: 2, step: 10, split: 'test' },
      { epoch: 4, step: 20, split: 'test', scores: tested!.result.scores },
    ]);
    expect(await curveOf(validated)).toMatchObject([
      { epoch: 2, split: 'validation' },
      { epoch: 4, split: 'validation', scores: validated!.result.validation },
    ]);
    expect(tested!.result.validation).toBeNull();
    // The last point of a curve and the evaluation decode once between them.
    expect(lab.trace('decode').map(({ rows }) => rows)).toEqual([40, 40, 16, 16, 40]);
    expect(tested!.predictions[0]!.hypothesis).toContain(scriptedWeights(1234, 20));
    const losses = await lab.db.lossPoint.findMany({
      where: { trainingKey: tested!.trainingKey },
      orderBy: { step: 'asc' },
    });
    expect(losses.map(({ loss }) => loss)).toEqual(Array.from({ length: 20 }, (_, index) => 1 / (index + 1)));

    const { rows } = readDataset(readShipped('train'));
    const splits = { train: rows.slice(0, 20), validation: rows.slice(20, 27), test: rows.slice(27, 30) };
    for (const split of SPLITS) {
      const file = { ...packRows(splits[split]), statistics: splitStatistics(splits[split]) };
      await saveDatasetSplit(lab.store, { name: 'mine', split, ...file }, { name: 'local', authorize() {} });
    }
    const own = await lab.submit({}, { dataset: 'mine', evalEvery: 1, validationFraction: 0.5 });
    await lab.finished(own.id);
    const [onSplit] = await lab.results(own.id);
    expect(await curveOf(onSplit)).toMatchObject([
      { split: 'validation', scores: onSplit!.result.validation },
    ]);
    expect(lab.trace('decode').slice(5)).toMatchObject([{ rows: 7 }, { rows: 3 }]);
    expect(await lab.log()).toContain('training on 20 examples');
  });

  test('a later evaluation runs on the stored weights, and trains again where they are gone', async () => {
    const lab = await cluster.lab();
    await lab.startWorker({ script: {} });
    await lab.finished((await lab.submit({})).id);
    const later = await lab.submit({ beams: [2] });
    await lab.finished(later.id);
    await lab.store.artifacts.remove((await lab.db.artifact.findFirstOrThrow()).path);
    const last = await lab.submit({ beams: [3] });
    await lab.finished(last.id);

    expect(later.counts.reused).toBe(1);
    expect((await lab.attempts()).map(({ trains }) => trains)).toEqual([true, false, true]);
    expect(lab.trace('step')).toHaveLength(10);
    for (const { id } of [later, last]) {
      expect((await lab.results(id))[0]!.predictions[0]!.hypothesis).toContain(scriptedWeights(1234, 5));
    }
  });

  test('a step is started before the one before it is waited for, but never across a checkpoint or an epoch', async () => {
    const lab = await cluster.lab();
    const script = { '*': { runsBehind: true, stepsPerEpoch: 3 }, 2: { at: { 2: 'nan' } } };
    const eventsOf = (seed: number) =>
      lab
        .trace('step', 'waited')
        .filter((line) => line.seed === seed)
        .map(({ event, step }) => `${event[0]}${Number(step)}`)
        .join(' ');
    const worker = await lab.startWorker({ script });
    const { id } = await lab.submit({ seed: [1, 2] }, { epochs: 2 });
    await lab.finished(id);
    expect(eventsOf(1)).toBe('s1 s2 w1 s3 w2 w3 s4 s5 w4 s6 w5 w6');
    expect((await lab.results(id))[1]!.error).toMatchObject({ kind: 'diverged', step: 2 });
    expect(await lab.db.lossPoint.count()).toBe(6 + 1);

    worker.signal('SIGTERM');
    await worker.exited;
    await lab.startWorker({ script, env: { VERBALAB_CHECKPOINT_SECONDS: '0' } });
    await lab.finished((await lab.submit({ seed: [3] })).id);
    expect(eventsOf(3)).toBe('s1 w1 s2 w2 s3 w3');
  });

  test('an evaluation that arrives during a training joins it', async () => {
    const lab = await cluster.lab();
    await lab.startWorker({ script: { '*': { at: { 2: 1000 } } } });
    await lab.submit({});
    await lab.reachedStep(2);
    const { id } = await lab.submit({ beams: [2] });

    expect(await lab.finished(id)).toBe('succeeded');
    expect(lab.trace('step')).toHaveLength(5);
  });

  test('the first worker records a revision that the server could not resolve', async () => {
    const lab = await cluster.lab();
    const { experiments } = await lab.plan({});
    experiments[0]!.training.modelRevision = null;
    await lab.startWorker({ script: {} });
    await lab.finished((await lab.submit({}, {}, { experiments })).id);

    expect(await lab.db.training.findFirst()).toMatchObject({ modelRevision: 'found-by-the-worker' });
  });

  test('a test set that cannot be had fails alone, and before training where it is the only one', async () => {
    const lab = await cluster.lab();
    const { id } = await lab.submit({ seed: [1, 2], beams: [1, 2] });
    await lab.db.$executeRaw`
      UPDATE evaluations SET data = data || '{"origin": "uploaded", "test": "gone"}' WHERE id IN (
        SELECT evaluation_id FROM experiments WHERE spec ->> 'seed' = '2' OR spec ->> 'beams' = '1')`;
    await lab.startWorker({ script: {} });
    await lab.finished(id);

    const results = await lab.results(id);
    expect(results.map(({ status }) => status)).toEqual(['failed', 'succeeded', 'failed', 'failed']);
    expect(results[0]!.error).toEqual({ kind: 'invalid', message: expect.stringContaining('hash gone') });
    expect(lab.trace('open')).toMatchObject([{ seed: 1 }]);
  });
});

test.for([
  ['the embedded stack', testLab, true],
  ['Postgres and Redis', cluster.lab, hasServers],
] as const)(
  "the product's own worker stores predictions and their scores on %s",
  async ([, open, possible], { skip }) => {
    skip(!possible);
    const lab = await open();
    const worker = await lab.startWorker();
    const { id } = await lab.submit({ masking: ['answer', 'none'] }, { epochs: 0 });

    expect(await lab.finished(id)).toBe('succeeded');
    for (const { result, predictions } of await lab.results(id)) {
      expect(predictions).toHaveLength(40);
      expect(predictions[0]!.hypothesis).toBe(
        `${predictions[0]!.question.replace('?', '')} ${predictions[0]!.answer}.`.toLowerCase(),
      );
      expect(result.scores).toEqual(scoreExamples(predictions, 2).scores);
      expect(result.subsets.seenAnswers.rows + result.subsets.unseenAnswers.rows).toBe(40);
      expect(result.diagnostics).toMatchObject({ truncated: 0, statesAnswer: 1, unwritableReference: 0 });
    }
    expect(await lab.attempts()).toMatchObject(Array(2).fill({ status: 'succeeded', device: 'cpu' }));
    expect(await lab.db.job.count()).toBe(0);

    worker.signal('SIGINT');
    expect(await worker.exited).toBe(0);
    expect(await lab.db.worker.count()).toBe(0);
  },
);
