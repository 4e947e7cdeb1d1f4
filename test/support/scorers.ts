import { cpSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { folderName } from '../../lib/models/checkpoints/hub/cache.ts';
import { knownEncoder } from '../../lib/models/scorers/bert-score/known-models.ts';
import { ENTAILMENT_MODEL } from '../../lib/models/scorers/entailment/index.ts';
import { packagePath } from '../../lib/platform/paths.ts';

export const scorerFixture = (...parts: string[]) => packagePath('test', 'fixtures', 'scorers', ...parts);

/**
 * The variables under which a process finds tiny random models as roberta-large, roberta-base and bart-large-mnli,
 * and never asks the hub. A model that `without` names cannot be had.
 */
export function tinyScorers({
  without = [] as string[],
  cache = mkdtempSync(join(tmpdir(), 'verbalab-scorers-')),
} = {}) {
  const encoders = ['roberta-large', 'roberta-base'].map((name) => knownEncoder(name)!);
  for (const [fixture, id, commit] of [
    ...encoders.map((known) => ['tiny-roberta', known.id, known.pinned!.commit] as const),
    ['tiny-mnli', ENTAILMENT_MODEL.model, ENTAILMENT_MODEL.revision] as const,
  ]) {
    if (without.some((name) => id.endsWith(name))) continue;
    cpSync(scorerFixture(fixture), join(cache, folderName(id), 'snapshots', commit), { recursive: true });
  }
  return { HF_HUB_CACHE: cache, HF_HUB_OFFLINE: '1' };
}
