import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { storedComparisons } from '../../apps/api/actions/comparisons.ts';
import { callOnThread, offload } from '../../apps/api/threads/offload.ts';
import { pause } from '../../lib/platform/timing.ts';
import { buildTable } from '../../lib/reports/build.ts';
import { findComparisons } from '../../lib/store/queries/reports.ts';
import { select } from '../../lib/store/queries/selection.ts';
import { until } from '../support/until.ts';
import { openSite, refusal, type Site } from './server.ts';

// They do their real work, unless a test holds one up or cuts one short.
vi.mock('../../apps/api/threads/offload.ts', { spy: true });
vi.mock('../../lib/platform/timing.ts', { spy: true });
vi.mock('../../lib/store/queries/reports.ts', { spy: true });

let site: Site;
beforeAll(async () => void (site = await openSite()));
afterAll(() => site.close());

/** Each system against the first is one significance test. Uploads need no worker. */
async function tableOf(name: string, systems: number) {
  const model = [];
  for (let at = 0; at < systems; at++) {
    const outputs = `it is ${name}\nthe aeneid was written ${'so '.repeat(at)}\nwho ${'is the '.repeat(at)}\n`;
    model.push(
      (await site.client.uploadPredictions(`${name}${at}`, 'sample', outputs, { testLimit: 3 })).model,
    );
  }
  const { id } = await site.client.submitSweep({
    base: { dataset: 'sample', testLimit: 3 },
    grid: { model },
  });
  return async (options = {}) => {
    const table = await site.client.getTable(id, 'systems', {
      baseline: model[0],
      metric: 'chrf',
      ...options,
    });
    const cells = table.parts.flatMap(({ rows }) => rows.flatMap((row) => row.cells));
    return { ...table, gains: cells.filter((cell) => cell.kind === 'gain') };
  };
}

async function holdTests() {
  const real = (await vi.importActual<any>('../../apps/api/threads/offload.ts')).offload;
  let release;
  const released = new Promise((resolve) => (release = resolve));
  vi.mocked(offload)
    .mockClear()
    .mockImplementation(async (...call) => (await released, real(...call)));
  onTestFinished(() => (release(), void vi.mocked(offload).mockReset()));
  return release;
}

const completed = (ask) =>
  until('the tests are done', () => ask().then((table) => table.pendingTests === 0 && table));

test('a table with too many tests to wait for comes at once, says so, and is whole later', async () => {
  const ask = await tableOf('many', 52);
  const release = await holdTests();
  const early = await ask();
  expect(early.pendingTests).toBe(51);
  expect(early.gains).toMatchObject(Array(51).fill({ test: null }));
  expect(early.warnings).toContain('Tests are still being computed for 51 gains; ask again soon.');

  // This one waits for a test that is already under way for the other.
  const small = ask({ where: 'model=uploaded:many0,model=uploaded:many1' });
  await until('it waits', () =>
    vi.mocked(pause).mock.calls.some(([milliseconds]) => milliseconds === 15_000),
  );
  release();
  expect((await small).pendingTests).toBe(0);
  const whole = await completed(ask);
  expect(whole.gains).toEqual(
    early.gains.map((gain) => ({ ...gain, test: expect.objectContaining({ p: expect.any(Number) }) })),
  );
  expect(whole.warnings.join()).not.toContain('still being computed');
  expect(offload).toHaveBeenCalledTimes(51);
});

test('a small table is served without its tests once its patience is spent', async () => {
  const ask = await tableOf('slow', 2);
  const release = await holdTests();
  vi.mocked(pause).mockResolvedValueOnce();
  expect(await ask()).toMatchObject({ pendingTests: 1, gains: [{ test: null }] });
  release();
  expect((await completed(ask)).gains[0].test).not.toBeNull();
  expect(offload).toHaveBeenCalledTimes(1);
});

test('a test that ends just after a table has looked for it is not run again', async () => {
  const ask = await tableOf('raced', 2);
  vi.mocked(offload).mockClear();
  const first = await ask();
  vi.mocked(findComparisons).mockResolvedValueOnce(new Map());
  expect((await ask({ aggregate: 'median' })).gains).toEqual(first.gains);
  expect(offload).toHaveBeenCalledTimes(1);
});

test('a test that fails is not kept, and the next request runs it again', async () => {
  const ask = await tableOf('broken', 2);
  vi.mocked(offload).mockRejectedValueOnce(new Error('the thread died'));
  await expect(ask()).rejects.toMatchObject({ problem: { status: 500 } });
  expect(await ask()).toMatchObject({ pendingTests: 0, gains: [{ test: expect.anything() }] });
});

test('a table of many experiments is made on a thread, with the same tests and refusals', async () => {
  const model = ['copy'];
  for (const [name, outputs] of Object.entries({
    terse: 'it\nthe\nwho\n',
    wordy: 'it is\nthe aeneid\nwho is\n',
  })) {
    model.push((await site.client.uploadPredictions(name, 'sample', outputs, { testLimit: 3 })).model);
  }
  const seed = Array.from({ length: 101 }, (_, index) => index);
  const { id } = await site.client.submitSweep({
    base: { dataset: 'sample', testLimit: 3 },
    grid: { model, seed },
  });
  const { store } = site.lab;
  const source: any = {
    experiments: (await (await select(store, { sweep: id })).entries()).map(({ experiment }) => experiment),
    compare: storedComparisons({ store, closing: new AbortController().signal } as any),
  };
  const steps = () => vi.mocked(callOnThread).mock.calls.filter(([module]) => module === 'tables').length;

  const query = { baseline: model[1], metric: 'chrf' };
  const table = await site.client.getTable(id, 'systems', query);
  expect(table).toEqual(await buildTable('systems', source, query));
  expect(JSON.stringify(table)).toContain('"uncorrectedP"');
  expect(steps()).toBe(2);

  const few = { ...query, where: `model=${model[1]},model=${model[2]}` };
  expect(await site.client.getTable(id, 'systems', few)).toEqual(await buildTable('systems', source, few));
  expect(steps()).toBe(2);
  expect(await refusal(site.client.getTable(id, 'systems', { rows: 'seed' }))).toMatchObject({
    status: 400,
    detail: 'the systems table does not take rows',
  });
});

test.each([
  ['a short sweep', 'name: short', 0],
  ['a long one', `# ${'.'.repeat(9000)}`, 1],
  ['one with an alias', 'grid: {seed: &both [1, 2], epochs: *both}', 1],
])('%s is read on a thread only if that could take long', async (_, line, threads) => {
  vi.mocked(callOnThread).mockClear();
  await site.client.dryRun(`base: {model: copy, dataset: sample}\n${line}`);
  expect(vi.mocked(callOnThread).mock.calls.filter(([module]) => module === 'parsers')).toHaveLength(threads);
});
