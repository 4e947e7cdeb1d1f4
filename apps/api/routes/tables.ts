import { z } from 'zod';
import { specSchema } from '../../../lib/domain/spec.ts';
import { resultFilterSchema, type ResultFilter } from '../../../lib/protocol/results.ts';
import { tableListSchema, tableNameSchema } from '../../../lib/protocol/tables.ts';
import { TABLE_OPTIONS, tableQuerySchema, type TableName } from '../../../lib/reports/query.ts';
import { CONTENT_TYPES, TABLE_FORMATS } from '../../../lib/reports/render.ts';
import { tableSchema } from '../../../lib/reports/types.ts';
import { getTable, listTables } from '../actions/tables.ts';
import { text } from '../http/replies.ts';
import { route, type Context, type Reply } from '../http/route.ts';
import { byId } from './params.ts';

const otherFormats = TABLE_FORMATS.filter((format) => format !== 'json').map(
  (format) => [CONTENT_TYPES[format].split(';')[0]!, null] as const,
);

const drawingSchema = tableQuerySchema.extend({ format: z.enum(TABLE_FORMATS).default('json') });

const asTable = {
  role: 'read',
  result: tableSchema,
  replies: {
    200: { description: 'The table in the format asked for', content: Object.fromEntries(otherFormats) },
  },
} as const;

async function answer(
  context: Context,
  name: TableName,
  { format, ...given }: z.output<typeof drawingSchema> & ResultFilter,
): Promise<Reply> {
  const fields = Object.entries(given);
  const query = Object.fromEntries(fields.filter(([field]) => field in TABLE_OPTIONS));
  const filter = Object.fromEntries(fields.filter(([field]) => !(field in TABLE_OPTIONS)));
  return text(CONTENT_TYPES[format], await getTable(context, filter, { name, format, query }));
}

export const tableRoutes = [
  route({
    method: 'get',
    path: '/v1/sweeps/:id/tables',
    id: 'listTables',
    summary: 'List the tables that suit the grid of a sweep',
    role: 'read',
    params: byId,
    result: tableListSchema,
    handle: ({ store, params }) => listTables(store, { sweep: params.id }),
  }),
  route({
    method: 'get',
    path: '/v1/sweeps/:id/tables/:name',
    id: 'getTable',
    summary: 'Get a table of a sweep, finished or not',
    params: byId.extend({ name: tableNameSchema }),
    query: drawingSchema,
    ...asTable,
    handle: (call) => answer(call, call.params.name, { ...call.query, sweep: call.params.id }),
  }),
  route({
    method: 'get',
    path: '/v1/tables',
    id: 'listResultTables',
    summary: 'List the tables that suit the results that a filter finds in all sweeps',
    role: 'read',
    query: resultFilterSchema,
    result: tableListSchema,
    handle: ({ store, query }) => listTables(store, query),
  }),
  route({
    method: 'get',
    path: '/v1/tables/:name',
    id: 'getResultTable',
    summary: 'Get a table of the results that a filter finds in all sweeps',
    params: z.object({ name: tableNameSchema }),
    query: drawingSchema.extend(resultFilterSchema.shape),
    ...asTable,
    handle: (call) => answer(call, call.params.name, call.query),
  }),
  route({
    method: 'get',
    path: '/v1/leaderboard',
    id: 'getLeaderboard',
    summary: 'Rank the systems on a test set, under each protocol',
    query: drawingSchema
      .pick({ format: true, metric: true, subset: true, where: true, rows: true })
      .extend(resultFilterSchema.omit({ testDataset: true }).shape)
      .extend({
        dataset: specSchema.shape.dataset.describe('The test set, whatever the systems were trained on'),
      }),
    ...asTable,
    handle(call) {
      const { dataset, ...query } = call.query;
      return answer(call, 'leaderboard', { ...query, testDataset: dataset });
    },
  }),
];
