import { z } from 'zod';
import { promptSchema } from '../../../lib/domain/prompt.ts';
import { MAX_ROW } from '../../../lib/protocol/predictions.ts';
import { NotFoundError } from '../../../lib/store/database/errors.ts';
import { findPrompt } from '../../../lib/store/given-prompts.ts';
import { evaluationOf } from '../../../lib/store/queries/experiments.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

export const promptRoutes = [
  route({
    method: 'get',
    path: '/v1/experiments/:id/prompt',
    id: 'getPrompt',
    summary: 'Get the whole prompt behind a prediction, as the model was given it',
    role: 'read',
    params: byId,
    query: z.strictObject({ row: z.int().min(1).max(MAX_ROW).describe('Of the test split, from 1') }),
    result: promptSchema,
    async handle({ store, params: { id }, query: { row } }) {
      const prompt = await findPrompt(store, (await evaluationOf(store, id)).id, row - 1);
      if (prompt) return prompt;
      throw new NotFoundError(`the experiment ${id} has no prediction for row ${row} that came of a prompt`);
    },
  }),
];
