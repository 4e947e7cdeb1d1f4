import { curveBasisOf, curvePartOf } from '../../../lib/domain/curves.ts';
import type { DatasetVersion } from '../../../lib/domain/dataset.ts';
import type { Spec } from '../../../lib/domain/spec.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { Curves } from '../../../lib/protocol/experiments.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { getCurvePoints, getExperiment } from '../../../lib/store/queries/experiments.ts';
import { offload } from '../threads/offload.ts';
import { filesOf } from './datasets.ts';

const ASK_AGAIN_MS = 60_000;

const rowCounts = memo<number | null>(1000, (rows) => (rows === null ? ASK_AGAIN_MS : undefined));

function countRows(store: Store, spec: Spec, data: DatasetVersion): Promise<number | null> {
  const { validationFraction, trainVariant } = spec;
  const part = curvePartOf(spec, data);
  return rowCounts([data, validationFraction, trainVariant], async () =>
    filesOf(store, [data, part === 'heldOut' ? 'train' : part])
      .then((files) => offload('curveRows', [spec, data], files))
      // An imported curve is worth showing although its dataset cannot be read here.
      .catch(() => null),
  );
}

/** The basis follows from what was trained, so curves of any age have one. */
export async function getCurves(store: Store, id: string): Promise<Curves> {
  const points = await getCurvePoints(store, id);
  if (points.scores.length === 0) return { ...points, basis: null };
  const { spec, training, provenance } = await getExperiment(store, id);
  const data = provenance.trainData;
  return {
    ...points,
    basis: curveBasisOf(spec, curvePartOf(spec, data), await countRows(store, spec, data)),
    keptEpoch: training?.keptEpoch,
  };
}
