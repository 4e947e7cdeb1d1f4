import { describe, expect, test } from 'vitest';
import { PROCESS_BYTES } from '../../lib/planning/memory.ts';
import { verbalize } from '../../lib/store/scheduler/verbalize.ts';
import { testLab } from '../support/cluster.ts';
import { hasBothEngines, modelFixture } from '../support/models.ts';
import { until } from '../support/until.ts';

process.env.VERBALAB_MODEL_ROOTS = modelFixture();

describe.runIf(hasBothEngines)('a worker on XLA', () => {
  test(
    'compiles, splits a batch that the compiler says is too large, and serves the model',
    { timeout: 300_000 },
    async () => {
      const lab = await testLab();
      const cell = {
        model: modelFixture('tiny-t5'),
        epochs: 2,
        batchSize: 160,
        testLimit: 5,
        maxNewTokens: 8,
      };
      const { id } = await lab.submit({}, cell);
      // An estimate far too low, so that a slot of a few megabytes takes the job.
      await lab.db.job.updateMany({ data: { memoryBytes: 0 } });
      await lab.db.training.updateMany({ data: { memoryBytes: 0 } });
      const env = { VERBALAB_EXECUTABLES: `${lab.home}/executables` };
      await lab.startWorker({ args: ['--engine', 'xla', '--memory', '0.001'], env });
      await until('it compiles', async () => (await lab.attempts())[0]?.progress?.phase === 'compiling');
      const { waitingReason, memoryBytes } = await until(
        'the job waits',
        () => lab.db.job.findFirst({ where: { waitingReason: { not: null } } }),
        120,
      );
      expect(waitingReason).toContain('it needs about 0.3 GB');
      expect(memoryBytes - PROCESS_BYTES).toBeGreaterThan(1e5);
      expect(await lab.db.job.findFirst()).toMatchObject({ parts: 2, failures: 0 });

      await lab.startWorker({ args: ['--engine', 'xla'], env });
      await until('it ends', async () => (await lab.statusOf(id)) === 'succeeded', 200);
      const engine = 'xla (xla-cpu-pjrt 0.0.1, PJRT 0.81)';
      const attempts = await lab.attempts();
      expect(attempts).toMatchObject([
        {
          engine,
          error: {
            kind: 'out-of-memory',
            message: expect.stringMatching(/compiled program needs .* there are 0.00100 GB/),
          },
        },
        { engine, status: 'succeeded' },
      ]);
      expect(await lab.log()).toContain('each batch in 2 parts');

      const [{ predictions }] = await lab.results(id);
      const inputs = predictions.map(({ question, answer }) => ({ question, answer }));
      expect(
        await verbalize(lab.store, attempts[0].trainingKey, { inputs, beams: 1, maxNewTokens: 8 }),
      ).toEqual(
        predictions.map(({ hypothesis: text, template, stopReason, flags }) => ({
          text,
          template,
          stopReason,
          damaged: (flags as any).damaged,
        })),
      );
    },
  );
});
