import { createHash } from 'node:crypto';
import type { ColumnStatistics, SplitStatistics } from '../../domain/dataset.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { ConflictError } from '../database/errors.ts';
import type { Store, Transaction } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import { ResultsDeletedError } from './deletions.ts';

/** The driver reads bytes as one string of hex digits, and the embedded database runs one statement at a time. */
export const PIECE_BYTES = 4_000_000;

export interface DatasetFile {
  hash: string;
  /** From `packRows` or a `ColumnPacker`. */
  bytes: Uint8Array;
  statistics: SplitStatistics | ColumnStatistics;
}

/**
 * The caller has checked the rows against their hash, so they replace what was stored under it, which may be
 * damaged. A piece never changes and the list of them is written last, so a reader gets one whole file.
 */
export async function saveDatasetFile(
  { db }: Store,
  { hash, bytes, statistics }: DatasetFile,
): Promise<void> {
  const pieces: string[] = [];
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const content = bytes.subarray(start, start + PIECE_BYTES);
    const piece = createHash('sha256').update(content).digest('hex');
    await db.$executeRaw`INSERT INTO dataset_pieces (hash, content) VALUES (${piece}, ${content}) ON CONFLICT DO NOTHING`;
    pieces.push(piece);
  }
  await db.$executeRaw`
    INSERT INTO dataset_files (hash, statistics, pieces) VALUES (${hash}, ${jsonText(statistics)}::jsonb, ${pieces})
    ON CONFLICT (hash) DO UPDATE SET statistics = excluded.statistics, pieces = excluded.pieces`;
}

/** For the transaction that comes to hold these files, under the state lock. */
export async function checkFilesStored(tx: Transaction, hashes: readonly string[]): Promise<void> {
  const stored = await tx.$queryRaw<{ hash: string }[]>`
    SELECT hash FROM dataset_files WHERE hash = ANY(${hashes}::text[])
      AND NOT EXISTS (SELECT FROM unnest(pieces) piece WHERE NOT EXISTS (SELECT FROM dataset_pieces p WHERE p.hash = piece))`;
  if (stored.length < new Set(hashes).size)
    throw new ResultsDeletedError('the dataset was deleted meanwhile');
}

/** Removes those of these files that no version and no result holds. The caller has the state lock. */
export async function freeDatasetFiles(tx: Transaction, hashes: readonly string[]): Promise<void> {
  const loose = await tx.$queryRaw<{ hash: string }[]>`
    SELECT unnest(${hashes}::text[]) AS hash
    EXCEPT SELECT unnest(ARRAY[train, validation, test, train_columns, validation_columns, test_columns]) FROM dataset_changes`;
  if (loose.length === 0) return;
  // A result holds every split of its version, since an archive of it does.
  const freed = await tx.$queryRaw<{ pieces: string[] }[]>`
    DELETE FROM dataset_files WHERE hash IN (
      SELECT unnest(${loose.map(({ hash }) => hash)}::text[])
      EXCEPT SELECT unnest(ARRAY[data ->> 'train', data ->> 'validation', data ->> 'test']) FROM (
        SELECT data FROM trainings UNION SELECT data FROM evaluations UNION SELECT validation_data FROM evaluations) used)
    RETURNING pieces`;
  await tx.$executeRaw`
    DELETE FROM dataset_pieces WHERE hash IN (
      SELECT unnest(${freed.flatMap(({ pieces }) => pieces)}::text[]) EXCEPT SELECT unnest(pieces) FROM dataset_files)`;
}

export async function readDatasetPiece({ db }: Store, hash: string): Promise<Uint8Array> {
  const piece = await db.datasetPiece.findUnique({ where: { hash } });
  if (!piece) throw new ConflictError('the dataset was deleted while it was being read');
  return piece.content;
}

export async function readDatasetFile(store: Store, hash: string): Promise<Uint8Array> {
  const file = await store.db.datasetFile.findUnique({ where: { hash }, select: { pieces: true } });
  if (!file)
    throw new InvalidInputError(
      `the uploaded rows with the hash ${hash} are not in the database; their dataset may have been deleted meanwhile`,
    );
  const pieces: Uint8Array[] = [];
  for (const piece of file.pieces) pieces.push(await readDatasetPiece(store, piece));
  return Buffer.concat(pieces);
}
