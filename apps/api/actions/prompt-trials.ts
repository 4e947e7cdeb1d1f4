import { asksForPrompt } from '../../../lib/domain/prompt.ts';
import type { Objection, Spec } from '../../../lib/domain/spec.ts';
import type { Catalog } from '../../../lib/planning/catalog.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { offload } from '../threads/offload.ts';
import { filesOf } from './datasets.ts';

/** Each reads a dataset, so a large grid leaves the rest to its trainers. */
const MOST_TRIALS = 20;

/** For one submission: tries the first cell of each model, prompt, number of shots and pair of datasets. */
export function promptTrials(
  store: Store,
  { versions }: Catalog,
): (spec: Spec, modelRevision: string | null) => Promise<Objection[]> {
  const tried = new Set<string>();
  return async (spec, modelRevision) => {
    const kind = JSON.stringify([spec.model, spec.prompt, spec.shots, spec.dataset, spec.testDataset]);
    if (!asksForPrompt(spec) || tried.has(kind) || tried.size === MOST_TRIALS) return [];
    tried.add(kind);
    const [training, test] = [versions.get(spec.dataset)!, versions.get(spec.testDataset)!];
    if (!training.train || !test.test) return [];
    const files = await filesOf(store, [training, 'train'], [test, 'test']);
    return offload('tryPrompts', [{ spec, modelRevision, training, test }], files);
  };
}
