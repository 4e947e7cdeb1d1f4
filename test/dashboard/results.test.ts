import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { copySweep } from '../api/server.ts';
import {
  button,
  column,
  downloaded,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  HOSTILE,
  jsonLines,
  link,
  openDashboard,
  pasted,
  sees,
  type Dashboard,
} from './browser.ts';

const rowAt = (at: number) => {
  const [domain, answer] = at % 2 ? ['rivers', `river${at % 20}`] : ['towns', `town${at}`];
  const sentence =
    domain === 'rivers'
      ? `The river that runs through land${at} is called ${answer}.`
      : `What is the pride of land${at}? It is ${answer}.`;
  return { question: `What is the pride of land${at}?`, answer, sentence, domain };
};
const rowsFrom = (first: number, length: number) => Array.from({ length }, (_, at) => rowAt(first + at));
const [TRAIN, TEST] = [rowsFrom(0, 20), rowsFrom(100, 40)];

/** Right but for a few rows, so that two such systems differ by chance alone. */
const outputs = (...slips: number[]) =>
  TEST.map(({ answer, sentence }, at) =>
    slips.includes(at) ? `It must be ${answer}, they say.` : sentence.replace('called', 'named'),
  ).join('\n');

const onLands = (name: string, grid: object, base: object = {}) => ({
  name,
  ...copySweep(grid, { dataset: 'lands', ...base }),
});

const two = (score: number) => score.toFixed(2);

async function pick(page: Page, filter: string, typed: string, option: string) {
  await field(page, filter).fill(typed);
  await page.getByRole('option', { name: option, exact: true }).click();
  await page.keyboard.press('Escape');
}

const cellsOf = (row: Locator) => row.getByRole('cell').allInnerTexts();

describe.runIf(hasBrowser)('the results of all sweeps', () => {
  let site: Dashboard;
  let worker: Promise<unknown> | undefined;
  const startWorker = () => (worker ??= site.lab.startWorker({ args: ['--slots', '2'] }));

  beforeAll(async () => {
    site = await openDashboard();
    await site.client.uploadSplit('lands', 'train', jsonLines(TRAIN));
    await site.client.uploadSplit('lands', 'test', jsonLines(TEST));
  });
  afterAll(() => site.close());

  it('keeps a link on its cell while parts of the table appear', async () => {
    const page = await site.visit('/leaderboard');
    await sees(page, 'Nothing is scored yet');
    await link(page, 'Results').click();
    await sees(page, 'No results yet');

    const { id } = await site.client.submitSweep(copySweep({ dataset: ['sample', 'lands'] }));
    await page.goto(`${site.url}/sweeps/${id}/subsets`);
    await page.getByRole('table', { name: 'lands: SacreBLEU' }).getByRole('link').first().click();
    const behind = () => page.getByRole('dialog').getByRole('link').getAttribute('href');
    const place = () =>
      page
        .locator('main h3')
        .allInnerTexts()
        .then((all) => all.indexOf('lands: SacreBLEU'));
    const [opened, before] = [await behind(), await place()];

    await startWorker();
    await site.lab.finished(id);
    await page.reload();
    expect(await behind()).toBe(opened);
    expect(await place()).toBeGreaterThan(before);

    await page.goto(`${site.url}/sweeps/${id}/subsets?cell=2.0.0`);
    await sees(page, 'This table has no cell “2.0.0”.');
    expect(await page.getByRole('dialog').count()).toBe(0);
    await site.client.deleteSweep(id);
  });

  describe('of a lab', () => {
    let monday: Awaited<ReturnType<Dashboard['run']>>;
    let tuesday: typeof monday;

    beforeAll(async () => {
      await startWorker();
      await site.client.uploadPredictions('careful', 'lands', outputs(0, 1));
      await site.client.uploadPredictions('diligent', 'lands', outputs(2, 3, 4));
      monday = await site.run({ ...onLands('monday', {}), tags: ['paper'] });
      tuesday = await site.run(
        onLands('tuesday', { model: ['copy', 'uploaded:careful', 'uploaded:diligent'] }),
      );
      await site.run(onLands(HOSTILE, { masking: ['answer', 'none'] }, { seed: 2 }));
    });

    it('finds one model in three sweeps, copies its table, and reads who is level', async () => {
      const page = await site.visitAs('ada', 'read', '/');
      await link(page, 'Results').click();
      await sees(page, '5 results');
      await pick(page, 'model', 'co', 'copy 3');
      await eventually(() => column(page, 'Experiments', 1)).toEqual([
        'copy lands masking=answer seed=2',
        'copy lands masking=none seed=2',
        'copy lands masking=answer',
      ]);
      expect(await column(page, 'Experiments', 3)).toEqual([HOSTILE, HOSTILE, 'monday\ntuesday']);
      await expectAccessible(page);

      await link(page, 'Scores').click();
      await sees(page, '(n=2)');
      await eventually(() => page.getByText(/Computing/).count()).toBe(0);
      await button(page, 'Copy LaTeX').click();
      await button(page, 'Copied').waitFor();
      const latex = await pasted(page);
      expect(latex).toBe(await site.client.getResultTableAs('masking', 'tex', { model: 'copy' }));
      expect(latex).not.toContain('careful');

      await link(page, 'Leaderboard').click();
      const board = page.getByRole('table', { name: /^lands/ });
      await sees(page, 'uploaded:careful and uploaded:diligent are level (a).');
      const standings = await Promise.all((await board.locator('tbody tr').all()).map(cellsOf));
      expect(standings.map((cells) => cells.slice(0, 4))).toEqual([
        ['uploaded:careful', 'measured', '1', 'a'],
        ['uploaded:diligent', 'measured', '2', 'a'],
        ['copy', 'measured', '3', 'b'],
      ]);
      expect(await board.locator('svg').count()).toBe(3);
      expect(new URL(page.url()).search).toBe('?dataset=lands');
      await expectAccessible(page);

      await board.getByRole('link').first().click();
      await link(page.getByRole('dialog'), 'uploaded:careful lands masking=answer').click();
      await eventually(() => page.url()).toContain(tuesday.experiments[1]!.id);
    });

    it('filters, sorts, pages, downloads and compares, with all of it in the address', async () => {
      const page = await site.visit('/results', { colorScheme: 'dark' });
      const names = () => column(page, 'Experiments', 1);
      await field(page, 'Another filter').fill('seed');
      await page.getByRole('option', { name: 'seed' }).waitFor();
      await page.keyboard.press('Enter');
      await pick(page, 'seed', '12', '1234 3');
      await button(page, 'TER').click();
      const ranked = ['uploaded:careful', 'uploaded:diligent', 'copy'].map(
        (model) => `${model} lands masking=answer`,
      );
      await eventually(names).toEqual(ranked);
      await button(page, 'TER').click();
      await page.reload();
      await eventually(names).toEqual(ranked.toReversed());
      expect(await page.locator('th[aria-sort=descending]').innerText()).toBe('TER');
      const query = { seed: 1234, sort: 'ter', reverse: true } as const;
      expect(await downloaded(page, 'Download CSV')).toBe(await site.client.listResultsAs('csv', query));
      expect(JSON.parse(await downloaded(page, 'Download JSON'))).toEqual(
        await site.client.listResults(query),
      );
      await field(page, 'sweep').click();
      await expectAccessible(page);
      await page.keyboard.press('Escape');

      // The two that are compared need not pass one filter.
      await field(page, `Pick ${ranked[0]}`).check();
      await pick(page, 'tag', 'pa', 'paper 1');
      await eventually(names).toEqual([ranked[2]]);
      await field(page, `Pick ${ranked[2]}`).check();
      await button(page, 'Compare side by side').click();
      await sees(page, 'Scores on 40 test rows');
      expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual({
        baseline: tuesday.experiments[1]!.id,
        system: monday.experiments[0]!.id,
      });

      await page.goto(`${site.url}/results?seed=first`);
      await sees(page.getByRole('alert'), /seed/);
      await button(page, 'Clear filters').click();
      await sees(page, '5 results');

      const limits = Array.from({ length: 17 }, (_, at) => at + 10);
      const many = await site.run(
        onLands('parts', { testLimit: limits, chrfWordOrder: [0, 1, 2] }, { model: 'uploaded:careful' }),
      );
      await page.goto(`${site.url}/results?sweep=${many.id}&sort=bleu`);
      await sees(page, /differ in .*testLimit.*, so their order is no ranking/);
      await button(page, 'Next page').click();
      await eventually(async () => (await names()).length).toBe(1);
      await sees(page, '51 results');
      await site.client.deleteSweep(many.id);
    });

    it("opens a subset's score on that subset's scores", async () => {
      const [copy] = tuesday.experiments;
      const page = await site.visit(`/sweeps/${tuesday.id}?metric=bleu`);
      const drawer = page.getByRole('dialog');
      const expectBehind = async (score: number, rows: string) => {
        expect(two(score)).not.toBe(two(copy!.scores!.bleu.score));
        await page
          .getByRole('link', { name: two(score) })
          .first()
          .click();
        await sees(drawer, rows);
        expect((await cellsOf(drawer.getByRole('row').nth(1)))[3]).toBe(two(score));
        await page.keyboard.press('Escape');
      };
      await field(page, 'Test rows').selectOption('unseenAnswers');
      await expectBehind(
        copy!.subsets!.unseenAnswers.scores!.bleu.score,
        'Scores on the subset “unseen answers”',
      );

      const { items } = await site.client.listPredictions(copy!.id);
      const examples = items
        .filter(({ index }) => TEST[index]!.domain === 'rivers')
        .map(({ hypothesis, references }) => ({ hypothesis, references }));
      const onRivers = (await site.client.score({ metric: 'bleu', examples })).score;
      await field(page, 'Test rows').selectOption('domain=rivers');
      await expectBehind(onRivers, 'Scores on the test rows with domain=rivers');
      await link(page, 'Subsets').click();
      await field(page, 'Split by').selectOption('domain');
      await sees(page, 'Scores by domain');
      await expectBehind(onRivers, 'Scores on the test rows with domain=rivers');
    });

    it('copies the table of a filter that was changed a moment ago', async () => {
      const page = await site.visit(`/sweeps/${tuesday.id}/custom`);
      await sees(page, 'uploaded:careful');
      // The new table comes only after the click.
      await page.route(/where=/, async (route) => {
        await button(page, 'Copying…').waitFor();
        await route.continue();
      });
      await field(page, 'Only where').fill('model=copy');
      await button(page, 'Copy Markdown').click();
      await button(page, 'Copied').waitFor();
      expect(await pasted(page)).toBe(
        await site.client.getTableAs(tuesday.id, 'custom', 'md', { where: 'model=copy' }),
      );
    });

    it('stresses a gain only where it is significant', async () => {
      const page = await site.visit('/results/systems?seed=1234&metric=bleu&baseline=uploaded:careful');
      const gains = page.getByRole('table', { name: 'gain', exact: true });
      const weightOf = (model: string, p: RegExp) =>
        gains
          .getByRole('row', { name: new RegExp(`^${model}`) })
          .getByRole('link', { name: p })
          .locator('span')
          .first()
          .evaluate((node) => getComputedStyle(node).fontWeight);
      expect(await weightOf('copy', /p<0\.001/)).toBe('600');
      expect(await weightOf('uploaded:diligent', /p=0\.[1-9]/)).toBe('400');
    });
  });
});
