import { curvePartOf } from '../domain/curves.ts';
import type { DatasetVersion, DataSource, Row } from '../domain/dataset.ts';
import type { CurvePoint } from '../domain/results.ts';
import type { Spec } from '../domain/spec.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { loadRows, loadRowsOffline } from './load.ts';
import { holdOutQuestions } from './selection.ts';

export type CurveSettings = Pick<
  Spec,
  'evalEvery' | 'validationFraction' | 'trainVariant' | 'correctedNames'
>;

export interface CurveRows {
  split: CurvePoint['split'];
  rows: readonly Row[];
}

export async function loadCurveRows(
  { settings, data }: { settings: CurveSettings; data: DatasetVersion },
  heldOut: readonly Row[],
  source: DataSource,
): Promise<CurveRows | null> {
  if (settings.evalEvery === null) return null;
  const part = curvePartOf(settings, data);
  if (part === 'heldOut') return { split: 'validation', rows: heldOut };
  if (part === 'validation') {
    const { trainVariant: variant, correctedNames } = settings;
    return { split: part, rows: await loadRows(data, part, source, { variant, correctedNames }) };
  }
  if (data.test === null) {
    throw new InvalidInputError(
      `evalEvery needs a validationFraction or a validation split, because "${data.name}" has no test split`,
    );
  }
  return { split: part, rows: await loadRows(data, part, source) };
}

/** How many rows a curve is scored on; null where finding out could take a download. */
export async function countCurveRows(
  settings: CurveSettings,
  data: DatasetVersion,
  source: DataSource,
): Promise<number | null> {
  const part = curvePartOf(settings, data);
  // Our own correction keeps every row and its question, and the authors' is another file.
  if (part === 'heldOut' && settings.trainVariant === 'authors-corrected') return null;
  const rows = await loadRowsOffline(data, part === 'heldOut' ? 'train' : part, source);
  if (!rows) return null;
  const chosen =
    part === 'heldOut' ? holdOutQuestions(rows, settings.validationFraction, 'validation').heldOut : rows;
  return chosen.filter(({ references }) => references.length > 0).length;
}
