import type { Split, SplitStatistics } from '../domain/dataset.ts';
import type { Reading, ReadOptions } from '../domain/reading.ts';
import { packRows } from './pack.ts';
import type { PackedColumns } from './pack-columns.ts';
import { DATASET_LIMITS } from './readers/limits.ts';
import { openFile } from './readers/open.ts';
import { unpacked } from './readers/parquet.ts';
import { rowsWithColumns } from './readers/read.ts';
import { DATASET } from './readers/vocabulary.ts';
import { splitStatistics } from './statistics.ts';
import { checkUsable } from './usable.ts';

export interface PackedSplit {
  hash: string;
  bytes: Uint8Array;
  statistics: SplitStatistics;
  columns: PackedColumns | null;
  warnings: string[];
  read: Reading;
}

/** From a user's file to all that is stored of it. */
export async function packSplit(split: Split, file: Uint8Array, options: ReadOptions): Promise<PackedSplit> {
  const source = await unpacked(file, DATASET_LIMITS.bytes);
  const { rows, ...others } = rowsWithColumns(openFile(source, DATASET, options));
  const statistics = splitStatistics(rows);
  checkUsable(split, rows, statistics);
  return { ...packRows(rows), statistics, ...others };
}
