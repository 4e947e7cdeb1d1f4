import { prometheusContentType } from 'prom-client';
import { CODE_VERSION } from '../../../lib/platform/version.ts';
import { pageQuerySchema, pageSchema } from '../../../lib/protocol/common.ts';
import {
  callerSchema,
  healthSchema,
  readinessSchema,
  workerSchema,
} from '../../../lib/protocol/operations.ts';
import { checkStore, whatLacksRoom } from '../../../lib/store/database/health.ts';
import { measureLoad } from '../../../lib/store/queries/load.ts';
import { pageOfList } from '../../../lib/store/queries/paging.ts';
import { listLiveWorkers } from '../../../lib/store/queries/workers.ts';
import { drainWorker } from '../../../lib/store/scheduler/workers.ts';
import { HttpError } from '../http/problems.ts';
import { noContent, text } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

export const operationRoutes = [
  route({
    method: 'get',
    path: '/v1/caller',
    id: 'getCaller',
    summary: 'Get the name and the role that the server knows you by',
    role: 'read',
    result: callerSchema,
    handle: ({ caller: { name, role } }) => Promise.resolve({ name, role }),
  }),
  route({
    method: 'get',
    path: '/v1/workers',
    id: 'listWorkers',
    summary: 'List the live workers, their devices and what each is doing',
    role: 'read',
    query: pageQuerySchema,
    result: pageSchema(workerSchema),
    handle: async ({ store, query }) => pageOfList(await listLiveWorkers(store), query),
  }),
  route({
    method: 'post',
    path: '/v1/workers/:id/drain',
    id: 'drainWorker',
    summary: 'Let a worker finish what it runs and then exit',
    role: 'admin',
    params: byId,
    replies: { 204: { description: 'The worker takes no more jobs' } },
    handle: ({ store, params }) => drainWorker(store, params.id).then(() => noContent),
  }),
  route({
    method: 'get',
    path: '/healthz',
    id: 'getHealth',
    summary: 'Check that the process answers',
    role: 'anyone',
    result: healthSchema,
    handle: () => Promise.resolve({ status: 'ok' as const, version: CODE_VERSION }),
  }),
  route({
    method: 'get',
    path: '/readyz',
    id: 'getReadiness',
    summary: 'Check that the database and the queue answer, and that there is room on disk',
    role: 'anyone',
    result: readinessSchema,
    async handle({ store, log }) {
      const [health, full] = await Promise.all([checkStore(store), whatLacksRoom(store)]);
      const down = (['database', 'queue'] as const).filter((part) => health[part] !== null);
      if (down.length + full.length === 0) return { status: 'ready' as const, warnings: health.warnings };
      // The causes name hosts and users, and this route needs no token.
      log.warn({ ...health, full }, 'not ready');
      if (full.length > 0) throw new HttpError(503, `the disk is full for ${full.join(' and for ')}`);
      throw new HttpError(503, `the ${down.join(' and the ')} cannot be reached`);
    },
  }),
  route({
    method: 'get',
    path: '/metrics',
    id: 'getMetrics',
    summary: 'Get metrics for Prometheus',
    role: 'read',
    replies: { 200: { description: "Prometheus's text format", content: { 'text/plain': null } } },
    handle: async ({ store, monitor, streams }) =>
      text(prometheusContentType, await monitor.render(await measureLoad(store), streams.size)),
  }),
];
