import { type Spec, settingOf, varyingSettings } from '../../../lib/domain/spec.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { ContrastOptions } from '../../../lib/reports/contrast.ts';
import type { Contrast, ContrastQuery } from '../../../lib/reports/contrast-schema.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { loadAddedColumns } from '../../../lib/store/queries/added-rows.ts';
import { finishedEvaluationOf } from '../../../lib/store/queries/experiments.ts';
import { loadPredictionsJson } from '../../../lib/store/queries/reports.ts';
import { offload } from '../threads/offload.ts';

const contrasts = memo<Contrast>(20);

/** The settings that change what a score is a score of, whatever the model wrote. */
function scoringWarnings(baseline: Spec, system: Spec): string[] {
  const names = varyingSettings([baseline, system]).filter(
    (name) => settingOf(name).group === 'scoring' || name === 'testVariant',
  );
  if (names.length === 0) return [];
  const [before, after] = [baseline, system].map((spec) =>
    names.map((name) => `${name}=${spec[name]}`).join(' '),
  );
  return [`The baseline is scored with ${before}, and the system with ${after}.`];
}

export async function compareExperiments(
  store: Store,
  baselineId: string,
  systemId: string,
  query: ContrastQuery,
): Promise<Contrast> {
  const baseline = await finishedEvaluationOf(store, baselineId);
  const system = await finishedEvaluationOf(store, systemId);
  const sides = [baseline, system].map(({ id, key, added }) => [id, key, added]);
  const contrast = await contrasts([sides, query], async () => {
    const added = {
      baseline: await loadAddedColumns(store, baseline.key, baseline.added),
      system: await loadAddedColumns(store, system.key, system.added),
    };
    const options: ContrastOptions = { ...query, added };
    return offload('contrast', [
      await loadPredictionsJson(store, baseline.id),
      await loadPredictionsJson(store, system.id),
      options,
    ]);
  });
  const ofSides = Object.entries({ baseline, system }).flatMap(([side, { imported, warnings, spec }]) => [
    ...(imported ? [`The ${side}'s result was imported from an archive, and not computed here.`] : []),
    ...warnings.map((warning) => `The ${side}, ${spec.model}: ${warning}`),
  ]);
  const twins = baseline.id === system.id ? ['Both sides are one and the same result.'] : [];
  const scoring = scoringWarnings(baseline.spec, system.spec);
  return { ...contrast, warnings: [...ofSides, ...twins, ...scoring, ...contrast.warnings] };
}
