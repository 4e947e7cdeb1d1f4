/** A setting and a metric are added as a contributor would add them: by one entry each. */
import { expect, test, vi } from 'vitest';
import { BUILTIN_NAMES, builtinVersion } from '../../lib/datasets/builtin.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { score, scoreExamples } from '../../lib/metrics/index.ts';
import { planSweep } from '../../lib/planning/plan.ts';
import { buildTable } from '../../lib/reports/build.ts';
import { computeComparison } from '../../lib/reports/comparison.ts';
import { contrastExperiments } from '../../lib/reports/contrast.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { releases } from '../promises/probes.ts';
import { originOf } from '../reports/sweeps.ts';

vi.mock('../../lib/domain/settings.ts', async (original) => {
  const [real, { z }] = [await original<any>(), await import('zod')];
  const added = {
    schema: z.number(),
    description: 'A new one',
    group: 'recipe',
    default: 0,
    role: 'tunable',
  };
  return { ...real, SETTINGS: { added, ...real.SETTINGS } };
});

vi.mock('../../lib/metrics/registry.ts', async (original) => {
  const [{ METRICS }, { z }] = [await original<any>(), await import('zod')];
  const { meanOfSentences } = await import('../../lib/metrics/metric.ts');
  const create = () => ({ signature: 'letters', count: (text) => [text.length], score: meanOfSentences });
  return {
    METRICS: {
      ...METRICS,
      length: { label: () => 'Length', better: 'lower', options: z.strictObject({}), create },
    },
  };
});

const versions = new Map(BUILTIN_NAMES.map((name) => [name, builtinVersion(name)!]));
const plan = async (sweep) =>
  (await planSweep(parseSweep(sweep), { versions, statistics: new Map(), uploads: [] })).experiments;

test('a new setting reaches the training, and joins its key only away from its default', async () => {
  const [{ base, trainingKey, evaluationKey }] = releases()[0]!.read('keys');
  const [usual, other] = await plan({ base, grid: { added: [0, 1] } });
  expect([usual!.training.key, usual!.evaluation.key]).toEqual([trainingKey, evaluationKey]);
  expect(other!.training.key).not.toBe(trainingKey);
  expect(other!.training.settings).toHaveProperty('added', 1);
  expect(other!.evaluation.settings).not.toHaveProperty('added');
});

test('a new metric is scored, tabled and tested, and an older result shows as lacking it', async () => {
  const examplesOf = (...texts) => texts.map((hypothesis) => ({ hypothesis, references: ['a b'] }));
  expect(score({ metric: 'length', examples: examplesOf('ab', 'abcd') } as any).score).toBe(3);

  const predictions = {};
  const cells = await plan({ base: { model: 'copy', dataset: 'sample' }, grid: { added: [0, 1, 2] } });
  const experiments = cells.map(({ spec, evaluation: { key } }, at) => {
    const examples = examplesOf('a'.repeat(1 + at), 'b'.repeat(3 + 3 * at));
    const { scores, statistics } = scoreExamples(examples, 2);
    if (at === 2) for (const map of [scores, ...statistics]) delete map.length;
    predictions[key] = examples.map((example, index) => ({
      ...example,
      index,
      question: 'q',
      answer: 'a',
      flags: {},
      statistics: statistics[index],
    }));
    return {
      id: key,
      evaluationKey: key,
      status: 'succeeded',
      spec,
      result: { scores, rows: 2, leakedQuestions: 0, diagnostics: {} },
      origin: originOf(spec),
    };
  });
  const source = {
    experiments,
    compare: async (requests) => requests.map((request) => computeComparison(request, predictions)),
  };
  const table = await buildTable('custom', source as any, {
    metric: 'length',
    columns: 'added',
    baseline: '0',
  });

  expect(table.parts[0]!.rows[0]!.cells).toMatchObject([
    { value: 2 },
    { value: 4 },
    { value: null, missing: { 'without this metric': 1 } },
  ]);
  expect(table.parts[1]!.rows[0]!.cells).toMatchObject([
    { value: 2, test: { p: expect.any(Number) } },
    { kind: 'empty' },
  ]);
  expect(renderTable(table, 'md')).toContain('A lower Length is better.');

  const [first, second, older] = Object.values<any>(predictions);
  expect(contrastExperiments(first, second, { metric: 'length' } as any).counts).toEqual({
    wins: 0,
    losses: 2,
    ties: 0,
  });
  expect(contrastExperiments(first, older).overall).toHaveLength(5);
  expect(() => contrastExperiments(first, older, { metric: 'length' } as any)).toThrow(
    'not scored by length',
  );
});
