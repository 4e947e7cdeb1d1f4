import type { FileKind, Preview, ReadOptions } from '../../domain/reading.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { ColumnFinder } from './columns.ts';
import { guessColumns } from './guess.ts';
import { openFile, type OpenFile } from './open.ts';
import type { Source } from './parquet.ts';
import { textsOfFile } from './predictions.ts';
import { rowsWithColumns } from './read.ts';
import { firstRecords } from './records.ts';
import { DisputedFieldError } from './refusals.ts';
import { DATASET, PREDICTIONS } from './vocabulary.ts';

const ROWS = 5;
const COLUMNS = 100;
const CHARACTERS = 200;

function shown(cell: unknown): string {
  if (Array.isArray(cell)) return cell.slice(0, 20).map(shown).join(' | ').slice(0, CHARACTERS);
  if (cell instanceof Date) return cell.toJSON() ?? '';
  return typeof cell === 'object' || cell === undefined ? '' : String(cell as string).slice(0, CHARACTERS);
}

function outcomeOf(
  kind: FileKind,
  file: OpenFile,
): Pick<Preview, 'read' | 'warnings' | 'refusal' | 'disputed'> {
  try {
    const { read, warnings } = kind === 'dataset' ? rowsWithColumns(file) : textsOfFile(file);
    return { read: typeof read === 'function' ? read() : read, warnings, refusal: null, disputed: null };
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    const disputed = error instanceof DisputedFieldError ? error.field : null;
    return { read: null, warnings: [], refusal: error.message, disputed };
  }
}

/** Reads the whole file as an upload would, and shows its first rows even where their columns are refused. */
export function previewFile(kind: FileKind, source: Source, options: ReadOptions): Preview {
  const vocabulary = kind === 'dataset' ? DATASET : PREDICTIONS;
  const file = openFile(source, vocabulary, options);
  const records = firstRecords(file, ROWS);
  const all = file.header?.headings ?? [...new Set(records.flatMap((record) => record.headings))];
  const headings = all.slice(0, COLUMNS);
  const rows = records.map(({ headings: own, cells }) =>
    headings.length === 0
      ? [shown(cells[0])]
      : headings.map((heading, position) => shown(cells[file.header ? position : own.indexOf(heading)])),
  );
  const fieldsBy = (finder: ColumnFinder): (string | null)[] => {
    const { columns } = finder.layoutOf(all);
    return headings.map((_, at) => finder.fields.find((field) => columns[field]?.includes(at)) ?? null);
  };
  const outcome = outcomeOf(kind, file);
  const guess = outcome.refusal ? guessColumns(file, all) : null;
  const { choices } = guess ?? file.finder;
  // Nothing in the text tells a model's sentence from a person's, so among several none is guessed.
  if (guess?.others.length && kind === 'predictions') outcome.disputed = 'prediction';
  const [fields, suggested] = [fieldsBy(file.finder), fieldsBy(new ColumnFinder(vocabulary, choices))];
  return { format: file.format, headings, rows, fields, suggested, ...outcome };
}
