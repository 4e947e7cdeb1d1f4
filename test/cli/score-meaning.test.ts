import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { expectedOf } from '../models/scorers/support.ts';
import { largestDifference } from '../support/models.ts';
import { scorerFixture, tinyScorers } from '../support/scorers.ts';
import { startCommand } from './command.ts';

const folder = mkdtempSync(join(tmpdir(), 'verbalab-score-'));
const env = tinyScorers({ cache: join(folder, 'hub'), without: ['roberta-base'] });
const expected = expectedOf('tiny');
const rows = expected.examples.slice(0, 5);
writeFileSync(join(folder, 'outputs.txt'), rows.map(({ hypothesis }) => `${hypothesis}\n`).join(''));
writeFileSync(join(folder, 'references.txt'), rows.map(({ references }) => `${references[0]}\n`).join(''));
afterAll(() => rmSync(folder, { recursive: true }));

const score = (...flags: string[]) =>
  startCommand(['score', 'outputs.txt', 'references.txt', ...flags], env, folder).ended;

it("score gives the peers' values beside the others, with a folder as the encoder", async () => {
  const { model, layer, scores } = expected.bertScore[2]!;
  const encoder = ['--bert-score-model', scorerFixture(model), '--bert-score-layer', String(layer)];
  const { code, stdout, stderr } = await score(
    '--metric',
    'entailment,bleu,bertscore',
    ...encoder,
    '--sentences',
    '--json',
  );
  expect(code, stderr).toBe(0);
  const found = JSON.parse(stdout);
  expect(Object.keys(found)).toEqual(['entailment', 'bleu', 'bertScore']);
  expect(
    largestDifference(
      found.bertScore.sentences,
      scores.slice(0, 5).map((value) => 100 * value),
    ),
  ).toBeLessThan(1e-3);
  expect(found.bertScore.signature).toMatch(/^model:tiny-xlm-roberta\|rev:\w+\|layer:2\|/);
  expect(found.entailment).toMatchObject({
    score: 20,
    sentences: [0, 100, 0, 0, 0],
    flagged: { contradicted: 3 },
  });
  expect(found.entailment.details[2].contradiction).toBeCloseTo(expected.entailment[2]![0]![2]!, 4);
});

it("score prints each sentence's probabilities, and counts the contradicted", async () => {
  const { stdout, stderr } = await score('--metric', 'entailment', '--sentences');
  expect(
    stdout
      .split('\n')
      .slice(0, 3)
      .map((line) => line.split(/ +/)),
  ).toEqual([
    ['entailment', 'p(entailment)', 'p(neutral)', 'p(contradiction)'],
    ['0.00', ...expected.entailment[0]![0]!.map((value) => value.toFixed(3))],
    ['100.00', ...expected.entailment[1]![0]!.map((value) => value.toFixed(3))],
  ]);
  expect(stderr).toContain('3 of 5 contradicted');
});

it.each([
  ['--bert-score-layer 3', 2, 'need --metric bertScore'],
  ['--metric entailment --option lowercase=true', 2, 'takes no --option'],
  ['--metric entailment,bertScore --bert-score-layer 25', 2, 'has only 24 layers'],
  ['--metric bertScore --bert-score-model roberta-base', 3, 'FacebookAI/roberta-base'],
])('score %s is an error', async (flags, code, message) => {
  expect(await score(...flags.split(' '))).toEqual({
    code,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
