import type { ScoredPrediction } from '../domain/results.ts';
import {
  byMetric,
  type MetricName,
  metricsIn,
  type Scores,
  scoresOf,
  sentenceScore,
} from '../metrics/scores.ts';
import { compareRuns, type Run } from '../metrics/significance.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { counted, whole } from '../platform/numbers.ts';
import { directionOf } from './cells.ts';
import { labelOf, leftOutOf } from './contrast-measures.ts';
import { type Pair, pairUp, referencesDiffer } from './contrast-pairs.ts';
import { contrastQuerySchema, type Contrast, type ContrastQuery } from './contrast-schema.ts';
import { attachTests } from './gains.ts';
import { ANSWER_LENGTHS, answerLength, QUESTION_TYPES, questionType } from './question-kinds.ts';
import type { CellOf } from './types.ts';
import { wordDifferences } from './word-differences.ts';

/** Differences below this, in points, are rounding. */
const TIE = 1e-9;

const SIGNIFICANT = 0.05;

function scoresOn(pairs: readonly Pair[], side: keyof Pair): Scores {
  return scoresOf(pairs.map((pair) => pair[side].statistics));
}

function overallOf(pairs: readonly Pair[]): Pick<Contrast, 'overall' | 'leftOut'> {
  const [baseline, system] = [scoresOn(pairs, 'baseline'), scoresOn(pairs, 'system')];
  const leftOut = leftOutOf(baseline, system);
  const metrics = metricsIn(baseline, system).filter(
    (name) => !leftOut.some(({ metric }) => metric === name),
  );
  const runOf = (side: keyof Pair): Run => ({
    seed: 0,
    sentences: pairs.map((pair) => byMetric(metrics, (name) => pair[side].statistics[name]!)),
  });
  const comparison = compareRuns([runOf('baseline')], [runOf('system')]);
  const cells = metrics.map((metric): CellOf<'gain'> => ({
    kind: 'gain',
    value: system[metric]!.score - baseline[metric]!.score,
    test: null,
    experiments: [],
  }));
  attachTests(
    cells,
    metrics.map((metric) => comparison[metric]!),
  );
  const overall = metrics.map((metric, at) => {
    const { value: gain, test } = cells[at]!;
    return {
      metric,
      label: labelOf(metric, system[metric]!),
      signature: system[metric]!.signature,
      baseline: baseline[metric]!.score,
      system: system[metric]!.score,
      gain,
      test,
      significant: test !== null && test.p < SIGNIFICANT,
    };
  });
  return { overall, leftOut };
}

function groupsOf(
  pairs: readonly Pair[],
  metric: MetricName,
  names: readonly string[],
  nameOf: (prediction: ScoredPrediction) => string,
): Contrast['byAnswerLength'] {
  const groups = new Map(names.map((name): [string, Pair[]] => [name, []]));
  for (const pair of pairs) groups.get(nameOf(pair.system))!.push(pair);
  return [...groups]
    .filter(([, group]) => group.length > 0)
    .map(([name, group]) => {
      const scoreOf = (side: keyof Pair): number => scoresOn(group, side)[metric]!.score;
      const [baseline, system] = [scoreOf('baseline'), scoreOf('system')];
      return { name, rows: group.length, baseline, system, gain: system - baseline };
    });
}

function scored(pair: Pair, metric: MetricName): Omit<Contrast['wins'][number], 'words'> {
  const sideOf = ({ hypothesis, statistics }: ScoredPrediction): Contrast['wins'][number]['system'] => ({
    hypothesis,
    score: sentenceScore(metric, statistics),
  });
  const { index, question, answer, references } = pair.system;
  const [baseline, system] = [sideOf(pair.baseline), sideOf(pair.system)];
  return {
    row: index + 1,
    index,
    question,
    answer,
    references,
    baseline: referencesDiffer(pair) ? { ...baseline, references: pair.baseline.references } : baseline,
    system,
    gain: system.score - baseline.score,
  };
}

function referenceWarnings(pairs: readonly Pair[]): string[] {
  const differing = pairs.filter(referencesDiffer).length;
  if (differing === 0) return [];
  return [
    `The two are scored against different references, which differ in ${whole(differing)} of ` +
      `${counted(pairs.length, 'row')}, so a gain may come from the scoring and not from the outputs.`,
  ];
}

/** Where and why one experiment beats another. Both lists of predictions are in test order. */
export function contrastExperiments(
  baseline: readonly ScoredPrediction[],
  system: readonly ScoredPrediction[],
  query: ContrastQuery = {},
): Contrast {
  const { metric, top } = contrastQuerySchema.parse(query);
  const { pairs, warnings } = pairUp(baseline, system);
  const { overall, leftOut } = overallOf(pairs);
  if (!overall.some((one) => one.metric === metric)) {
    const reason =
      leftOut.find((one) => one.metric === metric)?.reason ?? `the two were not scored by ${metric}`;
    const others = overall.map((one) => one.metric).join(', ');
    throw new InvalidInputError(`${metric} cannot be compared: ${reason}; choose one of ${others}`);
  }
  const sentences = pairs.map((pair) => scored(pair, metric));
  const ahead = (direction: number): typeof sentences =>
    sentences
      .filter(({ gain }) => direction * gain > TIE)
      .sort((first, second) => direction * (second.gain - first.gain));
  const listed = (list: typeof sentences): Contrast['wins'] =>
    list.slice(0, top).map((one) => ({
      ...one,
      words: wordDifferences(one.baseline.hypothesis, one.system.hypothesis),
    }));
  const [wins, losses] = [ahead(directionOf(metric)), ahead(-directionOf(metric))];
  const ties = sentences.filter(
    (one) => Math.abs(one.gain) <= TIE && one.baseline.hypothesis !== one.system.hypothesis,
  );
  return {
    version: 1,
    metric,
    rows: pairs.length,
    overall,
    leftOut,
    differingReferences: pairs.filter(referencesDiffer).length,
    counts: { wins: wins.length, losses: losses.length, ties: pairs.length - wins.length - losses.length },
    wins: listed(wins),
    losses: listed(losses),
    differingTies: ties.length,
    ties: listed(ties),
    byAnswerLength: groupsOf(pairs, metric, ANSWER_LENGTHS, ({ answer }) => answerLength(answer)),
    byQuestionType: groupsOf(pairs, metric, QUESTION_TYPES, ({ question }) => questionType(question)),
    warnings: [...warnings, ...referenceWarnings(pairs)],
  };
}
