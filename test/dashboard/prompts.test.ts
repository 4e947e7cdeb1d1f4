// Tiny real models, from a sweep to the prompt behind a prediction.
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { refusal } from '../api/server.ts';
import { modelFixture } from '../support/models.ts';
import { button, expectAccessible, hasBrowser, HOSTILE, jsonLines, openDashboard, sees } from './browser.ts';

vi.stubEnv('VERBALAB_MODEL_ROOTS', modelFixture(''));

const [LLAMA, T5] = [modelFixture('tiny-llama'), modelFixture('tiny-flan-t5')];
const rowOf = (question: string) => ({ question, answer: 'oslo', sentence: `oslo, said ${question}` });
const TRAIN = ['ann', 'bob', 'cy'].map(rowOf);
const TEST = [HOSTILE, 'ann', 'bob', 'cy'].map(rowOf);
const base = {
  dataset: 'said',
  masking: 'none',
  case: 'keep',
  maxNewTokens: 4,
  prompt: 'Q: {question}\nA: {answer}',
};

describe.runIf(hasBrowser)('prompted models', () => {
  let site, sweep;
  const promptsOf = ({ id }) =>
    Promise.all(TEST.map(async (_, at) => (await site.client.getPrompt(id, at + 1)).text));

  beforeAll(async () => {
    site = await openDashboard();
    await site.client.uploadSplit('said', 'train', jsonLines(TRAIN));
    await site.client.uploadSplit('said', 'test', jsonLines(TEST));
    await site.client.uploadSplit('wordy', 'train', jsonLines(TRAIN));
    await site.client.uploadSplit('wordy', 'test', jsonLines([TEST[1], rowOf('why not '.repeat(1200))]));
    await site.lab.startWorker();
    sweep = await site.run({
      base: { ...base, shots: 2, epochs: 0 },
      grid: { model: [LLAMA, 'copy'] },
      include: [{ model: T5, epochs: 1 }],
    });
  });
  afterAll(() => site.close());

  it("keeps each row's whole prompt, with other training rows for shots", async () => {
    expect(sweep.experiments.map(({ status }) => status)).toEqual(['succeeded', 'succeeded', 'succeeded']);
    const [llama, copy, t5] = sweep.experiments;
    const [chats, plain] = [await promptsOf(llama), await promptsOf(t5)];
    const shots = plain.map((text) => [...text.matchAll(/oslo, said (\w+)/g)].map((found) => found[1]));
    expect(shots.slice(1).map((names) => names.toSorted((a, b) => a.localeCompare(b)))).toEqual([
      ['bob', 'cy'],
      ['ann', 'cy'],
      ['ann', 'bob'],
    ]);
    const asked = (name) => `Q: ${name}\nA: oslo`;
    const turn = (name) => `<|im_start|>user\n${asked(name)}<|im_end|>\n<|im_start|>assistant\n`;
    for (const [at, { question }] of TEST.entries()) {
      const before = shots[at].map((name) => `${asked(name)} oslo, said ${name}\n\n`).join('');
      // T5 cannot write "<", so it is given stand-ins, and they are what is shown.
      if (question === HOSTILE) expect(plain[at]).toContain(`${before}Q: Zorban `);
      else expect(plain[at]).toBe(before + asked(question));
      expect(chats[at]).toBe(
        shots[at].map((name) => `${turn(name)}oslo, said ${name}<|im_end|>\n`).join('') + turn(question),
      );
    }
    expect((await refusal(site.client.getPrompt(copy.id, 1))).status).toBe(404);
    expect((await refusal(site.client.getPrompt(llama.id, 5))).status).toBe(404);
  });

  it('stores no weights of an untrained model, and verbalizes with the same shots', async () => {
    const { id, provenance } = sweep.experiments[0];
    const { files } = await site.lab.db.artifact.findFirstOrThrow({
      where: { trainingKey: provenance.trainingKey },
    });
    expect(files.filter(({ name }) => name.endsWith('.safetensors'))).toEqual([]);
    const inputs = TEST.map(({ question, answer }) => ({ question, answer }));
    const { outputs } = await site.client.verbalize(id, { inputs });
    const { items } = await site.client.listPredictions(id);
    expect(outputs.map(({ template }) => template)).toEqual(items.map(({ template }) => template));
  });

  it('refuses a prompt that is too long, at submission or else before the first step', async () => {
    const tooLong = /the prompt of test row 2 \("why not .*…"\) has [\d,]+ tokens, and the model takes 2,048/;
    const { errors } = await refusal(
      site.client.submitSweep({ base: { ...base, model: LLAMA, dataset: 'wordy' } }),
    );
    expect(errors).toMatchObject([{ pointer: '/base/prompt', detail: expect.stringMatching(tooLong) }]);
    expect(
      (await refusal(site.client.submitSweep({ base: { ...base, model: LLAMA, shots: 4 } }))).errors,
    ).toMatchObject([{ pointer: '/base/shots', detail: expect.stringContaining('have only 3 questions') }]);

    // Past the API, as when the data has yet to be downloaded.
    const { id } = await site.lab.submit({}, { ...base, model: LLAMA, dataset: 'wordy' });
    expect(await site.lab.finished(id)).toBe('failed');
    const [failed] = (await site.client.listExperiments(id)).items;
    expect(failed.error).toMatchObject({ kind: 'invalid', message: expect.stringMatching(tooLong) });
    expect(await site.lab.db.lossPoint.count({ where: { trainingKey: failed.provenance.trainingKey } })).toBe(
      0,
    );
  });

  it('shows the prompt behind a prediction, also one that came in an archive', async () => {
    const [expected] = await promptsOf(sweep.experiments[0]);
    const archive = await (await site.client.exportSweep(sweep.id)).arrayBuffer();
    await site.client.deleteSweep(sweep.id);
    expect(await site.lab.db.givenPrompts.count()).toBe(0);
    const { id } = await site.client.importSweep(Buffer.from(archive));
    const [llama, copy] = (await site.client.listExperiments(id)).items;

    const page = await site.visit(`/experiments/${llama.id}/predictions`);
    await button(page, 'Prompt of row 1').click();
    expect(await page.getByRole('dialog').locator('pre').textContent()).toBe(expected);
    await expectAccessible(page);
    await page.goto(`${site.url}/experiments/${copy.id}/predictions`);
    await sees(page, 'Sentence BLEU');
    expect(await button(page, 'Prompt of row 1').count()).toBe(0);
  });
});
