/** The built dashboard in real Chromium, in front of a real API, on Postgres with Redis where they are installed. */
import axe from 'axe-core';
import { chromium, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import type { Role } from '../../lib/domain/roles.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { openSite, type Site } from '../api/server.ts';
import { findProgram } from '../support/servers.ts';

const executablePath =
  findProgram('chromium') ?? findProgram('chromium-browser') ?? findProgram('google-chrome');

export const hasBrowser = Boolean(executablePath);

/** Harmless as text. As markup it makes elements, and calls `alert`. */
export const HOSTILE = `<img src=x onerror=alert(1)><script>alert(2)</script><i id=planted>"'&amp;%41`;

/** The browsers map it to loopback, and still treat it as another machine. */
export const LAB_HOST = 'lab.test';

/** Another API on the same store, as a lab reaches it: by name, over plain HTTP, with a token. */
export async function serveToLab(site: Site) {
  const { url } = await site.serve({ requireTokens: true, allowedHosts: [LAB_HOST] });
  return `http://${LAB_HOST}:${new URL(url).port}`;
}

export async function openDashboard() {
  const args = [`--host-resolver-rules=MAP *.test 127.0.0.1`, '--no-proxy-server'];
  const [site, browser] = await Promise.all([openSite(), chromium.launch({ executablePath, args })]);
  const context = await browser.newContext({
    permissions: ['clipboard-read', 'clipboard-write'],
    reducedMotion: 'reduce',
  });
  context.setDefaultTimeout(60_000);

  /**
   * The test fails if its page throws, breaks its policy, opens a dialog or turns to another origin, but for what
   * `throws` and `calls` expect.
   */
  async function visit(
    path: string,
    {
      url = site.url,
      colorScheme = 'light',
      calls = [],
      throws,
    }: { url?: string; calls?: string[]; throws?: RegExp } & Pick<BrowserContextOptions, 'colorScheme'> = {},
  ) {
    const page = await context.newPage();
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => void (faults.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on('console', (message) => {
      // Chromium reports every refusal of the API, and some tests ask for one.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        faults.push(message.text());
    });
    page.on(
      'request',
      (request) => [url, ...calls].includes(new URL(request.url()).origin) || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults.filter((fault) => !throws?.test(fault))).toEqual([]);
    });
    await page.emulateMedia({ colorScheme });
    await page.goto(url + path);
    return page;
  }

  /** Signed in, over plain HTTP, where a browser withholds the clipboard and the like. */
  async function visitAs(name: string, role: Role, path: string) {
    const page = await visit(path, { url: await serveToLab(site) });
    expect(await page.evaluate('[isSecureContext, typeof navigator.clipboard]')).toEqual([
      false,
      'undefined',
    ]);
    await field(page, 'Token').fill((await createToken(site.lab.store, name, role)).secret);
    await page.keyboard.press('Enter');
    await sees(page.getByRole('banner'), name);
    return page;
  }

  return { ...site, context, visit, visitAs, close: () => browser.close().finally(() => site.close()) };
}

export type Dashboard = Awaited<ReturnType<typeof openDashboard>>;

export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true });

export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true });

export const field = (within: Page | Locator, name: string) =>
  within.locator('input, select, textarea').and(within.getByLabel(name, { exact: true }));

export const sees = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).first().waitFor();

export const eventually = <Value>(read: () => Promise<Value> | Value) =>
  expect.poll(read, { timeout: 60_000 });

/** The text of one column of a table, from the top. */
export const column = (page: Page, table: string, at: number) =>
  page.locator(`table[aria-label="${table}"] td:nth-child(${at + 1})`).allInnerTexts();

export async function downloaded(page: Page, label: string) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, label).click()]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString();
}

/** What the clipboard holds, read as a user would where a page may not ask for it. */
export async function pasted(page: Page) {
  const box = await page.evaluateHandle(() => document.body.appendChild(document.createElement('textarea')));
  await box.press('ControlOrMeta+v');
  return box.evaluate((node) => (node.remove(), node.value));
}

/** Presses Tab, as a user would, until the control has the focus. */
export async function tabTo(control: Locator) {
  const element = (await control.elementHandle())!;
  for (let presses = 0; presses < 60; presses++) {
    if (await element.evaluate((node) => node === document.activeElement)) return;
    await control.page().keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${control.toString()}`);
}

/** Labels, roles and contrast, by WCAG 2.1 A and AA. */
export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  const faults = await page.evaluate(async () => {
    const runOnly = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'];
    const { violations } = await (window as any).axe.run({
      runOnly,
      resultTypes: ['violations'],
      preload: false,
    });
    return violations.map(({ id, nodes }: any) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  });
  expect(faults).toEqual([]);
}

export const asFile = (name: string, content: string | Buffer) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
});

export const jsonLines = (rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
