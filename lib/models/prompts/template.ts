// The setting `prompt`: text with slots, in which a brace is written twice, as in Python's `format`.
import type { Masking } from '../../domain/spec.ts';
import { InvalidInputError } from '../../platform/errors.ts';

const SLOTS = ['question', 'answer'] as const;

export type Slot = (typeof SLOTS)[number];
export type TemplatePart = string | { slot: Slot };

const ROW = 'Question: {question}\nAnswer: {answer}\nSentence:';
const TASK = 'Rewrite the question and its answer as one full sentence.';

/** They are in no key, so a change to one needs a new `ENGINE_VERSION`. */
export const DEFAULT_PROMPTS: Record<Masking, string> = {
  none: `${TASK}\n${ROW}`,
  answer: `${TASK} Keep [answer] as it is.\n${ROW}`,
  'answer+entity': `${TASK} Keep [answer] and [entity] as they are.\n${ROW}`,
  target: `${TASK} Write [answer] in place of the answer.\n${ROW}`,
};

export function parseTemplate(template: string): TemplatePart[] {
  return template.split(/(\{\{|\}\}|\{[^{}]*\}|[{}])/).map((piece, at) => {
    if (at % 2 === 0) return piece;
    if (piece === '{{' || piece === '}}') return piece[0]!;
    const slot = SLOTS.find((name) => piece === `{${name}}`);
    if (slot) return { slot };
    const found = piece.length === 1 ? `a lone ${piece}` : `the unknown slot ${piece.slice(0, 60)}`;
    throw new InvalidInputError(
      `the prompt has ${found}; its slots are {question} and {answer}, and a brace is written {{ or }}`,
    );
  });
}

export function hasSlot(template: string, slot: Slot): boolean {
  return parseTemplate(template).some((part) => typeof part !== 'string' && part.slot === slot);
}
