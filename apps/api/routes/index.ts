import { z } from 'zod';
import { memo } from '../../../lib/platform/memo.ts';
import { describeApi, type OpenApi } from '../http/openapi.ts';
import { referencePage } from '../http/reference-page.ts';
import { text } from '../http/replies.ts';
import { route, type Context, type Route } from '../http/route.ts';
import { archiveRoutes } from './archives.ts';
import { datasetRoutes } from './datasets.ts';
import { evidenceRoutes } from './evidence.ts';
import { experimentRoutes } from './experiments.ts';
import { modelRoutes } from './models.ts';
import { operationRoutes } from './operations.ts';
import { predictionRoutes } from './predictions.ts';
import { promptRoutes } from './prompts.ts';
import { ratingRoutes } from './ratings.ts';
import { resultRoutes } from './results.ts';
import { scoreRoutes } from './scores.ts';
import { sweepRoutes } from './sweeps.ts';
import { tableRoutes } from './tables.ts';
import { uploadRoutes } from './uploads.ts';

const documents = memo<OpenApi>(2);

function openApi({ settings: { requireTokens } }: Context): Promise<OpenApi> {
  return documents([requireTokens], () => Promise.resolve(describeApi(routes, requireTokens)));
}

export const routes: Route[] = [
  ...sweepRoutes,
  ...tableRoutes,
  ...resultRoutes,
  ...experimentRoutes,
  ...predictionRoutes,
  ...promptRoutes,
  ...ratingRoutes,
  ...modelRoutes,
  ...evidenceRoutes,
  ...uploadRoutes,
  ...archiveRoutes,
  ...datasetRoutes,
  ...scoreRoutes,
  ...operationRoutes,
  route({
    method: 'get',
    path: '/openapi.json',
    id: 'getOpenApi',
    summary: 'Get the OpenAPI description of this API',
    role: 'anyone',
    result: z.object({ openapi: z.string() }),
    handle: openApi,
  }),
  route({
    method: 'get',
    path: '/docs',
    id: 'getReference',
    summary: 'Read the reference of this API',
    role: 'anyone',
    replies: { 200: { description: 'A web page', content: { 'text/html': null } } },
    handle: async (call) => text('text/html', referencePage(await openApi(call))),
  }),
];
