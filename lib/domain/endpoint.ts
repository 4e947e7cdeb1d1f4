import { z } from 'zod';
import { countSchema } from './fields.ts';

export const ENDPOINT_PREFIX = 'endpoint:';

export const isEndpoint = (model: string): boolean => model.startsWith(ENDPOINT_PREFIX);

/** All that the store learns of an endpoint. */
export const endpointSchema = z.object({
  model: z.string().describe('`endpoint:NAME`'),
  revision: z.string().describe('The model that it asks for, and a hash of all that decides its answers'),
});

export const usageSchema = z
  .object({
    models: z.array(z.string()).describe('As the server named them in its answers'),
    requests: countSchema.describe('Of test and validation rows, also those that another result paid for'),
    promptTokens: countSchema.nullable().describe('Null where the server left out any count'),
    completionTokens: countSchema.nullable(),
  })
  .meta({ id: 'EndpointUsage' });

export type EndpointVersion = z.infer<typeof endpointSchema>;
export type EndpointUsage = z.infer<typeof usageSchema>;

/** As a worker announces it, with the number of the slot that serves it. */
export type EndpointSlot = EndpointVersion & { slot: number };

/** What a job needs of a worker. `ensureJobs` writes the same in SQL. */
export const endpointId = ({ model, revision }: EndpointVersion): string => `${model}@${revision}`;

/** What an endpoint said to one request. */
export interface Answer {
  /** A hash of the request. */
  request: string;
  text: string;
  /** The limit on tokens ended it. */
  cut: boolean;
  refused: boolean;
  model: string | null;
  promptTokens: number | null;
  completionTokens: number | null;
}

/** The answers that one training has paid for. */
export interface AnswerCalls {
  findAnswers(requests: string[]): Promise<Answer[]>;
  storeAnswer(answer: Answer): Promise<void>;
}
