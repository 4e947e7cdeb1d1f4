// From settings, training examples and a row to the messages that a model is given.
import { showsAnswer } from '../../datasets/masking.ts';
import { questionKey } from '../../datasets/text.ts';
import type { ModelInput, TrainingExample } from '../../domain/example.ts';
import type { ChatMessage, Prompting, Shot } from '../../domain/prompt.ts';
import type { Spec } from '../../domain/spec.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { counted } from '../../platform/numbers.ts';
import { seededRandom, shuffled } from '../../platform/random.ts';
import { type Piece, toPlainText } from './plain-text.ts';
import { DEFAULT_PROMPTS, parseTemplate, type Slot } from './template.ts';

export type PromptSettings = Pick<Spec, 'prompt' | 'shots' | 'masking' | 'seed'>;

/** The template with the row in its slots. Where the masking hides the answer, its slot holds the placeholder. */
function ask(template: string, input: ModelInput): string {
  const { question, answer } = input.cased ?? input;
  const slots: Record<Slot, readonly Piece[]> = showsAnswer(input)
    ? { question: [question], answer: [answer] }
    : { question: input.source, answer: input.answerSlot };
  const pieces = parseTemplate(template).flatMap((part) =>
    typeof part === 'string' ? [{ written: part }] : slots[part.slot],
  );
  // Many chat templates trim a message, and a space at its end would be a token that no word follows.
  return toPlainText(input, pieces).trim();
}

/** Examples of different questions. One seed draws the same under every masking, and more shots add to fewer. */
function drawShots(
  template: string,
  examples: readonly TrainingExample[],
  most: number,
  seed: number,
): Shot[] {
  const shots = new Map<string, Shot>();
  for (const example of shuffled(examples, seededRandom('shots', seed))) {
    if (shots.size === most) break;
    const key = questionKey(example.question);
    if (!shots.has(key))
      shots.set(key, { key, asked: ask(template, example), sentence: toPlainText(example, example.target) });
  }
  return [...shots.values()];
}

/** `examples` are those that the cell trains on, or would. */
export function drawPrompting(
  { prompt, shots: count, masking, seed }: PromptSettings,
  examples: readonly TrainingExample[],
): Prompting {
  const template = prompt ?? DEFAULT_PROMPTS[masking];
  const drawn = count > 0 ? drawShots(template, examples, count + 1, seed) : [];
  if (drawn.length < count) {
    throw new InvalidInputError(
      `shots is ${count}, but the training rows in use have only ${counted(drawn.length, 'question')}`,
    );
  }
  return { template, shots: drawn.slice(0, count), spare: drawn[count] ?? null, frame: null };
}

/** A turn of the user and of the assistant for each shot, and then the row. */
export function messagesFor({ template, shots, spare }: Prompting, input: ModelInput): ChatMessage[] {
  const own = questionKey(input.question);
  const turns = shots.flatMap((drawn): ChatMessage[] => {
    const shot = drawn.key === own ? spare : drawn;
    if (!shot) {
      throw new InvalidInputError(
        `shots is ${shots.length}, but the training rows in use have only ` +
          `${counted(shots.length - 1, 'question')} besides ${JSON.stringify(input.question)}, which is no shot for itself`,
      );
    }
    return [
      { role: 'user', content: shot.asked },
      { role: 'assistant', content: shot.sentence },
    ];
  });
  return [...turns, { role: 'user', content: ask(template, input) }];
}
