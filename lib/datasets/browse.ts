// The rows of a split as people look at them: numbered, searched, and with their kept columns.
import type { DataSource, DatasetVersion, NumberedRow, Row, Split } from '../domain/dataset.ts';
import type { Spec } from '../domain/spec.ts';
import { InvalidInputError, messageOf } from '../platform/errors.ts';
import { loadRows } from './load.ts';
import { unpackColumns } from './pack-columns.ts';
import { prepareTest } from './test-items.ts';
import { normalize } from './text.ts';
import { drawTrainingRows } from './training.ts';

export interface RowRequest {
  data: DatasetVersion;
  split: Split;
  /** The hash of the split's kept columns. */
  columns: string | null;
  /** Only the rows that a cell with these settings uses, as it reads them. */
  spec?: Spec;
  search?: string;
  /** The rows from the index `start` on, and so many at most. */
  window: { start: number; size: number };
}

export interface RowWindow {
  rows: NumberedRow[];
  /** Of the whole split, whatever the window. */
  total: number;
  matching: number;
}

async function rowsByIndex(
  { data, split, spec }: RowRequest,
  source: DataSource,
): Promise<(Row | undefined)[]> {
  if (!spec) return loadRows(data, split, source);
  const variant = split === 'test' ? spec.testVariant : spec.trainVariant;
  const rows = await loadRows(data, split, source, { variant, correctedNames: spec.correctedNames });
  if (split === 'train') {
    const drawn = new Set(drawTrainingRows(rows, spec).chosen);
    return rows.map((row) => (drawn.has(row) ? row : undefined));
  }
  const scored = Array.from<Row | undefined>({ length: rows.length });
  const { items } = prepareTest(rows, split === 'test' ? spec : { ...spec, testLimit: null });
  for (const { index, input: _, ...row } of items) scored[index] = row;
  return scored;
}

export async function browseRows(request: RowRequest, source: DataSource): Promise<RowWindow> {
  const { data, split, columns, search, window } = request;
  const rows = await rowsByIndex(request, source);
  const wanted = normalize(search?.normalize('NFC') ?? '');
  const found: RowWindow = { rows: [], total: 0, matching: 0 };

  const visit = (values: readonly string[], index: number, names: readonly string[]): void => {
    const row = rows[index];
    if (!row) return;
    found.total++;
    const { question, answer, references, subject, relation, query } = row;
    const texts =
      wanted === '' ? null : [question, answer, ...references, subject, relation, query, ...values];
    if (texts && !texts.some((text) => text && normalize(text).includes(wanted))) return;
    found.matching++;
    if (index < window.start || found.rows.length === window.size) return;
    const kept = Object.fromEntries(names.map((name, place) => [name, values[place] ?? '']));
    found.rows.push({ row: index + 1, ...row, columns: kept });
  };

  if (columns === null) rows.forEach((_, index) => visit([], index, []));
  else {
    await unpackColumns(await source.readStored(columns), columns, visit).catch((error: unknown) => {
      throw unreadableColumns(data.name, split, error);
    });
  }
  return found;
}

export function unreadableColumns(name: string, split: Split, cause: unknown): Error {
  return new InvalidInputError(
    `the kept columns of the ${split} split of "${name}" cannot be read: ${messageOf(cause)}; upload it again`,
  );
}
