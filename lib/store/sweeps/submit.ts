import { isDeepStrictEqual } from 'node:util';
import type { PlannedExperiment } from '../../domain/plan.ts';
import type { PlannedScorer } from '../../domain/scoring.ts';
import type { Status } from '../../domain/status.ts';
import type { SweepCounts, SweepLabels } from '../../domain/sweep.ts';
import { isUploaded } from '../../domain/upload.ts';
import { expectedMemoryBytes } from '../../planning/memory.ts';
import { storableText } from '../../platform/storable.ts';
import { ConflictError } from '../database/errors.ts';
import { newId } from '../database/ids.ts';
import type { Store, Transaction } from '../database/store.ts';
import { fromJson, jsonValue } from '../database/text.ts';
import { changeState } from '../database/transaction.ts';
import { announceWork } from '../scheduler/queue.ts';
import { settle } from '../scheduler/settle.ts';
import { askForScores } from './ask-for-scores.ts';
import { checkUploadsRemain } from './delete-data.ts';
import { ResultsDeletedError } from './deletions.ts';
import { distinctByKey, insertEvaluations, insertExperiments, insertTrainings } from './insert.ts';
import { findReuse } from './reuse.ts';

export interface SweepSubmission extends Partial<SweepLabels> {
  name: string;
  /** The sweep as its author wrote it. */
  definition: unknown;
  experiments: readonly PlannedExperiment[];
  scorers?: readonly PlannedScorer[];
  warnings?: readonly string[];
  owner?: string;
  /** Higher goes first; 0 by default. */
  priority?: number;
  idempotencyKey?: string;
  /** The keys of trainings that were stored just now for this sweep, and so are not reused. */
  madeForIt?: readonly string[];
}

export interface SubmittedSweep {
  id: string;
  status: Status;
  counts: SweepCounts;
  /** The sweep was there already, and nothing changed. */
  replayed: boolean;
}

const DEFAULT_OWNER = 'local';

async function describeNewSweep(db: Transaction, id: string): Promise<SubmittedSweep> {
  const { status, counts } = await db.sweep.findUniqueOrThrow({
    where: { id },
    select: { status: true, counts: true },
  });
  return { id, status, counts: fromJson(counts), replayed: false };
}

/** The sweep that this owner has sent with this idempotency key before, if any. */
export async function findReplay(
  db: Transaction,
  {
    definition,
    owner = DEFAULT_OWNER,
    idempotencyKey,
  }: Pick<SweepSubmission, 'definition' | 'owner' | 'idempotencyKey'>,
): Promise<SubmittedSweep | null> {
  if (!idempotencyKey) return null;
  const where = { owner: storableText(owner), idempotencyKey: storableText(idempotencyKey) };
  const earlier = await db.sweep.findFirst({ where });
  if (!earlier) return null;
  if (!isDeepStrictEqual(earlier.definition, jsonValue(definition ?? {})))
    throw new ConflictError(`this idempotency key was used for another sweep, ${earlier.id}`);
  return { id: earlier.id, status: earlier.status, counts: fromJson(earlier.counts), replayed: true };
}

/** Equal keys are done once, whichever sweep asked first. One that failed or was cancelled is queued again. */
export async function submitSweep(store: Store, submission: SweepSubmission): Promise<SubmittedSweep> {
  const { experiments } = submission;
  const id = newId('sw');
  const owner = storableText(submission.owner ?? DEFAULT_OWNER);
  const idempotencyKey = submission.idempotencyKey && storableText(submission.idempotencyKey);
  const definition = jsonValue(submission.definition ?? {});
  const trainings = distinctByKey(experiments.map(({ training }) => training)).map((training) => ({
    ...training,
    memoryBytes: expectedMemoryBytes(training),
  }));
  const evaluations = distinctByKey(
    experiments.map(({ training, evaluation }) => ({ ...evaluation, trainingKey: training.key })),
  );
  const cells = experiments.map(({ spec, evaluation }, position) => ({
    id: newId('ex'),
    position,
    spec,
    evaluationKey: evaluation.key,
  }));

  const submitted = await changeState(store, async (tx) => {
    const replay = await findReplay(tx, submission);
    if (replay) return replay;
    await checkUploadsRemain(tx, experiments);

    const { counts, reusedTrainings, finishedEvaluations } = await findReuse(tx, experiments);
    for (const key of submission.madeForIt ?? []) reusedTrainings.delete(key);
    // No worker can score these, so they must not be queued.
    if (
      experiments.some(
        ({ spec, evaluation }) => isUploaded(spec.model) && !finishedEvaluations.has(evaluation.key),
      )
    )
      throw new ResultsDeletedError();
    await tx.sweep.createMany({
      data: {
        id,
        name: storableText(submission.name),
        tags: submission.tags,
        note: submission.note && storableText(submission.note),
        definition,
        warnings: jsonValue(submission.warnings ?? []),
        owner,
        priority: submission.priority ?? 0,
        idempotencyKey: idempotencyKey || null,
        status: 'queued',
        counts: jsonValue({ ...counts, reused: reusedTrainings.size }),
      },
    });
    await tx.$executeRaw`
      UPDATE evaluations SET status = 'queued', error = NULL, finished_at = NULL
      WHERE key = ANY(${evaluations.map(({ key }) => key)}) AND status IN ('failed', 'cancelled')`;
    await insertTrainings(tx, trainings);
    await insertEvaluations(tx, evaluations, 'queued');
    await insertExperiments(tx, id, cells);
    const scorerKeys = await askForScores(tx, id, { status: 'queued', scorers: submission.scorers });
    await settle(tx, [...trainings.map(({ key }) => key), ...scorerKeys], id);
    return describeNewSweep(tx, id);
  });
  await announceWork(store.queue);
  return submitted;
}
