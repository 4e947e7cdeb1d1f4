import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NEVER_TRAINED, type Spec } from '../../lib/domain/spec.ts';
import { NO_TRAINING } from '../../lib/models/family.ts';
import { NAMED_FAMILIES } from '../../lib/models/registry.ts';
import { TABLE_NAMES } from '../../lib/reports/query.ts';
import { cellsOf, experimentOf, scoredSweep, specOf, sweepOf, tableFor } from './sweeps.ts';

const HASHES = ['aaaaaaaaaaaa', 'bbbbbbbbbbbb', 'cccccccccccc', 'dddddddddddd'];

/** An experiment on the given versions of its rows and its model. */
function run(
  settings: Partial<Spec>,
  score: number,
  { train = 0, test = 0, revision = 0, validation = null as string | null } = {},
) {
  const one = experimentOf(specOf({ dataset: 'quiz', ...settings }), score);
  const version = {
    name: 'quiz',
    origin: 'uploaded',
    train: `train${train}`,
    test: `test${test}`,
    hash: HASHES[2 * train + test],
  };
  const origin: any = {
    train: version,
    test: version,
    validation,
    modelRevision: HASHES[revision],
    engineVersion: 1,
  };
  const key = [one.id.replace(/@\w{12}/g, ''), train, test, revision, validation].join('/');
  return { ...one, id: key, evaluationKey: key, origin };
}

const gainsOf = (table: any) =>
  table.parts
    .flatMap(({ rows }: any) => rows.flatMap(({ cells }: any) => cells))
    .filter(({ kind }: any) => kind === 'gain');

describe('a table of several sweeps', () => {
  it('averages the seeds of all of them, and a shared result once', async () => {
    const table = await tableFor('masking', [
      run({ seed: 1 }, 10),
      run({ seed: 2 }, 20),
      run({ seed: 1 }, 10),
    ]);
    expect(cellsOf(table, 'quiz', 't5-base')[0]).toMatchObject({ value: 15, n: 2, of: 2, values: [10, 20] });
    expect(table.warnings).toEqual([]);
  });

  it('takes a finished result over the same cell that another sweep cancelled', async () => {
    const done = run({}, 10);
    const table = await tableFor('masking', [
      done,
      { ...done, id: 'later', status: 'cancelled', result: null },
    ]);
    expect(cellsOf(table, 'quiz', 't5-base')[0]).toMatchObject({ value: 10, n: 1, of: 1 });
  });

  it('joins a pinned name with the plain one where their rows are the same', async () => {
    const table = await tableFor('masking', [
      run({ seed: 1 }, 10),
      run({ seed: 2, dataset: `quiz@${HASHES[0]}` }, 20),
    ]);
    expect(cellsOf(table, 'quiz', 't5-base')[0]).toMatchObject({ value: 15, n: 2 });
  });

  it.each([
    [
      { train: 1 },
      `quiz had other training rows in some sweeps, so its versions are kept apart: quiz@${HASHES[0]}, quiz@${HASHES[2]}.`,
    ],
    [
      { test: 1 },
      `quiz had other test rows in some sweeps, so its versions are kept apart: quiz@${HASHES[0]}, quiz@${HASHES[1]}.`,
    ],
    [
      { revision: 1 },
      't5-base had another revision in some sweeps, so they are kept apart: t5-base@aaaaaaaa, t5-base@bbbbbbbb.',
    ],
  ])('gives no gain across %j, and says why', async (other, reason) => {
    const experiments = [run({ masking: 'none' }, 10), run({ masking: 'answer' }, 20, other)];
    for (const table of [
      await tableFor('masking', experiments),
      await tableFor('custom', experiments, { rows: 'epochs', columns: 'masking', baseline: 'none' }),
    ]) {
      expect(gainsOf(table)).toEqual([]);
      expect(table.warnings).toContain(reason);
    }
  });

  it.each([{ protocol: 'published' }, { scoreOn: 'template' }, { testVariant: 'corrected' }] as const)(
    'gives no gain from masking over a sweep with %j',
    async (other) => {
      const table = await tableFor('masking', [
        run({ masking: 'none', ...other }, 10),
        run({ masking: 'answer' }, 20),
      ]);
      expect(gainsOf(table)).toEqual([]);
      expect(table.parts).toHaveLength(2);
    },
  );

  it('takes a version in where by its label', async () => {
    const experiments = [run({}, 10), run({}, 20, { test: 1 })];
    const table = await tableFor('masking', experiments, {
      where: `testDataset=quiz@${HASHES[1]},model=t5-base`,
    });
    expect(table.parts).toHaveLength(1);
    expect(cellsOf(table, 'quiz', 't5-base')[0].value).toBe(20);
  });

  it("averages an upload's seeds, and keeps predictions that were replaced apart", async () => {
    const upload = (seed: number, score: number, revision: number) =>
      run({ model: 'uploaded:llm', seed }, score, { revision });
    const table = await tableFor('masking', [
      upload(1, 1, 0),
      upload(2, 20, 1),
      upload(1, 10, 2),
      upload(2, 20, 1),
    ]);
    expect(cellsOf(table, 'quiz', 'uploaded:llm')[0]).toMatchObject({ value: 15, n: 2 });
    expect(cellsOf(table, 'quiz', 'uploaded:llm@aaaaaaaa')[0]).toMatchObject({ value: 1, n: 1 });
    expect(table.warnings.join()).toContain('uploaded:llm was uploaded again');
  });

  it('counts a seed once that was scored again for a new validation split', async () => {
    const table = await tableFor('masking', [run({}, 10), run({}, 10, { validation: 'v' })]);
    expect(cellsOf(table, 'quiz', 't5-base')[0]).toMatchObject({
      n: 1,
      experiments: [expect.stringMatching(/v$/)],
    });
    expect(table.notes).toContain('Left out for a newer one with the same settings and seed: 1 result.');
  });

  it('never puts other rows or revisions, or one seed twice, into a score, nor other test rows into a gain', async () => {
    const bit = fc.integer({ min: 0, max: 1 });
    const cell = fc.tuple(
      fc.record({
        model: fc.constantFrom('t5-base', 'copy'),
        masking: fc.constantFrom('none', 'answer'),
        trainFraction: fc.constantFrom(0.5, 1),
        seed: fc.constantFrom(1, 2),
      }),
      fc.record({ train: bit, test: bit, revision: bit }),
    );
    const names = TABLE_NAMES.filter((name) => name !== 'datasets' && name !== 'examples');
    await fc.assert(
      fc.asyncProperty(
        fc.array(cell, { minLength: 1, maxLength: 20 }),
        fc.constantFrom(...names),
        async (cells, name) => {
          const experiments = cells.map(([settings, versions], at) => run(settings, at, versions));
          const byId = new Map(experiments.map((one) => [one.id, one]));
          const { parts } = await tableFor(name, experiments);
          for (const one of parts.flatMap(({ rows }) => rows.flatMap((row) => row.cells))) {
            if (one.kind !== 'score' && one.kind !== 'gain') continue;
            const runs = one.experiments.map((id) => byId.get(id)!);
            const kinds = (valueOf: (run: any) => unknown) =>
              new Set(runs.map((each) => JSON.stringify(valueOf(each)))).size;
            expect(kinds(({ origin }) => origin.test.test)).toBe(1);
            if (one.kind === 'gain') continue;
            expect([kinds(({ origin }) => origin), kinds(({ spec }) => spec.seed)]).toEqual([1, runs.length]);
          }
        },
      ),
      { seed: 18, numRuns: 150 },
    );
  });

  it('says that the seeds of a gain differ, and does not call it paired', async () => {
    const { experiments, compare } = scoredSweep(
      { masking: ['none', 'answer'], seed: [1, 2, 3, 4] },
      () => 0.8,
    );
    const crossed = experiments.filter(({ spec }) => (spec.masking === 'answer') === spec.seed <= 2);
    const table = await tableFor('masking', crossed, { metric: 'bleu' }, compare);
    expect(gainsOf(table)[0].test.pairsSeeds).toBe(false);
    expect(table.warnings.join()).toContain('The seeds differ between the sides of 1 gain (1, 2 over 3, 4)');
    expect(table.notes.join()).not.toContain('paired');

    const paired = await tableFor('masking', experiments, { metric: 'bleu' }, compare);
    expect(gainsOf(paired)[0].test.pairsSeeds).toBe(true);
    expect(paired.warnings.join()).not.toContain('seeds differ');
  });

  it('warns of a gain whose sides also differ in their recipe', async () => {
    const table = await tableFor('masking', [run({ masking: 'none', epochs: 2 }, 10), run({}, 20)], {
      metric: 'bleu',
    });
    expect(table.warnings.join()).toContain('differ in more than one setting (masking, epochs)');
  });
});

describe('the recipe under a table', () => {
  const notesOf = async (...model: string[]) =>
    (
      await tableFor(
        'masking',
        sweepOf({ model }, () => 1).map((one) =>
          one.spec.model === 't5-base' ? one : { ...one, spec: { ...one.spec, ...NO_TRAINING } },
        ),
      )
    ).notes.join('\n');

  it('is left out where nothing is trained', async () => {
    expect(await notesOf('copy', 'uploaded:llm')).not.toMatch(
      /epochs|batchSize|learningRate|warmupSteps|clipNorm/,
    );
  });

  it('is that of the trained models alone', async () => {
    expect(await notesOf('copy', 't5-base')).toContain(
      'Where a model is trained: epochs 10, batchSize 32, learningRate 0.0001',
    );
  });

  it('says that a pretrained model was not trained', async () => {
    const { notes } = await tableFor(
      'masking',
      sweepOf({ epochs: [0] }, () => 1),
    );
    expect(notes).toContain('Throughout: epochs 0, protocol standard.');
  });

  it('knows every family that learns nothing', async () => {
    const identities = await Promise.all(NAMED_FAMILIES.map((family) => family.identify(family.names[0]!)));
    const untrained = identities
      .filter(({ defaults }) => defaults.epochs === 0)
      .map(({ canonicalName }) => canonicalName);
    expect(untrained.sort()).toEqual(NEVER_TRAINED);
  });
});
