import type { Store } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { announceWork } from '../scheduler/queue.ts';
import { settle } from '../scheduler/settle.ts';
import { trainingsOf } from './trainings-of.ts';

/** Queues the failed and the cancelled experiments and scores again. A training resumes from its checkpoint. */
export async function retrySweep(store: Store, id: string): Promise<void> {
  await changeState(store, async (tx) => {
    const trainingKeys = await trainingsOf(tx, id);
    await tx.$executeRaw`
      UPDATE evaluations SET status = 'queued', error = NULL, finished_at = NULL
      WHERE status IN ('failed', 'cancelled')
        AND id = ANY(ARRAY(SELECT evaluation_id FROM experiments WHERE sweep_id = ${id}))`;
    // No evaluation of this sweep is failed now, so `settle` gives each its evaluation's status, with an event.
    await tx.$executeRaw`UPDATE experiments SET status = 'failed' WHERE sweep_id = ${id} AND status = 'cancelled'`;
    await tx.$executeRaw`
      WITH wanted AS (
        UPDATE score_requests SET status = 'failed' WHERE sweep_id = ${id} AND status IN ('failed', 'cancelled')
        RETURNING scoring_id
      )
      UPDATE scorings SET status = 'queued', error = NULL
      WHERE status IN ('failed', 'cancelled') AND id = ANY(ARRAY(SELECT scoring_id FROM wanted))`;
    await settle(tx, trainingKeys, id);
  });
  await announceWork(store.queue);
}
