import { describe, expect, test } from 'vitest';
import { ENGINE_VERSION } from '../../lib/domain/plan.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { failAttempt } from '../../lib/store/scheduler/end.ts';
import { recordEvaluation, takeEvaluation } from '../../lib/store/scheduler/evaluations.ts';
import { expireLeases } from '../../lib/store/scheduler/lease.ts';
import { recordReport } from '../../lib/store/scheduler/report.ts';
import { explainWaiting } from '../../lib/store/scheduler/waiting.ts';
import { reportWorker } from '../../lib/store/scheduler/workers.ts';
import { claim, finishJobs, recordAll, scoredRows, writeArtifact } from '../support/attempts.ts';
import { useCluster } from '../support/cluster.ts';
import { hasServers } from '../support/servers.ts';

const cluster = useCluster();
const seeds = (first: number, count: number) => ({
  seed: Array.from({ length: count }, (_, place) => first + place),
});

async function nextSeeds(store: Store, count: number, { finish = true } = {}) {
  const taken: number[] = [];
  while (taken.length < count) {
    const { attemptId, settings } = (await claim(store))!;
    if (finish) await recordAll(store, attemptId);
    taken.push(settings.seed);
  }
  return taken;
}

describe.skipIf(!hasServers)('the next job', () => {
  test.for(['ann', 'bob'])("of ann's 500 cells takes turns with 2 cells of %s", async (owner) => {
    const lab = await cluster.lab();
    await lab.submit(seeds(1, 500), {}, { owner: 'ann' });
    expect(await nextSeeds(lab.store, 2)).toEqual([1, 2]);
    await lab.submit(seeds(1001, 2), {}, { owner });

    expect(await nextSeeds(lab.store, 5)).toEqual([1001, 3, 1002, 4, 5]);
  });

  test('goes to the user with the fewest runs under way, however many sweeps another has', async () => {
    const lab = await cluster.lab();
    for (const first of [10, 20, 30]) await lab.submit(seeds(first, 5), {}, { owner: 'ann' });
    expect(await nextSeeds(lab.store, 2, { finish: false })).toEqual([10, 20]);
    await lab.submit(seeds(100, 5), {}, { owner: 'bob' });

    expect(await nextSeeds(lab.store, 4, { finish: false })).toEqual([100, 101, 30, 102]);
  });

  test('is of the highest priority, which a shared training inherits', async () => {
    const lab = await cluster.lab();
    await lab.submit(seeds(1, 3), {}, { priority: -1 });
    await lab.submit(seeds(11, 2), {}, { owner: 'bob' });
    await lab.submit({ seed: [3, 21] }, {}, { priority: 5 });

    expect(await nextSeeds(lab.store, 6)).toEqual([3, 21, 11, 12, 1, 2]);
  });

  test('fits the memory and the engine of its worker, and one that fits nowhere says so', async () => {
    const lab = await cluster.lab();
    const { experiments } = await lab.plan(seeds(1, 3));
    experiments[0]!.training.parameters = 3e9;
    experiments[1]!.training.engineVersion = ENGINE_VERSION + 1;
    await lab.submit({}, {}, { experiments });
    const reasons = async () => {
      await explainWaiting(lab.store);
      return (await lab.db.job.findMany({ orderBy: { sequence: 'asc' } })).map((job) => job.waitingReason);
    };
    expect(await reasons()).toEqual(Array(3).fill('no worker is running'));

    const slots = [{ device: 'cpu', memoryBytes: 16e9, freeBytes: 16e9 }];
    await reportWorker(lab.store, { id: 'wk_test', slots, draining: false, leaseSeconds: 60 });
    expect(await reasons()).toEqual([
      'it needs about 60.3 GB of memory, and the largest slot of any worker has 16.0 GB',
      `it needs a worker of engine version ${ENGINE_VERSION + 1}, and those running have version ${ENGINE_VERSION}`,
      null,
    ]);
    expect((await claim(lab.store, { freeBytes: 16e9 }))!.settings.seed).toBe(3);
    expect(await claim(lab.store, { freeBytes: 16e9 })).toBeNull();
  });

  test('waits after a crash, and for room on a full disk, which costs no try', async () => {
    const lab = await cluster.lab();
    await lab.submit(seeds(1, 2));
    for (const kind of ['crashed', 'disk-full'] as const) {
      const { attemptId } = (await claim(lab.store))!;
      await failAttempt(lab.store, attemptId, { kind, message: kind }, { inStep: false, retrySeconds: 60 });
    }
    await explainWaiting(lab.store);

    expect(await lab.db.job.findMany({ orderBy: { sequence: 'asc' } })).toMatchObject([
      { failures: 1 },
      { failures: 0, waitingReason: expect.stringMatching(/disk-full; it goes on when there is room/) },
    ]);
    expect(await claim(lab.store)).toBeNull();
  });
});

describe.skipIf(!hasServers)('a job that loses its worker', () => {
  async function lose(
    store: Store,
    times: number,
    meanwhile?: (attemptId: string, at: number) => Promise<unknown>,
  ) {
    for (let at = 1; at <= times; at++) {
      const { attemptId } = (await claim(store, { leaseSeconds: -1 }))!;
      await meanwhile?.(attemptId, at);
      expect(await expireLeases(store)).toEqual([attemptId]);
    }
  }

  test('goes on as long as it gets further, and fails at the fifth loss in a row', async () => {
    const lab = await cluster.lab();
    const { id } = await lab.submit({ beams: [1, 2] });
    await lose(
      lab.store,
      12,
      async (attemptId, at) => at % 4 || writeArtifact(lab.store, attemptId, 'checkpoint', at),
    );
    await lose(lab.store, 3);
    expect(await lab.statusOf(id)).toBe('queued');
    await lose(lab.store, 1);

    expect(await lab.results(id)).toMatchObject(Array(2).fill({ error: { kind: 'worker-lost' } }));
    expect(await claim(lab.store)).toBeNull();
  });

  test('in an evaluation fails only that one', async () => {
    const lab = await cluster.lab();
    const { id } = await lab.submit({ beams: [1, 2] });
    await lose(lab.store, 5, (attemptId) => takeEvaluation(lab.store, attemptId));
    await finishJobs(lab.store);

    expect(await lab.results(id)).toMatchObject([
      { error: { kind: 'worker-lost' } },
      { status: 'succeeded' },
    ]);
  });

  test('is parted from one that died beside it twice', async () => {
    const lab = await cluster.lab();
    await lab.submit(seeds(1, 3));
    for (const _ of [1, 2]) {
      for (const slot of [0, 1]) await claim(lab.store, { slot, leaseSeconds: -1 });
      await expireLeases(lab.store);
    }

    expect(await nextSeeds(lab.store, 2, { finish: false })).toEqual([1, 3]);
    expect(await claim(lab.store)).toBeNull();
    expect((await claim(lab.store, { workerId: 'wk_other' }))!.settings.seed).toBe(2);
  });
});

test.skipIf(!hasServers)(
  'an evaluation reads as few rows among 2,000 of one training as among 100',
  async () => {
    async function rowsRead(count: number) {
      // One connection, so that it can be told to hand in its counts.
      const lab = await cluster.lab({ VERBALAB_DB_POOL: '1' });
      const { store, db } = lab;
      await lab.submit({ maxNewTokens: seeds(1, 100).seed, testLimit: seeds(1, count / 100).seed });
      const { attemptId } = (await claim(store))!;
      const scored = await scoredRows(store, 2);
      const evaluate = async (times: number) => {
        for (let at = 0; at < times; at++) {
          const { id } = (await takeEvaluation(store, attemptId))!;
          await recordReport(store, attemptId, {
            progress: { phase: 'scoring', step: 0, total: 0 },
            losses: [],
            log: [],
          });
          await recordEvaluation(store, attemptId, id, scored);
        }
        await db.$executeRaw`SELECT pg_stat_force_next_flush()`;
        const [{ rows }] =
          await db.$queryRaw<any>`SELECT sum(seq_tup_read + idx_tup_fetch)::int AS rows FROM pg_stat_user_tables`;
        return rows;
      };
      const before = await evaluate(1);
      await evaluate(10);
      // As autovacuum does sooner or later.
      if (count > 100) await db.$executeRaw`ANALYZE`;
      return ((await evaluate(10)) - before) / 20;
    }
    const [few, many] = [await rowsRead(100), await rowsRead(2000)];
    expect(few).toBeGreaterThan(0);
    expect(many).toBeLessThan(few * 2);
  },
);
