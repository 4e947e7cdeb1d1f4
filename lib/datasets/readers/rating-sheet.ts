// A blind sheet that a rater has filled in. Rows are found by their item's id, and must still show its text.
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type { RatingKey, SheetItem } from '../../domain/rating-key.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { quote } from '../../platform/validation.ts';
import { plainText } from './cells.ts';
import { openFile, type OpenFile } from './open.ts';
import { ratingIn, refuseFaults, textOfCell } from './rating-cells.ts';
import type { Vocabulary } from './vocabulary.ts';

const SHEET: Vocabulary = {
  names: { item: ['item'], question: ['question'], prediction: ['output'], rater: ['rater'] },
  needed: ['item'],
};

export interface GivenRating {
  where: string;
  item: SheetItem;
  name: string;
  value: number;
  /** Where the sheet has a column for it. */
  rater?: string;
}

export interface FilledSheet {
  ratings: GivenRating[];
  warnings: string[];
}

const comparable = (text: string): string =>
  plainText(text)
    .replace(/^['\s]+/, '')
    .replace(/\s+/g, ' ')
    .toLowerCase();

/** A code page turns what it lacks into `?` or a look-alike, so only the ASCII of a text must have lasted. */
function couldBe(cell: string, text: string): boolean {
  const [first, ...pieces] = text.split(/[^ -~]+/) as [string, ...string[]];
  const last = pieces.pop();
  if (last === undefined) return cell === first;
  let end = first.length;
  for (const piece of pieces) {
    const at = cell.indexOf(piece, end);
    if (at < 0) return false;
    end = at + piece.length;
  }
  return cell.startsWith(first) && cell.endsWith(last) && end + last.length <= cell.length;
}

/** Tells whether a cell still shows its own item's text, and not that of another. */
function textCheck(key: RatingKey, field: 'question' | 'output'): (cell: string, item: SheetItem) => boolean {
  const all = new Set(key.items.map((item) => comparable(item[field])));
  return (cell, item) => {
    const [shown, due] = [comparable(cell), comparable(item[field])];
    return shown === due || (!all.has(shown) && couldBe(shown, due));
  };
}

interface Positions {
  item: number;
  question?: number;
  output?: number;
  rater?: number;
  ratings: [name: string, position: number][];
}

function findColumns({ header, finder }: OpenFile, key: RatingKey, warnings: string[]): Positions {
  const headings = header?.headings ?? [];
  const { columns } = finder.layoutOf(headings);
  const only = (name: string, positions: number[] = []): number | undefined => {
    if (positions.length < 2) return positions[0];
    throw new InvalidInputError(`${header!.where}: ${positions.length} columns are headed ${name}; keep one`);
  };
  const item = only('item', columns.item);
  if (item === undefined)
    throw new InvalidInputError('it has no column headed "item"; keep the header row and the first column');
  const bare = headings.map((heading) =>
    textOfCell(heading)
      .normalize('NFKC')
      .replace(/\s*\(.*\)$/s, '')
      .toLowerCase(),
  );
  const ratings = key.names.flatMap((name): Positions['ratings'] => {
    const position = only(
      name,
      [...bare.keys()].filter((at) => bare[at] === name.toLowerCase()),
    );
    if (position === undefined) warnings.push(`it has no column for ${name}`);
    return position === undefined ? [] : [[name, position]];
  });
  if (ratings.length === 0) throw new InvalidInputError(`it has no column for ${key.names.join(' or ')}`);
  const [question, output] = [only('question', columns.question), only('output', columns.prediction)];
  if (output === undefined)
    warnings.push('it has no column of outputs, so nothing shows that its rows are whole');
  const rater = only('rater', columns.rater);
  const known = new Set([item, question, output, rater, ...ratings.map(([, position]) => position)]);
  const others = headings.filter(
    (_, at) => !known.has(at) && !['', 'answer', 'reference'].includes(bare[at]!),
  );
  if (others.length > 0) warnings.push(`these columns are not read: ${others.map(quote).join(', ')}`);
  return { item, question, output, rater, ratings };
}

/** Ids and numbers are ASCII, and so the same in every code page. Only a rater's name needs the right one. */
function openSheet(bytes: Uint8Array, encoding?: string): OpenFile & { knowsAccents: boolean } {
  const named = getBOMEncoding(bytes) ? undefined : encoding;
  const knowsAccents = named !== undefined || isUtf8(bytes) || bytes.includes(0);
  return { ...openFile(bytes, SHEET, { encoding: knowsAccents ? named : 'latin1' }), knowsAccents };
}

/** Refuses the whole sheet for any rating that cannot be read, or whose output is in doubt. */
export function readSheet(bytes: Uint8Array, key: RatingKey, encoding?: string): FilledSheet {
  const file = openSheet(bytes, encoding);
  const { ratings, warnings }: FilledSheet = { ratings: [], warnings: [] };
  const columns = findColumns(file, key, warnings);
  const items = new Map(key.items.map((item) => [item.id, item]));
  const checks = (['output', 'question'] as const).map((field) => ({ field, shows: textCheck(key, field) }));
  const faults: string[] = [];
  file.each(({ cells, where }) => {
    const cellAt = (position: number | undefined): string =>
      (cells[position ?? -1] as string | undefined) ?? '';
    const refuse = (cause: string): void => void faults.push(`${where}: ${cause}`);
    const given = columns.ratings.flatMap(([name, position]) => {
      const value = ratingIn(cellAt(position), key.scale);
      if (value instanceof Object) refuse(`under ${name}, ${value.fault}`);
      return typeof value === 'number' ? [{ name, value }] : [];
    });
    if (given.length === 0) return;
    const id = textOfCell(cellAt(columns.item));
    const item = items.get(id.toLowerCase());
    if (!item) return refuse(id ? `the key has no item ${quote(id)}` : 'it has a rating, but no item');
    const moved = checks.find(
      ({ field, shows }) => columns[field] !== undefined && !shows(cellAt(columns[field]), item),
    );
    if (moved) {
      return refuse(
        `the ${moved.field} of ${item.id} is ${quote(item[moved.field])}, but the row has ` +
          `${quote(cellAt(columns[moved.field]))}; it was edited, or only some columns were sorted`,
      );
    }
    const rater = plainText(cellAt(columns.rater)) || undefined;
    if (!file.knowsAccents && /[^ -~]/.test(rater ?? ''))
      return refuse("the rater's name is not UTF-8; name its encoding with --encoding, such as windows-1252");
    ratings.push(...given.map((one) => ({ ...one, where, item, rater })));
  });
  refuseFaults(faults);
  return { ratings, warnings };
}
