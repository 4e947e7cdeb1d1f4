import type { Row } from '../domain/dataset.ts';
import { findPhrase, normalize, type Span, spanInOwnCase } from './text.ts';

/** Where a sentence states its answer. In a bracketed sentence the span covers the brackets too. */
export interface AnswerSpan extends Span {
  answer: string;
}

export type Unmaskable = 'noBrackets' | 'noAnswer' | 'answerAbsent' | 'answerInsideWord';

/** From the first `[` to the last `]`, if there is any text between them. */
export function bracketedAnswer(sentence: string): AnswerSpan | null {
  const start = sentence.indexOf('[');
  const last = sentence.lastIndexOf(']');
  if (start < 0 || last < start) return null;
  const answer = sentence.slice(start + 1, last).trim();
  return answer === '' ? null : { start, end: last + 1, answer };
}

/** The answer in the first sentence that brackets one. */
export function firstBracketedAnswer(sentences: readonly string[]): string | undefined {
  for (const sentence of sentences) {
    const span = bracketedAnswer(sentence);
    if (span) return span.answer;
  }
  return undefined;
}

export function isList(answer: string): boolean {
  return answer.includes(', ');
}

/** How many of the two words next to a span stand next to the same text in the question. */
function neighboursFromQuestion(sentence: string, { start, end }: Span, question: string): number {
  const previousWord = sentence.lastIndexOf(' ', start - 2) + 1;
  const nextSpace = sentence.indexOf(' ', end + 1);
  const withPrevious = sentence.slice(previousWord, end);
  const withNext = sentence.slice(start, nextSpace < 0 ? undefined : nextSpace).replace(/[.!]$/, '');
  return [withPrevious, withNext].filter((text) => text.length > end - start && question.includes(text))
    .length;
}

/**
 * Of several occurrences, the answer is the one least likely to be copied from the question, as the second
 * "iran" is in "the iran football team is in iran". A tie goes to the last.
 */
function chooseOccurrence(sentence: string, spans: readonly Span[], row: Row): Span {
  if (spans.length === 1) return spans[0]!;
  const question = normalize(row.question);
  const subjects = findPhrase(sentence, normalize(row.subject ?? ''));
  const copied = spans.map((span) => {
    const inSubject = subjects.some(({ start, end }) => start < span.end && span.start < end);
    return (inSubject ? 3 : 0) + neighboursFromQuestion(sentence, span, question);
  });
  return spans[copied.lastIndexOf(Math.min(...copied))]!;
}

/** Looks for the row's answer as whole words in a single-spaced sentence, whatever its case and its brackets. */
export function searchAnswer(sentence: string, row: Row): AnswerSpan | Unmaskable {
  const [lower, answer] = [sentence.toLowerCase(), normalize(row.answer)];
  if (answer === '') return 'noAnswer';
  const spans = findPhrase(lower, answer);
  if (spans.length === 0) return lower.includes(answer) ? 'answerInsideWord' : 'answerAbsent';
  return { ...spanInOwnCase(sentence, chooseOccurrence(lower, spans, row)), answer };
}

/** The part of a single-spaced sentence that masking replaces, or why there is none. */
export function locateAnswer(sentence: string, row: Row): AnswerSpan | Unmaskable {
  return row.bracketed ? (bracketedAnswer(sentence) ?? 'noBrackets') : searchAnswer(sentence, row);
}
