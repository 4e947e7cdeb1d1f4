import type { ScoredExample } from '../../lib/metrics/metric.ts';
import { SCORERS } from '../../lib/models/scorers/registry.ts';
import type { ScorerIdentity } from '../../lib/models/scorers/scorer.ts';
import { backendFor, type Settings } from './engine.ts';

export async function scorer(
  settings: Settings & { identity: ScorerIdentity & { revision: string } },
): Promise<(examples: ScoredExample[]) => number[][]> {
  const { identity } = settings;
  const options = { backend: () => backendFor(settings), report: console.error };
  const opened = await SCORERS[identity.metric].open(identity, options);
  return (examples) => opened.score(examples);
}
