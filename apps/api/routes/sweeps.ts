import { z } from 'zod';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { label } from '../../../lib/platform/validation.ts';
import { pageSchema, encodingQuerySchema } from '../../../lib/protocol/common.ts';
import {
  dryRunSchema,
  metricsRequestSchema,
  sweepChangesSchema,
  sweepQuerySchema,
  sweepStateSchema,
  sweepSummarySchema,
} from '../../../lib/protocol/sweeps.ts';
import { followEvents } from '../../../lib/store/queries/events.ts';
import { findSweep, getSweep, lastEventId, listSweeps } from '../../../lib/store/queries/sweeps.ts';
import { addMetrics } from '../../../lib/store/sweeps/add-metrics.ts';
import { cancelSweep } from '../../../lib/store/sweeps/cancel.ts';
import { deleteSweep } from '../../../lib/store/sweeps/delete.ts';
import { relabelSweep } from '../../../lib/store/sweeps/labels.ts';
import { changeOwnSweep, dryRun, retry, submit } from '../actions/sweeps.ts';
import { jsonBody, sweepBody } from '../http/bodies.ts';
import { created, eventStream, noContent } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

/** Room for the longest labels, with every character escaped. */
const CHANGES_BYTES = 128 * 1024;

export const sweepRoutes = [
  route({
    method: 'post',
    path: '/v1/sweeps',
    id: 'submitSweep',
    summary: 'Submit a sweep, or see what it would do',
    role: 'write',
    query: encodingQuerySchema.extend({ dryRun: z.boolean().default(false) }),
    headers: z.strictObject({
      'Idempotency-Key': label(200).optional().describe('The same key and sweep again give the first answer'),
    }),
    body: sweepBody,
    result: dryRunSchema,
    replies: {
      200: { description: 'The dry run' },
      201: { description: 'The sweep is stored', content: { 'application/json': sweepStateSchema } },
    },
    async handle({ store, caller, query, headers, body }) {
      if (query.dryRun) return dryRun(store, await body(), caller.name);
      const { id, replayed } = await submit(store, await body(), caller.name, headers['Idempotency-Key']);
      return created(`/v1/sweeps/${id}`, await getSweep(store, id), {
        'Idempotent-Replayed': String(replayed),
      });
    },
  }),
  route({
    method: 'get',
    path: '/v1/sweeps',
    id: 'listSweeps',
    summary: 'List sweeps, newest first',
    role: 'read',
    query: sweepQuerySchema,
    result: pageSchema(sweepSummarySchema),
    handle: ({ store, query }) => listSweeps(store, query),
  }),
  route({
    method: 'get',
    path: '/v1/sweeps/:id',
    id: 'getSweep',
    summary: 'Get a sweep with its progress and time left',
    role: 'read',
    params: byId,
    result: sweepStateSchema,
    handle: ({ store, params }) => getSweep(store, params.id),
  }),
  route({
    method: 'patch',
    path: '/v1/sweeps/:id',
    id: 'updateSweep',
    summary: 'Change the name, the tags or the note of a sweep',
    role: 'write',
    params: byId,
    body: jsonBody('sweepChanges', sweepChangesSchema, CHANGES_BYTES),
    result: sweepStateSchema,
    async handle(call) {
      const changes = await call.body();
      await changeOwnSweep(call, (store, id) => relabelSweep(store, id, changes));
      return getSweep(call.store, call.params.id);
    },
  }),
  route({
    method: 'delete',
    path: '/v1/sweeps/:id',
    id: 'deleteSweep',
    summary: 'Delete a sweep, and the results and weights that no other sweep uses',
    role: 'write',
    params: byId,
    replies: { 204: { description: 'Deleted' } },
    handle: (call) => changeOwnSweep(call, deleteSweep).then(() => noContent),
  }),
  route({
    method: 'post',
    path: '/v1/sweeps/:id/cancel',
    id: 'cancelSweep',
    summary: 'Cancel the unfinished experiments and scores of a sweep',
    role: 'write',
    params: byId,
    result: sweepStateSchema,
    handle: (call) => changeOwnSweep(call, cancelSweep).then(() => getSweep(call.store, call.params.id)),
  }),
  route({
    method: 'post',
    path: '/v1/sweeps/:id/retry',
    id: 'retrySweep',
    summary: 'Queue the failed and cancelled experiments and scores of a sweep again',
    role: 'write',
    params: byId,
    result: sweepStateSchema,
    handle: (call) => changeOwnSweep(call, retry).then(() => getSweep(call.store, call.params.id)),
  }),
  route({
    method: 'post',
    path: '/v1/sweeps/:id/metrics',
    id: 'addMetrics',
    summary: "Add metrics to a sweep's cells, which workers score from the stored predictions",
    role: 'write',
    params: byId,
    body: jsonBody('metrics', metricsRequestSchema, CHANGES_BYTES),
    result: sweepStateSchema,
    async handle(call) {
      const request = await call.body();
      await changeOwnSweep(call, (store, id) => addMetrics(store, id, request));
      return getSweep(call.store, call.params.id);
    },
  }),
  route({
    method: 'get',
    path: '/v1/sweeps/:id/events',
    id: 'followSweep',
    summary: 'Follow a sweep as server-sent events, until it is finished',
    role: 'read',
    staysOpen: true,
    params: byId,
    headers: z.strictObject({
      'Last-Event-ID': z
        .string()
        .regex(/^[0-9]{1,18}$/, 'must be the id of an event')
        .optional()
        .describe('Resume after this event'),
    }),
    replies: {
      200: {
        description: 'Events of the types sweep, experiment, progress and waiting',
        content: { 'text/event-stream': null },
      },
      204: {
        description: 'The sweep is finished and no event is left, which tells a browser not to reconnect',
      },
    },
    async handle({ store, params: { id }, headers, signal }) {
      const after = BigInt(headers['Last-Event-ID'] ?? 0);
      const { status } = await findSweep(store, id);
      if (!isUnfinished(status) && after >= (await lastEventId(store, id))) return noContent;
      return eventStream(followEvents(store, id, after, signal), signal);
    },
  }),
];
