// All ratings here are model-labelled.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ratingOf, uploadSystems } from '../api/rated-lab.ts';
import {
  button,
  column,
  type Dashboard,
  expectAccessible,
  hasBrowser,
  HOSTILE,
  link,
  openDashboard,
  sees,
} from './browser.ts';

describe.runIf(hasBrowser)('ratings in the dashboard', () => {
  let site: Dashboard;
  beforeAll(async () => void (site = await openDashboard()));
  afterAll(() => site.close());

  it("are listed on an experiment's page, lead to their table, and are their owner's to delete", async () => {
    const { ids } = await uploadSystems(site, 'capitals');
    for (const id of ids) {
      const { items } = await site.client.listPredictions(id);
      for (const [rater, strict] of [
        ['mild', false],
        [HOSTILE, true],
      ] as const) {
        const values = items.map(({ hypothesis }, at) => (at < 10 ? ratingOf(hypothesis, strict) : null));
        await site.client.putRating(id, 'fluency', values, { rater, modelLabelled: true });
      }
    }
    const stranger = await site.visitAs('stranger', 'write', `/experiments/${ids[3]}/ratings`);
    await sees(stranger, 'Add ratings');
    expect(await button(stranger, 'Delete fluency').count()).toBe(0);

    const page = await site.visit(`/experiments/${ids[3]}`);
    await link(page, 'Ratings').click();
    for (const text of ['fluency (model-labelled)', '10 of 12', "Krippendorff's alpha"])
      await sees(page, text);
    expect((await column(page, 'Raters of fluency', 0)).sort()).toEqual([HOSTILE, 'mild']);
    await expectAccessible(page);
    await link(page, "The sweep's table of ratings").click();
    await sees(page, 'Correlation with fluency, by system');
    await expectAccessible(page);
    await page.goBack();
    await button(page, 'Delete fluency').click();
    await button(page.getByRole('dialog'), 'Delete fluency').click();
    await sees(page, 'Nobody has rated');
  });
});
