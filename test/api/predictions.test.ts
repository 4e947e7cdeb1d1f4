import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Experiment, type PredictionFilter } from '../../lib/client/index.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { startCommand } from '../cli/command.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

const TEST_ROWS = [
  { question: 'Who wrote Germinal?', answer: 'Zola', sentence: 'Zola is the novelist behind it.' },
  { question: 'Who has no sentence?', answer: 'Nobody' },
  { question: 'Where is ÉVORA (50%)?', answer: 'Portugal', sentence: 'It lies in Portugal.' },
  { question: 'Πού είναι η ΟΔΟΣ;', answer: 'Αθήνα', sentence: 'ΒΡΊΣΚΕΤΑΙ στην Αθήνα.' },
  { question: 'Which cafe\u0301 is in İzmir?', answer: 'Kordon', sentence: 'Kordon, the novelist says.' },
];
const OUTPUTS = ['zola', '', 'portugal', 'αθήνα', 'kordon'];
const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

let site: Site;
let standard: Experiment, template: Experiment;

const rowsOf = async (filter: PredictionFilter, { id } = standard) =>
  (await site.client.listPredictions(id, filter)).items.map(({ row }) => row);

const verbalab = (line: string) =>
  startCommand(line.split(' '), { ...site.lab.env, VERBALAB_SERVER: site.url }, site.lab.home).ended;

beforeAll(async () => {
  site = await openSite();
  await site.lab.launchWorker({ script: {} }).ready;
  await site.client.uploadSplit('gaps', 'train', jsonLines(TEST_ROWS));
  await site.client.uploadSplit('gaps', 'test', jsonLines(TEST_ROWS));
  await site.client.uploadPredictions('short', 'gaps', OUTPUTS.join('\n'));
  const sweep = copySweep(
    { scoreOn: ['sentence', 'template'] },
    { model: 'uploaded:short', dataset: 'gaps' },
  );
  [standard, template] = (await site.run(sweep)).experiments as [Experiment, Experiment];
});
afterAll(() => site.close());

describe('a row', () => {
  it('has the number that it has in its dataset, also after one that is not scored', async () => {
    const { items } = await site.client.listPredictions(standard.id);
    expect(items.map(({ row, index }) => [row, index])).toEqual([1, 3, 4, 5].map((row) => [row, row - 1]));
    const { items: rows } = await site.client.listRows('gaps', 'test');
    for (const { row, question, hypothesis } of items) {
      expect(rows[row - 1]).toMatchObject({ row, question });
      expect(hypothesis).toBe(OUTPUTS[row - 1]);
    }
    const { wins, losses, ties } = await site.client.compareExperiments(template.id, {
      baseline: standard.id,
    });
    const compared = [...wins, ...losses, ...ties];
    expect(compared).toHaveLength(4);
    for (const { row, question } of compared) expect(rows[row - 1]!.question).toBe(question);
  });

  it('is found by that number', async () => {
    expect(await Promise.all([3, 2, 6].map((row) => rowsOf({ row })))).toEqual([[3], [], []]);
    expect((await refusal(rowsOf({ row: 0 }))).detail).toContain('row');
  });
});

describe('search', () => {
  it.each([
    ['NOVELIST', [1, 5]],
    ['évora (50%)', [3]],
    ['évora .', []],
    ['βρίσκεται', [4]],
    ['ΒΡΊΣΚΕΤΑΙ', [4]],
    ['οδος', [4]],
    ['CAFÉ', [5]],
    ['İZMIR', [5]],
    ['é\\', []],
  ])('for %s finds rows %j', async (search, rows) => {
    expect(await rowsOf({ search })).toEqual(rows);
  });

  it('finds the placeholder that stands for an answer', async () => {
    expect(await rowsOf({ search: 'lies in ANS' }, template)).toEqual([3]);
  });

  it('takes any text as text', async () => {
    const search = fc.string({
      unit: fc.constantFrom(...'é\\^$.*+?()[]{}|-:#= ßİΐ😀'.split(/(?:)/u)),
      minLength: 1,
    });
    await fc.assert(
      fc.asyncProperty(search, async (text) => (await rowsOf({ search: `ø${text}` })).length === 0),
      { seed: 3, numRuns: 15 },
    );
    expect(await rowsOf({ search: 'ΐé'.repeat(100) })).toEqual([]);
  });
});

describe('a filtered download', () => {
  const filter = { search: 'novelist' };

  it("holds the whole file's lines for its rows, under a name that says so", async () => {
    const listed = await site.client.listDownloads(standard.id, filter);
    expect(listed).toMatchObject({ rows: 2, allRows: 4 });
    expect(listed.commands[0]).toContain('references.2-of-4.txt --input hypotheses.2-of-4.txt');
    for (const file of listed.files) {
      const [whole, part] = await Promise.all(
        [{}, filter].map((one) => site.client.download(standard.id, file, one)),
      );
      const lines = (await whole!.text()).split('\n');
      expect(await part!.text()).toBe(`${lines[0]}\n${lines[3]}\n`);
      expect(whole!.headers.get('Content-Disposition')).toContain(file);
      expect(part!.headers.get('Content-Disposition')).toContain(file.replace('.', '.2-of-4.'));
    }
  });

  it('is never in another order, which would pass for the test order', async () => {
    expect(
      (await site.send(`/v1/experiments/${standard.id}/downloads/hypotheses.txt?sort=worst`)).status,
    ).toBe(400);
  });

  it('is what the command line saves', async () => {
    const [saved, none, shown] = await Promise.all([
      verbalab(`predictions download ${standard.id} part --search novelist`),
      verbalab(`predictions download ${standard.id} none --row 2`),
      verbalab(`predictions show ${standard.id} --row 3`),
    ]);
    expect(saved.stdout).toContain('Wrote 2 of 4 predictions');
    expect(readdirSync(join(site.lab.home, 'part'))).toEqual([
      'hypotheses.2-of-4.txt',
      'predictions.2-of-4.jsonl',
      'references.2-of-4.txt',
    ]);
    expect([none.code, none.stderr]).toEqual([2, expect.stringContaining('no prediction matches')]);
    expect([shown.stdout, shown.stderr]).toEqual([
      expect.stringMatching(/^row 3 .*ÉVORA/s),
      expect.stringContaining('1 of 4'),
    ]);
  });
});

describe('a curve', () => {
  const curveOf = async (settings: object) => {
    const { experiments } = await site.run(copySweep({}, { epochs: 1, evalEvery: 1, ...settings }));
    return { experiment: experiments[0]!, ...(await site.client.getCurves(experiments[0]!.id)) };
  };

  it("says its rows, its settings and where its experiment's differ", async () => {
    const { experiment, basis, scores } = await curveOf({
      dataset: 'gaps',
      testLimit: 1,
      protocol: 'published',
    });
    expect(basis).toMatchObject({ dataset: 'gaps', part: 'test', rows: 4, settings: { chrfWordOrder: 2 } });
    expect(Object.keys(basis!.differences).join(' ')).toBe(
      'testLimit maxNewTokens brackets references answerFrom chrfWordOrder',
    );
    expect(scores[0]!.scores.chrf.signature).toContain('nw:2');

    const { stdout } = await verbalab(`show ${experiment.id}`);
    expect(stdout).toMatch(/epoch +split +SacreBLEU +chrF\+\+ /);
    expect(stdout).toContain('the whole test split of gaps (4 rows)');
    expect(stdout).toContain('This experiment has testLimit=1, maxNewTokens=19');
    expect(stdout).not.toMatch(/learningRate|batchSize/);
  });

  it('ends at the scores of an experiment that differs in nothing', async () => {
    const { experiment, basis, scores } = await curveOf({ dataset: 'gaps' });
    expect([basis!.differences, basis!.rows, scores[0]!.scores]).toEqual([
      {},
      experiment.rows,
      experiment.scores,
    ]);
  });

  it('counts held-out questions, which no testLimit touches', async () => {
    const { experiment, basis, scores } = await curveOf({ validationFraction: 0.1, testLimit: 2 });
    expect(basis).toMatchObject({ part: 'heldOut', rows: experiment.training!.rowCounts.validationRows });
    expect([basis!.differences, scores[0]!.scores]).toEqual([{}, experiment.validation]);
  });

  it('counts a validation split', async () => {
    await site.client.uploadSplit('three', 'train', jsonLines(TEST_ROWS.slice(0, 1)));
    await site.client.uploadSplit('three', 'validation', jsonLines(TEST_ROWS.slice(1, 4)));
    const { basis } = await curveOf({ dataset: 'three', testDataset: 'gaps' });
    expect([basis!.part, basis!.rows, basis!.differences]).toEqual(['validation', 2, {}]);
  });

  it('that the release stored has a basis too', async () => {
    const archive = readFileSync(packagePath('test/fixtures/releases/0.1.0/sweep.verbalab.gz'));
    const { id } = await site.client.importSweep(archive);
    const { items } = await site.client.listExperiments(id);
    const { basis } = await site.client.getCurves(items[0]!.id);
    expect(basis).toMatchObject({
      dataset: 'mine',
      part: 'heldOut',
      rows: 2,
      differences: { maxNewTokens: 8 },
    });
  });
});
