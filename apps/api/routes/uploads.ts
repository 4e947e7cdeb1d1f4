import { z } from 'zod';
import { previewSchema, readOptionsSchema, type FileKind } from '../../../lib/domain/reading.ts';
import { specSchema } from '../../../lib/domain/spec.ts';
import { uploadedPredictionsSchema } from '../../../lib/domain/upload.ts';
import { label } from '../../../lib/platform/validation.ts';
import { pageQuerySchema, pageSchema } from '../../../lib/protocol/common.ts';
import { FILE_BYTES, outputsQuerySchema, outputsUploadSchema } from '../../../lib/protocol/uploads.ts';
import { pageOfList } from '../../../lib/store/queries/paging.ts';
import { listUploadedPredictions } from '../../../lib/store/sweeps/uploads.ts';
import { removePredictions, uploadPredictions } from '../actions/uploads.ts';
import { bytesBody } from '../http/bodies.ts';
import { noContent } from '../http/replies.ts';
import { route, type Route } from '../http/route.ts';
import { offload } from '../threads/offload.ts';

const bySystem = z.strictObject({
  name: label(100).describe('A sweep names the system as the model uploaded:NAME'),
  dataset: specSchema.shape.testDataset,
});

function previewRoute(kind: FileKind, id: string): Route {
  return route({
    method: 'post',
    path: `/v1/previews/${kind}`,
    id,
    summary: `Show how a file would be read as ${kind === 'dataset' ? 'a split' : kind}, and store nothing`,
    role: 'write',
    query: readOptionsSchema,
    body: bytesBody({ 'application/octet-stream': null }, FILE_BYTES[kind]),
    result: previewSchema,
    handle: async ({ query, body, signal }) => {
      const file = await body();
      return offload('preview', [kind, file, query], { signal, moved: [file] });
    },
  });
}

export const uploadRoutes = [
  route({
    method: 'get',
    path: '/v1/systems',
    id: 'listSystems',
    summary: 'List the predictions that were made elsewhere and uploaded',
    role: 'read',
    query: pageQuerySchema,
    result: pageSchema(uploadedPredictionsSchema),
    handle: async ({ store, query }) => pageOfList(await listUploadedPredictions(store), query),
  }),
  route({
    method: 'put',
    path: '/v1/systems/:name/:dataset',
    id: 'uploadPredictions',
    summary: 'Upload or replace predictions for a test split: one a line, or in any format of a dataset',
    role: 'write',
    params: bySystem,
    query: outputsQuerySchema,
    body: bytesBody({ 'application/octet-stream': null }, FILE_BYTES.predictions),
    result: outputsUploadSchema,
    handle: ({ store, caller, params, query, body }) => uploadPredictions(store, caller, params, query, body),
  }),
  route({
    method: 'delete',
    path: '/v1/systems/:name/:dataset',
    id: 'deletePredictions',
    summary: 'Delete uploaded predictions that no sweep uses',
    role: 'write',
    params: bySystem,
    query: outputsQuerySchema.pick({ seed: true }),
    replies: { 204: { description: 'Deleted' } },
    handle: ({ store, caller, params, query }) =>
      removePredictions(store, caller, { ...params, ...query }).then(() => noContent),
  }),
  previewRoute('dataset', 'previewDataset'),
  previewRoute('predictions', 'previewPredictions'),
];
