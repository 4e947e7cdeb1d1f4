import type { ModelMetricName } from '../../metrics/model-metrics.ts';
import { bertScoreFamily } from './bert-score/index.ts';
import { entailmentFamily } from './entailment/index.ts';
import type { ScorerFamily } from './scorer.ts';

export const SCORERS: Record<ModelMetricName, ScorerFamily> = {
  bertScore: bertScoreFamily,
  entailment: entailmentFamily,
};
