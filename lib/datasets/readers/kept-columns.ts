import { whole } from '../../platform/numbers.ts';
import { ColumnPacker, type PackedColumns } from '../pack-columns.ts';
import { plainText, scalarOf } from './cells.ts';
import type { Columns } from './columns.ts';
import { areNumbers } from './headings.ts';
import { DATASET_LIMITS } from './limits.ts';
import { isBlank, type FileRecord } from './records.ts';

const NAME_CHARACTERS = 100;

/** Also a cut in the middle of an emoji leaves half of a pair. */
const storable = (text: string): string => text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');

function textOf(cell: unknown): string {
  if (typeof cell === 'string') return plainText(cell);
  if (Array.isArray(cell)) return cell.map(textOf).filter(Boolean).join(', ');
  if (ArrayBuffer.isView(cell)) return `(${whole(cell.byteLength)} bytes)`;
  return (
    scalarOf(cell) ??
    JSON.stringify(cell, (_, part: unknown) => (typeof part === 'bigint' ? `${part}` : part))
  );
}

/** A column of a record that is no field. */
interface Spare {
  position: number;
  name: string;
  /** Spreadsheets end their rows with empty cells under no heading. */
  onlyIfFilled: boolean;
}

function sparesOf(headings: readonly string[], columns: Columns): Spare[] {
  const read = new Set(Object.values(columns).flat());
  const numbered = areNumbers(headings);
  const taken = new Set<string>();
  return headings.flatMap((heading, position): Spare[] => {
    if (read.has(position)) return [];
    const given = numbered ? '' : plainText(heading.slice(0, NAME_CHARACTERS)).replace(/[\s\p{Cc}]+/gu, ' ');
    let name = storable(given.trim()) || `column ${position + 1}`;
    while (taken.has(name)) name += ` (column ${position + 1})`;
    taken.add(name);
    return [{ position, name, onlyIfFilled: given === '' }];
  });
}

/**
 * Keeps the columns that are read as no field, as text. No score depends on them and earlier releases took any, so
 * what passes a limit here gets a warning, and never refuses the file.
 */
export class ColumnKeeper {
  private packer: ColumnPacker | null = new ColumnPacker();
  private readonly places = new Map<string, number>();
  private readonly spares = new WeakMap<Columns, Spare[]>();
  /** The first of each kind. */
  private readonly warnings = new Map<'count' | 'length' | 'number' | 'size', string>();

  /** For each record that became a row. Records that share `columns` share their headings. */
  add({ headings, cells, where }: FileRecord, columns: Columns): void {
    if (!this.packer) return;
    if (!this.spares.has(columns)) this.spares.set(columns, sparesOf(headings, columns));
    const values: string[] = [];
    for (const { position, name, onlyIfFilled } of this.spares.get(columns)!) {
      const cell = cells[position] ?? null;
      const place = onlyIfFilled && isBlank(cell) ? undefined : this.placeOf(name);
      const text = place === undefined ? '' : this.valueOf(cell, name, where);
      if (text === '') continue;
      while (values.length < place!) values.push('');
      values[place!] = text;
    }
    this.packer.add(values);
    if (this.packer.characters <= DATASET_LIMITS.keptCharacters) return;
    this.packer = null;
    const limit = whole(DATASET_LIMITS.keptCharacters);
    this.warnings.clear();
    this.warnings.set('size', `no other column is kept: together they pass the limit of ${limit} characters`);
  }

  finish(): { columns: PackedColumns | null; warnings: string[] } {
    const columns = this.packer && this.places.size > 0 ? this.packer.finish([...this.places.keys()]) : null;
    return { columns, warnings: [...this.warnings.values()] };
  }

  private placeOf(name: string): number | undefined {
    const { places, warnings } = this;
    if (places.has(name)) return places.get(name);
    if (places.size < DATASET_LIMITS.keptColumns) return places.set(name, places.size).size - 1;
    if (!warnings.has('count')) {
      const first = JSON.stringify(name);
      warnings.set('count', `only ${places.size} other columns are kept, and none from ${first} on`);
    }
    return undefined;
  }

  private valueOf(cell: unknown, name: string, where: string): string {
    const { fieldCharacters: limit } = DATASET_LIMITS;
    const text = textOf(cell);
    const place = (): string => `first in ${JSON.stringify(name)} of ${where}`;
    if (text.length > limit && !this.warnings.has('length'))
      this.warnings.set('length', `other columns are cut at ${whole(limit)} characters, ${place()}`);
    if (Number.isInteger(cell) && !Number.isSafeInteger(cell) && !this.warnings.has('number'))
      this.warnings.set('number', `long numbers are kept rounded, ${place()}; write them as text in quotes`);
    return storable(text.slice(0, limit));
  }
}
