import { z } from 'zod';

export const rowStatisticsSchema = z
  .object({
    row: z.int().min(1).describe('In the test set, from 1'),
    statistics: z
      .record(z.string(), z.array(z.number()))
      .describe("Each metric's counts, whose sums over any rows give those rows' scores"),
  })
  .meta({ id: 'RowStatistics' });

export type RowStatistics = z.infer<typeof rowStatisticsSchema>;
