import type { Client, SweepFile } from '../../lib/client/index.ts';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { loadRows } from '../../lib/datasets/load.ts';
import { prepareTest } from '../../lib/datasets/test-items.ts';
import type { Row } from '../../lib/domain/dataset.ts';
import type { ModelOutput } from '../../lib/domain/example.ts';
import { PROTOCOLS, DEFAULTS } from '../../lib/domain/spec.ts';
import { seenIn } from '../../lib/evaluation/realize.ts';
import { scoreOutputs } from '../../lib/evaluation/score-outputs.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { jsonText } from '../../lib/store/database/text.ts';
import { changeState } from '../../lib/store/database/transaction.ts';
import { Prisma } from '../../lib/store/generated/client.ts';
import { settle } from '../../lib/store/scheduler/settle.ts';
import { readDatasetFile } from '../../lib/store/sweeps/dataset-files.ts';
import { insertPredictions } from '../../lib/store/sweeps/predictions.ts';
import { trainingsOf } from '../../lib/store/sweeps/trainings-of.ts';

export const LONG_RUN = 21_000;
export const WEEKS = 10;
const SHORT_RUN = 500;
const DISTINCT_RUNS = 7;

const COPIED = Prisma.raw(
  'index, question, answer, template, hypothesis, "references", stop_reason, flags, statistics, sentence_bleu',
);

export const RATES = Array.from({ length: 200 }, (_, index) => (index + 1) / 1e6);

/** 50 cells for each rate. */
export function gridSweep(name: string, learningRate: number[], epochs = 1): SweepFile {
  return {
    name,
    base: { model: 'copy', dataset: 'load', epochs, testLimit: SHORT_RUN },
    grid: {
      learningRate,
      masking: ['answer', 'none'],
      trainFraction: [0.2, 0.4, 0.6, 0.8, 1],
      seed: [1, 2, 3, 4, 5],
    },
  };
}

function sampleRows(store: Store, split: 'train' | 'test'): Promise<Row[]> {
  return loadRows(builtinVersion('sample')!, split, { readStored: (hash) => readDatasetFile(store, hash) });
}

/** The sample set over and over, numbered so that no two questions are equal. */
export async function longTestSet(store: Store): Promise<Row[]> {
  const rows = await sampleRows(store, 'train');
  return Array.from({ length: LONG_RUN }, (_, index) => {
    const row = rows[index % rows.length]!;
    return { ...row, question: `${index}: ${row.question}` };
  });
}

/** Really scored outputs, which are the references less some of their words. */
export function scoredRun(rows: Row[], seed: number): ReturnType<typeof scoreOutputs> {
  const settings = { ...DEFAULTS, ...PROTOCOLS.standard, masking: 'none' } as const;
  const { items } = prepareTest(rows, settings);
  const random = seededRandom('load', seed);
  const outputs = items.map(({ references }): ModelOutput => {
    const words = references[0]!.split(' ').filter(() => random() > 0.15);
    return { template: [words.join(' ')], stopReason: random() < 0.02 ? 'length' : 'end' };
  });
  return scoreOutputs(items, outputs, settings, { seen: seenIn([]), canWrite: () => true });
}

/**
 * Finishes 10,000 experiments with 500 predictions each. A few runs are scored, and the others are their copies. They
 * are spread over 200 sweeps, and one more sweep shares them all.
 */
export async function seed(store: Store, client: Client): Promise<void> {
  const { db } = store;
  const rows = await longTestSet(store);
  const lines = (part: Row[]): string => part.map((row) => JSON.stringify(row)).join('\n');
  await client.uploadSplit('load', 'train', lines(await sampleRows(store, 'test')));
  await client.uploadSplit('load', 'test', lines(rows));
  for (const [at, rate] of RATES.entries()) {
    await client.submitSweep({ ...gridSweep('lab', [rate]), tags: [`week ${at % WEEKS}`] });
  }
  const { id } = await client.submitSweep(gridSweep('stored', RATES));
  const ids = (await db.evaluation.findMany({ select: { id: true }, orderBy: { id: 'asc' } })).map(
    (row) => row.id,
  );

  for (let run = 0; run < DISTINCT_RUNS; run++) {
    const { result, predictions } = scoredRun(rows.slice(0, SHORT_RUN), run);
    const [original, ...copies] = ids.filter((_, index) => index % DISTINCT_RUNS === run);
    await insertPredictions(db, original!, predictions);
    await db.$executeRaw`
      INSERT INTO predictions (evaluation_id, ${COPIED})
      SELECT copy, ${COPIED} FROM unnest(${copies}::int[]) AS copy
      CROSS JOIN LATERAL (SELECT * FROM predictions WHERE evaluation_id = ${original} AND copy > 0 OFFSET 0) p`;
    await db.$executeRaw`
      UPDATE evaluations SET status = 'succeeded', result = ${jsonText(result)}::jsonb, finished_at = now()
      WHERE id = ANY(${[original, ...copies]})`;
    console.error(`stored ${run + 1} of ${DISTINCT_RUNS} parts`);
  }
  await changeState(store, async (tx) => settle(tx, await trainingsOf(tx, id), id));
  await db.$executeRaw`VACUUM ANALYZE`;
}
