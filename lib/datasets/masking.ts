import type { Row } from '../domain/dataset.ts';
import type { ModelInput, TrainingExample } from '../domain/example.ts';
import type { MarkedText } from '../domain/marked-text.ts';
import type { Masking, Spec } from '../domain/spec.ts';
import { isList, locateAnswer, type Unmaskable } from './answers.ts';
import { findPhrase, normalize, replaceSpans, singleSpaced, type Span, spanInOwnCase } from './text.ts';

function maskSubject(text: string, subject: string): MarkedText {
  const spans = findPhrase(text.toLowerCase(), subject).map((span) => spanInOwnCase(text, span));
  return replaceSpans(text, spans, { marker: 'entity' } as const);
}

export function masksAnswer({ answerSlot }: ModelInput): boolean {
  return answerSlot.some((piece) => typeof piece !== 'string');
}

export const showsAnswerUnder = (masking: Masking): boolean => masking === 'none' || masking === 'target';

export function showsAnswer({ source }: ModelInput): boolean {
  return source.some((piece) => typeof piece !== 'string' && piece.marker === 'separator');
}

export function masksSubject({ source }: ModelInput): boolean {
  return source.some((piece) => typeof piece !== 'string' && piece.marker === 'entity');
}

/** The answer as the row's sentences write it. */
export function writtenAnswer(answer: string, bracketed: boolean | undefined): string {
  return bracketed ? `[${answer}]` : answer;
}

/** A text as a model with this input reads and writes it. */
export function inCaseOf({ cased }: Pick<ModelInput, 'cased'>, text: string): string {
  return cased ? singleSpaced(text) : normalize(text);
}

type Asked = Omit<Row, 'references'>;

function fieldsOf(row: Asked, tidy: (text: string) => string): NonNullable<ModelInput['cased']> {
  const subject = tidy(row.subject ?? '');
  return { question: tidy(row.question), answer: tidy(row.answer), ...(subject && { subject }) };
}

/** What a model is given for a question and its answer. */
export function inputFor(row: Asked, masking: Masking, letterCase: Spec['case'] = 'lower'): ModelInput {
  const fields = {
    ...fieldsOf(row, normalize),
    ...(row.relation && { relation: normalize(row.relation) }),
    ...(row.query && { query: normalize(row.query) }),
    ...(letterCase === 'keep' && { cased: fieldsOf(row, singleSpaced) }),
  };
  const { question, answer } = fields.cased ?? fields;
  const asked = masking === 'answer+entity' ? maskSubject(question, fields.subject ?? '') : [question];
  return {
    // The answer comes last, so that a source which is too long loses the end of its answer.
    source: showsAnswerUnder(masking) ? [`${question} `, { marker: 'separator' }, ` ${answer}`] : asked,
    answerSlot: [
      masking === 'none'
        ? writtenAnswer(answer, row.bracketed)
        : { marker: isList(answer) ? 'answers' : 'answer' },
    ],
    ...fields,
  };
}

/** A sentence in the input's case, as its model would write it. `answer` is null where it has none. */
export function targetFor(input: ModelInput, sentence: string, answer: Span | null): MarkedText {
  if (!masksAnswer(input)) return [sentence];
  // A model cannot tell when to write the subject's marker unless its source holds one.
  const subject = masksSubject(input) ? (input.subject ?? '') : '';
  if (!answer) return maskSubject(sentence, subject);
  const before = maskSubject(sentence.slice(0, answer.start), subject);
  const after = maskSubject(sentence.slice(answer.end), subject);
  return [...before, ...input.answerSlot, ...after];
}

/**
 * One sentence of a row as a training example. A sentence whose answer cannot be masked has the same fate under
 * every masking, so that the arms of a comparison see the same examples.
 */
export function exampleFor(
  row: Row,
  reference: string,
  masking: Masking,
  { case: letterCase, unmaskable }: Partial<Pick<Spec, 'case' | 'unmaskable'>> = {},
): TrainingExample | Unmaskable {
  const sentence = letterCase === 'keep' ? singleSpaced(reference) : normalize(reference);
  const found = locateAnswer(sentence, row);
  if (typeof found === 'string' && (unmaskable !== 'train' || row.answer.trim() === '')) return found;
  const span = typeof found === 'string' ? null : found;
  // Each bracketed sentence may have an answer of its own.
  const answer = span && row.bracketed ? span.answer : row.answer;
  const input = inputFor({ ...row, answer }, masking, letterCase);
  return { ...input, target: targetFor(input, sentence, span) };
}
