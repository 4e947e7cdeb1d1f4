import { z } from 'zod';
import { TABLE_NAMES } from '../reports/query.ts';

export const tableNameSchema = z.enum(TABLE_NAMES);

export const tableListSchema = z.object({
  items: z.array(z.object({ name: tableNameSchema })),
  nextCursor: z.string().nullable(),
  columns: z
    .array(z.object({ name: z.string(), subsets: z.array(z.string()) }))
    .describe("Those of uploaded test files that a table's subset can name"),
});

export type TableList = z.infer<typeof tableListSchema>;
