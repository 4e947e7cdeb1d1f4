import { z } from 'zod';
import { artifactFileSchema } from '../domain/attempt.ts';
import { predictionSchema } from '../domain/results.ts';
import type { DecodingSettings } from '../domain/spec.ts';

export const VERBALIZE_LIMITS = { inputs: 256, characters: 2000, bytes: 4_000_000 } as const;

const field = z.string().max(VERBALIZE_LIMITS.characters).regex(/\S/, 'must not be empty');

export const verbalizeRequestSchema = z
  .strictObject({
    inputs: z
      .array(
        z.strictObject({
          question: field,
          answer: field,
          subject: field.optional().describe('For a model trained with answer+entity, and for vogue'),
          relation: field.optional().describe('For vogue, with the subject'),
          query: field.optional().describe('For vogue: SPARQL, in place of a subject and a relation'),
        }),
      )
      .min(1)
      .max(VERBALIZE_LIMITS.inputs),
  })
  .meta({ id: 'VerbalizeRequest' });

const sentenceSchema = z.object({
  text: z.string(),
  template: predictionSchema.shape.template,
  stopReason: predictionSchema.shape.stopReason.describe('length: it was cut short at the cap on its tokens'),
  damaged: z.boolean().optional().describe("It lacks text that the model's vocabulary cannot write"),
});

export const verbalizationSchema = z
  .object({ outputs: z.array(sentenceSchema) })
  .meta({ id: 'Verbalization' });

/** The one file of a model's folder that is written on request, and not stored with its weights. */
export const MODEL_CARD = 'README.md';

export const modelFolderSchema = z.object({ files: z.array(artifactFileSchema) }).meta({ id: 'ModelFolder' });

export type VerbalizeRequest = z.infer<typeof verbalizeRequestSchema>;
export type Sentence = z.infer<typeof sentenceSchema>;
export type Verbalization = z.infer<typeof verbalizationSchema>;
export type ModelFolder = z.infer<typeof modelFolderSchema>;

/** A request as a worker gets it, with the experiment's way of decoding. */
export type VerbalizeOrder = VerbalizeRequest & DecodingSettings;
