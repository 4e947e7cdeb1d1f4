import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { readSettings } from '../../apps/api/settings.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { copySweep } from '../api/server.ts';
import { hasServers } from '../support/servers.ts';
import {
  button,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  HOSTILE,
  link,
  openDashboard,
  sees,
  type Dashboard,
} from './browser.ts';

/** As a link does, with no request for the page itself. */
const turnTo = (page: Page, path: string) => page.evaluate((to) => history.pushState(null, '', to), path);

/** The buttons that change nothing. Any other counts as an action, so a new one cannot slip by. */
const HARMLESS = /^(Copy|Download|Compare)/;
const OFFERS = 'main :is(button:not(th *), a[href^="/sweeps/new"]:not(nav *), input[type=file])';

/** What the pages offer that would change something. */
async function actionsOn(page: Page, paths: string[]) {
  const actions = [];
  for (const path of paths) {
    await turnTo(page, path);
    await page.locator('h1').waitFor();
    await page.locator('main .mantine-Loader-root').first().waitFor({ state: 'detached' });
    const offered = await page
      .locator(OFFERS)
      .evaluateAll((all) => all.map((one: any) => (one.type === 'file' ? 'a file' : one.innerText)));
    actions.push(...new Set(offered.filter((label) => label && !HARMLESS.test(label))));
  }
  return actions;
}

const STUCK_SEED = 7;

const alerts = (page: Page) => page.getByRole('alert');

describe.runIf(hasBrowser)('the dashboard, for its users and through outages', () => {
  let site: Dashboard;
  let sweep: string;
  let baseline: string;
  let system: string;

  beforeAll(async () => {
    site = await openDashboard();
    await site.lab.startWorker({ script: { [STUCK_SEED]: { stepMilliseconds: 600_000 } } });
    const { id, experiments } = await site.run({
      ...copySweep({ masking: ['none', 'answer'] }, { epochs: 1 }),
      name: HOSTILE,
    });
    [sweep, baseline, system] = [id, experiments[0]!.id, experiments[1]!.id];
  });
  afterAll(() => site.close());

  it('recovers by itself on each page that was opened while the server was down', async () => {
    const server = await site.serve();
    const journeys = [
      { from: `/sweeps/${sweep}/file`, to: `/sweeps/${sweep}/masking`, shows: 'gain from masking' },
      {
        from: `/experiments/${system}/provenance`,
        to: `/experiments/${system}/predictions`,
        shows: '40 predictions',
      },
      { from: '/workers', to: `/compare?baseline=${baseline}&system=${system}`, shows: 'By answer length' },
      { from: '/workers', to: '/datasets', shows: 'vquanda' },
      { from: '/workers', to: '/results', shows: '2 results' },
      { from: '/workers', to: '/leaderboard?dataset=sample', shows: 'settings tried' },
    ];
    const pages = await Promise.all(journeys.map(({ from }) => site.visit(from, { url: server.url })));
    await server.close();
    for (const [at, { to }] of journeys.entries()) await turnTo(pages[at]!, to);
    for (const page of pages) await sees(alerts(page), 'The server does not answer');

    await site.serve({ port: Number(new URL(server.url).port) });
    for (const [at, { shows }] of journeys.entries()) {
      await sees(pages[at]!, shows);
      await eventually(() => alerts(pages[at]!).count()).toBe(0);
    }
  });

  it("recovers when the server was down just as a chart's code was wanted", async () => {
    const server = await site.serve();
    const page = await site.visit('/', { url: server.url, throws: /dynamically imported module/ });
    await page.route('**/assets/plot-*', (route) => server.close().then(() => route.continue()), {
      times: 1,
    });
    await turnTo(page, `/experiments/${system}`);
    await sees(alerts(page), 'The server does not answer');
    await page.locator('h1').waitFor({ state: 'detached' });

    await site.serve({ port: Number(new URL(server.url).port) });
    await page.locator('.recharts-line-curve').first().waitFor();
  });

  it.runIf(hasServers)('recovers when the database is back, with its user and their rights', async () => {
    const page = await site.visitAs('keeper', 'admin', '/datasets');
    await site.postgres!.kill();
    onTestFinished(site.postgres!.start);
    await page.goto(new URL('/datasets/sample/test', page.url()).href);
    await sees(alerts(page), 'the database cannot be reached');

    await site.postgres!.start();
    await page.getByRole('table', { name: 'Test rows' }).waitFor();
    await sees(page.getByRole('banner'), 'keeper');
    await link(page, 'Workers').click();
    await button(page, 'Drain worker').waitFor();
  });

  it('shows results in the example page on a listed site, which cannot write, and on no other site', async () => {
    const pages = express()
      .use(express.static(packagePath('examples', 'page')))
      .listen(0, '127.0.0.1');
    onTestFinished(() => pages.close().closeAllConnections());
    await once(pages, 'listening');
    const [listed, other] = ['localhost', '127.0.0.1'].map(
      (host) => `http://${host}:${(pages.address() as AddressInfo).port}`,
    );
    const settings = readSettings({ port: '0' }, { VERBALAB_ALLOWED_ORIGINS: listed });
    const [open, guarded] = [
      await site.serve(settings),
      await site.serve({ ...settings, requireTokens: true }),
    ];
    const calls = [open.url, guarded.url];
    const show = async (page: Page, server: string, status: string) => {
      await field(page, 'Server').fill(server);
      await button(page, 'Show').click();
      await sees(page.getByRole('status'), status);
    };

    const page = await site.visit('/', { url: listed, calls, throws: /Method DELETE is not allowed/ });
    await show(page, open.url, 'All 2');
    const { items } = await site.client.findExperiments({ sort: 'bleu' });
    expect(await page.locator('td').allTextContents()).toEqual(
      items.flatMap(({ spec, scores }) => [
        'copy',
        spec.masking,
        '1234',
        HOSTILE,
        '40',
        scores!.bleu.score.toFixed(2),
      ]),
    );
    await show(page, guarded.url, 'a valid bearer token is required');
    await field(page, 'Token, if it needs one').fill(
      (await createToken(site.lab.store, 'wiki', 'read')).secret,
    );
    await show(page, guarded.url, 'All 2');
    await expectAccessible(page);

    const outcomes = await page.evaluate(
      async ([api, id]) => {
        const events = new EventSource(`${api}/v1/sweeps/${id}/events`);
        const event = await new Promise<MessageEvent>((resolve) => events.addEventListener('sweep', resolve));
        events.close();
        return {
          event: event.type,
          link: (await fetch(`${api}/v1/results?limit=1`)).headers.get('Link'),
          retry: (await fetch(`${api}/v1/sweeps/${id}/retry`, { method: 'POST' })).status,
          delete: await fetch(`${api}/v1/sweeps/${id}`, { method: 'DELETE' }).catch(() => 'held back'),
        };
      },
      [open.url, sweep],
    );
    expect(outcomes).toEqual({
      event: 'sweep',
      link: expect.stringContaining('rel="next"'),
      retry: 403,
      delete: 'held back',
    });

    await show(
      await site.visit('/', { url: other, calls, throws: /blocked by CORS/ }),
      open.url,
      'No answer',
    );
  });

  it('says who is signed in, and offers each only what they may do', async () => {
    const rows = (count: number) =>
      `question,answer,sentence\n${'Who is it?,Ann,It is Ann.\n'.repeat(count)}`;
    for (const count of [1, 2]) await site.client.uploadSplit('mine', 'test', rows(count));
    await site.client.uploadPredictions('rival', 'mine', 'Ann.\nIt is.\n');
    const running = await site.client.submitSweep(copySweep({ seed: STUCK_SEED }, { epochs: 1 }));
    const cancelled = await site.client.submitSweep(copySweep({ seed: STUCK_SEED }, { epochs: 2 }));
    await site.client.cancelSweep(cancelled.id);
    const paths = [
      '/',
      '/sweeps/new?editor=file',
      `/sweeps/${running.id}/experiments`,
      `/sweeps/${cancelled.id}/file`,
      `/experiments/${system}/model`,
      '/results',
      '/datasets',
      '/datasets/mine/versions',
      '/systems',
      '/workers',
    ];

    const reader = await site.visitAs(HOSTILE, 'read', '/workers');
    await sees(reader.getByRole('banner'), 'read role');
    await expectAccessible(reader);
    expect(await actionsOn(reader, paths)).toEqual([]);
    const writers = await actionsOn(await site.visitAs('other', 'write', '/'), paths);
    expect(writers).toEqual([
      'New sweep',
      'a file',
      'Submit sweep',
      'Edit as a new sweep',
      'Verbalize',
      'a file',
      'New sweep on it',
      'a file',
      'Use in a sweep',
    ]);
    const admins = await actionsOn(await site.visitAs('boss', 'admin', '/'), paths);
    expect(admins.filter((action) => !writers.includes(action))).toEqual([
      'Add metrics',
      'Rename, tag or note',
      'Cancel sweep',
      'Retry',
      'Add metrics',
      'Rename, tag or note',
      'Delete sweep',
      'Delete dataset',
      'Restore this version',
      'Delete predictions',
      'Drain worker',
    ]);
  });
});
