import type { RowRequest, RowWindow } from '../../../lib/datasets/browse.ts';
import { type Split, withoutPin } from '../../../lib/domain/dataset.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { RowPage, RowQuery } from '../../../lib/protocol/datasets.ts';
import { NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { keptColumnsOf } from '../../../lib/store/queries/dataset-columns.ts';
import { getExperiment } from '../../../lib/store/queries/experiments.ts';
import { offsetOf, toPage } from '../../../lib/store/queries/paging.ts';
import { readDatasetFile } from '../../../lib/store/sweeps/dataset-files.ts';
import { offload } from '../threads/offload.ts';
import { filesOf, findSplit, windowFor } from './datasets.ts';

type Source = Pick<RowRequest, 'data' | 'spec' | 'columns'>;

const rowWindows = memo<RowWindow>(4);

async function sourceByName(store: Store, name: string, split: Split): Promise<Source> {
  const data = await findSplit(store, name, split);
  return { data, columns: await keptColumnsOf(store.db, data.name, split, data[split]!) };
}

/** A result knows its rows by their hash, also where no version of the name has them. */
async function sourceOfExperiment(store: Store, name: string, split: Split, id: string): Promise<Source> {
  const { spec, provenance } = await getExperiment(store, id);
  const written = split === 'test' ? spec.testDataset : spec.dataset;
  if (name !== written && name !== withoutPin(written))
    throw new InvalidInputError(`the ${split} rows of ${id} are those of "${written}", not of "${name}"`);
  const data = provenance[`${split}Data`];
  if (!data) throw new NotFoundError(`the experiment ${id} has no ${split} split`);
  const columnsUnder = (one: string): Promise<string | null> =>
    keptColumnsOf(store.db, one, split, data[split]!);
  return { data, spec, columns: (await columnsUnder(written)) ?? (await columnsUnder(withoutPin(written))) };
}

async function readWindow(store: Store, request: RowRequest): Promise<RowWindow> {
  const { data, split, spec, columns } = request;
  // A corrected split takes its names from the training split.
  const corrected = spec && [spec.trainVariant, spec.testVariant].includes('corrected');
  const { files } = await filesOf(store, [data, split], [data, corrected ? 'train' : split]);
  if (columns !== null) files[columns] = await readDatasetFile(store, columns);
  return offload('browse', [request], { files });
}

export async function listRows(store: Store, name: string, split: Split, query: RowQuery): Promise<RowPage> {
  const { experiment, search, from = 1, cursor, limit } = query;
  const source = await (experiment === undefined
    ? sourceByName(store, name, split)
    : sourceOfExperiment(store, name, split, experiment));
  const offset = Math.max(offsetOf(cursor), from - 1);
  const [start, end] = windowFor(offset);
  const request = { ...source, split, search, window: { start, size: end - start } };
  const { rows, ...counts } = await rowWindows([request], () => readWindow(store, request));
  const following = rows.filter(({ row }) => row > offset);
  return {
    ...toPage(
      following,
      limit,
      ({ row }) => row - 1,
      (row) => row,
    ),
    ...counts,
  };
}
