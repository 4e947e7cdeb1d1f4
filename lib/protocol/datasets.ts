import { z } from 'zod';
import {
  datasetVersionSchema,
  correctionReportSchema,
  datasetStatisticsSchema,
  numberedRowSchema,
  splitSchema,
} from '../domain/dataset.ts';
import { countSchema } from '../domain/fields.ts';
import { readingSchema, readOptionsSchema } from '../domain/reading.ts';
import { DEFAULTS, specSchema } from '../domain/spec.ts';
import { label } from '../platform/validation.ts';
import { pageQuerySchema } from './common.ts';

const versionHashSchema = z
  .string()
  .describe('The short hash of a version, which follows from the rows of its splits');

const storedSplitSchema = z.object({ hash: z.string(), rows: countSchema });

const keptColumnsSchema = z.object({ hash: z.string(), names: z.array(z.string()) });

export const datasetSummarySchema = z
  .object({
    name: z.string(),
    origin: datasetVersionSchema.shape.origin,
    credit: z.string().nullable(),
    owner: z.string().nullable().describe('Null for a built-in set, and for one that is open to all'),
    version: versionHashSchema,
    hashes: z.record(splitSchema, z.string().nullable()).describe('Null for a split that is not uploaded'),
  })
  .meta({ id: 'DatasetSummary' });

export const datasetSchema = datasetSummarySchema
  .extend(datasetStatisticsSchema.shape)
  .meta({ id: 'Dataset' });

export const uploadQuerySchema = readOptionsSchema.pick({ encoding: true, columns: true });

export const historyEntrySchema = z
  .object({
    id: z
      .string()
      .describe('Restores this very entry, where a later one has the same rows with other columns'),
    version: versionHashSchema,
    current: z.boolean().describe('True of the newest entry alone'),
    createdAt: z.iso.datetime(),
    author: z.string().nullable().describe('Null for what was stored before histories were kept'),
    cause: z.enum(['upload', 'restore', 'import']),
    warnings: z.array(z.string()).describe('Of the upload that made it'),
    splits: z.record(
      splitSchema,
      storedSplitSchema.extend({ columns: keptColumnsSchema.optional() }).nullable(),
    ),
  })
  .meta({ id: 'DatasetHistoryEntry' });

export const restorationSchema = z
  .object({
    restored: historyEntrySchema,
    replaced: historyEntrySchema.nullable().describe('Null where the version was the current one already'),
  })
  .meta({ id: 'DatasetRestoration' });

export const uploadSchema = z
  .object({
    rows: countSchema,
    warnings: z.array(z.string()),
    read: readingSchema,
    hash: z.string(),
    version: versionHashSchema,
    replaced: storedSplitSchema
      .extend({ version: z.string().describe('Restore this version to undo the upload') })
      .nullable()
      .describe('The rows that the split had before; null where it had none, or these'),
    replacedColumns: keptColumnsSchema
      .extend({ entry: z.string().describe('Restore this to undo the upload') })
      .optional()
      .describe('Where the rows stay the same, the kept columns that they had before'),
  })
  .meta({ id: 'Upload' });

export const rowQuerySchema = pageQuerySchema.extend({
  from: z.int().min(1).optional().describe('Start at the row with this number, from 1'),
  search: label(200).optional().describe('Only rows with this text in a field or a kept column, in any case'),
  experiment: label(100).optional().describe('Only the rows that this experiment used, as it read them'),
});

export const rowPageSchema = z.object({
  items: z.array(numberedRowSchema),
  nextCursor: z.string().nullable(),
  total: countSchema.describe('The rows of the split, or those that the experiment used'),
  matching: countSchema.describe('Those that the search finds'),
});

export const correctionQuerySchema = pageQuerySchema.extend({
  correctedNames: specSchema.shape.correctedNames.default(DEFAULTS.correctedNames),
});

export const correctionsSchema = z
  .object({
    names: correctionReportSchema.shape.names,
    changedRows: countSchema,
    items: correctionReportSchema.shape.changes,
    nextCursor: z.string().nullable(),
  })
  .meta({ id: 'Corrections' });

export type DatasetSummary = z.infer<typeof datasetSummarySchema>;
export type Dataset = z.infer<typeof datasetSchema>;
export type DatasetHistoryEntry = z.infer<typeof historyEntrySchema>;
export type DatasetRestoration = z.infer<typeof restorationSchema>;
export type UploadQuery = z.infer<typeof uploadQuerySchema>;
export type Upload = z.infer<typeof uploadSchema>;
export type RowQuery = z.output<typeof rowQuerySchema>;
export type RowPage = z.infer<typeof rowPageSchema>;
export type CorrectionQuery = z.output<typeof correctionQuerySchema>;
export type Corrections = z.infer<typeof correctionsSchema>;
