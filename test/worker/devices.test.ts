import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../apps/worker/settings.ts';
import { SHORT_LEASE, useCluster } from '../support/cluster.ts';
import type { Lab } from '../support/lab.ts';
import { hasServers } from '../support/servers.ts';
import { until } from '../support/until.ts';

const cluster = useCluster();

/** Stands in for the driver's tool, with 16 GiB on each card. Returns the environment that finds it. */
function fakeGpus(lab: Lab, freeMebibytes: number[]) {
  const folder = join(lab.home, 'bin');
  const lines = freeMebibytes.map(
    (free, index) => `echo '${index}, GPU-${index}${index}, Fake Card, 16384, ${free}'`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'next'), ['#!/bin/sh', ...lines, ''].join('\n'), { mode: 0o755 });
  renameSync(join(folder, 'next'), join(folder, 'nvidia-smi'));
  return { PATH: `${folder}:${process.env.PATH}`, CUDA_VISIBLE_DEVICES: undefined, VERBALAB_ENGINE: '' };
}

describe.skipIf(!hasServers)('a worker', () => {
  test('runs one trainer on each GPU, and records the device that the trainer found', async () => {
    const lab = await cluster.lab();
    const env = fakeGpus(lab, [16_000, 16_000]);
    await lab.startWorker({ script: { '*': { at: { 1: 1000 } } }, args: ['--gpus', 'auto'], env });
    await lab.finished((await lab.submit({ seed: [1, 2] })).id);

    expect(new Set((await lab.attempts()).map(({ device }) => device))).toEqual(
      new Set(['scripted GPU-00', 'scripted GPU-11']),
    );
    expect((await lab.db.worker.findFirstOrThrow()).slots).toMatchObject([
      { device: 'cuda:0 Fake Card', memoryBytes: 2 ** 34 },
      { device: 'cuda:1 Fake Card', memoryBytes: 2 ** 34 },
    ]);
  });

  test('leaves a job waiting, with the reason, while someone else fills its GPU', async () => {
    const lab = await cluster.lab(SHORT_LEASE);
    await lab.startWorker({ script: {}, args: ['--gpus', '1'], env: fakeGpus(lab, [16_000, 100]) });
    const { id } = await lab.submit({});
    const reason = await until(
      'a reason is given',
      async () => (await lab.db.job.findFirstOrThrow()).waitingReason,
    );
    expect(reason).toBe(
      'it needs about 0.3 GB of memory, and other programs leave only 0.1 GB free on cuda:1 Fake Card',
    );
    expect(await lab.attempts()).toEqual([]);

    fakeGpus(lab, [16_000, 16_000]);
    expect(await lab.finished(id)).toBe('succeeded');
    expect(await lab.db.event.findMany({ where: { type: 'waiting' } })).toMatchObject([
      { data: { reason: null } },
    ]);
  });

  test('that is too small does not keep a job from one that has room', async () => {
    const lab = await cluster.lab();
    const small = lab.startWorker({ script: {}, args: ['--memory', '0.1', '--slots', '3'] });
    const [large] = await Promise.all([lab.startWorker({ script: {} }), small]);

    expect(await lab.finished((await lab.submit({ seed: [1, 2] })).id)).toBe('succeeded');
    expect(await lab.attempts()).toMatchObject(Array(2).fill({ workerId: large.id }));
  });

  test('says why XLA fails on a card and goes on to TensorFlow, unless XLA was asked for', async () => {
    const lab = await cluster.lab();
    const start = (VERBALAB_ENGINE: string) =>
      lab.startWorker({
        script: { brokenEngine: 'xla' },
        args: ['--gpus', 'auto'],
        env: { ...fakeGpus(lab, [16_000]), VERBALAB_ENGINE },
      });
    await expect(start('xla')).rejects.toThrow(
      'cannot be used with xla: the scripted driver is too old. With --gpus none',
    );
    const worker = await start('auto');
    await until('it takes jobs', () => worker.printed().includes('cuda:0 Fake Card (tensorflow)'));
    expect(worker.printed()).toContain(
      'cuda:0 Fake Card fails with xla: the scripted driver is too old. Trying tensorflow',
    );
  });

  test('takes no job while the driver does not answer, and stays alive', async () => {
    const lab = await cluster.lab(SHORT_LEASE);
    const worker = await lab.startWorker({ script: {}, args: ['--gpus', '0'], env: fakeGpus(lab, [16_000]) });
    writeFileSync(join(lab.home, 'bin', 'next'), '#!/bin/sh\necho "GPU is lost"; exit 15\n', { mode: 0o755 });
    renameSync(join(lab.home, 'bin', 'next'), join(lab.home, 'bin', 'nvidia-smi'));
    await until('it says why', () => worker.printed().includes('nvidia-smi fails: GPU is lost'));
    const { id } = await lab.submit({});
    const { aliveUntil } = await lab.db.worker.findFirstOrThrow();
    await until('it reports again', () =>
      lab.db.worker.findFirst({ where: { aliveUntil: { gt: aliveUntil } } }),
    );
    expect(await lab.attempts()).toEqual([]);

    fakeGpus(lab, [16_000]);
    expect(await lab.finished(id)).toBe('succeeded');
  });

  test('that is told to use a GPU refuses to start without it', async () => {
    const lab = await cluster.lab();
    const start = (gpus: string, cards: number[]) =>
      lab.startWorker({ args: ['--gpus', gpus], env: fakeGpus(lab, cards) });
    await expect(start('all', [])).rejects.toThrow('error: --gpus asks for a GPU, and nvidia-smi shows none');
    await expect(start('0,2', [1, 1])).rejects.toThrow(
      'error: --gpus names GPU 2, and the last one here is 1',
    );
    const broken = { script: { brokenGpu: 'GPU-11' }, args: ['--gpus', 'all'], env: fakeGpus(lab, [1, 1]) };
    await expect(lab.startWorker(broken)).rejects.toThrow(
      'error: cuda:1 Fake Card cannot be used with xla: the scripted driver is too old; nor with tensorflow: the scripted driver is too old',
    );
  });
});

test.for([
  ['--gpus', 'first'],
  ['--engine', 'jax'],
  ['--slots', '0'],
  ['--threads', '1.5'],
  ['--memory', '8GB'],
  ['--exit-when-idle', 'soon'],
])('%s %s is refused by name', (args) => {
  expect(() => readSettings(args, '')).toThrow(`${args[0]} must be`);
});

test.for([
  { isTTY: false, given: undefined, seconds: 25 },
  { isTTY: true, given: undefined, seconds: 300 },
  { isTTY: true, given: '40', seconds: 40 },
])('with a terminal $isTTY and the setting $given, a last checkpoint has $seconds s', (expected) => {
  const { isTTY } = process.stderr;
  process.stderr.isTTY = expected.isTTY;
  vi.stubEnv('VERBALAB_STOP_SECONDS', expected.given);
  onTestFinished(() => {
    process.stderr.isTTY = isTTY;
    vi.unstubAllEnvs();
  });
  expect(readSettings([], '').stopSeconds).toBe(expected.seconds);
});
