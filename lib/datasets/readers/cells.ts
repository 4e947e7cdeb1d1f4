import { stripVTControlCharacters } from 'node:util';
import { DATASET_LIMITS } from './limits.ts';

const QUOTED_ITEM = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"/g;

/** pandas writes a list as Python prints it, `['one', "two's"]`, and NumPy leaves out the commas. */
function listIn(cell: string): string[] | string {
  if (!/^\[['"\]]/.test(cell) || cell.length > DATASET_LIMITS.fieldCharacters) return cell;
  if (!/^\[[\s,]*\]$/.test(cell.replace(QUOTED_ITEM, ''))) return cell;
  return [...cell.matchAll(QUOTED_ITEM)].map(([, single, double]) =>
    (single ?? double!).replace(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/gi, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : code.replace(/[nrt]/, ' '),
    ),
  );
}

/** Trimmed and in NFC, without invisible spaces and colour codes. */
export function plainText(raw: string): string {
  if (!/[^ -~]/.test(raw)) return raw.trim();
  return stripVTControlCharacters(raw)
    .replace(/[\ufeff\u200b]/g, '')
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/\r\n?/g, '\n')
    .normalize('NFC')
    .trim();
}

/** A number, a date and the like as text. Undefined for a nested value. */
export function scalarOf(value: unknown): string | undefined {
  if (value === null || value === undefined) return '';
  if (value instanceof Date) return value.toJSON()?.replace('T00:00:00.000Z', '') ?? '';
  return typeof value === 'object' ? undefined : String(value as number | bigint | boolean);
}

/** How R, pandas, databases, spreadsheets and people write an empty cell. Only an answer could mean them. */
export const MISSING_VALUE = /^(?:NA|#?N\/A|n\/a|NULL|null|NaN|nan|None|<NA>|\\N|[-–—])$/;

/** What a cell of answers or sentences stands for. `="007"` is how exports stop a spreadsheet from making it 7. */
export function cellValue(cell: unknown): unknown {
  if (typeof cell !== 'string') return cell;
  return /^="([^"]*)"$/.exec(cell)?.[1] ?? listIn(cell);
}
