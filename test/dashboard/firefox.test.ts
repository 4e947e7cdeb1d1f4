/** The dashboard in stock Firefox, which Playwright cannot drive, as a lab reaches it: over plain HTTP, with a token. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import puppeteer, { type Page } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { createToken } from '../../lib/store/database/tokens.ts';
import { openSite } from '../api/server.ts';
import { findProgram } from '../support/servers.ts';
import { until } from '../support/until.ts';
import { eventually, LAB_HOST, serveToLab } from './browser.ts';

const executablePath = findProgram('firefox-esr') ?? findProgram('firefox');

const SWEEP = `name: in Firefox
base: { model: copy, dataset: sample, epochs: 1 }
grid: { masking: [none, answer] }
`;

const press = (page: Page, label: string) =>
  page.locator(`::-p-xpath(//*[self::a or self::button][normalize-space()="${label}"])`).click();

const sees = (page: Page, text: string) =>
  eventually(() => page.evaluate(() => document.body.innerText)).toContain(text);

async function pasted(page: Page) {
  const box = await page.evaluateHandle(() => document.body.appendChild(document.createElement('textarea')));
  await box.focus();
  await page.keyboard.down('Control');
  await page.keyboard.press('v');
  await page.keyboard.up('Control');
  return box.evaluate((node) => (node.remove(), node.value));
}

test.runIf(executablePath)(
  'in Firefox, a user signs in, runs a sweep, and takes its results away',
  async () => {
    const site = await openSite();
    onTestFinished(() => site.close());
    const { home, store } = site.lab;
    const extraPrefsFirefox = {
      'network.dns.localDomains': LAB_HOST,
      'network.proxy.type': 0,
      'browser.download.dir': home,
      'browser.download.folderList': 2,
      'ui.prefersReducedMotion': 1,
    };
    const [browser] = await Promise.all([
      puppeteer.launch({
        browser: 'firefox',
        executablePath,
        extraPrefsFirefox,
        defaultViewport: { width: 1280, height: 900 },
        timeout: 90_000,
      }),
      site.lab.startWorker({ script: {} }),
    ]);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));

    await page.goto(`${await serveToLab(site)}/sweeps/new?editor=file`);
    expect(await page.evaluate('[isSecureContext, typeof navigator.clipboard]')).toEqual([
      false,
      'undefined',
    ]);
    await page.evaluate(() =>
      addEventListener('securitypolicyviolation', ({ violatedDirective }) =>
        console.error(violatedDirective),
      ),
    );
    await page.locator('input[type=password]').fill((await createToken(store, 'fox', 'write')).secret);
    await press(page, 'Sign in');
    await sees(page, 'write role');

    writeFileSync(join(home, 'sweep.yaml'), SWEEP);
    await (await page.waitForSelector('input[type=file]'))!.uploadFile(join(home, 'sweep.yaml'));
    await sees(page, '2 experiments');
    await press(page, 'Submit sweep');
    const { id, owner } = await until('the sweep is stored', () => site.lab.db.sweep.findFirst());
    expect([owner, await site.lab.finished(id)]).toEqual(['fox', 'succeeded']);

    await press(page, 'Leaderboard');
    await sees(page, 'settings tried');
    await press(page, 'Results');
    await sees(page, '2 results');
    await page.locator('a[href^="/results/masking"]').click();
    await sees(page, 'gain from masking');
    await press(page, 'Copy LaTeX');
    await sees(page, 'Copied');
    expect(await pasted(page)).toBe(await (await site.send('/v1/tables/masking?format=tex')).text());

    await page.locator('a[href="/results/list"], main a[href="/results"]').click();
    await page.locator('a[href^="/experiments/"]').click();
    await page.waitForSelector('.recharts-line-curve');
    const experimentId = page.url().split('/').at(-1)!;
    await press(page, 'Predictions');
    await press(page, 'hypotheses.txt');
    const saved = join(home, 'hypotheses.txt');
    await eventually(() => existsSync(saved) && readFileSync(saved, 'utf8')).toBe(
      await (await site.client.download(experimentId, 'hypotheses.txt')).text(),
    );
    expect(faults).toEqual([]);
  },
);
