// What the page and the terminal both say of one experiment's scores.
import type { Experiment } from '../domain/experiment.ts';
import {
  addedNamesIn,
  describeScore,
  formatScore,
  inScoreOrder,
  isRating,
  measureOf,
  type ScoreName,
  scoreNamesIn,
} from '../metrics/descriptions.ts';
import type { Score } from '../metrics/scores.ts';
import { counted } from '../platform/numbers.ts';
import { listed } from './conditions.ts';

type Scored = Pick<Experiment, 'spec' | 'scores'>;

/** The five, and those that any of the experiments has or asks for. */
export function scoreNamesOf(experiments: readonly Scored[]): ScoreName[] {
  return inScoreOrder([
    ...scoreNamesIn(experiments.map(({ scores }) => scores)),
    // An older server knows of no such setting.
    ...experiments.flatMap(({ spec }) => spec.metrics ?? []),
  ]);
}

/** The validation score that a list shows, so that nobody has to choose a setting by its test scores. */
export function validationNamesOf(experiments: readonly Pick<Experiment, 'validation'>[]): ScoreName[] {
  return experiments.some(({ validation }) => validation) ? ['bleu'] : [];
}

/** What a reader needs beside the figure. Empty for most of the five. */
export function remarksOn(name: ScoreName, score: Score): string[] {
  const { interval, rows, rating } = score;
  return [
    interval && `95% interval ${interval.map((end) => formatScore(name, end)).join(' to ')}`,
    isRating(name) && `${counted(rows!, 'row')} rated`,
    score.imported && 'imported',
    rating?.modelLabelled && 'model-labelled',
    describeScore(name, score).better === 'lower' && 'lower is better',
  ].filter((remark) => typeof remark === 'string');
}

/** For a list that has one column for each name, whatever gave its values. */
export function mixedSignatures(experiments: readonly Scored[]): string[] {
  return addedNamesIn(experiments.map(({ scores }) => scores)).flatMap((name) => {
    const measures = new Set(
      experiments.flatMap(({ scores }) => (scores?.[name] ? measureOf(scores[name]) : [])),
    );
    return measures.size < 2
      ? []
      : `${describeScore(name).label} has ${measures.size} signatures here, so its values need not be comparable: ${listed([...measures], '; ', 3)}.`;
  });
}

/** What lies behind one prediction's score, such as `contradiction 0.981`. */
export function describeDetails(details: Record<string, number> = {}): string[] {
  return Object.entries(details).map(([name, value]) => `${name} ${value.toFixed(3)}`);
}
