import { rm } from 'node:fs/promises';
import type { TrainingSummary } from '../../lib/domain/attempt.ts';
import { failureOf } from '../../lib/domain/failure.ts';
import type { Verbalizer } from '../../lib/models/family.ts';
import { pause } from '../../lib/platform/timing.ts';
import type { AttemptContext } from './context.ts';

const PAUSES_FOR_ROOM = 5;

/** Waits out a full disk, unless it is interrupted: the checkpoints may have failed too, so this is the only copy. */
export async function saveWeights(
  verbalizer: Verbalizer,
  summary: TrainingSummary,
  { order, worker, reporter, interruption }: AttemptContext,
): Promise<void> {
  const saving = { phase: 'saving', step: 0, total: 0 } as const;
  reporter.progress(saving);
  let warned = false;
  do {
    let folder: string | undefined;
    try {
      folder = await worker.beginArtifact('weights', summary.steps);
      await verbalizer.save(folder);
      return await worker.commitWeights({ ...summary, ...(verbalizer.promptFor && { prompted: true }) });
    } catch (error) {
      const failure = failureOf(error);
      if (failure.kind !== 'disk-full') throw error;
      // Half a file would take the last room from everyone else.
      if (folder) await rm(folder, { recursive: true, force: true });
      const message = `${failure.message}; the weights are saved when there is room`;
      reporter.progress({ ...saving, message });
      if (!warned) reporter.log('warn', message);
      warned = true;
    }
    await pause(order.retrySeconds * PAUSES_FOR_ROOM * 1000, interruption);
  } while (!interruption.aborted);
}
