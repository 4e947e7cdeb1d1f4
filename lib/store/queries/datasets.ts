import { BUILTIN_NAMES, builtinVersion } from '../../datasets/builtin.ts';
import { uploadedDataset, uploadedHashes, versionHash } from '../../datasets/versions.ts';
import { type DatasetVersion, pinned, type SplitHashes, type SplitStatistics } from '../../domain/dataset.ts';
import { unknownDataset, type Catalog } from '../../planning/catalog.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { openEndpoints } from '../scheduler/workers.ts';
import { uploadedVersion } from '../sweeps/datasets.ts';
import { listUploadedPredictions } from '../sweeps/uploads.ts';

export async function loadStatistics<Statistics = SplitStatistics>(
  { db }: Store,
  hashes: readonly string[],
): Promise<Map<string, Statistics>> {
  const files = await db.$queryRaw<{ hash: string; statistics: Statistics }[]>`
    SELECT hash, statistics FROM dataset_files WHERE hash = ANY(${[...new Set(hashes)]}::text[])`;
  return new Map(files.map(({ hash, statistics }) => [hash, statistics]));
}

/** The built-in sets first, then the uploaded ones by name. */
export async function loadCatalog(store: Store): Promise<Catalog> {
  const changes = await store.db.$queryRaw<(SplitHashes & { name: string; listed: boolean })[]>`
    SELECT name, train, validation, test, listed FROM dataset_changes ORDER BY name, id DESC`;
  const builtins = BUILTIN_NAMES.map((name) => builtinVersion(name)!);
  const uploaded = changes.map((change) => uploadedDataset(change.name, change));
  const versions = new Map<string, DatasetVersion>();
  const offer = (name: string, data: DatasetVersion): void => {
    if (!versions.has(name)) versions.set(name, data);
  };
  for (const data of [...builtins, ...uploaded.filter((_, at) => changes[at]!.listed)])
    offer(data.name, data);
  for (const data of [...builtins, ...uploaded]) offer(pinned(data.name, versionHash(data)), data);
  return {
    versions,
    statistics: await loadStatistics(store, uploaded.flatMap(uploadedHashes)),
    uploads: await listUploadedPredictions(store),
    endpoints: await openEndpoints(store),
  };
}

/** By its name, or by `NAME@HASH`. */
export async function findDataset(store: Store, name: string): Promise<DatasetVersion> {
  const current = builtinVersion(name) ?? (await uploadedVersion(store.db, name));
  if (current) return current;
  const catalog = await loadCatalog(store);
  const version = catalog.versions.get(name);
  if (!version) throw new NotFoundError(unknownDataset(name, catalog));
  return version;
}
