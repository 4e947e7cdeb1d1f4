import { questionKey } from '../../datasets/text.ts';
import type { TrainingExample } from '../../domain/example.ts';
import type { Prompting, PromptSettings, Shot } from '../../domain/prompt.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { counted } from '../../platform/numbers.ts';
import { seededRandom, shuffled } from '../../platform/random.ts';
import { ask } from './messages.ts';
import { toPlainText } from './plain-text.ts';
import { DEFAULT_PROMPTS } from './template.ts';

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
  return { template, shots: drawn.slice(0, count), spare: drawn[count] ?? null };
}
