import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { storableText } from '../../platform/storable.ts';
import type { ImportedDataset } from '../../protocol/sweeps.ts';
import { ConflictError } from '../database/errors.ts';
import type { Store, Transaction } from '../database/store.ts';
import { jsonText, jsonValue } from '../database/text.ts';
import { changeState } from '../database/transaction.ts';
import { recordPrompts } from '../given-prompts.ts';
import { settle } from '../scheduler/settle.ts';
import { askForScores } from '../sweeps/ask-for-scores.ts';
import { checkFilesStored, saveDatasetFile } from '../sweeps/dataset-files.ts';
import { outlastDeletions, ResultsDeletedError } from '../sweeps/deletions.ts';
import { insertEvaluations, insertExperiments, insertTrainings } from '../sweeps/insert.ts';
import { insertPredictions } from '../sweeps/predictions.ts';
import { type Merged, mergeAdded } from './added.ts';
import { registerDatasets } from './names.ts';
import { type Outline, readOutline } from './outline.ts';
import { type EvaluationPart, readParts } from './parts.ts';
import type { RecordOf } from './version-3.ts';

export interface ImportOptions {
  /** Of the sweep, and of the datasets' names. */
  owner: string;
  /** For a caller that runs `readOutline` on another thread. */
  outlineOf?: typeof readOutline;
}

interface Imported {
  id: string;
  datasets: ImportedDataset[];
  notes: string[];
  /** The sweep was here already, and has only gained ratings or scores. */
  merged: boolean;
}

/** What this database knows of a training already stays as it is. */
async function storeTraining(
  tx: Transaction,
  { attempts, losses, curve, ...training }: RecordOf<'training'>,
): Promise<void> {
  const { key, summary, trainedAt, modelRevision } = training;
  await insertTrainings(tx, [training]);
  await tx.$executeRaw`
    INSERT INTO attempts (id, training_key, number, trains, status, error, worker_id, host, slot, device, engine,
      code_version, resumed_from_step, started_at, lease_expires_at, ended_at)
    SELECT r.id, ${key},
      row_number() OVER (ORDER BY r.number) + (SELECT coalesce(max(number), 0) FROM attempts WHERE training_key = ${key}),
      r.trains, r.status, r.error, r."workerId", r.host, r.slot, r.device, r.engine, r."codeVersion", r."resumedFromStep",
      r."startedAt", r."startedAt", r."endedAt"
    FROM jsonb_to_recordset(${jsonText(attempts)}::jsonb) AS r(id text, number int, trains bool, status attempt_status,
      error jsonb, "workerId" text, host text, slot int, device text, engine text, "codeVersion" text,
      "resumedFromStep" int, "startedAt" timestamptz, "endedAt" timestamptz)
    WHERE NOT EXISTS (SELECT FROM attempts WHERE id = r.id)`;
  if (!summary) return;
  const { count } = await tx.training.updateMany({
    where: { key, trainedAt: null },
    data: {
      summary: jsonValue(summary),
      trainedAt,
      modelRevision: modelRevision && storableText(modelRevision),
    },
  });
  if (count === 0) return;
  const points = curve.map((point) => ({ ...point, trainingKey: key, scores: jsonValue(point.scores) }));
  await tx.curvePoint.createMany({ data: points, skipDuplicates: true });
  await tx.lossPoint.createMany({
    data: losses.map((point) => ({ ...point, trainingKey: key })),
    skipDuplicates: true,
  });
}

/** A result that is here already stays. One that is still being worked for is taken from the archive. */
async function storeEvaluation(tx: Transaction, part: EvaluationPart): Promise<void> {
  const { predictions, prompts, scores: _scores, ratings: _ratings, ...record } = part;
  const { key, trainingKey, result, error, attemptId, seconds, finishedAt } = record;
  if ((await tx.training.count({ where: { key: trainingKey } })) === 0) throw new ResultsDeletedError();
  await insertEvaluations(tx, [record], 'cancelled');
  if (error && !result) {
    const data = { status: 'failed', error: jsonValue(error), finishedAt } as const;
    await tx.evaluation.updateMany({ where: { key, status: 'cancelled' }, data });
  }
  if (!result) return;
  const [taken] = await tx.$queryRaw<{ id: number }[]>`
    UPDATE evaluations
    SET status = 'succeeded', imported = true, result = ${jsonText(result)}::jsonb, error = NULL, seconds = ${seconds},
      finished_at = ${finishedAt}::timestamptz, attempt_id = (SELECT id FROM attempts WHERE id = ${attemptId})
    WHERE key = ${key} AND status <> 'succeeded' RETURNING id`;
  if (!taken) return;
  await insertPredictions(tx, taken.id, predictions);
  await recordPrompts(tx, taken.id, prompts && { start: prompts.start, rows: prompts.rows });
  await settle(tx, [trainingKey]);
}

/** One transaction for each, so that a large archive never holds up the workers. */
async function storeParts(store: Store, path: string, { datasets, columns }: Outline): Promise<void> {
  for await (const part of readParts(path)) {
    if (part.type === 'training') await changeState(store, (tx) => storeTraining(tx, part));
    if (part.type === 'evaluation') await changeState(store, (tx) => storeEvaluation(tx, part));
    if (part.type === 'dataset' || part.type === 'columns') {
      const { type, hash, pieces } = part;
      const statistics = (type === 'dataset' ? datasets : columns).get(hash)!;
      await saveDatasetFile(store, { hash, statistics, bytes: Buffer.concat(pieces) });
    }
  }
}

async function checkNoneDeleted(tx: Transaction, { evaluations, datasets, columns }: Outline): Promise<void> {
  await checkFilesStored(tx, [...datasets.keys(), ...columns.keys()]);
  const rows = await tx.$queryRaw<{ key: string; hasResult: boolean }[]>`
    SELECT key, status = 'succeeded' AS "hasResult" FROM evaluations
    WHERE key = ANY(${evaluations.map(({ key }) => key)})`;
  const stored = new Map(rows.map(({ key, hasResult }) => [key, hasResult]));
  if (evaluations.some(({ key, result }) => (result ? !stored.get(key) : !stored.has(key))))
    throw new ResultsDeletedError();
}

async function findTwin(db: Transaction, { sweep, experiments }: Outline): Promise<string | undefined> {
  const [twin] = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM sweeps WHERE id = ${sweep.id}
    UNION ALL SELECT sweep_id FROM experiments WHERE id = ANY(${experiments.map(({ id }) => id)}) LIMIT 1`;
  return twin?.id;
}

function refuseTwin(id: string, notes: readonly string[] = []): never {
  throw new ConflictError(
    [`the sweep ${id} is here already; delete it first to replace it`, ...notes].join('\n'),
  );
}

async function storeSweep(tx: Transaction, outline: Outline, owner: string): Promise<ImportedDataset[]> {
  const { sweep, trainings, experiments } = outline;
  const twin = await findTwin(tx, outline);
  if (twin) refuseTwin(twin);
  await checkNoneDeleted(tx, outline);
  await tx.sweep.createMany({
    data: {
      id: sweep.id,
      name: storableText(sweep.name),
      tags: sweep.tags,
      note: sweep.note && storableText(sweep.note),
      definition: jsonValue(sweep.definition),
      warnings: jsonValue(sweep.warnings),
      counts: sweep.counts,
      owner: storableText(owner),
      priority: sweep.priority,
      status: 'queued',
      createdAt: sweep.createdAt,
    },
  });
  await insertExperiments(
    tx,
    sweep.id,
    experiments.map((experiment, position) => ({ ...experiment, position })),
  );
  // A metric whose score did not come is cancelled, so that a retry computes it.
  const scorerKeys = await askForScores(tx, sweep.id, { status: 'cancelled' });
  await settle(tx, [...trainings.map(({ key }) => key), ...scorerKeys], sweep.id);
  return registerDatasets(tx, outline, owner);
}

/**
 * Stores an archive's sweep under its own id, with what had not ended as cancelled. A damaged archive changes
 * nothing. The sweep appears last, so an import that was interrupted can simply be repeated. A sweep that is
 * here already takes the ratings and scores that it lacks: deleting it to get them would lose its own.
 */
export async function importSweep(
  store: Store,
  source: AsyncIterable<Uint8Array>,
  { owner, outlineOf = readOutline }: ImportOptions,
): Promise<Imported> {
  const folder = await mkdtemp(join(tmpdir(), 'verbalab-import-'));
  try {
    const path = join(folder, 'archive');
    await pipeline(source, createWriteStream(path));
    const outline = await outlineOf(path);
    const { id } = outline.sweep;
    const merge = async (): Promise<Merged> =>
      outline.hasAdded ? mergeAdded(store, path) : { changed: false, notes: [] };
    const twin = await findTwin(store.db, outline);
    if (twin) {
      const { changed, notes } = twin === id ? await merge() : refuseTwin(twin);
      return changed ? { id, datasets: [], notes, merged: true } : refuseTwin(twin, notes);
    }
    return await outlastDeletions(async () => {
      await storeParts(store, path, outline);
      const { notes } = await merge();
      const datasets = await changeState(store, (tx) => storeSweep(tx, outline, owner));
      return { id, datasets, notes, merged: false };
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
