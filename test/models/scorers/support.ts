import { readFileSync } from 'node:fs';
import type { AddedSettings } from '../../../lib/domain/spec.ts';
import type { ScoredExample } from '../../../lib/metrics/metric.ts';
import type { ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import type { BatchingScorer } from '../../../lib/models/scorers/batching-scorer.ts';
import { SCORERS } from '../../../lib/models/scorers/registry.ts';
import { ENGINE, testBackend } from '../../support/models.ts';
import { scorerFixture } from '../../support/scorers.ts';

/** What test/oracle/scorers.py stores. */
export const expectedOf = (
  kind: 'tiny' | 'real',
): {
  examples: ScoredExample[];
  bertScore: { model: string; layer: number; scores: number[] }[];
  entailment: number[][][];
} => JSON.parse(readFileSync(scorerFixture(`${kind}.expected.json`), 'utf8'));

export const identify = (metric: ModelMetricName, settings: Partial<AddedSettings> = {}) =>
  SCORERS[metric].identify({
    metrics: [metric],
    bertScoreModel: 'roberta-large',
    bertScoreLayer: null,
    ...settings,
  });

export async function openScorer(
  metric: ModelMetricName,
  settings: Partial<AddedSettings> = {},
  engine = ENGINE,
) {
  const identity = await identify(metric, settings);
  const reports: string[] = [];
  const scorer = await SCORERS[metric].open(
    { ...identity, revision: identity.revision! },
    { backend: () => testBackend(engine), report: (line) => reports.push(line) },
  );
  return { scorer: scorer as BatchingScorer, identity, reports };
}

/** Each reference as a row of its own. */
export const pairsOf = (examples: ScoredExample[]) =>
  examples.flatMap(({ hypothesis, references }) =>
    references.map((text) => ({ hypothesis, references: [text] })),
  );
