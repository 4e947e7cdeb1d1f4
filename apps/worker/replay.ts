import { mkdtemp, readFile } from 'node:fs/promises';
import type { Replay } from '../../lib/domain/attempt.ts';
import { FailureError, failureOf } from '../../lib/domain/failure.ts';
import type { WorkerCalls } from '../../lib/protocol/trainer/calls.ts';
import type { ReplayOrder, VerifierCalls } from '../../lib/protocol/trainer/replay.ts';
import { environmentFor, type Slot } from './devices.ts';
import type { WorkerSettings } from './settings.ts';
import { TrainerProcess } from './trainer-process.ts';

type Gathered = Partial<Replay> & Pick<Replay, 'summary' | 'losses' | 'curve'>;

/** Stands in for the store. It knows of no result, so the trainer has none to reuse. */
function callsFor(
  { evaluation, weights }: ReplayOrder,
  verifier: VerifierCalls,
  gathered: Gathered,
): WorkerCalls {
  const nothing = (): Promise<void> => Promise.resolve();
  const keep = async (part: Partial<Replay>): Promise<void> => void Object.assign(gathered, part);
  return {
    readDataset: async (hash) => readFile(await verifier.fetchDataset(hash)),
    takeEvaluation: async (passedOver) => (passedOver.length > 0 ? null : { id: 0, ...evaluation }),
    putBackEvaluation: nothing,
    fetchArtifact: async (kind) =>
      kind === 'weights' && weights.stored ? { folder: weights.folder, step: 0 } : null,
    beginArtifact: async () => weights.folder,
    abandonArtifact: nothing,
    commitCheckpoint: nothing,
    hasHeir: async () => false,
    scratchFolder: () => mkdtemp(`${weights.folder}-`),
    commitWeights: (summary) => keep({ summary }),
    recordProvenance: (provenance) => keep({ provenance }),
    findAnswers: async () => [],
    storeAnswer: nothing,
    recordMemoryNeed: nothing,
    recordCurvePoint: (point) => keep({ curve: [...gathered.curve, point] }),
    takeScoring: async () => null,
    recordScoring: async () => true,
    recordEvaluation: (_id, scored) => keep({ scored }).then(() => true),
    failEvaluation: (_id, failure) => Promise.reject(new FailureError(failure)),
  };
}

/** Runs one attempt as a worker would, with no checkpoints, and keeps what it records in memory. */
export async function replay(
  order: ReplayOrder,
  context: { settings: WorkerSettings; slot: Slot; verifier: VerifierCalls },
  parts = 1,
): Promise<Replay> {
  const { settings, slot, verifier } = context;
  const { batchSize, precision } = order.settings;
  const gathered: Gathered = { summary: null, losses: [], curve: [] };
  let inStep = false;
  const trainer = new TrainerProcess({
    script: settings.trainerScript,
    environment: environmentFor(slot.gpuId, { ...slot, precision }),
    allowances: settings,
    calls: callsFor(order, verifier, gathered),
    onNotice({ progress, loss }) {
      if (loss) gathered.losses.push(loss);
      if (!progress) return;
      inStep = progress.phase === 'training';
      verifier.notify(progress);
    },
    onOutput: () => {},
  });
  try {
    await trainer.calls.runAttempt({
      ...order,
      attemptId: '',
      trainingKey: '',
      parts,
      failures: 0,
      losses: 0,
      engine: slot.engine,
      device: slot.gpuId === null ? 'cpu' : 'gpu',
      memoryBytes: slot.memoryBytes,
      checkpointSeconds: Infinity,
      retrySeconds: settings.retrySeconds,
    });
    return gathered as Replay;
  } catch (error) {
    if (failureOf(error).kind !== 'out-of-memory' || !inStep || parts >= batchSize) throw error;
  } finally {
    await trainer.kill();
  }
  return replay(order, context, Math.min(parts * 2, batchSize));
}
