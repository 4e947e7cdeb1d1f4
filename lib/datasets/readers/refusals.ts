// Each refusal of a file's columns ends in the flags that would read it.
import { columnsOption, type Choice, type Field } from '../../domain/reading.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { guessColumns } from './guess.ts';
import { areNumbers, labelOf } from './headings.ts';
import type { OpenFile } from './open.ts';
import { firstRecords, textsIn } from './records.ts';

interface Place {
  headings: readonly string[];
  where: string;
}

const HEADINGS_SHOWN = 12;

const shown = (text: string): string => JSON.stringify(text.trim().slice(0, 40));

const forShell = (word: string): string =>
  /^[\p{L}\p{N}_.=+/-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export function namesAt({ headings }: Place, positions: readonly number[]): string {
  return positions.map((position) => shown(headings[position]!)).join(' and ');
}

/** The choices that the user made before still stand among them, so that they are all that is needed. */
export function flagsFor({ finder }: OpenFile, { headings }: Place, picks: [Field, number][]): string {
  const unmet = finder.layoutOf(headings).unmet.map(String);
  const choices: Choice[] = [
    ...finder.choices.filter(
      (it) => !unmet.includes(String(it)) && picks.every(([field]) => field !== it[0]),
    ),
    ...picks.map(([field, position]): Choice => [field, labelOf(headings, position)]),
  ];
  const flags = choices.map(([field, heading]) =>
    field === 'prediction' ? `--field ${forShell(heading)}` : `--column ${forShell(`${field}=${heading}`)}`,
  );
  const [[field, heading] = []] = choices;
  const [name, value] =
    choices.length === 1 && field === 'prediction'
      ? ['field', heading!]
      : ['columns', columnsOption(choices)!];
  const encoded = encodeURIComponent(value).replace(/%3A|%2C/g, decodeURIComponent);
  return `${flags.join(' ')} (in the API, ?${name}=${encoded})`;
}

function listColumns(file: OpenFile, place: Place): string {
  const cells = areNumbers(place.headings) ? firstRecords(file, 1)[0]?.cells : undefined;
  const names = place.headings
    .slice(0, HEADINGS_SHOWN)
    .map((heading, at) =>
      cells ? `column ${heading} (${shown(textsIn(cells[at]).join())})` : shown(heading),
    );
  return `${names.join(', ')}${place.headings.length > HEADINGS_SHOWN ? ' and more' : ''}`;
}

/** What to do about a field that has no column. */
export function adviceOn(file: OpenFile, place: Place): string {
  const { picks, others } = guessColumns(file, place.headings);
  const { bare, needed } = file.finder.vocabulary;
  const asLines =
    bare && file.encoding && !file.format.startsWith('JSON') && ' If each line is one text, give --lines';
  if (picks.length === 0)
    return bare || !needed.includes('sentence')
      ? `The file needs a column for the ${needed.join(' and the ')}.${asLines || ''}`
      : 'A dataset needs the columns question, answer and sentence';
  const nameAt = (at: number): string =>
    areNumbers(place.headings) ? `column ${at + 1}` : namesAt(place, [at]);
  const reasons = picks.map(([field, at]) => `${nameAt(at)} is the ${field}`);
  const rest = others.length > 0 ? ` It could also be ${others.slice(0, 5).map(nameAt).join(' or ')}.` : '';
  return `If ${reasons.join(' and ')}, give ${flagsFor(file, place, picks)}.${rest}${asLines || ''}`;
}

export function missingColumn(file: OpenFile, place: Place, wanted: string): InvalidInputError {
  if (place.headings.length === 0)
    return new InvalidInputError(`there is no ${shown(wanted)} column: the file holds one text a row`);
  return new InvalidInputError(
    `${place.where}: there is no ${shown(wanted)} column among ${listColumns(file, place)}. ${adviceOn(file, place)}`,
  );
}

export class DisputedFieldError extends InvalidInputError {
  constructor(
    readonly field: Field,
    message: string,
  ) {
    super(message);
  }
}

export function ambiguousColumns(
  file: OpenFile,
  place: Place,
  field: Field,
  groups: readonly number[][],
): InvalidInputError {
  const names = groups.map(([first]) => namesAt(place, [first!])).join(' and ');
  const ways = groups.map((group) =>
    flagsFor(
      file,
      place,
      group.map((position) => [field, position]),
    ),
  );
  return new DisputedFieldError(
    field,
    `${place.where}: ${names} could each be the ${field}. Give ${ways.join(' or ')}`,
  );
}
