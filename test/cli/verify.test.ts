import { appendFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { scorePredictions } from '../../lib/evaluation/score-outputs.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { insertPredictions } from '../../lib/store/sweeps/predictions.ts';
import { openSite, refusal, type Site } from '../api/server.ts';
import { testLab } from '../support/cluster.ts';
import { startCommand } from './command.ts';

const MODELS = packagePath('test', 'fixtures', 'models');
const scratch = mkdtempSync(join(tmpdir(), 'verbalab-'));

const split = (...towns: string[]) =>
  towns
    .map((town) =>
      JSON.stringify({
        question: `Where is ${town}?`,
        answer: 'here',
        sentence: `${town} is here, of course.`,
      }),
    )
    .join('\n');

let site: Site;
let remote: Record<string, string>;
let [tiny, copy, upload]: any[] = [];

async function verify(env: object, ...args: string[]) {
  const { code, stdout, stderr } = await startCommand(['verify', ...args], { ...env, TMPDIR: scratch }).ended;
  const checks = args.includes('--json') ? JSON.parse(stdout || stderr).checks : [];
  return { code, stdout, stderr, checks, outcomes: checks.map(({ outcome }: any) => outcome) };
}

/** Alters predictions, and all that follows from them, as a careful forger would. */
async function forge({ provenance }: any, alter: (predictions: any[]) => void) {
  const { db } = site.lab;
  const where = { key: provenance.evaluationKey };
  const stored = await db.evaluation.findUniqueOrThrow({
    where,
    include: { predictions: { orderBy: { index: 'asc' } } },
  });
  alter(stored.predictions);
  const { result, predictions } = scorePredictions(stored.predictions as any, 0);
  await db.prediction.deleteMany({ where: { evaluationId: stored.id } });
  await insertPredictions(db, stored.id, predictions);
  await db.evaluation.update({
    where,
    data: { result: { ...result, validation: (stored.result as any).validation } },
  });
}

beforeAll(async () => {
  vi.stubEnv('VERBALAB_MODEL_ROOTS', MODELS);
  site = await openSite();
  const { client, lab } = site;
  const worker = lab.startWorker();
  await client.uploadSplit('towns', 'train', split('Oslo', 'Lima', 'Accra', 'Quito'));
  await client.uploadSplit('towns', 'validation', split('Bern'));
  await client.uploadSplit('towns', 'test', split('Rome', 'Riga', 'Baku'));
  await client.uploadPredictions('mine', 'towns', 'Rome is here.\nIt is [answer].\nBaku, here.\n');
  const sweep = (base: object) => site.run({ base: { dataset: 'towns', chrfWordOrder: 0, ...base } });
  const sweeps = await Promise.all([
    sweep({ model: join(MODELS, 'tiny-t5'), epochs: 2, batchSize: 2, evalEvery: 2, maxNewTokens: 4 }),
    sweep({ model: 'copy' }),
    sweep({ model: 'uploaded:mine' }),
  ]);
  [tiny, copy, upload] = sweeps.map(({ experiments }) => experiments[0]);
  (await worker).signal('SIGTERM');
  // The name moves on.
  await client.uploadSplit('towns', 'test', split('Doha'));
  const { url } = await site.serve({ requireTokens: true });
  remote = { VERBALAB_SERVER: url, VERBALAB_TOKEN: (await createToken(lab.store, 'reader', 'read')).secret };
});

afterAll(async () => {
  await site.close();
  rmSync(scratch, { recursive: true, force: true });
});

it('repeats all three stages with a read token, and leaves nothing behind', async () => {
  const { db } = site.lab;
  const state = () =>
    Promise.all([
      db.evaluation.findMany({ orderBy: { id: 'asc' } }),
      db.attempt.count(),
      db.artifact.count(),
    ]);
  const before = await state();
  const [model, uploaded] = await Promise.all([
    verify(remote, tiny.id, '--train', '--json'),
    verify(remote, upload.id),
  ]);

  expect([model.code, model.outcomes]).toEqual([0, ['equal', 'equal', 'equal']]);
  expect(model.checks[1].equal).toContain('validation scores');
  expect(model.checks[2].equal).toEqual(
    expect.arrayContaining(['losses', 'scores in training', 'weights', 'outputs']),
  );
  expect(uploaded.code).toBe(0);
  expect(uploaded.stdout).toMatch(/score: equal[^]*decode: skipped\n.*made elsewhere/);
  expect(await state()).toEqual(before);
  expect(readdirSync(scratch)).toEqual([]);
});

it('tells a recipe that does not give the weights, and damaged weights', async () => {
  const { db, store } = site.lab;
  await db.experiment.update({
    where: { id: tiny.id },
    data: { spec: { ...tiny.spec, learningRate: 0.01 } },
  });
  const { code, stdout } = await verify(remote, tiny.id, '--train', '--no-decode');
  expect(code).toBe(6);
  expect(stdout).toMatch(/differs: losses\n +loss at step 2: stored [\d.]+, found [\d.]+ \(-/);
  expect(stdout).toMatch(/differs: weights\n.*model.safetensors.*\n +the widest gap, at /);
  expect(stdout).toContain('nothing in the provenance explains it');

  const { path } = await db.artifact.findFirstOrThrow({
    where: { trainingKey: tiny.provenance.trainingKey, kind: 'weights' },
  });
  appendFileSync(join(store.artifacts.localFolder(path), 'model.safetensors'), ' ');
  const damaged = await verify(remote, tiny.id);
  expect(damaged.code).toBe(7);
  expect(damaged.stdout).toMatch(/decode: incomplete\n.*the stored weights are damaged/);
});

it('tells outputs that the model does not write', async () => {
  await forge(copy, ([, row]) =>
    Object.assign(row, { template: 'riga is [answer], of course.', hypothesis: 'riga is here, of course.' }),
  );
  const { code, outcomes, checks } = await verify(remote, copy.id, '--json');

  expect([code, outcomes]).toEqual([5, ['equal', 'differs', 'skipped']]);
  const [outputs, scores] = checks[1].differs;
  expect(outputs.differences).toMatchObject([
    { row: 2, field: 'template', stored: 'riga is [answer], of course.', found: 'where is riga [answer].' },
    { row: 2, field: 'sentenceBleu', stored: expect.closeTo(100) },
  ]);
  expect(scores.differences[0]).toMatchObject({ field: 'scores.bleu.score', found: copy.scores.bleu.score });
});

it('tells altered statistics in the store', async () => {
  await site.lab.db.$executeRaw`
    UPDATE predictions SET statistics = jsonb_set(statistics, '{ter,0}', '9')
    WHERE index = 2 AND evaluation_id = (SELECT evaluation_id FROM experiments WHERE id = ${upload.id})`;
  const { code, stdout } = await verify(remote, upload.id);
  expect(code).toBe(4);
  expect(stdout).toMatch(/differs: statistics, in 1 row: 3\n +row 3, statistics.ter: stored \[9,/);
});

it('tells altered references in an archive whose dataset name was taken, with no server', async () => {
  await forge(tiny, ([row]) => (row.references = [row.hypothesis || 'nothing']));
  const other = await testLab(site.postgres ? { DATABASE_URL: await site.postgres.createDatabase() } : {});
  const { client, close } = await site.serve({}, other.store);
  await client.uploadSplit('towns', 'test', split('Doha'));
  const imported = await client.importSweep(await (await site.client.exportSweep(tiny.sweepId)).blob());
  expect(imported.datasets).toEqual([{ name: 'towns', outcome: 'taken' }]);
  await close();

  const { code, stdout } = await verify(other.env, tiny.id);
  expect(code).toBe(4);
  expect(stdout).toMatch(
    /differs: references, in 1 row: 1\n +row 1, references: stored .*, found \["rome is here, of course."\]/,
  );
  expect(stdout).toMatch(/differs: scores\n[^]*what could explain it:\n +import: /);
  expect(stdout).toMatch(/decode: skipped\n.*no weights are stored.*--train/);
});

it('refuses what has no result, a bad flag, and the rows of another experiment', async () => {
  const { id } = await site.client.submitSweep({ base: { model: 'copy', dataset: 'sample' } });
  const [waiting] = (await site.client.listExperiments(id)).items;
  const refused = await Promise.all([
    verify(remote, waiting!.id),
    verify(remote, copy.id, '--threads', 'many'),
  ]);
  expect(refused).toMatchObject([
    { code: 2, stderr: expect.stringContaining('no result to verify: its status is queued') },
    { code: 2, stderr: expect.stringContaining('--threads must be a whole number') },
  ]);
  const foreign = site.client.downloadExperimentData(waiting!.id, copy.provenance.testData.test);
  expect((await refusal(foreign)).status).toBe(404);
});
