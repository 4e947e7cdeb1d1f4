// What a table does about scores beyond the five, which some of its experiments may lack or have otherwise.
import { mapScores } from '../domain/added-scores.ts';
import type { SubsetName } from '../domain/results.ts';
import {
  addedNamesIn,
  describeScore,
  inScoreOrder,
  isCounted,
  isRating,
  measureOf,
  numbered,
  type ScoreName,
  withoutNumber,
} from '../metrics/descriptions.ts';
import { MODEL_METRIC_NAMES } from '../metrics/model-metrics.ts';
import type { Score, Scores } from '../metrics/scores.ts';
import { counted, whole } from '../platform/numbers.ts';
import { type Condition, listed } from './conditions.ts';
import { agreementNotes } from './rating-studies.ts';
import type { ReportExperiment } from './types.ts';

/** Those that any of the experiments has, or asks for and has yet to get. */
export function addedNamesOf(experiments: readonly ReportExperiment[]): ScoreName[] {
  const held = addedNamesIn(experiments.map(({ result }) => result?.scores));
  const awaited = MODEL_METRIC_NAMES.filter(
    (name) =>
      !held.some((one) => withoutNumber(one) === name) &&
      experiments.some(({ spec }) => spec.metrics.includes(name)),
  );
  return inScoreOrder([...held, ...awaited]);
}

function changeScores<One extends ReportExperiment>(
  one: One,
  change: (scores: Scores, subset: string | null) => Scores,
): One {
  const byColumn = Object.entries(one.columnSubsets ?? {}).map(([name, subset]) => [
    name,
    { ...subset, scores: subset.scores && change(subset.scores, name) },
  ]);
  return {
    ...one,
    result: one.result && mapScores(one.result, change),
    ...(one.columnSubsets && { columnSubsets: Object.fromEntries(byColumn) }),
  };
}

const countScores = ({ result }: ReportExperiment): number => Object.keys(result?.scores ?? {}).length;

/** Of two experiments with one evaluation, whether the first shows more of its scores. */
export const hasMoreScores = (one: ReportExperiment, other: ReportExperiment): boolean =>
  countScores(one) > countScores(other);

/** Sweeps that share an evaluation may each ask for other scores of it. Where both have one, `kept` keeps its own. */
export function withScoresOf<One extends ReportExperiment>(kept: One, other: ReportExperiment): One {
  const { result, columnSubsets } = other;
  if (!result || !kept.result || other.evaluationKey !== kept.evaluationKey) return kept;
  if (Object.keys(result.scores).every((name) => name in kept.result!.scores)) return kept;
  return changeScores(kept, (scores, subset) => {
    const part = subset === null ? result : (columnSubsets?.[subset] ?? result.subsets[subset as SubsetName]);
    return { ...part?.scores, ...scores };
  });
}

function measuresOf(experiments: readonly ReportExperiment[], name: ScoreName): string[] {
  const signatures = new Map<string, Score>();
  for (const { result } of experiments) {
    const score = result?.scores[name];
    if (score) signatures.set(score.signature, score);
  }
  return [...new Set([...signatures.values()].map(measureOf))];
}

/** One metric by two models is two scores, each with a number after its name, so that nothing mixes them. */
export function tellMeasuresApart(all: readonly ReportExperiment[]): readonly ReportExperiment[] {
  return MODEL_METRIC_NAMES.reduce((experiments, name) => {
    const measures = measuresOf(experiments, name);
    if (measures.length < 2) return experiments;
    const rename = ({ [name]: score, ...others }: Scores): Scores =>
      ({
        ...others,
        ...(score && { [numbered(name, measures.indexOf(measureOf(score)) + 1)]: score }),
      }) as Scores;
    return experiments.map((one) => (one.result?.scores[name] ? changeScores(one, rename) : one));
  }, all);
}

const labelOf = (name: ScoreName): string => describeScore(name).label;

function splitWarnings(metrics: readonly ScoreName[]): string[] {
  return MODEL_METRIC_NAMES.flatMap((name) => {
    const parts = metrics.filter((metric) => metric !== name && withoutNumber(metric) === name);
    return parts.length < 2
      ? []
      : `${labelOf(name)} has several signatures here, so they are kept apart and never compared: ${listed(parts)}.`;
  });
}

function lackWarning(scored: readonly ReportExperiment[], name: ScoreName): string | false {
  const lacking = scored.filter(({ result }) => !result!.scores[name]);
  if (lacking.length === 0) return false;
  const unasked = MODEL_METRIC_NAMES.some(
    (metric) => metric === name && lacking.some(({ spec }) => !spec.metrics.includes(metric)),
  );
  return (
    `No ${labelOf(name)} for ${whole(lacking.length)} of ${counted(scored.length, 'finished experiment')}; ` +
    `its means and gains are of the others alone.${unasked ? ` A sweep gets it by metrics: [${name}].` : ''}`
  );
}

function mixWarning(scored: readonly ReportExperiment[], name: ScoreName): string | false {
  const measures = measuresOf(scored, name);
  return (
    measures.length > 1 &&
    `The ratings called ${name} have several signatures (${listed(measures, '; ', 3)}), ` +
      'so their means and gains may mix raters and scales.'
  );
}

/** That a whole result came in an archive is said already. */
function importWarning(scored: readonly ReportExperiment[], name: ScoreName): string | false {
  const count = scored.filter(({ imported, result }) => !imported && result!.scores[name]?.imported).length;
  return count > 0 && `Imported from an archive: the ${labelOf(name)} of ${counted(count, 'result')}.`;
}

export function addedWarnings(conditions: readonly Condition[], metrics: readonly ScoreName[]): string[] {
  const added = metrics.filter((name) => !isCounted(name));
  if (added.length === 0) return [];
  const scored = conditions.flatMap(({ runs }) => runs.filter((run) => run.result));
  return [
    ...splitWarnings(added),
    ...added.flatMap((name) => [
      lackWarning(scored, name),
      mixWarning(scored, name),
      importWarning(scored, name),
    ]),
  ].filter((warning) => typeof warning === 'string');
}

export function addedNotes(conditions: readonly Condition[], metrics: readonly ScoreName[]): string[] {
  const added = metrics.filter((name) => !isCounted(name));
  const byModels = added.filter((name) =>
    conditions.some(({ runs }) => runs.some(({ result }) => result?.scores[name]?.rating?.modelLabelled)),
  );
  return [
    added.length > 0 &&
      `In brackets is the 95% interval of the mean, over sentences and seeds, for ${listed(added.map(labelOf))}.`,
    added.some(isRating) &&
      "A rating's mean is of the rows rated, on its own scale. Its gain is of the rows rated in every run of both " +
        'sides, and so need not be the difference of two means.',
    ...agreementNotes(conditions, added.filter(isRating)),
    byModels.length > 0 && `Model-labelled, wholly or in part, and not by people: ${listed(byModels)}.`,
  ].filter((note) => typeof note === 'string');
}
