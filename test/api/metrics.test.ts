import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { allItems } from '../../lib/client/index.ts';
import { expireLeases } from '../../lib/store/scheduler/lease.ts';
import { startCommand } from '../cli/command.ts';
import { testLab } from '../support/cluster.ts';
import { tinyScorers } from '../support/scorers.ts';
import { until } from '../support/until.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

const [BROKEN, SLOW, NO_NUMBER] = [11, 12, 13];
const script = {
  [BROKEN]: { says: 'broken' },
  [SLOW]: { says: 'slow' },
  [NO_NUMBER]: { says: 'numberless' },
  scorer: { broken: 'throw', slow: 'wait', numberless: 'nan' },
};

let site: Site;
let traced = 0;

const cellsOf = (id: string) => allItems((page) => site.client.listExperiments(id, page));
const mend = (home = site.lab.home) => writeFileSync(join(home, 'mended'), '');
const command = (...args: string[]) => startCommand([...args, '--server', site.url], {}).ended;
const everything = () => site.lab.trace('open', 'decode', 'open scorer', 'score');

/** What the trainers have done since this was last asked. */
function work() {
  const events = everything().map(({ event }) => event);
  return events.slice(traced, (traced = events.length));
}

beforeAll(async () => {
  for (const [name, value] of Object.entries(tinyScorers())) vi.stubEnv(name, value);
  site = await openSite();
  await site.lab.startWorker({ script });
});
beforeEach(() => {
  rmSync(join(site.lab.home, 'mended'), { force: true });
  work();
});
afterAll(async () => {
  await site.close();
  vi.unstubAllEnvs();
});

test('a metric joins a finished sweep with one load of its model, and is then reused and kept until its last sweep goes', async () => {
  const { client, lab } = site;
  const plain = await site.run(copySweep({ seed: [1, 2] }));
  expect(plain.experiments.map(({ scorings }) => scorings)).toEqual([[], []]);
  work();

  const { code, stdout, stderr } = await command('metrics', plain.id, 'entailment');
  expect([code, work()]).toEqual([0, ['open scorer', 'score', 'score']]);
  expect(stdout).toMatch(/entail/i);
  expect(stderr).toContain('succeeded: 2 succeeded; added scores: 2 succeeded');
  expect(stderr).not.toMatch(/seed=\d: succeeded/);
  const [cell] = await cellsOf(plain.id);
  const outputs = await allItems((page) => client.listPredictions(cell!.id, page));
  const meanLength = outputs.reduce((sum, { hypothesis }) => sum + hypothesis.length, 0) / outputs.length;
  expect(cell).toMatchObject({
    spec: { metrics: ['entailment'] },
    scores: { ...plain.experiments[0]!.scores, entailment: { score: expect.closeTo(meanLength, 9) } },
    attempts: plain.experiments[0]!.attempts,
    scorings: [
      { metric: 'entailment', status: 'succeeded', attempts: [{ status: 'succeeded', trains: false }] },
    ],
  });
  expect((await command('logs', cell!.id, '--metric', 'entailment')).stdout).toContain('scored 40 rows');
  expect((await refusal(client.listLogLines(cell!.id, { metric: 'bertScore' }))).status).toBe(404);

  expect((await client.addMetrics(plain.id, { metrics: ['entailment'] })).status).toBe('succeeded');
  const preview = await client.dryRun(copySweep({ seed: [1, 2] }, { metrics: ['bertScore', 'entailment'] }));
  expect(preview.cells.map(({ finished }) => finished)).toEqual([false, false]);
  expect(preview.warnings.filter((warning) => warning.includes('to be scored'))).toEqual([
    'bertScore is yet to be scored for 2 cells, which the time estimate leaves out',
  ]);
  const again = await client.submitSweep(copySweep({ seed: [1, 2] }, { metrics: ['entailment'] }));
  expect([again.status, again.scorings?.succeeded, work()]).toEqual(['succeeded', 2, []]);
  const without = await site.run(copySweep({ seed: [1] }));
  expect(without.experiments[0]!.scores).not.toHaveProperty('entailment');

  await client.deleteSweep(plain.id);
  expect((await cellsOf(again.id))[0]).toMatchObject({ scores: cell!.scores, scorings: cell!.scorings });
  for (const { id } of [again, without]) await client.deleteSweep(id);
  const left = [lab.db.training.count(), lab.db.scoring.count(), lab.db.addedScore.count()];
  expect(await Promise.all(left)).toEqual([0, 0, 0]);
});

test('a metric that fails leaves its cell and the other scores standing, says why, and can be retried', async () => {
  const sweep = copySweep({ seed: [BROKEN, NO_NUMBER, 3] }, { metrics: ['entailment'] });
  const { id, experiments } = await site.run(sweep);
  expect(
    experiments.map(({ status, scores }) => [status, 'bleu' in scores!, 'entailment' in scores!]),
  ).toEqual([
    ['succeeded', true, false],
    ['succeeded', true, false],
    ['succeeded', true, true],
  ]);
  expect(experiments.map(({ scorings: [one] }) => [one!.status, one!.error?.message])).toEqual([
    ['failed', 'the scripted step broke'],
    ['failed', 'the model of entailment gave no number for row 1'],
    ['succeeded', undefined],
  ]);
  expect(experiments[0]!.scorings[0]!.attempts.map(({ status }) => status)).toEqual([
    'failed',
    'failed',
    'failed',
  ]);
  const { code, stderr } = await command('watch', id);
  expect(code).toBe(1);
  expect(stderr).toContain('entailment failed for 1 experiment: the scripted step broke');
  expect(stderr).toContain(`verbalab logs ${experiments[0]!.id} --metric entailment`);

  mend();
  work();
  expect(await site.client.retrySweep(id)).not.toHaveProperty('scoringFailures');
  expect([await site.lab.finished(id), work()]).toEqual(['succeeded', ['open scorer', 'score', 'score']]);
});

test('a score shows its progress, and goes on until no sweep wants it', async () => {
  const { client, lab } = site;
  const sweep = copySweep({ seed: [SLOW] }, { metrics: ['entailment'] });
  const [first, second] = [await client.submitSweep(sweep), await client.submitSweep(sweep)];
  const scoringOf = async (id: string) => (await cellsOf(id))[0]!.scorings[0]!;
  await until('it scores', async () => (await scoringOf(first.id)).progress?.step === 1);
  expect(await client.getSweep(first.id)).toMatchObject({
    status: 'running',
    progress: { succeeded: 1 },
    scorings: { running: 1 },
    secondsLeft: expect.toSatisfy((seconds) => seconds > 0),
  });
  expect((await client.listWorkers()).items[0]!.slots[0]!.running).toMatchObject({
    progress: { phase: 'scoring' },
  });
  const twinOf = async (metrics: string[]) =>
    (await client.dryRun(copySweep({ seed: [SLOW] }, { metrics }))).unfinishedSweepId;
  expect([await twinOf([]), await twinOf(['entailment']), await twinOf(['bertScore'])]).toEqual([
    second.id,
    second.id,
    null,
  ]);

  expect((await client.cancelSweep(first.id)).status).toBe('cancelled');
  expect([(await scoringOf(first.id)).status, (await scoringOf(second.id)).status]).toEqual([
    'cancelled',
    'running',
  ]);
  await client.cancelSweep(second.id);
  await until('its trainer is gone', () => lab.scriptedTrainers().length === 0);
  expect((await scoringOf(second.id)).attempts).toMatchObject([{ status: 'cancelled' }]);

  mend();
  await client.retrySweep(second.id);
  expect([await lab.finished(second.id), await lab.statusOf(first.id)]).toEqual(['succeeded', 'succeeded']);
  const news = [];
  for await (const { type, data } of client.followSweep(second.id))
    if (type === 'experiment' && data.scoring) news.push(data.scoring.status);
  expect(news).toEqual(['running', 'cancelled', 'queued', 'running', 'succeeded']);
});

test('an uploaded system and an imported archive are scored from their predictions alone', async () => {
  const { client, lab } = site;
  await client.uploadPredictions('elsewhere', 'sample', 'it is so.\n'.repeat(40));
  const { id } = await site.run(copySweep({ model: ['copy', 'uploaded:elsewhere'] }, { seed: 4 }));
  const moved = async () => {
    const archive = new Uint8Array(await (await client.exportSweep(id)).arrayBuffer());
    await client.deleteSweep(id);
    work();
    return client.importSweep(archive);
  };
  await moved();
  await client.addMetrics(id, { metrics: ['bertScore'], bertScoreLayer: 1 });
  expect([await lab.finished(id), work()]).toEqual(['succeeded', ['open scorer', 'score', 'score']]);
  const scores = (await cellsOf(id)).map((cell) => cell.scores!.bertScore);
  expect(scores[1]!.score).toBe('it is so.'.length);

  expect(await moved()).toMatchObject({ status: 'succeeded', scorings: { succeeded: 2 } });
  expect((await cellsOf(id)).map((cell) => cell.scores!.bertScore)).toEqual(
    scores.map((score) => ({ ...score, imported: true })),
  );
  const same = await client.addMetrics(id, { metrics: ['bertScore'] });
  expect([same.status, work()]).toEqual(['succeeded', []]);

  await client.addMetrics(id, { metrics: ['bertScore'], bertScoreLayer: 0 });
  expect([await lab.finished(id), work()]).toEqual(['succeeded', ['open scorer', 'score', 'score']]);
  expect((await cellsOf(id))[0]!.scores!.bertScore!.signature).not.toBe(scores[0]!.signature);
});

test('a metric or an encoder that will not do is refused at once, and changes nothing', async () => {
  const { client } = site;
  const { id } = await site.run(copySweep({ seed: [5] }));
  const pointersOf = async (request: Promise<unknown>) =>
    (await refusal(request)).errors!.map(({ pointer }) => pointer);
  for (const [request, pointer] of [
    [{ metrics: [] }, '/metrics'],
    [{ metrics: ['comet'] }, '/metrics/0'],
    [{ metrics: ['bertScore'], bertScoreModel: 'robertta' }, '/bertScoreModel'],
    [{ metrics: ['bertScore'], bertScoreLayer: 99 }, '/bertScoreLayer'],
    [{ metrics: ['entailment'], bertScoreModel: 'roberta-base' }, '/bertScoreModel'],
  ] as const)
    expect(await pointersOf(client.addMetrics(id, request as any))).toEqual([pointer]);
  expect((await cellsOf(id))[0]!.spec.metrics).toEqual([]);
  const sweep = copySweep({}, { metrics: ['bertScore'], bertScoreModel: 'robertta' });
  expect(await pointersOf(client.submitSweep(sweep))).toEqual(['/base/bertScoreModel']);
  expect((await refusal(client.addMetrics('sw_none', { metrics: ['entailment'] }))).status).toBe(404);
});

test('on the embedded store, a killed worker costs only the scoring in hand', async () => {
  const lab = await testLab();
  const { id } = await lab.submit({ seed: [1, SLOW] }, { epochs: 0, metrics: ['entailment'] });
  const doomed = await lab.startWorker({ script });
  await until('the second cell is in hand', () => lab.trace('score').length === 2);
  doomed.signal('SIGKILL');
  await until('its trainer is gone', () => lab.scriptedTrainers().length === 0);
  await lab.db.attempt.updateMany({ data: { leaseExpiresAt: new Date(0) } });
  expect(await expireLeases(lab.store)).toHaveLength(1);
  mend(lab.home);
  await lab.startWorker({ script });
  expect(await lab.finished(id)).toBe('succeeded');
  expect(lab.trace('score').map(({ output }) => String(output).includes('slow'))).toEqual([
    false,
    true,
    true,
  ]);
  expect((await lab.attempts()).slice(2).map(({ status }) => status)).toEqual(['lost', 'succeeded']);
  expect(await lab.db.addedScore.count()).toBe(2);
});
