import { builtinCredit, isBuiltin } from '../../../lib/datasets/builtin.ts';
import { splitHashes, versionHash } from '../../../lib/datasets/versions.ts';
import {
  type Leaks,
  type Split,
  SPLITS,
  type DatasetVersion,
  type ValidationLeaks,
  withoutPin,
} from '../../../lib/domain/dataset.ts';
import type { PlannedExperiment } from '../../../lib/domain/plan.ts';
import { currentVersions } from '../../../lib/planning/catalog.ts';
import { memo } from '../../../lib/platform/memo.ts';
import { MAX_PAGE_SIZE, type Page, type PageQuery } from '../../../lib/protocol/common.ts';
import type {
  CorrectionQuery,
  Corrections,
  Dataset,
  DatasetRestoration,
  DatasetSummary,
  Upload,
  UploadQuery,
} from '../../../lib/protocol/datasets.ts';
import type { DescribedDataset } from '../../../lib/reports/types.ts';
import { ConflictError, NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { describeTransition } from '../../../lib/store/queries/dataset-history.ts';
import { findDataset, loadCatalog } from '../../../lib/store/queries/datasets.ts';
import { offsetOf, offsetPage, pageOfList } from '../../../lib/store/queries/paging.ts';
import { readDatasetFile } from '../../../lib/store/sweeps/dataset-files.ts';
import { restoreDataset, saveDatasetSplit } from '../../../lib/store/sweeps/datasets.ts';
import { deleteDataset } from '../../../lib/store/sweeps/delete-data.ts';
import { ownerOf, ownersByName } from '../../../lib/store/sweeps/owners.ts';
import type { Caller } from '../http/access.ts';
import { offload } from '../threads/offload.ts';
import type { CorrectionWindow, StoredFiles, Tasks } from '../threads/tasks.ts';
import { admitDeleter, admitUploader } from './uploader.ts';

const descriptions = memo<DescribedDataset>(100);
/** A count that is unknown until a download is asked for again. */
const leakCounts = memo<Leaks | null>(1000, (leaks) => (leaks ? undefined : 1));
const validationLeakCounts = memo<ValidationLeaks>(1000, ({ test }) => (test === null ? 1 : undefined));
const correctionWindows = memo<CorrectionWindow>(4);

const WINDOW_ROWS = 20_000;

/** Any page costs a reading of the whole file, so one reading serves all the pages that start in a window. */
export function windowFor(offset: number): [number, number] {
  const start = offset - (offset % WINDOW_ROWS);
  return [start, start + WINDOW_ROWS + MAX_PAGE_SIZE];
}

export async function filesOf(
  store: Store,
  ...wanted: [DatasetVersion, Split][]
): Promise<{ files: StoredFiles }> {
  const files: StoredFiles = {};
  for (const [data, split] of wanted) {
    const hash = data[split];
    if (data.origin === 'uploaded' && hash) files[hash] ??= await readDatasetFile(store, hash);
  }
  return { files };
}

function allFilesOf(store: Store, data: DatasetVersion): Promise<{ files: StoredFiles }> {
  return filesOf(store, ...SPLITS.map((split): [DatasetVersion, Split] => [data, split]));
}

function summarize(data: DatasetVersion, owner: string | null): DatasetSummary {
  const { name, origin } = data;
  return {
    name,
    origin,
    credit: builtinCredit(name),
    owner,
    version: versionHash(data),
    hashes: splitHashes(data),
  };
}

export async function findSplit(store: Store, name: string, split: Split): Promise<DatasetVersion> {
  const data = await findDataset(store, name);
  if (!data[split]) throw new NotFoundError(`the dataset "${name}" has no ${split} split`);
  return data;
}

export async function listDatasets(store: Store, query: PageQuery): Promise<Page<DatasetSummary>> {
  const versions = currentVersions(await loadCatalog(store));
  const owners = await ownersByName(store.db, 'dataset');
  const summaries = versions.map((data) => summarize(data, owners.get(data.name) ?? null));
  return pageOfList(summaries, query);
}

export function describeVersion(store: Store, data: DatasetVersion): Promise<DescribedDataset> {
  return descriptions([data], async () => offload('describe', [data], await allFilesOf(store, data)));
}

export async function getDataset(store: Store, name: string): Promise<Dataset> {
  const data = await findDataset(store, name);
  const owner = await ownerOf(store.db, { kind: 'dataset', name: data.name });
  return { ...summarize(data, owner), ...(await describeVersion(store, data)).statistics };
}

export async function listCorrections(
  store: Store,
  name: string,
  query: CorrectionQuery,
): Promise<Corrections> {
  const data = await findSplit(store, name, 'train');
  const offset = offsetOf(query.cursor);
  const window = windowFor(offset);
  const key: Parameters<Tasks['corrections']> = [data, query.correctedNames, window];
  const { changes, ...totals } = await correctionWindows(key, async () =>
    offload('corrections', key, await allFilesOf(store, data)),
  );
  return { ...totals, ...offsetPage(changes.slice(offset - window[0]), offset, query.limit) };
}

export function countLeakedQuestions(store: Store, cell: PlannedExperiment): Promise<Leaks | null> {
  const [training, test, { testLimit }] = [cell.training.data, cell.evaluation.data, cell.spec];
  return leakCounts([training, test, testLimit], async () =>
    offload('leaks', [training, test, testLimit], await filesOf(store, [training, 'train'], [test, 'test'])),
  );
}

export function countValidationLeaks(
  store: Store,
  training: DatasetVersion,
  test: DatasetVersion,
): Promise<ValidationLeaks> {
  return validationLeakCounts([training, test], async () =>
    offload(
      'validationLeaks',
      [training, test],
      await filesOf(store, [training, 'train'], [training, 'validation'], [test, 'test']),
    ),
  );
}

function refusePin(written: string, { name }: DatasetVersion, deed: string): void {
  if (written === name) return;
  throw new ConflictError(`"${written}" is a version, which never changes; ${deed} the dataset "${name}"`);
}

/** Throws unless the name is that of an uploaded dataset, and no pin. */
async function checkChangeable(store: Store, name: string, deed: string): Promise<void> {
  const data = await findDataset(store, name);
  if (data.origin === 'builtin')
    throw new ConflictError(`"${data.name}" is a built-in dataset, which never changes`);
  refusePin(name, data, deed);
}

/** Nothing is written until the whole file has been read, so a failed upload changes nothing. */
export async function uploadSplit(
  store: Store,
  caller: Caller,
  { name, split, ...options }: { name: string; split: Split } & UploadQuery,
  readFile: () => Promise<Buffer>,
  signal: AbortSignal,
): Promise<Upload> {
  if (isBuiltin(name)) throw new ConflictError(`"${name}" is a built-in dataset; upload under another name`);
  const known = withoutPin(name) === name ? undefined : (await loadCatalog(store)).versions.get(name);
  if (known) refusePin(name, known, 'upload to');
  const uploader = await admitUploader(store, caller, { kind: 'dataset', name });
  const file = await readFile();
  const upload = await offload('readUpload', [split, file, options], { signal, moved: [file] });
  const saved = await saveDatasetSplit(store, { name, split, ...upload }, uploader);
  const { current, previous } = await describeTransition(store, saved);
  const old = previous?.splits[split];
  const sameRows = old?.hash === upload.hash;
  return {
    rows: upload.statistics.rows,
    warnings: upload.warnings,
    hash: upload.hash,
    read: upload.read,
    version: current.version,
    replaced: old && !sameRows ? { hash: old.hash, rows: old.rows, version: previous.version } : null,
    ...(sameRows && old.columns && { replacedColumns: { ...old.columns, entry: previous!.id } }),
  };
}

export async function restoreVersion(
  store: Store,
  caller: Caller,
  { name, version }: { name: string; version: string },
): Promise<DatasetRestoration> {
  await checkChangeable(store, name, 'restore it in');
  const uploader = await admitUploader(store, caller, { kind: 'dataset', name });
  const { current, previous } = await describeTransition(
    store,
    await restoreDataset(store, name, version, uploader),
  );
  return { restored: current, replaced: previous };
}

export async function removeDataset(store: Store, caller: Caller, name: string): Promise<void> {
  await checkChangeable(store, name, 'it goes only with all of');
  await deleteDataset(store, name, await admitDeleter(store, caller, { kind: 'dataset', name }));
}
