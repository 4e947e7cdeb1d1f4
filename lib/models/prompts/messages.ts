import { showsAnswer } from '../../datasets/masking.ts';
import { questionKey } from '../../datasets/text.ts';
import type { ModelInput } from '../../domain/example.ts';
import type { ChatMessage, Prompting } from '../../domain/prompt.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { counted } from '../../platform/numbers.ts';
import { type Piece, toPlainText } from './plain-text.ts';
import { parseTemplate, type Slot } from './template.ts';

/** The template with the row in its slots. Where the masking hides the answer, its slot holds the placeholder. */
export function ask(template: string, input: ModelInput): string {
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
