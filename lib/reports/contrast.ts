import type { ScoredPrediction } from '../domain/results.ts';
import { type AddedColumn, scoresAt } from '../metrics/added.ts';
import { describeScore, isCounted, isRating, type ScoreName, scoreNamesIn } from '../metrics/descriptions.ts';
import { byMetric, type Score, type Scores, scoresOf, sentenceScore } from '../metrics/scores.ts';
import { compareMeans, compareRuns, type PairedTest, type Run } from '../metrics/significance.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { counted, whole } from '../platform/numbers.ts';
import { quote } from '../platform/validation.ts';
import { isComparable, labelOf, leftOutOf, ratingWarnings } from './contrast-measures.ts';
import { type Pair, pairUp, referencesDiffer } from './contrast-pairs.ts';
import { contrastQuerySchema, type Contrast, type ContrastQuery } from './contrast-schema.ts';
import { attachTests } from './gains.ts';
import { ANSWER_LENGTHS, answerLength, QUESTION_TYPES, questionType } from './question-kinds.ts';
import type { CellOf } from './types.ts';
import { wordDifferences } from './word-differences.ts';

/** Differences below this, in points, are rounding. */
const TIE = 1e-9;

const SIGNIFICANT = 0.05;

type Side = 'baseline' | 'system';

/** The scores beyond the five that each side has. */
export type AddedSides = Record<Side, readonly AddedColumn[]>;

/** Scores rows of either side by any metric. */
class Sides {
  constructor(private readonly added: AddedSides) {}

  scoresOn(pairs: readonly Pair[], side: Side): Scores {
    const places = pairs.map(({ place }) => place);
    return { ...scoresOf(pairs.map((pair) => pair[side].statistics)), ...scoresAt(this.added[side], places) };
  }

  /** Undefined where the row lacks it. */
  valueOf(pair: Pair, side: Side, metric: ScoreName): number | undefined {
    if (isCounted(metric)) return sentenceScore(metric, pair[side].statistics);
    return this.added[side].find(({ name }) => name === metric)?.rows[pair.place]?.[0];
  }

  /** Those that have the metric on both sides. */
  having(pairs: readonly Pair[], metric: ScoreName): readonly Pair[] {
    if (isCounted(metric)) return pairs;
    const has = (pair: Pair, side: Side): boolean => this.valueOf(pair, side, metric) !== undefined;
    return pairs.filter((pair) => has(pair, 'baseline') && has(pair, 'system'));
  }
}

function testsOf(pairs: readonly Pair[], sides: Sides, metrics: readonly ScoreName[]): (PairedTest | null)[] {
  const countsOf = (side: Side): Run => ({
    seed: 0,
    sentences: pairs.map((pair) =>
      byMetric(metrics.filter(isCounted), (name) => pair[side].statistics[name]!),
    ),
  });
  const ofFive = compareRuns([countsOf('baseline')], [countsOf('system')]);
  return metrics.map((metric) => {
    if (isCounted(metric)) return ofFive[metric];
    const shared = sides.having(pairs, metric);
    const valuesOf = (side: Side): Run<number> => ({
      seed: 0,
      sentences: shared.map((pair) => sides.valueOf(pair, side, metric)!),
    });
    return compareMeans([valuesOf('baseline')], [valuesOf('system')]);
  });
}

function overallOf(pairs: readonly Pair[], sides: Sides): Pick<Contrast, 'overall' | 'leftOut' | 'warnings'> {
  const all = { baseline: sides.scoresOn(pairs, 'baseline'), system: sides.scoresOn(pairs, 'system') };
  const metrics = scoreNamesIn([all.baseline]).filter(
    (name) =>
      isComparable(name, all.baseline[name], all.system[name]) && sides.having(pairs, name).length > 0,
  );
  const scores = metrics.map((metric) => {
    const shared = sides.having(pairs, metric);
    const on = (side: Side): Score => (shared === pairs ? all[side] : sides.scoresOn(shared, side))[metric]!;
    return { baseline: on('baseline'), system: on('system') };
  });
  const cells = scores.map(({ baseline, system }): CellOf<'gain'> => ({
    kind: 'gain',
    value: system.score - baseline.score,
    test: null,
    experiments: [],
  }));
  attachTests(cells, testsOf(pairs, sides, metrics));
  const overall = metrics.map((metric, at) => {
    const { baseline, system } = scores[at]!;
    const { value: gain, test } = cells[at]!;
    return {
      metric,
      label: labelOf(metric, system),
      signature: system.signature,
      better: describeScore(metric, system).better,
      ...(isRating(metric) && { rows: system.rows }),
      baseline: baseline.score,
      system: system.score,
      gain,
      test,
      significant: test !== null && test.p < SIGNIFICANT,
    };
  });
  return {
    overall,
    leftOut: leftOutOf(all.baseline, all.system, metrics),
    warnings: ratingWarnings(all.baseline, all.system, metrics),
  };
}

function groupsOf(
  pairs: readonly Pair[],
  sides: Sides,
  metric: ScoreName,
  names: readonly string[],
  nameOf: (prediction: ScoredPrediction) => string,
): Contrast['byAnswerLength'] {
  const groups = new Map(names.map((name): [string, Pair[]] => [name, []]));
  for (const pair of pairs) groups.get(nameOf(pair.system))!.push(pair);
  return [...groups]
    .filter(([, group]) => group.length > 0)
    .map(([name, group]) => {
      const scoreOf = (side: Side): number => sides.scoresOn(group, side)[metric]!.score;
      const [baseline, system] = [scoreOf('baseline'), scoreOf('system')];
      return { name, rows: group.length, baseline, system, gain: system - baseline };
    });
}

function scored(pair: Pair, sides: Sides, metric: ScoreName): Omit<Contrast['wins'][number], 'words'> {
  const sideOf = (side: Side): Contrast['wins'][number]['system'] => ({
    hypothesis: pair[side].hypothesis,
    score: sides.valueOf(pair, side, metric)!,
  });
  const { index, question, answer, references } = pair.system;
  const [baseline, system] = [sideOf('baseline'), sideOf('system')];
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

export type ContrastOptions = ContrastQuery & { added?: AddedSides };

/** Where and why one experiment beats another. Both lists of predictions are in test order. */
export function contrastExperiments(
  baseline: readonly ScoredPrediction[],
  system: readonly ScoredPrediction[],
  { added = { baseline: [], system: [] }, ...query }: ContrastOptions = {},
): Contrast {
  const { metric, top } = contrastQuerySchema.parse(query);
  const { pairs, warnings } = pairUp(baseline, system);
  const sides = new Sides(added);
  const { overall, leftOut, warnings: ofRatings } = overallOf(pairs, sides);
  const chosen = overall.find((one) => one.metric === metric);
  if (!chosen) {
    const reason = leftOut.find((one) => one.metric === metric)?.reason;
    const others = overall.map((one) => one.metric).join(', ');
    const refusal = reason
      ? `${metric} cannot be compared: ${reason}`
      : `neither has the score ${quote(metric)}`;
    throw new InvalidInputError(`${refusal}; choose one of ${others}`);
  }
  const shared = sides.having(pairs, metric);
  const sentences = shared.map((pair) => scored(pair, sides, metric));
  const ahead = (direction: number): typeof sentences =>
    sentences
      .filter(({ gain }) => direction * gain > TIE)
      .sort((first, second) => direction * (second.gain - first.gain));
  const listed = (list: typeof sentences): Contrast['wins'] =>
    list.slice(0, top).map((one) => ({
      ...one,
      words: wordDifferences(one.baseline.hypothesis, one.system.hypothesis),
    }));
  const better = chosen.better === 'lower' ? -1 : 1;
  const [wins, losses] = [ahead(better), ahead(-better)];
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
    counts: { wins: wins.length, losses: losses.length, ties: shared.length - wins.length - losses.length },
    wins: listed(wins),
    losses: listed(losses),
    differingTies: ties.length,
    ties: listed(ties),
    byAnswerLength: groupsOf(shared, sides, metric, ANSWER_LENGTHS, ({ answer }) => answerLength(answer)),
    byQuestionType: groupsOf(shared, sides, metric, QUESTION_TYPES, ({ question }) => questionType(question)),
    warnings: [...warnings, ...referenceWarnings(pairs), ...ofRatings],
  };
}
