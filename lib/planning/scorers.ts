import type { PlannedScorer } from '../domain/scoring.ts';
import { type AddedSettings, settingsOf } from '../domain/spec.ts';
import { SWEEP_LIMITS } from '../domain/sweep.ts';
import { variantOf } from '../metrics/added.ts';
import type { ModelMetricName } from '../metrics/model-metrics.ts';
import { SCORERS } from '../models/scorers/registry.ts';
import { InvalidInputError } from '../platform/errors.ts';
import type { FieldError } from '../platform/validation.ts';

export interface IdentifiedScorers {
  scorers: PlannedScorer[];
  faults: FieldError[];
  warnings: string[];
}

/** The same for all cells that ask for a metric in the same words. */
export const askedAs = (metric: ModelMetricName, settings: AddedSettings): string =>
  `${metric} ${variantOf(metric, settings)}`;

/** It is left to the first worker to find its model. */
export function unidentifiedScorer(metric: ModelMetricName, cell: AddedSettings): PlannedScorer {
  return { metric, settings: settingsOf(cell, ['added']), signature: null, revision: null, parameters: null };
}

/** Its weights in 32 bits, and the process with a batch's activations. */
export const scorerMemoryBytes = ({ parameters }: PlannedScorer): number => 7e8 + 4 * (parameters ?? 0);

/** The setting to point at where a scorer is refused. */
function choiceBehind(metric: ModelMetricName, message: string): keyof AddedSettings {
  if (metric !== 'bertScore') return 'metrics';
  return message.includes('bertScoreLayer') ? 'bertScoreLayer' : 'bertScoreModel';
}

/** Finds the models of the cells' `metrics`, each once. It downloads no weights. */
export async function identifyScorers<Cell extends AddedSettings>(
  cells: readonly Cell[],
  pointerOf: (cell: Cell, setting: keyof AddedSettings) => string,
): Promise<IdentifiedScorers> {
  const asked = new Map<string, { metric: ModelMetricName; cell: Cell }>();
  for (const cell of cells)
    for (const metric of cell.metrics) asked.set(askedAs(metric, cell), { metric, cell });
  const found: IdentifiedScorers = { scorers: [], faults: [], warnings: [] };
  const surplus = [...asked.values()][SWEEP_LIMITS.models];
  if (surplus) {
    const detail = `the metrics need ${asked.size} models, and the limit is ${SWEEP_LIMITS.models}`;
    return { ...found, faults: [{ pointer: pointerOf(surplus.cell, 'metrics'), detail }] };
  }
  for (const { metric, cell } of asked.values()) {
    try {
      const { model, signature, revision, parameters } = await SCORERS[metric].identify(cell);
      found.scorers.push({ ...unidentifiedScorer(metric, cell), signature, revision, parameters });
      if (revision === null)
        found.warnings.push(
          `${model}, for ${metric}, cannot be reached from the server, so the first worker will look for it`,
        );
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      const { message } = error;
      found.faults.push({ pointer: pointerOf(cell, choiceBehind(metric, message)), detail: message });
    }
  }
  return found;
}
