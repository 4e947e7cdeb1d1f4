import { z } from 'zod';
import { InvalidInputError } from '../platform/errors.ts';
import {
  scoreOf,
  statisticsOf,
  sumVectors,
  type Metric,
  type MetricDefinition,
  type ScoredExample,
} from './metric.ts';
import { METRICS } from './registry.ts';

/** Raise it with any change to the values or the layout of a metric's statistics, which are stored. */
export const METRICS_VERSION = 1;

export type MetricName = keyof typeof METRICS;

export const METRIC_NAMES = Object.keys(METRICS) as unknown as readonly [MetricName, ...MetricName[]];

/** Every stored result has these. Any other is missing from those that were scored before it existed. */
const IN_EVERY_RESULT = ['bleu', 'chrf', 'ter', 'sentenceBleu', 'meteor'] as const;

export type ByMetric<Value> = Record<(typeof IN_EVERY_RESULT)[number], Value> & Record<string, Value>;

const ratingFactsSchema = z.object({
  better: z.enum(['higher', 'lower']).optional().describe('Higher, where it is not said'),
  modelLabelled: z.boolean().optional().describe('A model or a tool gave it, not people'),
});

export const scoreSchema = z
  .object({
    score: z.number().describe('On 0 to 100; a rating is on its own scale'),
    signature: z.string(),
    rows: z.int().optional().describe('Of a score beyond the five, as are the rest: the rows that have it'),
    interval: z.tuple([z.number(), z.number()]).optional().describe('95%, over those rows, if they differ'),
    digest: z.string().optional().describe("Changes whenever a row's value does"),
    imported: z.boolean().optional().describe('It came in an archive'),
    flagged: z.record(z.string(), z.int()).optional().describe('How many rows have each flag that it gives'),
    rating: ratingFactsSchema.optional(),
  })
  .meta({ id: 'Score' });

export const scoresSchema = z
  .object(Object.fromEntries(IN_EVERY_RESULT.map((name) => [name, scoreSchema])))
  .catchall(scoreSchema)
  .meta({ id: 'Scores' }) as z.ZodType as z.ZodType<Scores>;

export type Score = z.infer<typeof scoreSchema>;
export type RatingFacts = z.infer<typeof ratingFactsSchema>;
export type Scores = ByMetric<Score>;

/** One sentence's sufficient statistics. Summed over any set of sentences, they give that set's scores. */
export type SentenceStatistics = ByMetric<number[]>;

export const definitionOf = (name: MetricName): MetricDefinition => METRICS[name];

/** The metrics that each of these has; all, where there is none. */
export function metricsIn(...maps: readonly (object | undefined)[]): MetricName[] {
  return METRIC_NAMES.filter((name) => maps.every((map) => !map || name in map));
}

export function byMetric<Value>(
  names: readonly MetricName[],
  valueOf: (name: MetricName) => Value,
): ByMetric<Value> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)])) as ByMetric<Value>;
}

/** The metric that counted these statistics. */
export function metricBehind(name: MetricName, statistics: SentenceStatistics): Metric {
  const definition = definitionOf(name);
  return definition.create(definition.optionsBehind?.(statistics[name]!));
}

export function sumStatistics(sentences: readonly SentenceStatistics[]): SentenceStatistics {
  return byMetric(metricsIn(sentences[0]), (name) => sumVectors(sentences.map((one) => one[name]!)));
}

export function scoresOfSum(sum: SentenceStatistics): Scores {
  return byMetric(metricsIn(sum), (name) => scoreOf(metricBehind(name, sum), sum[name]!));
}

/** The scores of any set of sentences, without reading their text again. */
export function scoresOf(sentences: readonly SentenceStatistics[]): Scores {
  return scoresOfSum(sumStatistics(sentences));
}

export function sentenceScore(name: MetricName, statistics: SentenceStatistics): number {
  const definition = definitionOf(name);
  const metric = definition.optionsForOne
    ? definition.create(definition.optionsForOne)
    : metricBehind(name, statistics);
  return metric.score(statistics[name]!);
}

export function sentenceScores(statistics: SentenceStatistics): ByMetric<number> {
  return byMetric(metricsIn(statistics), (name) => sentenceScore(name, statistics));
}

/** Every metric, as an experiment reports them. */
export function scoreExamples(
  examples: readonly ScoredExample[],
  chrfWordOrder: number,
): { statistics: SentenceStatistics[]; scores: Scores } {
  const lacking = examples.findIndex(({ references }) => references.length === 0);
  if (lacking >= 0) throw new InvalidInputError(`example ${lacking + 1} has no reference`);
  const metrics = byMetric(METRIC_NAMES, (name) =>
    definitionOf(name).create(definitionOf(name).optionsFor?.({ chrfWordOrder })),
  );
  const statistics = examples.map((example) =>
    byMetric(METRIC_NAMES, (name) => statisticsOf(metrics[name]!, example)),
  );
  return { statistics, scores: scoresOf(statistics) };
}
