// A file of questions and answers, which are to be put into sentences.
import type { Row } from '../../domain/dataset.ts';
import type { ReadOptions } from '../../domain/reading.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { firstBracketedAnswer } from '../answers.ts';
import { fieldsIn } from './collector.ts';
import { FieldReader } from './fields.ts';
import { openFile, type OpenFile } from './open.ts';
import type { Source } from './parquet.ts';
import { isBlank } from './records.ts';
import { DATASET, type Vocabulary } from './vocabulary.ts';

const QUESTIONS: Vocabulary = { names: DATASET.names, needed: ['question', 'answer'] };

/** A row that lacks its question or its answer is kept, with an empty one. */
export type Question = Pick<Row, 'question' | 'answer' | 'subject' | 'relation' | 'query'>;

export interface QuestionFile {
  rows: Question[];
  warnings: string[];
}

function questionsIn(file: OpenFile): QuestionFile {
  const reader = new FieldReader(file);
  const rows: Question[] = [];
  reader.each((record, { columns }) => {
    if (record.cells.every(isBlank)) return;
    const { question = '', given, references, ...others } = fieldsIn(record, columns);
    rows.push({ question, answer: given || (firstBracketedAnswer(references) ?? ''), ...others });
  });
  if (!rows.some(({ question, answer }) => question && answer))
    throw new InvalidInputError('no row has both a question and an answer');
  return { rows, warnings: reader.warnings };
}

export function readQuestions(source: Source, options: ReadOptions = {}): QuestionFile {
  try {
    return questionsIn(openFile(source, QUESTIONS, options));
  } catch (refusal) {
    if (!(refusal instanceof InvalidInputError)) throw refusal;
    // A dataset may hold its answers only in its sentences' brackets.
    try {
      return questionsIn(openFile(source, DATASET, options));
    } catch {
      throw refusal;
    }
  }
}
