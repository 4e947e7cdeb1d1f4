import {
  SPLITS,
  type DataSource,
  type MainSplit,
  type Row,
  type Split,
  type DatasetVersion,
  type CorrectionReport,
} from '../domain/dataset.ts';
import type { Spec } from '../domain/spec.ts';
import { InvalidInputError, messageOf } from '../platform/errors.ts';
import { BUILTINS, builtinVersion, isBuiltin, readShipped, type Builtin } from './builtin.ts';
import { correctRows } from './correction.ts';
import { fetchPinned, readPinnedOffline } from './download.ts';
import { findHallucinatedNames } from './hallucinations.ts';
import { unpackRows } from './pack.ts';
import { readDataset } from './readers/read.ts';
import { holdOutQuestions } from './selection.ts';

export interface VariantChoice {
  variant: Spec['trainVariant'];
  correctedNames: number;
}

function lacks({ name }: DatasetVersion, split: Split): Error {
  return new InvalidInputError(`the dataset "${name}" has no ${split} split`);
}

function hashOf(data: DatasetVersion, split: Split): string {
  const hash = data[split];
  if (!hash) throw lacks(data, split);
  return hash;
}

function builtinSplit(data: DatasetVersion, split: Split): MainSplit {
  if (split === 'validation') throw lacks(data, split);
  return split;
}

function builtinFor(data: DatasetVersion, split: MainSplit): Builtin {
  if (isBuiltin(data.name) && builtinVersion(data.name)?.[split] === data[split]) return BUILTINS[data.name];
  throw new InvalidInputError(
    `the built-in dataset "${data.name}" is not the one that this run was planned with: ` +
      'run the same release of verbalab everywhere, and submit the sweep again',
  );
}

function builtinRows({ testShare }: Builtin, split: MainSplit, bytes: Uint8Array): Row[] {
  const { rows } = readDataset(bytes);
  if (testShare === undefined) return rows;
  const { kept, heldOut } = holdOutQuestions(rows, testShare, 'test');
  return split === 'train' ? kept : heldOut;
}

async function loadUploaded(data: DatasetVersion, split: Split, source: DataSource): Promise<Row[]> {
  const hash = hashOf(data, split);
  const bytes = await source.readStored(hash);
  try {
    return unpackRows(bytes, hash);
  } catch (error) {
    throw new InvalidInputError(
      `the stored ${split} split of "${data.name}" cannot be read: ${messageOf(error)}; upload it again`,
    );
  }
}

async function loadRaw(data: DatasetVersion, wanted: Split, source: DataSource): Promise<Row[]> {
  if (data.origin === 'uploaded') return loadUploaded(data, wanted, source);
  const split = builtinSplit(data, wanted);
  const builtin = builtinFor(data, split);
  const bytes = builtin.files ? await fetchPinned(builtin.files[split], source) : readShipped(split);
  return builtinRows(builtin, split, bytes);
}

/** The raw rows, or null where that would take a download. */
export async function loadRowsOffline(
  data: DatasetVersion,
  wanted: Split,
  source: DataSource,
): Promise<Row[] | null> {
  if (data.origin === 'uploaded') return loadRaw(data, wanted, source);
  const split = builtinSplit(data, wanted);
  const builtin = builtinFor(data, split);
  const bytes = builtin.files ? await readPinnedOffline(builtin.files[split]) : readShipped(split);
  return bytes && builtinRows(builtin, split, bytes);
}

async function loadAuthorsCorrected(
  data: DatasetVersion,
  split: MainSplit,
  source: DataSource,
): Promise<Row[]> {
  const files = data.origin === 'builtin' && builtinFor(data, split).authorsCorrected;
  if (!files) throw new InvalidInputError(`the dataset "${data.name}" has no authors-corrected variant`);
  return readDataset(await fetchPinned(files[split], source)).rows;
}

/** A `corrected` split takes its names from the whole training split of its own dataset. */
export async function loadRows(
  data: DatasetVersion,
  split: Split,
  source: DataSource,
  { variant, correctedNames }: VariantChoice = { variant: 'raw', correctedNames: 0 },
): Promise<Row[]> {
  if (variant === 'authors-corrected') return loadAuthorsCorrected(data, builtinSplit(data, split), source);
  const rows = await loadRaw(data, split, source);
  if (variant === 'raw') return rows;
  const train = split === 'train' ? rows : await loadRaw(data, 'train', source);
  return correctRows(rows, findHallucinatedNames(train, correctedNames)).rows;
}

/** The raw rows of every split; null for one that the dataset lacks. */
export async function loadSplits(
  data: DatasetVersion,
  source: DataSource,
): Promise<Record<Split, Row[] | null>> {
  const load = async (split: Split): Promise<Row[] | null> =>
    data[split] ? loadRaw(data, split, source) : null;
  return { train: await load('train'), validation: await load('validation'), test: await load('test') };
}

export async function loadCorrectionReport(
  data: DatasetVersion,
  correctedNames: number,
  source: DataSource,
): Promise<CorrectionReport> {
  const rows = await loadSplits(data, source);
  if (!rows.train) throw lacks(data, 'train');
  const names = findHallucinatedNames(rows.train, correctedNames);
  const changes = SPLITS.flatMap((split) =>
    correctRows(rows[split] ?? [], names).changes.map((change) => ({
      split,
      ...change,
      row: change.index + 1,
    })),
  );
  return {
    names: names.map((name) => ({
      name,
      rows: changes.filter((change) => change.names.includes(name)).length,
    })),
    changes,
  };
}
