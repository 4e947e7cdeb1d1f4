import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { copySweep } from '../api/server.ts';
import { tinyScorers } from '../support/scorers.ts';
import {
  button,
  expectAccessible,
  field,
  hasBrowser,
  link,
  openDashboard,
  sees,
  type Dashboard,
} from './browser.ts';

describe.runIf(hasBrowser)('metrics that need a model, in the dashboard', () => {
  let site: Dashboard;
  const hub = tinyScorers({ without: ['bart-large-mnli'] });

  beforeAll(async () => {
    for (const [name, value] of Object.entries(hub)) vi.stubEnv(name, value);
    site = await openDashboard();
    await site.lab.startWorker();
  });
  afterAll(async () => {
    await site.close();
    vi.unstubAllEnvs();
  });

  it('adds one to a finished sweep, says why it failed, and shows it in the table after a retry', async () => {
    const { id, experiments } = await site.run(copySweep({ masking: ['none', 'answer'] }, { testLimit: 8 }));
    const page = await site.visit(`/sweeps/${id}`);
    await button(page, 'Add metrics').click();
    await button(page, 'Score').click();
    await sees(page, 'Choose a metric');
    await field(page, 'bertScore').check();
    await field(page, 'bertScoreModel').fill('robertta');
    await button(page, 'Score').click();
    await sees(page, 'unknown bertScoreModel');
    await expectAccessible(page);
    await field(page, 'bertScore').uncheck();
    await field(page, 'entailment').check();
    await button(page, 'Score').click();

    await sees(page, /entailment failed for 2 experiments: .*bart-large-mnli/);
    await expectAccessible(page);
    await link(page, 'See the log').click();
    await sees(page.getByRole('log'), 'bart-large-mnli');
    await expectAccessible(page);
    await link(page, 'Scores and curves').click();
    await sees(page.getByRole('table', { name: 'Work on metrics' }), 'failed');

    tinyScorers({ cache: hub.HF_HUB_CACHE });
    await page.goto(`${site.url}/sweeps/${id}`);
    await sees(page, 'not scored');
    await button(page, 'Retry').click();
    await button(page, 'Retry').waitFor({ state: 'detached' });
    expect(await site.lab.finished(id)).toBe('succeeded');
    const { scores, attempts, scorings } = await site.client.getExperiment(experiments[0]!.id);
    expect(attempts).toEqual(experiments[0]!.attempts);
    expect(scorings[0]!.attempts.at(-1)).toMatchObject({ status: 'succeeded', engine: expect.any(String) });
    await sees(page.getByRole('main').getByRole('table').first(), scores!.entailment!.score.toFixed(2));
    await page.getByText('not scored').first().waitFor({ state: 'detached' });
  });
});
