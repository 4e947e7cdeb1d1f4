import { z } from 'zod';
import { DATASET_LIMITS } from '../../../lib/datasets/readers/limits.ts';
import { DATASET_NAME_CHARACTERS, splitSchema } from '../../../lib/domain/dataset.ts';
import { specSchema } from '../../../lib/domain/spec.ts';
import { label } from '../../../lib/platform/validation.ts';
import { pageQuerySchema, pageSchema } from '../../../lib/protocol/common.ts';
import {
  correctionQuerySchema,
  correctionsSchema,
  datasetSchema,
  datasetSummarySchema,
  historyEntrySchema,
  restorationSchema,
  rowPageSchema,
  rowQuerySchema,
  uploadQuerySchema,
  uploadSchema,
} from '../../../lib/protocol/datasets.ts';
import { listDatasetVersions } from '../../../lib/store/queries/dataset-history.ts';
import { listRows } from '../actions/dataset-rows.ts';
import {
  getDataset,
  listCorrections,
  listDatasets,
  removeDataset,
  restoreVersion,
  uploadSplit,
} from '../actions/datasets.ts';
import { bytesBody } from '../http/bodies.ts';
import { noContent } from '../http/replies.ts';
import { route } from '../http/route.ts';

const byName = z.strictObject({
  name: specSchema.shape.dataset.describe('The name of a dataset, or NAME@HASH for one version'),
});
const bySplit = byName.extend({ split: splitSchema });
const toSplit = bySplit.extend({ name: label(DATASET_NAME_CHARACTERS).describe('The name of a dataset') });
const byVersion = byName.extend({
  version: z.string().max(100).describe('The hash of a version, or the id of an entry'),
});

export const datasetRoutes = [
  route({
    method: 'get',
    path: '/v1/datasets',
    id: 'listDatasets',
    summary: 'List the built-in and the uploaded datasets',
    role: 'read',
    query: pageQuerySchema,
    result: pageSchema(datasetSummarySchema),
    handle: ({ store, query }) => listDatasets(store, query),
  }),
  route({
    method: 'get',
    path: '/v1/datasets/:name',
    id: 'getDataset',
    summary: 'Get the statistics of a dataset; a built-in one is downloaded first',
    role: 'read',
    params: byName,
    result: datasetSchema,
    handle: ({ store, params }) => getDataset(store, params.name),
  }),
  route({
    method: 'delete',
    path: '/v1/datasets/:name',
    id: 'deleteDataset',
    summary: 'Delete an uploaded dataset that no sweep uses, with all its versions',
    role: 'write',
    params: byName,
    replies: { 204: { description: 'Deleted' } },
    handle: ({ store, caller, params }) => removeDataset(store, caller, params.name).then(() => noContent),
  }),
  route({
    method: 'get',
    path: '/v1/datasets/:name/corrections',
    id: 'listCorrections',
    summary: 'List the hallucinated subjects and every row that `corrected` changes',
    role: 'read',
    params: byName,
    query: correctionQuerySchema,
    result: correctionsSchema,
    handle: ({ store, params, query }) => listCorrections(store, params.name, query),
  }),
  route({
    method: 'get',
    path: '/v1/datasets/:name/versions',
    id: 'listDatasetVersions',
    summary: 'List what a dataset held after each change, the newest first',
    role: 'read',
    params: byName,
    query: pageQuerySchema,
    result: pageSchema(historyEntrySchema),
    handle: ({ store, params, query }) => listDatasetVersions(store, params.name, query),
  }),
  route({
    method: 'post',
    path: '/v1/datasets/:name/versions/:version/restore',
    id: 'restoreDatasetVersion',
    summary: 'Bring back every split of an older version; the one that it replaces stays listed',
    role: 'write',
    params: byVersion,
    result: restorationSchema,
    handle: ({ store, caller, params }) => restoreVersion(store, caller, params),
  }),
  route({
    method: 'get',
    path: '/v1/datasets/:name/:split',
    id: 'listRows',
    summary: 'List or search the rows of a split as they were read, with their kept columns',
    role: 'read',
    params: bySplit,
    query: rowQuerySchema,
    result: rowPageSchema,
    handle: ({ store, params, query }) => listRows(store, params.name, params.split, query),
  }),
  route({
    method: 'put',
    path: '/v1/datasets/:name/:split',
    id: 'uploadSplit',
    summary: 'Upload or replace a split: JSON, JSON Lines, CSV, TSV or Parquet, told from its content',
    role: 'write',
    params: toSplit,
    query: uploadQuerySchema,
    body: bytesBody({ 'application/octet-stream': null }, DATASET_LIMITS.bytes),
    result: uploadSchema,
    handle: ({ store, caller, params, query, body, signal }) =>
      uploadSplit(store, caller, { ...params, ...query }, body, signal),
  }),
];
