// A prompted model has no added tokens, so it reads and writes its placeholders as plain text.
import { searchAnswer } from '../../datasets/answers.ts';
import { hasBrackets } from '../../datasets/filling.ts';
import { masksAnswer, writtenAnswer } from '../../datasets/masking.ts';
import { replaceSpans, singleSpaced } from '../../datasets/text.ts';
import type { ModelInput } from '../../domain/example.ts';
import { type MarkedText, type Marker, MARKERS, spell } from '../../domain/marked-text.ts';

/** A row's own `[answer]` reaches the model as `[\answer]`, and comes back with one backslash less. */
const SPELLING = /\[(\\*)(answers?|entity)\]/gi;

/** Text of a row, a placeholder, or text by the prompt's author, who may spell placeholders. */
export type Piece = MarkedText[number] | { written: string };

function spelt(piece: Piece): string {
  if (typeof piece === 'string') return piece;
  if ('written' in piece) return piece.written;
  // Only a model that sees the answer could know that it is a list.
  return MARKERS[piece.marker === 'answers' ? 'answer' : piece.marker];
}

export function toPlainText(input: ModelInput, pieces: readonly Piece[]): string {
  const text = pieces.map(spelt).join('');
  if (!masksAnswer(input)) return text;
  const isOfRow = pieces.flatMap((piece) =>
    Array<boolean>(spelt(piece).length).fill(typeof piece === 'string'),
  );
  return text.replace(SPELLING, (found: string, _escapes: string, _name: string, at: number) =>
    isOfRow.slice(at, at + found.length).includes(true) ? `[\\${found.slice(1)}` : found,
  );
}

function withPlaceholders(text: string): MarkedText {
  const pieces: MarkedText[number][] = [];
  let [plain, position] = ['', 0];
  for (const { 0: found, 1: escapes, 2: name, index } of text.matchAll(SPELLING)) {
    plain += text.slice(position, index);
    position = index + found.length;
    if (escapes) plain += `[${found.slice(2)}`;
    else {
      pieces.push(plain, { marker: name!.toLowerCase() as Marker });
      plain = '';
    }
  }
  return [...pieces, plain + text.slice(position)].filter((piece) => piece !== '');
}

/** Brackets round the answer are a dataset's mark-up, which a model that was never shown them cannot know. */
function withBrackets(input: ModelInput, sentence: string): string {
  const { question, answer } = input.cased ?? input;
  const isBracketed = spell(input.answerSlot) !== answer;
  if (!isBracketed) return sentence;
  const span = searchAnswer(sentence, { question, answer, subject: input.subject, references: [] });
  if (typeof span === 'string') return sentence;
  if (hasBrackets(sentence.slice(0, span.start) + sentence.slice(span.end))) return sentence;
  return replaceSpans(sentence, [span], writtenAnswer(sentence.slice(span.start, span.end), true)).join('');
}

/** The first line that is not blank. */
export function firstLine(text: string): string {
  return singleSpaced(text.trimStart().split(/[\n\r]/, 1)[0]!);
}

/** What a model wrote for this input, up to the end of its line, as a template. */
export function fromPlainText(input: ModelInput, text: string): MarkedText {
  const line = firstLine(text);
  if (line === '') return [];
  return masksAnswer(input) ? withPlaceholders(line) : [withBrackets(input, line)];
}
