// All that tables, lists and pages know of a score: its label, its direction and its digits.
import type { MetricSettings } from './metric.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from './model-metrics.ts';
import { definitionOf, METRIC_NAMES, type MetricName, type Score, type Scores } from './scores.ts';

/** One of the five, a model's metric, or a rating. */
export type ScoreName = string;

export interface ScoreDescription {
  label: string;
  better: 'higher' | 'lower';
  digits: number;
  /** The names of a row's numbers after its score. */
  details?: readonly string[];
  /** What a row's numbers can tell of its prediction. */
  flags?: Partial<Record<ScoreFlag, (row: readonly number[]) => boolean>>;
}

/** Each with the score that gives it. */
export const SCORE_FLAGS = { contradicted: 'entailment' } as const satisfies Record<string, ModelMetricName>;

export type ScoreFlag = keyof typeof SCORE_FLAGS;

export const SCORE_FLAG_NAMES = Object.keys(SCORE_FLAGS) as ScoreFlag[];

const MODEL_METRICS: Record<ModelMetricName, ScoreDescription> = {
  bertScore: { label: 'BERTScore', better: 'higher', digits: 2 },
  entailment: {
    label: 'entailment',
    better: 'higher',
    digits: 2,
    details: ['entailment', 'neutral', 'contradiction'],
    flags: {
      contradicted: ([, entailment, neutral, contradiction]) =>
        contradiction! > Math.max(entailment!, neutral!),
    },
  },
};

/** The scores that need no rating. */
export const AUTOMATIC_NAMES: readonly ScoreName[] = [...METRIC_NAMES, ...MODEL_METRIC_NAMES];

/** Whether it is one of the five, which come from each prediction's counts. */
export function isCounted(name: ScoreName): name is MetricName {
  return METRIC_NAMES.includes(name as MetricName);
}

export function isModelMetric(name: ScoreName): name is ModelMetricName {
  return MODEL_METRIC_NAMES.includes(name as ModelMetricName);
}

/** A table that holds one metric by several models calls them `bertScore@1`, `bertScore@2` and so on. */
export const numbered = (name: ScoreName, number: number): ScoreName => `${name}@${number}`;

export const withoutNumber = (name: ScoreName): ScoreName => name.replace(/@\d+$/, '');

export const isRating = (name: ScoreName): boolean => !AUTOMATIC_NAMES.includes(withoutNumber(name));

/** Only a value of a rating can tell its direction, so `example` is one. */
export function describeScore(
  name: ScoreName,
  example?: Score,
  settings: MetricSettings = { chrfWordOrder: 0 },
): ScoreDescription {
  if (isCounted(name)) {
    const definition = definitionOf(name);
    return { label: definition.label(settings), better: definition.better, digits: 2 };
  }
  const [plain, number] = name.split('@') as [string, string?];
  // A rating's scale may be 0 to 1.
  if (!isModelMetric(plain)) return { label: name, better: example?.rating?.better ?? 'higher', digits: 3 };
  const description = MODEL_METRICS[plain];
  return number ? { ...description, label: `${description.label} (${number})` } : description;
}

export function formatScore(name: ScoreName, value: number): string {
  return value.toFixed(describeScore(name).digits);
}

/** The five, then the models' metrics, then ratings by name. */
export function inScoreOrder(names: Iterable<ScoreName>): ScoreName[] {
  const placeOf = (name: ScoreName): number =>
    isRating(name) ? AUTOMATIC_NAMES.length : AUTOMATIC_NAMES.indexOf(withoutNumber(name));
  return [...new Set(names)].sort(
    (first, second) => placeOf(first) - placeOf(second) || first.localeCompare(second, 'en'),
  );
}

/** Those beyond the five that any of these has. */
export function addedNamesIn(all: readonly (Scores | null | undefined)[]): ScoreName[] {
  const names = new Set<ScoreName>();
  for (const scores of all) for (const name in scores) names.add(name);
  return inScoreOrder(names).filter((name) => !isCounted(name));
}

/** The five, and those beyond them that any of these has. */
export function scoreNamesIn(all: readonly (Scores | null | undefined)[]): ScoreName[] {
  return [...METRIC_NAMES, ...addedNamesIn(all)];
}

/** Scores are of one measure where this is the same: the signature without the number of references. */
export function measureOf({ signature }: Score): string {
  return signature.replace(/^nrefs:\w+\|/, '');
}
