import { createHash } from 'node:crypto';
import { type DatasetVersion, type SplitHashes, SPLITS, VERSION_HASH_DIGITS } from '../domain/dataset.ts';

export function splitHashes({ train, validation, test }: Partial<SplitHashes>): SplitHashes {
  return { train: train ?? null, validation: validation ?? null, test: test ?? null };
}

/** The stored files of its rows. */
export function uploadedHashes(data: DatasetVersion): string[] {
  return data.origin === 'uploaded' ? SPLITS.flatMap((split) => data[split] ?? []) : [];
}

/** Without a validation split it has no such field, like the versions that are stored with older results. */
export function uploadedDataset(name: string, { train, validation, test }: SplitHashes): DatasetVersion {
  return { name, origin: 'uploaded', train, test, ...(validation !== null && { validation }) };
}

/** The same rows give the same hash under any name and in any store. People write it down, so it must never change. */
export function versionHash(hashes: Partial<SplitHashes>): string {
  const { train, validation, test } = splitHashes(hashes);
  const digest = createHash('sha256')
    .update(JSON.stringify([train, validation, test]))
    .digest('hex');
  return digest.slice(0, VERSION_HASH_DIGITS);
}
