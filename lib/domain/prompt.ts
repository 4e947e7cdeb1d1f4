import { z } from 'zod';

export const chatMessageSchema = z.object({ role: z.enum(['user', 'assistant']), content: z.string() });

export type ChatMessage = z.infer<typeof chatMessageSchema>;

const shotSchema = z.object({
  /** Its question's key, by which a row knows its own. */
  key: z.string(),
  asked: z.string(),
  sentence: z.string(),
});

export type Shot = z.infer<typeof shotSchema>;

/** All that a training's prompts are made of, but for the row. It is stored, so that they can be made again. */
export const promptingSchema = z.object({
  template: z.string(),
  shots: z.array(shotSchema),
  /** Takes the place of a shot that has the row's own question. */
  spare: shotSchema.nullable(),
  /** The text before, between and after the messages. Null where a server lays them out. */
  frame: z.array(z.string()).nullable(),
});

export type Prompting = z.infer<typeof promptingSchema>;
