// The part of `score` that needs a model. It is loaded only when such a metric is asked for.
import { SETTINGS } from '../../lib/domain/settings.ts';
import { type DeviceKind, engineChoice } from '../../lib/engine/runtime/engines.ts';
import { listGpus } from '../../lib/engine/runtime/gpus.ts';
import { scoreOfRows } from '../../lib/metrics/added.ts';
import { describeScore } from '../../lib/metrics/descriptions.ts';
import type { ScoredExample } from '../../lib/metrics/metric.ts';
import type { ModelMetricName } from '../../lib/metrics/model-metrics.ts';
import type { Score } from '../../lib/metrics/scores.ts';
import { type Scored, scoreApart } from '../../lib/models/scorers/apart.ts';
import { SCORERS } from '../../lib/models/scorers/registry.ts';
import type { ScorerIdentity } from '../../lib/models/scorers/scorer.ts';
import { UnavailableError } from '../../lib/platform/errors.ts';
import { whole } from '../../lib/platform/numbers.ts';
import { openDisplay } from './display.ts';
import { allowFolder } from './model-folder.ts';
import { note } from './output.ts';

export interface ModelScoreOptions {
  bertScoreModel?: string;
  bertScoreLayer?: number;
  engine?: string;
  device?: 'auto' | DeviceKind;
}

export interface ScoreWithSentences extends Score {
  sentences: number[];
  /** Each sentence's further numbers, by their names. */
  details?: Record<string, number>[];
}

type Identity = ScorerIdentity & { revision: string };

async function identify(metric: ModelMetricName, options: ModelScoreOptions): Promise<Identity> {
  const settings = {
    metrics: [metric],
    bertScoreModel:
      options.bertScoreModel === undefined
        ? SETTINGS.bertScoreModel.default
        : allowFolder(options.bertScoreModel),
    bertScoreLayer: options.bertScoreLayer ?? null,
  };
  const { revision, ...identity } = await SCORERS[metric].identify(settings, note);
  if (revision === null)
    throw new UnavailableError(`${metric} needs ${identity.model}, which is out of reach`);
  return { ...identity, revision };
}

function summarize(name: ModelMetricName, { signature, rows }: Scored): ScoreWithSentences {
  const { details } = describeScore(name);
  return {
    ...scoreOfRows({ name, signature }, rows)!,
    sentences: rows.map(([score]) => score!),
    details:
      details && rows.map((row) => Object.fromEntries(details.map((detail, at) => [detail, row[at + 1]!]))),
  };
}

export async function scoreByModels(
  metrics: readonly ModelMetricName[],
  examples: readonly ScoredExample[],
  options: ModelScoreOptions,
): Promise<Map<string, ScoreWithSentences>> {
  const engine = engineChoice(options.engine);
  // All first, so that a wrong name does not wait for another metric's minutes.
  const identities = await Promise.all([...new Set(metrics)].map((metric) => identify(metric, options)));
  const { device: asked = 'auto' } = options;
  const device = asked !== 'auto' ? asked : (await listGpus(note)).length > 0 ? 'gpu' : 'cpu';
  const scores = new Map<string, ScoreWithSentences>();
  const display = openDisplay();
  try {
    for (const identity of identities) {
      const { metric } = identity;
      const total = examples.length;
      const onProgress = (done: number): void =>
        display.show(metric, {
          done,
          total,
          label: metric,
          detail: `${whole(done)} of ${whole(total)} rows`,
          stage: 'scoring',
        });
      onProgress(0);
      const scored = await scoreApart(
        { identity, examples, engine, device },
        { onProgress, report: (line) => display.say(line) },
      );
      display.remove(metric);
      scores.set(metric, summarize(metric, scored));
    }
  } finally {
    display.close();
  }
  return scores;
}
