import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { completion, startChatServer } from '../support/chat-server.ts';
import { column, eventually, expectAccessible, hasBrowser, link, openDashboard, sees } from './browser.ts';

test.runIf(hasBrowser)("an endpoint's worker, empty answers and usage are shown", async () => {
  const [site, mock] = await Promise.all([openDashboard(), startChatServer()]);
  onTestFinished(async () => {
    await Promise.all([site.close(), mock.close()]);
  });
  mock.reply = ({ question }) => (question.includes('war and peace') ? completion('') : undefined);
  const file = join(site.lab.home, 'endpoints.yaml');
  writeFileSync(file, JSON.stringify({ lab: { url: mock.url, model: 'asked-for' } }));
  await site.lab.startWorker({ env: { VERBALAB_ENDPOINTS: file, no_proxy: '127.0.0.1' } });
  const { experiments } = await site.run({ base: { model: 'endpoint:lab', dataset: 'sample' } });

  const page = await site.visit('/workers');
  await sees(page, 'endpoint:lab');
  await expectAccessible(page);

  await page.goto(`${site.url}/experiments/${experiments[0]!.id}`);
  await sees(page, "1 empty of the endpoint's 40");
  await link(page, 'empty').click();
  await eventually(() => column(page, 'Predictions', 0)).toEqual(['2']);

  await page.goto(`${site.url}/experiments/${experiments[0]!.id}/provenance`);
  await sees(page, 'served-2026');
  expect(await page.getByRole('main').innerText()).toMatch(/Prompt tokens\s+1,200\s+Completion tokens\s+280/);
  await expectAccessible(page);
});
