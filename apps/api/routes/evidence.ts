// What is needed besides the predictions and the weights to work a result out again.
import { label } from '../../../lib/platform/validation.ts';
import { pageQuerySchema, pageSchema } from '../../../lib/protocol/common.ts';
import { rowStatisticsSchema } from '../../../lib/protocol/evidence.ts';
import { evaluationOf } from '../../../lib/store/queries/experiments.ts';
import { listStatistics } from '../../../lib/store/queries/statistics.ts';
import { openExperimentData } from '../actions/evidence.ts';
import { download } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

export const evidenceRoutes = [
  route({
    method: 'get',
    path: '/v1/experiments/:id/statistics',
    id: 'listStatistics',
    summary: 'List the counts of each prediction, from which intervals and p-values are worked out',
    role: 'read',
    params: byId,
    query: pageQuerySchema,
    result: pageSchema(rowStatisticsSchema),
    handle: async ({ store, params, query }) =>
      listStatistics(store, (await evaluationOf(store, params.id)).id, query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/data/:hash',
    id: 'downloadExperimentData',
    summary: 'Download an uploaded split that an experiment used, as gzipped JSON Lines under a header line',
    role: 'read',
    staysOpen: true,
    params: byId.extend({ hash: label(100).describe("Of a split in the experiment's provenance") }),
    replies: { 200: { description: 'The rows', content: { 'application/gzip': null } } },
    handle: async ({ store, params: { id, hash }, signal }) =>
      download(`${hash}.jsonl.gz`, 'application/gzip', await openExperimentData(store, id, hash), signal),
  }),
];
