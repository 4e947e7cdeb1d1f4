import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { allItems } from '../../lib/client/index.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { recordReport } from '../../lib/store/scheduler/report.ts';
import { startCommand } from '../cli/command.ts';
import { claim } from '../support/attempts.ts';
import { freePort, hasServers } from '../support/servers.ts';
import { until } from '../support/until.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

let site: Site;
beforeAll(async () => void (site = await openSite()));
afterAll(() => site.close());

const collect = async (events: AsyncIterable<any>) => {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
};
const post = (type: string, body: string) =>
  site.send('/v1/sweeps', { method: 'POST', headers: { 'Content-Type': type }, body });

describe('labels', () => {
  const submitted = async (labels: object, seed: number, options = {}, client = site.client) => {
    const file = { ...copySweep({ seed }), ...labels };
    const sweep = await client.submitSweep(file, options);
    onTestFinished(() => site.client.deleteSweep(sweep.id));
    return { file, ...sweep };
  };

  it('come from the file, change one at a time, and find their sweeps', async () => {
    const { id, ...sweep } = await submitted(
      { name: 'a', tags: ['x', ' y ', 'x', 2024], note: 'one\ntwo\n' },
      900,
    );
    const plain = await submitted({}, 901);
    expect(sweep).toMatchObject({ name: 'a', tags: ['x', 'y', '2024'], note: 'one\ntwo' });
    expect(plain).toMatchObject({ name: 'sweep', tags: [], note: null });
    const changed = (changes: object) => site.client.updateSweep(id, changes);
    expect(await changed({ name: ' b ' })).toMatchObject({ name: 'b', tags: sweep.tags, note: sweep.note });
    expect(await changed({ tags: ['a&b, "c"'] })).toMatchObject({ name: 'b', note: sweep.note });
    expect((await changed({ note: 'nul \0' })).note).toBe('nul \ufffd');
    expect(await changed({ note: ' ' })).toMatchObject({ note: null, definition: sweep.definition });
    const tagged = async (tag: string) => (await site.client.listSweeps({ tag })).items.map((one) => one.id);
    expect([await tagged('a&b, "c"'), await tagged('x'), await tagged('a')]).toEqual([[id], [], []]);
  });

  it('are refused with every fault, and then none changes', async () => {
    const { id } = await submitted({ name: 'kept' }, 902);
    const changes = { name: ' ', tags: ['', 'a\nb'], note: 'n'.repeat(10_001), tag: 'x' };
    expect((await refusal(site.client.updateSweep(id, changes))).errors).toMatchObject([
      { pointer: '/name', detail: 'must not be blank' },
      { pointer: '/tags/0', detail: 'must not be empty' },
      { pointer: '/tags/1', detail: 'must be one line, without control characters' },
      { pointer: '/note', detail: 'must have at most 10,000 characters' },
      { pointer: '/tag', detail: 'unknown key "tag"; did you mean "tags"?' },
    ]);
    expect((await site.client.getSweep(id)).name).toBe('kept');
    expect((await refusal(site.client.updateSweep('sw_0', { name: 'x' }))).status).toBe(404);
    expect((await refusal(site.client.listSweeps({ tag: 'a\0' }))).status).toBe(400);
  });

  it('are for the owner and admins to change', async () => {
    const as = async (name: string, role: any) =>
      site.clientFor((await createToken(site.lab.store, name, role)).secret);
    const [owner, other] = [await as('owner', 'write'), await as('other', 'write')];
    const { id } = await submitted({}, 903, {}, owner);
    expect((await refusal(other.updateSweep(id, { name: 'x' }))).status).toBe(403);
    expect((await owner.updateSweep(id, { name: 'y' })).name).toBe('y');
    expect((await site.client.updateSweep(id, { name: 'z' })).name).toBe('z');
  });

  it('do not hide a sweep from the file that it came from', async () => {
    const key = { idempotencyKey: 'labels' };
    const { id, file } = await submitted({ name: 'first', tags: ['draft'] }, 904, key);
    await site.client.updateSweep(id, { name: 'second', tags: [] });
    expect(await site.client.submitSweep(file, key)).toMatchObject({ id, name: 'second' });
    const twinOf = async (labels: object) =>
      (await site.client.dryRun({ ...file, ...labels })).unfinishedSweepId;
    expect([await twinOf({}), await twinOf({ name: 'second', tags: [] })]).toEqual([id, id]);
    // To continue it would drop the file's new tag in silence.
    expect(await twinOf({ tags: ['draft', 'paper'] })).toBeNull();
  });
});

describe('a refusal', () => {
  it('is the same for a dry run and a submission, with all faults, whatever key comes with it', async () => {
    await site.client.uploadPredictions('part', 'sample', 'It is so.\n'.repeat(10), { testLimit: 10 });
    const sound = { base: { model: 'uploaded:part', dataset: 'sample' }, grid: { testLimit: [10] } };
    const key = { idempotencyKey: 'faulty' };
    const { id } = await site.client.submitSweep(sound, key);
    onTestFinished(() => site.client.deleteSweep(id));
    const file = {
      ...sound,
      priority: 'high',
      grid: { testLimit: [10, 11] },
      include: [{ dataset: 'sampel' }],
    };
    const { errors } = await refusal(site.client.dryRun(file));
    expect(errors).toMatchObject([
      { pointer: '/priority' },
      { pointer: '/include/0/dataset' },
      { pointer: '/grid/testLimit/1', detail: expect.stringContaining('covers only the first 10 rows') },
    ]);
    expect((await refusal(site.client.submitSweep(file, key))).errors).toEqual(errors);
  });
});

describe('the command line', () => {
  const verbalab = (...words: string[]) =>
    startCommand(words, { ...site.lab.env, VERBALAB_SERVER: site.url }, site.lab.home).ended;

  it('names all faults of a file, and those of its form where no server answers', async () => {
    writeFileSync(join(site.lab.home, 'bad.yaml'), 'base: { model: copy, epochs: -1, dataset: sampel }');
    const nobody = `127.0.0.1:${await freePort()}`;
    const [all, own] = await Promise.all([
      verbalab('run', 'bad.yaml'),
      verbalab('run', 'bad.yaml', '--server', nobody),
    ]);
    expect(all).toMatchObject({ code: 2, stderr: expect.stringMatching(/must be at least 0.*"sampel"/s) });
    expect(own).toMatchObject({ code: 2, stderr: expect.stringContaining('must be at least 0') });
  });

  it('labels a sweep, and finds it by its new name and tag', async () => {
    const { id } = await site.client.submitSweep({
      ...copySweep({ seed: 905 }),
      name: 'old',
      tags: ['a', 'b'],
    });
    onTestFinished(() => site.client.deleteSweep(id));
    const { stdout } = await verbalab(...'label old --name new --untag a --tag c --note why'.split(' '));
    expect(stdout).toMatch(/\(new\).*tags: b, c\nnote: why/s);
    const [listed, absent] = await Promise.all([
      verbalab('list', '--tag', 'c'),
      verbalab('label', 'new', '--untag', 'a'),
    ]);
    expect(listed.stdout).toMatch(new RegExp(`^id .*tags\\n${id} +new .*b, c\\n$`));
    expect(absent).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('has no tag "a"; its tags are b, c'),
    });
  });
});

describe('without a worker', () => {
  it('takes YAML and JSON, and counts what a second sweep shares with the first', async () => {
    const yaml = await post(
      'application/yaml',
      'base: {model: copy, dataset: sample}\ngrid:\n  seed: [101, 102]\n  protocol: [standard, published]',
    );
    const first: any = await yaml.json();
    expect([yaml.status, yaml.headers.get('Location')]).toEqual([201, `/v1/sweeps/${first.id}`]);
    expect(first).toMatchObject({ status: 'queued', counts: { experiments: 4, trainings: 2, reused: 0 } });

    const second = await site.client.submitSweep(copySweep({ seed: [102, 103] }));
    expect(second.counts).toEqual({ experiments: 2, trainings: 2, reused: 1 });
    for (const { id } of [first, second])
      expect((await site.client.cancelSweep(id)).status).toBe('cancelled');
  });

  it('names every bad field with a pointer', async () => {
    const problem = await refusal(
      site.client.submitSweep({ base: { model: 'copy', epoch: 3 }, grid: { seed: [1, -1] } } as any),
    );
    expect(problem.status).toBe(422);
    expect(problem.errors!.map(({ pointer }) => pointer).toSorted()).toEqual([
      '/base/dataset',
      '/base/epoch',
      '/grid/seed/1',
    ]);
    expect(problem.detail).toContain('did you mean "epochs"?');
  });

  it('shows a W&B sweep as one of ours', async () => {
    const sweep: any = { method: 'grid', parameters: { lr: { values: [0.1, 0.2] } } };
    expect(await refusal(site.client.submitSweep(sweep))).toMatchObject({
      status: 422,
      detail: expect.stringMatching(/^this is a W&B .*\n\ngrid:\n {2}learningRate: \[0.1, 0.2\]\n/),
    });
  });

  it.each([
    [{ model: 't5-smal' }, '/base/model', 'did you mean "t5-small"'],
    [{ dataset: 'vquand' }, '/base/dataset', 'did you mean "vquanda"'],
    [{ model: packagePath('examples') }, '/base/model', 'not under an allowed root'],
    [{ model: 'http://127.0.0.1:1/model' }, '/base/model', 'unknown model'],
    [{ dataset: 'a\u0000b' }, '/base/dataset', 'control characters'],
  ])('refuses %j', async (base, pointer, cause) => {
    const { errors } = await refusal(site.client.submitSweep(copySweep({}, base)));
    expect(errors).toEqual([{ in: 'body', pointer, detail: expect.stringContaining(cause) }]);
  });

  it('refuses bodies that are no sweep', async () => {
    const answers = [
      post('text/plain', '{}'),
      post('application/json', '{"base":'),
      post('application/yaml', ''),
      post('application/json', '[]'),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([415, 400, 400, 422]);
  });

  it('refuses a body of many keys, and names the limit of a long list', async () => {
    const numbers = Array.from({ length: 20_001 }, (_, index) => index);
    expect(await refusal(site.client.dryRun(numbers.map((key) => `key${key}: 1`).join('\n')))).toMatchObject({
      status: 400,
      detail: 'line 201: a mapping may have at most 200 keys',
    });
    expect((await refusal(site.client.submitSweep(copySweep({ seed: numbers })))).errors).toEqual([
      { in: 'body', pointer: '/grid/seed', detail: 'must have at most 20,000 items, not 20,001' },
    ]);
  });

  it.each([
    ['/v1/sweeps/none', 404],
    ['/v1/sweeps/%00', 404],
    ['/v1/sweeps/%ff', 400],
    ['/v1/sweeps?limit=0', 400],
    ['/v1/sweeps?cursor=x', 400],
    ['/v1/sweeps?stauts=failed', 400],
    ['/v1/experiments/none/predictions', 404],
    ['/v1/nothing', 404],
    ['/v1/scores', 405],
  ])('answers GET %s with a %i problem', async (path, status) => {
    const response = await site.send(path);
    expect([response.status, response.headers.get('Content-Type')]).toEqual([
      status,
      'application/problem+json; charset=utf-8',
    ]);
  });

  it("plans the paper's sweep without storing or downloading anything", async () => {
    const before = await site.lab.db.sweep.count();
    const { counts, cells, secondsLeft } = await site.client.dryRun(
      readFileSync(packagePath('examples/paper.yaml'), 'utf8'),
    );
    // Models × maskings × seeds, for 3 datasets × 5 fractions and corrected VANiLLa.
    const arms = 2 * 2 * 3;
    expect(counts).toEqual({ experiments: arms * (15 + 3) * 2, trainings: arms * (15 + 1), reused: 0 });
    expect(new Set(cells.map(({ spec }) => `${spec.model} ${spec.learningRate}`))).toEqual(
      new Set(['t5-base 0.0001', 'bart-base 0.00001']),
    );
    expect([secondsLeft, await site.lab.db.sweep.count()]).toEqual([null, before]);
  });

  it('warns of test questions that were trained on', async () => {
    const { warnings } = await site.client.dryRun(
      copySweep({}, { dataset: 'vquanda', testDataset: 'paraqa' }),
    );
    expect(warnings).toEqual([expect.stringMatching(/^789 of 1000 test questions of "paraqa".*790/)]);
  });

  it('stores a sweep once for one Idempotency-Key, and refuses the key for another', async () => {
    const submit = (seed: number) => site.client.submitSweep(copySweep({ seed }), { idempotencyKey: 'once' });
    const ids = (await Promise.all([submit(110), submit(110), submit(110)])).map(({ id }) => id);
    expect(new Set(ids).size).toBe(1);
    expect((await refusal(submit(111))).status).toBe(409);
    await site.client.deleteSweep(ids[0]!);
    expect((await refusal(site.client.getSweep(ids[0]!))).status).toBe(404);
  });

  it.runIf(hasServers)(
    'serves 50 submissions and their event streams on a pool of 2, also after Postgres restarts',
    async () => {
      const { DATABASE_URL: databaseUrl, REDIS_URL: redisUrl } = site.lab.env;
      const store = await openStore({ home: site.lab.home, databaseUrl, redisUrl, poolSize: 2 });
      const { client, send, logged, close } = await site.serve({}, store);
      const sweeps = await Promise.all(
        Array.from({ length: 50 }, (_, index) => client.submitSweep(copySweep({ seed: 200 + index }))),
      );
      const streams = sweeps.map(({ id }) => collect(client.followSweep(id)));

      await site.postgres!.kill();
      const statuses = await Promise.all(
        ['/v1/sweeps', '/readyz', '/healthz'].map(async (path) => (await send(path)).status),
      );
      expect(statuses).toEqual([503, 503, 200]);
      await site.postgres!.start();

      await Promise.all(sweeps.map(({ id }) => client.cancelSweep(id)));
      for (const events of await Promise.all(streams))
        expect(events.at(-1).data).toEqual({ status: 'cancelled' });
      expect(logged.filter((line) => line.includes('"status":500'))).toEqual([]);

      const paged = await allItems(({ cursor }) => client.listSweeps({ cursor, limit: 7 }));
      expect(paged).toEqual((await client.listSweeps()).items);
      await close();
      await store.close();
    },
  );
});

describe('with a worker', () => {
  beforeAll(async () => {
    const script = {
      13: { at: { 2: 'nan' } },
      20: { stepMilliseconds: 100 },
      21: { stepMilliseconds: 200, stepsPerEpoch: 10 },
    };
    await site.lab.launchWorker({ script }).ready;
  });

  it('shows a diverged run with its step, and n of N seeds in the table; a retry redoes only that one', async () => {
    const { id, experiments } = await site.run(copySweep({ seed: [12, 13] }, { epochs: 1 }));
    expect(experiments.map(({ status }) => status)).toEqual(['succeeded', 'failed']);
    expect(experiments[1]).toMatchObject({ scores: null, error: { kind: 'diverged', step: 2 } });
    const table = await site.client.getTable(id, 'masking');
    expect(table.parts[0]!.rows[0]!.cells[0]).toMatchObject({
      n: 1,
      of: 2,
      value: experiments[0]!.scores!.bleu.score,
    });
    expect((await refusal(site.client.listDownloads(experiments[1]!.id))).status).toBe(409);
    expect((await site.client.getCurves(experiments[0]!.id)).loss.at(-1)!.step).toBe(5);
    const { items: log } = await site.client.listLogLines(experiments[1]!.id);
    expect(log.map(({ message }) => message).join()).toContain('diverged');

    await site.client.retrySweep(id);
    await site.lab.finished(id);
    const { items } = await site.client.listExperiments(id);
    expect(items.map(({ attempts }) => attempts.length)).toEqual([1, 2]);
  });

  it('resumes events after Last-Event-ID and across a restart of the API, with each status once', async () => {
    const first = await site.serve();
    const { id } = await first.client.submitSweep(copySweep({ seed: 21 }, { epochs: 1 }));
    const events = [];
    let restarted = false;
    for await (const event of first.client.followSweep(id)) {
      events.push(event);
      if (restarted || event.type !== 'progress') continue;
      restarted = true;
      const [worker] = (await site.client.listWorkers()).items;
      expect(worker!.slots[0]!.running).toMatchObject({ sweepId: id, model: 'copy', owner: 'local' });
      await first.close();
      await site.serve({ port: Number(new URL(first.url).port) });
    }
    const statuses = events.filter(({ type }) => type !== 'progress');
    expect(statuses.map(({ type, data }: any) => `${type} ${data.status}`)).toEqual([
      'experiment running',
      'sweep running',
      'experiment succeeded',
      'sweep succeeded',
    ]);
    expect(await collect(site.client.followSweep(id, { after: statuses[2]!.id }))).toEqual([statuses[3]]);
  });

  it('estimates from measured throughput, alike for a dry run and a waiting sweep', async () => {
    await site.run(copySweep({ seed: 20 }, { epochs: 1 }));
    const [worker] = (await site.client.listWorkers()).items;
    await site.client.drainWorker(worker!.id);
    await until('the worker has left', async () => (await site.client.listWorkers()).items.length === 0);
    await site.lab.db
      .$executeRaw`UPDATE trainings SET summary = summary || '{"secondsPerStep": 2}' WHERE summary IS NOT NULL`;
    await site.lab.db.$executeRaw`UPDATE evaluations SET seconds = 20 WHERE seconds IS NOT NULL`;

    // Each of 3 seeds takes 10 epochs of 80 rows at 2 s for 32, and 10 test rows at 20 s for 40.
    const sweep = copySweep({ seed: [30, 31, 32] }, { epochs: 10, trainFraction: 0.5, testLimit: 10 });
    expect((await site.client.dryRun(sweep)).secondsLeft).toBe(3 * (50 + 5));
    const { id, secondsLeft } = await site.client.submitSweep({ ...sweep, priority: 100 });
    expect(secondsLeft).toBe(3 * (50 + 5));

    const progress = { phase: 'compiling', step: 0, total: 1, secondsLeft: 40 } as const;
    await recordReport(site.lab.store, (await claim(site.lab.store))!.attemptId, {
      progress,
      losses: [],
      log: [],
    });
    expect((await site.client.getSweep(id)).secondsLeft).toBe(3 * (50 + 5) + 40);
  });
});
