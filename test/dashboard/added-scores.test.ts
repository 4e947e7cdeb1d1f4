import { onTestFinished, test } from 'vitest';
import { addScore, CONTRADICTED, ENTAILED, NEUTRAL, uploadRivers } from '../support/added-scores.ts';
import {
  button,
  column,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  link,
  openDashboard,
  sees,
} from './browser.ts';

test.runIf(hasBrowser)('a table with an added score leads to the contradicted sentences', async () => {
  const site = await openDashboard();
  onTestFinished(() => site.close());
  const { id, experiments } = await site.run(await uploadRivers(site, [1]));
  const [weak, strong] = experiments.map((experiment) => experiment.id) as [string, string];
  const rowOf = (index: number) => ([3, 7].includes(index) ? CONTRADICTED : index === 9 ? NEUTRAL : ENTAILED);
  await addScore(site, weak, 'entailment', rowOf, { settings: {} });
  await addScore(site, strong, 'entailment', () => null, { settings: {} });

  const page = await site.visit(`/sweeps/${id}`);
  await sees(page, 'not scored');
  await addScore(site, strong, 'entailment', () => ENTAILED, { settings: {} });
  await page.getByRole('link', { name: /^100\.00 \(n=1\)/ }).waitFor();
  await page.getByRole('link', { name: /^87\.50 \[73\.23, 101\.77\]/ }).click();
  await link(page, '2 contradicted').click();
  await eventually(() => column(page, 'Predictions', 0)).toEqual(['4', '8']);
  await sees(page, 'contradiction 0.900');
  await expectAccessible(page);

  await page.goto(`${site.url}/experiments/${weak}/predictions?sort=worst`);
  await field(page, 'By').selectOption('entailment');
  await eventually(async () => (await column(page, 'Predictions', 0)).slice(0, 4)).toEqual([
    '4',
    '8',
    '10',
    '1',
  ]);

  await page.goto(`${site.url}/results`);
  await button(page, 'entailment').click();
  await eventually(async () => (await column(page, 'Experiments', 1))[0]).toContain('strong');
  await expectAccessible(page);

  await page.goto(`${site.url}/compare?baseline=${weak}&system=${strong}&metric=entailment`);
  await sees(page, 'By entailment, the system wins 3 of 24 rows');
});
