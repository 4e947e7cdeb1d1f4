import { z } from 'zod';
import type { Failure } from './failure.ts';
import { openEnum } from './fields.ts';
import type { Status } from './status.ts';

export const progressSchema = z
  .object({
    phase: openEnum('setup', 'compiling', 'training', 'saving', 'decoding', 'scoring'),
    step: z.number().describe('Programs while compiling, steps while training, rows while decoding'),
    total: z.number().describe('0 where there is nothing to count'),
    loss: z.number().optional(),
    message: z.string().optional().describe('A line about a download or a first-time set-up'),
    secondsLeft: z.number().optional().describe('Until the end of this phase'),
    stalledSeconds: z
      .number()
      .optional()
      .describe('In place of secondsLeft, once it is overdue: how long the run has stood still'),
  })
  .meta({ id: 'Progress' });

/** Of a sweep. */
export const outlookSchema = z.object({
  secondsLeft: z
    .number()
    .nullable()
    .describe('From measured throughput; null until there is some, and while a run stands still'),
  stalledSeconds: z
    .number()
    .nullable()
    .describe('How long one of its runs has stood still, or the whole sweep for want of a worker'),
});

export type Progress = z.infer<typeof progressSchema>;
export type Outlook = z.infer<typeof outlookSchema>;

type Standing = { status: Status; error: Failure | null };

/** `scoring` and `metric` are set where the news is of one of a cell's `metrics`. */
export type SweepEvent =
  | { type: 'sweep'; data: { status: Status } }
  | { type: 'experiment'; data: Standing & { id: string; scoring?: Standing & { metric: string } } }
  | {
      type: 'progress';
      data: Progress & { attemptId: string; trainingKey: string; experimentIds: string[]; metric?: string };
    }
  | { type: 'waiting'; data: { reason: string | null } };
