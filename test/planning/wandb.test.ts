import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { SETTING_NAMES } from '../../lib/domain/spec.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { readJsonSweep, readSweepFile } from '../../lib/planning/sweep-file.ts';
import { ValidationError } from '../../lib/platform/validation.ts';

function refusalOf(file: string, read = readSweepFile): string {
  try {
    read(Buffer.from(file));
  } catch (error) {
    if (error instanceof ValidationError) return error.message;
    throw error;
  }
  throw new Error('the file was read');
}

/** As if it were pasted into a file. */
const sweepIn = (refusal: string) => parseSweep(readSweepFile(Buffer.from(refusal.split('\n\n')[1]!)));

const SEARCH = `
program: run_summarization.py
name: search
method: bayes
metric: { name: eval/loss, goal: minimize }
command: ['\${env}', python, '\${program}', --model_name_or_path, t5-small, --do_train, --seed=7, --bf16, '\${args}']
parameters:
  dataset_name: { value: quiz }
  lr: { distribution: log_uniform_values, min: 1e-5, max: 1e-3 }
  trainer:
    parameters:
      max_epochs: { values: [1, '2', 2, 2.5] }
  seed: { values: [1, 2] }
  max_length: { values: [20, 65] }
  tf32: { value: false }
  warmup_ratio: { value: 0.1 }
  adam_beta1: { values: [0, 0.1] }
  epohcs: { value: 1 }
`;

it('shows a W&B sweep as base and grid, and names all that it leaves out', () => {
  const refusal = refusalOf(SEARCH);
  expect(refusal).toMatchInlineSnapshot(`
    "this is a W&B (Weights & Biases) sweep. Write it with base and grid:

    name: search
    base:
      dataset: quiz
      model: t5-small
      precision: bf16
    grid:
      epochs: [1, 2]
      seed: [1, 2]
      maxNewTokens: [19, 64]

    Renamed:
    - "dataset_name" is dataset
    - "trainer.max_epochs" is epochs
    - "max_length" is maxNewTokens, which caps only the output and does not count the start token, so a length of 20 is 19
    - "--model_name_or_path" is model
    - "--bf16" is precision, which takes the value bf16, not true or false

    Not carried over:
    - method "bayes": a grid runs every combination
    - "lr" is a range from 0.00001 to 0.001; list the values of learningRate under grid
    - "trainer.max_epochs" must be a whole number, not 2.5
    - "warmup_ratio": warmupSteps is a number of steps, not a share or a number of epochs
    - "epohcs" is unknown; did you mean "epochs"?
    - "--seed": "seed" gives seed already
    - "adam_beta1", "--do_train": there is no such setting
    - "program", "metric", "command": a sweep has no such key"
  `);
  expect(sweepIn(refusal)).toEqual({
    name: 'search',
    base: { model: 't5-small', dataset: 'quiz', precision: 'bf16' },
    grid: { epochs: [1, 2], seed: [1, 2], maxNewTokens: [19, 64] },
  });
});

it.each([readSweepFile, readJsonSweep])('says the same of JSON, reader %#', (read) => {
  expect(refusalOf(JSON.stringify(parse(SEARCH)), read)).toBe(refusalOf(SEARCH));
});

it('lists the whole numbers of a range in a grid search, and says what is missing', () => {
  expect(refusalOf('method: grid\nparameters: { beam: { min: 1, max: 3 }, model: { value: copy } }')).toMatch(
    /grid:\n {2}beams: \[1, 2, 3\][^]*Still to fix:\n- \/base\/dataset: is required/,
  );
});

it('leaves a sweep of our own with a stray key to the usual refusal', () => {
  const file = Buffer.from('method: grid\nbase: { model: copy, dataset: sample }');
  expect(() => parseSweep(readSweepFile(file))).toThrow(/^\/method: unknown key "method"$/);
});

it("says how to write W&B's values in a grid of our own", () => {
  const sweep = { base: { model: 'copy', dataset: 'sample' }, grid: { seed: { values: [1] }, beams: {} } };
  expect(() => parseSweep(sweep)).toThrow(
    /^\/grid\/seed: .*not a mapping; write what W&B has under "values" .*\n\/grid\/beams: .*not a mapping$/,
  );
});

it('shows a valid sweep whatever the other parameters hold', () => {
  const value = fc.oneof(fc.nat(40), fc.double(), fc.string(), fc.boolean(), fc.jsonValue({ maxDepth: 1 }));
  const entry = fc.oneof(
    value,
    fc.record({ value }),
    fc.record({ values: fc.array(value, { maxLength: 3 }) }),
    fc.record({ min: fc.nat(2), max: fc.nat(3) }),
  );
  const names = [...SETTING_NAMES.slice(2), 'lr', 'bf16', 'max_length', 'max_steps', 'model_name'];
  const others = fc.dictionary(fc.oneof(fc.constantFrom(...names), fc.string()), entry, { maxKeys: 6 });
  fc.assert(
    fc.property(others, value, value, (more, name, command) => {
      const parameters = { model: { value: 'copy' }, dataset: { value: 'sample' }, ...more };
      const sweep = sweepIn(refusalOf(JSON.stringify({ name, command, parameters })));
      expect(sweep.base).toMatchObject({ model: 'copy', dataset: 'sample' });
    }),
    { seed: 1, numRuns: 100 },
  );
});
