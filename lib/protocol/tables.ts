import { z } from 'zod';
import { TABLE_NAMES } from '../reports/query.ts';

export const tableNameSchema = z.enum(TABLE_NAMES);

export const tableListSchema = z.object({
  items: z.array(z.object({ name: tableNameSchema })),
  nextCursor: z.string().nullable(),
  columns: z
    .array(z.object({ name: z.string(), subsets: z.array(z.string()) }))
    .describe("Those of uploaded test files that a table's subset can name"),
  added: z
    .object({
      names: z.array(z.string()),
      awaited: z.boolean().describe('A finished experiment asks for one that it lacks'),
      revision: z.string().describe('Changes whenever one of their values may have'),
    })
    .optional()
    .describe('The scores beyond the five, where the results have or ask for any'),
});

export type TableList = z.infer<typeof tableListSchema>;
