import { isDeepStrictEqual } from 'node:util';
import type { PackedColumns } from '../../datasets/pack-columns.ts';
import { splitHashes, uploadedDataset, versionHash } from '../../datasets/versions.ts';
import { type DatasetVersion, type Split, type SplitHashes, SPLITS } from '../../domain/dataset.ts';
import { storableText } from '../../platform/storable.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store, Transaction } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import type { DatasetChange } from '../generated/client.ts';
import { checkFilesStored, type DatasetFile, saveDatasetFile } from './dataset-files.ts';
import { outlastDeletions } from './deletions.ts';
import { claimForUpload, type Uploader } from './owners.ts';

export interface DatasetUpload extends DatasetFile {
  name: string;
  split: Split;
  columns?: PackedColumns | null;
  warnings?: string[];
}

export interface Transition {
  current: DatasetChange;
  /** Null where the name was free, or had these very rows and columns. */
  previous: DatasetChange | null;
}

/** The files of a version: the rows of each split, and its kept columns. */
export type Contents = SplitHashes & Record<`${Split}Columns`, string | null>;

export function contentsOf(given: Partial<Contents>): Contents {
  const { trainColumns = null, validationColumns = null, testColumns = null } = given;
  return { ...splitHashes(given), trainColumns, validationColumns, testColumns };
}

export function filesIn(given: Partial<Contents>): string[] {
  return SPLITS.flatMap((split) => [given[split] ?? [], given[`${split}Columns`] ?? []].flat());
}

/** Entries that differ only in their columns share a version, and this tells them apart. */
export const entryId = (change: DatasetChange): string => `${versionHash(change)}-${change.id}`;

function lastChange(db: Transaction, name: string): Promise<DatasetChange | null> {
  const where = { name: storableText(name), listed: true };
  return db.datasetChange.findFirst({ where, orderBy: { id: 'desc' } });
}

/** The newest first, with the versions that are not listed. */
export function changesOf(db: Transaction, name: string): Promise<DatasetChange[]> {
  return db.datasetChange.findMany({ where: { name: storableText(name) }, orderBy: { id: 'desc' } });
}

/** Gives some splits of a name other files, by adding to its history. The caller has claimed the name. */
export async function changeDataset(
  tx: Transaction,
  name: string,
  files: Partial<Contents>,
  { cause, author, warnings = [] }: { cause: DatasetChange['cause']; author: string; warnings?: string[] },
): Promise<Transition> {
  const previous = await lastChange(tx, name);
  const contents = contentsOf({ ...previous, ...files });
  if (previous && isDeepStrictEqual(contentsOf(previous), contents))
    return { current: previous, previous: null };
  const data = {
    name: storableText(name),
    ...contents,
    cause,
    author: storableText(author),
    warnings: warnings.map(storableText),
  };
  return { current: await tx.datasetChange.create({ data }), previous };
}

export function saveDatasetSplit(
  store: Store,
  upload: DatasetUpload,
  uploader: Uploader,
): Promise<Transition> {
  const { name, split, hash, columns, warnings } = upload;
  const files = { [split]: hash, [`${split}Columns`]: columns?.hash ?? null };
  return outlastDeletions(async () => {
    await saveDatasetFile(store, upload);
    if (columns) await saveDatasetFile(store, columns);
    return changeState(store, async (tx) => {
      await claimForUpload(tx, { kind: 'dataset', name }, uploader);
      await checkFilesStored(tx, filesIn(files));
      return changeDataset(tx, name, files, { cause: 'upload', author: uploader.name, warnings });
    });
  });
}

/** Every split becomes what it was in that entry, or in the last one of that version. One that it lacks goes. */
export function restoreDataset(
  store: Store,
  name: string,
  version: string,
  uploader: Uploader,
): Promise<Transition> {
  return changeState(store, async (tx) => {
    await claimForUpload(tx, { kind: 'dataset', name }, uploader);
    const history = (await changesOf(tx, name)).filter(({ listed }) => listed);
    const wanted = history.find((change) => [versionHash(change), entryId(change)].includes(version));
    if (!wanted) {
      throw new NotFoundError(
        `the dataset "${name}" has no version ${JSON.stringify(version)}; give a hash from the list of its versions`,
      );
    }
    return changeDataset(tx, name, contentsOf(wanted), { cause: 'restore', author: uploader.name });
  });
}

export async function uploadedVersion(db: Transaction, name: string): Promise<DatasetVersion | null> {
  const change = await lastChange(db, name);
  return change && uploadedDataset(name, change);
}
