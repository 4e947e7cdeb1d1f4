import { z } from 'zod';
import {
  RATING_LIMITS,
  raterSchema,
  ratingNameSchema,
  ratingValuesSchema,
} from '../../../lib/domain/ratings.ts';
import { label } from '../../../lib/platform/validation.ts';
import { pageQuerySchema, pageSchema } from '../../../lib/protocol/common.ts';
import {
  ratingBodySchema,
  ratingOptionsSchema,
  ratingSchema,
  ratingWithValuesSchema,
  storedRatingSchema,
} from '../../../lib/protocol/ratings.ts';
import { pageOfList } from '../../../lib/store/queries/paging.ts';
import { deleteRating, getRating, listRatings, putRating } from '../actions/ratings.ts';
import { jsonBody } from '../http/bodies.ts';
import { noContent } from '../http/replies.ts';
import { route } from '../http/route.ts';
import { byId } from './params.ts';

const json = jsonBody('rating', z.union([ratingValuesSchema, ratingBodySchema]), RATING_LIMITS.bytes);

/** Any name, since a later release may reserve one that is in use. */
const byName = byId.extend({ name: label(100) });

export const ratingRoutes = [
  route({
    method: 'get',
    path: '/v1/experiments/:id/ratings',
    id: 'listRatings',
    summary: "List an experiment's ratings, with their raters and how well those agree",
    role: 'read',
    params: byId,
    query: pageQuerySchema,
    result: pageSchema(ratingSchema),
    handle: async ({ store, params, query }) => pageOfList(await listRatings(store, params.id), query),
  }),
  route({
    method: 'get',
    path: '/v1/experiments/:id/ratings/:name',
    id: 'getRating',
    summary: "Get a rating with each rater's numbers",
    role: 'read',
    params: byName,
    result: ratingWithValuesSchema,
    handle: ({ store, params }) => getRating(store, params),
  }),
  route({
    method: 'put',
    path: '/v1/experiments/:id/ratings/:name',
    id: 'putRating',
    summary: "Store or replace one rater's numbers, one for each prediction: as JSON, or one a line",
    role: 'write',
    params: byId.extend({ name: ratingNameSchema.describe('The score appears under this name') }),
    query: ratingOptionsSchema,
    body: { ...json, content: { ...json.content, 'text/plain': null } },
    result: storedRatingSchema,
    handle: ({ store, caller, params, query, body }) => putRating(store, caller, params, query, body),
  }),
  route({
    method: 'delete',
    path: '/v1/experiments/:id/ratings/:name',
    id: 'deleteRating',
    summary: 'Delete a rating, or one of its raters',
    role: 'write',
    params: byName,
    query: z.strictObject({ rater: raterSchema.optional().describe("Only this rater's numbers") }),
    replies: { 204: { description: 'Deleted' } },
    handle: ({ store, caller, params, query }) =>
      deleteRating(store, caller, params, query.rater).then(() => noContent),
  }),
];
