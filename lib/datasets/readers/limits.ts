import { InvalidInputError } from '../../platform/errors.ts';

/** For one file. `bytes` stays below the longest string that Node can hold, and `storedBytes` below 2 GiB. */
export const DATASET_LIMITS = {
  bytes: 500_000_000,
  storedBytes: 2_000_000_000,
  rows: 2_000_000,
  fieldCharacters: 10_000,
  keptColumns: 100,
  keptCharacters: 500_000_000,
} as const;

export class DatasetTooLargeError extends InvalidInputError {
  override name = 'DatasetTooLargeError';
}

export function checkByteCount(bytes: number): void {
  if (bytes > DATASET_LIMITS.bytes) {
    throw new DatasetTooLargeError(`the file is larger than the limit of ${DATASET_LIMITS.bytes / 1e6} MB`);
  }
}

/** Escapes and UTF-8 can make rows several times as long as their file. */
export function checkStoredByteCount(bytes: number): void {
  if (bytes > DATASET_LIMITS.storedBytes) {
    throw new DatasetTooLargeError(
      `as JSON, the rows are larger than the limit of ${DATASET_LIMITS.storedBytes / 1e6} MB`,
    );
  }
}

export function checkRowCount(rows: number): void {
  if (rows > DATASET_LIMITS.rows) {
    throw new DatasetTooLargeError(
      `the file has more than the limit of ${DATASET_LIMITS.rows.toLocaleString('en')} rows`,
    );
  }
}
