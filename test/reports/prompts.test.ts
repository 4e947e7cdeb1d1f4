import { expect, test } from 'vitest';
import { promptLabel } from '../../lib/domain/prompt.ts';
import { tagOf } from '../../lib/reports/long-text.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { experimentOf, specOf, sweepOf, tableFor } from './sweeps.ts';

const PROMPTS = ['briefly', 'at length, '.repeat(800)].map(
  (how) => `Rewrite the question as a sentence, ${how}\nQ: {question}\nA: {answer}`,
);

const experiments = sweepOf({ prompt: [null, ...PROMPTS] }, ({ prompt }) => 10 + PROMPTS.indexOf(prompt!));

test.each(['masking', 'systems', 'custom', 'subsets'] as const)(
  'prompts label the rows of %s briefly',
  async (name) => {
    const table = await tableFor(name, experiments);
    const labels = table.parts[0]!.rows.flatMap((row) => row.labels);
    expect(labels).toEqual(expect.arrayContaining(PROMPTS.map(promptLabel)));
    expect(table.notes).toContain(`The prompt ${tagOf(PROMPTS[0]!)} is ${JSON.stringify(PROMPTS[0])}.`);
    for (const format of ['md', 'tex', 'text'] as const)
      expect(renderTable(table, format).split('length').length).toBeLessThan(60);
  },
);

test('a prompt is named by its tag', async () => {
  const [first, second] = PROMPTS.map(tagOf);
  const query = { where: `prompt=${first},prompt=${second}`, columns: 'prompt', baseline: first };
  const { title, rows } = (await tableFor('custom', experiments, query)).parts[1]!;
  expect(title).toBe(`gain over prompt ${promptLabel(PROMPTS[0]!)}`);
  expect(rows[0]!.cells).toMatchObject([{ value: 1 }]);
});

test('a model that is prompted and adapted has rows by its shots and its adapter', async () => {
  const cells = [
    { model: 'copy', epochs: 0 },
    { model: 't5-small', epochs: 10 },
    { model: 'smol', epochs: 0 },
    { model: 'smol', epochs: 0, shots: 3 },
    { model: 'smol', epochs: 2, adapter: 'lora', learningRate: 0.001, trainFraction: 0.2 },
  ] as const;
  const table = await tableFor(
    'masking',
    cells.map((cell, at) => experimentOf(specOf(cell), at)),
  );
  expect(table.parts[0]!.labels).toEqual(['model', 'adapter', 'shots', 'masking']);
  expect(table.notes.join()).toMatch(
    /epochs goes with model and adapter: .*0 for smol, adapter none; 2 for smol, adapter lora/,
  );
});
