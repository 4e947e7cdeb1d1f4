/** `masking: target`, `case`, `scoreCase`, `unmaskable` and damaged outputs, with the product's own worker. */
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

const MODELS = packagePath('test/fixtures/models');
vi.stubEnv('VERBALAB_MODEL_ROOTS', MODELS);

const ROWS = [
  { question: 'İzmir is in?', answer: 'Turkey', sentence: 'İzmir is in Turkey.' },
  {
    question: 'Škoda Auto was founded by?',
    answer: 'V. Klement',
    sentence: 'Škoda auto was founded by V. Klement.',
  },
  { question: 'How many moons has Mars?', answer: '2', sentence: ['Mars has two moons.', 'It has two.'] },
];
const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const onQuiz = (base: object, grid: object = {}) => copySweep(grid, { dataset: 'quiz', ...base });

let site: Site;

const predictionsOf = async ({ id }, filter = {}) => (await site.client.listPredictions(id, filter)).items;
const warningsOf = async (base: object) =>
  (await site.client.dryRun(copySweep({}, base))).warnings.join('\n');

beforeAll(async () => {
  site = await openSite();
  await site.lab.launchWorker().ready;
  for (const split of ['train', 'test'] as const)
    await site.client.uploadSplit('quiz', split, jsonLines(ROWS));
});
afterAll(() => site.close());

it('keeps the case, and scores it only when asked', async () => {
  const sweep = onQuiz(
    { masking: 'target', case: 'keep', unmaskable: 'train' },
    { scoreCase: ['ignore', 'match'] },
  );
  const [blind, strict] = (await site.run(sweep)).experiments as [any, any];
  const [lower] = (await site.run(onQuiz({}))).experiments as [any];
  expect([blind.training.examples, lower.training.examples]).toEqual([4, 2]);
  expect(blind.scores).toEqual(lower.scores);
  expect(strict.scores.bleu.score).toBeLessThan(blind.scores.bleu.score);
  expect(await predictionsOf(strict, { search: 'BY v. klement' })).toMatchObject([
    { hypothesis: 'Škoda Auto was founded by V. Klement.', flags: { statesAnswer: true } },
  ]);
  const inputs = [{ question: 'Who founded Škoda Auto?', answer: 'václav KLEMENT' }];
  expect((await site.client.verbalize(blind.id, { inputs })).outputs).toMatchObject([
    { text: 'Who founded Škoda Auto václav KLEMENT.', damaged: false },
  ]);
});

it("scores an upload's own case when asked", async () => {
  await site.client.uploadPredictions(
    'exact',
    'quiz',
    ROWS.map(({ sentence }) => [sentence].flat()[0]).join('\n'),
  );
  const [{ scores }] = (await site.run(onQuiz({ model: 'uploaded:exact', scoreCase: 'match' })))
    .experiments as [any];
  expect(scores.bleu.score).toBeCloseTo(100);
});

it('says at submission what a dataset can teach', async () => {
  const quiet = [{ question: 'Where?', answer: 'Rome', sentence: 'it is in Rome.' }];
  for (const split of ['train', 'test'] as const)
    await site.client.uploadSplit('quiet', split, jsonLines(quiet));
  for (const dataset of ['quiet', 'vanilla', 'vanilla-sample'])
    expect(await warningsOf({ dataset, case: 'keep' })).toContain(`"${dataset}" have no capitals`);
  for (const base of [{ dataset: 'quiet' }, { dataset: 'quiz', case: 'keep' }, { case: 'keep' }])
    expect(await warningsOf(base)).not.toContain('capital');
  expect(await warningsOf({ scoreCase: 'match' })).toContain('counts every capital against');

  const reworded = { dataset: 'quiz', unmaskable: 'train' };
  expect(await warningsOf({ ...reworded, masking: 'target' })).toMatch(
    /^1 of 3 training rows .* 2 sentences unmasked$/m,
  );
  expect(await warningsOf(reworded)).toContain('use masking: target');
  const { id } = await site.client.submitSweep(copySweep({}, reworded));
  expect((await site.client.getSweep(id)).warnings.join()).toContain('1 of 3 training rows');
});

it.for(['akermi', 'vogue'])('refuses case: keep for %s', async (model) => {
  const { errors } = await refusal(
    site.client.dryRun(copySweep({}, { model, dataset: 'vquanda', case: 'keep' })),
  );
  expect(errors).toMatchObject([
    { pointer: '/base/case', detail: expect.stringContaining('cannot keep the case') },
  ]);
});

it('marks a damaged output, also after a way through an archive', async () => {
  const sweep = await site.run(onQuiz({ model: `${MODELS}/tiny-t5`, epochs: 0, maxNewTokens: 3 }));
  const marks = async (experiment) => ({
    share: experiment.diagnostics.damaged,
    rows: (await predictionsOf(experiment, { damaged: true })).map(({ row }) => row),
  });
  const before = await marks(sweep.experiments[0]);
  expect(before.rows).toContain(2);
  expect(before.share).toBe(before.rows.length / 3);

  const archive = Buffer.from(await (await site.client.exportSweep(sweep.id)).arrayBuffer());
  await site.client.deleteSweep(sweep.id);
  const { id } = await site.client.importSweep(archive);
  const [imported] = (await site.client.listExperiments(id)).items;
  expect(imported!.provenance.imported).toBe(true);
  expect(await marks(imported)).toEqual(before);
});
