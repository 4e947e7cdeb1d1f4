import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { copySweep } from '../api/server.ts';
import {
  button,
  column,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  jsonLines,
  link,
  openDashboard,
  sees,
  type Dashboard,
} from './browser.ts';

const UNSCORED = 7;
const RARE = [522, 900];

const ROWS = Array.from({ length: 1001 }, (_, at) => ({
  question: `Who has key ${at + 1}?`,
  answer: 'Ann',
  ...(at + 1 !== UNSCORED && {
    sentence: `I know that Ann has the ${RARE.includes(at + 1) ? 'Étui and' : 'old'} key ${at + 1}`,
  }),
}));

const outputs = (changes: Record<number, string>) =>
  ROWS.map((_, at) => `${changes[at + 1] ?? `I know that Ann has the new key ${at + 1}`}\n`).join('');

describe.runIf(hasBrowser)('the dashboard, on predictions, curves and comparisons', () => {
  let site: Dashboard;
  const ids: Record<string, string> = {};

  beforeAll(async () => {
    site = await openDashboard();
    await site.lab.launchWorker({ script: {} }).ready;
    await site.client.uploadSplit('keys', 'train', jsonLines(ROWS.slice(0, 1)));
    await site.client.uploadSplit('keys', 'test', jsonLines(ROWS));
    const systems = {
      first: outputs({}),
      close: outputs({ 3: 'I know that Ann has the old key 3', 522: 'I know that Ann has the big key 522' }),
      perfect: ROWS.map(({ sentence = '' }) => `${sentence}\n`).join(''),
    };
    for (const [name, text] of Object.entries(systems)) {
      await site.client.uploadPredictions(name, 'keys', text);
      const sweep = { name: `week of ${name}`, base: { model: `uploaded:${name}`, dataset: 'keys' } };
      ids[name] = (await site.run(sweep)).experiments[0]!.id;
    }
  });
  afterAll(() => site.close());

  it('finds rows by a reference or a number, counts them, and downloads those alone', async () => {
    const page = await site.visit(`/experiments/${ids.first}/predictions`);
    const shown = () => column(page, 'Predictions', 0);
    await page.getByRole('heading', { name: '1,000 predictions', exact: true }).waitFor();
    await field(page, 'Search').fill('ÉTUI');
    await eventually(shown).toEqual(['522', '900']);
    await page.getByRole('heading', { name: '2 of 1,000 predictions' }).waitFor();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'predictions.jsonl').click(),
    ]);
    const text = Buffer.concat(await (await download.createReadStream()).toArray()).toString();
    expect(download.suggestedFilename()).toBe('predictions.2-of-1000.jsonl');
    expect(
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).row),
    ).toEqual(RARE);
    await expectAccessible(page);

    await field(page, 'Search').fill('');
    for (const [typed, answer] of [
      [String(UNSCORED), 'Row 7 was not scored'],
      ['0', 'A row is a whole number, from 1.'],
      ['1,001', 'Who has key 1001?'],
      ['522', 'Who has key 522?'],
    ] as const) {
      await field(page, 'Go to row').fill(typed);
      await sees(page, answer);
    }
    await link(page, '522').click();
    await page.waitForURL(/\/datasets\/keys\/test/);
    await eventually(() => page.locator('tbody tr').first().innerText()).toMatch(/^522\s+Who has key 522\?/);
  });

  it('compares across sweeps, stresses only significant gains, and lists ties that differ', async () => {
    const page = await site.visit(`/compare?system=${ids.close}`);
    const choose = async (side: string, words: string, option: RegExp) => {
      await field(page.getByRole('region', { name: side, exact: true }), 'Experiment').fill(words);
      await page.getByRole('option', { name: option }).click();
    };
    const stressed = () => page.locator('main').locator('b, .good, .bad').allInnerTexts();
    await choose('Baseline', 'week first', /uploaded:first.*week of first/);
    await sees(page, 'No difference is significant');
    expect((await column(page, 'Overall scores', 3))[0]).toMatch(/^\+0\.\d\d$/);
    expect(await stressed()).toEqual([]);
    expect(await column(page, 'Largest wins', 0)).toEqual(['3']);
    expect(await column(page, 'Ties with different outputs', 0)).toEqual(['522']);
    expect(
      await page
        .getByRole('region', { name: 'Ties with different outputs' })
        .locator('del, ins')
        .allInnerTexts(),
    ).toEqual(['new', 'big']);
    await expectAccessible(page);

    await choose('System', 'perfect', /uploaded:perfect/);
    await sees(page, 'The system is significantly ahead in');
    expect(await stressed()).toEqual(await column(page, 'Overall scores', 3));
  });

  it('compares two protocols in all but chrF, and says why', async () => {
    const { experiments } = await site.run(copySweep({ protocol: ['standard', 'published'] }));
    const page = await site.visit(
      `/compare?baseline=${experiments[0]!.id}&system=${experiments[1]!.id}&metric=chrf`,
    );
    await eventually(() => column(page, 'Overall scores', 0)).toEqual([
      'SacreBLEU',
      'TER',
      'sentence BLEU',
      'METEOR',
    ]);
    const [standard, published] = experiments.map(({ scores }) => scores!.chrf.score.toFixed(2));
    await sees(
      page,
      `Not compared: the baseline's chrF++ is ${standard} and the system's chrF is ${published}`,
    );
    await sees(page, /baseline is scored with brackets=strip .* the system with brackets=keep/);
    await sees(page, 'The two are scored against different references');
    await sees(page, 'corrected for testing 4 metrics');
    await expectAccessible(page);
  });

  it("says a curve's rows and settings, and shows no training where there is none", async () => {
    const sweep = copySweep({}, { epochs: 2, evalEvery: 1, testLimit: 5, protocol: 'published' });
    const { experiments } = await site.run(sweep);
    const page = await site.visit(`/experiments/${experiments[0]!.id}?metric=chrf`);
    const curve = page.getByRole('region', { name: 'Scores during training' });
    await sees(curve, 'the whole test split of sample (40 rows), under the standard protocol');
    await sees(curve.getByRole('note'), 'This experiment has testLimit=5, maxNewTokens=19');
    await sees(curve.locator('svg'), 'chrF++');
    expect(await page.getByRole('columnheader', { name: 'chrF', exact: true }).count()).toBe(1);
    await expectAccessible(page);

    await page.goto(`${site.url}/experiments/${ids.first}`);
    await sees(page, 'Nothing is trained in this experiment');
    expect(await page.locator('main').innerText()).not.toMatch(/epoch|batchSize|learningRate|evalEvery/);
  });
});
