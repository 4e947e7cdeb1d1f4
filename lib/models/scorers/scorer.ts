import type { AddedSettings } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import type { ScoredExample } from '../../metrics/metric.ts';
import type { ModelMetricName } from '../../metrics/model-metrics.ts';

/** All that decides a metric's values, besides the text. */
export interface ScorerIdentity {
  metric: ModelMetricName;
  /** The same for a short name and the hub id that it stands for. */
  model: string;
  /** Null when the model cannot be reached from here. */
  revision: string | null;
  layer?: number;
  /** That of its `Scorer`; null with the revision. Equal signatures mean equal numbers. */
  signature: string | null;
  /** For memory estimates; null when unknown. */
  parameters: number | null;
}

/** A metric's model in memory. It keeps its work on references from one call to the next. */
export interface Scorer {
  readonly backend: Pick<Backend, 'engine' | 'device'>;
  /** Names the model and its revision. */
  readonly signature: string;
  /** Some numbers for each example, of which the first is its score, on 0 to 100. */
  score(examples: readonly ScoredExample[], onProgress?: (done: number) => void): number[][];
}

export interface ScorerOptions {
  /** Sets the engine up and loads it, which may take long. */
  backend: () => Promise<Backend>;
  report: (message: string) => void;
}

/** The API imports these, so an engine may be loaded only inside `open`. */
export interface ScorerFamily {
  /** Throws `InvalidInputError` for a model that does not exist or does not suit. */
  identify(settings: AddedSettings, report?: ScorerOptions['report']): Promise<ScorerIdentity>;
  open(identity: ScorerIdentity & { revision: string }, options: ScorerOptions): Promise<Scorer>;
}
