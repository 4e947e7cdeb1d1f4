import { readFileSync } from 'node:fs';
import type { Page, Route } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken, revokeToken } from '../../lib/store/database/tokens.ts';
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
  jsonLines,
  link,
  openDashboard,
  sees,
  tabTo,
  type Dashboard,
} from './browser.ts';

const MANY = 21_000;
const NAME = 'births & 100%/%41?';

const choose = (page: Page, content: string | Buffer) =>
  field(page, 'File').setInputFiles(asFile('rows', content));

const picked = (page: Page) =>
  page
    .getByRole('table', { name: 'First rows' })
    .getByRole('combobox')
    .evaluateAll((pickers) => pickers.map((picker: any) => picker.value));

const cellsOf = (page: Page, table: string) =>
  page.getByRole('table', { name: table }).locator('td').allInnerTexts();

const keyRows = (count: number) =>
  jsonLines(
    Array.from({ length: count }, (_, at) => ({
      question: `Who has key ${at}?`,
      answer: 'Ann',
      sentence: `Ann has key ${at}.`,
    })),
  );

describe.runIf(hasBrowser)('the dashboard, with data and predictions', () => {
  let site: Dashboard;

  beforeAll(async () => {
    site = await openDashboard();
  });
  afterAll(() => site.close());

  it('uploads a dataset and predictions, and shows their text as text', async () => {
    // Twenty subjects whose sentences all name someone else, as in VANiLLa.
    const copies = Array.from('abcdefghijklmnopqrst', (letter) => ({
      question: `Which city was ${letter.repeat(4)} born in?`,
      answer: 'Oslo',
      subject: letter.repeat(4),
      sentence: 'Zorblat was born in Oslo.',
    }));
    const page = await site.visit('/datasets');
    const upload = async (content: string, outcome: string | RegExp) => {
      await choose(page, content);
      await button(page, 'Upload').click();
      await sees(page, outcome);
    };
    await field(page, 'Dataset name').fill(NAME);
    await choose(page, 'colour,size\nred,1\n');
    await sees(page.getByRole('alert'), /question/);
    expect(await button(page, 'Upload').isDisabled()).toBe(true);
    await upload(jsonLines(copies), `Stored 20 rows as the train split of ${NAME}.`);
    await field(page, 'Split').selectOption('test');
    const row = {
      question: `Who said ${HOSTILE}?`,
      answer: HOSTILE,
      sentence: `It was said by ${HOSTILE} today`,
    };
    await upload(jsonLines([row]), `Stored 1 row as the test split of ${NAME}.`);

    await link(page, NAME).click();
    await eventually(async () => (await column(page, 'Measure', 1))[0]).toBe('20');
    await link(page, 'Test rows').click();
    await eventually(() => column(page, 'Test rows', 1)).toEqual([row.question]);
    await link(page, 'Corrections').click();
    await sees(page, '20 rows change');
    expect(await page.locator('tbody tr').first().locator('del, ins').allInnerTexts()).toEqual([
      'zorblat',
      'aaaa',
    ]);

    await link(page, 'Uploaded predictions').click();
    await field(page, 'System name').fill('echo');
    await field(page, 'Dataset').selectOption(NAME);
    await upload(`${row.sentence}\n`, 'Stored 1 prediction as the model uploaded:echo.');
    await link(page, 'Use in a sweep').click();
    await button(page, 'Submit sweep').click();
    await link(page, 'Experiments').click();
    await link(page, `uploaded:echo ${NAME}`).click();
    await link(page, 'Predictions').click();
    await field(page, 'Search').fill('no such words');
    await sees(page, 'No prediction matches');
    await field(page, 'Search').fill(HOSTILE);
    await eventually(() => column(page, 'Predictions', 4)).toEqual(['100.00']);
    await page.reload();
    await eventually(() => column(page, 'Predictions', 1)).toEqual([`${row.question}\nAnswer: ${HOSTILE}`]);
    expect(await field(page, 'Search').inputValue()).toBe(HOSTILE);
    expect(await page.locator('main img, #planted').count()).toBe(0);
  });

  it('previews a file, and stores a guess only once it is accepted', async () => {
    const page = await site.visit('/datasets');
    await page.setViewportSize({ width: 375, height: 700 });
    await field(page, 'Dataset name').fill('guessed');
    const table = [
      `question\tanswer\trédigé\t\t<i id=planted>`,
      `Who owns the café?\tAnn\tAnn owns the café.\tIt is Ann's.\t${HOSTILE}`,
    ];
    await choose(page, Buffer.from(table.join('\n'), 'latin1'));
    await sees(page, 'name its encoding under “Encoding”.');
    await field(page, 'Encoding').fill('windows-1252');
    await sees(page.getByRole('columnheader', { name: 'rédigé' }), 'guess: sentence');
    await sees(page, 'is the sentence, use the pickers above the columns.');
    expect(await picked(page)).toEqual(['question', 'answer', '', '', '']);
    expect(await button(page, 'Upload').isDisabled()).toBe(true);
    expect(await column(page, 'First rows', 4)).toEqual([HOSTILE]);
    expect(await page.locator('main img, #planted').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
    await expectAccessible(page);

    await button(page, 'Accept the guess').click();
    await sees(page, 'Read as TSV (windows-1252): 1 row kept, 0 dropped. Nothing is stored yet.');
    // The arrow passes the question and the answer, which go back to their columns.
    await tabTo(field(page, 'Column 4'));
    await page.keyboard.press('ArrowDown');
    await eventually(() => picked(page)).toEqual(['', 'answer', 'sentence', 'question', '']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('ArrowDown');
    await eventually(() => picked(page)).toEqual(['question', 'answer', 'sentence', 'sentence', '']);
    await button(page, 'Upload').click();
    await sees(page, 'Stored 1 row as the train split of guessed.');
    const references = ['Ann owns the café.', "It is Ann's."];
    expect((await cellsOf(page, 'Fields read')).slice(-3)).toEqual([
      'sentence',
      'rédigé',
      references.join('\n'),
    ]);
    expect((await site.client.listRows('guessed', 'train')).items).toMatchObject([
      { question: 'Who owns the café?', answer: 'Ann', references },
    ]);
  });

  it('forgets the choices and the late preview of an earlier file', async () => {
    const page = await site.visit('/datasets');
    await choose(page, keyRows(1));
    const held = new Promise<Route>((resolve) => void page.route(/columns=/, resolve, { times: 1 }));
    await field(page, 'Column answer').selectOption('subject');
    const late = await held;
    expect(await picked(page)).toEqual(['question', 'subject', 'sentence']);
    expect(await button(page, 'Upload').isDisabled()).toBe(true);

    await choose(page, readFileSync(packagePath('test/fixtures/files/rows-zstd.parquet')));
    await sees(page, 'Read as Parquet: 3 rows kept');
    await Promise.all([page.waitForEvent('requestfinished'), late.continue()]);
    await field(page, 'Dataset name').fill('hub');
    await field(page, 'Split').selectOption('validation');
    await button(page, 'Upload').click();
    await sees(page, 'Stored 3 rows as the validation split of hub.');
    await site.client.uploadSplit(
      'hub',
      'train',
      'question,answer,sentence\nHow many moons has Mars?,2,It has 2.',
    );
    await link(page, 'hub').click();
    await sees(page, 'The training split also has the question of 1 validation row.');
    expect((await cellsOf(page, 'Measure')).slice(0, 4)).toEqual(['rows', '1', '3', '–']);
    await link(page, 'Validation rows').click();
    await eventually(() => column(page, 'Validation rows', 2)).toEqual([
      'Victor Hugo',
      'São Paulo, Rio',
      '2',
    ]);
  });

  it('asks before it replaces a split, and brings the old one back', async () => {
    const page = await site.visit('/datasets');
    const dialog = page.getByRole('dialog');
    const stored = async () => (await site.client.listRows('slip', 'train')).items.length;
    // The page's list is then older than the split.
    await link(page, 'sample').waitFor();
    await site.client.uploadSplit('slip', 'train', keyRows(4));
    await field(page, 'Dataset name').fill('slip');
    await choose(page, keyRows(1));
    await button(page, 'Upload').click();
    await eventually(() => cellsOf(page, 'Old and new counts')).toEqual([
      'train split of slip',
      '4 rows',
      '1 row',
    ]);
    await button(dialog, 'Keep it').click();
    await dialog.waitFor({ state: 'detached' });
    expect(await stored()).toBe(4);
    await button(page, 'Upload').click();
    await button(dialog, 'Replace the train split').click();
    await sees(page, 'Stored 1 row as the train split of slip, in place of 4 rows.');

    await link(page, 'Bring back an older version').click();
    await button(page, 'Restore this version').click();
    await eventually(() => cellsOf(page, 'Old and new counts')).toEqual(['train', '1 row', '4 rows']);
    await button(dialog, 'Restore this version').click();
    await eventually(() => column(page, 'Versions', 5)).toEqual([
      'current',
      'Restore this version',
      'same as current',
    ]);
    expect(await stored()).toBe(4);
  });

  it('has the user pick between two predictions, warns, and asks before it replaces them', async () => {
    await site.client.uploadSplit('pair', 'test', keyRows(2));
    const page = await site.visit('/systems');
    await field(page, 'System name').fill('two');
    await field(page, 'Dataset').selectOption('pair');
    for (const headings of ['alpha\tbeta', 'output\tmodel_response']) {
      const rows = [0, 1].map((at) => `Ann has key ${at}.\t<pad> Ann has ${at}.\n`);
      await choose(page, `${headings}\n${rows.join('')}`);
      await sees(
        page.getByRole('alert'),
        new RegExp(`^Pick the column that is the prediction.+${headings.slice(0, 5)}`, 's'),
      );
      expect(await picked(page)).toEqual(['', '']);
      expect(await button(page, 'Accept the guess').count()).toBe(0);
    }
    await field(page, 'Column model_response').selectOption('prediction');
    await button(page, 'Upload').click();
    await sees(page.getByRole('region', { name: 'Upload predictions' }).getByRole('note'), '"<pad>"');
    await sees(page.getByRole('note'), /^uploaded:two on pair: .+"<pad>"/);
    await sees(page.getByRole('row', { name: /^uploaded:two/ }), '1 warning');

    await choose(page, '1\tkey 0\n2\tkey 1\n');
    await field(page, 'Each line is one prediction').check();
    await button(page, 'Upload').click();
    await eventually(() => cellsOf(page, 'Old and new counts')).toEqual([
      'uploaded:two on pair',
      '2 rows',
      '2 rows',
    ]);
    await button(page, 'Replace the predictions').click();
    await sees(page, 'Stored 2 predictions');
    expect(await column(page, 'Fields read', 2)).toEqual(['1\tkey 0']);

    await field(page, 'Seed').fill('1');
    await choose(page, 'run_7\nIt is Ann.\nAnn, again.\n');
    await button(page, 'Upload').click();
    await sees(page, 'if the first line is a heading, tick “The first line is a heading”');
    await field(page, 'The first line is a heading').check();
    await button(page, 'Upload').click();
    await sees(page, 'Stored 2 predictions');
    expect(await cellsOf(page, 'Fields read')).toEqual(['prediction', 'run_7', 'It is Ann.']);
  });

  it('searches, sorts, filters and compares 21,000 predictions', async () => {
    const rows = Array.from({ length: MANY }, (_, at) => ({
      question: `Who has key ${at}?`,
      answer: 'Ann',
      sentence: `Ann has key ${at}`,
    }));
    const outputs = (changes: Record<number, string>) =>
      rows.map(({ sentence }, at) => `${changes[at] ?? sentence}\n`).join('');
    await Promise.all([
      site.client.uploadSplit('keys', 'train', jsonLines(rows.slice(0, 1))),
      site.client.uploadSplit('keys', 'test', jsonLines(rows)),
    ]);
    await Promise.all([
      site.client.uploadPredictions('old', 'keys', outputs({ 5: 'Ann <b>lost</b> key 5' })),
      site.client.uploadPredictions('new', 'keys', outputs({ 20_999: 'Bob has key 20999' })),
    ]);
    const { experiments } = await site.run({
      base: { dataset: 'keys' },
      grid: { model: ['uploaded:old', 'uploaded:new'] },
    });
    const [baseline, system] = experiments.map(({ id }) => id);

    const page = await site.visit(`/experiments/${system}/predictions`);
    const shown = () => column(page, 'Predictions', 0);
    const first = async () => (await shown())[0];
    await sees(page, '21,000 predictions');
    await button(page, 'Next page').click();
    await eventually(first).toBe('51');
    expect(await shown()).toHaveLength(50);
    await button(page, 'Previous page').click();
    await eventually(first).toBe('1');
    await field(page, 'Order').selectOption('worst');
    await eventually(first).toBe('21,000');
    await page.getByRole('checkbox', { name: 'answer missing' }).press('Space');
    await eventually(shown).toEqual(['21,000']);
    await expectAccessible(page);
    await page.getByRole('checkbox', { name: 'answer missing' }).press('Space');
    await field(page, 'Search').fill('key 12345');
    await eventually(shown).toEqual(['12,346']);

    await link(page, 'Compare with…').click();
    await field(page, 'Experiment').first().click();
    await page.getByRole('option', { name: 'uploaded:old keys' }).click();
    const marked = (name: string) => page.getByRole('region', { name }).locator('del, ins').allInnerTexts();
    await eventually(() => marked('Largest wins')).toEqual(['<b>lost</b>', 'has']);
    expect(await marked('Largest losses')).toEqual(['ann', 'bob']);
    expect(await column(page, 'Scores by question type', 1)).toEqual(['21,000']);
    expect(await column(page, 'Scores by answer length', 0)).toEqual(['1 word']);
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual({ baseline, system });
    await page.emulateMedia({ colorScheme: 'dark' });
    await expectAccessible(page);
  });

  it('marks an imported result, and lists the dataset that came with it', async () => {
    const archive = readFileSync(packagePath('test/fixtures/releases/0.1.0/sweep.verbalab.gz'));
    const { id } = await site.client.importSweep(archive);
    const page = await site.visit(`/sweeps/${id}`);
    await sees(page, 'Imported from an archive, and not computed here: 4 of 4 results.');
    await link(page, 'Experiments').click();
    await eventually(() => page.getByText('imported', { exact: true }).count()).toBe(4);
    await link(page, 'Datasets').click();
    await sees(page.getByRole('row', { name: /^mine/ }), 'local');
  });

  it('asks for a token where the server wants one, and again when it is revoked', async () => {
    await site.client.uploadPredictions('same', 'sample', 'I do not know.</s>\n'.repeat(40));
    const { experiments } = await site.run({ base: { model: 'uploaded:same', dataset: 'sample' } });
    const experimentId = experiments[0]!.id;
    const { url } = await site.serve({ requireTokens: true });
    const token = await createToken(site.lab.store, 'reader', 'read');
    const page = await site.visit(`/experiments/${experimentId}/predictions`, { url });
    const addresses: string[] = [];
    page.on('request', (request) => addresses.push(request.url()));
    await field(page, 'Token').fill('vbl_wrong');
    await page.keyboard.press('Enter');
    await sees(page, 'The server does not know this token');
    await field(page, 'Token').fill(token.secret);
    await page.keyboard.press('Enter');
    await sees(page, '40 predictions');
    await sees(page.getByRole('note'), '40 of 40 outputs: "</s>"');
    await page.reload();
    expect(await downloaded(page, 'hypotheses.txt')).toBe(
      await (await site.client.download(experimentId, 'hypotheses.txt')).text(),
    );

    await revokeToken(site.lab.store, token.id);
    await link(page, 'Workers').click();
    await sees(page, 'no longer accepts the token');
    await button(page, 'Sign out').click();
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(token.secret);
    expect(addresses.join()).not.toContain(token.secret);
  });

  it('says what is missing, and outlasts a restart of the server', async () => {
    const server = await site.serve();
    const page = await site.visit('/sweeps/sw_000000000000', { url: server.url });
    await sees(page.getByRole('alert'), /no sweep/);
    await link(page, 'Workers').click();
    await sees(page, 'No worker is running');
    await server.close();
    await sees(page.getByRole('alert'), 'The server does not answer');
    await site.serve({ port: Number(new URL(server.url).port) });
    await page.getByRole('alert').waitFor({ state: 'detached' });
  });
});
