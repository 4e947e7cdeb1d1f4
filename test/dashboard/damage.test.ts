import { expect, onTestFinished, test, vi } from 'vitest';
import { DAMAGE_NOTE } from '../../lib/domain/results.ts';
import { packagePath } from '../../lib/platform/paths.ts';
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
} from './browser.ts';

const MODELS = packagePath('test/fixtures/models');
vi.stubEnv('VERBALAB_MODEL_ROOTS', MODELS);

test.runIf(hasBrowser)('a damaged output is counted, found and marked', async () => {
  const site = await openDashboard();
  onTestFinished(() => site.close());
  await site.lab.launchWorker().ready;
  const rows = ['the river', 'Škoda'].map((name) => ({
    question: `what is ${name}?`,
    sentence: `${name} is [long].`,
  }));
  for (const split of ['train', 'test'] as const)
    await site.client.uploadSplit('quiz', split, jsonLines(rows));
  const base = { model: `${MODELS}/tiny-t5`, dataset: 'quiz', epochs: 0, maxNewTokens: 3 };
  const [experiment] = (await site.run({ base })).experiments;

  const page = await site.visit(`/experiments/${experiment!.id}`);
  await link(page, 'damaged').click();
  await eventually(() => column(page, 'Predictions', 0)).toEqual(['2']);
  await expectAccessible(page);

  await page.goto(`${site.url}/experiments/${experiment!.id}/model`);
  await field(page, 'Question').fill('Who founded Škoda Auto?');
  await field(page, 'Answer').fill('Václav Klement');
  await button(page, 'Verbalize').click();
  await sees(page, DAMAGE_NOTE);
  expect(await page.getByRole('log').innerText()).toMatch(/damaged/i);
  await expectAccessible(page);
});
