import type { Row } from '../../domain/dataset.ts';
import type { Reading, ReadOptions } from '../../domain/reading.ts';
import type { PackedColumns } from '../pack-columns.ts';
import { RowCollector } from './collector.ts';
import { FieldReader } from './fields.ts';
import { ColumnKeeper } from './kept-columns.ts';
import { openFile, type OpenFile } from './open.ts';
import type { Source } from './parquet.ts';
import { firstRecords } from './records.ts';
import { adviceOn } from './refusals.ts';
import { DATASET } from './vocabulary.ts';

export interface ReadDataset {
  rows: Row[];
  warnings: string[];
  read: Reading;
}

function rowsOfFile(file: OpenFile, keeper?: ColumnKeeper): ReadDataset {
  const [reader, collector] = [new FieldReader(file), new RowCollector()];
  reader.each((record, { columns }) => {
    if (collector.add(record, columns)) keeper?.add(record, columns);
  });
  const { rows, warnings, dropped } = collector.finish(() => adviceOn(file, firstRecords(file, 1)[0]!));
  const { question, answer, references: sentence, bracketed: _, ...others } = rows[0]!;
  const firstRow = { question, answer, sentence, ...others };
  const read = reader.reading({ kept: rows.length, dropped, firstRow });
  return { rows, warnings: [...reader.warnings, ...warnings], read };
}

/** As a user's file is stored. */
export function rowsWithColumns(file: OpenFile): ReadDataset & { columns: PackedColumns | null } {
  const keeper = new ColumnKeeper();
  const { rows, warnings, read } = rowsOfFile(file, keeper);
  const { columns, warnings: ofColumns } = keeper.finish();
  return {
    rows,
    columns,
    warnings: [...warnings, ...ofColumns],
    read: columns ? { ...read, otherColumns: columns.statistics.names } : read,
  };
}

/** Every row that is left out has a warning. */
export function readDataset(source: Source, options: ReadOptions = {}): ReadDataset {
  return rowsOfFile(openFile(source, DATASET, options));
}
