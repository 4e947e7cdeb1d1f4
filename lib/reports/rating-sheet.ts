// A sheet of outputs for people to rate. Nothing in it depends on which system wrote what, or on their order.
import { KEY_FORMAT, type RatingKey, type SheetItem } from '../domain/rating-key.ts';
import type { Prediction } from '../domain/results.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { grouped } from '../platform/grouped.ts';
import { counted } from '../platform/numbers.ts';
import { seededRandom, shuffled } from '../platform/random.ts';
import { csvLine } from './formats/csv.ts';
import { oneLine } from './formats/grid.ts';

type Shown = Pick<Prediction, 'index' | 'question' | 'answer' | 'hypothesis' | 'references'>;

export interface RatedSystem {
  id: string;
  predictions: readonly Shown[];
}

export interface SheetOptions extends Pick<RatingKey, 'names' | 'scale' | 'seed' | 'lowered'> {
  rows: number;
  references: boolean;
  separator: string;
}

const tidy = (text: string): string => oneLine(text).normalize('NFC').replace(/\s+/g, ' ').trim();

/** Outputs that a rater could not tell apart are one item. */
export function shownOutput(hypothesis: string, lowered: boolean): string {
  return tidy(lowered ? hypothesis.toLowerCase() : hypothesis) || '(no output)';
}

/** With no digit and no vowel, an id is no number, date or word to any spreadsheet. */
const ID_LETTERS = 'bcdfghjklmnpqrstvwxz';
const ID_LENGTH = 12;

/** It follows from the text alone, so that no key of another sheet can give it to another output. */
function idOf(row: number, question: string, output: string): string {
  const random = seededRandom('rating item', row, question, output);
  return Array.from({ length: ID_LENGTH }, () => ID_LETTERS[Math.floor(random() * ID_LETTERS.length)]).join(
    '',
  );
}

const DATE_WORDS = /(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\p{L}*|[ap]m|[etz]/giu;

/** A spreadsheet would show 007 as 7 and 3/4 as a date. An apostrophe stops it, as `csvLine` does for formulas. */
function asText(text: string): string {
  if (/^(?:0|[1-9]\d{0,10})$/.test(text)) return text;
  const isValue = /\d/.test(text)
    ? !/\p{L}/u.test(text.replace(DATE_WORDS, ''))
    : /^(?:true|false)$/i.test(text);
  return isValue || /^['#]/.test(text) ? `'${text}` : text;
}

type SharedRow = { prediction: Shown; id: string }[];

/** Those that all systems have answered, and for which they were given the same question and answer. */
function sharedRows(systems: readonly RatedSystem[]): { rows: SharedRow[]; unshared: number } {
  const all = grouped(
    systems.flatMap(({ id, predictions }) => predictions.map((prediction) => ({ id, prediction }))),
    ({ prediction }) => prediction.index,
  );
  const askedOf = ({ prediction: { question, answer } }: SharedRow[number]): string =>
    JSON.stringify([question, answer].map(tidy)).toLowerCase();
  const rows = [...all.values()].filter(
    (row) => row.length === systems.length && new Set(row.map(askedOf)).size === 1,
  );
  return { rows, unshared: all.size - rows.length };
}

/** Each row draws its own lot, so a seed picks the same rows for other systems, and a larger sample holds a smaller. */
function sampleOf(rows: readonly SharedRow[], size: number, seed: number): SharedRow[] {
  return rows
    .map((row) => ({ row, lot: seededRandom('rating sample', seed, row[0]!.prediction.index)() }))
    .sort((first, second) => first.lot - second.lot)
    .slice(0, size)
    .map(({ row }) => row);
}

function itemsOf(shared: SharedRow, { seed, lowered }: SheetOptions): SheetItem[] {
  const [row, question] = [shared[0]!.prediction.index + 1, tidy(shared[0]!.prediction.question)];
  const authors = grouped(shared, ({ prediction }) => shownOutput(prediction.hypothesis, lowered));
  return shuffled([...authors.keys()].sort(), seededRandom('rating order', seed, row)).map((output) => ({
    id: idOf(row, question, output),
    row,
    question,
    output,
    experiments: authors.get(output)!.map(({ id }) => id),
  }));
}

/** `unshared` counts the rows that could not be drawn. */
export function blindSheet(
  systems: readonly RatedSystem[],
  options: SheetOptions,
): { sheet: string; key: RatingKey; unshared: number } {
  const { names, scale, seed, lowered, references, separator } = options;
  const { rows, unshared } = sharedRows(systems);
  if (rows.length === 0)
    throw new InvalidInputError(`the ${counted(systems.length, 'experiment')} have no test row in common`);
  const headings = ['item', 'question', 'answer', ...(references ? ['reference'] : []), 'output'];
  const lines = [[...headings, ...names.map((name) => `${name} (${scale.join(' to ')})`)]];
  const items: SheetItem[] = [];
  for (const row of sampleOf(rows, options.rows, seed)) {
    const { answer, references: sentences } = row[0]!.prediction;
    const given = [answer, ...(references ? [sentences[0]!] : [])].map(tidy);
    for (const item of itemsOf(row, options)) {
      items.push(item);
      lines.push([item.id, ...[item.question, ...given, item.output].map(asText), ...names.map(() => '')]);
    }
  }
  return {
    // Without the mark, Excel reads UTF-8 as a code page.
    sheet: `\ufeff${lines.map((line) => csvLine(line, separator)).join('')}`,
    key: { format: KEY_FORMAT, version: 1, names, scale, seed, lowered, items },
    unshared,
  };
}
