import type { ArtifactFile, Assignment } from '../../lib/domain/attempt.ts';
import { isEndpoint } from '../../lib/domain/endpoint.ts';
import type { WorkerCalls } from '../../lib/protocol/trainer/calls.ts';
import { DamagedArtifactError, fetchFiles, storeFiles } from '../../lib/store/artifacts/files.ts';
import {
  beginArtifact,
  commitCheckpoint,
  commitWeights,
  discardArtifact,
  isInherited,
  leaveArtifact,
  type StoredArtifact,
  useArtifacts,
} from '../../lib/store/artifacts/ledger.ts';
import type { ArtifactKind } from '../../lib/store/generated/client.ts';
import { findAnswers, storeAnswer } from '../../lib/store/scheduler/answers.ts';
import {
  failEvaluation,
  putBackEvaluation,
  recordEvaluation,
  takeEvaluation,
} from '../../lib/store/scheduler/evaluations.ts';
import { hasHeir } from '../../lib/store/scheduler/lineage.ts';
import { recordCurvePoint, recordMemoryNeed, recordProvenance } from '../../lib/store/scheduler/report.ts';
import { recordScoring, takeScoring } from '../../lib/store/scheduler/scorings.ts';
import { readDatasetFile } from '../../lib/store/sweeps/dataset-files.ts';
import type { WorkerContext } from './context.ts';
import type { Journal } from './journal.ts';
import { waitForArtifacts, waitForDatabase } from './patience.ts';

const LEASES_TO_WAIT_FOR_ARTIFACTS = 4;

export interface AttemptCalls {
  calls: WorkerCalls;
  /** Whether the trainer holds steps, or awaits answers, that would be lost with it. */
  hasUnsavedSteps(): boolean;
  /** Once the trainer is gone: frees the local copies of artifacts, and gives up an unfinished one. */
  cleanUp(): Promise<void>;
}

/** Carries out what the trainer asks, in its attempt's name, and waits out outages until `ended` is aborted. */
export function attemptCalls(
  { store, settings }: WorkerContext,
  { attemptId, trainingKey, settings: { model } }: Assignment,
  journal: Journal,
  ended: AbortSignal,
): AttemptCalls {
  const { artifacts } = store;
  const fetched: string[] = [];
  let writing: { path: string; kind: ArtifactKind } | undefined;
  let scratch: string | undefined;
  let committing: Promise<void> | undefined;
  let training = false;

  const database = <T>(action: () => Promise<T>): Promise<T> => waitForDatabase(ended, action);
  const files = <T>(action: () => Promise<T>): Promise<T> =>
    waitForArtifacts(settings.leaseSeconds * LEASES_TO_WAIT_FOR_ARTIFACTS, ended, action);
  /** The journal goes first: what follows may end the attempt, or be the point that the next one starts from. */
  const afterJournal = <T>(action: () => Promise<T>): Promise<T> =>
    database(() => journal.flush().then(action));

  async function releaseFetched(): Promise<void> {
    for (const path of fetched.splice(0)) await artifacts.release(path);
  }

  async function fetchOne({ path, files: stored }: StoredArtifact): Promise<string> {
    try {
      const folder = await fetchFiles(artifacts, path, stored);
      ended.throwIfAborted();
      fetched.push(path);
      return folder;
    } catch (error) {
      await artifacts.release(path);
      throw error;
    }
  }

  async function leave(path: string, kind: ArtifactKind): Promise<void> {
    await artifacts.release(path);
    // Where the database is out of reach, so is upkeep, and the artifact still has its first row.
    await leaveArtifact(store, attemptId, kind, path).catch(() => undefined);
  }

  async function stopWriting(committed: boolean): Promise<void> {
    if (!writing) return;
    const { path, kind } = writing;
    writing = undefined;
    await (committed ? artifacts.release(path) : leave(path, kind));
  }

  function commit(record: (path: string, stored: ArtifactFile[]) => Promise<void>): Promise<void> {
    const { path } = writing!;
    const done = files(() => storeFiles(artifacts, path))
      .then((stored) => afterJournal(() => record(path, stored)))
      .then(() => stopWriting(true));
    committing = done.catch(() => undefined);
    return done;
  }

  async function cleanUp(): Promise<void> {
    await releaseFetched();
    if (scratch) await leave(scratch, 'checkpoint');
    await committing;
    await stopWriting(false);
  }

  const calls: WorkerCalls = {
    readDataset: (hash) => database(() => readDatasetFile(store, hash)),
    takeEvaluation: (passedOver) => database(() => takeEvaluation(store, attemptId, passedOver)),
    putBackEvaluation: () => database(() => putBackEvaluation(store, attemptId)),

    async fetchArtifact(kind) {
      for (const artifact of await database(() => useArtifacts(store.db, trainingKey, kind))) {
        const { path, step } = artifact;
        if (isInherited(artifact, trainingKey))
          journal.log(
            'info',
            `the first ${step} steps are those of the same run with fewer epochs, in ${path}`,
          );
        try {
          return { folder: await files(() => fetchOne(artifact)), step };
        } catch (error) {
          if (!(error instanceof DamagedArtifactError)) throw error;
          journal.log('warn', `passing over the damaged ${kind} of step ${step}: ${error.message}`);
          await database(() => discardArtifact(store, attemptId, path));
        }
      }
      return null;
    },

    async beginArtifact(kind, step) {
      const path = await database(() => beginArtifact(store, attemptId, kind, step));
      ended.throwIfAborted();
      writing = { path, kind };
      await artifacts.create(path);
      return artifacts.localFolder(path);
    },

    async abandonArtifact() {
      const path = writing?.path;
      await stopWriting(false);
      if (path) await database(() => discardArtifact(store, attemptId, path));
    },

    commitCheckpoint: () => commit((path, stored) => commitCheckpoint(store, attemptId, path, stored)),

    hasHeir: () => database(() => hasHeir(store, trainingKey)),

    // A checkpoint that is never committed, so upkeep removes it even after a worker that has died.
    async scratchFolder() {
      const path = await database(() => beginArtifact(store, attemptId, 'checkpoint', 0));
      ended.throwIfAborted();
      scratch = path;
      await artifacts.create(path);
      return artifacts.localFolder(path);
    },

    async commitWeights(summary) {
      await commit((path, stored) => commitWeights(store, attemptId, path, stored, summary));
      training = false;
    },

    async recordProvenance(provenance) {
      await database(() => recordProvenance(store, attemptId, provenance));
      training = provenance.trains;
      await releaseFetched();
    },

    findAnswers: (requests) => database(() => findAnswers(store, trainingKey, requests)),
    storeAnswer: (answer) => database(() => storeAnswer(store, attemptId, answer)),
    recordMemoryNeed: (need) => database(() => recordMemoryNeed(store, attemptId, need)),
    recordCurvePoint: (point) => database(() => recordCurvePoint(store, attemptId, point)),
    takeScoring: () => database(() => takeScoring(store, attemptId)),
    recordScoring: (id, scored) => afterJournal(() => recordScoring(store, attemptId, id, scored)),
    recordEvaluation: (id, scored) => afterJournal(() => recordEvaluation(store, attemptId, id, scored)),
    failEvaluation: (id, failure) => afterJournal(() => failEvaluation(store, attemptId, id, failure)),
  };
  return { calls, hasUnsavedSteps: () => training || isEndpoint(model), cleanUp };
}
