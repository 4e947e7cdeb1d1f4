import type { Row } from '../../domain/dataset.ts';
import type { Field } from '../../domain/reading.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { bracketedAnswer, firstBracketedAnswer, locateAnswer } from '../answers.ts';
import { normalize } from '../text.ts';
import { cellValue, MISSING_VALUE, plainText, scalarOf } from './cells.ts';
import type { Columns } from './columns.ts';
import { checkRowCount, DATASET_LIMITS } from './limits.ts';
import { isBlank, type FileRecord } from './records.ts';

const WARNINGS = {
  noQuestion: 'left out for having no question',
  note: 'left out for having neither an answer nor a sentence',
  noSentence: 'without a sentence (no reference), so neither trained on nor scored',
  unmaskable: 'with a sentence in which the answer cannot be found, which is scored but not trained on',
} as const;

type WarningKind = keyof typeof WARNINGS;

const PLACES_SHOWN = 5;

function cleanText(raw: string, field: Field, where: string): string {
  if (raw.length > DATASET_LIMITS.fieldCharacters) {
    throw new InvalidInputError(
      `${where}: the ${field} has ${raw.length} characters, and the limit is ${DATASET_LIMITS.fieldCharacters}`,
    );
  }
  if (!/[^ -~]/.test(raw)) return raw.trim();
  // Postgres can store neither of these.
  if (raw.includes('\0'))
    throw new InvalidInputError(`${where}: the ${field} holds a NUL character; remove it`);
  if (/\p{Surrogate}/u.test(raw)) {
    throw new InvalidInputError(`${where}: the ${field} holds half of a Unicode surrogate pair; remove it`);
  }
  return plainText(raw);
}

function scalarText(value: unknown, field: Field, where: string): string {
  if (typeof value === 'string') return cleanText(value, field, where);
  const text = scalarOf(value);
  if (text !== undefined && (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    return text;
  const found = typeof value === 'number' ? 'a number too long to be read exactly' : 'a nested value';
  throw new InvalidInputError(`${where}: the ${field} is ${found}; write it as text in quotes`);
}

/** A cell may hold a list: several sentences, or an answer of several items. */
function textsOf(cell: unknown, field: Field, where: string): string[] {
  const isList = Array.isArray(cell) && (field === 'sentence' || field === 'answer');
  const texts: string[] = [];
  for (const value of isList ? (cell as unknown[]) : [cell]) {
    const text = scalarText(value, field, where);
    if (text !== '' && (field === 'answer' || !MISSING_VALUE.test(text))) texts.push(text);
  }
  return texts;
}

/** The items of a list are one answer. SQuAD's, known by their offsets, are several wordings of one. */
function answerOf({ headings, cells, where }: FileRecord, position: number, sentences: string[]): string {
  const isStated = (text: string): boolean => sentences.some((it) => normalize(it).includes(normalize(text)));
  const [cell, value] = [cells[position], cellValue(cells[position])];
  const items = textsOf(value !== cell && isStated(cell as string) ? cell : value, 'answer', where);
  if (items.length < 2) return items[0] ?? '';
  const distinct = [...new Set(items)];
  const parent = /^.+\./.exec(headings[position]!)?.[0];
  if (parent && headings.some((heading) => heading.startsWith(parent) && /start/i.test(heading)))
    return distinct.filter(isStated).toSorted((a, b) => b.length - a.length)[0] ?? items[0]!;
  return (distinct.length < items.length && !isStated(items.join(', ')) ? distinct : items).join(', ');
}

function bracketsAnswer(sentence: string, answer: string): boolean {
  const span = bracketedAnswer(sentence);
  return span !== null && normalize(span.answer) === normalize(answer);
}

type RecordFields = Partial<Pick<Row, 'question' | 'subject' | 'relation' | 'query'>> & {
  references: string[];
  /** The answer in the record's own column. */
  given: string;
};

export function fieldsIn(record: FileRecord, columns: Columns): RecordFields {
  const { headings, cells, where } = record;
  if (headings.length === 0 && cells[0] !== null) {
    throw new InvalidInputError(
      `${where}: a row must be an object such as {"question", "answer", "sentence"}`,
    );
  }
  const texts = (field: Field): string[] =>
    columns[field]?.flatMap((at) =>
      textsOf(field === 'sentence' ? cellValue(cells[at]) : cells[at], field, where),
    ) ?? [];
  const [question] = texts('question');
  const references = texts('sentence');
  const given = columns.answer ? answerOf(record, columns.answer[0]!, references) : '';
  const [[subject], [relation], [query]] = [texts('subject'), texts('relation'), texts('query')];
  return { question, references, given, subject, relation, query };
}

/** Turns the records of any format into rows, and keeps what is to be said about them. */
export class RowCollector {
  private readonly rows: Row[] = [];
  private readonly noted = new Map<WarningKind, { count: number; places: string[] }>();

  /** False for a record that is left out. */
  add(record: FileRecord, columns: Columns): boolean {
    const { cells, where } = record;
    const { question, references, given, subject, relation, query } = fieldsIn(record, columns);
    if (!question || !(references.length > 0 || given || subject || relation || query)) {
      if (!cells.every(isBlank)) this.note(question ? 'note' : 'noQuestion', where);
      return false;
    }
    const row: Row = { question, answer: given || (firstBracketedAnswer(references) ?? ''), references };
    if (!given || references.some((sentence) => bracketsAnswer(sentence, given))) row.bracketed = true;
    if (subject) row.subject = subject;
    if (relation) row.relation = relation;
    if (query) row.query = query;
    if (references.length === 0) this.note('noSentence', where);
    if (references.some((sentence) => typeof locateAnswer(normalize(sentence), row) === 'string')) {
      this.note('unmaskable', where);
    }
    checkRowCount(this.rows.push(row));
    return true;
  }

  /** `advice` says which column might hold the answers. */
  finish(advice: () => string): { rows: Row[]; warnings: string[]; dropped: number } {
    const { rows } = this;
    const warnings = [...this.noted].map(([kind, { count, places }]) => {
      const more = count > places.length ? ` and ${count - places.length} more` : '';
      return `${count} ${count === 1 ? 'row' : 'rows'} ${WARNINGS[kind]}: ${places.join(', ')}${more}`;
    });
    const refuse = (cause: string): never => {
      throw new InvalidInputError([cause, ...warnings].join('; '));
    };
    if (rows.length === 0) refuse('the file has no rows');
    if (rows.every((row) => row.references.length === 0)) refuse('no row has a sentence');
    if (rows.every((row) => row.answer === '')) {
      refuse(`no row has an answer, in a column or in [brackets] in its sentence. ${advice()}`);
    }
    // A row without an answer cannot show whether it would bracket one, so it follows the rest of its file.
    if (!rows.some((row) => row.bracketed && row.answer !== '')) for (const row of rows) delete row.bracketed;
    const dropped = (this.noted.get('noQuestion')?.count ?? 0) + (this.noted.get('note')?.count ?? 0);
    return { rows, warnings, dropped };
  }

  private note(kind: WarningKind, where: string): void {
    const entry = this.noted.get(kind) ?? { count: 0, places: [] };
    if (entry.count++ < PLACES_SHOWN) entry.places.push(where);
    this.noted.set(kind, entry);
  }
}
