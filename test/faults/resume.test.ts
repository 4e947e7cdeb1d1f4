import { describe, expect, test } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { verbalize } from '../../lib/store/scheduler/verbalize.ts';
import { useCluster } from '../support/cluster.ts';
import type { Lab } from '../support/lab.ts';
import { hasServers } from '../support/servers.ts';
import { until } from '../support/until.ts';

const cluster = useCluster();
const models = packagePath('test', 'fixtures', 'models');
process.env.VERBALAB_MODEL_ROOTS = models;

const cell = { model: `${models}/tiny-t5`, epochs: 12, batchSize: 16, learningRate: 0.01, maxNewTokens: 24 };
// The first run anywhere also sets TensorFlow up.
const SET_UP_SECONDS = 600;

const checkpointAfter = (lab: Lab, step: number) =>
  until(
    `a step after ${step} is saved`,
    async () => {
      expect(await lab.db.evaluation.findFirst()).toMatchObject({ error: null, result: null });
      return lab.db.artifact.findFirst({
        where: { kind: 'checkpoint', state: 'stored', step: { gt: step } },
      });
    },
    SET_UP_SECONDS,
  );

async function outcomeOf(lab: Lab, id: string) {
  expect(await lab.finished(id)).toBe('succeeded');
  const { predictions, result } = (await lab.results(id))[0]!;
  const { files } = await lab.db.artifact.findFirstOrThrow({ where: { kind: 'weights', state: 'stored' } });
  return { predictions, result, files };
}

describe.skipIf(!hasServers)('with the real engine', () => {
  test(
    'a run that is killed, then stopped, ends with the weights and predictions of an unbroken one',
    { timeout: SET_UP_SECONDS * 1000 },
    async () => {
      const broken = await cluster.lab({ VERBALAB_LEASE_SECONDS: '3', VERBALAB_CHECKPOINT_SECONDS: '0' });
      const { id } = await broken.submit({}, cell);
      const killed = await broken.startWorker();
      await checkpointAfter(broken, 12);
      killed.signal('SIGKILL');
      const stopped = await broken.startWorker();
      await checkpointAfter(broken, 45);
      stopped.signal('SIGTERM');
      await stopped.exited;
      await broken.startWorker({ env: { VERBALAB_CHECKPOINT_SECONDS: '' } });

      const unbroken = await cluster.lab();
      const control = await unbroken.submit({}, cell);
      await unbroken.startWorker();

      const outcome = await outcomeOf(broken, id);
      expect(outcome).toEqual(await outcomeOf(unbroken, control.id));
      expect(new Set(outcome.predictions.map(({ template }) => template)).size).toBeGreaterThan(1);
      const attempts = await broken.attempts();
      expect(attempts.map(({ status }) => status)).toEqual(['lost', 'interrupted', 'succeeded']);
      expect(attempts[1]!.resumedFromStep).toBeGreaterThan(12);
      expect(attempts[2]!.resumedFromStep).toBeGreaterThan(45);

      // The stored weights, in a process of their own, say the same again.
      const inputs = outcome.predictions.map(({ question, answer }) => ({ question, answer }));
      const sentences = await verbalize(broken.store, attempts[0]!.trainingKey, {
        inputs,
        beams: 1,
        maxNewTokens: 24,
      });
      expect(sentences).toEqual(
        outcome.predictions.map(({ hypothesis: text, template, stopReason, flags }) => ({
          text,
          template,
          stopReason,
          damaged: (flags as any).damaged,
        })),
      );
    },
  );
});
