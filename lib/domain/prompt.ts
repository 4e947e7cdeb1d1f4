import { z } from 'zod';
import type { Spec } from './spec.ts';

export type PromptSettings = Pick<Spec, 'prompt' | 'shots' | 'masking' | 'seed'>;

const chatMessageSchema = z.object({ role: z.enum(['user', 'assistant']), content: z.string() });

export type ChatMessage = z.infer<typeof chatMessageSchema>;

/** All that a model is given for one row. */
export const promptSchema = z
  .union([
    z.object({ text: z.string().describe("With the model's chat template applied") }),
    z.object({ messages: z.array(chatMessageSchema).describe('As they were sent to an endpoint') }),
  ])
  .meta({ id: 'Prompt' });

export type Prompt = z.infer<typeof promptSchema>;

/** The prompts of an evaluation, each as JSON. A row has the first `kept` characters of `start`, and then its own. */
export const packedPromptsSchema = z.object({
  start: z.string(),
  rows: z.array(z.tuple([z.int().nonnegative(), z.int().nonnegative(), z.string()])),
});

export interface PackedPrompts {
  start: string;
  rows: [index: number, kept: number, own: string][];
}

const shotSchema = z.object({
  /** Its question's key, by which a row knows its own. */
  key: z.string(),
  asked: z.string(),
  sentence: z.string(),
});

export type Shot = z.infer<typeof shotSchema>;

const layoutSchema = z.object({
  /** The text before, between and after the messages. Only this may spell special tokens. */
  frame: z.array(z.string()),
  /** For a model that goes on from its prompt: the space before its sentence, and the token after it. */
  reply: z.object({ lead: z.string(), end: z.int() }).nullable(),
});

export type Layout = z.infer<typeof layoutSchema>;

/** All that a training's prompts are made of, but for the row. */
export const promptingSchema = z.object({
  template: z.string(),
  shots: z.array(shotSchema),
  /** Takes the place of a shot that has the row's own question. */
  spare: shotSchema.nullable(),
  /** Left out where a server lays the messages out. */
  layout: layoutSchema.optional(),
});

export type Prompting = z.infer<typeof promptingSchema>;
export type LaidOutPrompting = Required<Prompting>;

export function asksForPrompt({ prompt = null, shots = 0 }: Partial<PromptSettings>): boolean {
  return prompt !== null || shots > 0;
}

const LABEL_CHARACTERS = 20;

/** A name for a prompt that fits a table: its first words, and six digits that tell it from others which share them. */
export function promptLabel(prompt: string | null): string {
  if (prompt === null) return 'default';
  let hash = 0x811c9dc5;
  for (const character of prompt) hash = Math.imul(hash ^ character.codePointAt(0)!, 0x01000193);
  const words = Array.from(prompt.replace(/\s+/g, ' ').trim());
  const start =
    words.length > LABEL_CHARACTERS
      ? `${words.slice(0, LABEL_CHARACTERS).join('').trimEnd()}…`
      : words.join('');
  return `${start} #${(hash >>> 8).toString(16).padStart(6, '0')}`;
}
