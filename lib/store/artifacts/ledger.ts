import type { ArtifactFile, TrainingSummary } from '../../domain/attempt.ts';
import type { Store, Transaction } from '../database/store.ts';
import { fromJson, jsonValue } from '../database/text.ts';
import type { ArtifactKind } from '../generated/client.ts';
import { asAttempt } from '../scheduler/current.ts';
import { restoreTries } from '../scheduler/end.ts';
import { handOverCheckpoints } from '../scheduler/lineage.ts';

/** The one before the latest stands in when the latest is damaged. */
const CHECKPOINTS_KEPT = 2;

export interface StoredArtifact {
  path: string;
  step: number;
  files: ArtifactFile[];
}

/** The latest first. Marks them as used, which keeps retention off them while they are read. */
export async function useArtifacts(
  db: Transaction,
  trainingKey: string,
  kind: ArtifactKind,
): Promise<StoredArtifact[]> {
  const rows = await db.artifact.updateManyAndReturn({
    where: { trainingKey, kind, state: 'stored' },
    data: { usedAt: new Date() },
  });
  return rows
    .map(({ path, step, files }) => ({ path, step, files: fromJson<ArtifactFile[]>(files) }))
    .toSorted((first, second) => second.step - first.step);
}

const pathPrefix = (trainingKey: string): string => `${trainingKey.slice(0, 16)}-`;

/** Whether a shorter training wrote it, and handed it over. */
export function isInherited({ path }: StoredArtifact, trainingKey: string): boolean {
  return !path.startsWith(pathPrefix(trainingKey));
}

/** Returns the path to write to. It holds the attempt's id, so a stale attempt can overwrite nothing. */
export function beginArtifact(
  store: Store,
  attemptId: string,
  kind: ArtifactKind,
  step: number,
): Promise<string> {
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    const path = `${pathPrefix(trainingKey)}${attemptId}-${kind}-${step}`;
    await tx.artifact.createMany({
      data: { path, trainingKey, attemptId, kind, step, state: 'writing', files: [] },
      skipDuplicates: true,
    });
    return path;
  });
}

async function markStored(
  tx: Transaction,
  trainingKey: string,
  path: string,
  files: ArtifactFile[],
  checkpointsKept: number,
): Promise<void> {
  await tx.artifact.update({ where: { path }, data: { state: 'stored', files: jsonValue(files) } });
  await restoreTries(tx, trainingKey);
  await tx.$executeRaw`
    UPDATE artifacts SET state = 'discarded' WHERE path IN (
      SELECT path FROM artifacts WHERE training_key = ${trainingKey} AND kind = 'checkpoint' AND state = 'stored'
      ORDER BY step DESC OFFSET ${checkpointsKept}
    )`;
}

/** A run that gets further has its retries back. */
export function commitCheckpoint(
  store: Store,
  attemptId: string,
  path: string,
  files: ArtifactFile[],
): Promise<void> {
  return asAttempt(store, attemptId, (tx, { trainingKey }) =>
    markStored(tx, trainingKey, path, files, CHECKPOINTS_KEPT),
  );
}

export function commitWeights(
  store: Store,
  attemptId: string,
  path: string,
  files: ArtifactFile[],
  summary: TrainingSummary,
): Promise<void> {
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await handOverCheckpoints(tx, [trainingKey]);
    await markStored(tx, trainingKey, path, files, 0);
    if (summary.stoppedAfterEpoch) {
      // An earlier attempt, on other hardware, may have gone further.
      const beyond = { where: { trainingKey, step: { gt: summary.steps } } };
      await tx.lossPoint.deleteMany(beyond);
      await tx.curvePoint.deleteMany(beyond);
    }
    await tx.training.updateMany({
      where: { key: trainingKey },
      data: { summary: jsonValue(summary), trainedAt: new Date() },
    });
  });
}

export function discardArtifact(store: Store, attemptId: string, path: string): Promise<void> {
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await tx.artifact.updateMany({ where: { path, trainingKey }, data: { state: 'discarded' } });
  });
}

/**
 * For files of an attempt that is over. Upkeep may have removed their row while they were still being written,
 * so it gets one again. A row that exists is right as it is, even one whose commit seemed to fail.
 */
export async function leaveArtifact(
  store: Store,
  attemptId: string,
  kind: ArtifactKind,
  path: string,
): Promise<void> {
  await store.db.artifact.createMany({
    data: { path, attemptId, kind, step: 0, state: 'discarded', files: [] },
    skipDuplicates: true,
  });
}
