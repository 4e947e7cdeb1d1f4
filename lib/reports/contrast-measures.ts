// Which of two experiments' scores measure the same thing.
import { definitionOf, METRIC_NAMES, type MetricName, type Score, type Scores } from '../metrics/scores.ts';
import type { Contrast } from './contrast-schema.ts';

export function labelOf(metric: MetricName, { signature }: Score): string {
  return definitionOf(metric).label({ chrfWordOrder: Number(/\bnw:(\d+)/.exec(signature)?.[1] ?? 0) });
}

/** A signature without the number of references, which is no option of the metric. */
function optionsOf({ signature }: Score): string {
  return signature.replace(/^nrefs:\w+\|/, '');
}

export function sameMeasure(baseline?: Score, system?: Score): boolean {
  return baseline !== undefined && system !== undefined && optionsOf(baseline) === optionsOf(system);
}

export function leftOutOf(baseline: Scores, system: Scores): Contrast['leftOut'] {
  return METRIC_NAMES.flatMap((metric) => {
    const [before, after] = [baseline[metric], system[metric]];
    if (sameMeasure(before, after) || (!before && !after)) return [];
    const own = (score?: Score): Contrast['leftOut'][number]['system'] =>
      score ? { label: labelOf(metric, score), score: score.score } : null;
    const reason =
      before && after
        ? 'these are different measures, as the two differ in chrfWordOrder'
        : `the ${before ? 'system' : 'baseline'} was not scored by ${metric}`;
    return { metric, reason, baseline: own(before), system: own(after) };
  });
}
