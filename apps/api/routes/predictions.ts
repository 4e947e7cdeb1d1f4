import { z } from 'zod';
import { pageSchema } from '../../../lib/protocol/common.ts';
import {
  numberedPredictionSchema,
  predictionFilterSchema,
  predictionQuerySchema,
} from '../../../lib/protocol/predictions.ts';
import { contrastQuerySchema, contrastSchema } from '../../../lib/reports/contrast-schema.ts';
import { DOWNLOAD_NAMES, downloadsSchema } from '../../../lib/reports/downloads.ts';
import { shownEvaluationOf } from '../../../lib/store/queries/added-rows.ts';
import { listPredictions } from '../../../lib/store/queries/predictions.ts';
import { compareExperiments } from '../actions/contrast.ts';
import { listDownloads, openDownload } from '../actions/downloads.ts';
import { download } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

export const predictionRoutes = [
  route({
    method: 'get',
    path: '/v1/experiments/:id/predictions',
    id: 'listPredictions',
    summary: 'List, search, filter and sort the predictions of an experiment',
    role: 'read',
    params: byId,
    query: predictionQuerySchema,
    result: pageSchema(numberedPredictionSchema),
    handle: async ({ store, params, query }) =>
      listPredictions(store, await shownEvaluationOf(store, params.id), query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/comparison',
    id: 'compareExperiments',
    summary: 'Compare an experiment with another on the same test rows, sentence by sentence',
    role: 'read',
    params: byId,
    query: contrastQuerySchema.extend({ baseline: byId.shape.id.describe('The id of the other experiment') }),
    result: contrastSchema,
    handle: ({ store, params, query: { baseline, ...query } }) =>
      compareExperiments(store, baseline, params.id, query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/downloads',
    id: 'listDownloads',
    summary: 'Count the predictions that a filter keeps, and list their files and sacrebleu commands',
    role: 'read',
    params: byId,
    query: predictionFilterSchema,
    result: downloadsSchema,
    handle: ({ store, params, query }) => listDownloads(store, params.id, query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/downloads/:file',
    id: 'download',
    summary:
      'Download all or some predictions in test order, as JSON Lines or as text for the sacrebleu command',
    role: 'read',
    staysOpen: true,
    params: byId.extend({ file: z.enum(DOWNLOAD_NAMES) }),
    query: predictionFilterSchema,
    replies: { 200: { description: 'The file', content: { 'application/jsonl': null, 'text/plain': null } } },
    async handle({ store, params: { id, file }, query, signal }) {
      const type = file === 'predictions.jsonl' ? 'application/jsonl' : 'text/plain';
      const { name, lines } = await openDownload(store, id, file, query);
      return download(name, `${type}; charset=utf-8`, lines, signal);
    },
  }),
];
