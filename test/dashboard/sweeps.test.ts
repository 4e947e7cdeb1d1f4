import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { copySweep } from '../api/server.ts';
import {
  asFile,
  button,
  column,
  downloaded,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  HOSTILE,
  link,
  openDashboard,
  sees,
  tabTo,
  type Dashboard,
} from './browser.ts';

const [SLOW_SEED, DIVERGING_SEED] = [7, 8];

describe.runIf(hasBrowser)('the dashboard, from a sweep to its tables', () => {
  let site: Dashboard;
  let sweepId: string;

  beforeAll(async () => {
    site = await openDashboard();
  });
  afterAll(() => site.close());

  it('is a page under a strict policy, and leaves other paths to the API', async () => {
    const page = await fetch(`${site.url}/experiments/any/log`);
    const policy = page.headers.get('Content-Security-Policy');
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self';");
    expect(policy).not.toContain('unsafe');
    const script = await fetch(site.url + /src="([^"]+)"/.exec(await page.text())![1]);
    expect(script.headers.get('Cache-Control')).toContain('immutable');
    await script.body!.cancel();
    for (const path of ['/v1/sweep', '/assets/none.js', '/assets/..%2Findex.html', '/sweepstake'])
      expect([path, (await site.send(path)).status]).toEqual([path, 404]);
  });

  it('builds and submits a sweep by keyboard alone, and its table fills in', async () => {
    const page = await site.visit('/');
    const enter = async (name: string, ...values: string[]) => {
      await tabTo(field(page, name));
      for (const value of values) {
        await page.keyboard.insertText(value);
        await page.keyboard.press('Enter');
      }
    };
    await sees(page, 'No sweeps yet');
    await tabTo(link(page, 'New sweep'));
    await page.keyboard.press('Enter');
    await enter('name', HOSTILE);
    await enter('model', 'copy');
    await enter('dataset', 'sample');
    await tabTo(field(page, 'masking'));
    for (const masking of ['none', 'answer']) {
      await page.keyboard.insertText(masking);
      await page.getByRole('option', { name: masking, exact: true }).waitFor();
      await page.keyboard.press('ArrowDown');
      await page.keyboard.press('Enter');
    }
    await enter('trainFraction', '0.5', '2');
    await page.locator('.fields').getByText('must be at most 1, not 2').waitFor();
    expect(await button(page, 'Submit sweep').isDisabled()).toBe(true);
    await page.keyboard.press('Backspace');
    await enter('trainFraction', '1');
    await enter('epochs', '1');
    await sees(page, '4 experiments, 4 trainings (0 reused)');
    expect((await site.client.listSweeps()).items).toEqual([]);
    await expectAccessible(page);

    await tabTo(button(page, 'Submit sweep'));
    await page.keyboard.press('Enter');
    await eventually(() => column(page, 'sample', 3)).toEqual(Array(4).fill('queued\n(n=0 of 1)'));
    sweepId = page.url().split('/').at(-1)!;
    expect((await site.client.getSweep(sweepId)).definition).toEqual({
      name: HOSTILE,
      base: { model: 'copy', dataset: 'sample', epochs: 1 },
      grid: { masking: ['none', 'answer'], trainFraction: [0.5, 1] },
    });
    expect(await page.locator('h1').textContent()).toBe(HOSTILE);

    const script = {
      '*': { says: HOSTILE },
      [SLOW_SEED]: { stepMilliseconds: 100 },
      [DIVERGING_SEED]: { at: { 2: 'nan' } },
    };
    await site.lab.startWorker({ script, args: ['--slots', '2'] });
    await site.lab.finished(sweepId);
    const { items } = await site.client.listExperiments(sweepId);
    const scores = items.map(({ scores }) => `${scores!.bleu.score.toFixed(2)}\n(n=1)`);
    await eventually(async () => (await column(page, 'sample', 3)).sort()).toEqual(scores.sort());
  });

  it('copies a table and saves its figure as the API writes them', async () => {
    const page = await site.visit(`/sweeps/${sweepId}`, { colorScheme: 'dark' });
    await link(page, 'Training size').click();
    await field(page, 'Over seeds').selectOption('median');
    await sees(page, /is the median/);
    await eventually(() => page.getByText(/significance test/).count()).toBe(0);
    await eventually(() => page.locator('.recharts-line-dot').count()).toBe(4);
    const served = (format: 'tex' | 'md' | 'csv' | 'svg') =>
      site.client.getTableAs(sweepId, 'fractions', format, { aggregate: 'median' });
    const clipboard = await page.evaluateHandle(() => navigator.clipboard);
    const expectCopy = async (label: string, text: string) => {
      await button(page, label).click();
      await eventually(() => clipboard.evaluate((held) => held.readText())).toBe(text);
    };
    await expectCopy('Copy LaTeX', await served('tex'));
    await expectCopy('Copy Markdown', await served('md'));
    // Over plain HTTP to another machine, a browser offers no clipboard API.
    await page.evaluate(() => void Object.defineProperty(navigator, 'clipboard', { value: undefined }));
    await expectCopy('Copy CSV', await served('csv'));
    expect(await downloaded(page, 'Download figure')).toBe(await served('svg'));

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await background()).toBe('rgb(27, 27, 28)');
    await expectAccessible(page);
    await field(page, 'Theme').selectOption('light');
    await page.reload();
    await sees(page, /is the median/);
    expect(await background()).toBe('rgb(246, 247, 249)');
    await field(page, 'Theme').selectOption('auto');
  });

  it('leads from a gain to the two experiments behind it, and to the model', async () => {
    const page = await site.visit(`/sweeps/${sweepId}`);
    const gain = page.getByRole('table', { name: 'gain from masking' }).getByRole('link').first();
    await tabTo(page.getByRole('link', { name: /^Skip to/ }));
    await page.keyboard.press('Enter');
    await tabTo(gain);
    await page.keyboard.press('Enter');
    await eventually(() => column(page, 'Experiments', 1)).toEqual([
      'masking=none trainFraction=0.5 baseline',
      'masking=answer trainFraction=0.5 system',
    ]);
    await page.keyboard.press('Escape');
    await eventually(() => gain.evaluate((node) => node === document.activeElement)).toBe(true);
    await page.keyboard.press('Enter');
    await button(page, 'Compare side by side').click();
    await sees(page, 'Scores on 40 test rows');
    await eventually(() => field(page, 'Experiment').first().inputValue()).toContain('masking=none');

    await link(page, 'Open the system').click();
    await link(page, 'Provenance').click();
    const { provenance, scores } = await site.client.getExperiment(page.url().split('/').at(-2)!);
    for (const fact of [
      provenance.trainData.train,
      provenance.codeVersion,
      provenance.trainingKey,
      scores!.ter.signature,
    ])
      await sees(page, fact!);
    await link(page, 'Log and attempts').click();
    await sees(page.getByRole('log'), HOSTILE);
    await link(page, 'Try the model').click();
    await field(page, 'Question').fill('Who wrote Emma?');
    await field(page, 'Answer').fill('Jane Austen');
    await page.keyboard.press('Enter');
    await sees(page.getByRole('log'), /who wrote emma\? jane austen <img src=x/i);
    expect(await page.locator('#planted').count()).toBe(0);
  });

  it('shows a run as it goes, and cancels, retries and deletes it', async () => {
    const page = await site.visit('/sweeps/new?editor=file');
    const sweep = copySweep({ seed: [SLOW_SEED, DIVERGING_SEED] }, { epochs: 1000, evalEvery: 2 });
    await field(page, 'Sweep file').setInputFiles(
      asFile('sweep.json', Buffer.from(`\ufeff${JSON.stringify(sweep)}`, 'utf16le')),
    );
    await button(page, 'Submit sweep').click();
    await link(page, 'See what failed').click();
    const id = page.url().split('/').at(-2)!;
    await eventually(() => column(page, 'Experiments', 2)).toEqual([
      expect.stringMatching(/^failed.*step 2/s),
    ]);

    await link(page, 'Workers').click();
    await link(page, 'copy on sample').click();
    const loss = page.getByRole('region', { name: 'Training loss' }).locator('.recharts-line-curve');
    const earlier = await loss.getAttribute('d');
    await eventually(() => loss.getAttribute('d')).not.toBe(earlier);
    await page
      .getByRole('region', { name: 'Scores during training' })
      .locator('.recharts-line-dot')
      .first()
      .waitFor();

    const confirm = async (label: string) => {
      await button(page, label).click();
      await button(page.getByRole('dialog'), label).click();
    };
    await page.locator(`a[href="/sweeps/${id}/experiments"]`).click();
    await sees(page, /about .* left/);
    await confirm('Cancel sweep');
    await button(page, 'Delete sweep').waitFor();
    expect(await site.lab.statusOf(id)).toBe('cancelled');
    await button(page, 'Retry').click();
    await confirm('Cancel sweep');
    await confirm('Delete sweep');
    await eventually(() => column(page, 'Sweeps', 1)).toEqual(['succeeded']);
  });

  it('edits a sweep as a new one, and says what is wrong with it', async () => {
    const page = await site.visit(`/sweeps/${sweepId}/file`);
    await button(page, 'Edit as a new sweep').click();
    await eventually(() => column(page, 'Cells', 2)).toEqual(Array(4).fill('done'));
    await field(page, 'Sweep').fill('base: { model: copy, dataset: sample, epoch: 2 }');
    await sees(page.getByRole('alert'), 'did you mean "epochs"?');
    await field(page, 'Sweep').fill('parameters: { num_beams: { values: [1, 4] } }');
    await eventually(() => page.getByRole('alert').innerText()).toContain('\ngrid:\n  beams: [1, 4]\n');
    expect(await button(page, 'Submit sweep').isDisabled()).toBe(true);
  });
});
