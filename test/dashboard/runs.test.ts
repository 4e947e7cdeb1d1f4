import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { explainWaiting } from '../../lib/store/scheduler/waiting.ts';
import { copySweep } from '../api/server.ts';
import { startCommand } from '../cli/command.ts';
import {
  button,
  eventually,
  expectAccessible,
  field,
  hasBrowser,
  openDashboard,
  sees,
  type Dashboard,
} from './browser.ts';

const STILL = /no progress for \d+ s/;

describe.skipIf(!hasBrowser)('runs and their models', () => {
  let site: Dashboard;
  let worker: Awaited<ReturnType<Dashboard['lab']['startWorker']>>;
  const command = (...args: string[]) => startCommand([...args, '--server', site.url], {});

  beforeAll(async () => {
    site = await openDashboard();
    // A step is overdue after about 1 s, and anything without a pace after 20.
    const env = { VERBALAB_STALL_SECONDS: '20', VERBALAB_STOP_SECONDS: '0.1', VERBALAB_LEASE_SECONDS: '600' };
    worker = await site.lab.startWorker({
      script: { 2: { stepMilliseconds: 220, at: { 5: 600_000 } } },
      env,
    });
  });
  afterAll(() => site.close());

  it('marks a sentence that was cut at the cap', async () => {
    const [{ id }] = (await site.run(copySweep({}, { maxNewTokens: 3, testLimit: 2 }))).experiments;
    const page = await site.visit(`/experiments/${id}/model`);
    const sentences = page.getByRole('log', { name: 'Sentences' });
    await field(page, 'Answer').fill('Norway');
    for (const [question, text] of [
      ['Where is Oslo?', 'where is oslo? norway'],
      ['In which land is Oslo?', 'in which land'],
    ]) {
      await field(page, 'Question').fill(question);
      await button(page, 'Verbalize').click();
      await sees(sentences, new RegExp(`^${text.replace('?', '\\?')}`));
    }
    const [cut, whole] = await sentences.locator('> div').allInnerTexts();
    expect(cut).toMatch(/cut short.*maxNewTokens at 3/);
    expect(whole).not.toContain('cut short');
    await expectAccessible(page);

    const inputs = [{ question: 'In which land is Oslo?', answer: 'Norway' }];
    expect((await site.client.verbalize(id, { inputs })).outputs).toEqual([
      { text: 'in which land', template: 'in which land', stopReason: 'length', damaged: false },
    ]);
    expect(await command('verbalize', id, 'In which land is Oslo?', 'Norway').ended).toMatchObject({
      code: 0,
      stdout: 'in which land\n',
      stderr: expect.stringMatching(/^warning: the sentence is cut short/),
    });
  });

  it('says everywhere how long a run has stood still, in place of a time left', async () => {
    const { client } = site;
    const { id } = await client.submitSweep(copySweep({}, { seed: 2, epochs: 40 }));
    const watching = command('watch', id);
    const [{ id: experimentId }] = (await client.listExperiments(id)).items;
    await eventually(() => client.getExperiment(experimentId)).toMatchObject({
      progress: { step: 4, stalledSeconds: expect.any(Number) },
    });
    // Frozen, the worker neither reports nor ends the trainer.
    worker.signal('SIGSTOP');

    expect(await client.getSweep(id)).toMatchObject({
      secondsLeft: null,
      stalledSeconds: expect.any(Number),
    });
    const reports = [
      (await client.getExperiment(experimentId)).progress,
      (await client.listWorkers()).items[0].slots[0].running!.progress,
    ];
    for await (const { type, data } of client.followSweep(id))
      if (type === 'progress' && reports.push(data)) break;
    for (const report of reports) {
      expect(report).toMatchObject({ phase: 'training', step: 4, stalledSeconds: expect.any(Number) });
      expect(report).not.toHaveProperty('secondsLeft');
    }

    const page = await site.visit('/');
    for (const path of ['/', `/sweeps/${id}`, '/workers', `/experiments/${experimentId}`]) {
      await page.goto(site.url + path);
      await sees(page, STILL);
      expect(await page.locator('main').innerText()).not.toMatch(/ (s|min) left/);
    }
    await expectAccessible(page);
    await watching.says(/a run has made no progress for/);
    await watching.says(/training 4\/200.*no progress for/);
    watching.ctrlC();
    expect((await command('show', id).ended).stdout).toMatch(STILL);

    // With its worker gone, the sweep stands as still as before.
    worker.signal('SIGTERM');
    worker.signal('SIGCONT');
    await worker.exited;
    await explainWaiting(site.lab.store);
    expect(await client.getSweep(id)).toMatchObject({
      waitingReason: 'no worker is running',
      secondsLeft: null,
      stalledSeconds: expect.any(Number),
    });
  });
});
