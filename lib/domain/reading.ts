import { z } from 'zod';
import { countSchema } from './fields.ts';

/** What a column can become, in each kind of file that is uploaded. */
export const FIELDS = {
  dataset: ['question', 'answer', 'sentence', 'subject', 'relation', 'query'],
  predictions: ['prediction', 'question'],
} as const;

export type FileKind = keyof typeof FIELDS;
export type Field = (typeof FIELDS)[FileKind][number] | 'reference' | 'item' | 'rater';

/** What a user can say about a file. */
export const readOptionsSchema = z.strictObject({
  encoding: z.string().max(50).optional().describe('Of a file that is not UTF-8, such as windows-1252'),
  columns: z
    .string()
    .max(5000)
    .optional()
    .describe('Which column is which field, by heading or number: question:query,sentence:3'),
  field: z.string().min(1).max(500).optional().describe('The key or column that holds the prediction'),
  lines: z.boolean().optional().describe('Each line is one text, even where the file looks like a table'),
});

export const readingSchema = z
  .object({
    format: z.string(),
    encoding: z.string().nullable().describe('Null for Parquet'),
    columns: z.record(z.string(), z.array(z.string())).describe('The headings that each field came from'),
    unused: z.array(z.string()).describe('The first of the other headings'),
    otherColumns: z.array(z.string()).optional().describe('Those that are kept beside the rows of a dataset'),
    kept: countSchema,
    dropped: countSchema,
    firstRow: z
      .record(z.string(), z.union([z.string(), z.array(z.string())]))
      .describe('As it was understood'),
  })
  .meta({ id: 'Reading' });

export const previewSchema = z
  .object({
    format: z.string(),
    headings: z.array(z.string()).describe('Empty where the file has no columns'),
    rows: z.array(z.array(z.string())).describe('The start of the first rows'),
    fields: z.array(z.string().nullable()).describe('What each column is taken for'),
    suggested: z
      .array(z.string().nullable())
      .describe('The same, with a guess where the headings do not tell'),
    read: readingSchema.nullable().describe('Null where the file is refused'),
    warnings: z.array(z.string()),
    refusal: z.string().nullable(),
    disputed: z.string().nullable().describe('A field that several columns could be'),
  })
  .meta({ id: 'Preview' });

export type ReadOptions = z.infer<typeof readOptionsSchema>;
export type Reading = z.infer<typeof readingSchema>;
export type Preview = z.infer<typeof previewSchema>;

/** An empty heading says that no column is that field. */
export type Choice = readonly [field: string, heading: string];

export function columnsOption(choices: readonly Choice[]): string | undefined {
  return choices.map((choice) => choice.join(':')).join(',') || undefined;
}
