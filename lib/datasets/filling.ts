// From a model's template to a sentence.
import type { ModelInput, ModelOutput } from '../domain/example.ts';
import { spell, type MarkedText, type Marker } from '../domain/marked-text.ts';
import { singleSpaced } from './text.ts';

/** The space before a placeholder is a token of its own, which a briefly trained model leaves out. */
const ENDS_A_WORD = /[\p{L}\p{N},;]$/u;

export function fill(
  template: MarkedText,
  { answer, subject = '' }: Pick<ModelInput, 'answer' | 'subject'>,
  keepsCase: boolean,
): string {
  const fillers: Record<Marker, string> = { answer, answers: answer, entity: subject, separator: '' };
  let text = '';
  // Decided by the template alone, so that the spacing is the same however the answer is written.
  let needsSpace = false;
  for (const piece of template) {
    const isText = typeof piece === 'string';
    const written = isText ? (keepsCase ? piece : piece.toLowerCase()) : fillers[piece.marker];
    text += !isText && needsSpace ? ` ${written}` : written;
    if (written) needsSpace = !isText || ENDS_A_WORD.test(written);
  }
  return singleSpaced(text);
}

export function hasBrackets(text: string): boolean {
  return /[[\]]/.test(text);
}

export function stripBrackets(text: string): string {
  return singleSpaced(text.replace(/[[\]]/g, ''));
}

/** A model's output as a sentence for people, without the brackets that it may have learnt to write. */
export function sentenceFor(input: ModelInput, template: MarkedText): string {
  const sentence = fill(template, input.cased ?? input, input.cased !== undefined);
  return [input.question, input.answer].some(hasBrackets) ? sentence : stripBrackets(sentence);
}

export interface Sentence {
  text: string;
  template: string;
  damaged: boolean;
}

/** What `verbalize` answers, on a server and away from one. */
export function sentenceOf(
  input: ModelInput,
  { template, damaged = false }: Omit<ModelOutput, 'stopReason'>,
): Sentence {
  return { text: sentenceFor(input, template), template: spell(template), damaged };
}
