/** The metrics that need a model, and so a worker. A cell has one only if its `metrics` asks for it. */
export const MODEL_METRIC_NAMES = ['bertScore', 'entailment'] as const;

export type ModelMetricName = (typeof MODEL_METRIC_NAMES)[number];
