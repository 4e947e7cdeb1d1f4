import { describe, expect, test } from 'vitest';
import { NotFoundError } from '../../lib/store/database/errors.ts';
import { verbalize } from '../../lib/store/scheduler/verbalize.ts';
import { finishJobs } from '../support/attempts.ts';
import { useCluster } from '../support/cluster.ts';
import { isAlive, scriptedWeights } from '../support/lab.ts';
import { hasServers } from '../support/servers.ts';
import { until } from '../support/until.ts';

const cluster = useCluster();
const request = { inputs: [{ question: 'Capital of Ghana?', answer: 'Accra' }], beams: 1, maxNewTokens: 50 };

describe.skipIf(!hasServers)('verbalize', () => {
  test('is answered beside a training, by a model that stays loaded for a while', async () => {
    const lab = await cluster.lab({ VERBALAB_KEEP_MODEL_SECONDS: '1.5' });
    await lab.startWorker({ script: { 2: { at: { 1: 600_000 } } } });
    const { id } = await lab.submit({ seed: [1, 2] });
    await until('the only slot is taken', () => lab.trace('step').some(({ seed }) => seed === 2));
    const [trained, unfinished] = await lab.results(id);
    const ask = () => verbalize(lab.store, trained!.trainingKey, request);
    const loads = () => lab.trace('open').filter(({ stored }) => stored);
    const weights = scriptedWeights(1, 5);
    const answer = [
      {
        text: `capital of ghana? accra ${weights}`,
        template: `capital of ghana? [answer]  ${weights}`,
        stopReason: 'end',
        damaged: false,
      },
    ];

    expect([await ask(), ...(await Promise.all([ask(), ask()]))]).toEqual([answer, answer, answer]);
    expect(loads()).toHaveLength(1);
    await until('the model is unloaded', () => !isAlive(loads()[0]!.pid));
    expect(await ask()).toEqual(answer);

    process.kill(loads()[1]!.pid, 'SIGKILL');
    expect(await ask()).toEqual(answer);

    await expect(verbalize(lab.store, unfinished!.trainingKey, request)).rejects.toThrow(NotFoundError);
    expect(await lab.db.verbalization.count()).toBe(0);
  });

  test('says at once that no worker is running', async () => {
    const lab = await cluster.lab();
    await lab.submit({});
    await finishJobs(lab.store);
    const { key } = await lab.db.training.findFirstOrThrow();

    await expect(verbalize(lab.store, key, request)).rejects.toThrow('no worker is running');
  });
});
