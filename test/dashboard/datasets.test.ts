// Finding rows, and keeping order among datasets and uploads.
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  asFile,
  button,
  column,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  HOSTILE,
  jsonLines,
  link,
  openDashboard,
  sees,
  type Dashboard,
} from './browser.ts';

const rowsOf = (thing: string, count: number, others?: (row: number) => object) =>
  jsonLines(
    Array.from({ length: count }, (_, at) => ({
      question: `Who has ${thing} ${at + 1}?`,
      answer: 'Ann',
      sentence: `Ann holds ${thing} ${at + 1}.`,
      ...others?.(at + 1),
    })),
  );

const choose = (page: Page, content: string) => field(page, 'File').setInputFiles(asFile('rows', content));

async function refusedWith(page: Page, words: string) {
  await button(page, 'Upload').click();
  await eventually(() => page.getByRole('alert').allInnerTexts()).toEqual([words]);
}

describe.runIf(hasBrowser)('the pages of datasets', () => {
  let site: Dashboard;
  beforeAll(async () => void (site = await openDashboard()));
  afterAll(() => site.close());

  it('lead from provenance to the rows that were scored, and find a row by its number or its words', async () => {
    const { client } = site;
    await client.uploadSplit('keys', 'train', rowsOf('coin', 10));
    const tagged = rowsOf('key', 1100, (row) => ({ domain: row === 7 ? HOSTILE : 'locks' }));
    const { version } = await client.uploadSplit('keys', 'test', tagged);
    await client.uploadPredictions('ann', 'keys', 'It is Ann.\n'.repeat(3), { testLimit: 3 });
    const base = { model: 'uploaded:ann', dataset: 'keys', testLimit: 3, trainFraction: 0.2 };
    const { experiments } = await site.run({ base });
    await client.uploadSplit('keys', 'test', rowsOf('hat', 2));

    const page = await site.visit(`/experiments/${experiments[0]!.id}/provenance`);
    const source = (name: string) => page.locator(`dt:text-is("${name}") + dd a`);
    await source('Training data').click();
    await sees(page.getByRole('status'), /^2 rows$/);
    await link(page, 'this experiment').click();
    await source('Test data').click();
    await eventually(() => column(page, 'Test rows', 1)).toEqual(
      [1, 2, 3].map((row) => `Who has key ${row}?`),
    );
    await sees(page.getByRole('note'), 'The dataset has other test rows now.');
    await expectAccessible(page);

    await link(page, 'Versions').click();
    await link(page, version).click();
    await sees(page, 'Not the current version of keys');
    expect(await link(page, 'New sweep on it').getAttribute('href')).toContain(`keys%40${version}`);
    await link(page, 'Test rows').click();
    const first = async () =>
      (await page.locator('tbody tr').first().locator('td').allInnerTexts()).join('|');
    await field(page, 'Go to row').fill('522');
    await eventually(first).toBe('522|Who has key 522?|Ann|Ann holds key 522.|domain: locks');
    await button(page, 'Next page').click();
    await eventually(first).toMatch(/^572\|/);
    await field(page, 'Go to row').fill('1,101');
    await sees(page, 'There is no row from 1,101 on');
    await field(page, 'Go to row').fill('');
    await field(page, 'Search').fill('HOLDS key 1099');
    await eventually(() => column(page, 'Test rows', 0)).toEqual(['1,099']);
    await sees(page, '1 of 1,100 rows');
    await field(page, 'Search').fill(HOSTILE);
    await eventually(() => column(page, 'Test rows', 4)).toEqual([`domain: ${HOSTILE}`]);
    expect(await page.locator('main img, #planted').count()).toBe(0);

    await link(page, 'Uploaded predictions').click();
    await sees(page, 'test rows replaced since');
    await eventually(() => link(page, 'Use in a sweep').getAttribute('href')).toContain(`keys%40${version}`);
  });

  it('refuse in their own words, and offer each user what they may do', async () => {
    await site.client.uploadSplit('theirs', 'test', rowsOf('cup', 1));
    await site.client.uploadSplit('theirs', 'test', rowsOf('cup', 4));
    await site.client.uploadPredictions('other', 'theirs', 'It is Ann.\n'.repeat(4));
    const page = await site.visitAs('wanda', 'write', '/datasets');
    const dialog = page.getByRole('dialog');
    const offers = () => page.getByRole('button', { name: /^(Delete|Restore)/ }).count();

    await choose(
      page,
      rowsOf('mug', 2, () => ({ domain: 'kitchen' })),
    );
    await sees(page, 'Other columns, kept with the rows: domain');
    for (const [name, words] of [
      ['  ', 'Give the dataset a name.'],
      ['..', 'A name needs more than dots.'],
      ['theirs', '“theirs” belongs to local. Choose another name.'],
    ]) {
      await field(page, 'Dataset name').fill(name!);
      await refusedWith(page, words!);
    }
    await field(page, 'Dataset name').fill('hers');
    await field(page, 'Split').selectOption('test');
    await button(page, 'Upload').click();
    await sees(page, 'Stored 2 rows as the test split of hers.');
    await link(page, 'theirs').click();
    await link(page, 'Versions').click();
    await eventually(() => column(page, 'Versions', 5)).toEqual(['current', '']);
    expect(await offers()).toBe(0);

    await link(page, 'Uploaded predictions').click();
    await choose(page, 'Ann holds the cup.\n');
    await refusedWith(page, 'Give the system a name.');
    await field(page, 'System name').fill('brief');
    await field(page, 'Dataset').selectOption('theirs');
    await refusedWith(
      page,
      'the file has 1 prediction for 4 test rows. If it answers only the first rows, enter 1 under “First rows only”.',
    );
    await field(page, 'Version').selectOption({ index: 1 });
    await button(page, 'Upload').click();
    await sees(page.getByRole('row', { name: /^uploaded:brief/ }), /^theirs@\w{12}/);
    expect(await offers()).toBe(1);
    await expectAccessible(page);
    await button(page, 'Delete predictions').click();
    await button(dialog, 'Delete predictions').click();
    await page.getByRole('row', { name: /^uploaded:brief/ }).waitFor({ state: 'detached' });

    const { id } = await site.client.submitSweep({
      name: 'mugs',
      base: { model: 'copy', dataset: 'sample', testDataset: 'hers' },
    });
    await link(page, 'Datasets').click();
    await link(page, 'hers').click();
    await button(page, 'Delete dataset').click();
    await button(dialog, 'Delete dataset').click();
    await sees(dialog.getByRole('alert'), `is used by 1 sweep: "mugs" (${id})`);
    await site.client.deleteSweep(id);
    await button(dialog, 'Delete dataset').click();
    await link(page, 'theirs').waitFor();
    expect(await link(page, 'hers').count()).toBe(0);

    const reader = await site.visitAs('rita', 'read', '/systems');
    const actions = reader
      .locator('main')
      .getByText(/^(Upload (a split|predictions)|Delete|Restore|Use in|New sweep)/);
    await sees(reader, 'uploaded:other');
    expect(await actions.count()).toBe(0);
    await link(reader, 'Datasets').click();
    await link(reader, 'theirs').waitFor();
    expect(await actions.count()).toBe(0);
    await link(reader, 'theirs').click();
    await link(reader, 'Versions').click();
    await sees(reader, /^current$/);
    expect(await actions.count()).toBe(0);
  });
});
