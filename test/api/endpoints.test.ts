/** The API has no file of endpoints here, as on another machine than the workers. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { StaleAttemptError } from '../../lib/store/database/errors.ts';
import { storeAnswer } from '../../lib/store/scheduler/answers.ts';
import { completion, failure, startChatServer } from '../support/chat-server.ts';
import { until } from '../support/until.ts';
import { openSite, refusal, type Site } from './server.ts';

const KEY = 'lab-9f3Kq7Zx41mWp0TuvB';
const mock = await startChatServer();
let site: Site;
let worker: Awaited<ReturnType<typeof startWorker>>;

function point(model: string) {
  const lab = { url: mock.url, model, keyVariable: 'LAB_PASS', concurrency: 2 };
  writeFileSync(join(site.lab.home, 'endpoints.yaml'), JSON.stringify({ lab }));
}

const startWorker = () =>
  site.lab.startWorker({
    args: ['--slots', '0'],
    env: {
      VERBALAB_ENDPOINTS: join(site.lab.home, 'endpoints.yaml'),
      LAB_PASS: KEY,
      no_proxy: '127.0.0.1',
      OPENAI_LOG: 'debug',
      VERBALAB_LOG_LEVEL: 'debug',
      VERBALAB_LEASE_SECONDS: '4',
      VERBALAB_STALL_SECONDS: '1',
      // An engine could not be set up here.
      VERBALAB_CACHE: join(site.lab.home, 'endpoints.yaml', 'cache'),
    },
  });

const sweep = (base: object, grid: object = {}) => ({
  base: { model: 'endpoint:lab', dataset: 'sample', testLimit: 6, ...base },
  grid,
});

beforeAll(async () => {
  site = await openSite();
  point('first');
  expect((await refusal(site.client.dryRun(sweep({})))).errors).toMatchObject([
    { pointer: '/base/model', detail: expect.stringMatching(/no running worker has .*VERBALAB_ENDPOINTS/) },
  ]);
  worker = await startWorker();
});
beforeEach(() => mock.reset());
afterAll(() => Promise.all([site.close(), mock.close()]));

async function wholeDatabase() {
  const { db } = site.lab;
  const tables = await db.$queryRaw<{ name: string }[]>`
    SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()`;
  const rows = tables.map(({ name }) => db.$queryRawUnsafe(`SELECT t::text AS row FROM "${name}" t`));
  return JSON.stringify(await Promise.all(rows));
}

test('a sweep sends what its dry run says, is flagged, travels whole, and leaves no key or address', async () => {
  const odd = [
    failure(500, `Bad header "Bearer ${KEY}" at ${mock.url}`),
    completion(''),
    completion(null, { message: { content: null, refusal: 'No.' } }),
    completion(`It is ${KEY}`, { finish_reason: 'length' }),
  ];
  mock.reply = ({ number }) => odd[number];
  const file = sweep(
    { shots: 2, validationFraction: 0.05, testLimit: undefined },
    { scoreOn: ['sentence', 'template'], testLimit: [10, 6] },
  );
  expect((await site.client.dryRun(file)).requests).toBe(18);
  const { id, experiments } = await site.run(file);
  expect(mock.asked).toHaveLength(19);
  expect(mock.asked[0]!.body.messages.map(({ role }: any) => role[0]).join('')).toBe('uauau');
  expect((await site.client.dryRun(file)).requests).toBe(0);
  expect(
    (await site.client.dryRun(sweep({ shots: 2, validationFraction: 0.05, testLimit: 13 }))).requests,
  ).toBe(3);

  const [experiment] = experiments;
  expect(experiment).toMatchObject({
    status: 'succeeded',
    diagnostics: { empty: 0.1, refused: 0.1, truncated: 0.1 },
    warnings: [expect.stringContaining("1 empty and 1 refused of the endpoint's 10")],
    provenance: {
      modelRevision: expect.stringMatching(/^first@/),
      engine: null,
      endpoint: { models: ['served-2026'], requests: 18, promptTokens: 540, completionTokens: 126 },
    },
  });
  const predictions = await site.client.listPredictions(experiment!.id);
  for (const flag of ['empty', 'refused'])
    expect((await site.client.listPredictions(experiment!.id, { [flag]: true })).items).toMatchObject([
      { hypothesis: '', flags: { [flag]: true } },
    ]);

  const { outputs } = await site.client.verbalize(experiment!.id, {
    inputs: [{ question: 'Who?', answer: 'Ada' }],
  });
  expect(outputs).toMatchObject([{ text: expect.stringMatching(/^who is ada\.$/i) }]);
  expect(mock.asked.at(-1)!.body.messages.slice(0, 4)).toEqual(mock.asked[0]!.body.messages.slice(0, 4));

  const archive = Buffer.from(await (await site.client.exportSweep(id)).arrayBuffer());
  const traces = [await wholeDatabase(), gunzipSync(archive).toString(), worker.printed(), ...site.logged];
  for (const trace of traces.slice(0, 3)) expect(trace).toContain('[hidden]');
  for (const secret of [KEY, new URL(mock.url).host]) expect(traces.join()).not.toContain(secret);

  await site.client.deleteSweep(id);
  expect(await site.lab.db.answer.count()).toBe(0);
  await site.client.importSweep(new Uint8Array(archive));
  const { diagnostics, warnings, provenance } = experiment!;
  expect(await site.client.getExperiment(experiment!.id)).toMatchObject({
    diagnostics,
    warnings,
    provenance: { endpoint: provenance.endpoint },
  });
  expect(await site.client.listPredictions(experiment!.id)).toEqual(predictions);
});

test('what an endpoint cannot do is refused', async () => {
  for (const [name, value] of Object.entries({ epochs: 2, beams: 4, adapter: 'lora' }))
    expect((await refusal(site.client.dryRun(sweep({ [name]: value })))).errors).toMatchObject([
      { pointer: `/base/${name}` },
    ]);
});

test('a long Retry-After is shown, and is no hang; a retry pays only for what is missing', async () => {
  mock.reply = ({ number }) =>
    number === 0
      ? failure(429, 'slow', { 'Retry-After': '7' })
      : number >= 4
        ? failure(402, 'pay')
        : undefined;
  const { id } = await site.client.submitSweep(sweep({ seed: 1 }));
  const running = await until('it waits', async () => {
    const [endpoint] = (await site.client.listWorkers()).items[0]!.endpoints;
    return endpoint!.running?.progress?.message && endpoint!.running;
  });
  expect(running.progress!.message).toBe('endpoint:lab answered 429 slow; waiting 7 s');
  expect(await site.lab.finished(id)).toBe('failed');
  const { attempts, error } = await site.client.getExperiment(running.experimentId);
  expect([attempts.length, error!.kind]).toEqual([1, 'invalid']);

  mock.reset();
  await site.client.retrySweep(id);
  expect(await site.lab.finished(id)).toBe('succeeded');
  expect(mock.asked).toHaveLength(3);
});

test('a worker that is stopped loses no answer, and a killed one only those under way', async () => {
  let release = () => {};
  const holdFrom = (first: number) => {
    const held = new Promise<void>((resolve) => (release = resolve));
    mock.reply = ({ number }) => (number >= first ? held : undefined);
  };
  holdFrom(3);
  const { id } = await site.client.submitSweep(sweep({ seed: 2, testLimit: 20 }));
  await until('two requests are under way', () => mock.asked.length === 5);
  worker.signal('SIGTERM');
  await until('the worker stops', () => worker.printed().includes('stopping'));
  release();
  await worker.exited;
  const asked = mock.asked.length;
  expect(asked).toBeLessThan(15);

  holdFrom(asked + 2);
  worker = await startWorker();
  await until('two more are under way', () => mock.asked.length === asked + 4);
  worker.signal('SIGKILL');
  await worker.exited;
  release();
  worker = await startWorker();
  expect(await site.lab.finished(id)).toBe('succeeded');
  expect(mock.asked).toHaveLength(22);
  const { attempts } = (await site.client.listExperiments(id)).items[0]!;
  expect(attempts.map(({ status }) => status)).toEqual(['interrupted', 'lost', 'succeeded']);
  await expect(storeAnswer(site.lab.store, attempts[1]!.id, { request: 'late' } as any)).rejects.toThrow(
    StaleAttemptError,
  );
});

test('a name that points at another model reuses nothing, and jobs that lack their worker say why', async () => {
  const [before] = (await site.run(sweep({ seed: 3 }))).experiments;
  const stale = await site.lab.plan({}, { ...sweep({ seed: 4 }).base, epochs: 0 });
  point('second');
  await until(
    'the worker has read its file',
    async () => (await site.client.dryRun(sweep({ seed: 3 }))).requests,
  );
  const local = await site.lab.submit({}, { epochs: 0, testLimit: 1 });
  const waiting = await site.lab.submit({}, { epochs: 0 }, stale);
  mock.reset();
  const [after] = (await site.run(sweep({ seed: 3 }))).experiments;
  expect(mock.asked.map(({ body }) => body.model)).toEqual(Array(6).fill('second'));
  expect(after!.provenance.trainingKey).not.toBe(before!.provenance.trainingKey);
  const reasonOf = ({ id }: { id: string }) =>
    until('it says why', async () => (await site.client.getSweep(id)).waitingReason);
  expect(await reasonOf(local)).toBe('the running workers serve only endpoints');
  expect(await reasonOf(waiting)).toMatch(
    /needs endpoint:lab as first@\w+, and the running workers have it as second@/,
  );
  const question = site.client.verbalize(before!.id, { inputs: [{ question: 'Who?', answer: 'Ada' }] });
  expect((await refusal(question)).detail).toMatch(/no running worker has endpoint:lab as first@/);

  // This one has a slot, and no endpoint.
  await site.lab.startWorker();
  expect(await site.lab.finished(local.id)).toBe('succeeded');
  expect(await site.lab.statusOf(waiting.id)).toBe('queued');
  point('first');
  expect(await site.lab.finished(waiting.id)).toBe('succeeded');
});
