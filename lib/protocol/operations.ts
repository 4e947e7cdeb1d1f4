import { z } from 'zod';
import { slotSchema } from '../domain/attempt.ts';
import { endpointSchema } from '../domain/endpoint.ts';
import { timeSchema } from '../domain/fields.ts';
import { progressSchema } from '../domain/progress.ts';
import { ROLES } from '../domain/roles.ts';

const runningSchema = z
  .object({
    attemptId: z.string(),
    trainingKey: z.string(),
    sweepId: z.string(),
    experimentId: z.string().describe('One of those that share the training'),
    model: z.string(),
    dataset: z.string(),
    owner: z.string(),
    progress: progressSchema.nullable(),
  })
  .nullable();

export const workerSchema = z
  .object({
    id: z.string(),
    host: z.string(),
    pid: z.int(),
    codeVersion: z.string(),
    engineVersion: z.int(),
    draining: z.boolean(),
    startedAt: timeSchema,
    slots: z.array(slotSchema.extend({ running: runningSchema })),
    endpoints: z.array(endpointSchema.extend({ running: runningSchema })),
  })
  .meta({ id: 'Worker' });

export const readinessSchema = z
  .object({ status: z.literal('ready'), warnings: z.array(z.string()) })
  .meta({ id: 'Readiness' });

export const healthSchema = z.object({ status: z.literal('ok'), version: z.string() }).meta({ id: 'Health' });

export const callerSchema = z
  .object({ name: z.string().describe('Owns what the caller submits'), role: z.enum(ROLES) })
  .meta({ id: 'Caller' });

export type Caller = z.infer<typeof callerSchema>;
export type Worker = z.infer<typeof workerSchema>;
export type Readiness = z.infer<typeof readinessSchema>;
