import { experimentSchema } from '../../../lib/domain/experiment.ts';
import { pageSchema } from '../../../lib/protocol/common.ts';
import { curvesSchema, logLineSchema, logQuerySchema } from '../../../lib/protocol/experiments.ts';
import { statusQuerySchema } from '../../../lib/protocol/sweeps.ts';
import { getExperiment, listExperiments, listLogLines } from '../../../lib/store/queries/experiments.ts';
import { getCurves } from '../actions/curves.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

export const experimentRoutes = [
  route({
    method: 'get',
    path: '/v1/sweeps/:id/experiments',
    id: 'listExperiments',
    summary: 'List the experiments of a sweep, in grid order',
    role: 'read',
    params: byId,
    query: statusQuerySchema,
    result: pageSchema(experimentSchema),
    handle: ({ store, params, query }) => listExperiments(store, params.id, query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id',
    id: 'getExperiment',
    summary: 'Get an experiment with its scores, diagnostics, subsets, attempts and provenance',
    role: 'read',
    params: byId,
    result: experimentSchema,
    handle: ({ store, params }) => getExperiment(store, params.id),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/curves',
    id: 'getCurves',
    summary: 'Get the loss by step, and the scores by epoch with their rows and settings',
    role: 'read',
    params: byId,
    result: curvesSchema,
    handle: ({ store, params }) => getCurves(store, params.id),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/log',
    id: 'listLogLines',
    summary: 'Read the log of all attempts, or of one',
    role: 'read',
    params: byId,
    query: logQuerySchema,
    result: pageSchema(logLineSchema),
    handle: ({ store, params, query }) => listLogLines(store, params.id, query),
  }),
];
