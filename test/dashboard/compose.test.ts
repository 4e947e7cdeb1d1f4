import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { copySweep } from '../api/server.ts';
import {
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

describe.runIf(hasBrowser)('the dashboard, in writing and keeping sweeps', () => {
  let site: Dashboard;

  beforeAll(async () => void (site = await openDashboard()));
  afterAll(() => site.close());

  async function submit(page: Page) {
    // As a hand does it: at once, and without waiting for the button to be ready.
    await button(page, 'Submit sweep').click({ force: true, delay: 50 });
    await page.waitForURL(/sweeps\/sw_/);
    return (await site.client.getSweep(page.url().split('/').at(-1)!)).definition;
  }

  it('takes what is typed, with Enter or with one click on Submit', async () => {
    const page = await site.visit('/sweeps/new?model=copy');
    await page.setViewportSize({ width: 420, height: 900 });
    await field(page, 'masking').fill('none');
    await page.keyboard.press('Enter');
    await field(page, 'Add a setting').fill('beams');
    await page.keyboard.press('Enter');
    await field(page, 'beams').fill('2');
    await field(page, 'dataset').fill('sample');
    expect(await submit(page)).toEqual({
      base: { model: 'copy', dataset: 'sample', masking: 'none', beams: 2 },
    });

    await page.goto(`${site.url}/sweeps/new?editor=yaml`);
    await button(page, 'Bring back the earlier draft').click();
    expect(await field(page, 'Sweep').inputValue()).toContain('beams: 2');
    await field(page, 'Sweep').fill(JSON.stringify(copySweep({ seed: 5 })));
    expect(await submit(page)).toEqual(copySweep({ seed: 5 }));
  });

  it('keeps the commas and lines of a prompt, and metrics as one list', async () => {
    const page = await site.visit('/sweeps/new?model=copy&dataset=sample');
    for (const name of ['metrics', 'prompt']) {
      await field(page, 'Add a setting').fill(name);
      await page.getByRole('option', { name, exact: true }).click();
    }
    await page.keyboard.type('Say, in full:\n{question} {answer}');
    await field(page, 'metrics').fill('entailment');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Escape');
    await expectAccessible(page);
    await page.goto(`${site.url}/sweeps/new?editor=yaml`);
    expect(parse(await field(page, 'Sweep').inputValue()).base).toMatchObject({
      prompt: 'Say, in full:\n{question} {answer}',
      metrics: ['entailment'],
    });
  });

  it('has one draft behind the YAML and the form', async () => {
    const yaml = `# Why it is run
base: { model: copy, dataset: sample }
grid:
  seed: [1, 2] # as in the paper
exclude: [{ seed: 2 }]
include: [{ seed: 9, masking: none }]
overrides: [{ when: { seed: 1 }, set: { beams: 2 } }]
`;
    const page = await site.visit('/sweeps/new?editor=yaml');
    await field(page, 'Sweep').fill('base: [');
    await link(page, 'Form').click();
    await link(page, 'Go on in the YAML editor').click();
    await field(page, 'Sweep').fill(yaml);
    await link(page, 'Form').click();
    await field(page, 'seed').fill('3');
    await page.keyboard.press('Enter');
    await eventually(() => column(page, 'Cells', 1)).toEqual(['1', '3', '9']);
    await expectAccessible(page);
    await link(page, 'YAML').click();
    await page.reload();
    const changed = yaml.replace('[1, 2]', '[1, 2, 3]');
    expect(await field(page, 'Sweep').inputValue()).toBe(changed);

    await page.goto(`${site.url}/sweeps/new?editor=yaml&dataset=sample`);
    expect(await field(page, 'Sweep').inputValue()).toBe('base:\n  dataset: sample\n');
    await button(page, 'Bring back the earlier draft').click();
    expect(await field(page, 'Sweep').inputValue()).toBe(changed);
  });

  it('names all faults of a file at once, and reads it again once it is corrected', async () => {
    const page = await site.visit('/sweeps/new?editor=file');
    const path = join(site.lab.home, 'sweep.yaml');
    const choose = async () => {
      const [chooser] = await Promise.all([
        page.waitForEvent('filechooser'),
        field(page, 'Sweep file').click(),
      ]);
      await chooser.setFiles(path);
    };
    writeFileSync(path, 'base: { model: copy, epochs: -1, dataset: sampel }');
    await choose();
    await sees(page.getByRole('alert'), /epochs: must be at least 0.*dataset: unknown dataset "sampel"/s);
    writeFileSync(path, 'base: { model: copy, dataset: sample }');
    await choose();
    await sees(page, '1 experiment, 1 training');
    writeFileSync(path, 'base: { model: copy, dataset: sample, seed: 77 }');
    await button(page, 'Submit sweep').click();
    await sees(
      page.getByRole('alert'),
      'The file has changed or moved since it was chosen. Choose it again.',
    );
    await choose();
    expect(await submit(page)).toMatchObject({ base: { seed: 77 } });
  });

  it('refuses in the dry run an upload that is too short, and calls nothing done that is not', async () => {
    await site.client.uploadPredictions('part', 'sample', 'It is so.\n'.repeat(10), { testLimit: 10 });
    const page = await site.visit('/sweeps/new?model=uploaded:part&dataset=sample');
    await sees(page.locator('.fields'), 'covers only the first 10 rows of "sample"');
    expect(await button(page, 'Submit sweep').isDisabled()).toBe(true);
    await field(page, 'testLimit').fill('10');
    await page.keyboard.press('Enter');
    await sees(page, '(0 reused)');
    expect(await column(page, 'Cells', 2)).toEqual(['evaluate']);
    await submit(page);
    await sees(page, '(0 reused)');
    await page.goBack();
    await sees(page, '(1 reused)');
    expect(await column(page, 'Cells', 2)).toEqual(['done']);
  });

  it('gives one count of leaked questions in a view, and the reason where a run has another', async () => {
    const rows = Array.from({ length: 22 }, (_, at) => ({
      question: `Who is number ${at}?`,
      answer: `Ann${at}`,
      sentence: `Number ${at} is Ann${at}.`,
    }));
    await site.client.uploadSplit('leaky', 'train', jsonLines(rows.slice(0, 20)));
    await site.client.uploadSplit('leaky', 'test', jsonLines(rows.slice(18)));
    await site.client.uploadPredictions(
      'echo',
      'leaky',
      jsonLines(rows.slice(18).map(({ sentence }) => ({ prediction: sentence }))),
    );
    const { id, experiments } = await site.run({
      base: { model: 'uploaded:echo', dataset: 'leaky' },
      grid: { trainFraction: [0.2, 1] },
    });
    expect(experiments.map(({ leakedQuestions }) => leakedQuestions)).toEqual([1, 2]);

    const page = await site.visit(`/sweeps/${id}`);
    const counts = () => page.getByText(/of 4 test questions/).allInnerTexts();
    await eventually(counts).toEqual([expect.stringMatching(/^1 to 2 of 4 .* that were trained on/)]);
    await link(page, 'Experiments').click();
    await eventually(counts).toEqual([expect.stringMatching(/^2 of 4 .* counts only those in its part/)]);
    await page.goto(`${site.url}/experiments/${experiments[0]!.id}`);
    await sees(page, "1 of 4, counting only this run's training rows");
  });

  it('renames, tags and annotates a sweep, and offers each action only to those who may take it', async () => {
    const page = await site.visitAs(
      'ann',
      'write',
      '/sweeps/new?model=copy&dataset=sample&seed=1&seed=2&tags=old',
    );
    await submit(page);
    const path = new URL(page.url()).pathname;
    await button(page, 'Rename, tag or note').click();
    await field(page, 'Name').fill(' ');
    await page.keyboard.press('Enter');
    await sees(page.getByRole('dialog'), 'must not be blank');
    await field(page, 'Name').fill('renamed');
    await field(page, 'Note').fill(`${HOSTILE}\nsecond line`);
    await field(page, 'Tags').fill('a&b');
    await expectAccessible(page);
    await button(page, 'Save').click();
    await eventually(() => page.locator('h1').innerText()).toBe('renamed');
    await sees(page.locator('div.prose'), HOSTILE);
    await button(page, 'Cancel sweep').click();
    await button(page.getByRole('dialog'), 'Cancel sweep').click();
    await button(page, 'Retry').waitFor();
    await link(page, 'Sweep file').click();
    await button(page, 'Edit as a new sweep').click();
    expect(await field(page, 'Sweep').inputValue()).toMatch(
      /^name: renamed\ntags:\n {2}- old\n {2}- a&b\nbase:/,
    );

    await link(page.getByRole('main'), 'Sweeps').click();
    await field(page, 'Tag').fill('a&b');
    await eventually(() => column(page, 'Sweeps', 1)).toEqual(['cancelled']);
    await expectAccessible(page);
    await link(page, 'a&b').click();
    expect(page.url()).toMatch(/\/results\?tag=a%26b$/);

    const offered = (to: Page) => to.getByRole('main').getByRole('button').allInnerTexts();
    const other = await site.visitAs('bob', 'write', `${path}/file`);
    await eventually(() => offered(other)).toEqual(['Edit as a new sweep', 'Copy YAML']);
    const reader = await site.visitAs('eve', 'read', `${path}/file`);
    await eventually(() => offered(reader)).toEqual(['Copy YAML']);
    await link(reader.getByRole('main'), 'Sweeps').click();
    await link(reader, 'renamed').waitFor();
    expect(await link(reader, 'New sweep').count()).toBe(0);
    await reader.goto(new URL('/sweeps/new', reader.url()).href);
    await sees(reader, 'Your token may only read');
  });
});
