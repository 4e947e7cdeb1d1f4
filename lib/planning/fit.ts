import { type Objection, type Spec, withMetrics } from '../domain/spec.ts';
import { SWEEP_LIMITS } from '../domain/sweep.ts';
import { isUploaded } from '../domain/upload.ts';
import type { ModelIdentity } from '../models/family.ts';
import { familyFor } from '../models/lookup.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { paced } from '../platform/paced.ts';
import type { Catalog } from './catalog.ts';
import { objectionToPrompt, promptWarnings } from './prompt-checks.ts';
import { UnusedSettings } from './unused-settings.ts';
import { asUploaded, uploadFor } from './uploaded.ts';
import { withoutHoldOut } from './validation-split.ts';

type Revision = string | null;

const TOO_MANY_UPLOADS: Objection = {
  setting: 'model',
  message: `a sweep may have at most ${SWEEP_LIMITS.uploadedCells} cells of uploaded predictions`,
};

export interface FittedCell {
  /** As the sweep asks for it. */
  cell: Spec;
  spec: Spec;
  /** Of its model, which may depend on the cell. */
  revision: Revision;
}

/**
 * Takes from each cell the settings that its model or its data cannot have, after which some cells are equal and
 * count once. A cell that cannot be made to fit goes to `refuse`, and what its author should know to `warnings`.
 */
export async function fitToModels(
  cells: readonly Spec[],
  identities: ReadonlyMap<string, ModelIdentity>,
  catalog: Catalog,
  refuse: (cell: Spec, objection: Objection) => void,
  warnings: string[],
): Promise<FittedCell[]> {
  const { versions, uploads } = catalog;
  const fitted: FittedCell[] = [];
  const seen = new Map<string, Spec>();
  const unused = new UnusedSettings();
  const ofPrompts = new Set<string>();
  const withVectors = new Map<string, Promise<string>>();
  let uploaded = 0;

  async function fit(cell: Spec): Promise<[Spec, Revision]> {
    const { model, wordVectors } = cell;
    if (isUploaded(model)) {
      const upload = uploadFor(cell, versions.get(cell.testDataset)!, uploads);
      return [asUploaded(cell, upload), upload.hash];
    }
    const { revision } = identities.get(model)!;
    if (wordVectors === null) return [cell, revision];
    const family = familyFor(model);
    if (!family.revisionWith) return [{ ...cell, wordVectors: null }, revision];
    const pair = JSON.stringify([model, wordVectors]);
    if (!withVectors.has(pair)) withVectors.set(pair, family.revisionWith(wordVectors));
    return [cell, await withVectors.get(pair)!];
  }

  for await (const cell of paced(cells)) {
    const usable = unused.takeFrom(withoutHoldOut(cell, catalog), identities.get(cell.model)!);
    const objection = objectionToPrompt(usable);
    if (objection) {
      refuse(cell, objection);
      continue;
    }
    for (const warning of promptWarnings(usable)) ofPrompts.add(warning);
    const outcome = await fit(usable).catch((error: unknown) => {
      if (!(error instanceof InvalidInputError)) throw error;
      refuse(cell, { setting: isUploaded(cell.model) ? 'model' : 'wordVectors', message: error.message });
    });
    if (!outcome) continue;
    const [spec, revision] = outcome;
    const identity = JSON.stringify(Object.values({ ...spec, metrics: null }));
    const first = seen.get(identity);
    if (first) {
      first.metrics = withMetrics(first, spec.metrics).metrics;
      continue;
    }
    seen.set(identity, spec);
    if (!isUploaded(spec.model) || ++uploaded <= SWEEP_LIMITS.uploadedCells)
      fitted.push({ cell, spec, revision });
    else if (uploaded === SWEEP_LIMITS.uploadedCells + 1) refuse(cell, TOO_MANY_UPLOADS);
  }
  for (const objection of unused.objections()) refuse(...objection);
  warnings.push(...unused.warnings(), ...ofPrompts);
  return fitted;
}
