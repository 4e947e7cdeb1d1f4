import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { scoreExamples } from '../../lib/metrics/index.ts';
import { contrastExperiments } from '../../lib/reports/contrast.ts';
import { contrastSchema } from '../../lib/reports/contrast-schema.ts';
import { questionType } from '../../lib/reports/question-kinds.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { contrastTable } from '../../lib/reports/tables/contrast.ts';
import { wordDifferences } from '../../lib/reports/word-differences.ts';

const ROWS = [
  ['Who built the mill?', 'ann lee', 'ann lee built the mill'],
  ['How many mills are there?', '3', 'there are 3 old mills'],
  ['Who owns the mill?', 'bo', 'bo owns the old mill'],
  ['Is the mill old?', 'yes', 'yes the mill is old'],
] as const;

function predictionsOf(hypotheses: string[], chrfWordOrder = 2) {
  const examples = hypotheses.map((hypothesis, at) => ({ hypothesis, references: [ROWS[at]![2]] }));
  return scoreExamples(examples, chrfWordOrder).statistics.map((statistics, index) => ({
    ...examples[index]!,
    index,
    question: ROWS[index]![0] as string,
    answer: ROWS[index]![1],
    statistics,
  }));
}

// Of five words in a row, the baseline gets 1, 3, 0 and 0 wrong, and the system 0, 0, 2 and 0.
const baseline = predictionsOf([
  'ann ray built the mill',
  'there is a new mills',
  'bo owns the old mill',
  'yes the mill is old',
]);
const system = predictionsOf([
  'ann lee built the mill',
  'there are 3 old mills',
  'bo has a old mill',
  'yes the mill is old',
]);

describe('two experiments side by side', () => {
  const contrast = contrastSchema.parse(contrastExperiments(baseline, system, { metric: 'ter' }));

  it('list the largest wins and losses, where a lower TER wins', () => {
    expect(contrast.counts).toEqual({ wins: 2, losses: 1, ties: 1 });
    expect(contrast.wins.map(({ index, gain }) => [index, gain])).toEqual([
      [1, -60],
      [0, -20],
    ]);
    expect(contrast.losses.map(({ index, gain }) => [index, gain])).toEqual([[2, 40]]);
    expect(contrastExperiments(baseline, system, { top: 1 }).wins.map(({ index }) => index)).toEqual([0]);
  });

  it('score all rows, each answer length and each question type', () => {
    expect(contrast.overall[2]).toMatchObject({
      metric: 'ter',
      baseline: 20,
      system: 10,
      gain: -10,
      test: { p: 1 },
    });
    const brief = (groups: typeof contrast.byAnswerLength) =>
      groups.map(({ name, rows, gain }) => `${name} ${rows} ${gain.toFixed(2)}`);
    expect(brief(contrast.byAnswerLength)).toEqual(['1 word 3 -6.67', '2 words 1 -20.00']);
    expect(brief(contrast.byQuestionType)).toEqual(['who 2 10.00', 'count 1 -60.00', 'yes or no 1 0.00']);
  });

  it('read as a table', () => {
    const text = renderTable(contrastTable(contrast, { baseline: 'a', system: 'b' }), 'text');
    expect(text).toContain('ann [-ray-] {+lee+} built the mill');
    expect(text).toContain('chrF++');
  });

  it('need the same questions, and warn of other references', () => {
    expect(() => contrastExperiments(baseline, system.slice(1))).toThrow('4 and 3');
    expect(() => contrastExperiments(baseline, system.toReversed())).toThrow('from row 1');
    expect(() => contrastExperiments([], [])).toThrow('need predictions');
    const corrected = system.with(0, { ...system[0]!, references: ['other' as any] });
    const { warnings, wins } = contrastExperiments(baseline, corrected);
    expect(warnings[0]).toContain('differ in 1 of 4 rows');
    expect(wins.map((one) => one.baseline.references)).toEqual([[ROWS[0][2]], undefined]);
  });

  it('list the rows that differ and tie, and call no close gain significant', () => {
    const other = predictionsOf(baseline.map(({ hypothesis }) => hypothesis.replace('ray', 'roe')));
    const close = contrastExperiments(baseline, other);
    expect([close.counts.ties, close.differingTies, close.ties.map(({ row }) => row)]).toEqual([4, 1, [1]]);
    expect(close.overall.filter(({ significant }) => significant)).toEqual([]);
    const text = renderTable(contrastTable(close, { baseline: 'a', system: 'b' }), 'text');
    expect(text).toMatch(/\n1 .*ann \[-ray-\] \{\+roe\+\}/);
    expect(text).toContain('No difference is significant');
  });

  it('leave out only the metric that they measure differently', () => {
    const plain = predictionsOf(
      system.map(({ hypothesis }) => hypothesis),
      0,
    );
    const { overall, leftOut } = contrastExperiments(baseline, plain);
    const gains = (metrics: typeof overall) =>
      metrics.map(({ metric, gain, test }) => [metric, gain, test!.uncorrectedP]);
    expect(gains(overall)).toEqual(gains(contrast.overall.filter(({ metric }) => metric !== 'chrf')));
    expect(leftOut).toMatchObject([
      { metric: 'chrf', baseline: { label: 'chrF++' }, system: { label: 'chrF' } },
    ]);
    expect(() => contrastExperiments(baseline, plain, { metric: 'chrf' })).toThrow(
      'chrfWordOrder; choose one of bleu, ter',
    );
  });

  it('are compared on the rows that they share, where one has only the first', () => {
    const { warnings, ...shared } = contrastExperiments(baseline, system.slice(0, 3));
    expect({ ...shared, warnings: [] }).toEqual(
      contrastExperiments(baseline.slice(0, 3), system.slice(0, 3)),
    );
    expect(warnings).toEqual([expect.stringMatching(/Only the 3 rows .* baseline's scores .* of 4 rows/)]);
  });
});

it.each([8, 1500])('word differences give back both texts of up to %i words', (maxLength) => {
  const text = fc
    .array(fc.constantFrom('a', 'b', 'c.', '😀'), { maxLength, size: 'max' })
    .map((words) => words.join(' '));
  fc.assert(
    fc.property(text, text, (before, after) => {
      const runs = wordDifferences(before, after);
      const textWithout = (side: string) =>
        runs
          .filter((run) => run.in !== side)
          .map((run) => run.text)
          .join(' ');
      expect([textWithout('system'), textWithout('baseline')]).toEqual([before, after]);
    }),
    { seed: 2, numRuns: 20 },
  );
});

it.each([
  ['In which town is the mill that Ann built?', 'which'],
  ["What's the number of mills?", 'count'],
  ['Name the man who built it', 'request'],
  ['Could you tell me where it is', 'request'],
  ['Did the man who built it leave?', 'yes or no'],
  ['The mill belongs to whom?', 'who'],
  ['Somehow, the constructor', 'other'],
])('"%s" is of the type %s', (question, type) => {
  expect(questionType(question)).toBe(type);
});
