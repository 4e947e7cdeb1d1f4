import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { describeDryRun } from '../../apps/cli/describe.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { refusal } from '../api/server.ts';
import { startCommand } from '../cli/command.ts';
import { until } from '../support/until.ts';
import { type Dashboard, expectAccessible, field, hasBrowser, openDashboard, sees } from './browser.ts';

const MODELS = packagePath('test', 'fixtures', 'models');
// The first run anywhere also sets the engine up.
const SET_UP_SECONDS = 600;

// So few rows at such a rate that it soon learns them by heart.
const recipe = {
  model: join(MODELS, 'tiny-bart'),
  dataset: 'sample',
  trainFraction: 0.05,
  validationFraction: 0.02,
  batchSize: 2,
  learningRate: 0.03,
  testLimit: 4,
  maxNewTokens: 8,
};
const sweep = { base: { ...recipe, keepBest: 'loss', patience: 1 }, grid: { epochs: [2, 30] } };

describe.skipIf(!hasBrowser)('a real model that shares epochs and keeps the best', () => {
  let site: Dashboard;
  let [planned, long]: any[] = [];
  const command = (...args: string[]) => startCommand([...args, '--server', site.url], {}).ended;

  async function run(file: object) {
    const { id } = await site.client.submitSweep(file);
    const hasEnded = async () => !['queued', 'running'].includes(await site.lab.statusOf(id));
    await until('the sweep ends', hasEnded, SET_UP_SECONDS);
    return (await site.client.listExperiments(id)).items;
  }

  beforeAll(async () => {
    vi.stubEnv('VERBALAB_MODEL_ROOTS', MODELS);
    site = await openDashboard();
    planned = await site.client.dryRun(sweep);
    await site.lab.startWorker();
    long = (await run(sweep))[1];
  }, SET_UP_SECONDS * 1000);
  afterAll(() => site.close());

  it('plans the saving, and refuses to choose by the test set', async () => {
    expect(describeDryRun(planned)).toMatch(/30 +train on from epoch 2\n[^]*leaves 30 of 32 epochs to train/);
    const problem = await refusal(site.client.dryRun({ base: { ...sweep.base, validationFraction: 0 } }));
    expect(problem.errors!.map(({ pointer }) => pointer)).toEqual(['/base/keepBest', '/base/patience']);
  });

  it(
    'has the bits of a separate run, and the weights of a plain run that ends at the kept epoch',
    async () => {
      const { keptEpoch, stoppedAfterEpoch, steps } = long.training;
      expect(stoppedAfterEpoch).toBe(keptEpoch + 1);
      expect(long.attempts).toMatchObject([{ resumedFromStep: (2 * steps) / stoppedAfterEpoch }]);

      const [verified, plain] = await Promise.all([
        command('verify', long.id, '--train', '--json'),
        run({ base: { ...recipe, epochs: keptEpoch } }),
      ]);
      const { checks } = JSON.parse(verified.stdout);
      expect(checks.map(({ outcome }: any) => outcome)).toEqual(['equal', 'equal', 'equal']);
      expect(checks[2].equal).toEqual(expect.arrayContaining(['weights', 'losses', 'scores in training']));

      const weightsOf = async ({ id }: any) =>
        (await site.client.getModelFolder(id)).files.find(({ name }) => name === 'model.safetensors')!.sha256;
      expect(await weightsOf(long)).toBe(await weightsOf(plain[0]));
    },
    SET_UP_SECONDS * 1000,
  );

  it('shows the kept epoch and the stop, in the terminal and on the page', async () => {
    const { keptEpoch, stoppedAfterEpoch } = long.training;
    const said = `Kept epoch ${keptEpoch}, the best by validation loss. Stopped after epoch ${stoppedAfterEpoch} of 30`;
    const { stdout } = await command('show', long.id);
    expect(stdout).toContain(said);
    expect(stdout).toMatch(new RegExp(`^ +${keptEpoch} +validation .* kept$`, 'm'));

    const page = await site.visit(`/experiments/${long.id}`);
    await sees(page, said);
    await sees(page.locator('.plot'), 'kept epoch');
    expect(await field(page, 'Metric').inputValue()).toBe('loss');
    await expectAccessible(page);
  });

  it('lists the validation score beside the test scores, in the terminal and on the page', async () => {
    const bleu = long.validation.bleu.score.toFixed(2);
    expect(bleu).not.toBe(long.scores.bleu.score.toFixed(2));
    const [list, show] = await Promise.all([command('list', long.sweepId), command('show', long.id)]);
    expect(list.stdout).toMatch(new RegExp(`meteor +validation.bleu\\n[^]*^${long.id} .* ${bleu}$`, 'm'));
    expect(show.stdout).toMatch(new RegExp(`^ +validation +- +${bleu} `, 'm'));

    const page = await site.visit(`/sweeps/${long.sweepId}/experiments`);
    await sees(page, 'validation SacreBLEU');
    expect(await page.locator('tbody tr').last().locator('td').last().innerText()).toBe(bleu);
  });
});
