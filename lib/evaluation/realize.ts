import { bracketedAnswer, locateAnswer, searchAnswer } from '../datasets/answers.ts';
import { fill, hasBrackets, stripBrackets } from '../datasets/filling.ts';
import { inCaseOf, masksAnswer, masksSubject, targetFor, writtenAnswer } from '../datasets/masking.ts';
import type { TestItem } from '../datasets/test-items.ts';
import { holdsPhrase, normalize, questionKey, replaceSpans, singleSpaced } from '../datasets/text.ts';
import type { ModelInput } from '../domain/example.ts';
import { spell, type MarkedText, type Marker } from '../domain/marked-text.ts';
import { OUTPUT_FLAGS, type OutputFlags, type Prediction, type PredictionFlags } from '../domain/results.ts';
import type { ScoringSettings } from '../domain/spec.ts';
import type { Verbalizer } from '../models/family.ts';

/** Stands for the answer under `scoreOn: template`: one token to every metric, and no word of lower-cased text. */
export const SCORED_PLACEHOLDER = 'ANS';

export interface Seen {
  questions: ReadonlySet<string>;
  answers: ReadonlySet<string>;
}

export interface RealizeContext {
  seen: Seen;
  canWrite: Verbalizer['canWrite'];
}

export type Realized = Pick<Prediction, 'template' | 'hypothesis' | 'references' | 'flags'>;

export function seenIn(examples: readonly ModelInput[]): Seen {
  return {
    questions: new Set(examples.map((example) => questionKey(example.question))),
    answers: new Set(examples.map((example) => example.answer)),
  };
}

/** Puts the placeholder where a finished sentence has its answer. A sentence without one stays as it is. */
function hideAnswer(sentence: string, item: TestItem): string {
  // An output that was cut short may have opened its brackets and never closed them.
  const marked = item.bracketed && (bracketedAnswer(sentence) ?? bracketedAnswer(`${sentence}]`));
  if (marked) return replaceSpans(sentence, [marked], writtenAnswer(SCORED_PLACEHOLDER, true)).join('');
  const span = searchAnswer(sentence, item);
  return typeof span === 'string' ? sentence : replaceSpans(sentence, [span], SCORED_PLACEHOLDER).join('');
}

function hasBadPlaceholder(template: MarkedText, input: ModelInput): boolean {
  const count = (...markers: Marker[]): number =>
    template.filter((piece) => typeof piece !== 'string' && markers.includes(piece.marker)).length;
  const surplus = count('separator') + (masksSubject(input) ? 0 : count('entity'));
  return count('answer', 'answers') !== 1 || surplus > 0;
}

function isWritable(item: TestItem, reference: string, { canWrite }: RealizeContext): boolean {
  const sentence = inCaseOf(item.input, reference);
  const span = locateAnswer(sentence, item);
  const target = targetFor(item.input, sentence, typeof span === 'string' ? null : span);
  return canWrite(sentence, { ...item.input, target });
}

function flagsFor(item: TestItem, template: MarkedText, context: RealizeContext): PredictionFlags {
  const { input } = item;
  const sentence = fill(template, { ...input, answer: writtenAnswer(input.answer, item.bracketed) }, false);
  return {
    statesAnswer: holdsPhrase(sentence, input.answer),
    badPlaceholder: masksAnswer(input) ? hasBadPlaceholder(template, input) : null,
    keepsSubject: input.subject ? holdsPhrase(sentence, input.subject) : null,
    unwritableReference: item.references.some((reference) => !isWritable(item, reference, context)),
    answerSeenInTraining: context.seen.answers.has(input.answer),
    questionSeenInTraining: context.seen.questions.has(questionKey(input.question)),
  };
}

/** From a model's output to the text that is scored. */
export function realize(
  item: TestItem,
  template: MarkedText,
  settings: Pick<ScoringSettings, 'scoreOn' | 'brackets'> & Partial<Pick<ScoringSettings, 'scoreCase'>>,
  context: RealizeContext,
): Realized {
  const { input } = item;
  const matchesCase = settings.scoreCase === 'match';
  const cased = matchesCase ? input.cased : undefined;
  const fields = cased ?? input;
  const filledWith = (answer: string): string =>
    fill(template, { ...fields, answer: writtenAnswer(answer, item.bracketed) }, cased !== undefined);
  let hypothesis = filledWith(fields.answer);
  let references = item.references.map(matchesCase ? singleSpaced : normalize);
  if (settings.scoreOn === 'template') {
    hypothesis = masksAnswer(input) ? filledWith(SCORED_PLACEHOLDER) : hideAnswer(hypothesis, item);
    references = references.map((reference) => hideAnswer(reference, item));
  }
  // In a row that does not bracket its answer, brackets such as those of "benzo[a]pyrene" are text.
  const bracketsAreText =
    !item.bracketed && [item.question, item.answer, ...item.references].some(hasBrackets);
  if (settings.brackets === 'strip' && !bracketsAreText) {
    hypothesis = stripBrackets(hypothesis);
    references = references.map(stripBrackets);
  }
  return {
    template: spell(template),
    hypothesis,
    references,
    flags: flagsFor(item, template, context),
  };
}

export function outputFlagsOf(output: OutputFlags): OutputFlags {
  const told = OUTPUT_FLAGS.filter((name) => output[name] !== undefined);
  return Object.fromEntries(told.map((name) => [name, output[name]]));
}

export function withOutputFlags(realized: Realized, output: OutputFlags): Realized {
  return { ...realized, flags: { ...realized.flags, ...outputFlagsOf(output) } };
}
