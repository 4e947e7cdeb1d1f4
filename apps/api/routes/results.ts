import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { countSchema } from '../../../lib/domain/fields.ts';
import { memo } from '../../../lib/platform/memo.ts';
import { paced } from '../../../lib/platform/paced.ts';
import { MAX_PAGE_SIZE, pageQuerySchema } from '../../../lib/protocol/common.ts';
import {
  foundExperimentSchema,
  RESULT_FORMATS,
  resultChoicesSchema,
  resultFilterSchema,
  resultQuerySchema,
  resultRowSchema,
} from '../../../lib/protocol/results.ts';
import { CONTENT_TYPES } from '../../../lib/reports/render.ts';
import { writeResults } from '../../../lib/reports/result-rows.ts';
import { getExperiments } from '../../../lib/store/queries/experiments.ts';
import { countChoices } from '../../../lib/store/queries/result-choices.ts';
import { findResults } from '../../../lib/store/queries/result-pages.ts';
import { Reply, route } from '../http/route.ts';

/** Dashboards ask for the same few pages over and over. Longer ones are streamed. */
const MOST_ROWS_KEPT = 200;
const pages = memo<Buffer>(100);

/** Relative, so that it holds behind a proxy. */
function linkToNext(url: string, cursor: string): string {
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  searchParams.set('cursor', cursor);
  return `<${pathname}?${searchParams.toString()}>; rel="next"`;
}

export const resultRoutes = [
  route({
    method: 'get',
    path: '/v1/experiments',
    id: 'findExperiments',
    summary: 'Find experiments in all sweeps, each result once',
    role: 'read',
    query: resultQuerySchema.extend(pageQuerySchema.shape),
    result: z.object({
      items: z.array(foundExperimentSchema),
      nextCursor: z.string().nullable(),
      total: countSchema.describe('On all pages'),
    }),
    async handle({ store, query }) {
      const { items, nextCursor, total } = await findResults(store, query);
      const found = new Map(items.map((one) => [one.experiment.id, one]));
      const experiments = await getExperiments(store, [...found.keys()]);
      return {
        items: experiments.map((one) => {
          const {
            experiment: { result },
            sweeps,
          } = found.get(one.id)!;
          // Its other sweeps may have asked for further scores.
          const scores = result && one.scores && { scores: result.scores, subsets: result.subsets };
          return { ...one, ...scores, sweeps: sweeps.map(({ id, name }) => ({ id, name })) };
        }),
        nextCursor,
        total,
      };
    },
  }),
  route({
    method: 'get',
    path: '/v1/results',
    id: 'listResults',
    summary: 'Get the results of all sweeps as flat rows, each once',
    role: 'read',
    query: resultQuerySchema.extend({
      format: z.enum(RESULT_FORMATS).default('json'),
      limit: z
        .int()
        .min(1)
        .max(100 * MAX_PAGE_SIZE)
        .optional()
        .describe('Without it, all rows. The Link header names the next page'),
      cursor: pageQuerySchema.shape.cursor,
    }),
    result: z.array(resultRowSchema),
    replies: { 200: { description: 'The rows in the format asked for', content: { 'text/csv': null } } },
    async handle({ store, query, signal }) {
      const { items, nextCursor, added, selectionKey } = await findResults(store, query);
      const pieces = writeResults(items, query.format, added);
      const body =
        items.length <= MOST_ROWS_KEPT &&
        (await pages([selectionKey, query], async () => Buffer.from([...pieces].join(''))));
      return new Reply((response) => {
        if (nextCursor) response.set('Link', linkToNext(response.req.originalUrl, nextCursor));
        response.type(CONTENT_TYPES[query.format]);
        return body ? response.end(body) : pipeline(paced(pieces), response, { signal });
      });
    },
  }),
  route({
    method: 'get',
    path: '/v1/results/choices',
    id: 'getResultChoices',
    summary: 'Count the results for each value that a filter can take',
    role: 'read',
    query: resultFilterSchema,
    result: resultChoicesSchema,
    handle: ({ store, query }) => countChoices(store, query),
  }),
];
